//! Reading, private writing, listing, linking and naming of files.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

/// The limit for configuration, manifests and settings.
pub const TEXT_LIMIT: u64 = 4 << 20;

/// Reads a regular file of at most `limit` bytes.
pub fn read_bounded(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // Checked before opening, since opening a named pipe waits for a writer.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    }
    if metadata.len() > limit {
        let cause = format!("it is larger than the limit of {} MiB", limit >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    // Through `take`, the file is not asked for its size and position again.
    File::open(path)?.take(u64::MAX).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads a configuration, manifest or settings file, without its byte-order mark.
pub fn read_text(path: &Path) -> io::Result<String> {
    read_bounded(path, TEXT_LIMIT).map(|bytes| decode(&bytes))
}

pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

pub fn create_private_dir(dir: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir)
}

/// Opens or creates a file that only this user can read, and any missing folder above it.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    options.create(true).open(path).or_else(|error| match path.parent() {
        Some(dir) if error.kind() == io::ErrorKind::NotFound => {
            create_private_dir(dir)?;
            options.open(path)
        }
        _ => Err(error),
    })
}

/// Replaces a state file so that readers see the old bytes or the new, never a mixture.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    put_in_place(written_beside(path, bytes)?, path)
}

/// The same for a file that need not survive a power cut. A rename over a file has ext4 start to
/// write the new one to disk; an exchange does not.
pub fn write_transient(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let file = written_beside(path, bytes)?;
    super::replace::exchange(file.path(), path).or_else(|_| put_in_place(file, path))
}

/// On Windows, a process that is reading the old file can prevent this for a moment.
fn put_in_place(file: tempfile::NamedTempFile, path: &Path) -> io::Result<()> {
    let (_, name) = file.keep()?;
    let renamed = super::replace::when_free(|| fs::rename(&name, path));
    renamed.inspect_err(|_| remove(&name))
}

fn written_beside(path: &Path, bytes: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    let dir = path.parent().unwrap_or(path);
    create_private_dir(dir)?;
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    file.write_all(bytes)?;
    Ok(file)
}

/// Makes an empty folder, whatever was there.
pub fn renew(dir: &Path) -> io::Result<()> {
    remove(dir);
    create_private_dir(dir)
}

/// Removes a file, a link or a folder, and never what a link leads to.
pub fn remove(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// What a file or a folder takes on disk, without what links lead to.
pub fn disk_size(path: &Path) -> u64 {
    let Ok(found) = path.symlink_metadata() else { return 0 };
    let inside = found.is_dir().then(|| children(path)).into_iter().flatten();
    size_on_disk(&found) + inside.map(|child| disk_size(&child)).sum::<u64>()
}

pub fn size_on_disk(found: &fs::Metadata) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::blocks(found) * 512;
    #[cfg(not(unix))]
    return found.len().next_multiple_of(4096);
}

/// On Windows only an administrator, or Developer Mode, may make a symbolic link. Anyone may make a
/// junction to a folder, on most disks.
pub fn true_link(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    {
        use std::os::windows::fs::{symlink_dir, symlink_file};
        // Some file systems report success and make nothing.
        let is_there = |()| link.symlink_metadata().map(drop);
        match link.with_file_name(target).is_dir() {
            true => symlink_dir(target, link).and_then(is_there).or_else(|_| {
                let target = std::path::absolute(link.with_file_name(target))?;
                junction::create(target, link).inspect_err(|_| drop(fs::remove_dir(link)))
            }),
            false => symlink_file(target, link).and_then(is_there),
        }
    }
}

/// A link, or where Windows allows none, a second name for each file or a copy of it.
pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    fn repeat(original: &Path, copy: &Path) -> io::Result<()> {
        if !original.is_dir() {
            return fs::hard_link(original, copy).or_else(|_| fs::copy(original, copy).map(drop));
        }
        fs::create_dir(copy)?;
        original.read_dir()?.try_for_each(|entry| {
            let name = entry?.file_name();
            repeat(&original.join(&name), &copy.join(name))
        })
    }
    match true_link(target, link) {
        Err(error) if cfg!(windows) && error.kind() != io::ErrorKind::AlreadyExists => {
            repeat(&link.with_file_name(target), link)
        }
        made => made,
    }
}

/// What a folder holds, or nothing if it cannot be read.
pub fn children(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    dir.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Resolves links as far as the path exists, and `.` and `..` in the rest.
pub fn resolve(path: &Path) -> PathBuf {
    for existing in path.ancestors() {
        if let (Ok(mut resolved), Ok(rest)) =
            (super::paths::canonical(existing), path.strip_prefix(existing))
        {
            for component in rest.components() {
                match component {
                    Component::ParentDir => drop(resolved.pop()),
                    Component::CurDir => {}
                    other => resolved.push(other),
                }
            }
            return resolved;
        }
    }
    path.to_owned()
}

/// `dir` and the folders above it, up to and including `root`.
pub fn upward<'a>(dir: &'a Path, root: &Path) -> impl Iterator<Item = &'a Path> + use<'a> {
    dir.ancestors().take(dir.strip_prefix(root).map_or(0, |rest| rest.iter().count() + 1))
}

/// `path` as seen from `root`, with forward slashes; `.` for the root itself.
pub fn relative(path: &Path, root: &Path) -> String {
    match path.strip_prefix(root) {
        Ok(rest) if rest.as_os_str().is_empty() => ".".to_owned(),
        Ok(rest) => rest.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
        Err(_) => path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
    }
}

/// A path from the bytes that git or a state file holds.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    // With the system's separator, since a path's bytes are a key to locks and caches.
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).replace('/', "\\").into();
}

/// A short name for a sequence of values, for keys and file names.
pub fn digest<Part: AsRef<[u8]>>(parts: impl IntoIterator<Item = Part>) -> String {
    let mut hash = sha1_smol::Sha1::new();
    for part in parts {
        hash.update(&part.as_ref().len().to_le_bytes());
        hash.update(part.as_ref());
    }
    hash.digest().to_string()
}

pub fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}
