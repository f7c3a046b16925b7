//! Decides whose work each changed file is. That settles only whether it may be rewritten, and
//! whom to tell: every change is owed its checks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::arrival::Arrival;
use super::commands::{self, CommandSpan, changed_at};
use super::conversation::Conversation;
use super::edited::{Edited, Origin};
use super::journal::{Act, Step};
use crate::base::model::Moment;
use crate::git::tree::Changes;
use crate::project::source;

/// Another conversation's formatter may write a file this long after its edit.
const FORMATTING: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    /// Its tools may rewrite it.
    Agent,
    /// The agent answers for its findings, but it is not rewritten: one that someone saved after the
    /// agent, or one that came with a folder which the agent copied.
    AgentInPart,
    /// It changed during one of the agent's commands, which does not name it. The person may have
    /// saved it meanwhile, so it is checked, and is neither rewritten nor the agent's to delete.
    Unsure,
    /// No call of any conversation explains it.
    Unknown,
    AnotherConversation,
    Git,
}

pub struct Authored {
    /// Relative.
    pub path: PathBuf,
    pub author: Author,
    pub origin: Origin,
}

/// What is known of one changed file.
#[derive(Clone, Copy, Debug, Default)]
struct Clues {
    /// The agent has written it, and it holds what the agent left, or else something other.
    is_as_left: Option<bool>,
    /// The journal has an edit of it.
    is_edited: bool,
    /// It is as a pull or a switch brought it.
    is_from_git: bool,
    /// It last changed during a command that names it, or only its folder, or neither.
    is_named: bool,
    is_in_named_folder: bool,
    changed_during_command: bool,
    /// What other conversations' calls show.
    claim: Option<Author>,
}

/// The one answer to who wrote a file. The first row that applies decides.
fn author(clues: Clues, existed: impl Fn() -> bool) -> Author {
    match clues {
        Clues { is_as_left: Some(true), .. } => Author::Agent,
        // With no record of what the agent left, a later save cannot be ruled out.
        Clues { is_as_left: Some(false), .. } | Clues { is_edited: true, .. } => {
            Author::AgentInPart
        }
        Clues { is_from_git: true, .. } => Author::Git,
        Clues { is_named: true, .. } => Author::Agent,
        Clues { claim: Some(author), .. } => author,
        Clues { is_in_named_folder: true, .. } if existed() => Author::Agent,
        Clues { is_in_named_folder: true, .. } => Author::AgentInPart,
        Clues { changed_during_command: true, .. } => Author::Unsure,
        _ => Author::Unknown,
    }
}

pub struct Traces<'a> {
    pub conversation: &'a Conversation,
    /// The conversation's, or one subagent's part of it.
    pub journal: &'a [Step],
    pub is_whole_journal: bool,
    pub changes: &'a Changes,
    pub arrival: Option<&'a Arrival>,
}

