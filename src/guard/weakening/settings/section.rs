//! Each tool's part of each changed file, before and after.

use std::path::Path;

use super::leaf::{Leaf, under};
use super::read;
use super::rules::{ToolRules, is_shared, places};
use crate::base::sys::fs;
use crate::guard::weakening::found::Changed;
use crate::guard::weakening::names::{CONFIG_NAMES, file_name};
use crate::project::Project;

/// One tool's part of one changed file.
pub struct ToolSection<'a> {
    pub path: &'a Path,
    pub tool: &'static ToolRules,
    /// The file is for other things too.
    pub is_shared: bool,
    pub is_in_new_file: bool,
    pub before: Content,
    pub after: Content,
}

pub enum Content {
    Absent,
    Unreadable(String),
    Settings(Vec<Leaf>),
}

pub fn sections<'a>(project: &Project, changes: &[Changed<'a>]) -> Vec<ToolSection<'a>> {
    let mut sections = Vec::new();
    for change in changes.iter().filter(|change| places(change.path).next().is_some()) {
        let (path, is_in_new_file) = (change.path, change.before.is_none());
        let is_shared = is_shared(path);
        let [before, after] =
            [change.before, change.after].map(|text| match path.ends_with(CONFIG_NAMES[1]) {
                true => Some(overlaid(&project.root.join(path), text.unwrap_or_default())),
                false => text.map(|text| read::settings(path, text)),
            });
        for (tool, keys) in places(path) {
            let [before, after] = [&before, &after].map(|file| match file {
                None => Content::Absent,
                Some(Err(cause)) => Content::Unreadable(cause.clone()),
                Some(Ok(all)) => match under(all, keys) {
                    own if own.is_empty() && is_shared => Content::Absent,
                    own => Content::Settings(own),
                },
            });
            sections.push(ToolSection { path, tool, is_shared, is_in_new_file, before, after });
        }
    }
    sections
}

/// The person's own settings, with each of the team's for which they have none.
fn overlaid(path: &Path, text: &str) -> Result<Vec<Leaf>, String> {
    let own = read::settings(path, text)?;
    let text = fs::read_text(&path.with_file_name(CONFIG_NAMES[0])).unwrap_or_default();
    let mut team = read::settings(path, &text).unwrap_or_default();
    team.retain(|setting| own.iter().all(|it| it.keys != setting.keys));
    Ok([team, own].concat())
}

pub fn is_ignore_file(path: &Path) -> bool {
    file_name(path).ends_with("ignore")
}
