//! Temporary files beside a source file, which even a killed run does not leave for long.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::sys::fs::{open_private, path_bytes, path_from_bytes};
use crate::base::sys::shutdown;

const PREFIX: &str = ".editgate-";
/// A tool that outlives a killed run may write its copy again, after that has been removed.
const CLAIM_KEPT: Duration = Duration::from_secs(600);

/// An unused name. Whatever is there when this is dropped is removed.
pub struct Scratch {
    pub path: PathBuf,
    /// Names `path`, and is locked for as long as this process lives.
    claim: Option<(PathBuf, File)>,
}

impl Scratch {
    /// The name ends like the file's, so that tools treat the two alike.
    pub fn beside(file: &Path) -> Self {
        let unique = format!("{:012x}", fastrand::u64(..1 << 48));
        let mut name = OsString::from(format!("{PREFIX}{unique}."));
        let short_name = file.file_name().filter(|name| name.len() < 200);
        name.push(short_name.or(file.extension()).unwrap_or_default());
        let path = file.with_file_name(name);

        let claim_path = super::area("scratch").join(unique);
        let claim =
            open_private(&claim_path, OpenOptions::new().write(true)).and_then(|mut claim| {
                claim.lock()?;
                claim.write_all(path_bytes(&path))?;
                Ok(claim)
            });
        shutdown::remove_on_exit(&path);
        Self { path, claim: claim.ok().map(|claim| (claim_path, claim)) }
    }

    /// Holds `text` for a tool. Only its owner can read it, whoever can read the file.
    pub fn copy(file: &Path, text: &str) -> io::Result<Self> {
        let copy = Self::beside(file);
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
            // Some linters look at whether a script is executable.
            options.mode(0o600 | file.metadata().map_or(0, |metadata| metadata.mode() & 0o100));
        }
        options.write(true).create_new(true).open(&copy.path)?.write_all(text.as_bytes())?;
        Ok(copy)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        shutdown::forget(&self.path);
        if let Some((claim, _)) = &self.claim {
            let _ = fs::remove_file(claim);
        }
    }
}

pub fn is_scratch(path: &Path) -> bool {
    let name = path.file_name().map(OsStr::as_encoded_bytes).unwrap_or_default();
    let unique = name.strip_prefix(PREFIX.as_bytes()).and_then(|rest| rest.get(..12));
    unique.is_some_and(|unique| unique.iter().all(u8::is_ascii_hexdigit))
}

/// Removes what runs that were killed left behind.
pub fn sweep() {
    for claim in fs::read_dir(super::area("scratch")).into_iter().flatten().flatten() {
        // An empty claim may be one that its owner is just about to lock.
        let Some(path) = fs::read(claim.path()).ok().filter(|path| !path.is_empty()) else {
            continue;
        };
        if File::open(claim.path()).is_ok_and(|claim| claim.try_lock().is_ok()) {
            let path = path_from_bytes(&path);
            if is_scratch(&path) {
                let _ = fs::remove_file(path);
            }
            if !super::is_younger(&claim.path(), CLAIM_KEPT) {
                let _ = fs::remove_file(claim.path());
            }
        }
    }
}
