//! The only place that starts processes. Each has a deadline, bounded output, none of our streams
//! and none of git's repository variables, and its whole tree ends with it. The exceptions are
//! `Job::run_on_terminal` and `Job::detach`.

mod capture;
mod daemons;
#[cfg(windows)]
mod job_windows;
pub mod own_commands;
#[cfg(windows)]
mod plain_shell;
#[cfg_attr(unix, path = "tree_unix.rs")]
#[cfg_attr(windows, path = "tree_windows.rs")]
mod tree;
#[cfg(unix)]
mod watchdog_unix;

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

pub use capture::Captured;
use capture::Reader;
pub(super) use tree::end_all;
pub use tree::lower_priority;
#[cfg(unix)]
pub use watchdog_unix::Watchdog;

use super::{parallel, shutdown};
use crate::base::model::Deadline;

/// What `git rev-parse --local-env-vars` prints. A test that inherited these from a pre-push hook
/// would run its own git commands against the real repository. The two that only carry settings,
/// such as `safe.directory`, stay, as they do when git enters a submodule.
const GIT_REPOSITORY_VARIABLES: [&str; 14] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// Forced colour beats `NO_COLOR` in Node, and any value of it turns on pytest's.
const FORCED_COLOUR: [&str; 2] = ["FORCE_COLOR", "CLICOLOR_FORCE"];

/// No tool inherits these.
pub fn withheld_variables() -> impl Iterator<Item = &'static str> {
    GIT_REPOSITORY_VARIABLES.into_iter().chain(FORCED_COLOUR)
}

/// What a gate gets between Ctrl-C and being killed, for its teardown.
pub const TEARDOWN: Duration = Duration::from_secs(10);

/// Whether a gate is no longer wanted.
pub type Cancelled<'a> = &'a (dyn Fn() -> bool + Sync);

/// The folder that git has put first on `PATH`, if git started this process as a hook.
pub fn added_by_git() -> Option<PathBuf> {
    let (own, path) = (std::env::var_os("GIT_EXEC_PATH")?, std::env::var_os("PATH")?);
    std::env::split_paths(&path).next().filter(|first| *first == own)
}

/// The argument that has editgate run the next one as a line for a shell.
const RUN_LINE: &str = "__shell";

/// Windows has one only if Git for Windows is installed.
pub fn has_sh() -> bool {
    tree::shell().is_absolute()
}

/// The folders of the `sh` and the utilities that Git for Windows has and leaves off `PATH`.
pub fn folders_of_sh() -> Vec<PathBuf> {
    let shell = cfg!(windows).then(tree::shell).filter(|shell| shell.is_absolute());
    let bin = shell.as_deref().and_then(Path::parent);
    bin.into_iter()
        .flat_map(|bin| [bin.to_owned(), bin.with_file_name("usr").join("bin")])
        .collect()
}

/// How long to wait for the last output once the tree has been ended.
const PIPE_GRACE: Duration = Duration::from_millis(200);

pub struct Job {
    program: PathBuf,
    args: Vec<OsString>,
    dir: PathBuf,
    env: Vec<(OsString, OsString)>,
    stdin: Option<Vec<u8>>,
    output_limit: usize,
    /// Which of `args` is a line for `sh`.
    line_at: Option<usize>,
    has_one_stream: bool,
    keeps_output_variables: bool,
    /// Only a gate has one.
    transcript: Option<Box<dyn Write + Send>>,
}

#[derive(Debug)]
pub struct Output {
    pub exit: Exit,
    pub stdout: Captured,
    pub stderr: Captured,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    #[cfg_attr(windows, allow(dead_code))]
    Signal(i32),
    TimedOut,
}

