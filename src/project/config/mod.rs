//! `formatters.toml`: parsed as written, then resolved into a `Config` that needs no more checking.

mod error;
mod gate;
mod parse;
pub mod patterns;
mod raw;
mod resolve;
mod values;
mod written;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use error::ConfigError;
pub use gate::Gate;
pub use parse::schema;
pub use patterns::Patterns;
pub use raw::{
    Ban, ContextSettings, EditSettings, Excuses, GuardSettings, KnownFailures, Lines, LintFixes,
    NotifySettings, Occasion, StopSettings, ToolLists, Weakening, When,
};
pub use values::{BlockLimit, Wait};
pub use written::{FILE_NAME, LOCAL_FILE_NAME, Written, is_configuration};

use super::catalog::{self, ToolSpec};

#[derive(Debug)]
pub struct Config {
    /// The folder that its paths are relative to.
    pub dir: PathBuf,
    /// What `formatters.local.toml` sets, such as `gate.tests`.
    pub local_keys: Vec<String>,
    pub exclude: Patterns,
    pub detect: bool,
    pub edit: EditSettings,
    pub stop: StopSettings,
    pub guard: GuardSettings,
    pub notify: NotifySettings,
    pub context: ContextSettings,
    pub languages: Vec<ListedLanguage>,
    pub overrides: Vec<Override>,
    /// Each comes after the gates that it waits for.
    pub gates: Vec<Gate>,
    tools: BTreeMap<String, Arc<ToolSpec>>,
    /// Mistakes that leave the rest of the file usable.
    pub errors: Vec<ConfigError>,
}

#[derive(Debug)]
pub struct ListedLanguage {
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

impl Config {
    /// Reads the configuration in `dir`, if there is one.
    pub fn load(dir: &Path) -> Option<Result<Self, ConfigError>> {
        Written::read(dir).map_or_else(|error| Some(Err(error)), |found| Self::of(dir, &found))
    }

    pub fn of(dir: &Path, written: &Written) -> Option<Result<Self, ConfigError>> {
        let Some(local) = &written.local else {
            return written.team.as_ref().map(|text| Self::parse(dir, text));
        };
        let team = written.team.as_deref().unwrap_or_default();
        let files = [(FILE_NAME, team), (LOCAL_FILE_NAME, local)];
        let sources = files.map(|(name, text)| parse::Source::new(dir.join(name), text));
        Some(parse::parse_layered(&sources).map(|parsed| resolve::resolve(dir, &sources, parsed)))
    }

    /// `text` is that of the `formatters.toml` in `dir`.
    pub fn parse(dir: &Path, text: &str) -> Result<Self, ConfigError> {
        let source = [parse::Source::new(dir.join(FILE_NAME), text)];
        Ok(resolve::resolve(dir, &source, parse::parse(&source[0])?))
    }

    pub fn defaults(dir: &Path) -> Self {
        resolve::resolve(dir, &[], <_>::default())
    }

    /// The user's own tool, or a built-in one with the user's changes.
    pub fn tool(&self, name: &str) -> Option<Arc<ToolSpec>> {
        self.tools.get(name).or_else(|| Some(catalog::tool(name)?.spec())).cloned()
    }
}
