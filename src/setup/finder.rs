//! The scripts that hooks read to find editgate, and where they are kept.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::file::{self, Rewrite};
use super::scope::WiringScope;
use crate::base::sys::fs;
use crate::git::hooks::MARK;
use crate::project::Project;

pub const VERSION: u32 = 3;
pub const FOLDER: &str = ".editgate";
/// It names no package, since anyone could publish one under a name that is not ours yet.
pub const HOW_TO_INSTALL: &str = "Install the project's development dependencies, or build editgate from its source and put it on PATH.";
/// Defines the shell function `find_editgate`.
pub const SEARCH: &str = include_str!("scripts/search.sh");
/// Holds the team's command and nothing else, so that no script or setting has to quote it.
const INSTALL_FILE: &str = "install-with";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Script {
    Posix,
    PowerShell,
}

impl Script {
    pub const ALL: [Self; 2] = [Self::Posix, Self::PowerShell];

    fn text(self, installs: bool) -> String {
        let (first_line, hook, install) = match self {
            Self::Posix => (
                "# shellcheck shell=sh\n",
                format!(
                    "{}\n{SEARCH}",
                    include_str!("scripts/hook.sh").replace("HOW_TO_INSTALL", HOW_TO_INSTALL)
                ),
                include_str!("scripts/install.sh"),
            ),
            Self::PowerShell => (
                "",
                include_str!("scripts/hook.ps1")
                    .replace("HOW_TO_INSTALL", &HOW_TO_INSTALL.replace('\'', "''")),
                include_str!("scripts/install.ps1"),
            ),
        };
        let install = if installs { format!("\n{install}") } else { String::new() };
        format!(
            "{first_line}\
             # {MARK}{VERSION}. `editgate init` writes this file, and `editgate uninstall` removes it.\n\
             # The agents' hooks read it, so that `editgate` means the project's own install if there is one.\n\
             \n{hook}{install}"
        )
    }
}

/// The script's path from the project's root, or for a person's own wiring from the home folder.
pub fn name(scope: WiringScope, script: Script) -> String {
    // Local wiring also runs in subfolders, where nothing names the root. Its copy serves every
    // project, so it must outlast the user-wide wiring's.
    let stem = if scope == WiringScope::Local { "local" } else { "find" };
    format!("{FOLDER}/{stem}.{}", if script == Script::Posix { "sh" } else { "ps1" })
}

pub fn path(scope: WiringScope, script: Script, root: &Path) -> Result<PathBuf> {
    let base = match scope {
        WiringScope::Project => root.to_owned(),
        _ => std::env::home_dir().context("your home folder cannot be found")?,
    };
    Ok(base.join(name(scope, script)))
}

pub fn install_file(root: &Path) -> PathBuf {
    root.join(FOLDER).join(INSTALL_FILE)
}

/// The command that installs editgate on a machine of this project's that has none.
pub fn install_command(root: &Path) -> Result<Option<String>> {
    let text = file::read(&install_file(root))?.unwrap_or_default();
    Ok(Some(text.trim().to_owned()).filter(|command| !command.is_empty()))
}

/// `install` is the project's command for that, which only the project's own wiring runs.
pub fn write(scope: WiringScope, root: &Path, install: Option<&str>) -> Result<Vec<Rewrite>> {
    let mut rewrites = Vec::new();
    for script in Script::ALL {
        rewrites.push(replacing(&path(scope, script, root)?, &script.text(install.is_some()))?);
    }
    if scope == WiringScope::Project {
        let attributes = "# A shell cannot read a script with CRLF.\n*.sh text eol=lf\n";
        rewrites.push(Rewrite::of_missing(&root.join(FOLDER).join(".gitattributes"), attributes)?);
        if install != install_command(root)?.as_deref() {
            let (path, text) = (install_file(root), install.map(|command| format!("{command}\n")));
            rewrites.push(Rewrite::new(&path, file::read(&path)?, text));
        }
    }
    Ok(rewrites)
}

pub fn remove(scope: WiringScope, root: &Path) -> Result<Vec<Rewrite>> {
    let mut paths = Vec::new();
    // In the home folder, the scripts are those of the user-wide wiring.
    let is_home = std::env::home_dir().is_some_and(|home| fs::resolve(&home) == root);
    if scope == WiringScope::Project && !is_home {
        paths.extend([root.join(FOLDER).join(".gitattributes"), install_file(root)]);
    }
    if !paths.is_empty() || scope == WiringScope::User {
        for script in Script::ALL {
            paths.push(path(scope, script, root)?);
        }
    }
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

/// Whether the wiring of this scope would find an editgate to start. No shell is asked, since
/// Windows may have none that every client uses.
pub fn is_installed(project: &Project, scope: WiringScope) -> bool {
    let mut folders = Vec::new();
    for folder in project.root.ancestors().filter(|_| scope != WiringScope::User) {
        folders
            .extend([".venv/bin", ".venv/Scripts", "node_modules/.bin"].map(|it| folder.join(it)));
        if folder.join(".git").is_dir() {
            break;
        }
    }
    folders.extend(std::env::split_paths(&lasting_path()));
    let home = std::env::home_dir();
    folders
        .extend(home.iter().flat_map(|home| [".local/bin", ".cargo/bin"].map(|it| home.join(it))));
    folders.iter().any(|folder| which::which(folder.join("editgate")).is_ok())
}

/// `PATH` without the caches that `npx` and `uvx` add for one command, which a client will not have.
pub fn lasting_path() -> OsString {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let is_cache = |dir: &Path| dir.iter().any(|name| name == "_npx" || name == "archive-v0");
    std::env::join_paths(std::env::split_paths(&inherited).filter(|dir| !is_cache(dir)))
        .unwrap_or(inherited)
}