impl Job {
    pub fn new(program: impl Into<PathBuf>, dir: &Path) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            dir: dir.to_owned(),
            env: Vec::new(),
            stdin: None,
            output_limit: 2 << 20,
            line_at: None,
            has_one_stream: false,
            keeps_output_variables: false,
            transcript: None,
        }
    }

    /// A line that the user wrote for a shell. Nothing is ever substituted into it. Where there is no
    /// `sh`, editgate runs a plain line itself, and ends any other with code 127 and the reason.
    pub fn shell(line: &str, dir: &Path) -> Self {
        match has_sh() {
            true => Self { line_at: Some(1), ..Self::new(tree::shell(), dir).args(["-c", line]) },
            false => Self::own(RUN_LINE, dir).args([line]),
        }
    }

    /// The same, but a failure anywhere in a pipe is the pipe's. Debian's `sh` cannot do that.
    pub fn shell_failing_in_pipes(line: &str, dir: &Path) -> Self {
        if !has_sh() {
            return Self::shell(&format!("set -o pipefail; {line}"), dir);
        }
        let script = r#"(set -o pipefail) 2>/dev/null && exec "$0" -o pipefail -c "$1"
            command -v bash >/dev/null && exec bash --posix -O xpg_echo -o pipefail -c "$1" "$0"
            exec "$0" -c "$1""#;
        let job = Self::shell(script, dir).args([tree::shell().as_os_str(), line.as_ref()]);
        Self { line_at: Some(3), ..job }
    }

    /// One of the `own_commands`.
    pub fn own(command: &str, dir: &Path) -> Self {
        Self::new(std::env::current_exe().unwrap_or_default(), dir).args([command])
    }

    pub fn in_folder(self, dir: &Path) -> Self {
        Self { dir: dir.to_owned(), ..self }
    }

    /// Both streams go to stdout, in the order written.
    pub fn with_one_stream(self) -> Self {
        Self { has_one_stream: true, ..self }
    }

    /// For a gate, and whatever starts one: a test may depend on the colour or the encoding of output.
    pub fn keeping_output_variables(self) -> Self {
        Self { keeps_output_variables: true, ..self }
    }

    pub fn args<Arg: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = Arg>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().to_owned(), value.as_ref().to_owned()));
        self
    }

    /// The value that the child will have for a variable.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        let own = self.env.iter().rfind(|(other, _)| other == name);
        own.map(|(_, value)| value.clone()).or_else(|| std::env::var_os(name))
    }

    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.stdin = Some(bytes.into());
        self
    }

    /// Past this many bytes of a stream, only its head and tail are kept.
    pub fn output_limit(mut self, bytes: usize) -> Self {
        self.output_limit = bytes;
        self
    }

    /// `Err` means that the program could not be started.
    pub fn run(self, deadline: Deadline) -> io::Result<Output> {
        self.run_until(deadline, &|| false)
    }

    /// Runs it as the person would: with the variables that editgate has, and ended only as by
    /// Ctrl-C. Both streams go to stdout in the order written, and to `transcript`.
    pub fn run_as_gate(
        self,
        transcript: impl Write + Send + 'static,
        deadline: Deadline,
        is_cancelled: Cancelled,
    ) -> io::Result<Output> {
        let gate = self.with_one_stream().keeping_output_variables();
        Self { transcript: Some(Box::new(transcript)), ..gate }.run_until(deadline, is_cancelled)
    }

    fn run_until(mut self, deadline: Deadline, is_cancelled: Cancelled) -> io::Result<Output> {
        tracing::debug!(program = ?self.program, args = ?self.args, dir = ?self.dir, "run");
        if deadline.has_passed() {
            return Ok(Output {
                exit: Exit::TimedOut,
                stdout: <_>::default(),
                stderr: <_>::default(),
            });
        }
        let mut command = self.command();
        let starting = starting();
        let (stdout, stdout_writer) = io::pipe()?;
        let stderr = if self.has_one_stream {
            command.stderr(stdout_writer.try_clone()?);
            None
        } else {
            let (stderr, stderr_writer) = io::pipe()?;
            command.stderr(stderr_writer);
            Some(stderr)
        };
        command.stdout(stdout_writer);
        let mut input = None;
        if let Some(bytes) = self.stdin.take() {
            let (reader, writer) = io::pipe()?;
            command.stdin(reader);
            input = Some((writer, bytes));
        }

        let child = tree::Child::spawn(command, self.transcript.is_some().then_some(&stdout))?;
        drop(starting);
        if let Some((mut writer, bytes)) = input {
            // Not joined, and its error is dropped: a tool need not read its input.
            thread::spawn(move || writer.write_all(&bytes));
        }
        let stdout = Reader::start(stdout, self.output_limit, self.transcript);
        let stderr = stderr.map(|pipe| Reader::start(pipe, self.output_limit, None));

        let exit = child.finish(deadline, is_cancelled).map_or(Exit::TimedOut, Exit::from);
        drop(shutdown::postpone());
        let grace = Deadline::after(PIPE_GRACE);
        let stderr = stderr.map(|reader| reader.finish(grace)).unwrap_or_default();
        Ok(Output { exit, stdout: stdout.finish(grace), stderr })
    }

    /// Runs it as git runs a hook: on our terminal and streams, where it can ask for a password.
    pub fn run_on_terminal(self) -> io::Result<Exit> {
        let mut child = self.command().stdin(Stdio::piped()).spawn()?;
        if let (Some(mut pipe), Some(bytes)) = (child.stdin.take(), &self.stdin) {
            // It need not read its input.
            let _ = pipe.write_all(bytes);
        }
        child.wait().map(Exit::from)
    }

    /// Starts a process that outlives editgate and holds none of its streams. Returns its id.
    pub fn detach(self) -> io::Result<u32> {
        let mut command = self.command();
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let _starting = starting();
        tree::detach(command)
    }

    #[allow(clippy::disallowed_methods)]
    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        let mut args = self.args.clone();
        if let Some(line) = self.line_at.map(|at| &mut args[at]) {
            *line = OsString::from_iter([self.library_exports().as_ref(), line.as_os_str()]);
        }
        command.args(args).current_dir(&self.dir).stdin(Stdio::null());
        let is_kept = |name: &&str| self.keeps_output_variables && FORCED_COLOUR.contains(name);
        for name in withheld_variables().filter(|name| !is_kept(name)) {
            command.env_remove(name);
        }
        if !self.keeps_output_variables {
            command.env("NO_COLOR", "1");
            // Python would read and write the text in the system's code page.
            command.envs(cfg!(windows).then_some(("PYTHONIOENCODING", "utf-8")));
        }
        if self.transcript.is_some() && added_by_git().is_some() {
            command.env_remove("GIT_EXEC_PATH");
        }
        command.envs(self.env.iter().map(|(name, value)| (name, value)));
        command
    }

    /// macOS removes the variables of its library loader as `/bin/sh` starts, so the line sets them.
    fn library_exports(&self) -> String {
        let inherited = std::env::vars_os().map(|(name, _)| name);
        let names: BTreeSet<_> = inherited.chain(self.env.iter().map(|it| it.0.clone())).collect();
        let is_loaders = |name: &&str| {
            name.starts_with("DYLD_")
                && name.chars().all(|it| it == '_' || it.is_ascii_alphanumeric())
                || cfg!(target_os = "macos") && *name == "LD_LIBRARY_PATH"
        };
        let export = |name| {
            let value = self.variable(name)?;
            Some(format!("export {name}={}; ", shlex::try_quote(value.to_str()?).ok()?))
        };
        names
            .iter()
            .filter_map(|name| name.to_str())
            .filter(is_loaders)
            .filter_map(export)
            .collect()
    }
}

