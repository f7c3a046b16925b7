//! The content of a work tree at one moment: a commit, and how the files differ from it.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{ignored, texts, walk};
use crate::base::model::{Deadline, Earlier, Moment};
use crate::base::state;
use crate::base::sys::fs::{self, path_bytes, path_from_bytes};
use crate::base::sys::git::{self, Git, WorkTree};
use crate::base::sys::parallel::{self, locked};
use crate::project::{Project, source};

/// Past this many differing files, the rest are known by size and time rather than by content.
const HASHED_FILES: usize = 2_000;
const FILES_OUTSIDE_GIT: usize = 50_000;

/// The identity of each file, by relative path. For most it is git's mode and object id.
pub type Files = BTreeMap<PathBuf, String>;

/// Equal for equal content, whether committed or not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(String);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub head: Option<String>,
    /// `None` is a deleted file.
    pub dirty: BTreeMap<PathBuf, Option<String>>,
    /// The submodules and other repositories among `dirty`.
    pub nested: BTreeMap<PathBuf, Snapshot>,
    /// Stands for the files that a sparse checkout leaves out.
    pub sparse: Option<String>,
    pub ignored: ignored::Changed,
}

impl Snapshot {
    pub fn of_commit(head: Option<String>) -> Self {
        Self { head, ..Self::default() }
    }

    pub fn take(project: &Project, deadline: Deadline) -> Result<Self> {
        let root = &project.root;
        let (mut snapshot, mut candidates) = match project.git {
            Some(_) => in_git(root, deadline)?,
            None => (Self::default(), all_files(root)?),
        };
        if let Some(own) = state::inside(root) {
            candidates.retain(|path, _| !path.starts_with(&own));
        }
        for (index, (path, committed)) in candidates.into_iter().enumerate() {
            ensure!(!deadline.has_passed(), "time ran out while the changed files were being read");
            let identity = match nested_repository(project, &root.join(&path), deadline) {
                Some(inner) => Some(snapshot.nest(&path, inner)),
                None => identify(&root.join(&path), index < HASHED_FILES),
            };
            if identity != committed {
                snapshot.dirty.insert(path, identity);
            }
        }
        Ok(Self { ignored: ignored::noted(root), ..snapshot })
    }

    /// Returns the identity of the nested repository.
    fn nest(&mut self, path: &Path, inner: Self) -> String {
        let changes = inner.dirty.iter().map(|change| format!(" {change:?}")).collect::<String>();
        let identity = format!("160000 {}{changes}", inner.head.as_deref().unwrap_or_default());
        self.nested.insert(path.to_owned(), inner);
        identity
    }

    /// Stores the text of the differing files, so that `earlier` can give it after they change.
    pub fn keep_texts(&self, root: &Path, is_secret: impl FnMut(&Path) -> bool) {
        texts::keep(root, self.hashed(), is_secret);
    }

    /// The differing files that are known by content, with their ids.
    fn hashed(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.dirty
            .iter()
            .filter_map(|(path, identity)| Some((&**path, content_id(identity.as_ref()?)?)))
    }

    /// A file as the work tree had it.
    pub fn earlier(&self, root: &Path, path: &Path, deadline: Deadline) -> Earlier {
        let bytes = match (self.dirty.get(path), &self.head) {
            (Some(None), _) | (None, None) => return Earlier::New,
            (Some(Some(identity)), _) => content_id(identity).and_then(texts::get),
            (None, Some(head)) => match Git::new(root, deadline).file(head, path) {
                Ok(None) => return Earlier::New,
                found => found.ok().flatten(),
            },
        };
        bytes
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .map_or(Earlier::Unknown, Earlier::Text)
    }

    /// A file's text, if it existed and is still known.
    pub fn text(&self, root: &Path, path: &Path, deadline: Deadline) -> Option<String> {
        self.earlier(root, path, deadline).text().map(str::to_owned)
    }

    pub fn files(&self, root: &Path, deadline: Deadline) -> Result<Files> {
        let listing = self.head.as_deref().map(|head| listing(root, head, deadline));
        let mut files = listing.transpose()?.unwrap_or_default();
        for (path, identity) in &self.dirty {
            match identity {
                Some(identity) => files.insert(path.clone(), identity.clone()),
                None => files.remove(path),
            };
        }
        Ok(files)
    }

    /// `files` are this snapshot's.
    pub fn fingerprint(&self, files: &Files) -> Fingerprint {
        self.fingerprint_of_part(files, |_, _| true)
    }

