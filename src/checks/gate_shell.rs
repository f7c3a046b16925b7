//! Runs one shell line of a gate, in the project's environment, and reads its results.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::gate_log::GateLog;
use super::latest::RightToRun;
use super::outcome::{Failure, Outcome};
use crate::config::Gate;
use crate::environment::Environment;
use crate::model::Deadline;
use crate::model::text::tail;
use crate::plan::Project;
use crate::plan::propose::unmet_need;
use crate::runners::{self, Recording};
use crate::secrets::Mask;
use crate::shell::{self, Joint};
use crate::sys::process::{Exit, Job};
use crate::sys::shutdown;

/// What a shell reports for a command whose reader has left, as `head` and `grep -q` do.
const BROKEN_PIPE: Exit = Exit::Code(128 + 13);
const ENDING_KEPT: usize = 6_000;

pub struct GateShell<'a> {
    pub gate: &'a Gate,
    /// The work tree or checkout that the gate's folder is in.
    pub root: &'a Path,
    pub mask: Mask,
    pub cancelled: Arc<AtomicBool>,
    pub claim: Option<&'a RightToRun>,
}

impl GateShell<'_> {
    /// `line` is the gate's own, or one that runs some of its tests.
    pub fn run(&self, line: &str, deadline: Deadline) -> Outcome {
        let Gate { dir, report, .. } = self.gate;
        let (mut is_strict, mut is_bare) = (has_plain_pipe(line), false);
        // Neither a pipe that was closed on purpose nor a recorder may make a gate fail.
        loop {
            let start = if is_bare { Recording::bare } else { Recording::start };
            let (exit, outcome) = self.once(start(line, dir, report), is_strict, deadline);
            match outcome.failure() {
                Some(_) if is_strict && exit == Some(BROKEN_PIPE) => is_strict = false,
                Some(failure) if failure.results.disturbed && !is_bare => is_bare = true,
                _ => return outcome,
            }
        }
    }

    fn once(
        &self,
        recording: Recording,
        is_strict: bool,
        deadline: Deadline,
    ) -> (Option<Exit>, Outcome) {
        let (gate, limit) = (self.gate, deadline.remaining());
        let (transcript, log) = GateLog::create(&gate.name, self.mask.clone());
        log.iter().for_each(|log| shutdown::remove_on_exit(log));
        self.claim.iter().for_each(|claim| claim.announce(log.as_deref()));
        let shell = if is_strict { Job::shell_failing_in_pipes } else { Job::shell };
        let job = Environment::at(self.root, &gate.dir).apply(shell(recording.line(), &gate.dir));
        let job = recording.apply(job).merged_into(transcript).cancelled_by(self.cancelled.clone());
        let ran = match job.run(deadline) {
            Ok(ran) => ran,
            Err(error) => {
                let cause = format!("the shell could not be started: {error}");
                return (None, Outcome::NotRun { cause });
            }
        };
        let (exit, output) = (ran.exit, self.mask.apply(&ran.stdout.text()).into_owned());
        let mut results = recording.finish(&output, exit == Exit::Code(0));
        results.map_text(|text| self.mask.apply(text).into_owned());
        let kept_log = || log.clone().inspect(|log| shutdown::forget(log));
        let need = || unmet_need(&Project::around(self.root), &gate.dir, &gate.run);
        let outcome = match exit {
            Exit::Code(0) => Outcome::Passed { summary: results.summary() },
            Exit::TimedOut if self.cancelled.load(Ordering::Relaxed) => Outcome::Unfinished,
            Exit::TimedOut => Outcome::TimedOut {
                limit,
                ending: runners::ending(&output, ENDING_KEPT),
                log: kept_log(),
            },
            // The shell's codes for a program that is missing or not executable.
            Exit::Code(126 | 127) => {
                // It comes with a line that is pasted from a web page, and cannot be seen.
                let has_odd_space = gate.run.contains('\u{a0}');
                let hint = if has_odd_space { "; its `run` has a no-break space" } else { "" };
                let need = need().map(|need| need + "\n").unwrap_or_default();
                let cause = format!("{need}{exit}: {}{hint}", tail(&output, 600).trim());
                Outcome::NotRun { cause }
            }
            _ => {
                let (exit, log) = (exit.to_string(), kept_log());
                let need = results.failed.is_empty().then(need).flatten();
                Outcome::Failed(Box::new(Failure { exit, need, results, log, part: None }))
            }
        };
        if !matches!(outcome, Outcome::Failed(_) | Outcome::TimedOut { .. }) {
            let _ = log.map(std::fs::remove_file);
        }
        (Some(exit), outcome)
    }
}

/// Whether the line has a pipe whose failure is the line's. In one that is negated or is a
/// condition, an early failure would turn into success.
pub fn has_plain_pipe(line: &str) -> bool {
    let is_plain_pipe = |part: &str| {
        let first = part.split_whitespace().next().unwrap_or_default();
        part.contains('|') && !["!", "if", "elif", "while", "until"].contains(&first)
    };
    line.replace("||", ";").replace("&&", ";").split([';', '\n']).any(is_plain_pipe)
        && shell::split(line).is_none_or(|all| all.iter().any(|it| it.then == Joint::Pipe))
}