/// Held from making a child's pipes until it has started. macOS marks a pipe as private only after
/// making it, so a child that started in between would hold it open, a worker for good.
fn starting() -> impl Sized {
    static ALONE: Mutex<()> = Mutex::new(());
    let may_leak = cfg!(unix) && !super::machine::has_proc();
    (shutdown::postpone(), may_leak.then(|| parallel::locked(&ALONE)))
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Self::Signal(signal);
        }
        Self::Code(status.code().unwrap_or(-1))
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            // Windows ends a program that crashes with the system's code for the error.
            Self::Code(code) if code.cast_unsigned() >> 28 == 0xC => {
                let cause = match code & 0xFFFF {
                    0x0005 => ", an access violation",
                    0x00FD => ", a stack overflow",
                    0x0135 => ", as a DLL is missing",
                    _ => "",
                };
                write!(formatter, "crashed with {code:#X}{cause}")
            }
            Self::Code(code) => write!(formatter, "exit {code}"),
            Self::Signal(signal) => write!(formatter, "killed by signal {signal}"),
            Self::TimedOut => formatter.write_str("timed out"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_on_windows_is_named() {
        assert_eq!(
            Exit::Code(-1073741819).to_string(),
            "crashed with 0xC0000005, an access violation"
        );
        assert_eq!(Exit::Code(-1).to_string(), "exit -1");
    }

    #[test]
    #[cfg(unix)]
    fn library_paths_reach_a_line_whose_shell_has_lost_them() {
        for shell in [Job::shell, Job::shell_failing_in_pipes] {
            let job =
                shell("env | grep ^DYLD_", Path::new(".")).env("DYLD_LIBRARY_PATH", "/it's $a");
            let output = job.command().env_remove("DYLD_LIBRARY_PATH").output().unwrap();
            assert_eq!(String::from_utf8_lossy(&output.stdout), "DYLD_LIBRARY_PATH=/it's $a\n");
        }
    }
}
