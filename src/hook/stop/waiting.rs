//! `[stop] wait`: leaves the checks to the background, and lets the turn end without them where a
//! second hook stands by to wake the agent.

use std::time::Duration;

use crate::base::model::{Deadline, Moment};
use crate::checks::run::{Role, Run, State};
use crate::checks::{self, Check, RunContext, TreeState};
use crate::hook::pending::PendingChanges;
use crate::hook::session::Session;

/// The client starts both hooks together, and either may be this much later than the other.
const HEAD_START: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(20);

/// How long one call for a Stop waits for checks.
pub struct Waiting<'a> {
    pub session: &'a Session<'a>,
    pub began: Moment,
    /// It is the hook that stands by, for a turn that has ended.
    pub is_wake_hook: bool,
}

impl<'a> Waiting<'a> {
    pub fn of(session: &'a Session<'a>, is_wake_hook: bool) -> Self {
        Self { session, began: Moment::now(), is_wake_hook }
    }

    /// Has the background run the checks, if the turn may end without them. The context that comes
    /// back starts nothing if they are still running.
    pub fn arrange<'s>(
        &self,
        pending: &PendingChanges,
        may_release: bool,
        context: RunContext<'s>,
        checks: &[Check],
        tree: Option<&TreeState>,
    ) -> RunContext<'s> {
        let session = self.session;
        let is_possible = may_release && tree.is_some() && session.request.is_attended;
        let Some(wait) = pending.settings.wait.limit().filter(|_| is_possible) else {
            return context;
        };
        let hurried = RunContext { is_hurried: true, ..context.clone() };
        if checks::is_answered(&hurried, checks, tree) {
            return hurried;
        }
        let has_wake_hook = || Run::is_under_way(Role::Wake, &session.conversation);
        if !self.is_wake_hook && !poll(Deadline::after(HEAD_START.min(wait)), has_wake_hook) {
            tracing::debug!(
                "Stop waits for every check, since no hook stands by to wake the agent"
            );
            return context;
        }
        // A run that is still wanted is for this tree, or it would have been called off.
        let (conversation, root) = (&session.conversation, &pending.project.root);
        let is_ours = |it: &Run| {
            it.role == Role::Finish
                && it.root == *root
                && it.state() == State::Wanted
                && it.is_alive()
        };
        let running = Run::in_background(conversation).into_iter().find(is_ours);
        let Some(run) = running.or_else(|| Run::start(Role::Finish, conversation, root)) else {
            return context;
        };
        let is_enough = || match self.is_wake_hook {
            true => is_superseded(session),
            false => self.began.elapsed() >= wait && has_wake_hook(),
        };
        run.wait(is_enough);
        let is_left = match run.state() {
            State::Wanted => is_enough(),
            State::Done => is_enough() && run.is_alive(),
            // The wake hook leaves it to the next Stop if somebody called the run off.
            State::CalledOff | State::Interrupted => self.is_wake_hook,
        };
        if !is_left {
            run.ask(State::CalledOff);
        }
        RunContext { may_start: !is_left, ..hurried }
    }
}

/// So that the wake hook knows to stay while this Stop is being answered.
pub fn announce_stop(session: &Session) {
    if session.request.is_attended {
        Run::begin(Role::Stop, &session.conversation, &session.project.root, HEAD_START);
    }
}

/// For the wake hook: returns once its Stop has released the turn and the checks have ended. `None`
/// if there is nothing left for it to do.
pub fn stand_by(session: &Session) -> Option<()> {
    let (project, conversation) = (&session.project, &session.conversation);
    project.config_for(&project.root).ok()?.stop.wait.limit()?;
    session.request.is_attended.then_some(())?;
    Run::begin(Role::Wake, conversation, &project.root, 2 * HEAD_START).then_some(())?;
    let is_stopping = || Run::is_under_way(Role::Stop, conversation);
    poll(Deadline::after(HEAD_START), || is_stopping() || conversation.turn().is_released);
    poll(session.deadline, || !is_stopping());

    let mut runs = Run::in_background(conversation);
    runs.retain(|run| run.role == Role::Finish);
    runs.iter().for_each(|run| run.wait(|| is_superseded(session)));
    let stands = |run: &Run| matches!(run.state(), State::Wanted | State::Done);
    let has_ended = !is_superseded(session) && !runs.is_empty() && runs.iter().all(stands);
    has_ended.then(|| runs.iter().for_each(|run| run.ask(State::CalledOff)))
}

/// The agent is at work again, and its next Stop has a wake hook of its own.
pub fn is_superseded(session: &Session) -> bool {
    !session.conversation.turn().is_released || session.deadline.has_passed()
}

fn poll(deadline: Deadline, is_so: impl Fn() -> bool) -> bool {
    while !is_so() {
        if deadline.has_passed() {
            return false;
        }
        std::thread::sleep(POLL);
    }
    true
}
