//! Judges one work tree: the files that the turn changed, then the gates that those make due.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::settings;
use crate::config::{Gate, KnownFailures, Occasion, StopSettings, Weakening};
use crate::engine::gates::Run;
use crate::engine::{self, FileJob, Mode};
use crate::hook::Session;
use crate::hook::session::config_warnings;
use crate::model::{Deadline, Report, Trouble};
use crate::plan::Project;
use crate::state::blocks::Blocks;
use crate::state::edited::Origin;
use crate::state::{gates as memory, journal::Entry, journal::Moment};
use crate::tree::authors::{self, Author, Authored};
use crate::tree::turn::{Start, known_failures};
use crate::tree::{Changes, Snapshot, gates};
use crate::weakening;
use crate::weakening::Weakened;

pub struct Judge<'a> {
    pub session: &'a Session<'a>,
    pub project: &'a Project,
    /// `None` if the turn's start was not recorded.
    pub start: Option<&'a Start>,
    pub journal: &'a [Entry],
    pub blocks: &'a Blocks,
    pub files_only: bool,
}

#[derive(Default)]
pub struct Judged {
    pub report: Report,
    pub settings: StopSettings,
    /// The files that may not be the agent's work.
    pub unsure: BTreeSet<PathBuf>,
    pub weakened: Vec<(PathBuf, Weakened)>,
    /// The gates that last failed, and that nothing in this turn called for.
    pub still_red: Vec<String>,
    /// The tree as the agent left it, and as the fixers and gates did.
    pub before: Snapshot,
    pub after: Snapshot,
}

