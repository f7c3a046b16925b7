//! The content of a work tree at one moment: a commit, and how the files differ from it.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::walk;
use crate::model::Deadline;
use crate::plan::{Project, source};
use crate::state::{self, journal::Moment};
use crate::sys::fs::{self, path_from_bytes};
use crate::sys::git::{self, Git, WorkTree};
use crate::sys::parallel;

/// Past this many differing files, the rest are known by size and time rather than by content.
const HASHED_FILES: usize = 2_000;
const FILES_OUTSIDE_GIT: usize = 50_000;

/// The identity of each file, by relative path. For most it is git's mode and object id.
pub type Files = BTreeMap<PathBuf, String>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub head: Option<String>,
    /// `None` is a deleted file.
    pub dirty: BTreeMap<PathBuf, Option<String>>,
}

impl Snapshot {
    pub fn of_commit(head: Option<String>) -> Self {
        Self { head, dirty: BTreeMap::new() }
    }

    pub fn take(project: &Project, deadline: Deadline) -> Result<Self> {
        let (head, candidates) = match project.git {
            Some(_) => in_git(&project.root, deadline)?,
            None => (None, all_files(&project.root)?),
        };
        let mut snapshot = Self::of_commit(head);
        for (index, (path, committed)) in candidates.into_iter().enumerate() {
            ensure!(!deadline.has_passed(), "time ran out while the changed files were being read");
            let identity =
                identify(project, &project.root.join(&path), index < HASHED_FILES, deadline);
            if identity != committed {
                snapshot.dirty.insert(path, identity);
            }
        }
        Ok(snapshot)
    }

    /// Stores the text of the differing files, so that `text` can give it after they change.
    pub fn keep_texts(&self, root: &Path) {
        for (path, identity) in self.dirty.iter().take(HASHED_FILES) {
            let Some(id) = identity.as_deref().and_then(content_id) else { continue };
            let kept = state::area("texts").join(id);
            let refresh = || {
                std::fs::File::options()
                    .append(true)
                    .open(&kept)?
                    .set_modified(std::time::SystemTime::now())
            };
            if refresh().is_err()
                && let Ok(bytes) = fs::read_bounded(&root.join(path), source::SIZE_LIMIT)
                && !bytes.contains(&0)
            {
                let _ = fs::write_private(&kept, &bytes);
            }
        }
    }

    /// A file's text, if it existed and is still known.
    pub fn text(&self, root: &Path, path: &Path, deadline: Deadline) -> Option<String> {
        let bytes = match self.dirty.get(path) {
            Some(identity) => {
                let id = content_id(identity.as_deref()?)?;
                std::fs::read(state::area("texts").join(id))
                    .ok()
                    .filter(|bytes| git::blob_id(bytes) == id)?
            }
            None => Git::new(root, deadline).file(self.head.as_deref()?, path).ok()?,
        };
        String::from_utf8(bytes).ok()
    }

    pub fn files(&self, root: &Path, deadline: Deadline) -> Result<Files> {
        let listing = self.head.as_deref().map(|head| Git::new(root, deadline).listing(head));
        let mut files = listing.transpose()?.unwrap_or_default();
        for (path, identity) in &self.dirty {
            match identity {
                Some(identity) => files.insert(path.clone(), identity.clone()),
                None => files.remove(path),
            };
        }
        Ok(files)
    }
}

/// Equal for equal content, whether committed or not.
pub fn fingerprint(files: &Files) -> String {
    let entries = files
        .iter()
        .map(|(path, identity)| format!("{identity} {:?}", path.iter().collect::<Vec<_>>()));
    fs::digest(entries)
}

fn content_id(identity: &str) -> Option<&str> {
    identity.strip_prefix("100644 ").or(identity.strip_prefix("100755 "))
}

/// Each path that may differ from the commit, with its identity there.
type Candidates = BTreeMap<PathBuf, Option<String>>;

fn in_git(root: &Path, deadline: Deadline) -> Result<(Option<String>, Candidates)> {
    let (status, overlooked) =
        parallel::both(|| status(root, deadline), || overlooked(root, deadline));
    let (head, reported) = status?;
    let mut candidates = overlooked?;
    candidates.extend(reported);
    Ok((head, candidates))
}

