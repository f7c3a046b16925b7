//! One task, whichever program it is written for.

use std::path::PathBuf;
use std::sync::Arc;

use super::programs::{TASK_PROGRAMS, TaskSource};
use crate::project::folder::Folder;

/// Stands in a line for the files that a hook runner passes.
pub const GIVEN_FILES: &str = "$GIVEN_FILES";

const LOCKFILES: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("pnpm-workspace.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
];

#[derive(Clone, Debug)]
pub struct ProjectTask {
    pub source: TaskSource,
    /// The folder that it was found from.
    pub home: PathBuf,
    /// The file that defines it, relative to `home`.
    pub file: String,
    pub name: String,
    /// Where each of its lines starts. It may hold a `$variable`.
    pub dir: PathBuf,
    /// Shell lines, with the file's plain variables filled in.
    pub lines: Vec<String>,
    /// The tasks of the same file that run before it.
    pub needs: Vec<String>,
    pub needs_arguments: bool,
    /// Which files `GIVEN_FILES` stands for.
    pub given: FileFilter,
    /// The git hook that starts it, such as `pre-commit`.
    pub git_hook: Option<String>,
    /// Its runner stages what it has changed, so it is meant to rewrite files.
    pub is_fixer: bool,
}

/// Globs relative to a task's `home`, in which `*` stops at a slash.
#[derive(Clone, Debug, Default)]
pub struct FileFilter {
    /// With none, every file.
    pub globs: Vec<String>,
    pub excluded_globs: Vec<String>,
    pub excluded_regexes: Vec<String>,
}

impl ProjectTask {
    pub(super) fn new(source: TaskSource, folder: &Folder, file: &str, name: &str) -> Self {
        Self {
            source,
            home: folder.path.clone(),
            file: file.to_owned(),
            name: name.to_owned(),
            dir: folder.path.clone(),
            lines: Vec::new(),
            needs: Vec::new(),
            needs_arguments: false,
            given: FileFilter::default(),
            git_hook: None,
            is_fixer: false,
        }
    }

    /// How a person starts it in `home`. `None` for a hook or a step of CI.
    pub fn command(&self) -> Option<Vec<String>> {
        let program = TASK_PROGRAMS.iter().find(|it| it.source == self.source)?;
        let [name, subcommand] =
            [program.names, program.subcommands].map(|it| it.split(' ').next().unwrap_or(it));
        let start: &[&str] = match self.source {
            TaskSource::Package => &[self.package_manager(), subcommand],
            // Without the option, pixi installs whatever is missing.
            TaskSource::Pixi => &[name, subcommand, "--as-is"],
            TaskSource::Tox => &[name, "-e"],
            _ => &[name, subcommand],
        };
        let words = start.iter().copied().filter(|word| !word.is_empty());
        Some(words.chain([&*self.name]).map(str::to_owned).collect())
    }

    /// As in "the script lint in", to be followed by the name of its file.
    pub fn label(&self) -> String {
        let kind = match self.source {
            TaskSource::Package | TaskSource::Deno | TaskSource::Composer => "script",
            TaskSource::Make | TaskSource::Just => "recipe",
            TaskSource::Lefthook => "hook",
            TaskSource::Treefmt => "formatter",
            TaskSource::Ci => "job",
            TaskSource::LintStaged => return "lint-staged in".to_owned(),
            TaskSource::Spotless => return "Spotless in".to_owned(),
            TaskSource::Shell | TaskSource::Husky => return "the script".to_owned(),
            _ => "task",
        };
        format!("the {kind} {} in", self.name)
    }

    pub fn is_commit_hook(&self) -> bool {
        matches!(self.source, TaskSource::LintStaged | TaskSource::Lefthook | TaskSource::Husky)
    }

    pub fn is_lefthook_at_commit(&self) -> bool {
        self.source == TaskSource::Lefthook && self.git_hook.as_deref() == Some("pre-commit")
    }

    /// Whether it is there to format or lint, whatever it is called.
    pub fn is_about_code(&self) -> bool {
        self.is_commit_hook() || matches!(self.source, TaskSource::Treefmt | TaskSource::Spotless)
    }

    fn package_manager(&self) -> &'static str {
        let top = self.home.ancestors().find(|dir| Folder::at(dir).has(".git"));
        package_manager(&Folder::upward(
            &self.home,
            top.or(self.home.ancestors().last()).unwrap_or(&self.home),
        ))
    }

    pub fn path(&self) -> PathBuf {
        self.home.join(&self.file)
    }
}

/// For the package in the first of these folders; the rest are above it.
pub fn package_manager(folders: &[Arc<Folder>]) -> &'static str {
    let named_in = |folder: &Arc<Folder>| {
        let manifest = folder.readable("package.json");
        let declared = manifest["packageManager"].as_str().and_then(|text| text.split('@').next());
        let by_name = LOCKFILES.iter().find(|(_, manager)| Some(*manager) == declared);
        by_name.or_else(|| LOCKFILES.iter().find(|(name, _)| folder.has(name)))
    };
    folders.iter().find_map(named_in).map_or("npm", |(_, manager)| manager)
}

/// Replaces each `open … close` in a line with what `fill` makes of its inside.
pub(super) fn fill_in(
    line: &str,
    (open, close): (&str, &str),
    fill: impl Fn(&str) -> String,
) -> String {
    let (mut filled, mut rest) = (String::new(), line);
    while let Some((before, after)) = rest.split_once(open)
        && let Some((inside, after)) = after.split_once(close)
    {
        filled.extend([before, &fill(inside.trim())]);
        rest = after;
    }
    filled + rest
}

/// For a value that only a run would tell.
pub(super) fn unknown(_: &str) -> String {
    "${UNKNOWN}".to_owned()
}
