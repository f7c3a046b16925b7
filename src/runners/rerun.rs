//! Writes the shell line that runs only the failing tests.

use std::collections::HashSet;
use std::path::Path;

use super::arguments::Word;
use super::call::{self, Call, Via};
use super::readers::Runner;
use super::run::{Failure, Run};
use crate::sys::{fs, programs};

/// How many bytes the choice of tests may add to the gate's own line.
const MOST_ADDED: usize = 400;

/// A shell line, for the gate's folder, that runs only failing tests.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Rerun {
    pub command: String,
    /// It runs them just as the gate does, so a test that fails in it shows that the gate fails.
    /// Its exit code alone does not: a runner also fails when a test it is asked for is gone.
    pub faithful: bool,
    /// False if only some of the failures could be named.
    pub is_all: bool,
}

impl Rerun {
    /// For a shell in `root`, which unlike the gate in `dir` has no `.venv` or the like on `PATH`.
    pub fn for_root(&self, dir: &Path, root: &Path) -> String {
        let command = self.with_local_programs(dir, root).unwrap_or_else(|| self.command.clone());
        if dir == root {
            return command;
        }
        let folder = fs::relative(dir, root);
        let folder = if folder.starts_with('-') { format!("./{folder}") } else { folder };
        format!("(cd {} && {command})", Word::literal(&folder).typed)
    }

    fn with_local_programs(&self, dir: &Path, root: &Path) -> Option<String> {
        let bins = programs::local_bins(dir, root);
        let mut commands = call::chain(&self.command)?;
        let mut has_moved = false;
        for words in &mut commands {
            let Some(program) = words.iter_mut().find(|word| !call::is_assignment(&word.text))
            else {
                continue;
            };
            has_moved |= program.text == "cd";
            let found = programs::find(&program.text, &bins, dir);
            let bin = found.as_deref().and_then(Path::parent);
            if let Some(bin) = bin.filter(|bin| bins.iter().any(|local| local == bin)) {
                let up = dir.ancestors().enumerate().find(|(_, above)| bin.starts_with(above));
                let bin = match up.filter(|_| !has_moved) {
                    Some((steps, above)) => "../".repeat(steps) + &fs::relative(bin, above),
                    None => bin.to_string_lossy().into_owned(),
                };
                *program = Word::literal(&format!("{bin}/{}", program.text));
            }
        }
        let commands: Vec<String> = commands.iter().map(|words| line(words)).collect();
        Some(commands.join(" &&").trim_start().to_owned())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Test,
    /// Every case of a test that has parameters, where the runner can say that.
    Function,
    /// The whole file, class or package.
    File,
}

/// What a runner is asked to select.
pub struct Wanted<'a> {
    pub failures: &'a [&'a Failure],
    pub precision: Precision,
    /// The arguments that the gate gives the runner.
    pub arguments: &'a [Word],
    /// They are in a package script, so more can be added but none taken away.
    pub in_script: bool,
}

impl Wanted<'_> {
    pub fn files(&self) -> Vec<&str> {
        distinct(self.failures.iter().map(|failure| failure.file.as_str()))
    }

    /// None if whole files are wanted, or a file failed as a whole.
    pub fn names(&self) -> Option<Vec<&str>> {
        let names = self.failures.iter().map(|failure| failure.name.as_str());
        (self.precision != Precision::File && !names.clone().any(str::is_empty))
            .then(|| distinct(names))
    }

    /// A regular expression for exactly those names, in Go's syntax and JavaScript's.
    pub fn name_pattern(&self) -> Option<String> {
        let names: Vec<String> = self.names()?.into_iter().map(escape).collect();
        Some(format!("^({})$", names.join("|")))
    }
}

pub fn distinct<'a>(items: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    items.filter(|item| !item.is_empty() && seen.insert(*item)).collect()
}

pub fn escape(text: &str) -> String {
    let escaped = |c: char| r"\^$.|?*+()[]{}".contains(c).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escaped).collect::<String>().replace('\n', r"\n")
}

/// Every failing test by name, or else their files, or else as many of the first as fit.
pub fn of(runner: &Runner, call: Option<&Call>, run: &Run, dir: &Path) -> Option<Rerun> {
    // These come from the output, which must not be able to pass the runner an option.
    let is_safe = |target: &str| !target.starts_with(['-', '@']);
    let failures = run.failures.iter().filter(|failure| {
        let target = if failure.file.is_empty() { &failure.name } else { &failure.file };
        // A runner that the gate does not show may have run in another folder.
        let is_here = || call.is_some() || !runner.names_files || dir.join(target).exists();
        !target.is_empty() && is_safe(target) && is_here()
    });
    let failures: Vec<&Failure> = failures.collect();
    let arguments = call.map_or(&[][..], |call| &call.step.words[call.arguments..]);
    let in_script = call.is_some_and(|call| matches!(call.step.via, Via::Script(_)));
    let counts = [failures.len()].into_iter().chain((1..failures.len().min(16)).rev());
    let precisions = [Precision::Test, Precision::Function, Precision::File];
    let mut choices = counts.flat_map(|count| precisions.map(|precision| (count, precision)));
    let (selected, is_all) = choices.find_map(|(count, precision)| {
        let failures = Some(&failures[..count]).filter(|failures| !failures.is_empty())?;
        let selected = (runner.select)(&Wanted { failures, precision, arguments, in_script })?;
        let fits = line(&selected).len() <= line(arguments).len() + MOST_ADDED;
        fits.then_some((selected, count == run.failures.len()))
    })?;

    let Some(Call { step, arguments: start, .. }) = call else {
        let command = format!("{}{}", runner.usual_command, line(&selected));
        return Some(Rerun { command, faithful: false, is_all });
    };
    let program = line(&step.words[..*start]);
    let (program, words, faithful) = match (&step.via, selected.strip_prefix(arguments)) {
        (Via::Line, _) => (program.trim_start(), &selected[..], true),
        (Via::Script(command), Some(added)) => (command.as_str(), added, true),
        // Outside its script, a program in `node_modules` is not on `PATH`.
        _ if runner.usual_command.starts_with("npx ") => (runner.usual_command, &*selected, false),
        _ => (program.trim_start(), &selected[..], false),
    };
    Some(Rerun { command: format!("{}{program}{}", step.before, line(words)), faithful, is_all })
}

/// Each word after a space.
fn line(words: &[Word]) -> String {
    words.iter().flat_map(|word| [" ", &word.typed]).collect()
}
