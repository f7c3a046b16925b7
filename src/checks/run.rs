//! A process that runs checks: its record, which others can read and call off, and its life, which
//! shows in a lock that it holds.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::check::Check;
use super::context::RunContext;
use super::outcome::Outcome;
use super::queue::{self, Need, Request, Turn};
use crate::base::model::{CheckId, Deadline, Moment};
use crate::base::state::{self, log};
use crate::base::sys::fs::{digest, path_bytes};
use crate::base::sys::lock::{self, Lock};
use crate::base::sys::parallel::locked;
use crate::base::sys::process::{Cancelled, Job, TEARDOWN};
use crate::base::sys::shutdown;
use crate::git::tree::Fingerprint;
use crate::session::conversation::Conversation;

const POLL: Duration = Duration::from_millis(10);
/// A process gives its gates their teardown, and then all its children half a second.
const TIME_TO_END: Duration = TEARDOWN.saturating_add(Duration::from_millis(1500));
/// How long a new process may take to lock its record, before it counts as dead.
const TIME_TO_START: Duration = Duration::from_secs(2);

/// This process's own run.
static OWN: OnceLock<(Run, Option<Lock>)> = OnceLock::new();
/// Whether this process's run was called off, and how many gates with side effects it is still running.
static WINDING_DOWN: Mutex<(bool, usize)> = Mutex::new((false, 0));

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// In the background: checks that start after an edit, or at a prompt.
    Early,
    /// In the background: the checks of a Stop that may not wait for them.
    Finish,
    Stop,
    /// The hook that starts beside Stop, and wakes the agent if a `Finish` run fails.
    Wake,
    /// Any other process, such as `check`.
    Command,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    Wanted,
    /// The run has ended, or its tree has changed. Whoever waits for it still wants a verdict.
    Done,
    /// It starts nothing more, and ends once no gate with side effects is at work.
    CalledOff,
    /// The person wants it to end now.
    Interrupted,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    id: String,
    pub role: Role,
    pub root: PathBuf,
    conversation: Option<Conversation>,
    began: Moment,
    state: State,
    /// It is no longer wanted, and is letting a gate finish.
    is_winding_down: bool,
    checks: Vec<RunningCheck>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunningCheck {
    pub id: CheckId,
    pub name: String,
    /// The work tree, and the check's folder.
    pub root: PathBuf,
    pub dir: PathBuf,
    pub since: Moment,
    pub tree: Option<Fingerprint>,
    pub log: Option<PathBuf>,
    /// The line of a gate that is not isolated, which must not run beside itself.
    pub suite: Option<String>,
}

impl State {
    /// The state after a request. A weaker request never takes back a stronger one.
    fn after(self, asked: Self) -> Self {
        match (self, asked) {
            (Self::Interrupted, _) | (Self::CalledOff, Self::Done) | (_, Self::Wanted) => self,
            _ => asked,
        }
    }
}

impl Run {
    fn new(role: Role, conversation: Option<&Conversation>, root: &Path) -> Self {
        // A conversation has one Stop and one wake hook at a time.
        let id = match (role, conversation) {
            (Role::Stop | Role::Wake, Some(it)) => {
                digest([path_bytes(&it.dir), format!("{role:?}").as_bytes()])
            }
            _ => format!("{:016x}", fastrand::u64(..)),
        };
        let (root, conversation, began) = (root.to_owned(), conversation.cloned(), Moment::now());
        Self {
            id,
            role,
            root,
            conversation,
            began,
            state: State::Wanted,
            is_winding_down: false,
            checks: Vec::new(),
        }
    }

    /// Every run of this user's. The checks that a killed run had started are logged as interrupted.
    pub fn all() -> Vec<Self> {
        let mut all: Vec<Self> = state::load_all(&state::area("runs"));
        for dead in all.iter_mut().filter(|run| !run.checks.is_empty() && !run.is_alive()) {
            let left = dead.update(|record| {
                let left = record.as_mut().map(|run| std::mem::take(&mut run.checks));
                record.take_if(|run| run.role != Role::Finish);
                left.unwrap_or_default().into_iter().filter(|check| check.log.is_some())
            });
            for RunningCheck { root, name, .. } in &Vec::from_iter(left.into_iter().flatten()) {
                let (kind, subject) = (log::Kind::Gate, "editgate was killed while it ran");
                log::record(&log::Entry {
                    kind,
                    root,
                    name,
                    subject,
                    outcome: "interrupted",
                    elapsed: None,
                });
            }
            dead.checks.clear();
        }
        all
    }

