//! Finds the settings that a tool had before a change gave it new ones in another file.

use std::path::Path;
use std::time::Duration;

use super::leaf::under;
use super::read;
use super::rules::{Trait, places};
use super::section::{Content, ToolSection, is_ignore_file};
use crate::base::model::Deadline;
use crate::base::model::text::one_line;
use crate::base::sys::fs;
use crate::base::sys::git::{Git, records};
use crate::guard::weakening::found::Changed;
use crate::guard::weakening::names::is_test_file;
use crate::guard::weakening::source;
use crate::project::Project;

const GIT_TIME: Duration = Duration::from_secs(3);

/// The name of an older file, in the section's folder or above, with settings for its tool.
pub fn find(
    project: &Project,
    section: &ToolSection,
    sections: &[ToolSection],
    changes: &[Changed],
) -> Option<String> {
    let own = project.root.join(section.path);
    let (folder, tree) = (own.parent()?, project.work_tree_of(&own)?);
    let is_new = |path: &Path| {
        let mut same_tool = sections.iter().filter(|other| other.tool.name == section.tool.name);
        same_tool.any(|other| {
            matches!(other.before, Content::Absent) && project.root.join(other.path) == path
        })
    };
    let dirs = fs::upward(folder, &tree.root);
    let other = dirs.flat_map(fs::children).find(|path| {
        let keys = places(path).find(|(tool, _)| tool.name == section.tool.name);
        keys.filter(|_| !is_new(path) && !is_ignore_file(path)).is_some_and(|(_, keys)| {
            let settings =
                fs::read_text(path).ok().and_then(|text| read::settings(path, &text).ok());
            settings.is_some_and(|all| keys.is_empty() || !under(&all, keys).is_empty())
        })
    })?;
    // A new package's settings are its first, whatever the folders above it have.
    let applied = other.parent() == Some(folder) || had_code(project, section, changes);
    applied.then(|| one_line(&project.show(&other)))
}

/// Whether git knows of files for the tool in the section's folder, other than those just created.
fn had_code(project: &Project, section: &ToolSection, changes: &[Changed]) -> bool {
    let own = project.root.join(section.path);
    let Some(folder) = own.parent().filter(|folder| folder.exists()) else { return false };
    let git = project.git.as_ref().map(|_| Git::new(folder, Deadline::after(GIT_TIME)));
    let Some(Ok(listing)) = git.map(|git| git.bytes(["ls-files", "-z"])) else { return true };
    let is_created = |file: &Path| {
        let created = changes.iter().filter(|change| change.before.is_none());
        created.map(|change| project.root.join(change.path)).any(|path| path == file)
    };
    let mut files = records(&listing).map(|file| folder.join(fs::path_from_bytes(file)));
    let is_for_tool = |file: &Path| {
        let is_test = || is_test_file(Path::new(&project.show(file)));
        source::is_known(file) && (!section.tool.has(Trait::RunsTests) || is_test())
    };
    files.any(|file| is_for_tool(&file) && !is_created(&file))
}