    /// `counts` is given each relative path, and whether git ignores it.
    pub fn fingerprint_of_part(
        &self,
        files: &Files,
        counts: impl Fn(&Path, bool) -> bool,
    ) -> Fingerprint {
        // A submodule or a link may hold any path, so only a plain file can be left out.
        let is_plain = |id: &str| !id.starts_with("160000 ") && !id.starts_with("120000 ");
        let files = files.iter().filter(|(path, id)| !is_plain(id) || counts(path, false));
        let ignored: Vec<_> = self.ignored.iter().filter(|(path, _)| counts(path, true)).collect();
        let rest = format!("{:?} {ignored:?}", self.sparse);
        let entries = files.flat_map(|(path, id)| [path_bytes(path), id.as_bytes()]);
        Fingerprint(fs::digest(entries.chain([rest.as_bytes()])))
    }

    /// The listing that the work tree would have once committed. It differs where git converts
    /// line endings, applies filters, or names its objects with SHA-256.
    pub fn files_if_committed(
        &self,
        root: &Path,
        files: &Files,
        deadline: Deadline,
    ) -> Option<Files> {
        let paths: Vec<_> = self.hashed().map(|(path, _)| path).collect();
        if paths.is_empty() || self.head.is_none() {
            return None;
        }
        let ids = Git::new(root, deadline).ids_if_added(&paths).ok()?;
        let mut files = files.clone();
        for (path, id) in paths.into_iter().zip(ids) {
            files.get_mut(path)?.replace_range("100644 ".len().., &id);
        }
        Some(files)
    }
}

impl AsRef<[u8]> for Fingerprint {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

/// One verdict needs the same commit's files several times.
fn listing(root: &Path, commit: &str, deadline: Deadline) -> Result<Files> {
    static LAST: Mutex<Option<(String, Files)>> = Mutex::new(None);
    let mut last = locked(&LAST);
    match &*last {
        Some((listed, files)) if listed == commit => Ok(files.clone()),
        _ => Ok(last
            .insert((commit.to_owned(), Git::new(root, deadline).listing(commit)?))
            .1
            .clone()),
    }
}

fn content_id(identity: &str) -> Option<&str> {
    identity.strip_prefix("100644 ").or(identity.strip_prefix("100755 "))
}

/// Each path that may differ from the commit, with its identity there.
type Candidates = BTreeMap<PathBuf, Option<String>>;

fn in_git(root: &Path, deadline: Deadline) -> Result<(Snapshot, Candidates)> {
    let (status, overlooked) =
        parallel::both(|| status(root, deadline), || overlooked(root, deadline));
    let (head, reported) = status?;
    let (mut candidates, mut absent) = (Candidates::new(), Vec::new());
    for (path, identity, may_be_left_out) in overlooked? {
        match may_be_left_out && root.join(&path).symlink_metadata().is_err() {
            true => absent.push(path),
            false => drop(candidates.insert(path, Some(identity))),
        }
    }
    candidates.extend(reported);
    let sparse =
        (!absent.is_empty()).then(|| fs::digest(absent.iter().map(|path| path_bytes(path))));
    Ok((Snapshot { sparse, ..Snapshot::of_commit(head) }, candidates))
}

/// The files that `git status` has been told not to look at, which the tests still read. Each comes
/// with its identity, and whether a sparse checkout may leave it out.
fn overlooked(root: &Path, deadline: Deadline) -> Result<Vec<(PathBuf, String, bool)>> {
    let git = Git::new(root, deadline);
    // Lower case marks assume-unchanged, and `S` skip-worktree, as in a sparse checkout.
    let is_marked = |record: &&[u8]| record[0].is_ascii_lowercase() || record[0] == b'S';
    if !git::records(&git.bytes(["ls-files", "-z", "-v"])?).any(|record| is_marked(&record)) {
        return Ok(Vec::new());
    }
    let listing = git.bytes(["ls-files", "-z", "-v", "--stage"])?;
    let entries = git::records(&listing).filter(is_marked).filter_map(|record| {
        // "mark mode id stage<TAB>path"
        let (fields, path) = record.split_at(record.iter().position(|byte| *byte == b'\t')?);
        let identity = str::from_utf8(fields).ok()?.get(2..)?.rsplit_once(' ')?.0;
        Some((
            path_from_bytes(&path[1..]),
            identity.to_owned(),
            record[0].eq_ignore_ascii_case(&b'S'),
        ))
    });
    Ok(entries.collect())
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

/// A work tree of this same repository is not one: it is judged by itself.
fn nested_repository(project: &Project, path: &Path, deadline: Deadline) -> Option<Snapshot> {
    let nested = WorkTree::at(path).filter(|nested| nested.common_dir != project.identity())?;
    (!path.is_symlink())
        .then(|| Snapshot::take(&Project::in_git(nested), deadline).unwrap_or_default())
}

fn identify(path: &Path, by_content: bool) -> Option<String> {
    let metadata = path.symlink_metadata().ok()?;
    if metadata.is_symlink() {
        let target = path.read_link().ok()?;
        return Some(format!("120000 {}", git::blob_id(fs::path_bytes(&target))));
    }
    if metadata.is_dir() {
        return None;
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
