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
use crate::tools::detect::hook_cache;
use crate::tools::detect::hooks::{self, CONFIG_NAMES, Hook};

pub const RUNNERS: &str = "pre-commit prek lefthook hk";
/// Hooks in these languages need nothing installed.
const WITHOUT_ENVIRONMENT: &str = "system script unsupported unsupported_script pygrep fail";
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
    let name = gate.name.clone();
    let gap = |message: String| Some(Problem::new(format!("hooks of {name}"), message));
    if Environment::at(root, &gate.dir).find(&first).is_none() {
        gate.run.clear();
        return gap(format!(
            "gate {name:?} did not run the project's commit hooks, since {first} is not installed."
        ));
    }
    if !listed("pre-commit prek", &runner) || option_values(&words, "-c --config").next().is_some()
    {
        return None;
    }

    let is_prek = runner == "prek";
    let skipped = skipped_by(&words);
    let own = hooks::in_folder(&Folder::at(root)).ok()?;
    let nested = if is_prek { nested_folders(root) } else { BTreeSet::new() };
    let nested: Vec<_> =
        nested.iter().filter_map(|dir| hooks::in_folder(&Folder::at(dir)).ok()).collect();
    let is_wanted = |hook: &Hook| hook.runs_at_commit() && !skipped.contains(&*hook.id);
    let lacks = |hook: &Hook| lacks_something(hook, is_prek, is_wanted(hook));
    let all = own.iter().chain(nested.iter().flat_map(|all| all.iter()));
    let lacking: Vec<&Hook> = all.map(AsRef::as_ref).filter(|hook| lacks(hook)).collect();
    if lacking.is_empty() {
        return None;
    }

    let kept = own.iter().filter(|hook| is_wanted(hook) && !lacks(hook));
    let config = own.first().map_or(&Value::Null, |hook| &hook.config);
    let (call, path) = (format!("{runner} run"), write_config(config, kept.map(AsRef::as_ref)));
    gate.run = match path.filter(|_| gate.run.contains(&call)) {
        Some(path) => {
            let path = TypedWord::literal(&path.to_string_lossy()).typed;
            gate.run.replace(&call, &format!("{call} --config {path}"))
        }
        None => String::new(),
    };
    // With a configuration of its own, prek does not look for those of other folders.
    let left_out =
        lacking.iter().copied().chain(nested.iter().flat_map(|all| all.iter().map(AsRef::as_ref)));
    let ids: BTreeSet<_> = left_out
        .filter(|hook| is_wanted(hook) || gate.run.is_empty())
        .map(|hook| &hook.id)
        .collect();
    gap(format!(
        "these commit hooks did not run, since {runner} would have to install some: {}. Run `{runner} install-hooks` once.",
        in_a_row(&ids)
    ))
    .filter(|_| !ids.is_empty())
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
