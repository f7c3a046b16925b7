//! The one queue for the checks of every conversation and repository of this user. A ticket waits
//! for a place among `EDITGATE_JOBS`, and for keys that nobody else may hold meanwhile. Whoever
//! changes the queue starts those that may start, and drops the tickets of processes that have died.

mod order;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

pub use order::Need;
use order::{Queue, Rank, Ticket};

use super::check::Check;
use super::context::{RunContext, Trigger};
use super::outcome::Outcome;
use crate::base::model::{CheckId, Deadline, Moment};
use crate::base::state;
use crate::base::sys::fs::{digest, path_bytes};
use crate::base::sys::lock::{self, Lock};
use crate::base::sys::process::Cancelled;
use crate::base::sys::{machine, shutdown};

/// Gates mostly wait on their own children, so a few run at once even on a small machine. Each
/// holds about ten open files.
const USUAL_JOBS: std::ops::RangeInclusive<usize> = 4..=16;
const POLL: Duration = Duration::from_millis(10);
/// A process that dies tells nobody.
const LOOK_FOR_THE_DEAD: Duration = Duration::from_millis(250);
/// A shorter wait is not worth any advice.
const NOTICEABLE: Duration = Duration::from_secs(2);

/// On an overloaded machine, an early run gets almost no processor time.
const WAIT_FOR_LOW_PRIORITY: Duration = Duration::from_secs(10);

/// This process's name in the queue, and the lock that shows it to be alive.
static OWN: OnceLock<(u64, Option<Lock>)> = OnceLock::new();

/// How many checks may run at once.
pub fn limit() -> usize {
    static LIMIT: LazyLock<usize> = LazyLock::new(|| {
        let set = std::env::var("EDITGATE_JOBS").ok().and_then(|it| it.trim().parse().ok());
        let usual = || machine::cores().clamp(*USUAL_JOBS.start(), *USUAL_JOBS.end());
        set.filter(|jobs| *jobs > 0).unwrap_or_else(usual)
    });
    *LIMIT
}

pub struct Request<'a> {
    pub check: &'a CheckId,
    pub name: &'a str,
    pub dir: &'a Path,
    pub need: Need,
    pub keys: Vec<String>,
    /// Of a gate that is not isolated: one more key, which is the same in every work tree.
    pub own_turn: Option<String>,
}

/// Held until dropped.
pub struct Turn {
    id: u64,
    /// An editgate above this one has the same key.
    pub is_callers_too: bool,
}

impl<'a> Request<'a> {
    pub fn of(check: &'a Check, need: Need) -> Self {
        let Check { id, name, dir, .. } = check;
        Self { check: id, name, dir, need, keys: Vec::new(), own_turn: None }
    }

    /// Waits until it may start. Time spent behind other processes is added to the context's. The error
    /// is the outcome of a check that does not start.
    pub fn wait(self, context: &RunContext, is_unwanted: Cancelled) -> Result<Turn, Outcome> {
        let mut ticket = self.ticket(context);
        let mut turn = Turn { id: ticket.id, is_callers_too: false };
        let Some(mut queue) = enter(&ticket) else { return Ok(turn) };
        let has_started = |queue: &Queue| queue.get(turn.id).is_some_and(|it| it.is_running);
        if has_started(&queue) {
            return Ok(turn);
        }
        tracing::debug!("{:?} waits in the queue", self.name);
        // A hook starts the background's process, and does not wait for it as for a gate.
        let above = machine::ancestors().get(usize::from(context.is_in_background)..);
        let above = above.unwrap_or_default();
        let callers = || queue.0.iter().filter(|it| it.is_running && above.contains(&it.pid));
        if callers().any(Ticket::has_place) {
            turn.is_callers_too = callers().any(|it| it.shares_key(&ticket));
            (ticket.rank, ticket.callers) = (Rank::InsideGate, above.to_vec());
        }

        let (mut next_look, mut seen) = (Deadline::after(Duration::ZERO), Vec::new());
        let (mut tick, mut for_own_turn) = (Instant::now(), Duration::ZERO);
        loop {
            let is_for_others = queue.waits_for_others(&ticket);
            let is_for_own_turn =
                self.own_turn.as_ref().is_some_and(|key| queue.waits_only_for(&ticket, key));
            std::thread::sleep(POLL);
            let from = std::mem::replace(&mut tick, Instant::now());
            if is_for_others {
                context.queue_time.add_since(from);
            }
            if is_for_own_turn {
                for_own_turn += from.elapsed();
            }
            if is_unwanted() {
                return Err(Outcome::Unfinished);
            }
            if context.ends().has_passed() {
                let cause = "the time ran out while the other checks ran".to_owned();
                let is_late = context.is_cut_short();
                return Err(if is_late { Outcome::CrowdedOut } else { Outcome::NotRun { cause } });
            }
            if next_look.has_passed() {
                let Some(now) = enter(&ticket) else { return Ok(turn) };
                (queue, next_look) = (now, Deadline::after(LOOK_FOR_THE_DEAD));
            } else if let Some(bytes) = std::fs::read(path()).ok().filter(|it| *it != seen) {
                (queue, seen) = (serde_json::from_slice(&bytes).unwrap_or_default(), bytes);
            }
            if queue.get(turn.id).is_some_and(|it| it.is_running) {
                if for_own_turn >= NOTICEABLE {
                    let advice = advice_path(&ticket.repository, self.check);
                    let _ = state::update(&advice, |it: &mut Option<bool>| *it = it.or(Some(true)));
                }
                return Ok(turn);
            }
        }
    }

