//! The hooks of pre-commit and prek: which tool each runs, and on which files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::own_command::OwnCommand;
use super::reach::Reach;
use super::tasks::with_scripts;
use super::{arguments, python_regex};
use crate::base::formats::document::{items, strings};
use crate::base::sys::fs;
use crate::project::catalog::BuiltInTool;
use crate::project::folder::{Folder, Unreadable};
use crate::project::tasks::{self, GIVEN_FILES, TaskStep};

pub const CONFIG_NAMES: [&str; 3] =
    ["prek.toml", ".pre-commit-config.yaml", ".pre-commit-config.yml"];

#[derive(Debug)]
pub struct Hook {
    /// The configuration file that lists it.
    pub file: PathBuf,
    /// How many hooks run before it.
    pub position: usize,
    pub id: String,
    pub repo: String,
    pub rev: String,
    /// Its `additional_dependencies`.
    pub extras: Vec<String>,
    /// What its own `entry` runs, read when first needed.
    steps: OnceLock<Vec<TaskStep>>,
    pub settings: Value,
    /// Its `files` and `exclude` apply to every hook.
    pub config: Arc<Value>,
}

pub type Hooks = Result<Arc<[Arc<Hook>]>, Unreadable>;

pub fn in_folder(folder: &Folder) -> Hooks {
    folder.remember("pre-commit hooks", || {
        let Some(name) = CONFIG_NAMES.into_iter().find(|name| folder.has(name)) else {
            return Ok(Arc::default());
        };
        let config = folder.document(name)?.unwrap_or_default();
        let mut hooks = Vec::new();
        for repo in items(&config["repos"]) {
            for settings in items(&repo["hooks"]) {
                let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
                hooks.push(Arc::new(Hook {
                    file: folder.path.join(name),
                    position: hooks.len(),
                    id: text(&settings["id"]),
                    repo: text(&repo["repo"]),
                    rev: text(&repo["rev"]),
                    extras: strings(&settings["additional_dependencies"])
                        .map(str::to_owned)
                        .collect(),
                    steps: OnceLock::new(),
                    settings: settings.clone(),
                    config: config.clone(),
                }));
            }
        }
        Ok(hooks.into())
    })
}

