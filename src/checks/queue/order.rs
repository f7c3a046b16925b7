//! Who in the queue may start, and who must make way. Nothing here reads or writes anything.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::model::{CheckId, Moment};

/// The most urgent comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Rank {
    /// A gate that has its place started this editgate, and waits for it.
    InsideGate,
    #[default]
    Awaited,
    /// The checks of a Stop that does not wait for them.
    Background,
    /// The agent is still writing. These run at low priority, and may be ended at any time.
    Early,
}

/// What a ticket needs besides its keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Need {
    #[default]
    OnlyKeys,
    Checker,
    Gate,
    /// No other gate of the repository may run meanwhile.
    GateAlone,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ticket {
    pub id: u64,
    /// Names the lock that its process holds.
    pub owner: u64,
    pub pid: u32,
    /// The processes above its own, once it has had to wait.
    pub callers: Vec<u32>,
    pub rank: Rank,
    /// When its Stop or command began, so that a check's second command does not go to the back.
    pub began: Moment,
    pub since: Moment,
    /// Its process's `EDITGATE_JOBS`.
    pub limit: usize,
    pub need: Need,
    /// No two tickets with the same key run at once.
    pub keys: Vec<String>,
    pub repository: PathBuf,
    pub root: PathBuf,
    pub check: CheckId,
    pub name: String,
    pub dir: PathBuf,
    pub is_running: bool,
    pub ran_beside_others: bool,
}

impl Ticket {
    pub fn has_place(&self) -> bool {
        self.is_running && self.need != Need::OnlyKeys
    }

    pub fn shares_key(&self, other: &Self) -> bool {
        self.id != other.id && self.keys.iter().any(|key| other.keys.contains(key))
    }

    fn is_gate_beside(&self, other: &Self) -> bool {
        let is_gate = |it: &Self| matches!(it.need, Need::Gate | Need::GateAlone);
        self.id != other.id
            && self.repository == other.repository
            && is_gate(self)
            && is_gate(other)
    }

    /// A caller waits for this ticket, so this cannot wait for the caller.
    fn must_avoid(&self, other: &Self) -> bool {
        let wants_room = [self.need, other.need].contains(&Need::GateAlone);
        (self.shares_key(other) || wants_room && self.is_gate_beside(other))
            && !self.callers.contains(&other.pid)
    }
}

/// In order of arrival.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Queue(pub Vec<Ticket>);

impl Queue {
    pub fn get(&self, id: u64) -> Option<&Ticket> {
        self.0.iter().find(|it| it.id == id)
    }

    /// The running ticket that this one cannot run beside.
    pub fn holder(&self, ticket: &Ticket) -> Option<&Ticket> {
        self.0.iter().find(|other| other.is_running && ticket.must_avoid(other))
    }

    fn lacks_place(&self, ticket: &Ticket, rank: Rank) -> bool {
        let counts = |it: &&Ticket| rank != Rank::InsideGate || it.owner == ticket.owner;
        let taken = self.0.iter().filter(|it| it.has_place()).filter(counts).count();
        ticket.need != Need::OnlyKeys && taken >= ticket.limit
    }

    /// Whether it waits for another process, and not only for its own other checks.
    pub fn waits_for_others(&self, ticket: &Ticket) -> bool {
        let is_others = |it: &Ticket| it.owner != ticket.owner;
        match self.holder(ticket) {
            Some(holder) if holder.need == Need::OnlyKeys => is_others(holder),
            _ => self.0.iter().any(|it| it.has_place() && is_others(it)),
        }
    }

    /// Whether it would be running, if it did not need this key.
    pub fn waits_only_for(&self, ticket: &Ticket, key: &str) -> bool {
        let mut without = ticket.clone();
        without.keys.retain(|it| it != key);
        self.holder(ticket).is_some_and(|it| it.root != ticket.root)
            && self.holder(&without).is_none()
            && !self.lacks_place(ticket, ticket.rank)
    }

    /// A process is as urgent as whoever waits for one of its keys.
    fn ranks(&self) -> Vec<Rank> {
        let mut ranks: Vec<_> = self.0.iter().map(|it| it.rank).collect();
        // One may wait for a run in its work tree, which waits for a run on the same files elsewhere.
        for _ in 0..2 {
            for (at, waiter) in self.0.iter().enumerate().filter(|(_, it)| !it.is_running) {
                let Some(holder) = self.holder(waiter) else { continue };
                for theirs in (0..ranks.len()).filter(|it| self.0[*it].owner == holder.owner) {
                    ranks[theirs] = ranks[theirs].min(ranks[at]);
                }
            }
        }
        ranks
    }

