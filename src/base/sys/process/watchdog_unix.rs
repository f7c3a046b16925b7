//! A shell that tidies up if editgate dies with no chance to do so itself.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use super::TEARDOWN;
use crate::base::sys::fs::path_bytes;

/// It reads a group's id, and then waits for editgate's end of the pipe to close. With `$1` seconds
/// for a teardown it presses Ctrl-C first, unless editgate has. Its stdout is then the reading end
/// of the gate's output, which must stay open for a teardown that prints.
const END_GROUP: &str = include_str!("end_group.sh");
const REMOVE_FILES: &str = "exec xargs -0 rm -f --";

/// Dropping it ends the watch, and leaves what it watched alone.
pub struct Watchdog {
    shell: Child,
    writer: PipeWriter,
    /// Kept open, so that writing cannot raise SIGPIPE even if the shell is gone.
    _reader: PipeReader,
}

impl Watchdog {
    /// For a group that is running already.
    pub fn over(group: u32) -> io::Result<Self> {
        let watchdog = Self::start(END_GROUP, 0, Stdio::null())?;
        writeln!(&watchdog.writer, "{group}")?;
        Ok(watchdog)
    }

    /// For the group that `command` is to lead. The child gives its id before its program starts, so
    /// there is no moment at which it runs unwatched.
    #[allow(unsafe_code)]
    pub fn ahead_of(command: &mut Command, output: &PipeReader) -> io::Result<Self> {
        let watchdog = Self::start(END_GROUP, TEARDOWN.as_secs(), output.try_clone()?.into())?;
        let writer = watchdog.writer.try_clone()?;
        // SAFETY: the closure calls only `getpid` and `write`, and neither allocates nor locks.
        unsafe { command.pre_exec(move || writeln!(&writer, "{}", std::process::id())) };
        Ok(watchdog)
    }

    /// For files that must not outlast this process.
    pub fn over_files() -> io::Result<Self> {
        let _starting = super::starting();
        Self::start(REMOVE_FILES, 0, Stdio::null())
    }

    pub fn add_file(&self, path: &Path) -> io::Result<()> {
        (&self.writer).write_all(&[path_bytes(path), b"\0"].concat())
    }

    pub(super) fn note_interruption(&self) {
        let _ = writeln!(&self.writer);
    }

    #[allow(clippy::disallowed_methods)]
    fn start(script: &str, seconds: u64, stdout: Stdio) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let shell = Command::new("/bin/sh")
            .args(["-c", script, "sh", &seconds.to_string()])
            .current_dir("/")
            .stdin(reader.try_clone()?)
            .stdout(stdout)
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
