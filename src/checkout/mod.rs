//! A separate checkout of a snapshot, kept in the state folder so that its builds stay warm.
//!
//! It borrows the repository's objects and writes nothing there: no work tree is registered, and
//! nothing is stashed, so being killed at any moment costs nobody's work.

pub mod linked;
mod node;
mod python;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::model::Deadline;
use crate::plan::Project;
use crate::state;
use crate::sys::fs::{self as files, digest, path_bytes, path_from_bytes};
use crate::sys::git::{self, Git, WorkTree};
use crate::sys::lock::{self, Lock};
use crate::tree::{Files, Snapshot, walk};

/// The limit for an ignored file that is copied, such as `.env` or a compiled extension.
const COPIED_SIZE: u64 = 64 << 20;

pub struct Checkout {
    pub project: Project,
    /// What a command needs in order to use this checkout and not the person's.
    pub env: Vec<(OsString, OsString)>,
    /// Why a command here may still load code from the person's work tree.
    pub leak: Option<String>,
    _lock: Lock,
}

/// Maps paths in the person's work tree to the checkout.
struct Move<'a> {
    from: &'a Path,
    to: &'a Path,
}

impl Move<'_> {
    fn of(&self, path: &Path) -> Option<PathBuf> {
        Some(self.to.join(path.strip_prefix(self.from).ok()?))
    }
}

impl Checkout {
    /// Checkouts for different purposes can be used at the same time.
    pub fn of(
        home: &Project,
        purpose: &str,
        snapshot: &Snapshot,
        deadline: Deadline,
    ) -> Result<Self> {
        let source = home.git.as_ref().context("the project is not in git")?;
        let commit = snapshot.head.as_deref().context("there is no commit yet")?;
        let name = &digest([path_bytes(&home.root), purpose.as_bytes()])[..12];
        let lock = lock::acquire(&state::lock_path([name]), deadline)
            .context("another editgate is still using its checkout")?;
        let dir = files::resolve(&state::area("checkouts")).join(name);
        files::write_private(&dir.join("used"), b"")
            .context("the state folder cannot be written")?;
        let root = dir.join(home.root.file_name().unwrap_or("project".as_ref()));

        // A run that was killed can leave anything behind, and starting afresh mends all of it.
        let tracked = populate(source, commit, &root, deadline).or_else(|_| {
            fs::remove_dir_all(&root)?;
            populate(source, commit, &root, deadline)
        })?;
        for (path, identity) in &snapshot.dirty {
            let target = root.join(path);
            if identity.is_none() {
                let _ = fs::remove_file(target);
            } else if let Some(text) = snapshot.text(&home.root, path, deadline) {
                files::write_private(&target, text.as_bytes())?;
            }
        }
        let moved = Move { from: &home.root, to: &root };
        copy_ignored_files(&moved, &tracked, deadline)?;

        let packages = package_dirs(&home.root, &tracked);
        node::link_modules(&moved, &packages).context("node_modules cannot be shared with it")?;
        let mut env = relocated_variables(&moved);
        let uses_python =
            tracked.keys().any(|path| path.extension().is_some_and(|end| end == "py"));
        let isolated = if uses_python {
            python::isolate(&moved, &packages, &mut env, deadline)
        } else {
            Ok(())
        };
        let project = Project::in_git(WorkTree::at(&root).context("the checkout has vanished")?);
        Ok(Self {
            project,
            env,
            leak: isolated.err().map(|cause| format!("{cause:#}")),
            _lock: lock,
        })
    }
}

