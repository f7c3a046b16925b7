//! Reads a file, or one of git's objects, as bytes.

use std::path::Path;

use anyhow::{Context, Result};

use crate::base::sys::fs;
use crate::base::sys::git::Git;
use crate::project::secrets::SecretFiles;
use crate::project::source::SIZE_LIMIT;

/// For a link, where it leads. `None` if the file is missing or past the size limit.
pub fn content(path: &Path) -> Option<Vec<u8>> {
    match path.read_link() {
        Ok(target) => Some(fs::path_bytes(&target).to_vec()),
        Err(_) => fs::read_bounded(path, SIZE_LIMIT).ok(),
    }
}

/// A file such as `.npmrc` is secret by its content, so only the text that was judged may be kept.
pub fn may_hold_secrets(path: &Path) -> bool {
    SecretFiles::default().matches_name(path)
}

/// Git's index holds each file's id as plain bytes, so git is not needed to find one there.
pub fn index_has(index: &[u8], id: &str) -> bool {
    let digits = (0..id.len()).step_by(2).filter_map(|at| id.get(at..at + 2));
    let id = Vec::from_iter(digits.filter_map(|it| u8::from_str_radix(it, 16).ok()));
    !id.is_empty() && index.windows(id.len()).any(|it| it[0] == id[0] && it == id)
}

#[derive(Clone)]
pub struct Blob {
    pub size: u64,
    /// `None` past the size limit, or if only the size was asked for.
    pub bytes: Option<Vec<u8>>,
}

/// The blob that each name gives, if any, in one run of git. A name holds no newline.
pub fn blobs(git: Git, names: &[Vec<u8>], with_bytes: bool) -> Result<Vec<Option<Blob>>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let mode = if with_bytes { "--batch" } else { "--batch-check" };
    let job = git.job().args(["cat-file", &format!("{mode}=%(objecttype) %(objectsize)")]);
    // A partial clone would download what it lacks.
    let job = job.env("GIT_NO_LAZY_FETCH", "1");
    let output = git.finish(job.stdin([names.join(&b'\n'), vec![b'\n']].concat()))?;
    let mut rest = &output[..];
    let mut next = || {
        let (header, after) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
        rest = after;
        let header = String::from_utf8_lossy(header);
        let found = header.trim_end().split_once(' ').map(|(kind, it)| (kind, it.parse::<usize>()));
        let Some((kind, Ok(size))) = found else { return Some(None) };
        let mut bytes = None;
        if with_bytes {
            bytes = Some(after.get(..size)?).filter(|_| size as u64 <= SIZE_LIMIT).map(Vec::from);
            rest = after.get(size + 1..)?;
        }
        Some((kind == "blob").then_some(Blob { size: size as u64, bytes }))
    };
    names.iter().map(|_| next().context("git's answer was cut short")).collect()
}

/// One file in the output of `--raw -z --no-abbrev --no-renames`.
pub struct RawChange {
    pub path: std::path::PathBuf,
    pub mode: u32,
    pub id: String,
    pub is_new: bool,
}

impl RawChange {
    pub const OPTIONS: [&str; 5] = ["--raw", "-z", "--no-abbrev", "--no-renames", "--no-relative"];

    /// `fields` is ":mode mode id id status". `None` for a deletion, a conflict or a submodule.
    pub fn parse(fields: &[u8], path: &[u8]) -> Option<Self> {
        let fields = Vec::from_iter(str::from_utf8(fields).ok()?.split(' '));
        let [_, mode, _, id, status @ ("A" | "M" | "T")] = fields[..] else { return None };
        let mode = u32::from_str_radix(mode, 8).ok().filter(|mode| *mode != 0o160_000)?;
        Some(Self { path: fs::path_from_bytes(path), mode, id: id.into(), is_new: status == "A" })
    }
}