    /// Those that a conversation has in the background, and has not called off.
    pub fn in_background(conversation: &Conversation) -> Vec<Self> {
        let is_its =
            |run: &Self| run.conversation.as_ref() == Some(conversation) && run.is_in_background();
        Self::all()
            .into_iter()
            .filter(|run| is_its(run) && matches!(run.state, State::Wanted | State::Done))
            .collect()
    }

    /// The checks that are running in a work tree, the oldest first, each with its run.
    pub fn checks_in(root: &Path) -> Vec<(RunningCheck, Self)> {
        let of_run =
            |run: Self| run.checks.clone().into_iter().map(move |check| (check, run.clone()));
        let mut all: Vec<_> =
            Self::all().into_iter().flat_map(of_run).filter(|(it, _)| it.root == root).collect();
        all.sort_by_key(|(check, _)| check.since);
        all
    }

    /// Starts a process in the background, in place of any for the same work.
    pub fn start(role: Role, conversation: &Conversation, root: &Path) -> Option<Self> {
        let earlier = Self::in_background(conversation).into_iter();
        earlier
            .filter(|it| it.role == role && it.root == root)
            .for_each(|it| it.ask(State::CalledOff));
        let run = Self::new(role, Some(conversation), root);
        let start = || {
            state::update(&run.path(), |record| *record = Some(run.clone()))?;
            // Windows lets nobody rename or delete a process's folder. From the one that it gets, a
            // relative path to the state would lead elsewhere.
            let job = Job::new(std::env::current_exe()?, state::dir());
            let given = std::env::var_os("EDITGATE_STATE_DIR").into_iter();
            let job = given.fold(job, |job, _| job.env("EDITGATE_STATE_DIR", state::dir()));
            job.args(["background", &run.id]).keeping_output_variables().detach()
        };
        start().inspect_err(|error| tracing::debug!("no background run: {error}")).ok().map(|_| run)
    }

    /// Called by the background process itself, to take up the record that `start` wrote for it.
    pub fn resume(id: &str) -> Option<(&'static Self, &'static Conversation)> {
        let run = state::load::<Self>(&state::area("runs").join(id))?.adopt(TIME_TO_START)?;
        Some((run, run.conversation.as_ref()?)).filter(|_| run.state() == State::Wanted)
    }

    /// Makes this process the conversation's Stop or wake hook. False if an earlier one is still alive
    /// after `wait`.
    pub fn begin(role: Role, conversation: &Conversation, root: &Path, wait: Duration) -> bool {
        Self::new(role, Some(conversation), root).adopt(wait).is_some()
    }

    pub fn is_under_way(role: Role, conversation: &Conversation) -> bool {
        Self::new(role, Some(conversation), Path::new("")).is_alive()
    }

    fn adopt(self, wait: Duration) -> Option<&'static Self> {
        let lock = lock::take(&self.lock_path(), Deadline::after(wait)).ok()?;
        Some(&OWN.get_or_init(|| self.owned(Some(lock))).0)
    }

    fn own(root: &Path) -> &'static Self {
        let begin = || {
            let run = Self::new(Role::Command, None, root);
            let lock = lock::acquire(&run.lock_path(), Deadline::never());
            run.owned(lock)
        };
        &OWN.get_or_init(begin).0
    }

    fn owned(self, lock: Option<Lock>) -> (Self, Option<Lock>) {
        if !matches!(self.role, Role::Stop | Role::Wake) {
            shutdown::remove_on_exit(&self.lock_path());
        }
        let run = self.clone();
        std::mem::forget(shutdown::if_stopped(move || {
            // Whoever waits for a `Finish` run must be able to tell its end from its being called off.
            let is_awaited = |run: &Self| {
                run.role == Role::Finish && matches!(run.state, State::Wanted | State::Done)
            };
            run.update(|record| {
                *record =
                    record.take().filter(is_awaited).map(|it| Self { checks: Vec::new(), ..it })
            });
        }));
        (self, lock)
    }

    fn path(&self) -> PathBuf {
        state::area("runs").join(&self.id)
    }

    fn lock_path(&self) -> PathBuf {
        state::lock_path(["run", &self.id])
    }

    fn update<Answer>(&self, change: impl FnOnce(&mut Option<Self>) -> Answer) -> Option<Answer> {
        state::update(&self.path(), change).ok()
    }

    fn stored(&self) -> Option<Self> {
        state::load(&self.path())
    }

    pub fn state(&self) -> State {
        self.stored().map_or(State::CalledOff, |run| run.state)
    }

    pub fn is_alive(&self) -> bool {
        lock::is_held(&self.lock_path())
    }

    pub fn is_in_background(&self) -> bool {
        matches!(self.role, Role::Early | Role::Finish)
    }

    pub fn ask(&self, asked: State) {
        let is_gone = asked != State::Done && !self.is_alive();
        self.update(|record| {
            *record = record
                .take()
                .filter(|_| !is_gone)
                .map(|it| Self { state: it.state.after(asked), ..it });
        });
    }

    /// Asks for a state, and waits until the run's children have ended and hold no port or database. It
    /// does not wait for gates with side effects that are left to finish.
    pub fn ask_and_wait(&self, asked: State) {
        self.ask(asked);
        let deadline = Deadline::after(TIME_TO_END);
        let is_winding_down = || self.stored().is_some_and(|run| run.is_winding_down);
        self.wait(|| deadline.has_passed() || asked != State::Interrupted && is_winding_down());
    }

    /// Waits until its process has come and gone, or `is_enough` says so.
    pub fn wait(&self, mut is_enough: impl FnMut() -> bool) {
        let may_start = || self.began.elapsed() < TIME_TO_START && self.state() == State::Wanted;
        while !is_enough() && (may_start() || self.is_alive()) {
            std::thread::sleep(POLL);
        }
    }

    /// For the process itself: starts no further gate, and returns once those that must finish have.
    pub fn wind_down(&self) {
        let must_wait = || locked(&WINDING_DOWN).1 > 0;
        locked(&WINDING_DOWN).0 = true;
        if must_wait() {
            let called_off = || Self { state: State::CalledOff, ..self.clone() };
            self.update(|record| record.get_or_insert_with(called_off).is_winding_down = true);
        }
        while must_wait() && self.state() != State::Interrupted {
            std::thread::sleep(POLL);
        }
    }
}

