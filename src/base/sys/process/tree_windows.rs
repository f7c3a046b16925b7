//! Owns process trees on Windows: a job object for each child.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use process_wrap::std::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::{
    BELOW_NORMAL_PRIORITY_CLASS, CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP,
    CREATE_NO_WINDOW, GetCurrentProcess, SetPriorityClass,
};

use super::Cancelled;
use crate::base::model::Deadline;

/// The shell of Git for Windows, which is not on `PATH`. The one in `bin` adds its own programs.
pub fn shell() -> PathBuf {
    let of_git = |git: PathBuf| {
        // `cmd\git.exe`, or `mingw64\bin\git.exe` inside Git Bash.
        let mut shells = git.ancestors().skip(2).take(2).map(|dir| dir.join(r"bin\sh.exe"));
        shells.find(|shell| shell.is_file())
    };
    which::which("git").ok().and_then(of_git).unwrap_or_else(|| "sh".into())
}

/// For this process, and for the children that it starts from now on.
#[allow(unsafe_code)]
pub fn lower_priority() {
    // SAFETY: the handle of the current process is always valid.
    unsafe { SetPriorityClass(GetCurrentProcess(), BELOW_NORMAL_PRIORITY_CLASS) };
}

pub struct Child(Box<dyn ChildWrapper>);

impl Child {
    pub fn spawn(command: Command, _gate_output: Option<&io::PipeReader>) -> io::Result<Self> {
        keep_own_streams();
        // With `KillOnDrop` the system ends the job when editgate ends, however that comes about.
        CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn().map(Self)
    }

    /// Waits for the child, or returns `None` at the deadline. Either way its tree is ended.
    pub fn finish(mut self, deadline: Deadline, is_cancelled: Cancelled) -> Option<ExitStatus> {
        let is_over = || deadline.has_passed() || is_cancelled();
        let status = loop {
            // The inner child, since the job's own wait lasts until every descendant has gone.
            match self.0.inner_mut().try_wait() {
                Ok(None) if !is_over() => std::thread::sleep(Duration::from_millis(2)),
                finished => break finished.ok().flatten(),
            }
        };
        let _ = self.0.start_kill();
        status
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
