//! The script that every hook reads to find editgate, and where it is kept.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::file::{self, Rewrite};
use super::scope::WiringScope;
use crate::base::model::Deadline;
use crate::base::sys::fs;
use crate::base::sys::process::{Exit, Job};
use crate::git::hooks::MARK;
use crate::project::Project;

pub const VERSION: u32 = 2;
pub const FOLDER: &str = ".editgate";
/// It names no package, since anyone could publish one under a name that is not ours yet.
pub const HOW_TO_INSTALL: &str = "Install the project's development dependencies, or build editgate from its source and put it on PATH.";
/// Defines the shell function `find_editgate`.
pub const SEARCH: &str = include_str!("scripts/search.sh");

/// The script's path from the project's root, or for a person's own wiring from the home folder.
pub fn name(scope: WiringScope) -> String {
    // Local wiring also runs in subfolders, where nothing names the root. Its copy serves every
    // project, so it must outlast the user-wide wiring's.
    format!("{FOLDER}/{}", if scope == WiringScope::Local { "local.sh" } else { "find.sh" })
}

pub fn path(scope: WiringScope, root: &Path) -> Result<PathBuf> {
    let base = match scope {
        WiringScope::Project => root.to_owned(),
        _ => std::env::home_dir().context("your home folder cannot be found")?,
    };
    Ok(base.join(name(scope)))
}

pub fn write(scope: WiringScope, root: &Path) -> Result<Vec<Rewrite>> {
    let script = format!(
        "# shellcheck shell=sh\n\
         # {MARK}{VERSION}. `editgate init` writes this file, and `editgate uninstall` removes it.\n\
         # The agents' hooks read it, so that `editgate` means the project's own install if there is one.\n\
         \n{}\n{SEARCH}",
        include_str!("scripts/hook.sh").replace("HOW_TO_INSTALL", HOW_TO_INSTALL)
    );
    let path = path(scope, root)?;
    let mut rewrites = vec![replacing(&path, &script)?];
    if scope == WiringScope::Project {
        let attributes = "# A shell cannot read a script with CRLF.\n*.sh text eol=lf\n";
        rewrites.push(Rewrite::of_missing(&path.with_file_name(".gitattributes"), attributes)?);
    }
    Ok(rewrites)
}

pub fn remove(scope: WiringScope, root: &Path) -> Result<Vec<Rewrite>> {
    let path = path(scope, root)?;
    let paths = match scope {
        // In the home folder, the script is that of the user-wide wiring.
        WiringScope::Project
            if self::path(WiringScope::User, root).is_ok_and(|it| fs::resolve(&it) == path) =>
        {
            Vec::new()
        }
        WiringScope::Project => vec![path.with_file_name(".gitattributes"), path],
        WiringScope::User => vec![path],
        WiringScope::Local => Vec::new(),
    };
    paths.iter().map(|path| Ok(Rewrite::new(path, file::read(path)?, None))).collect()
}

/// Replaces a script of ours, unless a newer editgate wrote it.
pub fn replacing(path: &Path, text: &str) -> Result<Rewrite> {
    let before = file::read(path)?;
    if let Some(before) = &before {
        ensure!(
            version_in(before).is_some(),
            "{} is not editgate's, and is in the way",
            path.display()
        );
        ensure_not_newer(before, path)?;
    }
    Ok(Rewrite { is_all_ours: true, ..Rewrite::new(path, before, Some(text.to_owned())) })
}

pub fn ensure_not_newer(text: &str, path: &Path) -> Result<()> {
    ensure!(
        version_in(text) <= Some(VERSION),
        "{} was wired by a newer editgate; upgrade this one",
        path.display()
    );
    Ok(())
}

pub fn version_in(text: &str) -> Option<u32> {
    text.split_once(MARK)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// Whether the wiring of this scope would find an editgate to start.
pub fn is_installed(project: &Project, scope: WiringScope) -> bool {
    let from = if scope == WiringScope::User { Path::new("") } else { &project.root };
    let search = Job::shell(&format!("{SEARCH}find_editgate \"$0\""), &project.root);
    let found = search.args([from]).env("PATH", lasting_path()).run(Deadline::never());
    found.is_ok_and(|output| output.exit == Exit::Code(0))
}

/// `PATH` without the caches that `npx` and `uvx` add for one command, which a client will not have.
pub fn lasting_path() -> OsString {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let is_cache = |dir: &Path| dir.iter().any(|name| name == "_npx" || name == "archive-v0");
    std::env::join_paths(std::env::split_paths(&inherited).filter(|dir| !is_cache(dir)))
        .unwrap_or(inherited)
}
