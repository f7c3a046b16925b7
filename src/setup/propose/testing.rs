//! How each ecosystem is tested: the `[[testing]]` table of its file.

use std::sync::LazyLock;

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;

use crate::base::shell::{CommandPattern, any_fits};
use crate::project::catalog::ecosystems::{ECOSYSTEMS, Ecosystem};

pub static TESTINGS: LazyLock<Vec<Testing>> = LazyLock::new(|| {
    let of = |ecosystem: &'static Ecosystem| {
        let Ecosystem { name, manifests, .. } = *ecosystem;
        ecosystem.sections("testing").map(move |it| Testing { name, manifests, ..it.parse() })
    };
    ECOSYSTEMS.iter().flat_map(of).collect()
});

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Testing {
    #[serde(skip)]
    pub name: &'static str,
    #[serde(skip)]
    pub manifests: &'static [&'static str],
    /// A recipe that starts one of these is for this ecosystem.
    pub programs: Vec<CommandPattern>,
    /// Test files. With none listed, any package may have tests.
    pub tests: Vec<PathGlob>,
    /// A gate in such a folder covers the packages below it.
    pub workspace: Vec<Sign>,
    /// The setting that lists the folders which a workspace leaves out.
    pub not_in_workspace: Option<String>,
    /// If any are listed, a package needs its own gate only when it has one of these signs.
    pub apart_with: Vec<Sign>,
    /// Beside another ecosystem, it gets a gate only if CI runs its tests.
    pub yields: bool,
    pub through: Vec<GateLauncher>,
    /// Commands of CI that are proposed word for word.
    pub as_written: Vec<CommandPattern>,
    pub options: KeptOptions,
    /// In order of preference.
    pub gates: Vec<RunnerGate>,
    pub checks: Vec<QuickCheck>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct RunnerGate {
    /// It fits a package that has tests, one of `when`, one of `and`, and none of `unless`.
    pub when: Vec<Sign>,
    pub and: Vec<Sign>,
    pub unless: Vec<Sign>,
    pub without_tests: bool,
    pub only_if_in_ci: bool,
    /// Its only evidence is test files, which may be another ecosystem's if there is no manifest.
    pub is_guess: bool,
    /// `Package::command` fills in the words in braces.
    pub run: String,
    /// How the same runner appears in a recipe or in CI.
    pub runs: Vec<CommandPattern>,
    /// The project's own copy of the program.
    pub wrapper: Option<String>,
    /// What a configured build folder holds.
    pub build_marker: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GateLauncher {
    pub when: Vec<Sign>,
    pub run: String,
}

/// The options that a gate takes over from the project's own runs. `=` ends one that has a value.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct KeptOptions {
    pub of: Vec<CommandPattern>,
    pub not_of: Vec<CommandPattern>,
    /// Taken from the run that has the most, by the order of this list.
    pub wider: Vec<String>,
    /// Taken if every run has them. `{tests}` stands for paths that hold tests.
    pub narrower: Vec<String>,
    pub doubtful: Option<DoubtfulOption>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DoubtfulOption {
    pub option: String,
    pub when: Vec<Sign>,
}

/// A command other than the tests, which becomes a gate if the project runs it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct QuickCheck {
    pub name: String,
    pub runs: CommandPattern,
    /// Proposed even if the project does not run it, where `when` holds and there are such `files`.
    pub run: Option<String>,
    #[serde(default)]
    pub when: Vec<Sign>,
    #[serde(default)]
    pub files: Vec<PathGlob>,
}

/// Something that is true of a folder, or is not.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub enum Sign {
    /// A name, which may have a `*`.
    File(String),
    /// `file#key`
    Setting(String),
    /// `@nearest#file#key`, in the first such file from this folder up.
    NearestSetting(String, String),
    /// `@files#glob`
    Files(PathGlob),
    /// `@no-files#glob`
    NoFiles(PathGlob),
    /// `@in#glob#word`
    WordInFiles(PathGlob, String),
    /// `@test#word`
    WordInFirstTest(String),
    /// `@pypi#name`
    PythonDependency(String),
    /// `@tests-below`, in other packages too.
    TestsBelow,
    /// `@workspace`
    Workspace,
    /// `@root`
    Root,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct PathGlob(pub GlobMatcher);

impl Testing {
    pub fn all_that(holds: impl Fn(&Self) -> bool) -> Vec<&'static Self> {
        TESTINGS.iter().filter(|it| holds(it)).collect()
    }

    /// Whether the command is one of this ecosystem's test runners.
    pub fn is_runner(&self, words: &[String]) -> bool {
        self.gates.iter().any(|gate| any_fits(&gate.runs, words))
            || any_fits(&self.as_written, words)
    }

    pub fn owns(&self, words: &[String]) -> bool {
        any_fits(&self.programs, words) || self.is_runner(words)
    }
}

impl PartialEq for Testing {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl TryFrom<String> for Sign {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let glob = |pattern: &str| PathGlob::try_from(pattern.to_owned());
        Ok(match text.splitn(3, '#').collect::<Vec<_>>()[..] {
            ["@files", pattern] => Self::Files(glob(pattern)?),
            ["@no-files", pattern] => Self::NoFiles(glob(pattern)?),
            ["@in", pattern, word] => Self::WordInFiles(glob(pattern)?, word.to_owned()),
            ["@nearest", file, key] => Self::NearestSetting(file.to_owned(), key.to_owned()),
            ["@test", word] => Self::WordInFirstTest(word.to_owned()),
            ["@pypi", package] => Self::PythonDependency(package.to_owned()),
            ["@tests-below"] => Self::TestsBelow,
            ["@workspace"] => Self::Workspace,
            ["@root"] => Self::Root,
            _ if text.starts_with('@') => return Err(format!("unknown sign {text}")),
            [_] => Self::File(text),
            _ => Self::Setting(text),
        })
    }
}

impl TryFrom<String> for PathGlob {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let glob = GlobBuilder::new(&text).literal_separator(true).build();
        glob.map(|glob| Self(glob.compile_matcher())).map_err(|error| error.to_string())
    }
}