pub fn is_called_off() -> bool {
    locked(&WINDING_DOWN).0
}

/// The right to run one check in one work tree.
pub(super) struct Claim {
    check: RunningCheck,
    _turn: Turn,
}

impl RunningCheck {
    /// Waits for any other run of the same check to end. A background run of it on other files is out
    /// of date, and is told to end.
    pub(super) fn claim(
        self,
        context: &RunContext,
        check: &Check,
        is_unwanted: Cancelled,
    ) -> Result<Claim, Outcome> {
        let is_free = self.wait_for_end(Deadline::after(Duration::ZERO));
        let others = (!is_free).then(|| Run::checks_in(&self.root));
        for (other, run) in others.iter().flatten().filter(|(other, _)| other.id == self.id) {
            tracing::debug!("{:?} is running already, and is waited for", self.name);
            if run.is_in_background() && other.tree != self.tree {
                run.ask(State::Done);
            }
        }
        let request = Request { keys: vec![self.key()], ..Request::of(check, Need::OnlyKeys) };
        let turn = request.wait(context, is_unwanted)?;
        if turn.is_callers_too && check.gate().is_some() {
            let cause = "a gate started this editgate, so it would wait for itself. Inside a gate, use `editgate check --no-gates`";
            return Err(Outcome::NotRun { cause: cause.to_owned() });
        }
        locked(&WINDING_DOWN).1 += usize::from(self.suite.is_some());
        Ok(Claim { check: self, _turn: turn })
    }

    /// False if the deadline comes first.
    pub fn wait_for_end(&self, deadline: Deadline) -> bool {
        queue::wait_until_free(&self.key(), deadline)
    }

    fn key(&self) -> String {
        digest([path_bytes(&self.root), self.id.0.as_bytes()])
    }
}

impl Claim {
    /// Shows the check to `status` and to other hooks.
    pub fn announce(&self, log: Option<&Path>) {
        self.list(Some(RunningCheck {
            since: Moment::now(),
            log: log.map(Path::to_owned),
            ..self.check.clone()
        }));
    }

    fn list(&self, check: Option<RunningCheck>) {
        let own = Run::own(&self.check.root);
        own.update(|record| {
            // A run in the background whose record is gone has been called off.
            let state = if own.is_in_background() { State::CalledOff } else { State::Wanted };
            let checks = &mut record.get_or_insert_with(|| Run { state, ..own.clone() }).checks;
            checks.retain(|other| (&other.id, &other.root) != (&self.check.id, &self.check.root));
            checks.extend(check);
            record.take_if(|run| run.checks.is_empty() && !run.is_in_background());
        });
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.list(None);
        locked(&WINDING_DOWN).1 -= usize::from(self.check.suite.is_some());
    }
}

#[cfg(test)]
#[test]
fn no_request_revives_a_run_or_softens_its_end() {
    use State::*;
    for (state, asked, expected) in [
        (Wanted, Done, Done),
        (Done, CalledOff, CalledOff),
        (CalledOff, Done, CalledOff),
        (CalledOff, Interrupted, Interrupted),
        (Interrupted, CalledOff, Interrupted),
        (Done, Wanted, Done),
    ] {
        assert_eq!(state.after(asked), expected, "{state:?} {asked:?}");
    }
}
