//! Finds the step of a gate that starts a runner.

use super::runner::Runner;
use crate::base::model::text::pattern;
use crate::base::shell::{self, TypedWord, joined};
use crate::project::tasks::{GateStep, Via};

pub struct Invocation<'a> {
    pub step: &'a GateStep,
    /// The runner's program, without its folder, and its subcommand.
    pub command: String,
    /// Where the runner's own arguments begin among the step's words.
    start: usize,
}

/// A shell line for the gate's folder.
pub struct RunnerLine {
    pub command: String,
    /// It starts the runner just as the gate does.
    pub faithful: bool,
}

impl<'a> Invocation<'a> {
    /// None if no step starts the runner, or several do and the output could be from either.
    pub fn find(steps: &'a [GateStep], runner: &Runner) -> Option<Self> {
        only(steps.iter().filter_map(|step| {
            // The script may be the runner, as in `python manage.py test`.
            let started = shell::launched_with_script(&step.words, "python*").into_iter();
            let mut here = started.filter(|it| !it.is_elsewhere);
            here.find_map(|it| Self::at(step, it.program, it.arguments, runner))
        }))
    }

    fn at(step: &'a GateStep, program: String, start: usize, runner: &Runner) -> Option<Self> {
        let rest: Vec<&str> = step.words[start..].iter().map(|word| &*word.text).collect();
        let subcommand = &rest[..runner.starts(&program, &rest)?];
        let command = [&[&*program], subcommand].concat().join(" ");
        Some(Self { step, command, start: start + subcommand.len() })
    }

    pub fn arguments(&self) -> &'a [TypedWord] {
        &self.step.words[self.start..]
    }

    pub fn is_in_script(&self) -> bool {
        matches!(self.step.via, Via::Script(_))
    }

    /// The gate's line up to this runner, with other arguments and perhaps another program.
    pub fn with(&self, arguments: &[TypedWord], stand_in: Option<&str>) -> Option<RunnerLine> {
        let mut program = self.step.words[..self.start].to_vec();
        if let Some(stand_in) = stand_in {
            *program.last_mut()? = TypedWord::literal(stand_in);
        }
        let added = arguments.strip_prefix(self.arguments()).filter(|_| stand_in.is_none());
        let (program, words, faithful) = match (&self.step.via, added) {
            (Via::NeedsVariables, _) => return None,
            (Via::Line | Via::Recipe, _) => (joined(&program), arguments, stand_in.is_none()),
            (Via::Script(command), Some(added)) => (command.clone(), added, true),
            // Only the package manager sets these.
            _ if joined(&self.step.words).contains("$npm_") => return None,
            _ => (joined(&program), arguments, false),
        };
        let command = format!("{}{program} {}", self.step.before, joined(words));
        Some(RunnerLine { command: command.trim_end().to_owned(), faithful })
    }

    /// Whether one of these flags is given, also as in `-vf` or in a variable such as `GOFLAGS`.
    pub fn mentions(&self, flags: &[&str]) -> bool {
        let parts = self.step.words.iter().flat_map(|word| word.text.split(['=', ' ']));
        let is_in_cluster = |part: &str, flag: &str| {
            flag.len() == 2 && pattern!("^-[a-z]{2,4}$").is_match(part) && part.contains(&flag[1..])
        };
        let inherited = std::env::var("GOFLAGS").unwrap_or_default();
        parts
            .chain(inherited.split(['=', ' ']))
            .chain(self.step.before.split(['=', ' ', '"', '\'']))
            .any(|part| flags.iter().any(|flag| part == *flag || is_in_cluster(part, flag)))
    }
}

fn only<T>(mut all: impl Iterator<Item = T>) -> Option<T> {
    all.next().filter(|_| all.next().is_none())
}
