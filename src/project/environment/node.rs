//! Program folders for Node projects whose packages cannot be started as they are installed.

use std::path::{Path, PathBuf};

use super::answers::{self, NoAnswer, output_of};
use super::variables::Variables;
use crate::base::state;
use crate::base::sys::fs::{self, digest, link, path_bytes, upward};
use crate::base::sys::process::Job;

pub const PLUG_N_PLAY: &str = ".pnp.cjs";

/// Yarn's Plug'n'Play leaves packages in archives, with no `node_modules/.bin`. This gives a folder
/// of launchers for each workspace from `dir` upward.
pub fn plug_n_play_bins(
    dir: &Path,
    root: &Path,
    base: &Variables,
) -> Result<Vec<PathBuf>, NoAnswer> {
    let Some(top) = upward(dir, root).find(|dir| dir.join(PLUG_N_PLAY).is_file()) else {
        return Ok(Vec::new());
    };
    let node = base
        .find("node".as_ref(), dir)
        .ok_or_else(|| NoAnswer::because("`node` is not installed"))?;
    let stamp = answers::stamp(vec![top.join(PLUG_N_PLAY), top.join(".yarn/install-state.gz")]);
    let of_workspace = |workspace: &Path| {
        let bin = area().join(digest([path_bytes(workspace), stamp.as_bytes()]));
        if !bin.is_dir() {
            // Node writes them: a file that this process has had open for writing can be inherited
            // by another thread's child, and cannot be executed meanwhile.
            let job = base.apply(Job::new(&node, workspace)).args(["-"]).args([top, &bin]);
            fs::create_private_dir(&area()).map_err(NoAnswer::because)?;
            output_of(job.stdin(include_str!("plug_n_play.cjs")))?;
        }
        Ok(bin)
    };
    upward(dir, top).filter(|dir| dir.join("package.json").is_file()).map(of_workspace).collect()
}

/// A folder in which `node` is this program, as it is under `bun run` where there is no Node.
pub fn stand_in(program: &Path) -> Option<PathBuf> {
    let bin = area().join(digest([path_bytes(program)]));
    let node = bin.join("node").with_extension(std::env::consts::EXE_EXTENSION);
    if !node.exists() {
        fs::create_private_dir(&bin).ok()?;
        let _ = link(program, &node);
    }
    Some(bin)
}

/// Whether a program is in one of the folders that are made here.
pub fn is_launcher(program: &Path) -> bool {
    program.starts_with(area())
}

fn area() -> PathBuf {
    state::area("launchers")
}
