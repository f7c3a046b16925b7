//! Whether the project's tools and gates can run, and whether its fixers agree with each other.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Check, fault};
use crate::catalog::{self, Role};
use crate::config::{Config, Gate, Occasion};
use crate::engine::invoke::{self, Refusal, Task};
use crate::model::{Deadline, Trouble};
use crate::plan::{self, FilePlan, Project, Tool, source};
use crate::sys::process::{Exit, Job};
use crate::sys::{parallel, programs};

/// For each set of tools, this many files are tried.
const SAMPLES: usize = 4;
/// In a large repository, the rest of the files add nothing but waiting.
const WALK_LIMIT: usize = 50_000;
const TIME_LIMIT: Duration = Duration::from_secs(120);

/// A few of the project's files for each different set of tools that it uses.
pub struct Survey {
    groups: Vec<Vec<FilePlan>>,
}

impl Survey {
    pub fn of(project: &Project, configs: &[&Config]) -> Self {
        let mut walk = ignore::WalkBuilder::new(&project.root);
        walk.require_git(false).sort_by_file_name(Ord::cmp);
        walk.filter_entry(|entry| {
            entry.file_name() != "node_modules" && !entry.path().join(".git").exists()
        });
        let entries = walk.build().flatten().take(WALK_LIMIT);
        let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        let mut alike = BTreeMap::<_, usize>::new();
        let files = files.map(ignore::DirEntry::into_path).filter(|file| {
            let seen =
                alike.entry((file.with_file_name(""), file.extension().map(ToOwned::to_owned)));
            *seen.and_modify(|count| *count += 1).or_default() < SAMPLES
        });

        let mut groups = BTreeMap::<_, Vec<FilePlan>>::new();
        for file in files.chain(configs.iter().flat_map(|config| future_files(config))) {
            let Ok(plan) = plan::plan_file(project, &file) else { continue };
            let tools = plan.fixers.iter().chain(&plan.checkers);
            let tools: Vec<_> =
                tools.map(|tool| (tool.name.clone(), tool.program.clone())).collect();
            let topics: Vec<_> =
                plan.troubles.iter().map(|trouble| trouble.topic.clone()).collect();
            if !tools.is_empty() || !topics.is_empty() {
                groups.entry((plan.language.clone(), tools, topics)).or_default().push(plan);
            }
        }
        // More text gives two tools more to disagree about, and too much makes them slow.
        let size = |plan: &FilePlan| plan.path.metadata().map_or(0, |metadata| metadata.len());
        for plans in groups.values_mut() {
            plans.sort_by_cached_key(|plan| (!plan.path.exists(), size(plan).abs_diff(8000)));
            plans.truncate(SAMPLES);
        }
        Self { groups: groups.into_values().collect() }
    }

    pub fn fixes(&self, language: &str) -> bool {
        let mut plans = self.groups.iter().flatten();
        plans.any(|plan| !plan.fixers.is_empty() && plan.language.as_deref() == Some(language))
    }

    pub fn fixes_anything(&self) -> bool {
        self.groups.iter().flatten().any(|plan| !plan.fixers.is_empty())
    }

    pub fn examine(&self, project: &Project) -> Vec<Check> {
        if self.groups.is_empty() {
            return vec![Check::Note(
                "No formatter or linter applies to any file here.".to_owned(),
            )];
        }
        let deadline = Deadline::after(TIME_LIMIT);
        let width = parallel::width_for(self.groups.len());
        let by_group =
            parallel::map(&self.groups, width, |plans| examine_group(project, plans, deadline));
        let mut checks: Vec<Check> = by_group.into_iter().flatten().collect();

        let plans = self.groups.iter().flatten();
        let mut tools: Vec<Tool> =
            plans.flat_map(|plan| [&plan.fixers, &plan.checkers]).flatten().cloned().collect();
        let mut seen = HashSet::new();
        tools.retain(|tool| seen.insert((tool.name.clone(), tool.program.clone())));
        for mismatch in plan::pins::mismatches(project, &tools, deadline) {
            let (what, remedy) = mismatch.rsplit_once("; ").unwrap_or((&mismatch, ""));
            checks.push(fault(format!("{what}."), format!("To mend it, {remedy}")));
        }
        checks
    }
}

/// A file of each listed language, since its tools must be there before its first file is.
fn future_files(config: &Config) -> Vec<PathBuf> {
    let suffixes = config.languages.iter().filter_map(|language| match &language.suffixes {
        Some(suffixes) => suffixes.first().cloned(),
        None => Some(format!(".{}", catalog::language(&language.name)?.extensions.first()?)),
    });
    suffixes.map(|suffix| config.dir.join(format!("new{suffix}"))).collect()
}

