//! Keeps the texts of uncommitted files by their id, so that they can be had after they change.

use std::path::Path;
use std::time::SystemTime;

use crate::plan::source;
use crate::state;
use crate::sys::{fs, git};

/// What one snapshot may add. The earlier text of any further file is unknown.
const BYTES_AT_ONCE: usize = 32 << 20;

/// `files` gives the path and the id of each.
pub fn keep<'a>(root: &Path, files: impl Iterator<Item = (&'a Path, &'a str)>) {
    let mut written = 0;
    for (path, id) in files {
        let kept = state::area("texts").join(id);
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
    state::prune::after_writing(written);
}

pub fn get(id: &str) -> Option<Vec<u8>> {
    std::fs::read(state::area("texts").join(id)).ok().filter(|bytes| git::blob_id(bytes) == id)
}
