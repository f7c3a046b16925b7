//! Which files hold secrets: by name, by content, or because a configuration says so.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use crate::base::shell::fits;
use crate::base::sys::fs;
use crate::project::Project;
use crate::project::catalog::Leftover;
use crate::project::config::Patterns;

/// Names of files of variables. These lists are in gitignore syntax, with at most one `*` each.
pub const ENV_FILES: &[&str] = &[".env", ".env.*"];

/// Names that only private keys have.
pub const KEY_FILES: &[&str] = &[
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ecdsa_sk",
    "id_ed25519",
    "id_ed25519_sk",
    "*.p12",
    "*.pfx",
    "*.ppk",
];

/// Names that private keys share with certificates and public keys, so the content decides.
pub const KEY_OR_CERTIFICATE_FILES: &[&str] = &["*.pem", "*.key"];

/// Names that match `ENV_FILES` and are meant to be shared.
pub const EXCEPTIONS: &[&str] = &[
    "*.example",
    "*.sample",
    "*.template",
    "*.dist",
    "*.default",
    "*.defaults",
    "*.schema",
    "*.tpl",
    "*.tmpl",
    "*.md",
    "*.d.ts",
    ".env.example.*",
    ".env.sample.*",
    ".env.template.*",
];

/// A larger file is data, not a list of secrets.
const FILE_LIMIT: u64 = 1 << 20;

/// How far `below` looks: levels, folders in all, and entries in each.
const DEPTH_LIMIT: usize = 3;
const FOLDER_LIMIT: usize = 64;
const ENTRY_LIMIT: usize = 500;

const SKIPPED_FOLDERS: &str = ".git|venv|vendor|target|dist|build|__pycache__|.*cache";

/// The built-in secret files, and those of `guard.secret-files`.
#[derive(Default)]
pub struct SecretFiles {
    /// A configuration has turned the guard off here. Values are masked all the same.
    pub are_open: bool,
    added: Vec<Patterns>,
    excepted: Vec<Patterns>,
    /// The folders that configured patterns name.
    pub folders: Vec<PathBuf>,
}

impl SecretFiles {
    /// With the patterns of every usable configuration from `dir` up to the project's root.
    pub fn at(project: &Project, dir: &Path) -> Self {
        let mut files = Self::default();
        for config in project.configs_above(dir) {
            files.are_open |= !config.guard.secrets;
            for line in &config.guard.secret_files {
                files.add(&config.dir, line);
            }
        }
        files
    }

    fn add(&mut self, dir: &Path, line: &str) {
        let (list, line) = match line.strip_prefix('!') {
            Some(line) => (&mut self.excepted, line),
            None => (&mut self.added, line),
        };
        let (base, line) = match (line.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => (fs::resolve(&home), format!("/{rest}")),
            _ => (dir.to_owned(), line.to_owned()),
        };
        let literal = line.split(['*', '?', '[']).next().unwrap_or_default();
        let named = base.join(literal.trim_start_matches('/'));
        self.folders
            .extend(literal.contains('/').then(|| named.parent()).flatten().map(Into::into));
        self.folders.push(named);
        list.push(Patterns::new(&base, vec![line]));
    }

    /// Whether the file at an absolute path is secret, or is a link to one. It need not exist.
    pub fn holds(&self, path: &Path) -> bool {
        let resolved = fs::resolve(path);
        if resolved.is_dir() {
            return false;
        }
        let unfollowed = || Some(fs::resolve(path.parent()?).join(path.file_name()?));
        self.is_secret(&resolved)
            || path.is_symlink() && unfollowed().is_some_and(|link| self.is_secret(&link))
    }

    /// Whether a configured pattern covers everything in this folder.
    pub fn covers(&self, dir: &Path) -> bool {
        !self.added.is_empty() && self.matches_name(&fs::resolve(dir).join("*"))
    }

    /// Whether the path looks secret, without a look at the disk.
    pub fn matches_name(&self, path: &Path) -> bool {
        let built_in = || {
            let secret = [ENV_FILES, KEY_FILES, KEY_OR_CERTIFICATE_FILES];
            secret.iter().any(|names| is_named(path, names)) && !is_named(path, EXCEPTIONS)
        };
        (built_in() || any_matches(&self.added, path)) && !any_matches(&self.excepted, path)
    }

    /// The secret files directly in a resolved folder.
    pub fn in_folder(&self, dir: &Path) -> Vec<PathBuf> {
        let paths = fs::children(dir);
        paths.filter(|path| self.matches_name(path) && self.holds(path)).collect()
    }

    /// The secret files in a resolved folder and the nearest folders below it. A guard has no time
    /// for a whole tree, and such files lie at the top of a project or of its packages.
    pub fn below(&self, dir: &Path) -> Vec<PathBuf> {
        let (mut found, mut folders) = (Vec::new(), VecDeque::from([(dir.to_owned(), 0)]));
        folders
            .extend(self.folders.iter().filter(|it| it.starts_with(dir)).map(|it| (it.clone(), 1)));
        for left in (0..FOLDER_LIMIT).rev() {
            let Some((dir, depth)) = folders.pop_front() else { break };
            for entry in std::fs::read_dir(dir).into_iter().flatten().flatten().take(ENTRY_LIMIT) {
                let (path, name) = (entry.path(), entry.file_name());
                let is_skipped = || {
                    Leftover::is_installed(&name) || fits(SKIPPED_FOLDERS, &name.to_string_lossy())
                };
                if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    found.extend((self.matches_name(&path) && self.holds(&path)).then_some(path));
                } else if depth < DEPTH_LIMIT && folders.len() < left && !is_skipped() {
                    folders.push_back((path, depth + 1));
                }
            }
        }
        found.sort();
        found.dedup();
        found
    }

    fn is_secret(&self, path: &Path) -> bool {
        if !self.matches_name(path) {
            // People name their SSH keys freely.
            return path.parent().is_some_and(|dir| dir.ends_with(".ssh"))
                && !any_matches(&self.excepted, path)
                && content(path).is_some_and(|text| text.contains("PRIVATE KEY"));
        }
        let is_public = |text: String| text.contains("-----BEGIN") && !text.contains("PRIVATE KEY");
        !is_named(path, KEY_OR_CERTIFICATE_FILES)
            || any_matches(&self.added, path)
            || !content(path).is_some_and(is_public)
    }
}

/// Says of a resolved path whether its text must not be stored. A telling name is enough, since what
/// is a certificate now may have been a key.
pub fn unfit_to_store(project: &Project) -> impl FnMut(&Path) -> bool {
    let mut by_folder = HashMap::new();
    move |path| {
        let dir = path.parent().unwrap_or(path);
        let files =
            by_folder.entry(dir.to_owned()).or_insert_with(|| SecretFiles::at(project, dir));
        files.matches_name(path) || files.is_secret(path)
    }
}

pub fn is_variables(path: &Path) -> bool {
    is_named(path, ENV_FILES)
}

fn any_matches(patterns: &[Patterns], path: &Path) -> bool {
    patterns.iter().any(|pattern| pattern.matches(path))
}

/// Case is ignored, as it is by the file systems of macOS and Windows.
fn is_named(path: &Path, patterns: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    patterns.iter().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => {
            name.len() > start.len() + end.len()
                && name[..start.len()].eq_ignore_ascii_case(start.as_bytes())
                && name[name.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
        }
        None => name.eq_ignore_ascii_case(pattern.as_bytes()),
    })
}

/// The text of a secret file.
pub fn content(path: &Path) -> Option<String> {
    fs::read_bounded(path, FILE_LIMIT).ok().map(|bytes| fs::decode(&bytes))
}
