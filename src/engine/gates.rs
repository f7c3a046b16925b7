//! Runs gates side by side, and remembers what passed and what failed.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use super::gate_log::GateLog;
use crate::config::Gate;
use crate::model::text::tail;
use crate::model::{Deadline, GateFailure, GateOutcome, GateReport, Status};
use crate::plan::Project;
use crate::runners::Digest;
use crate::secrets::Mask;
use crate::state::gates::{self as memory, Pass, Red};
use crate::state::{self, journal::Moment, log};
use crate::sys::process::{Exit, Job};
use crate::sys::{fs, lock, parallel, programs};
use crate::tree::{self, Files, Snapshot, turn::Known};

#[derive(Clone)]
pub struct Run<'a> {
    /// Where the gates run.
    pub project: &'a Project,
    /// The person's work tree, which differs from `project` if that is a separate checkout.
    pub home: &'a Project,
    pub env: &'a [(OsString, OsString)],
    /// The tree's files, if they are known.
    pub files: Option<&'a Files>,
    /// The same tree, where others may change it during the run.
    pub snapshot: Option<&'a Snapshot>,
    pub use_cache: bool,
    /// The tests that failed before the turn, and whether those are excused.
    pub known: Known,
    pub allow_known: bool,
    /// The keys of the gates that failed at the last Stop.
    pub just_failed: BTreeSet<String>,
    /// Whether the changes remove or deselect tests, so that finding none is no excuse.
    pub lost_tests: &'a (dyn Fn() -> bool + Sync),
    pub deadline: Deadline,
}

impl<'a> Run<'a> {
    pub fn new(project: &'a Project, deadline: Deadline) -> Self {
        Self {
            project,
            home: project,
            env: &[],
            files: None,
            snapshot: None,
            use_cache: true,
            known: Known::new(),
            allow_known: false,
            just_failed: BTreeSet::new(),
            lost_tests: &|| false,
            deadline,
        }
    }

    /// Each gate comes after those that it waits for.
    pub(super) fn all(&self, gates: &[Gate]) -> Vec<GateReport> {
        let gates: Vec<_> = gates.iter().map(|gate| (gate, OnceLock::<bool>::new())).collect();
        parallel::map(&gates, gates.len(), |(gate, passed)| {
            let _release_waiters = Unblock(passed);
            let awaited = gates
                .iter()
                .filter(|(other, _)| other.home == gate.home && gate.after.contains(&other.name));
            let unmet = awaited.into_iter().find(|(_, passed)| !passed.wait());
            let started = Instant::now();
            let outcome = match unmet {
                Some((other, _)) => {
                    GateOutcome::NotRun { cause: format!("it waits for gate {:?}", other.name) }
                }
                None => self.one(gate),
            };
            let _ = passed.set(outcome.status() == Status::Good);
            let report = GateReport {
                key: memory::key(gate, &self.project.root),
                name: gate.name.clone(),
                command: gate.run.clone(),
                dir: gate.dir.clone(),
                elapsed: started.elapsed(),
                outcome,
            };
            self.log(&report);
            report
        })
    }

    fn one(&self, gate: &Gate) -> GateOutcome {
        let not_run = |cause: &str| GateOutcome::NotRun { cause: cause.to_owned() };
        if gate.run.trim().is_empty() {
            return not_run("it has no `run` in formatters.toml");
        }
        if !gate.dir.is_dir() {
            return not_run(&format!("its folder {} does not exist", self.project.show(&gate.dir)));
        }
        let (root, key) = (&self.home.root, memory::key(gate, &self.project.root));
        let lock = state::lock_path([fs::path_bytes(root), key.as_bytes()]);
        let Some(_lock) = lock::acquire(&lock, self.deadline) else {
            return not_run("another run of it in this work tree did not end in time");
        };
        let tree = self.files.map(tree::fingerprint);
        let pass = tree
            .as_ref()
            .filter(|_| gate.cache)
            .map(|tree| Pass::of(self.home.identity(), &key, tree));
        if self.use_cache && pass.as_ref().is_some_and(Pass::is_remembered) {
            memory::clear_red(root, &key);
            return GateOutcome::Remembered;
        }

        let deadline = self.deadline.within(gate.timeout.unwrap_or(Duration::MAX));
        let earlier = memory::red(root).into_iter().find(|red| red.key == key).unwrap_or_default();
        if let Some(outcome) = self.failed_tests_first(gate, &earlier, tree, deadline) {
            return outcome;
        }
        let limit = deadline.remaining();
        let (exit, mut failure) = match self.shell(gate, &gate.run, deadline) {
            Ok(ran) => ran,
            Err(error) => return not_run(&format!("the shell could not be started: {error}")),
        };
        if exit == Exit::Code(0) {
            discard_log(failure.log);
            memory::clear_red(root, &key);
            let has_moved = |before: &Snapshot| {
                Snapshot::take(self.project, self.deadline).ok().as_ref() != Some(before)
            };
            if let Some(pass) = pass.filter(|_| !self.snapshot.is_some_and(has_moved)) {
                pass.remember();
            }
            return GateOutcome::Passed;
        }

        pass.iter().for_each(Pass::forget);
        let digest = Digest::of(&gate.run, &gate.dir, &failure.output);
        if digest.no_tests && exit != Exit::TimedOut && !(self.lost_tests)() {
            discard_log(failure.log);
            memory::clear_red(root, &key);
            return GateOutcome::NoTests;
        }
        failure.known = self.known_among(&key, &digest.failed);
        let all_known =
            digest.complete && !digest.failed.is_empty() && failure.known == digest.failed;
        let rerun = digest.rerun.filter(|rerun| rerun.faithful).map(|rerun| rerun.command);
        memory::mark_red(
            root,
            &Red {
                key,
                name: gate.name.clone(),
                home: self.project.show(&gate.home),
                at: Moment::now(),
                failed: digest.failed,
                rerun,
                tried_in_part: None,
            },
        );
        match exit {
            Exit::TimedOut => GateOutcome::TimedOut { limit, failure },
            // The shell's codes for a program that is missing or not executable.
            Exit::Code(126 | 127) => {
                // It comes with a line that is pasted from a web page, and cannot be seen.
                let has_odd_space = gate.run.contains('\u{a0}');
                let hint = if has_odd_space { "; its `run` has a no-break space" } else { "" };
                not_run(&format!("{exit}: {}{hint}", tail(&failure.output, 600).trim()))
            }
            Exit::Code(_) if self.allow_known && all_known => {
                GateOutcome::OnlyKnownFailures(failure)
            }
            _ => GateOutcome::Failed(failure),
        }
    }

