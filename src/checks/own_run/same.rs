//! Whether one of the agent's commands runs what one of a gate's does, in the same environment.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde::Deserialize;

use crate::base::shell::{CommandPattern, TypedWord, joined, program_name};
use crate::base::sys::fs::{self, resolve};
use crate::project::catalog::ecosystems;
use crate::project::environment::Environment;
use crate::project::tasks::{ExactCommand, Surroundings};

const PACKAGES: &str = "node_modules/.bin";

/// An `[[output-options]]` table of an ecosystem's file. Its patterns match a whole word, or two
/// words joined by `=`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OutputOptions {
    of: CommandPattern,
    /// With or without these, a pass means the same.
    alike: Vec<String>,
    /// A pass with these holds without them, but not the other way round.
    #[serde(default)]
    stricter: Vec<String>,
}

/// `uv run X` is `X` in the project's environment, but it also installs. So it can stand for a gate's
/// plain `X`, and not the other way round.
pub fn without_uv(agents: &ExactCommand, gates: &ExactCommand) -> ExactCommand {
    let mut agents = agents.clone();
    let (dir, words) = (&agents.within.dir, &agents.words);
    let is_plain =
        words.len() > 2 && joined(&words[..2]) == "uv run" && !words[2].text.starts_with('-');
    let is_moved = || {
        ["UV_ENV_FILE", "UV_PROJECT", "UV_PROJECT_ENVIRONMENT"]
            .iter()
            .any(|it| std::env::var_os(it).is_some())
    };
    if is_plain && gates.words[0].text != "uv" && dir.join(".venv/bin").is_dir() && !is_moved() {
        agents.within.python = Some(resolve(&dir.join(".venv/bin")));
        agents.words.drain(..2);
    }
    agents
}

/// Whether the programs have the same name, which takes no look at the disk.
pub fn is_namesake(agents: &ExactCommand, gates: &ExactCommand) -> bool {
    name_of(&agents.words[0].text) == name_of(&gates.words[0].text)
}

fn name_of(program: &str) -> String {
    let name = program_name(program);
    if name.starts_with("python") { "python".to_owned() } else { name }
}

/// The error says how the two differ as they are written.
pub fn as_written(agents: &ExactCommand, gates: &ExactCommand) -> Result<(), &'static str> {
    let only_writes = |it: &String| it.contains('>') && !it.contains('<') || it == "</dev/null";
    if !is_namesake(agents, gates) {
        Err("it does not run all of the gate's commands in a row")
    } else if agents.within.dir != gates.within.dir {
        Err("it runs in another folder")
    } else if agents.within.setup != gates.within.setup {
        Err("it sets other variables, or changes the shell")
    } else if !gates.within.time_limits.iter().all(|it| agents.within.time_limits.contains(it)) {
        Err("it lacks the gate's time limit")
    } else if agents.redirects != gates.redirects
        && !(gates.redirects.is_empty() && agents.redirects.iter().all(only_writes))
    {
        Err("it reads or writes other files")
    } else if !has_same_arguments(&agents.words, &gates.words) {
        Err("its arguments differ in more than the output")
    } else {
        Ok(())
    }
}

fn has_same_arguments(agents: &[TypedWord], gates: &[TypedWord]) -> bool {
    let spelled = |words: &[TypedWord]| {
        let spelling = |it: &TypedWord| if it.is_literal() { &it.text } else { &it.typed }.clone();
        Vec::from_iter(words.iter().map(spelling))
    };
    let (agents, gates) = (spelled(agents), spelled(gates));
    agents[1..] == gates[1..]
        || ecosystems::sections("output-options").any(|section| {
            let OutputOptions { of, alike, stricter } = section.parse();
            let Some(gates) = without(&gates, &of, &alike) else { return false };
            let is_same =
                |options: &[String]| without(&agents, &of, options).as_ref() == Some(&gates);
            is_same(&alike) || is_same(&[alike.clone(), stricter].concat())
        })
}

/// The words after the first, without these options of the runner. `None` if it is another runner.
fn without(words: &[String], runner: &CommandPattern, options: &[String]) -> Option<Vec<String>> {
    let mut rest = runner.arguments(words)?;
    let option = Regex::new(&format!("^(?:{})$", options.join("|"))).ok()?;
    let mut kept = words[1..words.len() - rest.len()].to_vec();
    loop {
        rest = match rest {
            [word, after @ ..] if option.is_match(word) => after,
            [name, value, after @ ..] if option.is_match(&format!("{name}={value}")) => after,
            [word, after @ ..] if word != "--" => {
                kept.push(word.clone());
                after
            }
            _ => return Some([&kept, rest].concat()),
        };
    }
}

