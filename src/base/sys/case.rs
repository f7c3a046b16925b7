//! The spelling of a path on a disk that ignores case. macOS and Windows tell it, and Linux does not,
//! though WSL and containers put it on their disks.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// `path` exists, and has no links. On a disk that minds case this costs one look.
pub fn as_on_disk(path: PathBuf) -> PathBuf {
    let (Some(dir), Some(name)) = (path.parent(), path.file_name()) else { return path };
    let other = Vec::from_iter(name.as_bytes().iter().map(|byte| match byte {
        b'a'..=b'z' => byte.to_ascii_uppercase(),
        _ => byte.to_ascii_lowercase(),
    }));
    if dir.join(OsStr::from_bytes(&other)).symlink_metadata().is_err() {
        return path;
    }
    let listed = (other != name.as_bytes()).then(|| listed_name(dir, name)).flatten();
    as_on_disk(dir.to_owned()).join(listed.as_deref().and_then(Path::file_name).unwrap_or(name))
}

fn listed_name(dir: &Path, name: &OsStr) -> Option<PathBuf> {
    let folded = |name: &OsStr| name.to_string_lossy().to_lowercase();
    let wanted = Some(folded(name));
    let all = dir.read_dir().ok()?.flatten().map(|entry| entry.path());
    let alike = all.filter(|path| path.file_name().map(folded) == wanted);
    alike.max_by_key(|path| path.file_name() == Some(name))
}
