//! Keeps a gate that runs the project's commit hooks from installing anything. pre-commit and prek
//! fetch whatever a hook lacks, so they get a configuration without those hooks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::base::formats::document::items;
use crate::base::model::text::{in_a_row, pattern, plain};
use crate::base::model::{Deadline, Problem};
use crate::base::shell::{self, TypedWord, listed, option_values};
use crate::base::state;
use crate::base::sys::fs::{self, path_from_bytes};
use crate::base::sys::git::{self, Git};
use crate::project::config::Gate;
use crate::project::environment::Environment;
use crate::project::folder::Folder;
use crate::project::tasks;
use crate::tools::detect::hook_cache;
use crate::tools::detect::hooks::{self, CONFIG_NAMES, Hook};

pub const RUNNERS: &str = "pre-commit prek lefthook hk";
/// Hooks in these languages need nothing installed.
const WITHOUT_ENVIRONMENT: &str = "system script unsupported unsupported_script pygrep fail";
const SHELL_WORDS: &str =
    "cd echo printf test exit export set source eval exec command type for case true false";
/// The YAML reader keeps every value as text, and the runners want these as they were written.
const NOT_TEXT: &str = "always_run fail_fast pass_filenames require_serial verbose orphan priority";

/// Changes the gate's line so that it runs only the hooks that are installed, and names the others.
/// With no runner, the line is left empty.
pub fn leave_out_what_is_missing(gate: &mut Gate, root: &Path) -> Option<Problem> {
    let (words, runner, first) = shell::commands(&gate.run).into_iter().find_map(|words| {
        let launched = shell::launched(&words);
        let runner = launched.iter().find(|it| listed(RUNNERS, &it.program))?.program.clone();
        let first = words.get(launched[0].arguments.checked_sub(1)?)?.clone();
        Some((words, runner, first))
    })?;
    let environment = Environment::at(root, &gate.dir);
    let skipped = skipped_by(&words);
    let causes = match &*runner {
        _ if environment.find(&first).is_none() => {
            gate.run.clear();
            vec![format!("any hook, since {first} is not installed")]
        }
        "lefthook" => for_lefthook(gate, root, &skipped, &environment),
        "pre-commit" | "prek" if option_values(&words, "-c --config").next().is_none() => {
            for_pre_commit(gate, root, &runner, &skipped, &environment)
        }
        _ => Vec::new(),
    };
    let message = format!("gate {:?} did not run {}.", gate.name, causes.join("; nor "));
    (!causes.is_empty()).then(|| Problem::new(format!("hooks of {}", gate.name), message))
}

/// Names a hook that cannot run, if its line starts with a program that is not installed. A missing
/// script of the project's is a fault, and no gap.
fn without_program(hook: &str, line: &str, environment: &Environment) -> Option<String> {
    let words = shell::split(line)?.into_iter().next().filter(|it| !it.is_nested)?.words;
    let program = &words.iter().find(|word| !shell::is_assignment(&word.text))?.text;
    let is_name = pattern!(r"^\w[\w.+-]*$").is_match(program) && !listed(SHELL_WORDS, program);
    (is_name && environment.find(program).is_none())
        .then(|| format!("{hook}, since {program} is not installed"))
}

fn for_lefthook(
    gate: &mut Gate,
    root: &Path,
    skipped: &BTreeSet<&str>,
    environment: &Environment,
) -> Vec<String> {
    const EXCLUDE: &str = "LEFTHOOK_EXCLUDE=";
    let mut causes = Vec::new();
    for job in tasks::in_folder(&Folder::at(root)).iter().filter(|it| it.is_lefthook_at_commit()) {
        // A job in a folder of its own may find more programs there.
        let environment =
            if job.dir == gate.dir { environment } else { &Environment::at(root, &job.dir) };
        let cause = without_program(&job.name, &job.lines.concat(), environment);
        let Some(cause) = cause.filter(|_| !skipped.contains(&*job.name)) else { continue };
        let setting = format!("{EXCLUDE}{},", TypedWord::literal(&job.name).typed);
        gate.run = match gate.run.contains(EXCLUDE) {
            true => gate.run.replace(EXCLUDE, &setting),
            false => format!("export {setting}; {}", gate.run),
        };
        causes.push(cause);
    }
    causes
}

