//! The agent's command line: where it runs a gate's commands, and what is known of their end.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use super::same;
use super::statuses::{Statuses, Words};
use crate::base::model::text::pattern;
use crate::base::model::{ShellCall, ShellKind};
use crate::base::shell::{
    self, Footprint, Separator, SimpleCommand, TypedWord, is_assignment, joined, listed, reach,
};
use crate::project::config::Gate;
use crate::project::environment::Environment;
use crate::project::gate_environment;
use crate::project::tasks::{ExactCommand, ExactReader, Surroundings};

const FILTERS: &str = "tail head cat tee sort wc grep egrep rg sed awk cut uniq tr jq";

pub struct AgentLine<'a> {
    root: &'a Path,
    typed: Vec<SimpleCommand>,
    /// All that it runs but the filters, each with the place of the typed command that starts it.
    commands: Vec<(usize, ExactCommand)>,
    filters: Vec<(usize, ExactCommand)>,
}

/// The part of a line that is a gate.
pub struct GatePart {
    /// The places of the typed commands that start it.
    typed: BTreeSet<usize>,
    /// An earlier command may have taken time, or changed a file.
    pub is_preceded: bool,
    /// The same of a later one.
    pub is_followed: bool,
}

impl<'a> AgentLine<'a> {
    /// The error says why nothing in the call can count.
    pub fn read(call: &ShellCall, cwd: &Path, root: &'a Path) -> Result<Self, &'static str> {
        if call.in_background || call.kind != ShellKind::Posix {
            return Err("it runs in the background, or in PowerShell");
        }
        let typed = shell::split(&call.command).ok_or("it cannot be read")?;
        let (mut reader, mut shell) = (ExactReader::new(root), Surroundings::at(cwd));
        let (mut commands, mut filters) = (Vec::new(), Vec::new());
        for (at, command) in typed.iter().enumerate() {
            let (program, before) = (&command.words[0].text, typed[..at].last().map(|it| it.then));
            if command.is_nested || matches!(command.then, Separator::Or | Separator::Background) {
                return Err("it has `||`, `&`, a condition, a loop or brackets");
            } else if listed("type which whence command", program) {
                return Err("it asks the shell about a program");
            } else if before == Some(Separator::Pipe) {
                listed(FILTERS, program).then_some(()).ok_or("it pipes to more than a filter")?;
                filters.extend(reader.command(command, &mut shell).into_iter().map(|it| (at, it)));
                continue;
            }
            let earlier = shell.clone();
            commands.extend(reader.command(command, &mut shell).into_iter().map(|it| (at, it)));
            let may_be_skipped = before == Some(Separator::And)
                && typed[at..].iter().any(|it| it.then == Separator::Sequence);
            if shell != earlier && (may_be_skipped || command.then == Separator::Pipe) {
                shell.setup.push("a change that may not be made".to_owned());
            }
        }
        Ok(Self { root, typed, commands, filters })
    }

    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.commands.iter().map(|(_, command)| &*command.within.dir)
    }

    /// The last run of the gate in the line. The error says why there is none.
    pub fn part_for(&self, gate: &Gate) -> Result<GatePart, String> {
        let own = ExactReader::new(self.root).line(&gate.run, &Surroundings::at(&gate.dir));
        let own =
            own.filter(|it| !it.is_empty()).ok_or("the gate is not commands joined by `&&`")?;
        let mut cause = None;
        for start in (0..(self.commands.len() + 1).saturating_sub(own.len())).rev() {
            let place = start..start + own.len();
            let pairs = self.commands[place.clone()].iter().zip(&own);
            let pairs =
                Vec::from_iter(pairs.map(|((_, it), own)| (same::without_uv(it, own), own)));
            if same::is_namesake(&pairs[0].0, &own[0]) {
                match self.compare(&pairs, gate).and_then(|()| self.part_at(place)) {
                    Ok(part) => return Ok(part),
                    Err(why) => cause.get_or_insert(why),
                };
            }
        }
        Err(cause.unwrap_or_else(|| {
            let lines = Vec::from_iter(own.iter().map(|it| joined(&it.words)));
            format!("it is not certain to run `{}`", lines.join(" && "))
        }))
    }

    fn compare(&self, pairs: &[(ExactCommand, &ExactCommand)], gate: &Gate) -> Result<(), String> {
        pairs.iter().try_for_each(|(agents, gates)| same::as_written(agents, gates))?;
        if !gate.after.is_empty() {
            return Err("it may lack what the gates in `after` build".to_owned());
        }
        let environment = gate_environment(self.root, &gate.dir, &gate.run);
        let as_run = |(agents, gates): &_| same::as_run((agents, *gates), &environment, self.root);
        pairs.iter().try_for_each(|pair: &(ExactCommand, &ExactCommand)| as_run(pair))
    }

    fn part_at(&self, place: Range<usize>) -> Result<GatePart, String> {
        let (before, after) = (&self.commands[..place.start], &self.commands[place.end..]);
        let typed: BTreeSet<usize> = self.commands[place].iter().map(|(at, _)| *at).collect();
        for (at, command) in before.iter().filter(|(at, _)| !typed.contains(at)) {
            let Some(program) = self.words(*at).first().map(|it| it.text.clone()) else { continue };
            let shell = Environment::of_agent(self.root, &command.within.dir, false);
            let is_activated =
                command.within.python.as_ref().is_some_and(|it| it.join(&program).exists());
            if !program.contains('/') && !is_activated && shell.find(&program).is_none() {
                return Err(format!("{program} may be a function that changes the shell"));
            }
        }
        let [first, last] = [typed.first(), typed.last()].map(|it| it.copied().unwrap_or_default());
        let next = (last..self.typed.len()).find(|at| self.typed[*at].then != Separator::Pipe);
        let acting = |commands: &[(usize, ExactCommand)], pipes: Range<usize>| {
            let filters = self.filters.iter().filter(|(at, _)| pipes.contains(at));
            Vec::from_iter(commands.iter().chain(filters).filter_map(|(_, it)| effect(it)))
        };
        let earlier = acting(before, 0..first);
        let is_followed = !acting(after, next.unwrap_or(last) + 1..self.typed.len()).is_empty();
        if is_followed && earlier.contains(&Effect::Prepares) {
            return Err("a later command may undo what an earlier one changed for it".to_owned());
        }
        let is_preceded = !earlier.is_empty();
        Ok(GatePart { typed, is_preceded, is_followed })
    }

