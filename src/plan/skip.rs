//! The paths that no tool sees.

use std::path::Path;

use ignore::Match;

use super::Project;
use crate::config::{Config, patterns};
use crate::sys::fs::{self, upward};

const LOCKFILES: [&str; 6] = [
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "packages.lock.json",
    "bun.lockb",
    "go.sum",
];

pub fn is_lockfile(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    LOCKFILES.contains(&&*name) || name.ends_with(".lock") || name.contains(".lock.")
}

/// The rule that keeps tools away from this path.
pub fn by_path(project: &Project, config: &Config, path: &Path) -> Option<String> {
    if is_lockfile(path) {
        return Some("it is a lockfile".to_owned());
    }
    if let Some(pattern) = config.exclude.matching(path) {
        return Some(format!("`exclude` in formatters.toml has {pattern:?}"));
    }
    ignored_by_git(project, path)
}

/// Read from the ignore files rather than asked of git, which would cost more than the edit.
fn ignored_by_git(project: &Project, path: &Path) -> Option<String> {
    let nearest_first =
        upward(path.parent()?, &project.root).map(|dir| (dir, dir.join(".gitignore")));
    let shared =
        project.git.iter().map(|git| (&*project.root, git.common_dir.join("info/exclude")));
    let mut matchers = Vec::new();
    for (base, file) in nearest_first.chain(shared) {
        let Ok(text) = fs::read_text(&file) else { continue };
        let relative = fs::relative(path, base);
        let lines: Vec<_> =
            text.lines().filter(|line| patterns::could_match(line, &relative)).collect();
        if !lines.is_empty() {
            matchers.push((base, file, patterns::compile(lines)));
        }
    }
    // A file in an ignored folder stays ignored, whatever a later pattern says of the file.
    upward(path, &project.root).find_map(|entry| {
        matchers.iter().find_map(|(base, file, matcher)| {
            let relative = entry.strip_prefix(base).ok().filter(|_| entry != *base)?;
            match matcher.matched(relative, entry != path) {
                Match::None => None,
                Match::Whitelist(_) => Some(None),
                Match::Ignore(glob) => {
                    Some(Some(format!("{} has {:?}", project.show(file), glob.original())))
                }
            }
        })?
    })
}
