//! Writes the shell line that runs only the failing tests. Where that might not work, it is the
//! gate's own line.

mod powershell;

use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use super::invocation::{Invocation, RunnerLine};
use super::readers::pytest;
use super::run::{TestFailure, TestRun};
use super::runner::Runner;
use super::selection::{Precision, Wanted};
use crate::base::shell::{self, TypedWord, joined};
use crate::base::sys::process::has_sh;
use crate::base::sys::{fs, paths};
use crate::project::environment::Environment;
use crate::project::gate_environment;
use crate::project::tasks::{self, GateStep};

/// How many bytes the choice of tests may add to the gate's own line.
const MOST_ADDED: usize = 400;

/// A shell line, for the gate's folder, that runs only failing tests.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rerun {
    pub command: String,
    /// It runs them just as the gate does, so a test that fails in it shows that the gate fails.
    /// Its exit code alone does not: a runner also fails when a test it is asked for is gone.
    pub faithful: bool,
    /// False if only some of the failures could be named.
    pub is_all: bool,
}

impl Rerun {
    pub(super) fn whole(gate: &str) -> Self {
        Self { command: gate.to_owned(), faithful: false, is_all: true }
    }

    /// From a line for a package's folder to one for its workspace, whose tool may set up more.
    pub(super) fn in_package(self, package: &Path, workspace: &Path) -> Self {
        Self { command: in_folder(&self.command, package, workspace), faithful: false, ..self }
    }

    /// For a shell in `root`, which unlike the gate in `dir` has no `.venv` or the like on `PATH`. On
    /// Windows that is Git Bash or PowerShell, by the client, and each gets its line if they differ.
    pub fn for_root(&self, dir: &Path, root: &Path) -> String {
        let command = self.with_local_programs(dir, root).unwrap_or_else(|| self.command.clone());
        // A recipe or a script looks for its programs by itself.
        let environment = gate_environment(root, dir, &command);
        let bins: Vec<_> = environment.bins().iter().map(|bin| seen_from(bin, dir, root)).collect();
        let batch_extension = |entered: &[String], program: &str| {
            let here = entered.iter().fold(dir.to_owned(), |here, folder| here.join(folder));
            let found = Environment::at(root, &fs::resolve(&here)).find(program)?;
            let extension = format!(".{}", found.extension()?.to_str()?.to_lowercase());
            let missing =
                if program.to_lowercase().ends_with(&extension) { "" } else { &extension };
            shell::listed(".cmd .bat", &extension).then(|| missing.to_owned())
        };
        let folder = (dir != root).then(|| fs::relative(dir, root));
        let for_powershell = cfg!(windows)
            .then(|| powershell::translated(&command, folder.as_deref(), &bins, &batch_extension));
        let for_sh = in_folder(&with_path(&command, &bins), dir, root);
        match for_powershell.flatten().filter(|line| *line != for_sh) {
            Some(line) if has_sh() => format!("{for_sh}\nIn PowerShell: {line}"),
            line => line.unwrap_or(for_sh),
        }
    }

    fn with_local_programs(&self, dir: &Path, root: &Path) -> Option<String> {
        let (mut here, mut commands) = (dir.to_owned(), Vec::new());
        for mut link in tasks::chain(&self.command)? {
            if let [cd, folder] = &link.words[..]
                && cd.text == "cd"
            {
                here = fs::resolve(&here.join(&folder.text));
            }
            let environment = Environment::at(root, &here);
            for launched in shell::launched(&link.words) {
                let word = &mut link.words[launched.arguments.checked_sub(1)?];
                let found = environment.find(&word.text).filter(|_| !word.text.contains('/'));
                let Some(program) = found.filter(|it| environment.owns(it)) else { break };
                // cmd.exe would read the arguments again, so `jest.cmd` is left to each shell's line.
                let script =
                    Some(program.with_extension("")).filter(|it| cfg!(windows) && it.is_file());
                *word = TypedWord::literal(&seen_from(
                    script.as_ref().unwrap_or(&program),
                    &here,
                    root,
                ));
                // Unlike a Python or a manager, `cross-env` finds the next program only on `PATH`.
                if !program.components().any(|it| it == Component::Normal("node_modules".as_ref()))
                {
                    break;
                }
            }
            commands.push(joined(&link.words));
        }
        Some(commands.join(" && "))
    }
}