fn examine_group(project: &Project, plans: &[FilePlan], deadline: Deadline) -> Vec<Check> {
    let Some(first) = plans.first() else { return Vec::new() };
    let tools = || first.fixers.iter().chain(&first.checkers);
    let missing = tools().filter(|tool| tool.program.is_none());
    let missing = missing.filter_map(|tool| invoke::execute(tool, &[], None, deadline).err());
    let troubles: Vec<Check> =
        first.troubles.iter().cloned().chain(missing).map(from_trouble).collect();
    if !troubles.is_empty() {
        return troubles;
    }
    let mut tried = None;
    for plan in plans {
        let Ok(text) = source::read(&plan.path) else { continue };
        match try_on(plan, text, deadline) {
            Ok(None) => tried = tried.or(Some(&plan.path)),
            Ok(Some([one, other])) => {
                let what =
                    format!("{one} and {other} undo each other on {}.", project.show(&plan.path));
                return vec![fault(
                    what,
                    "Keep one of the two in formatters.toml, or make their settings agree.",
                )];
            }
            Err(Refusal::Trouble(trouble)) => return vec![from_trouble(trouble)],
            Err(Refusal::Syntax(_)) => {}
        }
    }
    let names = tools().map(|tool| tool.name.as_str()).collect::<Vec<_>>().join(", ");
    let language = first.language.as_deref().unwrap_or_default();
    let mut checks = vec![Check::Proven(match tried {
        Some(file) => format!("{language}: {names}, tried on {}.", project.show(file)),
        None => format!("{language}: {names}, installed."),
    })];
    let formatters: Vec<&Tool> =
        first.fixers.iter().filter(|tool| tool.spec.role == Role::Formatter).collect();
    if let [one, other, ..] = formatters[..] {
        let (one, other) = (&one.name, &other.name);
        checks.push(Check::Note(format!(
            "{one} and {other} both lay out {language}, and may undo each other."
        )));
    }
    checks
}

/// Runs the file's tools in memory, and returns any two fixers that undo each other.
fn try_on(
    plan: &FilePlan,
    mut text: String,
    deadline: Deadline,
) -> Result<Option<[&str; 2]>, Refusal> {
    let pass = |text: &mut String| -> Result<Vec<&str>, Refusal> {
        let mut changed_by = Vec::new();
        for tool in &plan.fixers {
            let fixed =
                invoke::invoke(tool, &plan.path, text, Task::Fix { hold: false }, deadline)?.text;
            if std::mem::replace(text, fixed) != *text {
                changed_by.push(tool.name.as_str());
            }
        }
        Ok(changed_by)
    };
    if !pass(&mut text)?.is_empty() {
        let settled = text.clone();
        if let ([first, .., last], true) = (&pass(&mut text)?[..], text == settled) {
            return Ok(Some([first, last]));
        }
    }
    for tool in plan.checkers.iter().filter(|tool| tool.spec.scope == catalog::Scope::File) {
        invoke::invoke(tool, &plan.path, &text, Task::Check, deadline)?;
    }
    Ok(None)
}

/// A trouble's second sentence, where it has one, is its remedy.
fn from_trouble(trouble: Trouble) -> Check {
    match trouble.message.split_once(". ").filter(|_| !trouble.message.contains('\n')) {
        Some((what, remedy)) => fault(format!("{what}."), remedy),
        None => fault(
            trouble.message,
            "Mend the tool or its settings; `editgate explain FILE` shows how it is run.",
        ),
    }
}

/// No gate is run, since a test suite can be slow or touch a database.
pub fn gates(project: &Project, configs: &[&Config]) -> Vec<Check> {
    let gates = || configs.iter().flat_map(|config| &config.gates);
    let mut checks: Vec<Check> = gates().map(|gate| examine_gate(project, gate)).collect();
    if !gates().any(|gate| gate.on.contains(&Occasion::Stop)) {
        checks.push(fault(
            "There is no gate at Stop, so an agent can finish while the tests fail.",
            "Run `editgate init --gate COMMAND`, or add a [gate.tests] to formatters.toml.",
        ));
    }
    checks
}

fn examine_gate(project: &Project, gate: &Gate) -> Check {
    let name = &gate.name;
    if !gate.dir.is_dir() {
        let what =
            format!("The gate {name} runs in {}, which is not a folder.", project.show(&gate.dir));
        return fault(what, "Correct its `dir` in formatters.toml.");
    }
    let is_plain = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c));
    match gate.run.split_whitespace().next().filter(is_plain) {
        Some(program) if !can_start(project, program, &gate.dir) => fault(
            format!("The gate {name} cannot start: `{program}` is not installed."),
            "Install it, or correct the gate's `run` in formatters.toml.",
        ),
        _ => Check::Note(format!("The gate {name} is `{}`; `editgate check` runs it.", gate.run)),
    }
}

/// The shell is asked, since the word may be one of its own.
fn can_start(project: &Project, program: &str, dir: &Path) -> bool {
    let path = programs::search_path(&programs::local_bins(dir, &project.root));
    let job = Job::shell(r#"command -v "$1""#, dir).args(["sh", program]).env("PATH", path);
    job.run(Deadline::after(TIME_LIMIT)).is_ok_and(|output| output.exit == Exit::Code(0))
}
