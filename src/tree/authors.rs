//! Decides whose work each changed file is: this conversation's, or someone else's.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Changes, Snapshot};
use crate::model::{Deadline, lines};
use crate::plan::source;
use crate::state::conversation::Conversation;
use crate::state::edited::{Edited, Origin};
use crate::state::journal::{Act, Entry, Moment};
use crate::sys::git::Git;

/// While a command runs for longer than this, the person may well save a file.
const BRIEF: Duration = Duration::from_secs(2);
/// Between the end of a command and the start of the hook that reports it.
const HOOK_DELAY: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    /// Its tools may rewrite it.
    Agent,
    /// The agent answers for its findings, but it is not rewritten: a new file from the shell, or
    /// one that someone saved after the agent.
    AgentInPart,
    /// It changed during one of the agent's commands, which does not name it.
    Unsure,
    /// No call of this conversation explains it.
    Unknown,
    /// git brought it, or another conversation wrote it.
    Other,
}

pub struct Authored {
    /// Relative.
    pub path: PathBuf,
    pub author: Author,
    pub origin: Origin,
}

/// A shell command that may have written files.
pub struct Command<'a> {
    start: Moment,
    pub end: Moment,
    named: &'a [PathBuf],
}

impl Command<'_> {
    pub fn names(&self, path: &Path) -> bool {
        self.named.iter().any(|named| named == path)
    }

    fn spans(&self, moment: Moment) -> bool {
        (self.start..=self.end).contains(&moment)
    }

    /// Whether a file that changed while it ran can be taken for its work.
    fn accounts_for(&self, path: &Path) -> bool {
        let wrote =
            |named: &PathBuf| named.is_file() && changed_at(named).is_some_and(|at| self.spans(at));
        let is_in_reach = self.named.iter().any(|dir| path.starts_with(dir));
        self.start >= self.end.less(BRIEF) && (is_in_reach || !self.named.iter().any(wrote))
    }
}

/// The commands in a journal that may have written in this work tree.
pub fn commands<'a>(journal: &'a [Entry], root: &Path) -> Vec<Command<'a>> {
    let (mut started, mut previous) = (HashMap::new(), Moment::default());
    let mut commands = Vec::new();
    for entry in journal {
        match &entry.act {
            Act::ShellStart { id } => drop(started.insert(id, entry.at)),
            Act::ShellEnd { id, duration, roots, named }
                if roots.iter().any(|other| other == root) =>
            {
                // The start is announced before the person is asked for permission, if at all.
                let announced = started.remove(id).unwrap_or(previous);
                let measured =
                    duration.map(|duration| entry.at.less(duration.saturating_add(HOOK_DELAY)));
                commands.push(Command {
                    start: announced.max(measured.unwrap_or_default()),
                    end: entry.at,
                    named,
                });
            }
            _ => {}
        }
        previous = entry.at;
    }
    commands
}

impl Edited {
    /// Takes into `origin` what someone else changed since the last edit, so that it stays theirs.
    pub fn absorb(&mut self, theirs: &str, resolve: impl FnOnce(&Path) -> Option<String>) {
        let origin = match &self.origin {
            Origin::New => String::new(),
            Origin::Text(text) => text.clone(),
            Origin::Snapshot(path) => resolve(path).unwrap_or_default(),
        };
        self.origin = Origin::Text(lines::merge(&self.latest, &origin, theirs));
    }
}

