//! This machine's cores, memory and processes.

use std::collections::HashMap;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use crate::base::model::Deadline;

/// Process ids are reused, so parents can form a circle.
const MOST_ANCESTORS: usize = 64;
const LONGEST_ANSWER: Duration = Duration::from_secs(5);

/// Whether this is Linux with its `/proc`. Without that, it is treated as any other Unix is, which
/// is how the code for macOS is tested.
pub fn has_proc() -> bool {
    static FOUND: LazyLock<bool> =
        LazyLock::new(|| Path::new(&format!("/proc/{}", std::process::id())).exists());
    cfg!(target_os = "linux") && *FOUND
}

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
    if !has_proc() {
        let on_windows = "(Get-CimInstance Win32_ComputerSystem).TotalPhysicalMemory";
        return ask_system(&["/usr/sbin/sysctl", "-n", "hw.memsize"], on_windows)?
            .trim()
            .parse()
            .ok();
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
        let listed = (!has_proc()).then(parents);
        let parent = |pid: &u32| match &listed {
            Some(parents) => parents.get(pid).copied(),
            None => parent_of(*pid),
        };
        let above = std::iter::successors(parent(&std::process::id()), parent);
        above.take(MOST_ANCESTORS).filter(|pid| *pid != std::process::id()).collect()
    });
    &ALL
}

/// The id of every process, with that of its parent.
pub fn parents() -> HashMap<u32, u32> {
    if has_proc() {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        return ids.filter_map(|id| Some((id, parent_of(id)?))).collect();
    }
    let on_windows = "Get-CimInstance Win32_Process | % { $_.ProcessId; $_.ParentProcessId }";
    let listing = ask_system(&["ps", "-A", "-o", "pid=", "-o", "ppid="], on_windows);
    let listing = listing.unwrap_or_default();
    let ids: Vec<u32> = listing.split_whitespace().filter_map(|it| it.parse().ok()).collect();
    ids.iter().step_by(2).copied().zip(ids.iter().skip(1).step_by(2).copied()).collect()
}

fn parent_of(pid: u32) -> Option<u32> {
    // "pid (name) state parent …", where the name may hold anything.
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let fields = String::from_utf8_lossy(stat.rsplit(|byte| *byte == b')').next()?);
    fields.split_whitespace().nth(1)?.parse().ok()
}

/// Tells the words that a process was started with.
#[cfg(unix)]
pub fn command_lines() -> impl Fn(u32) -> String {
    let listing = LazyLock::new(|| output_of(&["ps", "-A", "-ww", "-o", "pid=", "-o", "args="]));
    move |pid| {
        if has_proc() {
            let line = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
            return String::from_utf8_lossy(&line).into_owned();
        }
        let (mut lines, start) = (listing.iter().flat_map(|it| it.lines()), format!("{pid} "));
        lines.find_map(|it| it.trim_start().strip_prefix(&start)).unwrap_or_default().to_owned()
    }
}

fn ask_system(on_unix: &[&str], on_windows: &str) -> Option<String> {
    match cfg!(windows) {
        true => output_of(&["powershell", "-NoProfile", "-Command", on_windows]),
        false => output_of(on_unix),
    }
}

/// This is no `Job`, since it is needed to end those, and none starts once editgate is told to stop.
#[allow(clippy::disallowed_methods)]
fn output_of(words: &[&str]) -> Option<String> {
    let mut output = tempfile::tempfile().ok()?;
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).stdin(Stdio::null()).stderr(Stdio::null());
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(
        &mut command,
        windows_sys::Win32::System::Threading::CREATE_NO_WINDOW,
    );
    let mut child = command.stdout(output.try_clone().ok()?).spawn().ok()?;
    let deadline = Deadline::after(LONGEST_ANSWER);
    while matches!(child.try_wait(), Ok(None)) {
        if deadline.has_passed() {
            let _ = child.kill();
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    let mut bytes = Vec::new();
    output.rewind().and_then(|()| output.read_to_end(&mut bytes)).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
