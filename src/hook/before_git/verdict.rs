//! Counts the refusals of a commit or a push, and puts the result into words.

use std::time::Instant;

use super::line::{Action, Line, Step};
use crate::base::model::text::{clip, one_line};
use crate::base::model::{Deadline, Objection, Reply};
use crate::base::state::log;
use crate::base::sys::fs::digest;
use crate::checks::{CheckReport, Report};
use crate::hook::session::Session;
use crate::hook::stop::decide::{Decision, StopFacts, decide};
use crate::hook::stop::summary::Summary;
use crate::hook::{excuse, notify};
use crate::project::Project;
use crate::project::config::StopSettings;
use crate::project::secrets::Mask;
use crate::session::blocks::Blocks;

pub const NOT_PUSHED: &str = "nothing was pushed";
pub const SLOW: &str = "If the checks need more time than this hook has, run `editgate check`, whose passes count, and try again. The user can give the hook more with `editgate init`.";

pub struct Verdict {
    pub summary: Summary,
    pub settings: StopSettings,
    /// Stands for what was judged, so that a second try of the same is known as one.
    pub state: String,
    deadline: Deadline,
    began: Instant,
}

pub fn writing(file: &str) -> String {
    format!("the command first writes {file}")
}

pub fn running(program: &str) -> String {
    format!("the command first runs `{program}`, which may change what there is to check")
}

impl Verdict {
    pub fn new(session: &Session, step: &Step) -> Self {
        let config = Project::in_git(step.tree.clone()).config_for(&step.root);
        Self {
            summary: Summary::default(),
            settings: config.map(|it| it.stop.clone()).unwrap_or_default(),
            state: String::new(),
            deadline: session.deadline,
            began: Instant::now(),
        }
    }

    pub fn needs_own_command(&mut self, cause: &str) {
        let detail = format!(
            "Cause: {}.\nRun the earlier steps first, and then this one as a command of its own, with its names written out.",
            clip(&one_line(cause), 400)
        );
        self.summary.add("it cannot be checked beforehand", detail);
    }

    pub fn note_lack_of_time(&mut self, report: &Report) {
        // A slow gate also stays unfinished when it gives way to a failure.
        let is_left = report.checks.iter().any(CheckReport::is_unfinished)
            && !report.checks.iter().any(CheckReport::blocks)
            && report.files.iter().all(|file| file.findings.is_empty());
        if is_left || self.deadline.has_passed() && !self.summary.faults.is_empty() {
            self.summary.add("the time is too short", SLOW.to_owned());
        }
    }

    /// A commit goes through after as many refusals as Stop allows blocks. A push never does.
    pub fn give(self, session: &Session, line: &Line, step: &Step, reply: &mut Reply) {
        let Self { summary, settings, .. } = &self;
        let (conversation, is_commit) = (&session.conversation, step.action == Action::Commit);
        let state = digest([&self.state]);
        let has_faults = !summary.faults.is_empty();
        let facts = StopFacts {
            has_faults,
            tree_before: state.clone(),
            tree_after: state,
            ..<_>::default()
        };
        let counted = conversation.update(|record| {
            let refusals = &mut record.turn.refusals[usize::from(!is_commit)];
            let (decision, after) = decide(&facts, refusals.clone(), settings);
            *refusals = if has_faults { after } else { Blocks::default() };
            decision
        });
        // Refusals that cannot be counted would have no end.
        let is_exhausted = has_faults && !matches!(counted, Ok(Decision::Block { .. }));
        let mask = Mask::around(&session.project, [&*step.root]);
        let faults = mask.apply(&summary.faults.join("; ")).into_owned();

        let is_news = |note: &&String| conversation.first_time(note) != Some(false);
        reply.for_person.extend(summary.for_person.iter().filter(is_news).cloned());
        let mut last = Vec::new();
        if line.script.commands.iter().filter(|it| !it.wraps).count() > 1 {
            last.push("No part of this command has run.".to_owned());
        }
        if is_exhausted {
            let message = match is_commit {
                true => format!("editgate let the agent's commit through, although {faults}."),
                false => format!("editgate keeps refusing the agent's push, because {faults}."),
            };
            if conversation.first_time(&format!("{message} {}", facts.tree_after)) != Some(false) {
                reply.terminal_sequence = notify::tell(session, &message).terminal_sequence;
            }
            reply.for_agent.extend(is_commit.then(|| format!("{message} Tell the user.")));
            reply.for_person.push(message);
            last.push("Do not try this push again. Tell the user what fails.".to_owned());
        } else if is_commit && has_faults {
            last.extend(excuse::offer(session, settings.excuses, "commit"));
        }
        let is_refused = has_faults && !(is_exhausted && is_commit);
        if is_refused {
            let what = if is_commit { "nothing was committed" } else { NOT_PUSHED };
            let reason = summary.reason(what, (!last.is_empty()).then(|| last.join("\n")));
            reply.objection = Some(Objection::Deny(mask.apply(&reason).into_owned()));
        }
        log::record(&log::Entry {
            kind: if is_commit { log::Kind::Commit } else { log::Kind::Push },
            root: &step.root,
            name: &format!("{:?}", session.request.agent).to_lowercase(),
            subject: &faults,
            outcome: match (is_refused, has_faults) {
                (true, _) => "deny",
                (false, true) => "gave-way",
                (false, false) => "pass",
            },
            elapsed: Some(self.began.elapsed()),
        });
    }
}
