//! A debt as it stands now: what has changed since its start, and whose work that is.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::arrival::Arrival;
use super::authors::{Author, Authored, Traces, edits};
use super::commands::{self, FILE_CLOCK_TICK, changed_at};
use super::conversation::Conversation;
use super::debt::{Debt, another_has_written};
use super::edited::Origin;
use super::journal::Act;
use super::settings::Pinning;
use super::unseen;
use crate::base::model::{Deadline, Earlier, Moment, Problem};
use crate::base::sys::git::Git;
use crate::git::tree::{Changes, Snapshot};
use crate::project::{Project, config};

pub struct Owed {
    pub debt: Debt,
    /// `None` if the tree cannot be read.
    pub now: Option<Snapshot>,
    pub changes: Changes,
    pub authored: Vec<Authored>,
    /// No start was recorded, and `HEAD` has moved since the conversation's first call.
    pub is_start_unknown: bool,
    /// The relative paths of the ignored files that it may have written.
    pub ignored: BTreeSet<PathBuf>,
    /// The relative paths that make checks due; `None` if any file may have changed.
    pub changed: Option<BTreeSet<PathBuf>>,
    /// Whether the conversation may have made the changes. If not, it is not kept at work for them.
    pub is_agents: bool,
    /// A command that it left running may have made them.
    pub has_running_command: bool,
    /// The conversation's last call that may have changed a file.
    pub last_act: Option<Moment>,
    /// Folders that may declare gates, besides those that the tree shows.
    pub config_dirs: BTreeSet<PathBuf>,
    pub problems: Vec<Problem>,
    arrival: Option<Arrival>,
    since_prompt: Option<Changes>,
    first_call: Option<Moment>,
}

impl Owed {
    /// Also pins the project's settings to those of the person's last prompt. With `subagent`, only
    /// that agent's files count.
    pub fn read(
        project: &Project,
        conversation: &Conversation,
        subagent: Option<&String>,
        deadline: Deadline,
    ) -> Result<Self> {
        let mut owed = Self::with_present_settings(project, conversation, subagent, deadline)?;
        let (journal, blind) = (&conversation.journal(), Snapshot::default());
        let without_trees = Debt { configs: owed.debt.configs.clone(), ..Debt::default() };
        let (debt, now) =
            owed.now.as_ref().map_or((&without_trees, &blind), |now| (&owed.debt, now));
        let (dirs, problems) =
            Pinning { project, conversation, journal, debt, now, deadline }.apply()?;
        owed.config_dirs = dirs;
        owed.problems.extend(problems);
        Ok(owed)
    }

    pub fn with_present_settings(
        project: &Project,
        conversation: &Conversation,
        subagent: Option<&String>,
        deadline: Deadline,
    ) -> Result<Self> {
        let root = &project.root;
        let (mut debt, turn) = (Debt::load(root, conversation), conversation.turn());
        if debt.base.is_some() && made_at(project) > Some(debt.since) {
            // That debt was in an earlier work tree at the same path.
            debt = Debt::default();
        }
        let mut journal = conversation.journal();
        debt.has_lost_calls |= journal.is_empty()
            && (conversation.journal_size().is_some()
                || debt.base.is_none()
                    && turn.began.is_none()
                    && conversation.closed_journal().is_empty());
        journal.retain(|step| subagent.is_none() || step.subagent.as_ref() == subagent);

        let mut problems = Vec::new();
        // Outside git, a folder without a configuration may be anything, even the home folder.
        let is_anywhere =
            project.git.is_none() && debt.base.is_none() && !root.join(config::FILE_NAME).exists();
        let take = || {
            unseen::note(project, deadline);
            Snapshot::take(project, deadline)
        };
        let now = match if is_anywhere { Ok(Snapshot::default()) } else { take() } {
            Ok(now) => Some(now),
            Err(error) if deadline.has_passed() => return Err(error),
            Err(error) => {
                let message = format!(
                    "Changes cannot be tracked, so every gate runs at every Stop: {error:#}"
                );
                problems.push(Problem::advice(format!("untracked {:?}", turn.began), message));
                None
            }
        };
        let seen = now.clone().unwrap_or_default();
        let first_call = journal.first().map(|step| step.at);
        let since = first_call.into_iter().chain(turn.began).min();
        if debt.base.is_none() {
            debt.since = since.unwrap_or_default();
        }
        let as_made = || tree_as_made(project, since?, deadline);
        let base = debt.base.clone().or_else(as_made).filter(|_| now.is_some());
        let has_start = base.is_some();
        let base = base.unwrap_or_else(|| Snapshot::of_commit(seen.head.clone()));
        let changes = Changes::between(root, base, &seen, deadline)?;
        let arrival = Arrival::find(&changes, &seen, deadline);
        let is_whole_journal = subagent.is_none();
        let evidence = Traces {
            conversation,
            journal: &journal,
            is_whole_journal,
            changes: &changes,
            arrival: arrival.as_ref(),
        };
        let mut authored = evidence.attribute();
        if debt.has_lost_calls && is_whole_journal && (project.git.is_some() || has_start) {
            let unexplained = authored.iter_mut().filter(|file| file.author == Author::Unknown);
            unexplained.for_each(|file| file.author = Author::Unsure);
        }

        // What a test run leaves behind voids verdicts, but is no change of the agent's.
        let (mut ignored, spans) =
            (unseen::written_paths(&journal, root), commands::in_journal(&journal, root));
        ignored.retain(|path| project.git.is_none() || seen.ignored.contains_key(path));
        let is_generated = |at: &Moment| spans.iter().any(|span| span.may_have_written_at(*at));
        let generated = seen.ignored.iter().filter(|(_, at)| at.as_ref().is_some_and(is_generated));
        ignored.extend(generated.map(|(path, _)| path.clone()));
        ignored.retain(|path| !changes.paths.contains(path));
        let mut changed = changes.with_nested(&seen);
        changed.extend(ignored.iter().cloned());
        // An install counts as a change to the settings of the folder that it ran in.
        changed.extend(
            spans
                .iter()
                .filter_map(|span| span.installed_in(root))
                .map(|dir| dir.join(config::FILE_NAME)),
        );
        // A file can be back as it was at the oldest start, and still differ from the prompt's.
        let prompt = debt
            .prompt
            .clone()
            .filter(|it| debt.was_interrupted && has_start && *it != changes.base);
        let since_prompt =
            prompt.map(|it| Changes::between(root, it, &seen, deadline)).transpose()?;
        changed.extend(since_prompt.iter().flat_map(|it| it.with_nested(&seen)));
        if !journal.iter().any(|step| step.act.may_write_text() && step.act.roots().contains(root))
        {
            // Another conversation owes these, and this one has written nothing here.
            for file in authored.iter().filter(|file| file.author == Author::AnotherConversation) {
                changed.remove(&file.path);
            }
        }
        let last_act = journal.iter().rfind(|step| step.act.may_change_files()).map(|step| step.at);
        let head_moved =
            project.git.as_ref().and_then(|it| changed_at(&it.own_dir.join("logs/HEAD")));
        Ok(Self {
            is_start_unknown: !has_start && first_call.is_some() && head_moved > first_call,
            changed: (has_start && !debt.is_unbounded).then_some(changed),
            is_agents: journal
                .iter()
                .any(|step| step.act.may_change_files() && step.act.roots().contains(root))
                || debt.has_lost_calls
                || turn.began.is_none(),
            has_running_command: journal.iter().any(
                |step| matches!(&step.act, Act::StillRunning { root: other } if other == root),
            ),
            first_call,
            since_prompt,
            config_dirs: BTreeSet::new(),
            debt,
            now,
            changes,
            authored,
            ignored,
            last_act,
            problems,
            arrival,
        })
    }