    /// A quick failure, if the tests that failed at the last Stop still do. It cannot pass a gate.
    fn failed_tests_first(
        &self,
        gate: &Gate,
        earlier: &Red,
        tree: Option<String>,
        deadline: Deadline,
    ) -> Option<GateOutcome> {
        let command = earlier.rerun.as_ref().filter(|_| self.just_failed.contains(&earlier.key))?;
        let excused = self.known_among(&earlier.key, &earlier.failed);
        let counts = |test: &String| {
            earlier.failed.contains(test) && !(self.allow_known && excused.contains(test))
        };
        // A test that needs an earlier one fails whenever it runs alone. So if the agent has
        // changed nothing since such an answer, the whole gate decides.
        let is_disputed = earlier.tried_in_part.is_some() && earlier.tried_in_part == tree;
        if is_disputed || !earlier.failed.iter().any(counts) {
            return None;
        }
        // Half the time at most, so that the whole gate still gets its chance.
        let (exit, failure) =
            self.shell(gate, command, deadline.within(deadline.remaining() / 2)).ok()?;
        let failed = Digest::of(command, &gate.dir, &failure.output).failed;
        if matches!(exit, Exit::Code(1..)) && failed.iter().any(counts) {
            let tried = Red { tried_in_part: tree, ..earlier.clone() };
            memory::mark_red(&self.home.root, &tried);
            return Some(GateOutcome::Failed(GateFailure {
                known: self.known_among(&earlier.key, &failed),
                partial_command: Some(command.clone()),
                ..failure
            }));
        }
        discard_log(failure.log);
        None
    }

    fn known_among(&self, key: &str, failed: &BTreeSet<String>) -> BTreeSet<String> {
        self.known.get(key).map(|known| known & failed).unwrap_or_default()
    }

    fn shell(
        &self,
        gate: &Gate,
        line: &str,
        deadline: Deadline,
    ) -> std::io::Result<(Exit, GateFailure)> {
        let mask = self.mask(&gate.dir);
        let (transcript, log) = GateLog::create(&gate.name, mask.clone());
        // pytest cuts its summary lines to the terminal's width.
        let job = Job::shell(line, &gate.dir).env("COLUMNS", "200").merged_into(transcript);
        let output = self
            .with_env(job, &programs::local_bins(&gate.dir, &self.project.root))
            .run(deadline)?;
        let failure = GateFailure {
            exit: output.exit.to_string(),
            output: mask.apply(&output.stdout.text()).into_owned(),
            log,
            known: BTreeSet::new(),
            partial_command: None,
        };
        Ok((output.exit, failure))
    }

    /// Gives a job this run's variables, and `bins` ahead of its `PATH`.
    pub(super) fn with_env(&self, job: Job, bins: &[PathBuf]) -> Job {
        let own_path = self
            .env
            .iter()
            .filter(|(name, _)| name == "PATH")
            .flat_map(|(_, path)| std::env::split_paths(path));
        let bins: Vec<_> = bins.iter().cloned().chain(own_path).collect();
        let job = self.env.iter().fold(job, |job, (name, value)| job.env(name, value));
        job.env("PATH", programs::search_path(&bins))
    }

    fn mask(&self, dir: &Path) -> Mask {
        let at_home = self.home.root.join(dir.strip_prefix(&self.project.root).unwrap_or(dir));
        Mask::around(self.home, [&*at_home])
    }

    fn log(&self, report: &GateReport) {
        log::record(&log::Entry {
            kind: log::Kind::Gate,
            root: &self.home.root,
            name: &report.name,
            subject: &self.mask(&report.dir).apply(&report.command),
            outcome: report.outcome.word(),
            elapsed: Some(report.elapsed),
        });
    }
}

/// Outside a hook no client is waiting, so gates get Stop's time or their own, if that is longer.
pub fn deadline_for_command(project: &Project, gates: &[Gate]) -> Deadline {
    let at_stop =
        project.config_for(&project.root).map_or(Duration::MAX, |config| config.stop.timeout.0);
    Deadline::after(at_stop.max(gates.iter().filter_map(|gate| gate.timeout).sum()))
}

/// Lets the gates that wait for one go on, even if its thread panics.
struct Unblock<'a>(&'a OnceLock<bool>);

impl Drop for Unblock<'_> {
    fn drop(&mut self) {
        let _ = self.0.set(false);
    }
}

fn discard_log(log: Option<PathBuf>) {
    let _ = log.map(std::fs::remove_file);
}
