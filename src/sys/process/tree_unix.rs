//! Owns process trees on Unix: a group for each child, and on Linux the orphans that leave it.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use rustix::process::{
    Pid, Signal, WaitOptions, kill_process, kill_process_group, test_kill_process_group, waitpgid,
};

use super::watchdog_unix::Watchdog;
use crate::model::Deadline;
use crate::sys::parallel::locked;

static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());
static DETACHED: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

/// Between TERM and KILL. Runners such as nextest use it to end tests in groups of their own.
const TERM_GRACE: Duration = Duration::from_millis(500);
/// Quicker children are spared the cost of a watchdog.
const WATCHDOG_AFTER: Duration = Duration::from_millis(40);

/// What shows in the command line of a build tool's daemon, which later builds reuse.
#[cfg(target_os = "linux")]
const BUILD_DAEMONS: [&str; 9] = [
    "GradleDaemon",
    "KotlinCompileDaemon",
    "org.mvndaemon.mvnd.daemon",
    "--detach-stdio",
    "A-server.jar",
    "/nodemode:",
    "VBCSCompiler",
    "nx/src/daemon/server",
    "sccache",
];

/// For this thread, and for the threads and children that it starts from now on.
pub fn lower_priority() {
    let _ = rustix::process::nice(10);
}

pub fn shell() -> PathBuf {
    "/bin/sh".into()
}

pub struct Child {
    process: std::process::Child,
    watchdog: Option<Watchdog>,
}

impl Child {
    /// One that `is_lasting` is watched from its first moment.
    pub fn spawn(mut command: Command, is_lasting: bool) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        let watchdog = is_lasting.then(|| Watchdog::ahead_of(&mut command).ok()).flatten();
        let process = command.process_group(0).spawn()?;
        locked(&GROUPS).push(Pid::from_child(&process));
        Ok(Self { process, watchdog })
    }

    /// Waits for the child, or returns `None` at the deadline. Either way its tree is ended.
    pub fn finish(self, deadline: Deadline, cancelled: Option<&AtomicBool>) -> Option<ExitStatus> {
        let Self { mut process, mut watchdog } = self;
        let (id, group) = (process.id(), Pid::from_child(&process));
        let (sender, exited) = crossbeam_channel::bounded(1);
        thread::spawn(move || sender.send(process.wait()));
        let wait = |deadline: Deadline| exited.recv_deadline(deadline.instant()).ok();

        let status = wait(deadline.within(WATCHDOG_AFTER)).or_else(|| {
            if watchdog.is_none() {
                let _starting = super::starting();
                watchdog = Watchdog::over(id).ok();
            }
            let Some(cancelled) = cancelled else { return wait(deadline) };
            loop {
                let status = wait(deadline.within(WATCHDOG_AFTER));
                if status.is_some() || deadline.has_passed() || cancelled.load(Ordering::Relaxed) {
                    return status;
                }
            }
        });
        let strays = if status.is_none() { descendants(group) } else { Vec::new() };
        end(&[group], &strays);
        drop(watchdog);
        locked(&GROUPS).retain(|other| *other != group);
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
    end(&groups, &descendants(rustix::process::getpid()));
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
#[cfg(target_os = "linux")]
fn descendants(ancestor: Pid) -> Vec<Pid> {
    use rustix::process::{WaitId, WaitIdOptions, waitid};
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    if waitid(WaitId::All, peek).is_err() {
        return Vec::new();
    }
    let parents: Vec<(Pid, i32)> = std::fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .filter_map(|entry| {
            let entry = entry.ok()?;
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            // "pid (name) state parent …", where the name may hold anything.
            let stat = std::fs::read(entry.path().join("stat")).ok()?;
            let fields = String::from_utf8_lossy(stat.rsplit(|byte| *byte == b')').next()?);
            Some((pid, fields.split_whitespace().nth(1)?.parse().ok()?))
        })
        .filter(|(pid, _)| !locked(&DETACHED).contains(pid))
        .collect();
    let mut found = vec![ancestor];
    let mut next = 0;
    while let Some(parent) = found.get(next).map(|pid| pid.as_raw_nonzero().get()) {
        let children = parents.iter().filter(|(_, of)| *of == parent).map(|(pid, _)| *pid);
        found.extend(children.filter(|pid| !is_build_daemon(*pid)));
        next += 1;
    }
    found.split_off(1)
}

#[cfg(target_os = "linux")]
fn is_build_daemon(pid: Pid) -> bool {
    let line = std::fs::read(format!("/proc/{}/cmdline", pid.as_raw_nonzero())).unwrap_or_default();
    BUILD_DAEMONS.iter().any(|name| String::from_utf8_lossy(&line).contains(name))
}

#[cfg(not(target_os = "linux"))]
fn descendants(_: Pid) -> Vec<Pid> {
    Vec::new()
}
