//! The workers that are running: finding one, starting one, and ending them.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use interprocess::local_socket::Stream;
use serde::{Deserialize, Serialize};

use super::batch;
use super::launch::Launch;
use super::room::{self, Resident, USUAL_SIZE};
use super::wire::{self, Answer, Fault, Figures, Op};
use crate::base::model::Deadline;
use crate::base::state;
use crate::base::sys::fs::{self, path_bytes};
use crate::base::sys::{lock, machine, parallel};

/// Together, the workers may have a quarter of the machine's memory.
const SHARE_OF_MEMORY: u64 = 4;
const MEMORY_IF_UNKNOWN: u64 = 8 << 30;
/// An edit waits no longer to learn the other workers' sizes.
const SIZE_LIMIT: Duration = Duration::from_millis(50);
/// A worker listens before it loads its tool.
const START_LIMIT: Duration = Duration::from_secs(10);
/// For `stop` and `status`, which wait behind any request that is under way.
const CONTROL_LIMIT: Duration = Duration::from_secs(2);

/// A worker reads its own record, touches it with each use, and exits when it is gone.
#[derive(Deserialize, Serialize)]
pub struct Record {
    pub pid: u32,
    pub tool: String,
    pub dir: PathBuf,
    /// New for each worker, so that one which is leaving cannot remove its successor's socket.
    address: PathBuf,
    owner: Option<u32>,
    /// It has answered a run, so its tool is loaded.
    pub is_warm: bool,
}

pub struct Reached {
    pub record: Record,
    pub stream: Stream,
    /// This call started it.
    pub is_new: bool,
}

fn record_path(launch: &Launch) -> PathBuf {
    state::area("workers").join(format!("{}-{}.json", launch.key, launch.owner.unwrap_or(0)))
}

/// Leaves the record alone if it is a successor's by now.
pub fn note_warm(launch: &Launch, record: Record) {
    let path = record_path(launch);
    if state::load::<Record>(&path).is_some_and(|now| now.address == record.address) {
        let _ = state::save(&path, &Record { is_warm: true, ..record });
    }
    // Only now does its size show.
    make_room(launch, true);
}

/// Connects to the worker, which is started if need be.
pub fn reach(launch: &Launch, deadline: Deadline) -> Option<Reached> {
    let path = record_path(launch);
    let running = || {
        let record: Record = state::load(&path)?;
        Some(Reached { stream: wire::connect(&record.address).ok()?, record, is_new: false })
    };
    running().or_else(|| {
        let soon = deadline.within(START_LIMIT.min(deadline.remaining() / 2));
        let _only_starter = lock::acquire(&state::lock_path([path_bytes(&path)]), soon)?;
        let started =
            || start(launch, &path, soon).inspect_err(|error| tracing::debug!(%error)).ok();
        running().or_else(started)
    })
}

fn start(launch: &Launch, path: &Path, deadline: Deadline) -> io::Result<Reached> {
    make_room(launch, false).ok_or_else(|| io::Error::other("no memory is left for a worker"))?;
    let (address, dir) = (new_address()?, launch.tool.dir.clone());
    let pid = launch.job(&address, path, deadline)?.detach()?;
    let tool = launch.name.to_owned();
    let record = Record { pid, tool, dir, address, owner: launch.owner, is_warm: false };
    if let Some(previous) = state::load::<Record>(path) {
        let _ = std::fs::remove_file(previous.address);
    }
    state::save(path, &record).inspect_err(|_| record.kill())?;
    loop {
        match wire::connect(&record.address) {
            Ok(stream) => return Ok(Reached { record, stream, is_new: true }),
            Err(error) if !is_alive(pid) => return Err(error),
            Err(error) if deadline.has_passed() => {
                record.kill();
                return Err(error);
            }
            Err(_) => std::thread::sleep(Duration::from_millis(1)),
        }
    }
}

/// `None` if the tool had better run cold.
fn make_room(launch: &Launch, has_started: bool) -> Option<()> {
    let all = records();
    if all.iter().all(|(_, record)| record.dir == launch.tool.dir) {
        return Some(());
    }
    let all = listed(all, SIZE_LIMIT);
    let size = |it: &Listed| it.figures.as_ref().map_or(USUAL_SIZE, |figures| figures.memory);
    let resident = |it: &Listed| Resident {
        memory: size(it),
        idle: it.idle,
        is_neighbour: it.record.dir == launch.tool.dir,
    };
    let alike = all.iter().filter(|it| it.record.tool == launch.name).map(size);
    let wanted = if has_started { 0 } else { alike.max().unwrap_or(USUAL_SIZE) };
    let budget = machine::memory().unwrap_or(MEMORY_IF_UNKNOWN) / SHARE_OF_MEMORY;
    let can_run_cold = !has_started && !batch::is_under_way();
    for at in
        room::to_stop(&Vec::from_iter(all.iter().map(resident)), wanted, budget, can_run_cold)?
    {
        let Listed { path, record, .. } = &all[at];
        // It finishes what it was asked before, so nobody need wait.
        let _ = wire::connect(&record.address)
            .map(|stream| wire::post(stream, &Op::Stop, Deadline::after(CONTROL_LIMIT)));
        let _ = std::fs::remove_file(path);
    }
    Some(())
}

