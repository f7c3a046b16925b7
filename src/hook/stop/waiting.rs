//! `[stop] wait`: leaves the checks to the background, and lets the turn end without them where a
//! second hook stands by to wake the agent.

use std::path::PathBuf;
use std::time::Duration;

use crate::base::model::{Deadline, Moment};
use crate::base::state::lock_path;
use crate::base::sys::fs::path_bytes;
use crate::base::sys::lock::{self, Lock, Sharing};
use crate::checks::background::{Order, Purpose};
use crate::checks::{self, Check, JudgedTree, Setting};
use crate::hook::inquiry::Inquiry;
use crate::hook::session::Session;

/// The client starts both hooks together, and either may be this much later than the other.
const HEAD_START: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(20);

/// How long one call for a Stop waits for checks.
pub struct Patience<'a> {
    pub session: &'a Session<'a>,
    pub began: Moment,
    /// It is the hook that stands by, for a turn that has ended.
    pub is_waker: bool,
}

impl<'a> Patience<'a> {
    pub fn of(session: &'a Session<'a>, is_waker: bool) -> Self {
        Self { session, began: Moment::now(), is_waker }
    }

    /// Has the background run the checks, if the turn may end without them. The setting that comes
    /// back starts nothing if they are still running.
    pub fn arrange<'s>(
        &self,
        inquiry: &Inquiry,
        may_release: bool,
        setting: Setting<'s>,
        checks: &[Check],
        tree: Option<&JudgedTree>,
    ) -> Setting<'s> {
        let session = self.session;
        let is_possible = may_release && tree.is_some() && session.request.is_attended;
        let Some(wait) = inquiry.settings.wait.limit().filter(|_| is_possible) else {
            return setting;
        };
        let hurried = Setting { is_hurried: true, ..setting.clone() };
        if checks::is_answered(&hurried, checks, tree) {
            return hurried;
        }
        let has_waker = || lock::is_held(&lock_of(session, "waker"));
        if !self.is_waker && !poll(Deadline::after(HEAD_START.min(wait)), has_waker) {
            tracing::debug!(
                "Stop waits for every check, since no hook stands by to wake the agent"
            );
            return setting;
        }
        // An order that is still being carried out is for this tree, or it would have been cancelled.
        let is_ours = |it: &Order| {
            it.purpose == Purpose::Finish && it.root == inquiry.project.root && it.is_running()
        };
        let running = Order::of(&session.conversation).into_iter().find(is_ours);
        let order = running.or_else(|| {
            Some(Order::new(Purpose::Finish, &session.conversation, &inquiry.project.root))
                .filter(Order::place)
        });
        let Some(order) = order else { return setting };
        let is_enough = || match self.is_waker {
            true => is_superseded(session),
            false => self.began.elapsed() >= wait && has_waker(),
        };
        order.wait(is_enough);
        // The waker leaves it to the next Stop if somebody cancelled the run.
        let is_left = is_enough() && !order.is_done() || self.is_waker && !order.stands();
        if !is_left {
            order.cancel();
        }
        Setting { may_start: !is_left, ..hurried }
    }
}

/// Held while a Stop is being answered, so that its waker knows to stay.
pub fn announce_stop(session: &Session) -> Option<Lock> {
    let is_attended = session.request.is_attended;
    is_attended.then(|| lock::acquire(&lock_of(session, "stop"), Deadline::after(HEAD_START)))?
}

/// For the waker: returns once its Stop has released the turn and the checks have ended. `None` if
/// there is nothing left for it to do.
pub fn stand_by(session: &Session) -> Option<Lock> {
    let (project, conversation) = (&session.project, &session.conversation);
    project.config_for(&project.root).ok()?.stop.wait.limit()?;
    session.request.is_attended.then_some(())?;
    let standing_by =
        lock::take(&lock_of(session, "waker"), Sharing::Alone, Deadline::after(2 * HEAD_START))
            .ok()?;
    let is_stopping = || lock::is_held(&lock_of(session, "stop"));
    poll(Deadline::after(HEAD_START), || is_stopping() || conversation.turn().is_released);
    poll(session.deadline, || !is_stopping());

    let orders: Vec<_> =
        Order::of(conversation).into_iter().filter(|it| it.purpose == Purpose::Finish).collect();
    orders.iter().for_each(|order| order.wait(|| is_superseded(session)));
    let has_ended =
        !is_superseded(session) && !orders.is_empty() && orders.iter().all(Order::stands);
    has_ended.then(|| {
        orders.iter().for_each(Order::cancel);
        standing_by
    })
}

/// The agent is at work again, and its next Stop has a waker of its own.
pub fn is_superseded(session: &Session) -> bool {
    !session.conversation.turn().is_released || session.deadline.has_passed()
}

fn lock_of(session: &Session, role: &str) -> PathBuf {
    lock_path([path_bytes(&session.conversation.dir), role.as_bytes()])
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
