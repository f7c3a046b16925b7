//! Finds work trees without starting git, and asks git the rest.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::fs::{self, path_from_bytes};
use super::process::{Exit, Job};
use crate::base::model::Deadline;

/// Enough for the listing of a few million files.
const OUTPUT_LIMIT: usize = 512 << 20;

/// Default branches in every repository, since a remote's own is often not known locally.
pub const USUAL_DEFAULTS: [&str; 2] = ["main", "master"];

/// One work tree of a repository. All paths are resolved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkTree {
    pub root: PathBuf,
    /// The git folder that all work trees of the repository share.
    pub common_dir: PathBuf,
    /// The git folder of this work tree alone.
    pub own_dir: PathBuf,
}

impl WorkTree {
    /// The innermost work tree that holds `path`, which must be resolved.
    pub fn containing(path: &Path) -> Option<Self> {
        path.ancestors().find_map(Self::at)
    }

    pub fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let (own_dir, common_dir) = if dot_git.metadata().ok()?.is_dir() {
            let dir = fs::resolve(&dot_git);
            (dir.clone(), dir)
        } else {
            let link = fs::read_text(&dot_git).ok()?;
            let own_dir = fs::resolve(&root.join(link.strip_prefix("gitdir:")?.trim()));
            let shared = fs::read_text(&own_dir.join("commondir")).unwrap_or_default();
            let common_dir = fs::resolve(&own_dir.join(shared.trim()));
            (own_dir, common_dir)
        };
        Some(Self { root: root.to_owned(), common_dir, own_dir })
    }

    /// The repository's first work tree, unless the repository is bare.
    pub fn main_root(&self) -> Option<&Path> {
        self.common_dir.parent().filter(|_| self.common_dir.ends_with(".git"))
    }
}

/// The `.git` file of each linked work tree, as the repository with this git folder has it on record.
pub fn linked_dot_gits(common_dir: &Path) -> impl Iterator<Item = PathBuf> {
    let records = common_dir.join("worktrees").read_dir().into_iter().flatten().flatten();
    records.filter_map(|record| {
        let link = fs::read_text(&record.path().join("gitdir")).ok()?;
        Some(fs::resolve(&record.path().join(link.trim())))
    })
}

/// Runs git in one folder. It takes no optional lock, so it never gets in the user's way.
#[derive(Clone, Copy)]
pub struct Git<'a> {
    dir: &'a Path,
    deadline: Deadline,
}

impl<'a> Git<'a> {
    pub fn new(dir: &'a Path, deadline: Deadline) -> Self {
        Self { dir, deadline }
    }

    /// Git's stdout, or its complaint as the error.
    pub fn bytes<Arg: AsRef<OsStr>>(self, args: impl IntoIterator<Item = Arg>) -> Result<Vec<u8>> {
        self.finish(self.job().args(args))
    }

    /// Git's stdout without the final newline.
    pub fn text<Arg: AsRef<OsStr>>(self, args: impl IntoIterator<Item = Arg>) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(args)?).trim_end().to_owned())
    }

    /// The full id of the commit that `revision` names, if there is one.
    pub fn commit(self, revision: &str) -> Option<String> {
        let commit = format!("{revision}^{{commit}}");
        let is_option = revision.starts_with('-');
        (!is_option).then(|| self.text(["rev-parse", "--quiet", "--verify", &commit]).ok())?
    }

    /// The remotes' default branches as far as they are known here, one to a line.
    pub fn named_defaults(self) -> String {
        let heads = ["for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD"];
        self.text(heads).unwrap_or_default()
    }

    /// The mode and object id of every file, link and submodule of a commit, by relative path.
    pub fn listing(self, commit: &str) -> Result<BTreeMap<PathBuf, String>> {
        let listing = self.bytes(["ls-tree", "-r", "-z", "--full-tree", commit])?;
        let entries = records(&listing).filter_map(|record| {
            // "mode type id<TAB>path"
            let (fields, path) = record.split_at(record.iter().position(|byte| *byte == b'\t')?);
            let (mode, rest) = str::from_utf8(fields).ok()?.split_once(' ')?;
            Some((path_from_bytes(&path[1..]), format!("{mode} {}", rest.split_once(' ')?.1)))
        });
        Ok(entries.collect())
    }

    /// A file of a commit as a checkout would write it, or `None` if the commit has no such file.
    pub fn file(self, commit: &str, path: &Path) -> Result<Option<Vec<u8>>> {
        let path = path.iter().collect::<Vec<_>>().join(OsStr::new("/"));
        let name = [commit.as_ref(), &*path].join(OsStr::new(":"));
        let job = self.job().args(["cat-file", "--filters"]).args([name]);
        // Nothing is ever downloaded, so all that is known of a large file may be its pointer.
        let job = job.env("GIT_LFS_SKIP_SMUDGE", "1").output_limit(2 * fs::TEXT_LIMIT as usize);
        match self.finish(job) {
            Ok(bytes) if bytes.starts_with(b"version https://git-lfs.") => {
                bail!("it is in Git LFS")
            }
            Ok(bytes) => Ok(Some(bytes)),
            Err(error) => {
                let listing = self.job().args(["--literal-pathspecs", "ls-tree", commit, "--"]);
                if self.finish(listing.args([path]))?.is_empty() { Ok(None) } else { Err(error) }
            }
        }
    }

    /// The id that each of these files would get, in their order. Nothing is stored.
    pub fn ids_if_added(self, paths: &[&Path]) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        for batch in super::paths::batches(paths, usize::MAX, AsRef::as_ref) {
            let listed = self.finish(self.job().args(["hash-object", "--"]).args(batch))?;
            ids.extend(String::from_utf8_lossy(&listed).lines().map(str::to_owned));
        }
        Ok(ids)
    }

    /// A job to add arguments, input or variables to, and then pass to `finish`.
    pub fn job(self) -> Job {
        Job::new("git", self.dir)
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_TERMINAL_PROMPT", "0")
            .output_limit(OUTPUT_LIMIT)
    }

    pub fn finish(self, job: Job) -> Result<Vec<u8>> {
        let output = job.run(self.deadline).context("git could not be started")?;
        match output.exit {
            Exit::Code(0) if !output.stdout.incomplete => Ok(output.stdout.bytes),
            Exit::Code(0) => bail!("git printed more than editgate can hold"),
            exit => bail!("git failed ({exit}): {}", output.stderr.text().trim()),
        }
    }
}

/// The records of output that git printed with `-z`.
pub fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

/// The id that git gives these bytes in a SHA-1 repository.
pub fn blob_id(bytes: &[u8]) -> String {
    let mut hash = sha1_smol::Sha1::from(format!("blob {}\0", bytes.len()));
    hash.update(bytes);
    hash.digest().to_string()
}
