//! Finds what a set of changes loosens, from the files as they were and as they are.

use std::path::{Path, PathBuf};

use crate::plan::{Project, source};
use crate::sys::parallel;
use crate::tree::Changes;
use crate::weakening::{self, Changed, Weakened};

/// Each file costs a call to git, so settings and tests go first and a flood is cut off.
const FILES_READ: usize = 1000;

/// `before` gives the earlier text of one of these relative paths.
pub fn in_files(
    root: &Path,
    mut paths: Vec<&Path>,
    before: impl Fn(&Path) -> Option<String> + Sync,
) -> Vec<(PathBuf, Weakened)> {
    paths.retain(|path| weakening::concerns(path));
    paths.sort_by_cached_key(|path| {
        (!weakening::holds_settings(path), !weakening::is_test_file(path))
    });
    let left_out = paths.split_off(paths.len().min(FILES_READ));
    let texts = parallel::map(&paths, parallel::width_for(paths.len()), |path| {
        let after = match source::read(&root.join(path)) {
            Ok(text) => Some(text),
            Err(source::Unfit::Missing) => None,
            Err(_) => return None,
        };
        Some((*path, [before(path), after].map(|text| Some(weakening::plain_lines(&text?)))))
    });
    let changed = texts.iter().flatten().map(|(path, [before, after])| Changed {
        path,
        before: before.as_deref(),
        after: after.as_deref(),
    });
    let mut found = weakening::in_changes(&Project::around(root), &changed.collect::<Vec<_>>());
    if let Some(first) = left_out.first() {
        let what = format!("and any later file were not compared: the limit is {FILES_READ} files");
        found.insert(0, (first.to_path_buf(), Weakened { line: 0, what, loses_test: false }));
    }
    found
}

pub fn loses_tests(changes: &Changes) -> bool {
    let paths = changes.paths.iter().map(PathBuf::as_path).collect();
    in_files(&changes.root, paths, |path| changes.text_before(path))
        .iter()
        .any(|(_, weakened)| weakened.loses_test)
}