/// The error says how their programs or variables differ. `of_gate` is what editgate would give the
/// gate's line.
pub fn as_run(
    (agents, gates): (&ExactCommand, &ExactCommand),
    of_gate: &Environment,
    root: &Path,
) -> Result<(), String> {
    let shell = Environment::of_agent(root, &agents.within.dir, agents.within.with_mise);
    if let Some(doubt) = shell.doubt().filter(|_| agents.within.with_mise) {
        return Err(doubt.to_owned());
    }
    let needs_packages = of_gate.bins().iter().any(|bin| bin.ends_with(PACKAGES));
    if needs_packages && !agents.within.with_packages {
        return Err(format!("it lacks {PACKAGES} on its PATH"));
    }
    let sides = [(shell, agents), (of_gate.clone(), gates)]
        .map(|(environment, command)| (inside(environment, &command.within, root), command));
    let [ours, theirs] = sides.each_ref().map(|(environment, _)| variables(environment));
    let names: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
    let value = |all: &BTreeMap<_, OsString>, name| {
        all.get(name).cloned().or_else(|| std::env::var_os(name))
    };
    if let Some(name) = names.into_iter().find(|name| value(&ours, *name) != value(&theirs, *name))
    {
        return Err(format!("its {} is not the gate's", name.display()));
    }
    let [ours, theirs] =
        sides.each_ref().map(|(environment, command)| program(environment, command));
    if ours != theirs {
        return Err(format!("its {} is another program", agents.words[0].text));
    }
    Ok(())
}

fn inside(mut environment: Environment, within: &Surroundings, root: &Path) -> Environment {
    let packages = fs::upward(&within.dir, root).map(|dir| dir.join(PACKAGES));
    let packages = Vec::from_iter(packages.filter(|bin| within.with_packages && bin.is_dir()));
    for bin in within.python.clone().into_iter().chain(packages.into_iter().rev()) {
        environment.prefer(bin);
    }
    environment
}

/// With each folder named in one way. `node_modules/.bin` is left out, as every script has it.
fn variables(environment: &Environment) -> BTreeMap<OsString, OsString> {
    let mut all = environment.variables();
    for name in ["PATH", "VIRTUAL_ENV"] {
        let Some(list) =
            all.get(std::ffi::OsStr::new(name)).cloned().or_else(|| std::env::var_os(name))
        else {
            continue;
        };
        let mut seen = BTreeSet::new();
        let folders = std::env::split_paths(&list).filter(|it| !it.ends_with(PACKAGES));
        let folders = folders.map(|it| resolve(&it)).filter(|it| seen.insert(it.clone()));
        all.insert(name.into(), std::env::join_paths(folders).unwrap_or(list.clone()));
    }
    all
}

/// The program's folder and its file. A Python environment's interpreter is a link to the system's,
/// and differs from it only by its folder.
fn program(environment: &Environment, command: &ExactCommand) -> Result<[PathBuf; 2], String> {
    let word = &command.words[0];
    let path = if word.text.contains('/') {
        command.within.dir.join(&word.text)
    } else {
        PathBuf::from(&word.text)
    };
    let is_known = word.is_literal() && command.within.setup.iter().all(|it| !it.contains("PATH"));
    let found = path.to_str().filter(|_| is_known).and_then(|path| environment.find(path));
    let place = found.and_then(|it| Some([resolve(it.parent()?), resolve(&it)]));
    place.ok_or_else(|| word.typed.clone())
}

#[cfg(test)]
#[test]
fn only_options_for_the_output_may_differ() {
    for (agents, gates, is_same) in [
        ("pytest", "pytest -q", true),
        ("pytest -xq --tb short -ra", "pytest -v --tb=long", true),
        ("uv run pytest --no-header tests", "uv run pytest -q 'tests'", true),
        ("pytest -q -k a", "pytest -q", false),
        ("pytest -q tests", "pytest -q", false),
        ("pytest -q --co", "pytest -q", false),
        ("pytest --lf", "pytest", false),
        ("pytest -V", "pytest", false),
        ("pytest '$ARGS'", "pytest $ARGS", false),
        ("go test ./... -v -count 1", "go test ./...", true),
        ("go test ./...", "go test -count=1 ./...", false),
        ("go test -count=0 ./...", "go test ./...", false),
        ("go test -race ./...", "go test ./...", false),
        ("cargo test -q --no-fail-fast", "cargo test", true),
        ("cargo test --no-run", "cargo test", false),
        ("vitest run --reporter dot", "vitest run", true),
        ("vitest run dot", "vitest run", false),
        ("jest --verbose --bail", "jest", true),
        ("other -q", "other", false),
    ] {
        let words = |line: &str| Vec::from_iter(line.split(' ').map(TypedWord::typed));
        assert_eq!(has_same_arguments(&words(agents), &words(gates)), is_same, "{agents}");
    }
}
