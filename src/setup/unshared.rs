//! Wiring that is meant to be committed, and that git ignores.

use std::path::Path;

use crate::base::model::Deadline;
use crate::base::shell;
use crate::base::sys::fs;
use crate::git::tree::ignored;
use crate::project::Project;

/// A sentence, with the remedy, if git ignores any of these files. It never ignores a tracked one.
pub fn ignored_wiring<'a>(
    project: &Project,
    files: impl IntoIterator<Item = &'a Path>,
) -> Option<String> {
    project.git.as_ref()?;
    let inside = files.into_iter().filter_map(|file| file.strip_prefix(&project.root).ok());
    let inside = inside.filter(|file| !file.starts_with(".git")).map(Path::to_owned);
    let ignored = ignored::named(&project.root, inside.collect(), Deadline::never());
    let name = |file| fs::relative(&project.root.join(file), &project.root);
    let names: Vec<String> = ignored.into_keys().map(name).collect();
    (!names.is_empty()).then(|| {
        format!(
            "Git ignores {}, which teammates and new work trees need for editgate to run. Run `git add -f {}` in the repository's root, and commit.",
            names.join(", "),
            shell::quoted(&names)
        )
    })
}
