//! The file that tools are being chosen for.

use std::cell::OnceCell;
use std::path::Path;

use crate::project::config::Config;
use crate::project::folder::{Chain, Folder};
use crate::project::root::Project;
use crate::tools::template;

pub struct Candidate<'a> {
    pub(super) project: &'a Project,
    pub(super) config: &'a Config,
    pub(super) file: &'a Path,
    pub(super) language: &'a str,
    pub(super) folders: Chain,
    template_sign: OnceCell<Option<String>>,
}

impl<'a> Candidate<'a> {
    pub fn new(
        project: &'a Project,
        config: &'a Config,
        file: &'a Path,
        language: &'a str,
    ) -> Self {
        let folders = Folder::above(file, &project.root);
        Self { project, config, file, language, folders, template_sign: OnceCell::new() }
    }

    /// What shows that the file is a template, if it is one.
    pub(super) fn template_sign(&self) -> Option<&str> {
        let find = || template::sign(self.file, self.language, &self.folders);
        self.template_sign.get_or_init(find).as_deref()
    }

    /// Words for `name` or `name#key` in a folder.
    pub(super) fn describe(&self, folder: &Folder, sign: &str) -> String {
        let show = |name| self.project.show(&folder.path.join(name));
        match sign.split_once('#') {
            Some((name, key)) => format!("{} in {}", key.trim_matches(['[', '*']), show(name)),
            None => show(sign),
        }
    }
}
