//! The description of a tool. Built-in entries and `[tool.NAME]` in `formatters.toml` share it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de::Error};

use super::evidence::{Evidence, ExcludeSetting};
use crate::base::model::Limit;

/// A formatter or linter.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[schemars(deny_unknown_fields)]
pub struct ToolSpec {
    /// What the tool does, for `editgate tools`.
    pub description: String,
    /// The languages that detection considers it for.
    pub languages: Vec<String>,
    /// Extensions of those languages that the tool cannot read, in lower case without the dot.
    pub skip_extensions: Vec<String>,
    /// The tool is only for files directly in a folder whose path ends like this.
    pub only_in: Option<String>,
    pub role: Role,
    pub scope: Scope,
    /// The program and its arguments. No shell is involved.
    pub command: CommandLine,
    /// The form of a linter's `command` that only reports.
    pub check_command: CommandLine,
    /// For a fixer that does not say what it left: reports on `{file}`, which holds the fixed text.
    pub report_command: CommandLine,
    /// A read-only command over `{files}` that names each file which is not clean.
    pub screen_command: CommandLine,
    /// For a fixer that overlooks its exclusions: a read-only command that lists the files which it
    /// takes or, given `{file}`, answers with one of `ignored-patterns`.
    pub files_command: CommandLine,
    /// More arguments, which go where `{args}` stands, or else at the end.
    pub args: Vec<String>,
    /// The tool reads the text on stdin. Otherwise it is given `{file}`: for a fixer, a copy.
    pub stdin: bool,
    /// Files are named from the tool's folder, rather than by their absolute path.
    pub relative_paths: bool,
    pub output: ToolOutput,
    pub timeout: Option<Limit>,
    /// Variables to set for the tool.
    pub env: BTreeMap<String, String>,
    /// The tool runs in the nearest folder, upward from the file, that has one of these files.
    pub dir_markers: Vec<String>,
    /// Exit codes that mean that the tool did its work. The default is 0 alone.
    pub success_codes: Option<Vec<i32>>,
    /// Exit codes that mean "the code has findings" rather than "the tool failed".
    pub finding_codes: Option<Vec<i32>>,
    /// Regular expressions for one finding, with groups named `path`, `line`, `col`, `rule` and
    /// `message`. The default reads `path:line:col: message`. A finding in which a group named
    /// `warning` matches counts only if the tool fails with nothing worse.
    pub finding_patterns: Vec<String>,
    /// The same for a syntax error, which is the code's fault whatever the exit code.
    pub syntax_error_patterns: Vec<String>,
    /// With `output = "json"`, where the findings are.
    pub finding_fields: FindingFields,
    /// The rules under which the tool reports a syntax error as a finding.
    pub syntax_error_rules: Vec<String>,
    /// While fixing, the tool guesses what broken code meant. Its `check-command` has to accept a
    /// text before a fix of that text is used.
    pub repairs_syntax: bool,
    /// Other arguments, for versions of the tool that reject the usual ones.
    pub fallbacks: Vec<Fallback>,
    /// Regular expressions for the tool's word that it passes over the file, whatever the exit code.
    pub ignored_patterns: Vec<String>,
    /// Rules that are only true of finished code. Their fixes and findings wait for Stop.
    pub unfinished_rules: Vec<String>,
    /// Arguments that keep the tool from applying the fixes of `unfinished-rules`.
    pub hold_args: Vec<String>,
    /// Exclusions in the tool's own configuration. It is not started for a file that they match.
    pub excludes: Vec<ExcludeSetting>,
    /// Names of the files, in the file's folder or above, that can change the tool's result.
    pub config_files: Vec<String>,
    /// The resident worker that can stand in for the command.
    pub worker: Option<WorkerKind>,
    /// How to install the tool, for the message that says it is missing.
    pub install: String,
    pub evidence: Evidence,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, serde::Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// A fixer under `fix`, and a checker under `check`.
    #[default]
    Any,
    /// Lays out the whole file. Detection chooses at most one for a file.
    Formatter,
    /// Rewrites a part, such as the imports, and runs before the formatter.
    Rewriter,
    /// Fixes what it can, and reports the rest.
    Linter,
    /// Only reports.
    Checker,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, serde::Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// Looks at one file, after each edit.
    #[default]
    File,
    /// A checker that is slow or reads other files. It runs once for its folder, at Stop.
    Project,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ToolOutput {
    /// Fixed text and findings are plain text.
    #[default]
    Text,
    /// ESLint's JSON report holds both.
    EslintJson,
    /// Plain text, which is checked for the characters that older versions of Biome lose.
    Biome,
    /// Findings are a SARIF log. Any fixed text is plain.
    Sarif,
    /// Findings are Checkstyle's XML. Any fixed text is plain.
    Checkstyle,
    /// Findings are JSON, as `finding-fields` describes. Any fixed text is plain.
    Json,
}

/// Each field is a path of keys with dots between them, such as `location.line`. It is looked for
/// in the finding, and then in the objects around it. `$key` is the last key that a `*` matched.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct FindingFields {
    /// The path to each finding, in which `*` is every item of a list or object, such as
    /// `files.*.offenses.*`. If it is empty, each JSON document is one finding.
    pub each: String,
    pub path: String,
    pub line: String,
    pub col: String,
    pub rule: String,
    pub message: String,
    /// Which findings count only if there is nothing worse, such as `severity=warning|info`.
    pub warning: String,
    /// Which findings do not count, such as `corrected=true`.
    pub skip: String,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Fallback {
    /// A regular expression for what such a version prints on stderr as it fails.
    pub when: String,
    /// The arguments that start with one of these are left out.
    pub drop: Vec<String>,
    /// These arguments take the place of the first that is left out.
    #[serde(default)]
    pub add: Vec<String>,
}

impl Fallback {
    pub fn drops(&self, argument: &OsStr) -> bool {
        self.drop.iter().any(|start| argument.as_encoded_bytes().starts_with(start.as_bytes()))
    }

