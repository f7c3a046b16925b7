//! This machine's cores and memory, and the processes above this one.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use super::process::Job;
use crate::base::model::Deadline;

/// Process ids are reused, so parents can form a circle.
const MOST_ANCESTORS: usize = 64;

pub fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(2, usize::from));
    *CORES
}

/// Whether more processes have wanted a core in the last minute than there are. Only Linux answers.
pub fn is_overloaded() -> bool {
    let text = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    text.split(' ').next().and_then(|load| load.parse().ok()) > Some(cores() as f64)
}

/// In bytes, and within the container's limit.
pub fn memory() -> Option<u64> {
    if !cfg!(target_os = "linux") {
        let on_windows = "(Get-CimInstance Win32_ComputerSystem).TotalPhysicalMemory";
        return ask_system("/usr/sbin/sysctl -n hw.memsize", on_windows)?.trim().parse().ok();
    }
    let number = |path: &str| {
        let text = std::fs::read_to_string(path).ok()?;
        text.split_whitespace().find_map(|word| word.parse::<u64>().ok())
    };
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    limits.into_iter().filter_map(number).chain(number("/proc/meminfo").map(|kib| kib << 10)).min()
}

/// The ids of this process's parent, its parent and so on.
pub fn ancestors() -> &'static [u32] {
    static ALL: LazyLock<Vec<u32>> = LazyLock::new(|| {
        let listed = (!cfg!(target_os = "linux")).then(listed_parents).flatten();
        let parent = |pid: &u32| match &listed {
            Some(parents) => parents.get(pid).copied(),
            None => parent_of(*pid),
        };
        let above = std::iter::successors(parent(&std::process::id()), parent);
        above.take(MOST_ANCESTORS).filter(|pid| *pid != std::process::id()).collect()
    });
    &ALL
}

/// Only Linux answers.
pub fn parent_of(pid: u32) -> Option<u32> {
    // "pid (name) state parent …", where the name may hold anything.
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let fields = String::from_utf8_lossy(stat.rsplit(|byte| *byte == b')').next()?);
    fields.split_whitespace().nth(1)?.parse().ok()
}

fn listed_parents() -> Option<HashMap<u32, u32>> {
    let on_windows = "Get-CimInstance Win32_Process | % { $_.ProcessId; $_.ParentProcessId }";
    let listing = ask_system("ps -A -o pid= -o ppid=", on_windows)?;
    let ids: Vec<u32> = listing.split_whitespace().filter_map(|it| it.parse().ok()).collect();
    Some(ids.iter().step_by(2).copied().zip(ids.iter().skip(1).step_by(2).copied()).collect())
}

fn ask_system(on_unix: &str, on_windows: &str) -> Option<String> {
    let dir = std::env::temp_dir();
    let job = match cfg!(windows) {
        true => Job::new("powershell", &dir).args(["-NoProfile", "-Command", on_windows]),
        false => Job::shell(on_unix, &dir),
    };
    Some(job.run(Deadline::after(Duration::from_secs(5))).ok()?.stdout.text().to_string())
}
