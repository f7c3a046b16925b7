//! The spelling of a path on a disk that ignores case. macOS and Windows tell it, and Linux does not,
//! though WSL and containers put it on their disks.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// `path` exists, and has no links.
pub fn as_on_disk(path: PathBuf) -> PathBuf {
    let (Some(dir), Some(name)) = (path.parent(), path.file_name()) else { return path };
    if file_at(&path).is_some_and(|file| minds_case(&file)) {
        return path;
    }
    let listed = listed_name(dir, name);
    as_on_disk(dir.to_owned()).join(listed.as_deref().and_then(Path::file_name).unwrap_or(name))
}

/// `path` itself, or a file in it if it is a folder.
fn file_at(path: &Path) -> Option<PathBuf> {
    let Ok(entries) = path.read_dir() else { return (!path.is_dir()).then(|| path.to_owned()) };
    let mut entries = entries.flatten();
    entries.find(|entry| entry.file_type().is_ok_and(|kind| !kind.is_dir())).map(|it| it.path())
}

/// Not for a folder: Linux can take the spelling that it was last asked for as a folder's name, and
/// then gives that name to every program that works in it.
fn minds_case(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().as_bytes();
    let other = Vec::from_iter(name.iter().map(|byte| match byte {
        b'a'..=b'z' => byte.to_ascii_uppercase(),
        _ => byte.to_ascii_lowercase(),
    }));
    file.with_file_name(OsStr::from_bytes(&other)).symlink_metadata().is_err()
}

fn listed_name(dir: &Path, name: &OsStr) -> Option<PathBuf> {
    let folded = |name: &OsStr| name.to_string_lossy().to_lowercase();
    let wanted = Some(folded(name));
    let all = dir.read_dir().ok()?.flatten().map(|entry| entry.path());
    let alike = all.filter(|path| path.file_name().map(folded) == wanted);
    alike.max_by_key(|path| path.file_name() == Some(name))
}
