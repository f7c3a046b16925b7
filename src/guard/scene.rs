//! Where a call takes place: the settings in force, and what kind of place a path is in.

use std::path::{Path, PathBuf};

use crate::base::model::Deadline;
use crate::base::model::text::{clip, one_line};
use crate::base::shell::{UNKNOWN, entry};
use crate::base::sys::fs;
use crate::project::Project;
use crate::project::config::{GuardSettings, Weakening};
use crate::session::conversation::Conversation;

pub struct Scene<'a> {
    pub project: &'a Project,
    pub conversation: &'a Conversation,
    pub subagent: Option<&'a String>,
    /// Resolved.
    pub cwd: PathBuf,
    pub deadline: Deadline,
}

impl Scene<'_> {
    /// The guards' switches for a folder: each is the nearest value that is not the default.
    pub fn switches(&self, dir: &Path) -> GuardSettings {
        let mut switches = GuardSettings::default();
        for config in self.project.configs_above(dir).iter().rev() {
            switches.dangerous_commands &= config.guard.dangerous_commands;
            switches.generated &= config.guard.generated;
            switches.facts_first |= config.guard.facts_first;
            if config.guard.weakening != Weakening::Ask {
                switches.weakening = config.guard.weakening;
            }
        }
        switches
    }

    pub fn switches_for(&self, file: &Path) -> GuardSettings {
        self.switches(&fs::resolve(file.parent().unwrap_or(file)))
    }

    /// Whether a resolved path is in the temporary folder, and is no part of the project or the
    /// home folder. Either of those may itself be in there.
    pub fn is_scratch(&self, path: &Path) -> bool {
        let kept = [Some(self.project.root.clone()), Some(self.project.identity().into()), home()];
        let is_apart = |temporary: &PathBuf| {
            let holds_path = |kept: &PathBuf| path.starts_with(kept) && kept.starts_with(temporary);
            !kept.iter().flatten().any(|kept| kept.starts_with(path) || holds_path(kept))
        };
        temporary_folders().any(|dir| path.starts_with(&dir) && is_apart(&dir))
    }

    /// A path for a message.
    pub fn show(&self, path: &Path) -> String {
        let path = entry(path);
        let at_home = home().filter(|_| !path.starts_with(&self.project.root));
        let shown = match at_home.as_ref().filter(|home| path.starts_with(home)) {
            Some(home) if path == *home => "~".to_owned(),
            Some(home) => format!("~/{}", fs::relative(&path, home)),
            None => self.project.show(&path),
        };
        clip(&one_line(&shown.replace(UNKNOWN, "…")), 200).into_owned()
    }
}

pub fn home() -> Option<PathBuf> {
    std::env::home_dir().map(|home| fs::resolve(&home))
}

pub fn temporary_folders() -> impl Iterator<Item = PathBuf> {
    let usual = ["/tmp", "/var/tmp"].into_iter().filter(|_| cfg!(unix)).map(PathBuf::from);
    [std::env::temp_dir()].into_iter().chain(usual).map(|dir| fs::resolve(&dir))
}