/// Every file that changed or that `journal` says was edited, in order of path.
pub fn attribute(
    conversation: &Conversation,
    journal: &[Entry],
    is_whole: bool,
    changes: &Changes,
    now: &Snapshot,
    deadline: Deadline,
) -> Vec<Authored> {
    let root = &changes.root;
    let commands = commands(journal, root);
    let edited: BTreeMap<_, _> = edits(journal, root).collect();
    let mut claimed = HashSet::new();
    for other in conversation
        .others()
        .filter(|_| changes.paths.iter().any(|path| !edited.contains_key(&**path)))
    {
        let journal: Vec<_> = other.judged_journal().into_iter().chain(other.journal()).collect();
        let edits = edits(&journal, root).map(|(path, at)| (root.join(path), at));
        let named = self::commands(&journal, root)
            .into_iter()
            .flat_map(|command| command.named.iter().map(move |path| (path.clone(), command.end)));
        // Its formatter may write the file a little after its edit.
        let is_latest = |(path, at): &(PathBuf, Moment)| {
            changed_at(path).is_some_and(|changed| changed.less(Duration::from_secs(30)) <= *at)
        };
        claimed.extend(edits.chain(named).filter(is_latest).map(|(path, _)| path));
    }
    let brought = brought_by_git(changes, now, deadline);

    let paths: std::collections::BTreeSet<&Path> =
        changes.paths.iter().map(PathBuf::as_path).chain(edited.keys().copied()).collect();
    let judge = |path: &Path| {
        let file = root.join(path);
        let changed = changed_at(&file).unwrap_or_default();
        let is_named =
            commands.iter().any(|command| command.names(&file) && changed <= command.end);
        let during = commands.iter().rfind(|command| command.spans(changed));
        let by_shell = is_named || during.is_some_and(|command| command.accounts_for(&file));
        let arrival = brought
            .as_ref()
            .filter(|(since, _)| since.paths.contains(path))
            .map(|(_, after)| after);
        let is_as_brought = arrival.is_some_and(|after| !after.paths.contains(path));
        let at_start = || {
            arrival
                .and_then(|after| after.text_before(path))
                .map_or_else(|| Origin::Snapshot(path.to_owned()), Origin::Text)
        };

        // The records are the conversation's, and `journal` may be one subagent's part of it.
        let is_in_journal = edited.contains_key(path) || by_shell;
        if let Some(mut record) = conversation.edited(&file).filter(|_| is_in_journal || is_whole) {
            let named_earlier = commands.iter().any(|command| {
                command.names(&file) && command.end < edited.get(path).copied().unwrap_or_default()
            });
            if named_earlier && changes.has_baseline(path) {
                record.origin = at_start();
            }
            let theirs = source::read(&file)
                .ok()
                .filter(|text| *text != record.latest && (!by_shell || is_as_brought));
            let Some(theirs) = theirs else { return (Author::Agent, record.origin) };
            record.absorb(&theirs, |path| changes.baseline(path));
            return (Author::AgentInPart, record.origin);
        }
        let author = if edited.contains_key(path) {
            // With no record of what the agent left, a later save cannot be ruled out.
            Author::AgentInPart
        } else if is_as_brought || claimed.contains(&file) && !is_named {
            Author::Other
        } else if !by_shell {
            if during.is_some() { Author::Unsure } else { Author::Unknown }
        } else if arrival.is_some() || changes.has_baseline(path) {
            Author::Agent
        } else if is_named {
            Author::AgentInPart
        } else {
            Author::Unsure
        };
        (author, at_start())
    };
    let authored = paths.into_iter().map(|path| {
        let (author, origin) = judge(path);
        Authored { path: path.to_owned(), author, origin }
    });
    authored.collect()
}

/// The relative path and the time of each edit in this work tree, the latest first.
fn edits<'a>(journal: &'a [Entry], root: &'a Path) -> impl Iterator<Item = (&'a Path, Moment)> {
    journal.iter().rev().filter_map(move |entry| match &entry.act {
        Act::Edit { root: other, path } if other == root => {
            Some((path.strip_prefix(root).ok()?, entry.at))
        }
        _ => None,
    })
}

fn changed_at(path: &Path) -> Option<Moment> {
    path.symlink_metadata().ok().as_ref().map(Moment::of_change)
}

/// If `HEAD` moved other than by a commit: what that brought, and what has changed since.
fn brought_by_git(
    changes: &Changes,
    now: &Snapshot,
    deadline: Deadline,
) -> Option<(Changes, Changes)> {
    let head = now.head.as_deref().filter(|_| now.head != changes.base.head)?;
    let git = Git::new(&changes.root, deadline);
    let moves = git
        .text(["log", "--walk-reflogs", "--max-count=200", "--format=%H %gs", "HEAD", "--"])
        .unwrap_or_default();
    let moves = moves.lines().filter_map(|line| line.split_once(' '));
    let mut in_turn =
        moves.take_while(|(commit, _)| Some(*commit) != changes.base.head.as_deref()).peekable();
    let is_own = |how: &str| how.starts_with("commit") && !how.starts_with("commit (merge)");
    let arrival = match in_turn.peek() {
        Some(_) => in_turn.find(|(_, how)| !is_own(how))?.0,
        None => head,
    };
    let arrival = Snapshot::of_commit(Some(arrival.to_owned()));
    let departure = Snapshot::of_commit(changes.base.head.clone());
    let since = Changes::between(&changes.root, departure, &arrival, deadline).ok()?;
    Some((since, Changes::between(&changes.root, arrival, now, deadline).ok()?))
}