    fn ticket(&self, context: &RunContext) -> Ticket {
        let begin = || {
            let owner = fastrand::u64(..);
            shutdown::remove_on_exit(&life_path(owner));
            (owner, lock::take(&life_path(owner), Deadline::never()).ok())
        };
        Ticket {
            id: fastrand::u64(..),
            owner: OWN.get_or_init(begin).0,
            pid: std::process::id(),
            rank: match context.trigger {
                Trigger::Early => Rank::Early,
                _ if context.is_in_background => Rank::Background,
                _ => Rank::Awaited,
            },
            began: context.began,
            since: Moment::now(),
            limit: limit(),
            need: self.need,
            keys: self.keys.iter().chain(&self.own_turn).cloned().collect(),
            repository: context.home.identity().to_owned(),
            root: context.home.root.clone(),
            check: self.check.clone(),
            name: self.name.to_owned(),
            dir: self.dir.to_owned(),
            ..Ticket::default()
        }
    }
}

impl Turn {
    /// Whether another gate of the repository has run at any time since this one started.
    pub fn ran_beside_others(&self) -> bool {
        read().get(self.id).is_some_and(|it| it.ran_beside_others)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        update(|queue| queue.0.retain(|it| it.id != self.id));
    }
}

/// Also puts back a ticket that was lost with the record.
fn enter(ticket: &Ticket) -> Option<Queue> {
    update(|queue| match queue.0.iter_mut().find(|it| it.id == ticket.id) {
        Some(stored) => (stored.rank, stored.callers) = (ticket.rank, ticket.callers.clone()),
        None => queue.0.push(ticket.clone()),
    })
}

/// The queue after the change. `None` if none can be kept, and the checks go on without.
fn update(change: impl Fn(&mut Queue)) -> Option<Queue> {
    loop {
        let changed = state::update(&path(), |queue: &mut Queue| {
            drop_the_dead(queue);
            change(queue);
            queue.admit();
            Queue(queue.0.clone())
        });
        match changed {
            Err(error) if error.kind() == io::ErrorKind::TimedOut => {}
            _ => return changed.inspect_err(|error| tracing::debug!("no queue: {error}")).ok(),
        }
    }
}

fn read() -> Queue {
    let mut queue = state::load(&path()).unwrap_or_default();
    drop_the_dead(&mut queue);
    queue
}

fn drop_the_dead(queue: &mut Queue) {
    let mut is_alive = BTreeMap::from_iter(OWN.get().map(|own| (own.0, true)));
    queue.0.retain(|it| {
        *is_alive.entry(it.owner).or_insert_with(|| lock::is_held(&life_path(it.owner)))
    });
}

fn path() -> PathBuf {
    state::area("queue").join("tickets")
}

fn life_path(owner: u64) -> PathBuf {
    state::lock_path(["queue", &owner.to_string()])
}

fn advice_path(repository: &Path, check: &CheckId) -> PathBuf {
    state::area("advice").join(digest([path_bytes(repository), check.0.as_bytes()]))
}

/// True once for a gate that would have started sooner if it were isolated.
pub fn take_advice_to_isolate(repository: &Path, check: &CheckId) -> bool {
    let path = advice_path(repository, check);
    path.exists()
        && state::update(&path, |it: &mut Option<bool>| it.replace(false))
            .is_ok_and(|it| it == Some(true))
}

/// False if somebody still has the key at the deadline.
pub fn wait_until_free(key: &String, deadline: Deadline) -> bool {
    while read().0.iter().any(|it| it.is_running && it.keys.contains(key)) {
        if deadline.has_passed() {
            return false;
        }
        std::thread::sleep(POLL);
    }
    true
}

/// Whether this process is an early run that holds up something more urgent.
pub fn is_in_the_way() -> bool {
    let overdue = machine::is_overloaded().then(|| Moment::now().less(WAIT_FOR_LOW_PRIORITY));
    let busy = machine::cores().div_ceil(2);
    OWN.get().is_some_and(|own| read().in_the_way(busy, overdue) == Some(own.0))
}

pub struct Waiting {
    pub check: CheckId,
    pub name: String,
    pub dir: PathBuf,
    pub since: Moment,
    pub is_in_background: bool,
    /// The check that must end first, and its work tree. Without one, all places are taken.
    pub behind: Option<(String, PathBuf)>,
}

/// The checks of a work tree that have not started, in order of arrival. One that has joined a run in
/// the same work tree is not listed beside it.
pub fn waiting_in(root: &Path) -> Vec<Waiting> {
    let queue = read();
    let waiting = |ticket: &Ticket| {
        let holder = queue.holder(ticket);
        let has_joined = holder.is_some_and(|it| it.root == root && it.check == ticket.check);
        (!has_joined).then(|| Waiting {
            check: ticket.check.clone(),
            name: ticket.name.clone(),
            dir: ticket.dir.clone(),
            since: ticket.since,
            is_in_background: ticket.rank > Rank::Awaited,
            behind: holder.map(|it| (it.name.clone(), it.root.clone())),
        })
    };
    queue.0.iter().filter(|it| !it.is_running && it.root == root).filter_map(waiting).collect()
}
