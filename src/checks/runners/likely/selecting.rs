//! The lines that run some of a gate's tests just as the gate does, or all up to the first failure.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::rank::Candidate;
use super::sources::Language;
use crate::base::formats::document::{find, strings};
use crate::base::model::text::pattern;
use crate::base::shell::{CommandPattern, TypedWord, any_fits, joined, listed, option_values};
use crate::base::sys::fs;
use crate::checks::project_runs::TsConfig;
use crate::checks::runners::arguments::Arguments;
use crate::checks::runners::invocation::Invocation;
use crate::checks::runners::readers::{self, cargo, go, jest, pytest, vitest};
use crate::checks::runners::run::TestFailure;
use crate::checks::runners::runner::Runner;
use crate::checks::runners::selection::{Precision, Wanted};
use crate::project::Folder;
use crate::project::catalog::ecosystems;
use crate::project::tasks::{self, GateStep, Via};

/// The files that pytest may take its settings from, in its own order, each with their table.
const PYTEST_SETTINGS: [(&str, &str); 8] = [
    ("pytest.toml", "pytest"),
    (".pytest.toml", "pytest"),
    ("pytest.ini", "pytest"),
    (".pytest.ini", "pytest"),
    ("pyproject.toml", "tool.pytest.ini_options"),
    ("pyproject.toml", "tool.pytest"),
    ("tox.ini", "pytest"),
    ("setup.cfg", "tool:pytest"),
];
/// With it, every module is imported for its examples, however few tests are picked.
const DOCTESTS: &str = "--doctest-modules";

/// The whole gate, with the runner's own option to stop at the first failure. If that passes, every
/// test has run. `None` unless the option is all that would differ.
pub fn up_to_first_failure(command: &str, dir: &Path, is_isolated: bool) -> Option<String> {
    let steps = tasks::gate_steps(command, dir, &[]);
    readers::all().find_map(|runner| {
        let found = Invocation::find(&steps, runner)?;
        let is_plain = matches!(found.step.via, Via::Line | Via::Script(_))
            && found.step.last
            && !found.mentions(runner.partial_flags())
            && !command.contains('|');
        // Go keeps the results of runs with other options apart, so the next bare run would repeat them.
        let option = stopping_option(runner, &found, is_isolated)
            .filter(|_| is_plain && runner.name != "go test")?;
        let line =
            found.with(&[found.arguments(), &[TypedWord::literal(option)]].concat(), None)?;
        line.faithful.then_some(line.command)
    })
}

fn stopping_option<'a>(
    runner: &'a Runner,
    found: &Invocation,
    is_isolated: bool,
) -> Option<&'a str> {
    let option = runner.first_failure()?;
    let is_taken = found.mentions(&[option.split('=').next()?])
        || found.arguments().iter().any(|it| it.text == "--");
    // jest exits at once, in the middle of its other workers' tests.
    (!is_taken && (is_isolated || runner.name != "jest")).then_some(option)
}

/// A shell line for `dir` that is the `runner`'s step alone, if all before it are linters and type
/// checkers. The whole gate will run those, and a quick look at some tests should not wait for them.
pub fn without_checkers(steps: &[GateStep], runner: &GateStep, dir: &Path) -> Option<String> {
    let before: Vec<_> = steps.iter().take_while(|step| !std::ptr::eq(*step, runner)).collect();
    let line = joined(&runner.words);
    // A package manager or make gives its commands variables that tests may read.
    let stands_alone = !before.is_empty() && matches!(runner.via, Via::Line);
    let folder = TypedWord::literal(&format!("./{}", fs::relative(&runner.dir, dir))).typed;
    let line = if runner.dir == dir { line } else { format!("cd {folder} && {line}") };
    (stands_alone && runner.dir.starts_with(dir) && before.into_iter().all(only_checks))
        .then_some(line)
}

/// A `[[only-checks]]` table of an ecosystem's file.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct CheckingCommands {
    commands: Vec<CommandPattern>,
    /// These only check if their `tsconfig.json` sets `noEmit`.
    if_no_emit: Vec<CommandPattern>,
}

fn only_checks(step: &GateStep) -> bool {
    let words: Vec<String> = step.words.iter().map(|word| word.text.clone()).collect();
    let settings = step.dir.join(option_values(&words, "-p --project").next().unwrap_or("."));
    ecosystems::sections("only-checks").map(|it| it.parse()).any(|known: CheckingCommands| {
        any_fits(&known.commands, &words)
            || any_fits(&known.if_no_emit, &words) && TsConfig::at(&settings).is_set("noEmit")
    })
}

/// A runner as a gate starts it.
pub struct Selector<'a> {
    pub runner: &'a Runner,
    pub found: Invocation<'a>,
    pub command: &'a str,
    pub gate_dir: &'a Path,
    pub is_isolated: bool,
    /// False if the first failure may be an old one, which would hide the new.
    pub may_stop_early: bool,
}