pub struct Listed {
    path: PathBuf,
    pub record: Record,
    pub idle: Duration,
    /// `None` while it is too busy to say.
    pub figures: Option<Figures>,
}

/// This user's workers, by folder and tool.
pub fn list() -> Vec<Listed> {
    let mut all = listed(records(), CONTROL_LIMIT);
    all.sort_by_key(|Listed { record, .. }| (record.dir.clone(), record.tool.clone()));
    all
}

/// Those that are alive, with what they say within `limit`.
fn listed(records: Vec<(PathBuf, Record)>, limit: Duration) -> Vec<Listed> {
    let answers = parallel::map(&records, records.len(), |(_, record)| {
        let stream = wire::connect(&record.address).ok()?;
        match wire::exchange(stream, &Op::Status, Deadline::after(limit)) {
            Ok(Answer::Status(figures)) => Some(Some(figures)),
            Err(Fault::Gone) => None,
            _ => Some(None),
        }
    });
    let one = |((path, record), figures): ((PathBuf, Record), Option<_>)| {
        let idle = last_use(&path).elapsed().unwrap_or_default();
        Some(Listed { path, record, idle, figures: figures? })
    };
    records.into_iter().zip(answers).filter_map(one).collect()
}

/// Returns how many were running.
pub fn stop_all() -> usize {
    stop(&records())
}

/// Stops the workers that are private to this process.
pub fn stop_own() {
    let mut own = records();
    own.retain(|(_, record)| record.owner == Some(std::process::id()));
    stop(&own);
}

fn stop(records: &[(PathBuf, Record)]) -> usize {
    let were_running = parallel::map(records, records.len(), |(path, record)| {
        let asked = wire::connect(&record.address)
            .map(|stream| wire::exchange(stream, &Op::Stop, Deadline::after(CONTROL_LIMIT)));
        if matches!(asked, Ok(Err(Fault::Silent))) {
            record.kill();
        }
        let _ = std::fs::remove_file(&record.address);
        let _ = std::fs::remove_file(path);
        asked.is_ok()
    });
    were_running.into_iter().filter(|was| *was).count()
}

fn records() -> Vec<(PathBuf, Record)> {
    fs::children(&state::area("workers"))
        .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
        .filter_map(|path| state::load(&path).map(|record| (path, record)))
        .collect()
}

fn last_use(record: &Path) -> SystemTime {
    record.metadata().and_then(|metadata| metadata.modified()).unwrap_or(SystemTime::UNIX_EPOCH)
}

impl Record {
    /// Only for a worker that was just started or is holding a connection: any other may have
    /// died, and left its id to another process.
    pub fn kill(&self) {
        kill_tree(self.pid);
        let _ = std::fs::remove_file(&self.address);
    }
}

#[cfg(unix)]
fn new_address() -> io::Result<PathBuf> {
    use std::os::unix::fs::MetadataExt;
    // macOS allows 103 bytes, and Linux 107.
    const LONGEST: usize = 103;
    let user = rustix::process::geteuid().as_raw();
    let name = format!("{:016x}.sock", fastrand::u64(..));
    let spare = |base: &Path| base.join(format!("editgate-{user}"));
    let is_private = |dir: &Path| {
        let made = fs::create_private_dir(dir).and_then(|()| dir.symlink_metadata());
        made.is_ok_and(|dir| dir.is_dir() && dir.uid() == user && dir.mode() & 0o077 == 0)
    };
    [state::area("workers"), spare(&std::env::temp_dir()), spare(Path::new("/tmp"))]
        .into_iter()
        .find(|dir| dir.join(&name).as_os_str().len() <= LONGEST && is_private(dir))
        .map(|dir| dir.join(&name))
        .ok_or_else(|| io::Error::other("there is no private folder for a socket"))
}

/// Other users can open a pipe only for reading, and so cannot send it a request.
#[cfg(windows)]
fn new_address() -> io::Result<PathBuf> {
    Ok(format!(r"\\.\pipe\editgate-{:032x}", fastrand::u128(..)).into())
}

#[cfg(unix)]
fn is_alive(pid: u32) -> bool {
    unix_id(pid).is_some_and(|pid| rustix::process::test_kill_process(pid).is_ok())
}

/// Taking a dead worker for alive only costs time.
#[cfg(windows)]
fn is_alive(_: u32) -> bool {
    true
}

#[cfg(unix)]
fn kill_tree(pid: u32) {
    if let Some(group) = unix_id(pid) {
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
}

#[cfg(windows)]
fn kill_tree(pid: u32) {
    let job = crate::base::sys::process::Job::new("taskkill", state::dir());
    let _ = job.args(["/F", "/T", "/PID", &pid.to_string()]).run(Deadline::after(CONTROL_LIMIT));
}

#[cfg(unix)]
fn unix_id(pid: u32) -> Option<rustix::process::Pid> {
    rustix::process::Pid::from_raw(pid.try_into().ok().filter(|pid| *pid > 1)?)
}
