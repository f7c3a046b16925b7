//! Replaces a source file atomically, unless someone else has changed it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use super::shutdown;

/// Milliseconds between attempts on a file that is held open.
const PAUSES: [u64; 7] = [5, 10, 20, 40, 80, 160, 320];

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
    if count_of_names(path, &metadata) > 1 {
        return Err(io::Error::other("it has hard links, which replacing it would part"));
    }

    let _whole = shutdown::postpone();
    let mut file = create_like(spare, &metadata)?;
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    super::attributes::copy(&File::open(path)?, &file)?;
    file.set_permissions(metadata.permissions())?;
    file.write_all(new)?;
    drop(file);

    if !is_settled_at(path, expected) {
        return Ok(Replaced::Outdated);
    }
    if exchange(spare, path).is_err() {
        return rename_when_free(path, expected, || rename_over(spare, path, expected));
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

#[cfg(unix)]
fn count_of_names(_: &Path, metadata: &fs::Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::nlink(metadata)
}

#[cfg(windows)]
fn count_of_names(path: &Path, _: &fs::Metadata) -> u64 {
    File::open(path).and_then(winapi_util::file::information).map_or(1, |it| it.number_of_links())
}

/// A new file with the owner and group of another, which nobody else can open yet.
#[cfg(unix)]
fn create_like(path: &Path, model: &fs::Metadata) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
    let file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
    // Only root may give a file away; anyone else gets a file of their own, as from an editor.
    let _ = fchown(&file, Some(model.uid()), Some(model.gid()))
        .or_else(|_| fchown(&file, None, Some(model.gid())));
    // The group matters where its members may do more, or less, than anyone else.
    let group_matters = (model.mode() >> 3) & 0o7 != model.mode() & 0o7;
    if group_matters && file.metadata()?.gid() != model.gid() {
        return Err(io::Error::other("it would lose its group, which you are not a member of"));
    }
    Ok(file)
}

#[cfg(not(unix))]
fn create_like(path: &Path, _: &fs::Metadata) -> io::Result<File> {
    File::create_new(path)
}

#[cfg(not(windows))]
fn rename_over(spare: &Path, path: &Path, _: &[u8]) -> io::Result<Replaced> {
    fs::rename(spare, path).map(|()| Replaced::Done)
}

/// Unlike a rename, this keeps the file's access list, attributes and other streams. It also keeps
/// the old file, where a save that landed after the comparison shows.
#[cfg(windows)]
#[allow(unsafe_code)]
fn rename_over(spare: &Path, path: &Path, expected: &[u8]) -> io::Result<Replaced> {
    use std::os::windows::ffi::OsStrExt;
    use std::ptr::null;

    use windows_sys::Win32::Storage::FileSystem::ReplaceFileW;
    // The canonical form has no limit on its length.
    let (path, spare) = (path.canonicalize()?, spare.canonicalize()?);
    let mut kept = spare.clone();
    kept.as_mut_os_string().push(".old");
    let [old, new, backup] =
        [&path, &spare, &kept].map(|it| Vec::from_iter(it.as_os_str().encode_wide().chain([0])));
    // SAFETY: the names end in a zero and outlive the call, and the other pointers may be null.
    if unsafe { ReplaceFileW(old.as_ptr(), new.as_ptr(), backup.as_ptr(), 0, null(), null()) } == 0
    {
        let error = io::Error::last_os_error();
        // It can fail halfway, with the old file moved and the new one still under the spare name.
        return if path.exists() { Err(error) } else { fs::rename(kept, path).and(Err(error)) };
    }
    if fs::read(&kept).is_ok_and(|bytes| bytes != expected) {
        return when_free(|| fs::rename(&kept, &path)).map(|()| Replaced::Outdated);
    }
    let _ = when_free(|| fs::remove_file(&kept));
    Ok(Replaced::Done)
}

