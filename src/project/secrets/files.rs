//! Which files hold secrets: by name, by content, or because a configuration says so.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::kinds::{Kind, may_have_kind, secrets_of};
use crate::base::model::Deadline;
use crate::base::sys::fs;
use crate::base::sys::git::{Git, records};
use crate::project::Project;
use crate::project::config::{Config, GuardSettings, Patterns};

/// A larger file is data, not a list of secrets.
const FILE_LIMIT: u64 = 1 << 20;
/// No file that holds only a private key is larger.
const KEY_LIMIT: u64 = 16 << 10;
const GIT_TIME: Duration = Duration::from_secs(3);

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

    pub(super) fn has_patterns(&self) -> bool {
        !self.added.is_empty()
    }

    /// Whether the name says that the file is secret or may be, without a look at the disk.
    pub fn matches_name(&self, path: &Path) -> bool {
        (Kind::of(path).is_some_and(|kind| kind != Kind::Example) || any_matches(&self.added, path))
            && !any_matches(&self.excepted, path)
    }

    /// The same, or its folder says so: people name their SSH keys freely.
    pub(super) fn may_hold(&self, path: &Path) -> bool {
        self.matches_name(path)
            || path.parent().is_some_and(|dir| dir.ends_with(".ssh"))
                && !any_matches(&self.excepted, path)
    }

    /// Whether only some of the file's values are secret, as in a store that no pattern names.
    pub fn is_store(&self, path: &Path) -> bool {
        Kind::of(path) == Some(Kind::Store) && !any_matches(&self.added, path)
    }

    /// The files directly in a resolved folder that may be secret.
    pub fn in_folder(&self, dir: &Path) -> impl Iterator<Item = PathBuf> {
        let entries = dir.read_dir().into_iter().flatten().flatten();
        let is_any_name_telling = self.has_patterns() || dir.ends_with(".ssh");
        let named = entries.filter(move |it| is_any_name_telling || may_have_kind(&it.file_name()));
        named.map(|entry| entry.path()).filter(|path| self.may_hold(path))
    }

    fn is_secret(&self, path: &Path) -> bool {
        self.is_secret_unless_shared(path)
            && !(Kind::of(path) == Some(Kind::Variables)
                && !any_matches(&self.added, path)
                && is_shared(path))
    }

    /// Without asking git, so that every file of variables counts.
    pub(super) fn is_secret_unless_shared(&self, path: &Path) -> bool {
        if any_matches(&self.excepted, path) {
            return false;
        }
        let is_public = |text: String| text.contains("-----BEGIN") && !text.contains("PRIVATE KEY");
        any_matches(&self.added, path)
            || match Kind::of(path) {
                Some(Kind::Example) => false,
                Some(Kind::Variables | Kind::PrivateKey) => true,
                Some(Kind::KeyOrCertificate) => !content(path).is_some_and(is_public),
                // One that is too large to look through may hold anything.
                Some(Kind::Store) => has_secret(path).unwrap_or_else(|| path.is_file()),
                None => is_private_key(path),
            }
    }
}

/// Says of a resolved path whether its text must not be stored. A telling name is enough, since what
/// is a certificate now may have been a key. A store goes by its content, if it has any.
pub fn unfit_to_store(project: &Project) -> impl FnMut(&Path) -> bool {
    let mut by_folder = HashMap::new();
    move |path| {
        let dir = path.parent().unwrap_or(path);
        let files =
            by_folder.entry(dir.to_owned()).or_insert_with(|| SecretFiles::at(project, dir));
        files.matches_name(path) && !(files.is_store(path) && path.exists())
            || files.is_secret_unless_shared(path)
    }
}

/// The patterns, in gitignore syntax, for a client's own deny rules, with a project's root
/// configuration if there is one. Such rules go by name alone, so they leave out what the content
/// decides, and make an exception of each file of variables that the project shares.
pub fn patterns_for_client(root: Option<&Config>) -> Vec<String> {
    let defaults = GuardSettings::default();
    let guard = root.map_or(&defaults, |config| &config.guard);
    if !guard.secrets {
        return Vec::new();
    }
    // A folder named `.env` is a Python environment.
    let examples = Kind::Example.patterns().chain([".env/"]).map(str::to_owned);
    let shared = root.map(|config| shared_files(&config.dir)).unwrap_or_default();
    (Kind::Variables.patterns().map(str::to_owned))
        .chain(examples.chain(shared).map(|pattern| format!("!{pattern}")))
        .chain(Kind::PrivateKey.patterns().map(str::to_owned))
        .chain(guard.secret_files.clone())
        .collect()
}

/// A pattern for each file of variables that git tracks, and that holds no secret.
fn shared_files(root: &Path) -> Vec<String> {
    let listing = Git::new(root, Deadline::after(GIT_TIME)).bytes(["ls-files", "-z"]);
    let listing = listing.unwrap_or_default();
    let is_shared = |name: &&str| {
        let path = root.join(name);
        Kind::of(&path) == Some(Kind::Variables)
            && !name.contains(['*', '?', '[', '\\', '(', ')'])
            && has_secret(&path) == Some(false)
    };
    let names = records(&listing).filter_map(|name| str::from_utf8(name).ok());
    names.filter(is_shared).map(|name| format!("/{name}")).collect()
}

fn is_shared(path: &Path) -> bool {
    let is_tracked = |dir: &Path| {
        let args = ["--literal-pathspecs", "ls-files", "--"].map(Path::new);
        let listed = Git::new(dir, Deadline::after(GIT_TIME)).bytes(args.into_iter().chain([path]));
        listed.is_ok_and(|listed| !listed.is_empty())
    };
    has_secret(path) == Some(false) && path.parent().is_some_and(is_tracked)
}

fn has_secret(path: &Path) -> Option<bool> {
    content(path).map(|text| !secrets_of(path, &text).is_empty())
}

/// A key under a name that tells nothing, by itself or in the JSON of a service account.
fn is_private_key(path: &Path) -> bool {
    let is_in_ssh = path.parent().is_some_and(|dir| dir.ends_with(".ssh"));
    let may_be = is_in_ssh || path.extension().is_none_or(|it| it == "json");
    let bytes = may_be.then(|| fs::read_bounded(path, KEY_LIMIT).ok()).flatten();
    bytes.map(|bytes| fs::decode(&bytes)).is_some_and(|text| {
        text.contains("PRIVATE KEY")
            && (is_in_ssh || text.starts_with("-----BEGIN") || text.contains("\"service_account\""))
    })
}

fn any_matches(patterns: &[Patterns], path: &Path) -> bool {
    patterns.iter().any(|pattern| pattern.matches(path))
}

/// The text of a secret file.
pub fn content(path: &Path) -> Option<String> {
    fs::read_bounded(path, FILE_LIMIT).ok().map(|bytes| fs::decode(&bytes))
}
