//! Where git's pre-push hook is, and what it runs.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::base::model::Deadline;
use crate::base::sys::fs;
use crate::base::sys::git::Git;
use crate::project::Project;

/// Marks every script that `init` writes. The version follows it.
pub const MARK: &str = "editgate wiring v";
const NAME: &str = "pre-push";

/// The places where a pre-push hook can be.
pub struct HookPlaces {
    /// The file that git starts.
    pub entry: PathBuf,
    /// The same, or under husky the project's script that it leads to.
    pub live: PathBuf,
    /// The one that git runs without `core.hooksPath`.
    pub default: PathBuf,
    pub husky: PathBuf,
}

impl HookPlaces {
    pub fn of(project: &Project) -> Result<Self> {
        let Some(tree) = &project.git else { bail!("a pre-push hook needs a git repository") };
        let dir = Git::new(&project.root, Deadline::never()).text([
            "rev-parse",
            "--git-path",
            "hooks",
        ])?;
        let mut dir = fs::resolve(&project.root.join(dir));
        let entry = dir.join(NAME);
        // husky generates `_`, and runs the project's own scripts from the folder above it.
        if dir.ends_with(".husky/_") || dir.ends_with("_") && dir.join("husky.sh").exists() {
            dir.pop();
        }
        Ok(Self {
            entry,
            live: dir.join(NAME),
            default: fs::resolve(&tree.common_dir.join("hooks")).join(NAME),
            husky: project.root.join(".husky").join(NAME),
        })
    }

    /// Whether a plain `git push` from this process's environment would run editgate.
    pub fn is_in_force(&self) -> bool {
        let is_husky_off = self.live != self.entry && std::env::var("HUSKY").as_deref() == Ok("0");
        !is_husky_off
            && self.entry.is_file()
            && is_executable(&self.entry)
            && fs::read_text(&self.live).is_ok_and(|script| runs_editgate(&script))
    }

    pub fn all(&self) -> Vec<&Path> {
        let mut all = vec![self.live.as_path(), &self.default, &self.husky];
        all.sort();
        all.dedup();
        all
    }

    /// Whether the live hook is outside the repository, and so may serve other repositories too.
    pub fn is_shared(&self, project: &Project) -> bool {
        let main = project.git.as_ref().and_then(|tree| tree.main_root());
        let homes = [Some(project.root.as_path()), Some(project.identity()), main];
        !homes.into_iter().flatten().any(|home| self.live.starts_with(home))
    }
}

pub fn runs_editgate(script: &str) -> bool {
    script.contains(MARK) || runs(script, "editgate pre-push")
}

pub fn runs_lfs(script: &str) -> bool {
    runs(script, "lfs pre-push")
}

fn runs(script: &str, command: &str) -> bool {
    script.lines().any(|line| !line.trim_start().starts_with('#') && line.contains(command))
}

pub fn is_executable(path: &Path) -> bool {
    // Git for Windows runs any hook.
    cfg!(windows) || which::which(path).is_ok()
}
