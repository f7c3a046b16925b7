//! Keeps a client's own tools, and the shell rules, away from secret files.

use std::path::{Path, PathBuf};

use super::Objection;
use super::scene::{Scene, entry};
use crate::shell::{alternatives, matches};
use crate::sys::fs;

pub const GUARD: &str = "secrets";

/// As many as Linux follows.
const LINK_LIMIT: usize = 40;

/// `done` is such as `read`.
pub fn in_access(scene: &Scene, path: &Path, done: &str) -> Option<Objection> {
    is_secret(scene, path).then(|| denial(scene, path, done))
}

pub fn in_search(scene: &Scene, path: &Path, glob: Option<&str>) -> Option<Objection> {
    // Claude Code takes several patterns in one string, between spaces or commas.
    let globs = glob.unwrap_or_default().split_whitespace().flat_map(alternatives);
    let aimed_at = |globs: String| globs.split(',').find_map(|it| singled_out(scene, path, it));
    let secret = Some(path.to_owned())
        .filter(|path| is_secret(scene, path) || is_secret_folder(scene, path))
        .or_else(|| globs.filter_map(aimed_at).next())?;
    Some(denial(scene, &secret, "searched"))
}

pub fn is_secret(scene: &Scene, path: &Path) -> bool {
    // Link by link: each may be under another configuration, and the last may lead to nothing yet.
    let next = |link: &PathBuf| Some(entry(&link.parent()?.join(link.read_link().ok()?)));
    std::iter::successors(Some(entry(path)), next).take(LINK_LIMIT).any(|path| {
        let files = path.parent().and_then(|dir| scene.secret_files(dir));
        files.is_some_and(|files| files.holds(&path))
    })
}

/// Whether a folder is there for secrets alone.
pub fn is_secret_folder(scene: &Scene, dir: &Path) -> bool {
    let dir = fs::resolve(dir);
    dir.is_dir()
        && scene.secret_files(&dir).is_some_and(|files| {
            files.covers(&dir) || dir.ends_with(".ssh") && !files.in_folder(&dir).is_empty()
        })
}

/// The secret files that a search of a folder would come across first.
pub fn below(scene: &Scene, dir: &Path) -> Vec<PathBuf> {
    let dir = fs::resolve(dir);
    let files = scene.secret_files(&dir).filter(|_| dir.is_dir());
    let mut found = files.map(|files| files.below(&dir)).unwrap_or_default();
    found.retain(|file| is_secret(scene, file));
    found
}

/// A secret file that a pattern asks for by name, as `.env*` does and `*` or `*.json` does not.
pub fn singled_out(scene: &Scene, dir: &Path, pattern: &str) -> Option<PathBuf> {
    if pattern.starts_with('!') {
        return None;
    }
    let pattern = pattern.replace("**/", "");
    let name = pattern.rsplit('/').next()?;
    let plainest = dir.join(pattern.replace('*', "").trim_end_matches('.'));
    if is_secret(scene, &plainest) || is_secret_folder(scene, &plainest) {
        return Some(plainest);
    }
    let is_kind = name.trim_matches('*').is_empty() || name.starts_with("*.");
    if is_kind && !is_secret(scene, &dir.join(name.replace('*', "x"))) {
        return None;
    }
    let is_named = |file: &PathBuf| {
        file.file_name().is_some_and(|found| matches(name, &found.to_string_lossy()))
    };
    below(scene, dir).into_iter().find(is_named)
}

pub fn denial(scene: &Scene, path: &Path, done: &str) -> Objection {
    let target = fs::resolve(path);
    let what = match scene.show(path) {
        name if path.is_symlink() => format!("{name} leads to {}, which", scene.show(&target)),
        name => name,
    };
    let is_variables =
        target.file_name().is_some_and(|name| matches(".env*", &name.to_string_lossy()));
    let example = [".env.example", ".env.sample", ".env.template"]
        .map(|name| target.with_file_name(name))
        .into_iter()
        .find(|example| is_variables && example.is_file());
    let instead = example.map(|it| format!(" {} is open to you.", scene.show(&it)));
    Objection::deny(
        GUARD,
        format!(
            "{what} holds secrets, and may not be {done}.{} If the task depends on it, ask the user.",
            instead.unwrap_or_default()
        ),
    )
}
