//! Picks the tests that a change most likely broke, so that a slow gate can fail sooner.
//!
//! The evidence costs no run: changed test files, earlier failures, names and direct imports.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::arguments::{Arguments, Flags};
use super::invocation::Invocation;
use super::readers::{self, cargo, go, jest, pytest, vitest};
use super::results::Results;
use super::run::TestFailure;
use super::runner::Runner;
use super::selection::{Precision, Wanted};
use crate::base::model::text::pattern;
use crate::base::shell::{CommandPattern, TypedWord, any_fits, joined, listed, option_values};
use crate::base::sys::fs;
use crate::checks::project_runs::TsConfig;
use crate::project::catalog::{Leftover, ecosystems};
use crate::project::tasks::{self, GateStep, Via};

/// More than this is no longer a quick look.
const MOST_PICKED: usize = 8;
const MOST_ENTRIES: usize = 100_000;
const MOST_READ: usize = 3_000;
const LARGEST_TEST: u64 = 1 << 20;

/// A shell line for `dir` that runs only the tests that the `changed` files most likely broke, as
/// the gate runs them and in its order. `earlier` are the results of the gate's last run. The tests
/// in the `never_alone` files are left to the whole gate.
pub fn likely_failures(
    command: &str,
    dir: &Path,
    changed: &[PathBuf],
    earlier: Option<&Results>,
    never_alone: &BTreeSet<&str>,
) -> Option<String> {
    let steps = tasks::gate_steps(command, dir, &[]);
    readers::all().find_map(|runner| {
        let found = Invocation::find(&steps, runner)?;
        if let Some(alone) = without_checkers(&steps, found.step, dir) {
            return likely_failures(&alone, dir, changed, earlier, never_alone);
        }
        let gate_dir = dir;
        let dir = fs::resolve(&found.step.dir);
        let inside = changed.iter().map(|path| fs::resolve(path)).filter(|it| it.starts_with(&dir));
        let failed = earlier.into_iter().flat_map(Results::failures);
        let change = Evidence {
            changed: inside.take(100).map(|path| fs::relative(&path, &dir)).collect(),
            failed: failed.map(|failure| failure.file.clone()).collect(),
            never_alone,
            dir,
        };
        let arguments = match &*runner.name {
            "pytest" => return change.for_pytest(&found, command, gate_dir),
            "vitest" => change.for_javascript(runner, &found, &vitest::FLAGS),
            "jest" => change.for_javascript(runner, &found, &jest::FLAGS),
            // These pick by package or by name, and cannot leave out a file.
            _ if !never_alone.is_empty() => None,
            "go test" => change.for_go(&found),
            "cargo test" | "nextest" => change.for_cargo(&found, runner.name == "nextest"),
            _ => None,
        };
        let line = found.with(&arguments?, None)?;
        line.faithful.then_some(line.command)
    })
}

/// A shell line for `dir` that is the `runner`'s step alone, if all before it are linters and type
/// checkers. The whole gate will run those, and a quick look at some tests should not wait for them.
fn without_checkers(steps: &[GateStep], runner: &GateStep, dir: &Path) -> Option<String> {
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

/// What points at some tests. Paths are relative to `dir`, the runner's folder.
struct Evidence<'a> {
    dir: PathBuf,
    changed: Vec<String>,
    failed: BTreeSet<String>,
    never_alone: &'a BTreeSet<&'a str>,
}

/// How the tests of a language are named, and how they import a module whose name stands at `{}`.
struct TestConventions {
    extensions: &'static [&'static str],
    is_test: fn(&str) -> bool,
    import: &'static str,
}

const PYTHON: TestConventions = TestConventions {
    extensions: &["py", "pyx"],
    is_test: |path| pattern!(r"(^|/)(test_[\w-]*|[\w-]*_test)\.py$").is_match(path),
    import: r"(?m)^\s*(from|import) .*(?-u:\b)({})(?-u:\b)",
};
const JAVASCRIPT: TestConventions = TestConventions {
    extensions: &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte"],
    is_test: |path| pattern!(r"(\.(test|spec)|(^|/)__tests__/.*)\.[cm]?[jt]sx?$").is_match(path),
    import: r#"(from|import|require)[ (]*["'][^"'\n]*/({})(/index)?(\.[a-z]+)?["']"#,
};

