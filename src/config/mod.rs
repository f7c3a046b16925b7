//! `formatters.toml`: parsed as written, then resolved into a `Config` that needs no more checking.

mod guard;
mod parse;
pub mod patterns;
mod problem;
mod raw;
mod resolve;
mod values;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub use guard::{Ban, ContextSettings, GuardSettings, NotifySettings, Weakening};
pub use parse::schema;
pub use patterns::Patterns;
pub use problem::Problem;
pub use raw::{
    EditSettings, Excuses, KnownFailures, Lines, LintFixes, Occasion, StopSettings, ToolLists, When,
};
pub use values::{BlockLimit, Wait};

use crate::catalog::{self, ToolSpec};
use crate::sys::fs;

pub const FILE_NAME: &str = "formatters.toml";

#[derive(Debug)]
pub struct Config {
    /// The folder that its paths are relative to.
    pub dir: PathBuf,
    /// `None` for the defaults, which apply where there is no file.
    pub text: Option<String>,
    pub exclude: Patterns,
    pub detect: bool,
    pub edit: EditSettings,
    pub stop: StopSettings,
    pub guard: GuardSettings,
    pub notify: NotifySettings,
    pub context: ContextSettings,
    pub languages: Vec<Language>,
    pub overrides: Vec<Override>,
    /// Each comes after the gates that it waits for.
    pub gates: Vec<Gate>,
    tools: BTreeMap<String, Arc<ToolSpec>>,
    /// Mistakes that leave the rest of the file usable.
    pub problems: Vec<Problem>,
}

#[derive(Debug)]
pub struct Language {
    pub name: String,
    /// In lower case, with the dot. `None` keeps a built-in language's own.
    pub suffixes: Option<Vec<String>>,
    pub files: Patterns,
    pub tools: ToolLists,
}

#[derive(Debug)]
pub struct Override {
    pub paths: Patterns,
    pub languages: BTreeMap<String, ToolLists>,
}

#[derive(Clone, Debug)]
pub struct Gate {
    pub name: String,
    /// Empty if the configuration lacks it, and then the gate cannot pass.
    pub run: String,
    /// The folder of the `formatters.toml` that declares it.
    pub home: PathBuf,
    pub dir: PathBuf,
    pub files: Option<Patterns>,
    pub on: Vec<Occasion>,
    pub timeout: Option<Duration>,
    pub cache: bool,
    pub after: Vec<String>,
    pub report: Vec<String>,
    pub lock: Option<String>,
    pub early: bool,
}

impl Config {
    /// Reads the `formatters.toml` in `dir`, if there is one.
    pub fn load(dir: &Path) -> Option<Result<Self, Problem>> {
        let path = dir.join(FILE_NAME);
        match fs::read_text(&path) {
            Ok(text) => Some(Self::parse(dir, &text)),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                None
            }
            Err(error) => Some(Err(Problem::in_file(&path, format!("cannot be read: {error}")))),
        }
    }

    /// `text` is that of the `formatters.toml` in `dir`.
    pub fn parse(dir: &Path, text: &str) -> Result<Self, Problem> {
        let path = dir.join(FILE_NAME);
        // The parser keeps a carriage return in a multi-line string, where a shell would trip on it.
        let text = &text.replace("\r\n", "\n");
        let (raw, problems) = parse::parse(&path, text)?;
        Ok(resolve::resolve(&path, text, raw, problems))
    }

    pub fn defaults(dir: &Path) -> Self {
        Self {
            text: None,
            ..resolve::resolve(&dir.join(FILE_NAME), "", <_>::default(), Vec::new())
        }
    }

    /// The user's own tool, or a built-in one with the user's changes.
    pub fn tool(&self, name: &str) -> Option<Arc<ToolSpec>> {
        self.tools.get(name).or_else(|| Some(catalog::tool(name)?.spec())).cloned()
    }
}
