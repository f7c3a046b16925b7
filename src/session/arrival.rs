//! What git brought into a work tree during a turn, by a pull, a merge or a switch.

use std::collections::BTreeSet;
use std::path::Path;

use crate::base::model::Deadline;
use crate::base::sys::git::Git;
use crate::git::tree::{Changes, Snapshot};

pub struct Arrival {
    /// The changes from the turn's first commit to the last one that is not the agent's.
    brought: Changes,
    /// The changes from that last commit to the present work tree.
    pub since: Changes,
}

impl Arrival {
    /// `None` unless `HEAD` has moved other than by the agent's own commits.
    pub fn find(changes: &Changes, now: &Snapshot, deadline: Deadline) -> Option<Self> {
        let (root, departure) = (&changes.root, changes.base.head.as_deref());
        let head = now.head.as_deref().filter(|head| Some(*head) != departure)?;
        let format = "--format=%H%x00%P%x00%gs";
        let log = ["log", "--walk-reflogs", "--max-count=200", format, "HEAD", "--"];
        let log = Git::new(root, deadline).text(log).unwrap_or_default();
        let arrival =
            last_foreign_commit(&log, head, departure).filter(|it| Some(*it) != departure)?;

        let arrival = Snapshot::of_commit(Some(arrival.to_owned()));
        let departure = Snapshot::of_commit(changes.base.head.clone());
        Some(Self {
            brought: Changes::between(root, departure, &arrival, deadline).ok()?,
            since: Changes::between(root, arrival, now, deadline).ok()?,
        })
    }

    pub fn brought(&self, path: &Path) -> bool {
        self.brought.paths.contains(path)
    }

    pub fn is_as_brought(&self, path: &Path) -> bool {
        self.brought(path) && !self.since.paths.contains(path)
    }
}

/// Walks back from `head` over the commits that were made here since `HEAD` was at `departure`.
fn last_foreign_commit<'a>(
    log: &'a str,
    head: &'a str,
    departure: Option<&str>,
) -> Option<&'a str> {
    let moves = log.lines().filter_map(|line| {
        let (commit, rest) = line.split_once('\0')?;
        let (parents, how) = rest.split_once('\0')?;
        Some((commit, Vec::from_iter(parents.split_whitespace()), how))
    });
    let moves: Vec<_> = moves.take_while(|(commit, ..)| Some(*commit) != departure).collect();
    let is_made_here = |how: &str| {
        let action = how.split(':').next().unwrap_or(how);
        action.starts_with("commit") || action.ends_with("(pick)") || action.ends_with("(continue)")
    };
    let own: BTreeSet<_> =
        moves.iter().filter(|(.., how)| is_made_here(how)).map(|(commit, ..)| *commit).collect();
    let mut commit = head;
    while let Some((_, parents, _)) = moves.iter().find(|(other, ..)| *other == commit) {
        commit = match parents[..] {
            // A merge into the agent's own commit brought its other side.
            [first, other, ..] if own.contains(first) => other,
            [parent] if own.contains(commit) => parent,
            [] if own.contains(commit) => return None,
            _ => break,
        };
    }
    Some(commit)
}
