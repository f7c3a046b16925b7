//! Owns process trees on Unix: a group for each child, and the descendants that leave it. Only
//! Linux can still find those whose parent has ended.

use std::io::{self, PipeReader};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, kill_process, kill_process_group,
    test_kill_process_group, waitid, waitpgid,
};

use super::daemons::is_build_daemon;
use super::watchdog_unix::Watchdog;
use super::{Cancelled, TEARDOWN};
use crate::base::model::Deadline;
use crate::base::sys::parallel::locked;
use crate::base::sys::{machine, shutdown};

static GROUPS: Mutex<Vec<Arc<Group>>> = Mutex::new(Vec::new());
static DETACHED: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

/// Between TERM and KILL. Runners such as nextest use it to end tests in groups of their own.
const TERM_GRACE: Duration = Duration::from_millis(500);
/// Quicker children are spared the cost of a watchdog.
const WATCHDOG_AFTER: Duration = Duration::from_millis(40);

/// For this thread, and for the threads and children that it starts from now on.
pub fn lower_priority() {
    let _ = rustix::process::nice(10);
}

pub fn shell() -> PathBuf {
    "/bin/sh".into()
}

struct Group {
    id: Pid,
    /// Only a gate is watched from its first moment, and is given time for its teardown.
    gate: Option<Watchdog>,
    /// Set by the one Ctrl-C that a gate gets. A second would cut its teardown short.
    teardown_ends: OnceLock<Deadline>,
}

impl Group {
    fn interrupt(&self) -> Option<Deadline> {
        let watchdog = self.gate.as_ref()?;
        Some(*self.teardown_ends.get_or_init(|| {
            watchdog.note_interruption();
            let _ = kill_process_group(self.id, Signal::INT);
            shutdown::last_moment().within(TEARDOWN)
        }))
    }
}

pub struct Child {
    process: std::process::Child,
    group: Arc<Group>,
}

impl Child {
    pub fn spawn(mut command: Command, gate_output: Option<&PipeReader>) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if machine::has_proc() {
            let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        }
        let gate =
            gate_output.map(|output| Watchdog::ahead_of(&mut command, output)).transpose()?;
        let process = command.process_group(0).spawn()?;
        let id = Pid::from_child(&process);
        let group = Arc::new(Group { id, gate, teardown_ends: OnceLock::new() });
        locked(&GROUPS).push(group.clone());
        Ok(Self { process, group })
    }

    /// Waits for the child, or returns `None` at the deadline. Either way its tree is ended.
    pub fn finish(self, deadline: Deadline, is_cancelled: Cancelled) -> Option<ExitStatus> {
        let Self { mut process, group } = self;
        let id = process.id();
        let (sender, exited) = crossbeam_channel::bounded(1);
        thread::spawn(move || sender.send(process.wait()));
        let wait = |deadline: Deadline| exited.recv_deadline(deadline.instant()).ok();

        let mut _watchdog = None;
        let status = wait(deadline.within(WATCHDOG_AFTER)).or_else(|| {
            if group.gate.is_none() {
                let starting = super::starting();
                _watchdog = Watchdog::over(id).ok();
                drop(starting);
                return wait(deadline);
            }
            loop {
                let status = wait(deadline.within(WATCHDOG_AFTER));
                if status.is_some() || deadline.has_passed() || is_cancelled() {
                    return status;
                }
            }
        });
        let strays = if status.is_none() { descendants(group.id) } else { Vec::new() };
        // The shell may end at Ctrl-C while the runner is still at its teardown.
        if status.is_none() || group.teardown_ends.get().is_some() {
            tear_down(std::slice::from_ref(&group));
        }
        end(&[group.id], &strays);
        locked(&GROUPS).retain(|other| other.id != group.id);
        status?.ok()
    }
}

pub fn detach(mut command: Command) -> io::Result<u32> {
    let mut child = command.process_group(0).spawn()?;
    let id = child.id();
    locked(&DETACHED).push(Pid::from_child(&child));
    thread::spawn(move || child.wait());
    Ok(id)
}

pub fn end_all() {
    let groups = locked(&GROUPS).clone();
    let ids: Vec<_> = groups.iter().map(|group| group.id).collect();
    // Where orphans are not adopted, they have to be found while their parents live.
    let found =
        (!machine::has_proc()).then(|| ids.iter().flat_map(|id| descendants(*id)).collect());
    tear_down(&groups);
    end(&ids, &found.unwrap_or_else(|| descendants(rustix::process::getpid())));
}

fn tear_down(groups: &[Arc<Group>]) {
    let gates: Vec<_> = groups.iter().filter_map(|it| Some((it.id, it.interrupt()?))).collect();
    while gates.iter().any(|(id, deadline)| has_members(*id) && !deadline.has_passed()) {
        thread::sleep(Duration::from_millis(5));
    }
}

fn end(groups: &[Pid], strays: &[Pid]) {
    let signal_all = |signal| {
        let reached = groups.iter().filter(|group| kill_process_group(**group, signal).is_ok());
        reached.count() + strays.iter().filter(|pid| kill_process(**pid, signal).is_ok()).count()
    };
    if signal_all(Signal::TERM) == 0 {
        return;
    }
    let grace = Deadline::after(TERM_GRACE);
    while groups.iter().any(|group| has_members(*group)) && !grace.has_passed() {
        thread::sleep(Duration::from_millis(2));
    }
    signal_all(Signal::KILL);
}

fn has_members(group: Pid) -> bool {
    // Dead orphans that this process adopted count as members until they are reaped.
    while let Ok(Some(_)) = waitpgid(group, WaitOptions::NOHANG) {}
    test_kill_process_group(group).is_ok()
}

/// Every process below `ancestor`, whichever group or session it moved to, except workers and
/// build daemons.
fn descendants(ancestor: Pid) -> Vec<Pid> {
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    if waitid(WaitId::All, peek).is_err() {
        return Vec::new();
    }
    let (parents, command_line) = (machine::parents(), machine::command_lines());
    let is_spared = |pid: &Pid| {
        locked(&DETACHED).contains(pid)
            || is_build_daemon(&command_line(pid.as_raw_nonzero().get() as u32))
    };
    let mut found = vec![ancestor];
    let mut next = 0;
    while let Some(parent) = found.get(next).map(|pid| pid.as_raw_nonzero().get() as u32) {
        let children = parents.iter().filter(|(_, of)| **of == parent).map(|(id, _)| *id);
        let children = children.filter_map(|id| Pid::from_raw(id as i32));
        found.extend(children.filter(|pid| !is_spared(pid)));
        next += 1;
    }
    found.split_off(1)
}
