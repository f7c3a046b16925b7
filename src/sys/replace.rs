//! Replaces a source file atomically, unless someone else has changed it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::shutdown;

#[derive(Debug, PartialEq, Eq)]
pub enum Replaced {
    Done,
    /// The file no longer holds the expected bytes, and was left as its other writer wants it.
    Outdated,
}

/// `spare` is an unused name in the same folder. The caller removes whatever is left there.
pub fn replace(path: &Path, expected: &[u8], new: &[u8], spare: &Path) -> io::Result<Replaced> {
    let metadata = match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_file() => metadata,
        _ => return Ok(Replaced::Outdated),
    };
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::nlink(&metadata) > 1 {
        return Err(io::Error::other("it has hard links, which replacing it would part"));
    }

    let _whole = shutdown::postpone();
    let mut file = File::create_new(spare)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away; anyone else gets a file of their own, as from an editor.
        let _ = fchown(&file, Some(metadata.uid()), Some(metadata.gid()));
    }
    file.set_permissions(metadata.permissions())?;
    file.write_all(new)?;
    drop(file);

    if !is_settled_at(path, expected) {
        return Ok(Replaced::Outdated);
    }
    if exchange(spare, path).is_err() {
        return fs::rename(spare, path).map(|()| Replaced::Done);
    }
    // The old file is now at `spare`, where a save that landed after the comparison shows.
    if is_settled_at(spare, expected) {
        return Ok(Replaced::Done);
    }
    exchange(spare, path)?;
    if !is_settled_at(spare, new) {
        // A still newer save went to our file in the moment that it was in place.
        exchange(spare, path)?;
    }
    Ok(Replaced::Outdated)
}

fn is_settled_at(path: &Path, expected: &[u8]) -> bool {
    // In this order: a writer that has closed the file has also finished changing it.
    !is_open_for_writing(path) && fs::read(path).is_ok_and(|bytes| bytes == expected)
}

/// The kernel refuses a read lease on a file that any process has open for writing.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn is_open_for_writing(path: &Path) -> bool {
    use std::os::fd::AsRawFd;
    let Ok(file) = File::open(path) else { return false };
    // SAFETY: both calls take only integers, and the descriptor is open.
    let refused = unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_RDLCK) } == -1;
    let busy = refused && io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock;
    unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_UNLCK) };
    busy
}

#[cfg(not(target_os = "linux"))]
fn is_open_for_writing(_: &Path) -> bool {
    false
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
