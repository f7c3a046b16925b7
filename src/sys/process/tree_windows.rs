//! Owns process trees on Windows: a job object for each child.

use std::io;
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use process_wrap::std::{ChildWrapper, CommandWrap, JobObject};

use crate::model::Deadline;

/// Git for Windows keeps its shell off `PATH`, in a folder beside git's own.
pub fn shell() -> PathBuf {
    let beside_git = || Some(which::which("git").ok()?.parent()?.parent()?.join(r"bin\sh.exe"));
    which::which("sh").ok().or_else(beside_git).unwrap_or_else(|| "sh".into())
}

pub struct Child(Box<dyn ChildWrapper>);

impl Child {
    pub fn spawn(command: Command) -> io::Result<Self> {
        CommandWrap::from(command).wrap(JobObject).spawn().map(Self)
    }

    /// Waits for the child, or returns `None` at the deadline. Either way its tree is ended.
    pub fn finish(mut self, deadline: Deadline) -> Option<ExitStatus> {
        let status = loop {
            match self.0.inner_mut().try_wait() {
                Ok(None) if !deadline.has_passed() => std::thread::sleep(Duration::from_millis(2)),
                finished => break finished.ok().flatten(),
            }
        };
        let _ = self.0.start_kill();
        status
    }
}

pub fn detach(mut command: Command) -> io::Result<u32> {
    const DETACHED_PROCESS: u32 = 0x8;
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    Ok(command.creation_flags(DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP).spawn()?.id())
}

pub fn end_all() {}
