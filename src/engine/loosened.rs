//! Finds what a set of changes loosens, from the files as they were and as they are.

use std::path::{Path, PathBuf};

use crate::guard::weakening::{self, Changed, Weakened};
use crate::plan::source;
use crate::sys::parallel;
use crate::tree::Changes;

/// Each file costs a call to git, so settings and tests go first and a flood is cut off.
const FILES_READ: usize = 300;

/// `before` gives the earlier text of one of these relative paths.
pub fn in_files(
    root: &Path,
    mut paths: Vec<&Path>,
    before: impl Fn(&Path) -> Option<String> + Sync,
) -> Vec<(PathBuf, Weakened)> {
    let is_test = |path: &Path| {
        ["test", "spec"].iter().any(|word| path.to_string_lossy().to_lowercase().contains(word))
    };
    paths.sort_by_cached_key(|path| (!weakening::holds_settings(path), !is_test(path)));
    paths.truncate(FILES_READ);
    let texts =
        parallel::map(&paths, parallel::width_for(paths.len()), |path| {
            match source::read(&root.join(path)) {
                Ok(after) => Some((*path, before(path), Some(after))),
                Err(source::Unfit::Missing) => Some((*path, before(path), None)),
                Err(_) => None,
            }
        });
    let changed = texts.iter().flatten().map(|(path, before, after)| Changed {
        path,
        before: before.as_deref(),
        after: after.as_deref(),
    });
    let found = weakening::in_changes(&changed.collect::<Vec<_>>());
    found.into_iter().map(|(path, weakened)| (path.to_owned(), weakened)).collect()
}

pub fn loses_tests(changes: &Changes) -> bool {
    let paths = changes.paths.iter().map(PathBuf::as_path).collect();
    in_files(&changes.root, paths, |path| changes.text_before(path))
        .iter()
        .any(|(_, weakened)| weakened.loses_test)
}