impl Evidence<'_> {
    /// The runner's option to end at the first failure, unless that may be an old one which would
    /// hide the new.
    fn stopping_early<'a>(&self, flag: &'a str) -> Option<&'a str> {
        self.failed.is_empty().then_some(flag)
    }

    /// Naming files would run some that the project ignores, so the pattern for test files is
    /// narrowed instead, and collection otherwise goes as usual.
    fn for_pytest(&self, found: &Invocation, gate: &str, gate_dir: &Path) -> Option<String> {
        let settings = ["pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"];
        let settings = settings.map(|name| fs::read_text(&self.dir.join(name)).unwrap_or_default());
        let own = settings.iter().find_map(|text| Some(text.split_once("python_files")?.1));
        // With a pattern of its own, a project may have files that only look like tests.
        let is_collected = |path: &str| {
            let usual = if name_of(path).starts_with("test_") { "test_*.py" } else { "*_test.py" };
            own.is_none_or(|own| own.contains(usual)) && pattern!(r"^[\w./-]+$").is_match(path)
        };
        let files = self.test_files(&PYTHON, is_collected)?;
        let pattern = format!("python_files={}", files.join(" "));
        let narrowed = self.stopping_early("-x").into_iter().chain(["-o", &pattern]);
        let narrowed: Vec<_> = narrowed.map(TypedWord::literal).collect();
        // Every module would be imported for its examples.
        let given = found.arguments().iter().filter(|word| word.text != "--doctest-modules");
        let direct = found.with(&given.chain(&narrowed).cloned().collect::<Vec<_>>(), None);
        direct.filter(|line| line.faithful).map(|line| line.command).or_else(|| {
            // Where a recipe sets pytest up, the gate itself is run, and the option handed down.
            pytest::with_options(gate, gate_dir, &joined(&narrowed)).filter(|_| found.step.last)
        })
    }

    /// Both runners take a file as a filter on the tests that their configuration includes.
    fn for_javascript(
        &self,
        runner: &Runner,
        found: &Invocation,
        flags: &Flags,
    ) -> Option<Vec<TypedWord>> {
        let arguments = Arguments::read(found.arguments(), flags);
        let targets = arguments.targets();
        // In a script the gate's own filters stay, and a file need match only one of them.
        if arguments.may_have_targets() || found.is_in_script() && !targets.is_empty() {
            return None;
        }
        let is_run = |path: &str| {
            targets.is_empty()
                || targets.iter().any(|it| path.contains(it.trim_start_matches("./")))
        };
        let files = self.test_files(&JAVASCRIPT, is_run)?;
        let files = files.into_iter().map(|file| TestFailure { file, ..TestFailure::default() });
        let files: Vec<_> = files.collect();
        let wanted = Wanted {
            failures: &files.iter().collect::<Vec<_>>(),
            precision: Precision::File,
            command: &found.command,
            arguments: found.arguments(),
            in_script: found.is_in_script(),
        };
        // Coverage of a few files takes time, and would replace the report of the whole suite.
        let quick = self.stopping_early("--bail=1").into_iter().chain(["--no-coverage"]);
        // Neither runner takes an option twice.
        let is_given = |flag: &&str| {
            let option = if flag.contains("bail") { "bail" } else { "coverage" };
            found.arguments().iter().any(|it| it.text.starts_with('-') && it.text.contains(option))
        };
        let quick = quick.filter(|flag| !is_given(flag)).map(TypedWord::literal);
        Some(runner.select(&wanted, "")?.into_iter().chain(quick).collect())
    }

    fn for_go(&self, found: &Invocation) -> Option<Vec<TypedWord>> {
        let arguments = Arguments::read(found.arguments(), &go::FLAGS);
        if arguments.targets() != ["./..."] || arguments.may_have_targets() {
            return None;
        }
        // `./...` leaves out these folders, and other modules.
        let is_listed = |folder: &&Path| {
            !pattern!("(^|/)(testdata|vendor|[._][^/]*)(/|$)").is_match(&folder.to_string_lossy())
                && self.dir.join(folder).is_dir()
                && self.package_of(folder, "go.mod").is_none()
        };
        let sources = self.changed.iter().filter(|path| path.ends_with(".go"));
        let folders = sources.filter_map(|path| Path::new(path).parent()).filter(is_listed);
        let packages = few(folders.map(|folder| format!("./{}", folder.display())))?;
        let early = self.stopping_early("-failfast").filter(|flag| !arguments.has(flag));
        Some(arguments.without_targets().and(early.map(str::to_owned).into_iter().chain(packages)))
    }

    /// Only a filter is added. With other packages, cargo would build with other features.
    fn for_cargo(&self, found: &Invocation, is_nextest: bool) -> Option<Vec<TypedWord>> {
        let arguments = Arguments::read(found.arguments(), &cargo::FLAGS);
        let has_filter = ["--", "-E", "--filterset"].iter().any(|flag| arguments.has(flag));
        if has_filter || !arguments.targets().is_empty() || arguments.may_have_targets() {
            return None;
        }
        let package = |path: &String| {
            let folder = self.dir.join(self.package_of(Path::new(path), "Cargo.toml")?);
            let manifest: toml::Table =
                fs::read_text(&folder.join("Cargo.toml")).ok()?.parse().ok()?;
            Some(format!("package(={})", manifest.get("package")?.get("name")?.as_str()?))
        };
        if let Some(packages) = few(self.changed.iter().filter_map(package)).filter(|_| is_nextest)
        {
            return Some(arguments.and(["-E".to_owned(), Vec::from_iter(packages).join(" | ")]));
        }
        // A test's name has those of its modules in it.
        let module = |path: &String| {
            let name = name_of(path.strip_suffix(".rs")?.trim_end_matches("/mod"));
            (!listed("lib main build", name) && !name.contains('-')).then(|| format!("{name}::"))
        };
        let modules = few(self.changed.iter().filter_map(module))?;
        Some(arguments.and(["--".to_owned()].into_iter().chain(modules)))
    }

    /// The nearest folder with this manifest, at or above `path` and below `dir`.
    fn package_of<'a>(&self, path: &'a Path, manifest: &str) -> Option<&'a Path> {
        let mut above = path.ancestors().filter(|folder| !folder.as_os_str().is_empty());
        above.find(|folder| self.dir.join(folder).join(manifest).is_file())
    }

    /// None if there is no evidence, or the pick would be most of the suite.
    fn test_files(
        &self,
        conventions: &TestConventions,
        is_run: impl Fn(&str) -> bool,
    ) -> Option<Vec<String>> {
        let walk = ignore::WalkBuilder::new(&self.dir)
            .require_git(false)
            .filter_entry(|it| !Leftover::is_installed(it.file_name()) && it.file_name() != "venv")
            .build();
        let paths = walk.take(MOST_ENTRIES).flatten().map(|it| fs::relative(it.path(), &self.dir));
        let is_safe =
            |path: &str| !path.starts_with(['-', '@']) && !self.never_alone.contains(path);
        let tests: Vec<String> =
            paths.filter(|it| (conventions.is_test)(it) && is_safe(it) && is_run(it)).collect();

        let is_source = |path: &&String| {
            let extension = path.rsplit('.').next().unwrap_or_default();
            conventions.extensions.contains(&extension) && !(conventions.is_test)(path)
        };
        let touched =
            tests.iter().filter(|it| self.changed.contains(it) || self.failed.contains(*it));
        let mut picked: Vec<&String> = touched.collect();
        let mut unnamed = Vec::new();
        for source in self.changed.iter().filter(is_source) {
            let named =
                nearest(tests.iter().filter(|it| subject_of(it) == subject_of(source)), source);
            if named.is_empty() {
                unnamed.push(source);
            }
            picked.extend(named);
        }
        picked.extend(self.likely_users(&tests, &unnamed, conventions));
        let mut seen = BTreeSet::new();
        picked.retain(|path| seen.len() < MOST_PICKED && seen.insert(*path));
        (!picked.is_empty() && picked.len() * 2 <= tests.len())
            .then(|| seen.into_iter().cloned().collect())
    }

    /// For sources with no test of their own name: the tests that import them, the nearest first,
    /// or else those that are nearest.
    fn likely_users<'a>(
        &self,
        tests: &'a [String],
        sources: &[&String],
        conventions: &TestConventions,
    ) -> Vec<&'a String> {
        let names: Vec<String> = sources.iter().map(|it| regex::escape(module_of(it))).collect();
        let import = Regex::new(&conventions.import.replace("{}", &names.join("|")));
        let (Ok(import), [source, ..]) = (import, sources) else { return Vec::new() };
        let imports = |test: &&String| {
            let bytes = fs::read_bounded(&self.dir.join(test), LARGEST_TEST).unwrap_or_default();
            import.is_match(&fs::decode(&bytes))
        };
        let mut users: Vec<&String> = tests.iter().take(MOST_READ).filter(imports).collect();
        users.sort_by_key(|test| std::cmp::Reverse(closeness(test, source)));
        if users.is_empty() {
            users = nearest(tests.iter(), source);
            users.retain(|test| closeness(test, source) > 0);
        }
        users
    }
}

