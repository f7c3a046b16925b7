//! Runs one shell line of a gate as the person would, and reads its results. Every such run waits
//! for its turn in the queue, and goes into the log.

use std::path::Path;
use std::time::Duration;

use super::check::Check;
use super::context::RunContext;
use super::gate_log::GateLog;
use super::hook_runner;
use super::latest::{self, Latest};
use super::needs::{stale_lockfile, unmet_need};
use super::outcome::{Failure, Outcome};
use super::partial;
use super::pipes::{self, CUT_OFF, GateLine};
use super::queue::{Need, Request, Turn};
use super::run::{self, Claim};
use super::runners::{self, ExpectedReports};
use crate::base::model::text::tail;
use crate::base::model::{Deadline, Moment};
use crate::base::state::log;
use crate::base::sys::fs::{digest, path_bytes, relative};
use crate::base::sys::process::{Cancelled, Exit, Job};
use crate::base::sys::shutdown;
use crate::project::config::Gate;
use crate::project::secrets::Mask;
use crate::project::{Project, gate_environment};

const ENDING_KEPT: usize = 6_000;

#[derive(Clone, Copy)]
pub struct GateShell<'a> {
    pub context: &'a RunContext<'a>,
    pub check: &'a Check,
    /// The check's gate, with its folder in `root`.
    pub gate: &'a Gate,
    /// The work tree or checkout that the gate's folder is in.
    pub root: &'a Path,
    /// No run starts once this holds. One that has started goes on, unless the gate is isolated.
    pub is_unwanted: Cancelled<'a>,
    pub claim: Option<&'a Claim>,
}

pub struct ShellRun {
    pub outcome: Outcome,
    /// When the command started, which is after any wait in the queue.
    pub began: Moment,
    /// Another gate of the repository ran meanwhile.
    pub ran_beside_others: bool,
}

