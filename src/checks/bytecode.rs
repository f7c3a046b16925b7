//! Python trusts cached bytecode whose source has the same size and the same second as before. An
//! agent edits faster than that, and the old code would then be tested in place of the new.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::model::Moment;

/// Removes the bytecode that is no newer than its source, in the folders of these files.
pub fn drop_stale<'a>(root: &Path, files: impl Iterator<Item = &'a PathBuf>) {
    let sources = files.filter(|path| path.extension().is_some_and(|end| end == "py"));
    let changed = Moment::of_file;
    for dir in sources.filter_map(|path| path.parent()).collect::<BTreeSet<_>>() {
        let dir = root.join(dir);
        for cached in dir.join("__pycache__").read_dir().into_iter().flatten().flatten() {
            let name = cached.file_name().to_string_lossy().into_owned();
            let Some((module, _)) = name.strip_suffix(".pyc").and_then(|rest| rest.split_once('.'))
            else {
                continue;
            };
            if changed(&cached.path()) <= changed(&dir.join(format!("{module}.py"))) {
                let _ = std::fs::remove_file(cached.path());
            }
        }
    }
}