fn rename_when_free(
    path: &Path,
    expected: &[u8],
    mut rename: impl FnMut() -> io::Result<Replaced>,
) -> io::Result<Replaced> {
    let mut has_waited = false;
    when_free(|| match std::mem::replace(&mut has_waited, true) && !is_settled_at(path, expected) {
        true => Ok(Replaced::Outdated),
        false => rename(),
    })
}

/// On Windows and its shares, a scanner or an indexer that is reading a file prevents a rename.
pub(super) fn when_free<Done>(mut attempt: impl FnMut() -> io::Result<Done>) -> io::Result<Done> {
    let is_held = |error: &io::Error| {
        // Access denied, a sharing or a lock violation, and a file that cannot be removed.
        let on_windows = cfg!(windows) && matches!(error.raw_os_error(), Some(5 | 32 | 33 | 1175));
        on_windows || error.kind() == io::ErrorKind::ResourceBusy
    };
    let mut pauses = PAUSES.into_iter().map(Duration::from_millis);
    loop {
        match (attempt(), pauses.next()) {
            (Err(error), Some(pause)) if is_held(&error) => std::thread::sleep(pause),
            (Err(error), None) if is_held(&error) => {
                return Err(io::Error::other(format!("something is holding it open: {error}")));
            }
            (done, _) => return done,
        }
    }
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
    if !super::machine::has_proc() {
        return false;
    }
    let Ok(file) = File::open(path) else { return false };
    // SAFETY: both calls take only integers, and the descriptor is open.
    let refused = unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_RDLCK) } == -1;
    let busy = refused && io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock;
    unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_UNLCK) };
    busy
}

/// Windows refuses a handle that shares no writing while any other handle may write.
#[cfg(windows)]
fn is_open_for_writing(path: &Path) -> bool {
    use std::os::windows::fs::OpenOptionsExt;

    use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;
    use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_DELETE, FILE_SHARE_READ};
    let probe =
        File::options().read(true).share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path);
    probe.is_err_and(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32))
}

#[cfg(not(any(target_os = "linux", windows)))]
fn is_open_for_writing(_: &Path) -> bool {
    false
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
pub(super) fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub(super) fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each of the first `held` renames is refused, and runs `meanwhile`.
    fn attempt(mut held: usize, meanwhile: impl Fn(&Path)) -> (io::Result<Replaced>, String) {
        let dir = tempfile::tempdir().unwrap();
        let [path, spare] = ["file", "spare"].map(|name| dir.path().join(name));
        fs::write(&path, "old").unwrap();
        fs::write(&spare, "new").unwrap();
        let result = rename_when_free(&path, b"old", || {
            if held == 0 {
                return rename_over(&spare, &path, b"old");
            }
            held -= 1;
            meanwhile(&path);
            Err(io::ErrorKind::ResourceBusy.into())
        });
        (result, fs::read_to_string(path).unwrap())
    }

    #[test]
    fn a_file_that_is_held_for_a_moment_is_replaced() {
        let (result, text) = attempt(3, |_| {});
        assert_eq!((result.unwrap(), &*text), (Replaced::Done, "new"));
    }

    #[test]
    fn a_save_by_the_holder_is_kept() {
        let (result, text) = attempt(1, |path| fs::write(path, "theirs").unwrap());
        assert_eq!((result.unwrap(), &*text), (Replaced::Outdated, "theirs"));
    }

    #[test]
    #[cfg(windows)]
    fn a_save_in_the_last_instant_is_put_back() {
        let dir = tempfile::tempdir().unwrap();
        let [path, spare] = ["file", "spare"].map(|name| dir.path().join(name));
        fs::write(&path, "theirs").unwrap();
        fs::write(&spare, "new").unwrap();
        assert_eq!(rename_over(&spare, &path, b"old").unwrap(), Replaced::Outdated);
        assert_eq!(fs::read_to_string(path).unwrap(), "theirs");
        assert_eq!(dir.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn a_file_that_stays_held_is_left_and_named() {
        let (result, text) = attempt(usize::MAX, |_| {});
        assert!(result.unwrap_err().to_string().starts_with("something is holding it open"));
        assert_eq!(text, "old");
    }
}