    /// Nothing has changed, and nothing is left over.
    pub fn is_nothing(&self) -> bool {
        self.changed.as_ref().is_some_and(BTreeSet::is_empty)
            && (self.debt.unsettled.is_empty() || !self.is_agents)
            && self.authored.iter().all(|file| file.author == Author::AnotherConversation)
    }

    /// Whether a change may be another conversation's, though none of its calls names the file.
    pub fn may_be_shared(&self, conversation: &Conversation) -> bool {
        let (root, journal) = (&self.changes.root, conversation.journal());
        let edited: BTreeMap<_, _> = edits(&journal, root).collect();
        let is_as_edited = |path: &Path| {
            let changed = changed_at(&root.join(path));
            changed.zip(edited.get(path)).is_some_and(|(changed, edited)| changed <= *edited)
        };
        let turn = conversation.turn();
        let mut ignored = self.now.iter().flat_map(|now| &now.ignored);
        let is_all_own = !turn.entered.contains(root)
            && self.changed.as_ref().is_some_and(|all| all.iter().all(|it| is_as_edited(it)))
            && ignored.all(|(path, at)| {
                self.changes.base.ignored.get(path) == Some(at) || is_as_edited(path)
            })
            // An edit that was undone is no longer among the changes.
            && edited.keys().all(|path| is_as_edited(path));
        let since = turn.began.map(|at| at.min(self.first_call.unwrap_or(at)));
        !is_all_own && since.is_some_and(|since| another_has_written(root, conversation, since))
    }

    /// A file without the agent's changes.
    pub fn earlier(&self, origin: &Origin) -> Earlier {
        origin.resolve(|path| match self.now {
            Some(_) => self.changes.earlier(path),
            None => Earlier::Unknown,
        })
    }

    /// The changes since each tree that the agent started from.
    pub fn starts(&self) -> Vec<&Changes> {
        [&self.changes].into_iter().chain(&self.since_prompt).collect()
    }

    /// The changes since the last commit that a pull or a switch brought.
    pub fn since_arrival(&self) -> Option<&Changes> {
        self.arrival.as_ref().map(|arrival| &arrival.since)
    }

    /// Whether a file that no call explains changed in this turn, as far as can be told with no
    /// recorded start. A deletion shows only in its folder's time, which much else changes too.
    pub fn changed_in_turn(&self, path: &Path, counts_deletions: bool) -> bool {
        self.debt.base.is_some() || {
            let path = self.changes.root.join(path);
            let mut places = path.ancestors().take(if counts_deletions { usize::MAX } else { 1 });
            let changed = places.find_map(changed_at);
            changed.zip(self.first_call).is_some_and(|(changed, call)| changed > call)
        }
    }
}

/// When a linked work tree was made.
fn made_at(project: &Project) -> Option<Moment> {
    Moment::of_file(&project.git.as_ref()?.own_dir.join("commondir"))
}

/// A linked work tree that was made after this moment started as its first commit.
fn tree_as_made(project: &Project, since: Moment, deadline: Deadline) -> Option<Snapshot> {
    let made = made_at(project)?;
    let visited = || {
        Git::new(&project.root, deadline).text(["rev-list", "--walk-reflogs", "HEAD", "--"]).ok()
    };
    let first = (made >= since.less(FILE_CLOCK_TICK)).then(visited)??.lines().last()?.to_owned();
    Some(Snapshot::of_commit(Some(first)))
}