    /// Starts every ticket that may start.
    pub fn admit(&mut self) {
        let ranks = self.ranks();
        let mut line: Vec<_> = (0..ranks.len()).filter(|at| !self.0[*at].is_running).collect();
        line.sort_by_key(|at| (ranks[*at], self.0[*at].need != Need::GateAlone, self.0[*at].began));
        let mut ahead = Vec::new();
        for at in line {
            let ticket = self.0[at].clone();
            // Without this, one that needs several things might never find them all free.
            let is_promised = ranks[at] != Rank::InsideGate
                && ahead.iter().any(|other: &usize| ticket.must_avoid(&self.0[*other]));
            if is_promised || self.holder(&ticket).is_some() || self.lacks_place(&ticket, ranks[at])
            {
                ahead.push(at);
                continue;
            }
            let mut has_company = false;
            for other in self.0.iter_mut().filter(|it| it.is_running && it.is_gate_beside(&ticket))
            {
                (other.ran_beside_others, has_company) = (true, true);
            }
            (self.0[at].is_running, self.0[at].ran_beside_others) = (true, has_company);
        }
    }

    /// The owner of an early run that should end, because something more urgent needs its place, or
    /// would wait for it while `busy` other checks take the processor from it. Where other programs do
    /// that, a wait that began by `overdue` is long enough.
    pub fn in_the_way(&self, busy: usize, overdue: Option<Moment>) -> Option<u64> {
        let placed = || self.0.iter().filter(|it| it.has_place());
        let mut urgent = self.0.iter().filter(|it| !it.is_running && it.rank != Rank::Early);
        let found = urgent.find_map(|waiter| match self.holder(waiter) {
            Some(holder) => {
                let rivals =
                    placed().filter(|it| it.rank != Rank::Early && it.owner != waiter.owner);
                let is_starved = rivals.count() >= busy || overdue >= Some(waiter.since);
                (holder.rank == Rank::Early && is_starved).then_some(holder)
            }
            // An early run in its own work tree is doing its work.
            None if self.lacks_place(waiter, waiter.rank) => {
                placed().rfind(|it| it.rank == Rank::Early && it.root != waiter.root)
            }
            None => None,
        });
        found.map(|it| it.owner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word is a ticket: its process's digit, which is also its work tree, its keys in lower case,
    /// and marks. The limit is 2.
    fn queue(words: &str) -> Queue {
        let ticket = |(id, word): (usize, &str)| {
            let owner = word.as_bytes()[0] - b'0';
            let ranks = [('I', Rank::InsideGate), ('B', Rank::Background), ('E', Rank::Early)];
            let needs = [('K', Need::OnlyKeys), ('A', Need::GateAlone), ('C', Need::Checker)];
            Ticket {
                id: id as u64,
                owner: owner.into(),
                pid: owner.into(),
                callers: if word.contains('I') { vec![1] } else { Vec::new() },
                rank: ranks.iter().find(|it| word.contains(it.0)).map_or(Rank::Awaited, |it| it.1),
                need: needs.iter().find(|it| word.contains(it.0)).map_or(Need::Gate, |it| it.1),
                limit: 2,
                keys: word.matches(char::is_lowercase).map(str::to_owned).collect(),
                root: owner.to_string().into(),
                is_running: word.contains('*'),
                ..Ticket::default()
            }
        };
        Queue(words.split(' ').enumerate().map(ticket).collect())
    }

    #[test]
    fn the_most_urgent_that_can_start_does() {
        for (words, expected, why) in [
            ("1 2 3", "**.", "the limit"),
            ("1* 2E 3B 4", "*..*", "somebody waits"),
            ("1* 2E 3B", "*.*", "a turn has ended"),
            ("1a* 2a 3", "*.*", "waiting for a turn takes no place"),
            ("1* 2* 3aK", "***", "a key takes no place"),
            ("1a* 2ab 3b", "*..", "nobody overtakes for ever"),
            ("1* 2 3A", "*..", "a gate wants to be alone"),
            ("1A* 2 3C", "*.*", "a checker is no company"),
            ("1a* 2* 3a 4aI", "**.*", "a gate calls editgate"),
            ("1* 2aKB* 3B 2B 4aK", "**.*.", "a Stop waits for the background"),
            ("1* 1* 2aK* 2 3aKI", "****.", "a gate waits for one that needs its place"),
        ] {
            let mut queue = queue(words);
            queue.admit();
            let running = queue.0.iter().map(|it| if it.is_running { '*' } else { '.' });
            assert_eq!(String::from_iter(running), expected, "{why}");
        }
    }

    #[test]
    fn an_early_run_ends_only_where_that_helps() {
        for (words, expected) in [
            ("1E* 2E* 3", Some(2)),
            ("1E* 2E* 3E", None),
            ("1B* 2B* 3", None),
            ("1E* 2* 1", None),
            ("1aKE* 1E* 2aK", None),
            ("1aKE* 1E* 2* 2aK", None),
            ("1aKE* 1E* 3* 2aK", Some(1)),
        ] {
            assert_eq!(queue(words).in_the_way(1, None), expected, "{words}");
        }
        assert_eq!(queue("1aKE* 1E* 2aK").in_the_way(1, Some(Moment::now())), Some(1));
    }
}
