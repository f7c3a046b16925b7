//! Owns process trees on Windows: a job object for each child.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;
use std::time::Duration;

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::{
    BELOW_NORMAL_PRIORITY_CLASS, CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP,
    CREATE_NO_WINDOW, CREATE_SUSPENDED, GetCurrentProcess, SetPriorityClass,
};

use super::Cancelled;
use super::daemons::is_build_daemon;
use super::job_windows::{JobObject, Member};
use crate::base::model::Deadline;

/// The shell of Git for Windows, which is not on `PATH`. The one in `bin` adds its own programs. The
/// path is relative if there is none.
pub fn shell() -> PathBuf {
    static FOUND: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let of_git = |git: PathBuf| {
            // `cmd\git.exe`, or `mingw64\bin\git.exe` inside Git Bash.
            let mut shells = git.ancestors().skip(2).take(2).map(|dir| dir.join(r"bin\sh.exe"));
            shells.find(|shell| shell.is_file())
        };
        // Scoop has shims for both, and none of the folders.
        which::which("git").ok().and_then(of_git).or_else(|| which::which("sh").ok())
    });
    FOUND.clone().unwrap_or_else(|| "sh".into())
}

/// For this process, and for the children that it starts from now on.
#[allow(unsafe_code)]
pub fn lower_priority() {
    // SAFETY: the handle of the current process is always valid.
    unsafe { SetPriorityClass(GetCurrentProcess(), BELOW_NORMAL_PRIORITY_CLASS) };
}

pub struct Child {
    process: std::process::Child,
    job: JobObject,
}

impl Child {
    pub fn spawn(mut command: Command, _gate_output: Option<&io::PipeReader>) -> io::Result<Self> {
        keep_own_streams();
        let mut process = command.creation_flags(CREATE_SUSPENDED).spawn()?;
        let job = JobObject::around(&process).inspect_err(|_| drop(process.kill()))?;
        Ok(Self { process, job })
    }

    /// Waits for the child, or returns `None` at the deadline. Either way its tree is ended.
    pub fn finish(mut self, deadline: Deadline, is_cancelled: Cancelled) -> Option<ExitStatus> {
        let is_over = || deadline.has_passed() || is_cancelled();
        let status = loop {
            match self.process.try_wait() {
                Ok(None) if !is_over() => std::thread::sleep(Duration::from_millis(2)),
                finished => break finished.ok().flatten()?,
            }
        };
        spare_build_daemons(self.job);
        Some(status)
    }
}

/// Ends all else that is left in the job.
fn spare_build_daemons(job: JobObject) {
    // One that is being ended may just have started another.
    for _ in 0..20 {
        let Some(members) = job.members() else { return };
        let with_id = |id: usize| members.iter().find(|it| it.id == id);
        let is_spared = |member: &&Member| {
            let line = std::iter::successors(with_id(member.id), |it| with_id(it.parent));
            line.take(members.len()).any(|it| is_build_daemon(&it.command_line))
        };
        let (spared, others): (Vec<_>, Vec<_>) = members.iter().partition(is_spared);
        match (spared.is_empty(), others.is_empty()) {
            (true, _) => return,
            (false, true) => return job.release(),
            (false, false) => others.into_iter().for_each(Member::end),
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn detach(mut command: Command) -> io::Result<u32> {
    keep_own_streams();
    // A hidden console, since with none each program that it starts would open a window.
    let apart = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    // The client may have put the hook in a job, and only some jobs let a process leave.
    let outside = command.creation_flags(apart | CREATE_BREAKAWAY_FROM_JOB).spawn();
    Ok(outside.or_else(|_| command.creation_flags(apart).spawn())?.id())
}

/// The jobs end as this process exits.
pub fn end_all() {}

/// A child gets every inheritable handle, whatever its own streams are. A worker would then hold
/// the hook's output open, and the client would wait for it or discard the reply.
#[allow(unsafe_code)]
fn keep_own_streams() {
    let streams =
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()];
    for stream in streams {
        // SAFETY: the call only changes a flag, and fails for a handle that is not open.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
}