impl GateShell<'_> {
    /// `line` is the gate's own, or one that runs some of its tests. Only an isolated gate is held to
    /// `limit`: any other is ended by nothing but its timeout.
    pub fn run(&self, line: &str, limit: Duration) -> ShellRun {
        self.run_in_place_of(line, line, limit)
    }

    /// The same for a `line` that is `plain` with options of ours. The command that reruns its failures
    /// is made from `plain`.
    pub fn run_in_place_of(&self, plain: &str, line: &str, limit: Duration) -> ShellRun {
        match self.take_turn(Need::Gate, &|| self.is_no_longer_wanted()) {
            Ok(turn) => self.in_turn(&turn, plain, line, limit),
            Err(outcome) => {
                if !matches!(outcome, Outcome::Unfinished) {
                    self.log_entry(line)(outcome.word());
                }
                ShellRun { outcome, began: Moment::now(), ran_beside_others: false }
            }
        }
    }

    /// The same while no other gate of the repository runs. `None` if they do not end within `wait`.
    pub fn run_alone(&self, line: &str, wait: Duration) -> Option<ShellRun> {
        let until = Deadline::after(wait);
        let gives_up = || until.has_passed() || self.is_no_longer_wanted();
        let turn = self.take_turn(Need::GateAlone, &gives_up).ok()?;
        Some(self.in_turn(&turn, line, line, Duration::MAX))
    }

    fn in_turn(&self, turn: &Turn, plain: &str, line: &str, limit: Duration) -> ShellRun {
        let began = Moment::now();
        let outcome = self.logged(plain, line, limit);
        let ran_beside_others = outcome.failure().is_some() && turn.ran_beside_others();
        ShellRun { outcome, began, ran_beside_others }
    }

    fn is_no_longer_wanted(&self) -> bool {
        (self.is_unwanted)() || run::is_called_off()
    }

    /// The error says why it does not run.
    fn take_turn(&self, need: Need, gives_up: Cancelled) -> Result<Turn, Outcome> {
        let Self { gate, context, check, .. } = self;
        let folder = relative(&gate.dir, self.root);
        let not_run = |cause| Err(Outcome::NotRun { cause });
        if gate.run.trim().is_empty() {
            return not_run("it has no `run` in formatters.toml".to_owned());
        }
        if !gate.dir.is_dir() {
            return not_run(format!("its folder {folder} does not exist"));
        }
        let key = |kind: &str, name: &str| {
            digest([path_bytes(context.home.identity()), kind.as_bytes(), name.as_bytes()])
        };
        let request = Request {
            keys: gate.lock.iter().map(|name| key("named", name)).collect(),
            own_turn: (!gate.isolated).then(|| key(&format!("gate in {folder}"), &gate.name)),
            ..Request::of(check, need)
        };
        let turn = request.wait(context, gives_up)?;
        // A suite with side effects is not started only to be interrupted.
        let usual_time = || Latest::of(&context.home.root, &check.id)?.whole_time;
        let is_too_late = || usual_time() > Some(context.ends().remaining());
        match !gate.isolated && context.is_cut_short() && is_too_late() {
            true => Err(Outcome::CrowdedOut),
            false => Ok(turn),
        }
    }

    fn logged(&self, plain: &str, line: &str, limit: Duration) -> Outcome {
        if self.is_no_longer_wanted() {
            return Outcome::Unfinished;
        }
        let (entry, if_stopped) = (self.log_entry(line), self.log_entry(line));
        let _if_stopped = shutdown::if_stopped(move || if_stopped("interrupted"));
        let limit = if self.gate.isolated { limit } else { Duration::MAX };
        let timeout = self.gate.timeout.unwrap_or(Duration::MAX);
        let (own_end, ends) = (Deadline::after(timeout).within(limit), self.context.ends());
        let is_cut_short = ends < own_end && self.context.is_cut_short();
        let is_cancelled = || self.gate.isolated && self.is_no_longer_wanted();
        let outcome = match self.outcome_of(plain, line, own_end.min(ends), &is_cancelled) {
            Outcome::TimedOut { .. } if is_cut_short => Outcome::CrowdedOut,
            outcome => outcome,
        };
        let was_cancelled = matches!(outcome, Outcome::Unfinished | Outcome::CrowdedOut);
        entry(if was_cancelled { "cancelled" } else { outcome.word() });
        outcome
    }

    /// Logs a run that begins now, once it is given the word for its end.
    fn log_entry(&self, line: &str) -> impl FnOnce(&str) + Send + use<> {
        let is_earlier = self.root != self.context.project.root;
        let place = if is_earlier { " # on the code before the change" } else { "" };
        let subject = self.mask().apply(line).into_owned() + place;
        let (root, name) = (self.context.home.root.clone(), self.gate.name.clone());
        let began = Moment::now();
        move |outcome| {
            let (kind, elapsed) = (log::Kind::Gate, Some(began.elapsed()));
            log::record(&log::Entry {
                kind,
                root: &root,
                name: &name,
                subject: &subject,
                outcome,
                elapsed,
            });
        }
    }

    fn mask(&self) -> Mask {
        self.context.mask(&self.context.project.root.join(relative(&self.gate.dir, self.root)))
    }

    fn outcome_of(
        &self,
        plain: &str,
        line: &str,
        deadline: Deadline,
        is_cancelled: Cancelled,
    ) -> Outcome {
        let (gate, limit, mask) = (self.gate, deadline.remaining(), self.mask());
        let (transcript, log) = GateLog::create(&gate.name, mask.clone());
        log.iter().for_each(|log| shutdown::remove_on_exit(log));
        self.claim.iter().for_each(|claim| claim.announce(log.as_deref()));
        let job = match pipes::prepared(line) {
            GateLine::AsWritten => Job::shell(line, &gate.dir),
            GateLine::FailingInPipes(line) => Job::shell_failing_in_pipes(&line, &gate.dir),
        };
        // Some of a gate's tests get the environment of its whole line, so that they see the same.
        let job = gate_environment(self.root, &gate.dir, &gate.run).apply(job);
        let reports = ExpectedReports::before(plain, &gate.dir, &gate.report);
        let began = Moment::now();
        let ran = match job.run_as_gate(transcript, deadline, is_cancelled) {
            Ok(ran) => ran,
            Err(error) => {
                return Outcome::NotRun {
                    cause: format!("the shell could not be started: {error}"),
                };
            }
        };
        let (exit, output) = (ran.exit, mask.apply(&ran.stdout.text()).into_owned());
        let output = if gate.takes_files() { hook_runner::without_passes(&output) } else { output };
        let mut results = reports.results(&output, exit == Exit::Code(0));
        results.map_text(|text| mask.apply(text).into_owned());
        results.complete &= line == plain;
        if latest::is_slow(began.elapsed()) {
            partial::add_to_history(self.context.home, self.check, |it| it.note_output(&output));
        }
        let kept_log = || log.clone().inspect(|log| shutdown::forget(log));
        let need = || unmet_need(&Project::around(self.root), &gate.dir, &gate.run);
        let outcome = match exit {
            Exit::Code(0) => Outcome::Passed { summary: results.summary() },
            Exit::TimedOut if is_cancelled() => Outcome::Unfinished,
            Exit::TimedOut => Outcome::TimedOut {
                limit,
                ending: runners::ending(&output, ENDING_KEPT),
                log: kept_log(),
            },
            // The shell's codes for a program that is missing or not executable.
            Exit::Code(126 | 127) => {
                // A no-break space comes with a line that is pasted from a web page, and cannot be
                // seen.
                let has_odd_space = gate.run.contains('\u{a0}');
                let hint = if has_odd_space { "; its `run` has a no-break space" } else { "" };
                let need = need().map(|need| need + "\n").unwrap_or_default();
                let cause = format!("{need}{exit}: {}{hint}", tail(&output, 600).trim());
                Outcome::NotRun { cause }
            }
            Exit::Code(CUT_OFF) => Outcome::NotRun {
                cause: "a pipe cut it off before its end, as `head` and `grep -q` do".to_owned(),
            },
            _ => {
                let (exit, log) = (exit.to_string(), kept_log());
                let need = results.failed.is_empty().then(need).flatten();
                let need = need.or_else(|| stale_lockfile(gate, self.root));
                Outcome::Failed(Box::new(Failure { exit, need, results, log, part: None }))
            }
        };
        if !matches!(outcome, Outcome::Failed(_) | Outcome::TimedOut { .. }) {
            let _ = log.map(std::fs::remove_file);
        }
        outcome
    }
}