impl Hook {
    pub fn dir(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    /// False for one that is only for a push, a message or a run by hand.
    pub fn runs_at_commit(&self) -> bool {
        let stages = self.settings.get("stages").unwrap_or(&self.config["default_stages"]);
        stages.is_null() || strings(stages).any(|stage| ["commit", "pre-commit"].contains(&stage))
    }

    pub fn runs(&self, tool: &BuiltInTool) -> bool {
        let is_called = |tool: &BuiltInTool| self.call_of(tool).is_some();
        is_called(tool) || tool.pre_commit.contains(&&*self.id) && !tool.siblings().any(is_called)
    }

    fn call_of(&self, tool: &BuiltInTool) -> Option<OwnCommand> {
        self.steps().iter().find_map(|step| OwnCommand::in_step(step, tool))
    }

    pub fn steps(&self) -> &[TaskStep] {
        self.steps.get_or_init(|| {
            let Some(entry) = self.settings["entry"].as_str() else { return Vec::new() };
            // A line for `sh -c` gets the files only if it asks for them.
            let drops_files = entry.contains("sh -c") && !entry.contains('$');
            let given = (self.passes_files() && !drops_files).then_some(GIVEN_FILES);
            let arguments: Vec<String> =
                strings(&self.settings["args"]).chain(given).map(str::to_owned).collect();
            with_scripts(
                tasks::steps_of_line(entry, &arguments, self.dir(), self.dir()),
                self.dir(),
            )
        })
    }

    fn passes_files(&self) -> bool {
        let setting = &self.settings["pass_filenames"];
        *setting != false && *setting != "false"
    }

    /// Whether the hook runner installs this tool, rather than expecting to find it.
    pub fn installs(&self, tool: &BuiltInTool) -> bool {
        let is_system = ["system", "script", "unsupported", "unsupported_script"]
            .iter()
            .any(|language| self.settings["language"] == *language);
        !is_system && (self.call_of(tool).is_some() || self.is_named_after(tool))
    }

    /// Otherwise it runs the tool through another program, whose arguments are not the tool's.
    fn is_named_after(&self, tool: &BuiltInTool) -> bool {
        self.steps().is_empty() && (self.id.contains(tool.program) || self.id == tool.name)
    }

    /// Each way in which the hook runs the tool. There is at least one.
    pub fn commands(&self, tool: &BuiltInTool) -> Vec<OwnCommand> {
        let called: Vec<_> =
            self.steps().iter().filter_map(|step| OwnCommand::in_step(step, tool)).collect();
        if !called.is_empty() {
            return called;
        }
        let given: Vec<&str> = match self.settings.get("args") {
            _ if !self.is_named_after(tool) => Vec::new(),
            Some(args) => strings(args).collect(),
            None => tool.hook_args.to_vec(),
        };
        let (dir, given) = (self.dir().to_owned(), given.into_iter().map(str::to_owned));
        let operands = vec![GIVEN_FILES.to_owned()];
        let options = arguments::spelt_out(&Vec::from_iter(given.clone()), tool);
        let on_given_files = OwnCommand { dir, options, operands, ..Default::default() };
        let on_own_paths = || {
            let start = [tool.program].into_iter().chain(tool.subcommand).map(str::to_owned);
            OwnCommand::in_step(&TaskStep::new(self.dir(), start.chain(given).collect()), tool)
        };
        let names_paths = !self.passes_files() && self.is_named_after(tool);
        vec![names_paths.then(on_own_paths).flatten().unwrap_or(on_given_files)]
    }

    pub fn reach(
        &self,
        tool: &BuiltInTool,
        file: &Path,
        language: &str,
    ) -> Result<Reach, Unreadable> {
        let path = fs::relative(file, self.dir());
        let says = |key: &str, answer: bool| {
            [&self.config[key], &self.settings[key]].into_iter().try_fold(false, |said, pattern| {
                Ok(said || self.matches(pattern, &path)? == Some(answer))
            })
        };
        let has = |tag: &str| has_type(file, language, tag);
        let types = |key: &str| strings(&self.settings[key]);
        let any_of = types("types_or").next().is_none() || types("types_or").any(has);
        // Nobody has to run a manual hook, so the code need not satisfy it.
        Ok(if strings(&self.settings["stages"]).eq(["manual"]) {
            Reach::ByHand
        } else if !types("types").all(has) || !any_of || types("exclude_types").any(has) {
            Reach::OtherTypes
        } else if says("exclude", true)? {
            Reach::Excludes
        } else if says("files", false)? {
            Reach::OtherFiles
        } else {
            self.commands(tool).iter().map(|it| it.reach(file)).min().unwrap_or(Reach::Covers)
        })
    }

    /// Whether its `files` or its paths pick out something in this folder, which lies below its own.
    pub fn names_part_of(&self, tool: &BuiltInTool, folder: &Path) -> bool {
        let start = format!("{}/", fs::relative(folder, self.dir()));
        self.settings["files"].to_string().contains(&start)
            || self.commands(tool).iter().any(|own| own.names_part_of(folder))
    }

    /// `None` if there is no pattern. prek also takes `{ glob = … }`.
    fn matches(&self, pattern: &Value, path: &str) -> Result<Option<bool>, Unreadable> {
        let found = match pattern {
            Value::String(regex) if !regex.is_empty() => python_regex::search(regex, path),
            Value::Object(_) => strings(&pattern["glob"]).try_fold(false, |found, glob| {
                let glob = globset::Glob::new(glob).map_err(|error| error.to_string())?;
                Ok(found || glob.compile_matcher().is_match(path))
            }),
            _ => return Ok(None),
        };
        found.map(Some).map_err(|cause| Unreadable {
            path: self.file.clone(),
            cause: format!("a pattern for the hook {} is not valid: {cause}", self.id),
        })
    }
}

/// The tags of pre-commit's `identify` library, which follow the extension more than the language.
fn has_type(file: &Path, language: &str, tag: &str) -> bool {
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let own: &[&str] = match &*extension {
        "ipynb" => &["jupyter", "json"],
        "pyi" | "jsx" | "ts" | "tsx" | "scss" | "less" | "mdx" | "json5" | "c" => &[&extension],
        "mts" | "cts" => &["ts"],
        "h" => &["header", "c", "c++"],
        "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" => &["c++"],
        "" if language == "shell" => &["shell", "sh", "bash", "executable"],
        "" => &[language, "executable"],
        _ => &[language, &extension],
    };
    own.contains(&tag) || ["file", "text", "non-executable"].contains(&tag)
}