fn few(names: impl Iterator<Item = String>) -> Option<BTreeSet<String>> {
    Some(names.collect::<BTreeSet<_>>()).filter(|names| (1..=MOST_PICKED).contains(&names.len()))
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The name that a file is imported by: its folder's, if it is that folder's entry point.
fn module_of(path: &str) -> &str {
    let mut stems = path.rsplit('/').map(|name| name.split('.').next().unwrap_or(name));
    stems.find(|stem| !matches!(*stem, "index" | "__init__" | "__tests__")).unwrap_or(path)
}

/// What a source and its test have in common: `cart` for `_cart.py` and `test_cart.py`.
fn subject_of(path: &str) -> String {
    let name = module_of(path).trim_start_matches("test_").trim_end_matches("_test");
    name.replace(['_', '-'], "").to_lowercase()
}

/// How many of the source's folders the test's path has too, as a mirror under `tests` does.
fn closeness(test: &str, source: &str) -> usize {
    let folders: BTreeSet<&str> = test.rsplit('/').skip(1).collect();
    source.rsplit('/').skip(1).filter(|folder| folders.contains(folder)).count()
}

/// The closest tests, and of those the ones with the fewest other folders.
fn nearest<'a>(tests: impl Iterator<Item = &'a String> + Clone, source: &str) -> Vec<&'a String> {
    let rank = |test: &str| (closeness(test, source), std::cmp::Reverse(test.matches('/').count()));
    let best = tests.clone().map(|test| rank(test)).max();
    tests.filter(|test| Some(rank(test)) == best).collect()
}