    pub fn apply(&self, arguments: &mut Vec<OsString>) {
        let first = arguments.iter().take_while(|argument| !self.drops(argument)).count();
        arguments.retain(|argument| !self.drops(argument));
        arguments.splice(first..first, self.add.iter().map(OsString::from));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum WorkerKind {
    Prettier,
    Eslint,
    Black,
}

impl ToolSpec {
    /// What the types alone do not rule out.
    pub fn validate(&self) -> Result<(), String> {
        if self.command.0.is_empty() {
            return Err("it needs a `command`".to_owned());
        }
        if self.output == ToolOutput::Json && self.finding_fields.message.is_empty() {
            return Err("with `output = \"json\"`, it needs `finding-fields.message`".to_owned());
        }
        let fallbacks = self.fallbacks.iter().map(|fallback| &fallback.when);
        let lists = [&self.finding_patterns, &self.syntax_error_patterns, &self.ignored_patterns];
        for pattern in lists.into_iter().flatten().chain(fallbacks) {
            regex::Regex::new(pattern).map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    pub fn is_success(&self, code: i32) -> bool {
        self.success_codes.as_ref().map_or(code == 0, |codes| codes.contains(&code))
    }

    /// Whether the tool is meant for this file of one of its languages.
    pub fn takes(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let is_in = |folder: &String| file.parent().is_some_and(|dir| dir.ends_with(folder));
        self.only_in.as_ref().is_none_or(is_in)
            && !self.skip_extensions.iter().any(|skipped| name.ends_with(&format!(".{skipped}")))
    }
}

/// Written as a list of words, or as one string that is split the way a shell would.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CommandLine(pub Vec<String>);

impl<'de> Deserialize<'de> for CommandLine {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a list of words, or one string")]
        enum Written {
            Words(Vec<String>),
            Line(String),
        }
        let line = match Written::deserialize(deserializer)? {
            Written::Words(words) => return Ok(Self(words)),
            Written::Line(line) => line,
        };
        let words = shlex::split(&line).ok_or_else(|| D::Error::custom("a quote is not closed"))?;
        let is_operator = |word: &&str| ["|", "||", "&&", ";", "<", ">", "2>&1"].contains(word);
        match line.split_whitespace().filter(is_operator).find(|op| words.iter().any(|w| w == op)) {
            Some(operator) => Err(D::Error::custom(format!(
                "`{operator}` needs a shell, and a tool runs without one; put the line in a script"
            ))),
            None => Ok(Self(words)),
        }
    }
}

impl JsonSchema for CommandLine {
    fn schema_name() -> Cow<'static, str> {
        "Command".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "anyOf": [{ "type": "array", "items": { "type": "string" } }, { "type": "string" }]
        })
    }
}
