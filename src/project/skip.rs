//! The paths that no tool sees.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::Match;
use ignore::gitignore::{self, Gitignore};

use super::Project;
use super::catalog::Leftover;
use super::catalog::ecosystems::is_lockfile;
use super::config::{Config, patterns};
use super::folder::Folder;
use super::memo::Memo;
use crate::base::shell::listed;
use crate::base::sys::fs::{self, upward};

/// Folder names, in lower case and without `_`, `-` and a leading dot, and what they hold.
const LEFT_ALONE: [(&[&str], &str); 4] = [
    (&["fixtures", "fixture", "testfixtures", "testdata", "golden", "goldens"], "test data"),
    (&["snapshots", "filesnapshots", "cassettes"], "snapshots"),
    (&["vendor", "vendored", "thirdparty", "3rdparty", "bowercomponents", "yarn"], "vendored code"),
    (&["generated", "dist"], "generated code"),
];

/// Why detection leaves a file alone.
pub struct LeftAlone {
    pub reason: String,
    /// The same rule for `exclude`, relative to the project.
    pub pattern: String,
}

/// The rule that keeps tools away from this path, whatever the configuration lists.
pub fn by_path(project: &Project, config: &Config, path: &Path) -> Option<String> {
    if is_lockfile(path) {
        return Some("it is a lockfile".to_owned());
    }
    if let Some(pattern) = config.exclude.matching(path) {
        return Some(format!("`exclude` in formatters.toml has {pattern:?}"));
    }
    let folders = Folder::above(path, &project.root);
    let mut inner = folders.iter().rev().skip(1);
    if let Some(folder) =
        inner.find(|folder| is_installed(&folder.path) || folder.has("pyvenv.cfg"))
    {
        return Some(format!("{}/ is not the project's own code", project.show(&folder.path)));
    }
    let generated = || attribute(project, &folders, path, "linguist-generated")?.ok();
    ignored_by_git(project, &folders, path).or_else(generated)
}

pub fn is_ignored_by_git(project: &Project, path: &Path) -> bool {
    ignored_by_git(project, &Folder::above(path, &project.root), path).is_some()
}

pub fn is_installed(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    Leftover::named(name) == Some(Leftover::Installed)
        || listed(".git site-packages .tox .nox", &name.to_string_lossy())
}

/// The rule that keeps detected tools away from this path. Listed tools do run on it.
pub fn under_detection(project: &Project, path: &Path) -> Option<LeftAlone> {
    let relative = project.show(path);
    let folders = Folder::above(path, &project.root);
    if let Some(marked) = attribute(project, &folders, path, "linguist-vendored") {
        return marked.ok().map(|reason| LeftAlone { reason, pattern: format!("/{relative}") });
    }
    let name = path.file_name()?.to_string_lossy();
    for (mark, what) in [
        (".min.", "minified"),
        ("-min.", "minified"),
        (".generated.", "generated"),
        (".gen.", "generated"),
    ] {
        if name.contains(mark) {
            let reason = format!("its name marks it as {what}");
            return Some(LeftAlone { reason, pattern: format!("*{mark}*") });
        }
    }
    let mut is_in_tests = false;
    folders.iter().rev().skip(1).find_map(|folder| {
        let name = folder.path.file_name()?.to_string_lossy().to_lowercase();
        let plain = name.trim_start_matches('.').replace(['_', '-'], "");
        let known = LEFT_ALONE.iter().find(|(names, _)| names.contains(&&*plain));
        let holds = match known {
            Some((_, holds)) => holds,
            None if name.contains("{{") => "a template",
            None if is_in_tests
                && ["data", "resources", "expected", "corpus"].contains(&&*plain) =>
            {
                "test data"
            }
            None => {
                is_in_tests |= ["test", "tests", "testing", "spec"].contains(&&*plain);
                return None;
            }
        };
        let folder = project.show(&folder.path);
        let reason = format!("{folder}/ holds {holds}, which detection leaves alone");
        Some(LeftAlone {
            reason,
            pattern: format!("/{}/", folder.replace('{', "\\{").replace('}', "\\}")),
        })
    })
}

/// `Ok` names the line that sets a git attribute for the file; `Err` is a line that unsets it.
fn attribute(
    project: &Project,
    folders: &[Arc<Folder>],
    path: &Path,
    name: &str,
) -> Option<Result<String, ()>> {
    folders.iter().find_map(|folder| {
        let text = folder.text(".gitattributes")?;
        let relative = fs::relative(path, &folder.path);
        text.lines().rev().filter(|line| line.contains(name)).find_map(|line| {
            let mut words = line.split_whitespace();
            let pattern = words.next()?;
            let setting = words.rfind(|word| word.contains(name))?;
            // Unlike an ignore pattern, one that matches a folder does not reach into it.
            matcher([pattern], &relative)?.matched(&relative, false).is_ignore().then(|| {
                let is_set = setting == name || setting.ends_with("=true");
                let file = project.show(&folder.path.join(".gitattributes"));
                is_set.then(|| format!("{file} marks {pattern} as {name}")).ok_or(())
            })
        })
    })
}

/// A matcher for those of the patterns that could match the path, if any could.
pub fn matcher<'a>(lines: impl IntoIterator<Item = &'a str>, path: &str) -> Option<Arc<Gitignore>> {
    static COMPILED: Memo<String, Arc<Gitignore>> = Memo::new();
    let lines: Vec<_> =
        lines.into_iter().filter(|line| patterns::could_match(line, path)).collect();
    (!lines.is_empty())
        .then(|| COMPILED.get(&lines.join("\n"), || Arc::new(patterns::compile(lines))))
}

/// Read from the ignore files rather than asked of git, which would cost more than the edit.
fn ignored_by_git(project: &Project, folders: &[Arc<Folder>], path: &Path) -> Option<String> {
    let mut matchers = Vec::new();
    let files = ignore_files(project, folders);
    for IgnoreFile { base, path: file, patterns } in files.iter().map(Arc::as_ref) {
        if let Some(matcher) =
            matcher(patterns.iter().map(String::as_str), &fs::relative(path, base))
        {
            matchers.push((base, file, matcher));
        }
    }
    if matchers.is_empty() {
        return None;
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

struct IgnoreFile {
    /// The folder that its patterns are relative to.
    base: PathBuf,
    path: PathBuf,
    patterns: Vec<String>,
}

/// The ignore files that apply in the first of these folders, in order of precedence.
fn ignore_files(project: &Project, folders: &[Arc<Folder>]) -> Vec<Arc<IgnoreFile>> {
    let read = |base: &Path, path: PathBuf| {
        let text = fs::read_text(&path).ok()?;
        let lines = text.lines().filter(|line| patterns::is_pattern(line));
        let patterns: Vec<_> = lines.map(str::to_owned).collect();
        (!patterns.is_empty())
            .then(|| Arc::new(IgnoreFile { base: base.to_owned(), path, patterns }))
    };
    let own = folders.iter().filter(|it| it.has(".gitignore")).filter_map(|folder| {
        folder.remember("own ignore file", || read(&folder.path, folder.path.join(".gitignore")))
    });
    let shared: Vec<_> = Folder::at(&project.root).remember("shared ignore files", || {
        let of_git = project.git.iter().map(|git| git.common_dir.join("info/exclude"));
        let files = of_git.flat_map(|file| [Some(file), gitignore::gitconfig_excludes_path()]);
        files.flatten().filter_map(|file| read(&project.root, file)).collect()
    });
    own.chain(shared).collect()
}