/// The files that `git status` has been told not to look at, which the tests still read.
fn overlooked(root: &Path, deadline: Deadline) -> Result<Candidates> {
    let git = Git::new(root, deadline);
    // Lower case marks assume-unchanged, and `S` skip-worktree, as in a sparse checkout.
    let is_marked = |record: &&[u8]| record[0].is_ascii_lowercase() || record[0] == b'S';
    if !git::records(&git.bytes(["ls-files", "-z", "-v"])?).any(|record| is_marked(&record)) {
        return Ok(Candidates::new());
    }
    let listing = git.bytes(["ls-files", "-z", "-v", "--stage"])?;
    let entries = git::records(&listing).filter(is_marked).filter_map(|record| {
        // "mark mode id stage<TAB>path"
        let (fields, path) = record.split_at(record.iter().position(|byte| *byte == b'\t')?);
        let identity = str::from_utf8(fields).ok()?.get(2..)?.rsplit_once(' ')?.0;
        Some((path_from_bytes(&path[1..]), Some(identity.to_owned())))
    });
    Ok(entries.filter(|(path, _)| root.join(path).symlink_metadata().is_ok()).collect())
}

fn status(root: &Path, deadline: Deadline) -> Result<(Option<String>, Candidates)> {
    let options =
        "--porcelain=v2 -z --branch --no-ahead-behind -uall --no-renames --ignore-submodules=none";
    let output =
        Git::new(root, deadline).bytes(["status"].into_iter().chain(options.split(' ')))?;
    let (mut head, mut candidates) = (None, Candidates::new());
    for record in git::records(&output) {
        let fields = |count| record.splitn(count, |byte| *byte == b' ').collect::<Vec<_>>();
        let text = |field: &[u8]| String::from_utf8_lossy(field).into_owned();
        match record[0] {
            b'#' => match fields(3)[..] {
                [_, b"branch.oid", id] if id != b"(initial)" => head = Some(text(id)),
                _ => {}
            },
            b'1' => {
                if let [_, _, _, mode, _, _, id, _, path] = fields(9)[..] {
                    let committed =
                        (mode != b"000000").then(|| format!("{} {}", text(mode), text(id)));
                    candidates.insert(path_from_bytes(path), committed);
                }
            }
            b'u' => candidates.extend(
                fields(11).last().map(|path| (path_from_bytes(path), Some("unmerged".into()))),
            ),
            _ => {
                let path = fields(2).last().map(|path| path_from_bytes(path));
                if let Some(path) = path.filter(|path| !walk::is_litter(path)) {
                    candidates.entry(path).or_default();
                }
            }
        }
    }
    Ok((head, candidates))
}

fn all_files(root: &Path) -> Result<Candidates> {
    let files = walk::files(root).flatten().take(FILES_OUTSIDE_GIT + 1);
    let files: Candidates =
        files.filter_map(|path| Some((path.strip_prefix(root).ok()?.to_owned(), None))).collect();
    ensure!(
        files.len() <= FILES_OUTSIDE_GIT,
        "outside git, the limit is {FILES_OUTSIDE_GIT} files"
    );
    Ok(files)
}

fn identify(
    project: &Project,
    path: &Path,
    by_content: bool,
    deadline: Deadline,
) -> Option<String> {
    let metadata = path.symlink_metadata().ok()?;
    if metadata.is_symlink() {
        let target = path.read_link().ok()?;
        return Some(format!("120000 {}", git::blob_id(fs::path_bytes(&target))));
    }
    if metadata.is_dir() {
        // A work tree of this same repository is judged by itself.
        let nested = WorkTree::at(path).filter(|nested| nested.common_dir != project.identity())?;
        let inner = Snapshot::take(&Project::in_git(nested), deadline).unwrap_or_default();
        let changes = inner.dirty.iter().map(|change| format!(" {change:?}")).collect::<String>();
        return Some(format!("160000 {}{changes}", inner.head.unwrap_or_default()));
    }
    Some(match by_content.then(|| fs::read_bounded(path, source::SIZE_LIMIT).ok()).flatten() {
        Some(bytes) => format!("{} {}", mode(&metadata), git::blob_id(&bytes)),
        None => format!("{} bytes at {:?}", metadata.len(), Moment::of_change(&metadata)),
    })
}

fn mode(metadata: &Metadata) -> &'static str {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0 {
        return "100755";
    }
    let _ = metadata;
    "100644"
}