/// Leaves exactly the commit's files at `root`, and whatever they ignore.
fn populate(source: &WorkTree, commit: &str, root: &Path, deadline: Deadline) -> Result<Files> {
    fs::create_dir_all(root)?;
    let (theirs, ours, git_dir) =
        (Git::new(&source.root, deadline), Git::new(root, deadline), root.join(".git"));
    let format = if commit.len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" };
    ours.bytes(["init", "--quiet", "--template=", format])?;
    files::write_private(
        &git_dir.join("objects/info/alternates"),
        path_bytes(&source.common_dir.join("objects")),
    )?;
    for shared in ["shallow", "info/exclude"] {
        let _ = match fs::read(source.common_dir.join(shared)) {
            Ok(bytes) => files::write_private(&git_dir.join(shared), &bytes),
            Err(_) => fs::remove_file(git_dir.join(shared)),
        };
    }
    // Builds ask `git describe` for a version.
    let refs = theirs.bytes([
        "for-each-ref",
        "--format=%(objectname) %(refname)",
        "refs/remotes",
        "refs/tags",
    ])?;
    files::write_private(&git_dir.join("packed-refs"), &refs)?;

    let mut large_files = OsString::from("lfs.storage=");
    large_files.push(source.common_dir.join("lfs"));
    let settings = ours.job().args(["-c", "core.hooksPath=/dev/null", "-c"]).args([large_files]);
    ours.finish(settings.args([
        "checkout",
        "--quiet",
        "--force",
        "--no-recurse-submodules",
        "--detach",
        commit,
    ]))?;
    ours.bytes(["clean", "--quiet", "-ffd"])?;

    let tracked = ours.listing(commit)?;
    for (path, identity) in &tracked {
        if let Some((commit, submodule)) = identity
            .strip_prefix("160000 ")
            .and_then(|commit| Some((commit, WorkTree::at(&source.root.join(path))?)))
        {
            populate(&submodule, commit, &root.join(path), deadline)
                .with_context(|| format!("submodule {}", path.display()))?;
        }
    }
    Ok(tracked)
}

/// A gate in the work tree would see these too. Ignored folders are builds, and are made afresh.
fn copy_ignored_files(moved: &Move, tracked: &Files, deadline: Deadline) -> Result<()> {
    let ignored = |root| {
        let listing = Git::new(root, deadline).bytes([
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ])?;
        let paths =
            git::records(&listing).filter(|path| !path.ends_with(b"/")).map(path_from_bytes);
        anyhow::Ok(
            paths
                .filter(|path| !walk::is_litter(path) && !tracked.contains_key(path))
                .collect::<Vec<_>>(),
        )
    };
    for earlier_copy in ignored(moved.to)? {
        let _ = fs::remove_file(moved.to.join(earlier_copy));
    }
    for path in ignored(moved.from)? {
        let source = moved.from.join(&path);
        if source.metadata().is_ok_and(|file| file.is_file() && file.len() <= COPIED_SIZE) {
            let _ = fs::copy(source, moved.to.join(path));
        }
    }
    Ok(())
}

/// The folders in the person's work tree where dependencies may be installed.
fn package_dirs(root: &Path, tracked: &Files) -> Vec<PathBuf> {
    let manifests = [
        "package.json",
        "pyproject.toml",
        "setup.py",
        "setup.cfg",
        "requirements.txt",
        crate::config::FILE_NAME,
    ];
    let found = tracked.keys().filter(|path| manifests.iter().any(|name| path.ends_with(name)));
    let dirs = found
        .flat_map(|path| path.ancestors().skip(1))
        .map(|dir| root.join(dir))
        .chain([root.to_owned()]);
    dirs.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

fn relocated_variables(moved: &Move) -> Vec<(OsString, OsString)> {
    let relocate = |name: &str| {
        let value = std::env::var_os(name)?;
        let dirs = std::env::split_paths(&value).map(|dir| {
            moved.of(&files::resolve(&dir)).filter(|_| dir.is_absolute()).unwrap_or(dir)
        });
        Some((name.into(), std::env::join_paths(dirs).ok()?))
    };
    let lists = [
        "PATH",
        "PYTHONPATH",
        "NODE_PATH",
        "VIRTUAL_ENV",
        "UV_PROJECT_ENVIRONMENT",
        "CARGO_TARGET_DIR",
    ];
    // Either would otherwise install into the borrowed dependencies.
    let fixed = [("UV_NO_SYNC", "1"), ("npm_config_verify_deps_before_run", "false")];
    lists
        .into_iter()
        .filter_map(relocate)
        .chain(fixed.map(|(name, value)| (name.into(), value.into())))
        .collect()
}

/// Makes an empty folder, whatever was there.
fn renew(dir: &Path) -> std::io::Result<()> {
    let _ = fs::remove_file(dir).or_else(|_| fs::remove_dir_all(dir));
    fs::create_dir_all(dir)
}

fn link(target: &Path, link: &Path) -> std::io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    if target.is_dir() {
        // Only an administrator, or Developer Mode, may make a symbolic link.
        std::os::windows::fs::symlink_dir(target, link).or_else(|_| junction::create(target, link))
    } else {
        fs::copy(target, link).map(drop)
    }
}
