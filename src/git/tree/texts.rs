//! Keeps the texts of uncommitted files by their id, so that they can be had after they change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use crate::base::state::texts::get;
use crate::base::state::texts::place;
use crate::base::state::work_tree::WorkTreeRecord;
use crate::base::state::{self, Large};
use crate::base::sys::fs;
use crate::project::source;

/// What one snapshot may add. The earlier text of any further file is unknown.
const BYTES_AT_ONCE: usize = 32 << 20;

/// `files` gives the path and the id of each. The text of a secret file is not kept, and is removed
/// if it was kept before the file was declared secret.
pub fn keep<'a>(
    root: &Path,
    files: impl Iterator<Item = (&'a Path, &'a str)>,
    mut is_secret: impl FnMut(&Path) -> bool,
) {
    let (files, record) = (Vec::from_iter(files), WorkTreeRecord::read(root));
    let listed: BTreeMap<PathBuf, BTreeSet<String>> =
        record.kept_texts.and_then(|it| it.get()).unwrap_or_default();
    let (mut all, mut secret) = (listed.clone(), BTreeSet::new());
    for (path, id) in files.iter().filter(|(path, _)| path.to_str().is_some()) {
        all.entry(path.into()).or_default().insert((*id).to_owned());
    }
    for (_, ids) in all.iter().filter(|(path, _)| is_secret(&root.join(path))) {
        secret.extend(ids.iter().cloned());
    }
    secret.iter().for_each(|id| fs::remove(&place(id)));

    let mut written = 0;
    for (path, id) in files {
        if secret.contains(id) || is_secret(&root.join(path)) {
            continue;
        }
        let kept = place(id);
        let refresh =
            || std::fs::File::options().append(true).open(&kept)?.set_modified(SystemTime::now());
        let size = |path: &Path| path.metadata().ok().map(|it| it.len());
        // A copy of another size was cut short.
        if (size(&kept) != size(&root.join(path)) || refresh().is_err())
            && written < BYTES_AT_ONCE
            && let Ok(bytes) = fs::read_bounded(&root.join(path), source::SIZE_LIMIT)
            && !bytes.contains(&0)
            && fs::write_private(&kept, &bytes).is_ok()
        {
            written += bytes.len().max(4096);
        }
    }
    all.retain(|_, ids| {
        ids.retain(|id| place(id).exists());
        !ids.is_empty()
    });
    if all != listed {
        let _ = WorkTreeRecord::update(root, |record| record.kept_texts = Large::keep(&all));
    }
    state::prune::after_writing(written);
}