impl Traces<'_> {
    /// Every file that changed or was edited, in order of path.
    pub fn attribute(&self) -> Vec<Authored> {
        let Self { changes, journal, .. } = self;
        let spans = commands::in_journal(journal, &changes.root);
        let edited: BTreeMap<_, _> = edits(journal, &changes.root).collect();
        let is_all_edited = changes.paths.iter().all(|path| edited.contains_key(&**path));
        let claimed = if is_all_edited { BTreeMap::new() } else { self.claimed_by_others() };
        let paths = changes.paths.iter().map(PathBuf::as_path).chain(edited.keys().copied());
        let attributed = |path: &Path| {
            let (author, origin) = self.author_and_origin(
                path,
                &spans,
                edited.contains_key(path),
                claimed.get(path).copied(),
            );
            Authored { path: path.to_owned(), author, origin }
        };
        BTreeSet::from_iter(paths).into_iter().map(attributed).collect()
    }

    fn author_and_origin(
        &self,
        path: &Path,
        spans: &[CommandSpan],
        is_edited: bool,
        claim: Option<Author>,
    ) -> (Author, Origin) {
        let file = self.changes.root.join(path);
        let changed = changed_at(&file).unwrap_or_default();
        let is_left = spans.iter().any(|span| span.left(&file));
        let is_named = is_left || spans.iter().any(|span| span.wrote(&file));
        let during = spans.iter().rfind(|span| span.spans(changed));
        let is_gits = !is_left && self.arrival.is_some_and(|arrival| arrival.is_as_brought(path));
        let is_in_named_folder = during.is_some_and(|span| span.names_folder_of(&file));
        let by_shell = !is_gits && (is_named || is_in_named_folder);
        let brought = self.arrival.filter(|arrival| arrival.brought(path) && !is_gits);
        let at_start = || match brought.filter(|arrival| arrival.since.paths.contains(path)) {
            Some(arrival) => arrival.since.at_base(path).into(),
            None => Origin::Snapshot(path.to_owned()),
        };

        // A record may only say how a file was before a command that then left it alone.
        let is_rewritten = |record: &Edited| self.is_whole_journal && record.began != record.at;
        let record = self.conversation.edited(&file);
        let (mut is_as_left, mut origin) = (None, None);
        if let Some(mut record) = record.filter(|it| is_edited || by_shell || is_rewritten(it)) {
            let was_named = spans.iter().any(|span| span.names(&file) && span.end < record.began);
            if was_named && self.changes.existed(path) {
                record.origin = at_start();
            }
            let theirs =
                source::read(&file).ok().filter(|text| !record.is_latest(text) && !by_shell);
            theirs
                .iter()
                .for_each(|theirs| record.absorb(theirs, |path| self.changes.earlier(path)));
            (is_as_left, origin) = (Some(theirs.is_none()), Some(record.origin));
        }
        let changed_during_command = during.is_some();
        let clues = Clues {
            is_as_left,
            is_edited,
            is_from_git: is_gits,
            is_named,
            is_in_named_folder,
            changed_during_command,
            claim,
        };
        let author = author(clues, || brought.is_some() || self.changes.existed(path));
        (author, origin.unwrap_or_else(at_start))
    }

    /// The changed files that another conversation has written. Each is that one's work, or
    /// anybody's if a call of this one's may have changed it since.
    fn claimed_by_others(&self) -> BTreeMap<&Path, Author> {
        let root = &self.changes.root;
        let own_last =
            self.journal.iter().rfind(|step| step.act.may_write_text()).map(|step| step.at);
        // A command that was left running may have written at any time since.
        let goes_on = commands::in_journal(self.journal, root).iter().any(CommandSpan::may_go_on);
        let own_last = goes_on.then(Moment::now).or(own_last);
        let mut claimed = BTreeMap::new();
        for other in self.conversation.others() {
            let journal: Vec<_> =
                other.closed_journal().into_iter().chain(other.journal()).collect();
            let edited: BTreeMap<_, _> = edits(&journal, root).collect();
            let spans = commands::in_journal(&journal, root);
            if edited.is_empty() && spans.is_empty() {
                continue;
            }
            let verdict = other.in_tree(root).last_verdict;
            for path in &self.changes.paths {
                let file = root.join(path);
                let changed = changed_at(&file);
                let is_its = |span: &&CommandSpan| match changed {
                    Some(_) => span.wrote(&file) || span.left(&file),
                    None => span.names(&file),
                };
                let edit = edited.get(&**path).copied();
                let edit = edit.filter(|at| changed.is_some_and(|it| it.less(FORMATTING) <= *at));
                let Some(theirs) = edit.max(spans.iter().rfind(is_its).map(|span| span.end)) else {
                    continue;
                };
                // It no longer answers for a change that came after the verdict on its call.
                if verdict >= Some(theirs) && file.ancestors().find_map(changed_at) > verdict {
                    continue;
                }
                let is_as_formatted = || {
                    changed <= other.edit_recorded_at(&file)
                        && other.edited(&file).is_some_and(|it| {
                            source::read(&file).is_ok_and(|text| it.is_latest(&text))
                        })
                };
                let is_contested = own_last > Some(theirs)
                    && changed.is_none_or(|at| at > theirs && Some(at) <= own_last)
                    && !is_as_formatted();
                let author = claimed.entry(&**path).or_insert(Author::Unknown);
                if !is_contested {
                    *author = Author::AnotherConversation;
                }
            }
        }
        claimed
    }
}

/// The relative path and the time of each edit in this work tree.
pub fn edits<'a>(journal: &'a [Step], root: &'a Path) -> impl Iterator<Item = (&'a Path, Moment)> {
    journal.iter().filter_map(move |step| match &step.act {
        Act::Edit { root: other, path } if other == root => {
            Some((path.strip_prefix(root).ok()?, step.at))
        }
        _ => None,
    })
}

#[cfg(test)]
#[test]
fn only_a_call_that_wrote_or_named_a_file_makes_it_the_agents() {
    let (none, theirs) = (Clues::default(), Some(Author::AnotherConversation));
    let during = Clues { changed_during_command: true, ..none };
    for (clues, existed, expected) in [
        (none, true, Author::Unknown),
        (during, true, Author::Unsure),
        (during, false, Author::Unsure),
        (Clues { is_named: true, ..during }, false, Author::Agent),
        (Clues { is_in_named_folder: true, ..during }, true, Author::Agent),
        (Clues { is_in_named_folder: true, ..during }, false, Author::AgentInPart),
        (Clues { is_edited: true, is_as_left: Some(true), ..none }, true, Author::Agent),
        (Clues { is_edited: true, is_as_left: Some(false), ..during }, true, Author::AgentInPart),
        (Clues { is_edited: true, ..none }, true, Author::AgentInPart),
        (Clues { is_from_git: true, is_named: true, ..during }, true, Author::Git),
        (Clues { claim: theirs, ..during }, true, Author::AnotherConversation),
        (Clues { claim: theirs, is_named: true, ..during }, true, Author::Agent),
    ] {
        assert_eq!(author(clues, || existed), expected, "{clues:?}");
    }
}