fn for_pre_commit(
    gate: &mut Gate,
    root: &Path,
    runner: &str,
    skipped: &BTreeSet<&str>,
    environment: &Environment,
) -> Vec<String> {
    let is_prek = runner == "prek";
    let in_folder = |dir: &Path| hooks::in_folder(&Folder::at(dir)).unwrap_or_default().to_vec();
    let nested = if is_prek { nested_folders(root) } else { BTreeSet::new() };
    let (own, nested) =
        (in_folder(root), Vec::from_iter(nested.iter().flat_map(|dir| in_folder(dir))));
    let is_wanted = |hook: &Hook| hook.runs_at_commit() && !skipped.contains(&*hook.id);
    let needs_install = |hook: &Hook| lacks_something(hook, is_prek, is_wanted(hook));
    let lacks_program = |hook: &Hook| {
        let is_system = listed("system unsupported", hook.settings["language"].as_str()?);
        without_program(
            &hook.id,
            hook.settings["entry"].as_str().filter(|_| is_system)?,
            environment,
        )
    };
    let wanted = || own.iter().filter(|hook| is_wanted(hook));
    let mut causes: Vec<_> = wanted().filter_map(|hook| lacks_program(hook)).collect();
    if causes.is_empty() && !own.iter().chain(&nested).any(|hook| needs_install(hook)) {
        return causes;
    }

    let kept = wanted().filter(|hook| !needs_install(hook) && lacks_program(hook).is_none());
    let config = own.first().map_or(&Value::Null, |hook| &hook.config);
    let (call, path) = (format!("{runner} run"), write_config(config, kept.map(AsRef::as_ref)));
    let Some(path) = path.filter(|_| gate.run.contains(&call)) else {
        gate.run.clear();
        return vec![format!(
            "any hook, since some are not installed; run `{runner} install-hooks`"
        )];
    };
    let path = TypedWord::literal(&path.to_string_lossy()).typed;
    gate.run = gate.run.replace(&call, &format!("{call} --config {path}"));
    // With a configuration of its own, prek does not look for those of other folders.
    let left_out =
        wanted().filter(|hook| needs_install(hook)).chain(nested.iter().filter(|it| is_wanted(it)));
    let ids = in_a_row(BTreeSet::from_iter(left_out.map(|hook| &hook.id)));
    let advice = format!("{ids}, since some hooks are not installed; run `{runner} install-hooks`");
    causes.extend((!ids.is_empty()).then_some(advice));
    causes
}

/// The hooks that a runner's command leaves out.
pub fn skipped_by(words: &[String]) -> BTreeSet<&str> {
    let settings = words.iter().filter_map(|word| word.split_once('='));
    let lists = settings.filter(|(name, _)| listed("SKIP PREK_SKIP LEFTHOOK_EXCLUDE", name));
    lists.flat_map(|(_, ids)| ids.split(',')).chain(option_values(words, "--skip")).collect()
}

/// A runner's output without its line for each hook that did not fail, of which there may be dozens.
pub fn without_passes(output: &str) -> String {
    let is_pass = |line: &str| pattern!(r"\.\.\.(\(.*\))?(Passed|Skipped)$").is_match(line);
    output.split_inclusive('\n').filter(|line| !is_pass(plain(line).trim_end())).collect()
}

fn lacks_something(hook: &Hook, is_prek: bool, is_wanted: bool) -> bool {
    if listed("meta builtin", &hook.repo) {
        return false;
    }
    let fetched = hook_cache::fetched(hook, is_prek);
    // A repository is fetched even for a hook that is skipped, since it says what the hook is.
    if hook.repo != "local" && fetched.clone.is_none() {
        return true;
    }
    let manifest = fetched.clone.map(|dir| Folder::at(&dir).readable(".pre-commit-hooks.yaml"));
    let declared = manifest.iter().flat_map(|all| items(all)).find(|it| it["id"] == *hook.id);
    let language = [Some(&hook.settings), declared]
        .into_iter()
        .flatten()
        .find_map(|it| it["language"].as_str());
    is_wanted
        && !fetched.has_environment
        && !language.is_some_and(|it| listed(WITHOUT_ENVIRONMENT, it))
}

/// The folders below the root that have hooks of their own, which prek runs too.
fn nested_folders(root: &Path) -> BTreeSet<PathBuf> {
    let patterns = CONFIG_NAMES.map(|name| format!("*/{name}"));
    let list = ["ls-files", "-z", "--"].into_iter().chain(patterns.iter().map(String::as_str));
    let listing = Git::new(root, Deadline::never()).bytes(list).unwrap_or_default();
    git::records(&listing)
        .filter_map(|it| Some(root.join(path_from_bytes(it)).parent()?.to_owned()))
        .collect()
}

/// The project's configuration with only these hooks, as a file in the state folder.
fn write_config<'a>(config: &Value, kept: impl Iterator<Item = &'a Hook>) -> Option<PathBuf> {
    let repository = |hook: &Hook| {
        let mut repository = json!({ "repo": hook.repo, "hooks": [with_types(&hook.settings)] });
        if !hook.rev.is_empty() {
            repository["rev"] = json!(hook.rev);
        }
        repository
    };
    // prek fails if it has no hook at all, so there is one that matches no file.
    let idle = json!({ "id": "editgate", "name": "editgate", "language": "fail", "entry": "-", "files": "^$" });
    let mut config = with_types(config);
    config["repos"] =
        kept.map(repository).chain([json!({ "repo": "local", "hooks": [idle] })]).collect();
    let text = config.to_string();
    let path = state::area("output").join(format!("hooks-{}.yaml", &fs::digest([&text])[..12]));
    fs::write_transient(&path, text.as_bytes()).ok().map(|()| path)
}

fn with_types(table: &Value) -> Value {
    let mut table = table.as_object().cloned().unwrap_or_default();
    for (_, value) in table.iter_mut().filter(|(key, _)| listed(NOT_TEXT, key)) {
        let Some(text) = value.as_str().map(str::to_lowercase) else { continue };
        *value = serde_json::from_str(&text).unwrap_or(json!(listed("yes on", &text)));
    }
    table.into()
}