fn with_path(command: &str, bins: &[String]) -> String {
    let folder = |bin: &String| {
        let start = if Path::new(bin).is_absolute() { "" } else { "\"$PWD\"/" };
        format!("{start}{}:", TypedWord::literal(&paths::for_sh(bin)).typed)
    };
    let path: String = bins.iter().map(folder).collect();
    match shell::split(command).as_deref() {
        _ if path.is_empty() => command.to_owned(),
        Some([only]) if !only.is_nested => format!("PATH={path}\"$PATH\" {command}"),
        _ => format!("(PATH={path}\"$PATH\"; {command})"),
    }
}

/// A relative path within the project, since the same command must work in any of its checkouts.
fn seen_from(program: &Path, dir: &Path, root: &Path) -> String {
    match fs::upward(dir, root).enumerate().find(|(_, above)| program.starts_with(above)) {
        Some((steps, above)) => "../".repeat(steps) + &fs::relative(program, above),
        None => program.to_string_lossy().into_owned(),
    }
}

fn in_folder(command: &str, dir: &Path, from: &Path) -> String {
    if dir == from {
        return command.to_owned();
    }
    let folder = fs::relative(dir, from);
    let folder = if folder.starts_with('-') { format!("./{folder}") } else { folder };
    format!("(cd {} && {command})", TypedWord::literal(&folder).typed)
}

/// The gate in which tests failed.
pub struct FailedGate<'a> {
    pub command: &'a str,
    pub dir: &'a Path,
    pub steps: &'a [GateStep],
    pub console: &'a str,
}

impl FailedGate<'_> {
    pub fn rerun(&self, runner: &Runner, run: &TestRun) -> Option<Rerun> {
        Invocation::find(self.steps, runner)
            .and_then(|invocation| self.selecting(runner, &invocation, run))
            .or_else(|| (runner.name == "pytest").then(|| self.through_pytest_options(run))?)
    }

    /// Every failing test by name, or else their files, or else as many of the first as fit.
    fn selecting(&self, runner: &Runner, found: &Invocation, run: &TestRun) -> Option<Rerun> {
        // These come from the output, which must not be able to pass the runner an option.
        let is_safe = |failure: &&TestFailure| {
            let target = if failure.file.is_empty() { &failure.name } else { &failure.file };
            !target.is_empty() && !target.starts_with(['-', '@'])
        };
        let failures: Vec<&TestFailure> = run.failures.iter().filter(is_safe).collect();
        let (command, arguments) = (&*found.command, found.arguments());
        let counts = [failures.len()].into_iter().chain((1..failures.len().min(16)).rev());
        let precisions = [Precision::Test, Precision::Function, Precision::File];
        let mut choices = counts.flat_map(|count| precisions.map(|precision| (count, precision)));
        let (selected, is_all) = choices.find_map(|(count, precision)| {
            let failures = Some(&failures[..count]).filter(|failures| !failures.is_empty())?;
            let in_script = found.is_in_script();
            let wanted = Wanted { failures, precision, command, arguments, in_script };
            let selected = runner.select(&wanted, self.console)?;
            let fits = joined(&selected).len() < joined(arguments).len() + MOST_ADDED;
            fits.then_some((selected, count == run.failures.len()))
        })?;
        let RunnerLine { command, faithful } = found.with(&selected, runner.stand_in(command))?;
        Some(Rerun { command, faithful: faithful && selected != arguments, is_all })
    }

    /// The gate itself, which sets up whatever its tests need, with a filter for pytest.
    fn through_pytest_options(&self, run: &TestRun) -> Option<Rerun> {
        let option = pytest::filter_option(&run.failures).filter(|it| it.len() < MOST_ADDED)?;
        let command = pytest::with_options(self.command, self.dir, &option)?;
        Some(Rerun { command, faithful: false, is_all: true })
    }
}