impl Judge<'_> {
    pub fn run(&self) -> Result<Judged> {
        let (project, root) = (self.project, &self.project.root);
        let (now, blind) = self.snapshot()?;
        let (pinned, mut troubles) = settings::pin_to_start(self, &now)?;
        let config = project.config_for(root).ok();
        let settings = config.as_ref().map(|config| config.stop.clone()).unwrap_or_default();
        let deadline = self.session.deadline.within(settings.timeout.0);
        let start = self.start.filter(|_| blind.is_none());
        let base =
            start.map_or_else(|| Snapshot::of_commit(now.head.clone()), |start| start.base.clone());
        let changes = Changes::between(root, base, &now, deadline)?;
        troubles.extend(blind.clone());

        let report = Report { root: root.clone(), troubles, ..Report::default() };
        let mut judged =
            Judged { report, settings, after: now.clone(), before: now, ..Judged::default() };
        let authored = self.authored(&changes, &judged.before, start.is_some(), deadline);
        let is_quiet = start.is_some() && authored.is_empty() && self.just_failed().is_empty();
        if !is_quiet {
            let jobs = self.check_files(&mut judged, &authored, &changes, deadline);
            let listed = authored.iter().filter(|file| match file.author {
                Author::Other => false,
                Author::Unknown => start.is_some() || self.changed_since_first_call(&file.path),
                _ => true,
            });
            let origins: BTreeMap<&Path, _> =
                listed.map(|file| (&*file.path, &file.origin)).collect();
            judged.weakened =
                weakening::in_files(root, origins.keys().copied().collect(), |path| match origins
                    [path]
                {
                    Origin::Snapshot(path) => changes.text_before(path),
                    origin => resolve(origin, &changes),
                });
            if !self.files_only {
                self.check_project(
                    &mut judged,
                    &jobs,
                    &changes,
                    pinned,
                    blind.is_some(),
                    deadline,
                )?;
            }
            if config.is_some_and(|config| config.guard.weakening == Weakening::Off) {
                judged.weakened.clear();
            }
            judged.report.troubles.extend(config_warnings(project));
            engine::hide_secrets(project, &mut judged.report);
        }
        if !self.files_only {
            judged.still_red = self.still_red(&judged.report);
        }
        Ok(judged)
    }

    fn just_failed(&self) -> BTreeSet<String> {
        self.blocks.failing.get(&self.project.root).cloned().unwrap_or_default()
    }

    /// Stands in for a recorded start. A deletion shows only in its folder's time, which much else
    /// changes too, so it counts only once the agent has been blocked.
    fn changed_since_first_call(&self, path: &Path) -> bool {
        let path = self.project.root.join(path);
        let mut places = path.ancestors().take(if self.blocks.count > 0 { usize::MAX } else { 1 });
        let changed = places.find_map(|place| place.symlink_metadata().ok());
        changed
            .zip(self.journal.first())
            .is_some_and(|(now, call)| Moment::of_change(&now) > call.at)
    }

    /// Where the tree cannot be read, it counts as unknown, and every gate runs.
    fn snapshot(&self) -> Result<(Snapshot, Option<Trouble>)> {
        let project = self.project;
        // Outside git, a folder without a configuration may be anything, even the home folder.
        if project.git.is_none()
            && self.start.is_none()
            && !project.root.join(crate::config::FILE_NAME).exists()
        {
            return Ok((Snapshot::default(), None));
        }
        match Snapshot::take(project, self.session.deadline) {
            Ok(now) => Ok((now, None)),
            Err(error) if self.session.deadline.has_passed() => Err(error),
            Err(error) => {
                let message = format!(
                    "Changes cannot be tracked, so every gate runs at every Stop: {error:#}"
                );
                Ok((Snapshot::default(), Some(Trouble::new("untracked", message))))
            }
        }
    }

    fn authored(
        &self,
        changes: &Changes,
        now: &Snapshot,
        has_start: bool,
        deadline: Deadline,
    ) -> Vec<Authored> {
        let conversation = &self.session.conversation;
        let mut authored = authors::attribute(
            conversation,
            self.journal,
            !self.files_only,
            changes,
            now,
            deadline,
        );
        // With the record of its calls damaged or gone, any change may be the agent's.
        let never_recorded =
            !has_start && self.project.git.is_some() && conversation.judged_journal().is_empty();
        if !self.files_only
            && self.journal.is_empty()
            && (conversation.has_journal() || never_recorded)
        {
            for file in authored.iter_mut().filter(|file| file.author == Author::Unknown) {
                file.author = Author::Unsure;
            }
        }
        authored.retain(|file| {
            !self.files_only || !matches!(file.author, Author::Unknown | Author::Other)
        });
        authored
    }

    fn check_files<'a>(
        &self,
        judged: &mut Judged,
        authored: &'a [Authored],
        changes: &'a Changes,
        deadline: Deadline,
    ) -> Vec<FileJob<'a>> {
        let (project, mut jobs) = (self.project, Vec::new());
        for file in authored {
            let path = project.root.join(&file.path);
            let mode = match file.author {
                Author::Agent => Mode::Fix,
                Author::AgentInPart | Author::Unsure => Mode::Check,
                Author::Unknown | Author::Other => continue,
            };
            judged.unsure.extend((file.author == Author::Unsure).then(|| path.clone()));
            match engine::job_for(project, &path, mode, || resolve(&file.origin, changes)) {
                Ok(job) => jobs.extend(job.filter(|_| path.is_file())),
                Err(problem) => judged.report.troubles.push(engine::unreadable(project, &problem)),
            }
        }
        // Half the time at most, so that thousands of new files do not cost the gates their run.
        let deadline = deadline.within(deadline.remaining() / 2);
        judged.report.files = engine::judge_files(&jobs, deadline, || {});
        for (file, job) in judged.report.files.iter().zip(&jobs) {
            if let Some(fix) = file.fix.as_ref().filter(|fix| fix.written) {
                self.session.conversation.note_rewrite(
                    &file.path,
                    job.baseline.text().map(str::to_owned),
                    &fix.after,
                );
            }
        }
        jobs
    }

    fn check_project(
        &self,
        judged: &mut Judged,
        jobs: &[FileJob],
        changes: &Changes,
        mut dirs: BTreeSet<PathBuf>,
        is_blind: bool,
        deadline: Deadline,
    ) -> Result<()> {
        let (project, root) = (self.project, &self.project.root);
        let retake = |earlier: &Snapshot| {
            Snapshot::take(project, self.session.deadline)
                .ok()
                .filter(|_| !is_blind)
                .unwrap_or_else(|| earlier.clone())
        };
        let has_written =
            judged.report.files.iter().any(|file| file.fix.as_ref().is_some_and(|fix| fix.written));
        let now = if has_written { retake(&judged.before) } else { judged.before.clone() };
        let files = now.files(root, deadline)?;
        dirs.extend(gates::config_dirs(root, files.keys()));
        dirs.extend(jobs.iter().map(|job| job.plan.config.dir.clone()));
        let (declared, unreadable) = gates::declared(project, &dirs);
        judged
            .report
            .troubles
            .extend(unreadable.iter().map(|problem| engine::unreadable(project, problem)));

        let at_stop = |gate: &Gate| gate.on.contains(&Occasion::Stop);
        if !declared.iter().any(at_stop) && unreadable.is_empty() {
            let message = "No tests run at Stop, since formatters.toml has no gate for it. Add [gate.tests] with run = \"your test command\".";
            judged.report.troubles.push(Trouble::new("no gate", message));
        }
        let is_due = |gate: &Gate| {
            self.start.is_none()
                || is_blind
                || self.just_failed().contains(&memory::key(gate, root))
                || gates::is_due(gate, root, &changes.paths)
        };
        let due = gates::with_prerequisites(&declared, |gate| at_stop(gate) && is_due(gate));
        let first_call = self.journal.first().map(|entry| entry.at);
        let lost_tests = judged.weakened.iter().any(|(_, weakened)| weakened.loses_test);
        let run = Run {
            files: (!is_blind).then_some(&files),
            snapshot: Some(&now),
            known: match self.start {
                Some(start) => start.known.clone(),
                None if first_call.is_none() && self.blocks.count > 0 => <_>::default(),
                None => known_failures(root, first_call),
            },
            allow_known: judged.settings.known_failures == KnownFailures::Allow,
            just_failed: self.just_failed(),
            lost_tests: &|| lost_tests,
            ..Run::new(project, deadline)
        };
        engine::judge_project(&mut judged.report, jobs, Some(changes), &due, &run);
        // What a gate writes is not the agent making progress.
        let has_failed = judged
            .report
            .gates
            .iter()
            .any(|gate| gate.outcome.status() != crate::model::Status::Good);
        judged.after = if has_failed { retake(&now) } else { now.clone() };
        Ok(())
    }

    fn still_red(&self, report: &Report) -> Vec<String> {
        let red = memory::red(&self.project.root).into_iter();
        let not_run = red.filter(|red| report.gates.iter().all(|gate| gate.key != red.key));
        // A gate that has since been changed or removed is no longer red.
        let exists = |red: &memory::Red| {
            let config =
                self.project.config_in(&self.project.root.join(&red.home)).and_then(Result::ok);
            config.is_some_and(|config| {
                config.gates.iter().any(|gate| memory::key(gate, &self.project.root) == red.key)
            })
        };
        not_run.filter(exists).map(|red| red.name).collect()
    }
}

fn resolve(origin: &Origin, changes: &Changes) -> Option<String> {
    match origin {
        Origin::New => None,
        Origin::Text(text) => Some(text.clone()),
        Origin::Snapshot(path) => changes.baseline(path),
    }
}
