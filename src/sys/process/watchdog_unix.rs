//! A shell that kills a process group if editgate dies with no chance to do so itself.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// It reads the group's id, and then waits for editgate's end of the pipe to close.
const SCRIPT: &str = r#"read -r group || exit; read -r _
kill -s TERM -- "-$group" && sleep 1 && kill -s KILL -- "-$group""#;

/// Dropping it ends the watch, and leaves the group alone.
pub struct Watchdog {
    shell: Child,
    writer: PipeWriter,
    /// Kept open, so that writing cannot raise SIGPIPE even if the shell is gone.
    _reader: PipeReader,
}

impl Watchdog {
    /// For a group that is running already.
    pub fn over(group: u32) -> io::Result<Self> {
        let watchdog = Self::start()?;
        writeln!(&watchdog.writer, "{group}")?;
        Ok(watchdog)
    }

    /// For the group that `command` is to lead. The child gives its id before its program starts, so
    /// there is no moment at which it runs unwatched.
    #[allow(unsafe_code)]
    pub fn ahead_of(command: &mut Command) -> io::Result<Self> {
        let watchdog = Self::start()?;
        let writer = watchdog.writer.try_clone()?;
        // SAFETY: the closure calls only `getpid` and `write`, and neither allocates nor locks.
        unsafe { command.pre_exec(move || writeln!(&writer, "{}", std::process::id())) };
        Ok(watchdog)
    }

    #[allow(clippy::disallowed_methods)]
    fn start() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let shell = Command::new("/bin/sh")
            .args(["-c", SCRIPT])
            .current_dir("/")
            .stdin(reader.try_clone()?)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { shell, writer, _reader: reader })
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}