impl Selector<'_> {
    pub fn language(&self) -> Option<Language> {
        match &*self.runner.name {
            "pytest" => Some(Language::Python),
            "vitest" | "jest" => Some(Language::JavaScript),
            "go test" => Some(Language::Go),
            _ => None,
        }
    }

    /// Tells the files that the gate runs from those that only look like tests. `None` if no files can
    /// be chosen.
    pub fn files(&self) -> Option<impl Fn(&str) -> bool> {
        let (language, found) = (self.language()?, &self.found);
        let flags = match &*self.runner.name {
            "vitest" => &vitest::FLAGS,
            "jest" => &jest::FLAGS,
            _ => &go::FLAGS,
        };
        let arguments = Arguments::read(found.arguments(), flags);
        let targets: Vec<_> = arguments.targets().into_iter().map(str::to_owned).collect();
        let is_possible = match language {
            Language::Python => true,
            _ if arguments.may_have_targets() => false,
            // In a script the gate's own filters stay, and a file need match only one of them.
            Language::JavaScript => !found.is_in_script() || targets.is_empty(),
            Language::Go => targets == ["./..."],
        };
        let settings = self.pytest_settings();
        let own_pattern = settings.split_once("python_files").map(|it| it.1.to_owned());
        is_possible.then_some(move |path: &str| match language {
            Language::Python => {
                let usual =
                    if name_of(path).starts_with("test_") { "test_*.py" } else { "*_test.py" };
                own_pattern.as_ref().is_none_or(|own| own.contains(usual))
                    && pattern!(r"^[\w./-]+$").is_match(path)
            }
            Language::JavaScript => {
                targets.is_empty()
                    || targets.iter().any(|it| path.contains(it.trim_start_matches("./")))
            }
            // `./...` leaves out these folders, and other modules.
            Language::Go => {
                !pattern!("(^|/)(testdata|vendor|[._][^/]*)/").is_match(path)
                    && self.package_of(Path::new(path), "go.mod").is_none()
            }
        })
    }

    /// A second `-k` would replace the project's own, and run tests that it leaves out.
    pub fn can_pick_functions(&self) -> bool {
        let inherited = std::env::var("PYTEST_ADDOPTS").unwrap_or_default();
        let texts =
            [self.command, &joined(&self.found.step.words), &self.pytest_settings(), &inherited];
        self.language() == Some(Language::Python)
            && !texts.iter().any(|text| pattern!(r#"(^|[\s"'=])-[a-z]*k"#).is_match(text))
    }

    fn pytest_settings(&self) -> String {
        let folder = Folder::at(&self.found.step.dir);
        Vec::from_iter(PYTEST_SETTINGS.iter().filter_map(|it| folder.text(it.0))).join("\n")
    }

    /// The project's `addopts` as a setting without the option that imports every module, if it has that.
    fn options_without_doctests(&self) -> Option<String> {
        let folder = Folder::at(&self.found.step.dir);
        let is_chosen = |(file, table): &&(&str, &str)| {
            file.contains("pytest") && folder.has(file)
                || find(&folder.readable(file), table).is_some()
        };
        let (file, table) = PYTEST_SETTINGS.iter().find(is_chosen)?;
        let settings = folder.readable(file);
        let words = match &find(&settings, table)?["addopts"] {
            Value::String(line) => shlex::split(line)?,
            list => strings(list).map(str::to_owned).collect(),
        };
        let kept = Vec::from_iter(words.iter().map(String::as_str).filter(|it| *it != DOCTESTS));
        (kept.len() < words.len() && !self.found.mentions(&["-c", "--config-file", "-o"]))
            .then(|| Some(format!("addopts={}", shlex::try_join(kept).ok()?)))?
    }

    /// A shell line for the gate's folder. The tests run in the suite's own order.
    pub fn line(&self, picked: &[Candidate]) -> Option<String> {
        let Self { runner, found, .. } = self;
        let targets: BTreeSet<&str> = picked.iter().map(|it| &*it.target).collect();
        let early =
            stopping_option(runner, found, self.is_isolated).filter(|_| self.may_stop_early);
        let arguments = match self.language() {
            Some(Language::Python) => return self.for_pytest(picked, targets, early),
            Some(Language::JavaScript) => self.for_javascript(targets, early)?,
            Some(Language::Go) => {
                let arguments = Arguments::read(found.arguments(), &go::FLAGS).without_targets();
                arguments.and(early.into_iter().chain(targets))
            }
            None => {
                let (arguments, filters) =
                    (Arguments::read(found.arguments(), &cargo::FLAGS), Vec::from_iter(targets));
                match filters.iter().all(|it| it.starts_with("package(")) {
                    true => arguments.and(["-E", &filters.join(" | ")]),
                    false => arguments.and(["--"].into_iter().chain(filters)),
                }
            }
        };
        let line = found.with(&arguments, None)?;
        line.faithful.then_some(line.command)
    }

    /// Naming files would run some that the project ignores, so the pattern for test files is
    /// narrowed instead, and collection otherwise goes as usual.
    fn for_pytest(
        &self,
        picked: &[Candidate],
        files: BTreeSet<&str>,
        early: Option<&str>,
    ) -> Option<String> {
        let found = &self.found;
        let pattern = format!("python_files={}", Vec::from_iter(files).join(" "));
        let names = picked.iter().map(|it| it.function.as_deref().unwrap_or(name_of(&it.target)));
        let names = Vec::from_iter(BTreeSet::from_iter(names)).join(" or ");
        let by_name = picked.iter().any(|it| it.function.is_some()).then_some(["-k", &*names]);
        let narrowed =
            early.into_iter().chain(["-o", &pattern]).chain(by_name.into_iter().flatten());
        let options = self.options_without_doctests();
        let narrowed = narrowed.chain(options.iter().flat_map(|it| ["-o", it]));
        let narrowed: Vec<_> = narrowed.map(TypedWord::literal).collect();
        let given = found.arguments().iter().filter(|word| word.text != DOCTESTS);
        let direct = found.with(&given.chain(&narrowed).cloned().collect::<Vec<_>>(), None);
        direct.filter(|line| line.faithful).map(|line| line.command).or_else(|| {
            // Where a recipe sets pytest up, the gate itself is run, and the option handed down.
            pytest::with_options(self.command, self.gate_dir, &joined(&narrowed))
                .filter(|_| found.step.last)
        })
    }

    /// Both runners take a file as a filter on the tests that their configuration includes.
    fn for_javascript(&self, files: BTreeSet<&str>, early: Option<&str>) -> Option<Vec<TypedWord>> {
        let found = &self.found;
        let as_failure =
            |file: &str| TestFailure { file: file.to_owned(), ..TestFailure::default() };
        let files: Vec<_> = files.into_iter().map(as_failure).collect();
        let wanted = Wanted {
            failures: &files.iter().collect::<Vec<_>>(),
            precision: Precision::File,
            command: &found.command,
            arguments: found.arguments(),
            in_script: found.is_in_script(),
        };
        // Coverage of a few files takes time, and would replace the report of the whole suite. Neither
        // runner takes an option twice.
        let is_set = found
            .arguments()
            .iter()
            .any(|it| it.text.starts_with('-') && it.text.contains("coverage"));
        let quick = early.into_iter().chain((!is_set).then_some("--no-coverage"));
        Some(
            self.runner
                .select(&wanted, "")?
                .into_iter()
                .chain(quick.map(TypedWord::literal))
                .collect(),
        )
    }

    /// For the changed files, which are relative to the runner's folder. Only a filter is added: with other
    /// packages, cargo would build with other features.
    pub fn cargo_filters(&self, changed: &[String]) -> BTreeSet<String> {
        let arguments = Arguments::read(self.found.arguments(), &cargo::FLAGS);
        let has_filter = ["--", "-E", "--filterset"].iter().any(|flag| arguments.has(flag));
        let is_cargo = matches!(&*self.runner.name, "cargo test" | "nextest");
        if !is_cargo
            || has_filter
            || !arguments.targets().is_empty()
            || arguments.may_have_targets()
        {
            return BTreeSet::new();
        }
        let package = |path: &String| {
            let folder = self.found.step.dir.join(self.package_of(Path::new(path), "Cargo.toml")?);
            let manifest: toml::Table =
                fs::read_text(&folder.join("Cargo.toml")).ok()?.parse().ok()?;
            Some(format!("package(={})", manifest.get("package")?.get("name")?.as_str()?))
        };
        let packages = BTreeSet::from_iter(changed.iter().filter_map(package));
        if self.runner.name == "nextest" && !packages.is_empty() {
            return packages;
        }
        // A test's name has those of its modules in it.
        let module = |path: &String| {
            let name = name_of(path.strip_suffix(".rs")?.trim_end_matches("/mod"));
            (!listed("lib main build", name) && !name.contains('-')).then(|| format!("{name}::"))
        };
        changed.iter().filter_map(module).collect()
    }

    /// The nearest folder with this manifest, at or above `path` and below the runner's folder.
    fn package_of<'a>(&self, path: &'a Path, manifest: &str) -> Option<&'a Path> {
        let mut above = path.ancestors().filter(|folder| !folder.as_os_str().is_empty());
        above.find(|folder| self.found.step.dir.join(folder).join(manifest).is_file())
    }
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