    /// From the word that the shell looks up.
    fn words(&self, at: usize) -> &[TypedWord] {
        let words = &self.typed[at].words;
        &words
            [words.iter().take_while(|it| is_assignment(&it.typed) || it.typed == "time").count()..]
    }

    /// `None` if only the shell knows them.
    fn exact_words(&self, at: usize) -> Option<Words> {
        let words = self.words(at);
        (!words.is_empty() && words.iter().all(TypedWord::is_literal))
            .then(|| words.iter().map(|it| it.text.clone()).collect())
    }

    /// The first filter after this command that may leave before the end, as `head` does.
    fn impatient_reader(&self, at: usize) -> Option<usize> {
        let readers =
            (at + 1..self.typed.len()).take_while(|it| self.typed[it - 1].then == Separator::Pipe);
        for reader in readers {
            let words = &self.typed[reader].words;
            let is_harmless = |word: &TypedWord| {
                let letters = word.text.strip_prefix('-').unwrap_or_default();
                letters.chars().all(|it| "ABCEFcinovw".contains(it) || it.is_ascii_digit())
            };
            let operands = words[1..]
                .iter()
                .filter(|it| !it.text.starts_with('-') && it.text.parse::<u32>().is_err());
            match (&*words[0].text, operands.count()) {
                ("tail", 0) if pattern!(r"^tail( -n? ?[1-9]\d*)?$").is_match(&joined(words)) => {
                    return None;
                }
                ("sort" | "wc", 0) => return None,
                ("cat", 0) | ("tee", _) => {}
                ("grep" | "egrep", 1) if words[1..].iter().all(is_harmless) => {}
                _ => return Some(reader),
            }
        }
        None
    }

    /// The commands whose ends the shell should note.
    pub fn to_note(&self, part: &GatePart) -> impl Iterator<Item = Words> {
        let with_reader = |at: &usize| [Some(*at), self.impatient_reader(*at)];
        part.typed.iter().flat_map(with_reader).flatten().filter_map(|at| self.exact_words(at))
    }

    /// Whether the part has passed if the whole call has.
    pub fn shows_status_of(&self, part: &GatePart) -> bool {
        part.typed.iter().all(|at| self.shows_status(*at))
    }

    fn shows_status(&self, at: usize) -> bool {
        let first = joined(&self.typed[0].words);
        let fails_in_pipes = first.starts_with("set -") && first.ends_with("o pipefail");
        (self.typed[at].then != Separator::Pipe
            || fails_in_pipes && self.impatient_reader(at).is_none())
            && self.typed[at..].iter().all(|it| it.then != Separator::Sequence)
    }

    /// Whether the part passed. The error says why that is not known.
    pub fn has_passed(
        &self,
        part: &GatePart,
        statuses: &Statuses,
        call_succeeded: Option<bool>,
    ) -> Result<bool, String> {
        for at in part.typed.iter().copied() {
            let program = self.words(at).first().map_or("", |it| &it.text);
            if statuses.is_replaced(program) {
                return Err(format!("{program} is an alias or a function in the agent's shell"));
            }
            let is_cut_off = |ended: usize| {
                let reader = self.impatient_reader(at);
                reader
                    .is_some_and(|it| self.noted(it, statuses).is_none_or(|(left, _)| left < ended))
            };
            let passed = match self.noted(at, statuses) {
                Some((ended, true)) if is_cut_off(ended) => Err("a pipe may have cut it off"),
                Some((_, passed)) => Ok(passed),
                None => (call_succeeded.filter(|_| self.shows_status(at)))
                    .ok_or("its exit status is not known"),
            };
            if !passed? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Equal commands are told apart by their order, so all of them must have run.
    fn noted(&self, at: usize, statuses: &Statuses) -> Option<(usize, bool)> {
        let words = self.exact_words(at)?;
        let may_be_equal = |other: &usize| {
            let is_namesake = self.words(*other).first().is_some_and(|it| it.text == words[0]);
            is_namesake && self.exact_words(*other).is_none_or(|it| it == words)
        };
        let equal = Vec::from_iter((0..self.typed.len()).filter(may_be_equal));
        let runs = Some(statuses.of(&words)).filter(|runs| runs.len() == equal.len())?;
        Some(runs[equal.iter().position(|it| *it == at)?])
    }
}

#[derive(PartialEq)]
enum Effect {
    /// It writes no more than its own products, as a linter or a build does.
    Checks,
    Prepares,
}

/// `None` if it only reads.
fn effect(command: &ExactCommand) -> Option<Effect> {
    let ExactCommand { words, redirects, within } = command;
    let line = format!("{} {}", joined(words), redirects.join(" "));
    let Footprint { acts, authors, .. } =
        reach(&ShellCall { command: line, ..ShellCall::default() }, &within.dir);
    let writes = redirects.iter().any(|it| !it.ends_with("/dev/null"));
    let prepares = authors || writes || listed("git gh tee mkdir rmdir chmod", &words[0].text);
    acts.then_some(if prepares { Effect::Prepares } else { Effect::Checks })
}
