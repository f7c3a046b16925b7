//! Turns what a conversation owes in one work tree into a subject and a context for its checks.
//! Stop and the background share this, so that each finds the verdicts that the other stored.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use crate::base::model::{Deadline, Earlier, Moment};
use crate::base::state::work_tree::WorkTreeRecord;
use crate::checks::{Comparison, RunContext, Subject, TreeState, Trigger};
use crate::git::tree::Changes;
use crate::project::Project;
use crate::project::config::{KnownFailures, StopSettings};
use crate::project::secrets::unfit_to_store;
use crate::session::conversation::Conversation;
use crate::session::turn::Turn;
use crate::session::{Author, Owed};
use crate::tools::Mode;

pub struct PendingChanges {
    pub project: Project,
    pub owed: Owed,
    pub turn: Turn,
    /// Those of the turn's start.
    pub settings: StopSettings,
}

impl PendingChanges {
    /// With `subagent`, only that agent's files count.
    pub fn open(
        project: Project,
        conversation: &Conversation,
        subagent: Option<&String>,
        deadline: Deadline,
    ) -> Result<Self> {
        let owed = Owed::read(&project, conversation, subagent, deadline)?;
        Ok(Self::of(project, owed, conversation))
    }

    pub fn of(project: Project, owed: Owed, conversation: &Conversation) -> Self {
        let settings =
            project.config_for(&project.root).map(|it| it.stop.clone()).unwrap_or_default();
        Self { project, owed, turn: conversation.turn(), settings }
    }

    pub fn tree(&self, deadline: Deadline) -> Result<Option<TreeState>> {
        self.owed
            .now
            .clone()
            .map(|now| TreeState::of(&self.project.root, now, deadline))
            .transpose()
    }

    /// `mode_for` says how the tools run on one of the agent's files, if at all.
    pub fn subject(
        &self,
        mode_for: impl Fn(&Path, Author) -> Option<Mode>,
        deadline: Deadline,
    ) -> Subject<'_> {
        let (owed, root) = (&self.owed, &self.project.root);
        let (mut files, mut others, mut origins) = (Vec::new(), Vec::new(), BTreeMap::new());
        let mut given = Vec::new();
        let mut is_secret = unfit_to_store(&self.project);
        for file in &owed.authored {
            let path = root.join(&file.path);
            let mode = match file.author {
                Author::Agent | Author::AgentInPart | Author::Unsure => {
                    given.extend(path.is_file().then(|| path.clone()));
                    mode_for(&path, file.author)
                }
                Author::Unknown
                    if (owed.is_agents || owed.has_running_command)
                        && owed.changed_in_turn(&file.path, true) =>
                {
                    None
                }
                Author::Unknown | Author::AnotherConversation | Author::Git => continue,
            };
            match mode.filter(|_| path.is_file()) {
                // A rewrite would be recorded with the file's text.
                Some(Mode::Fix) if is_secret(&path) => files.push((path.clone(), Mode::Check)),
                Some(mode) => files.push((path.clone(), mode)),
                None => others.push(path.clone()),
            }
            origins.insert(path, &file.origin);
        }
        others.extend(owed.ignored.iter().map(|path| root.join(path)));
        let mut changed = owed.changed.clone();
        if let Some((start, now)) = WorkTreeRecord::read(root)
            .skipped_since
            .and_then(|it| it.get())
            .zip(owed.now.as_ref())
            .filter(|_| owed.is_agents)
        {
            let since = Changes::between(root, start, now, deadline).ok();
            changed = changed.zip(since).map(|(own, since)| &own | &since.with_nested(now));
        }
        Subject {
            files,
            earlier: Box::new(move |path| {
                origins.get(path).map_or(Earlier::Unknown, |it| owed.earlier(it))
            }),
            others,
            given,
            changed,
            unsettled: if owed.is_agents { owed.debt.unsettled.clone() } else { <_>::default() },
            config_dirs: owed.config_dirs.clone(),
            with_gates: !self.turn.skips_gates,
        }
    }

    pub fn context(&self, trigger: Trigger, deadline: Deadline) -> RunContext<'_> {
        let owed = &self.owed;
        RunContext {
            comparison: Comparison {
                starts: owed.starts(),
                arrival: owed.since_arrival(),
                recorded_at: owed.changed.as_ref().map(|_| owed.debt.since),
                is_start_unknown: owed.is_start_unknown,
                changes: Some(&owed.changes),
            },
            invalidated_at: owed.last_act.max(self.turn.began).unwrap_or_else(Moment::now),
            unsettled: owed.debt.unsettled.clone(),
            allows_known: self.settings.known_failures == KnownFailures::Allow,
            ..RunContext::new(&self.project, trigger, deadline)
        }
    }
}
