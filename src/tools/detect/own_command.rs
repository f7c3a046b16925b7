//! One command with which the project itself runs a tool.

use std::path::{Path, PathBuf};

use super::arguments;
use super::reach::{self, Reach};
use crate::base::shell::{is_assignment, listed, option_values};
use crate::base::sys::fs;
use crate::project::catalog::BuiltInTool;
use crate::project::skip;
use crate::project::tasks::{GIVEN_FILES, TaskStep};

const WRITES: &str = "--write -w --fix --in-place -i";
/// Options with patterns of files to pass over. Many tools overlook them for text on stdin.
const SKIPS: &str = "--skip --skip-glob --extend-skip --ignore --ignore-pattern";
/// The same, but mostly not for a file that is named.
const EXCLUDES: &str = "--exclude --extend-exclude";

#[derive(Clone, Debug, Default)]
pub struct OwnCommand {
    pub dir: PathBuf,
    pub options: Vec<String>,
    /// The paths and globs that it runs on. One may be a `$variable`.
    pub operands: Vec<String>,
    /// The folders and files of the Python modules that its options name.
    pub modules: Vec<String>,
    /// The variables that it sets and that are named after the program, such as `MYPYPATH`, and
    /// those that stand for its choice of toolchain.
    pub variables: Vec<(String, String)>,
}

impl OwnCommand {
    /// `None` if the step does not run this tool.
    pub fn in_step(step: &TaskStep, tool: &BuiltInTool) -> Option<Self> {
        let (words, is_elsewhere) = arguments::after_program(&step.words, tool)?;
        let (options, mut operands) = arguments::split_operands(&words, &step.dir, tool);
        if is_elsewhere || !step.is_dir_known {
            operands = vec!["$UNKNOWN".to_owned()];
        }
        let names_module = |pair: &&[String]| tool.evidence().module_options.contains(&pair[0]);
        let places = |pair: &[String]| {
            let path = pair[1].replace('.', "/");
            ["", "src/"].map(|top| [format!("{top}{path}"), format!("{top}{path}.py")])
        };
        let modules = words.windows(2).filter(names_module).flat_map(places).flatten();
        let modules = modules.filter(|path| step.dir.join(path).exists()).collect();
        let prefix = tool.program.to_uppercase().replace('-', "_");
        let is_own = |word: &&String| {
            is_assignment(word) && word.starts_with(&prefix) && !word.contains(['$', '`'])
        };
        let variables = step.words.iter().filter(is_own).filter_map(|word| word.split_once('='));
        // Another toolchain's rustfmt passes over the settings that it does not know.
        let has_settings =
            || ["rustfmt.toml", ".rustfmt.toml"].iter().any(|it| step.dir.join(it).exists());
        let toolchain = step.words.iter().find_map(|word| word.strip_prefix('+'));
        let toolchain =
            toolchain.filter(|it| tool.name == "rustfmt" && !it.contains('$') && has_settings());
        let chosen = toolchain.map(|it| [("RUSTUP_TOOLCHAIN", it), ("RUSTUP_AUTO_INSTALL", "0")]);
        let variables = variables.chain(chosen.into_iter().flatten());
        let variables = variables.map(|(name, value)| (name.into(), value.into())).collect();
        let manifest = option_values(&options, "--manifest-path").map(|it| step.dir.join(it));
        let package =
            manifest.filter(|it| it.is_file()).find_map(|it| Some(fs::resolve(it.parent()?)));
        let dir = package.unwrap_or_else(|| step.dir.clone());
        Some(Self { dir, options, operands, modules, variables })
    }

    pub fn writes(&self) -> bool {
        self.has_option(WRITES)
    }

    /// Whether one of its paths is in this folder, which lies below its own.
    pub fn names_part_of(&self, folder: &Path) -> bool {
        let mut paths = self.operands.iter().chain(&self.modules);
        paths.any(|path| self.dir.join(path).starts_with(folder))
    }

    fn skips(&self, file: &Path) -> bool {
        let excludes = option_values(&self.options, EXCLUDES).filter(|_| !self.is_given_files());
        let patterns = option_values(&self.options, SKIPS).chain(excludes);
        let patterns = patterns.flat_map(|list| list.split(',')).map(str::trim);
        let patterns =
            patterns.map(|it| it.strip_prefix('.').filter(|it| it.starts_with('/')).unwrap_or(it));
        let Ok(path) = file.strip_prefix(&self.dir) else { return false };
        skip::matcher(patterns.filter(|it| !it.is_empty()), &fs::relative(file, &self.dir))
            .is_some_and(|matcher| matcher.matched_path_or_any_parents(path, false).is_ignore())
    }

    pub fn is_given_files(&self) -> bool {
        self.operands.iter().any(|operand| operand == GIVEN_FILES)
    }

    pub fn reach(&self, file: &Path) -> Reach {
        // TypeScript's operands are settings, and only the compiler can tell what those take in.
        let is_settings =
            |operand: &&String| operand.contains("tsconfig") || self.has_option("-b --build");
        let paths = self.operands.iter().filter(|operand| !is_settings(operand));
        let paths: Vec<String> = paths.chain(&self.modules).cloned().collect();
        match reach::of_operands(&paths, &self.dir, file) {
            Reach::Covers if self.skips(file) => Reach::Excludes,
            reach => reach,
        }
    }

    pub fn covers(&self, file: &Path) -> bool {
        self.reach(file) == Reach::Covers
    }

    /// `names` are separated by spaces.
    pub fn has_option(&self, names: &str) -> bool {
        self.options.iter().any(|option| listed(names, option))
    }

    pub fn value_of(&self, names: &str) -> Option<&str> {
        option_values(&self.options, names).next()
    }
}
