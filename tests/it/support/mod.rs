//! A scratch project with its own home and state, and a stand-in for the client's side of a hook.

mod client;
mod toolbox;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

pub use client::Answer;
pub use toolbox::{is_heavy, toolbox};

pub const EDITGATE: &str = env!("CARGO_BIN_EXE_editgate");
/// The folder of a Python environment's programs.
pub const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };
/// And that of its packages.
pub const SITE: &str =
    if cfg!(windows) { "Lib/site-packages" } else { "lib/python3.12/site-packages" };

/// A path in editgate's own repository.
pub fn repository(path: &str) -> PathBuf {
    // Under Wine, this is a path of the Linux that built the tests.
    std::path::absolute(env!("CARGO_MANIFEST_DIR")).unwrap().join(path)
}

/// With the slashes that `sh` and TOML take as they are.
pub fn for_sh(path: &Path) -> String {
    path.to_str().unwrap().replace(std::path::MAIN_SEPARATOR, "/")
}

pub fn folder_of_editgate() -> PathBuf {
    std::path::absolute(EDITGATE).unwrap().parent().unwrap().to_owned()
}

pub struct Sandbox {
    /// Holds the project, the home folder and editgate's state.
    pub outside: PathBuf,
    pub root: PathBuf,
    pub home: PathBuf,
    pub state: PathBuf,
    /// Where commands and hooks run.
    pub cwd: PathBuf,
    pub session: String,
    pub env: BTreeMap<OsString, OsString>,
    prompts: std::sync::atomic::AtomicUsize,
    has_saved: AtomicBool,
    _dir: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// A git repository on `main`, with no commits.
    pub fn new() -> Self {
        Self::without_git().with_git()
    }

    pub fn with_git(self) -> Self {
        self.git(&["init", "-q", "-b", "main"]);
        let litter = "node_modules\n.venv\n__pycache__/\n.pytest_cache/\n.mypy_cache/\ntarget/\n";
        self.write(".git/info/exclude", litter);
        self
    }

    pub fn without_git() -> Self {
        Self::in_folder("eg")
    }

    /// Without git, in a new folder whose name begins like this.
    pub fn in_folder(name: &str) -> Self {
        // In lower case, which is how the disk of the stand-in for macOS lists every name.
        let name = format!("{name}{:08x}", fastrand::u32(..));
        let dir = tempfile::Builder::new().prefix(&name).rand_bytes(0).tempdir().unwrap();
        let outside = dunce::canonicalize(dir.path()).unwrap();
        let [root, home] = ["project", "home"].map(|name| outside.join(name));
        // Set by the stand-in for macOS, which removes the folder at its end.
        let apart = std::env::var_os("EDITGATE_TEST_STATES").map(|it| Path::new(&it).join(&name));
        let state = apart.unwrap_or_else(|| outside.join("state"));
        fs::create_dir(&root).unwrap();
        fs::create_dir(&home).unwrap();
        fs::write(home.join(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n")
            .unwrap();

        let kept = [
            "PATH",
            "RUSTUP_TOOLCHAIN",
            "SystemRoot",
            "PATHEXT",
            "COMSPEC",
            "TEMP",
            "TMP",
            "TMPDIR",
        ];
        let mut env: BTreeMap<OsString, OsString> =
            kept.iter().filter_map(|name| Some((name.into(), std::env::var_os(name)?))).collect();
        if cfg!(windows) {
            // Git for Windows leaves its `sh` and utilities off `PATH`.
            let mut folders = Vec::from_iter(std::env::split_paths(&env[OsStr::new("PATH")]));
            let of_git = folders.iter().find(|dir| dir.join("git.exe").is_file());
            let mut places = of_git.into_iter().flat_map(|dir| dir.ancestors());
            let utilities = places.find(|it| it.join(r"usr\bin\sh.exe").is_file());
            let utilities = utilities.map(|it| it.join(r"usr\bin"));
            folders.splice(..0, utilities);
            env.insert("PATH".into(), std::env::join_paths(folders).unwrap());
        }
        for (name, default) in [("RUSTUP_HOME", ".rustup"), ("CARGO_HOME", ".cargo")] {
            let default = || std::env::home_dir().unwrap().join(default).into();
            env.insert(name.into(), std::env::var_os(name).unwrap_or_else(default));
        }
        let (cwd, session, prompts) = (root.clone(), "session".to_owned(), 0.into());
        let has_saved = false.into();
        let sandbox =
            Self { outside, root, home, state, cwd, session, env, prompts, has_saved, _dir: dir };
        let (home, state) = (sandbox.home.clone(), sandbox.state.clone());
        sandbox
            .with_env("HOME", &home)
            .with_env("USERPROFILE", &home)
            .with_env("EDITGATE_STATE_DIR", state)
            .with_env("LANG", "C.UTF-8")
            .with_env("GIT_CONFIG_NOSYSTEM", "1")
            .with_path(&folder_of_editgate())
    }

    pub fn with_env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.insert(name.into(), value.as_ref().into());
        self
    }

    /// Puts a folder first on `PATH`.
    pub fn with_path(self, dir: &Path) -> Self {
        let rest = std::env::split_paths(&self.env[OsStr::new("PATH")]);
        let path = std::env::join_paths([dir.to_owned()].into_iter().chain(rest)).unwrap();
        self.with_env("PATH", path)
    }

    /// Leaves on `PATH` only editgate, this folder and Windows's own programs.
    #[cfg(windows)]
    pub fn with_only_path(self, dir: &Path) -> Self {
        let system = Path::new(&self.env[OsStr::new("SystemRoot")]).join("system32");
        self.with_env("PATH", system).with_path(dir).with_path(&folder_of_editgate())
    }

    /// Gives the project the `node_modules` of a toolbox set.
    pub fn with_node(self, set: &str) -> Self {
        link(&toolbox(set).join("node_modules"), &self.path("node_modules"));
        self
    }

    /// Gives the project a `.venv` with ruff, black, mypy and pytest.
    pub fn with_python(self) -> Self {
        link(&toolbox("python").join(".venv"), &self.path(".venv"));
        self
    }

    pub fn with_go(self) -> Self {
        let cache = repository("target/go-cache");
        self.with_path(&toolbox("go").join("bin"))
            .with_env("GOCACHE", cache)
            .with_env("CGO_ENABLED", "0")
    }

    /// Claude Code runs in a terminal, where a person can be asked.
    pub fn attended(self) -> Self {
        self.with_env("CLAUDE_CODE_SESSION_ATTENDED", "1")
    }

    /// For a test that expects the answer to an edit to hold the work of a linter that starts slowly.
    pub fn waiting_for_linters(self) -> Self {
        self.with_env("EDITGATE_EDIT_WAIT", "all")
    }

    /// For a test that expects whole runs of a gate that a busy machine could make count as slow.
    pub fn never_slow(self) -> Self {
        self.with_env("EDITGATE_SLOW", "1h")
    }

    /// What `editgate status` says.
    pub fn status(&self) -> serde_json::Value {
        serde_json::from_str(&self.run(&["status", "--format", "json"]).stdout).unwrap()
    }

    pub fn with_config(self, text: &str) -> Self {
        self.write("formatters.toml", text);
        self
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self.has_saved.store(true, Ordering::Relaxed);
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Writes an executable shell script.
    pub fn script(&self, path: &str, body: &str) {
        if cfg!(windows) {
            self.write(&format!("{path}.cmd"), "@sh \"%~dpn0\" %*\r\n");
            return self.write(path, format!("#!/bin/sh\n{body}\n"));
        }
        // By a child: a file that this process has open for writing cannot be executed, and
        // another test's child can inherit the descriptor for a moment.
        let line = r#"mkdir -p "$(dirname "$0")" && cat >"$0" && chmod +x "$0""#;
        let mut command = self.command("sh");
        command.args(["-c", line]).arg(self.path(path));
        assert_eq!(finish(&mut command, format!("#!/bin/sh\n{body}\n").as_bytes()).code, 0);
    }

    /// A command with only the sandbox's variables.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.cwd).env_clear().envs(&self.env);
        command
    }

    /// Runs editgate.
    pub fn run(&self, args: &[&str]) -> Ran {
        finish(self.command(EDITGATE).args(args), b"")
    }

    pub fn shell(&self, line: &str) -> Ran {
        self.has_saved.store(true, Ordering::Relaxed);
        finish(self.command("sh").args(["-c", line]), b"")
    }

    /// Runs git, which must succeed, and returns its stdout.
    pub fn git(&self, args: &[&str]) -> String {
        let ran = finish(self.command("git").args(args), b"");
        assert_eq!(ran.code, 0, "git {args:?}: {ran:?}");
        ran.stdout.trim_end().to_owned()
    }

    /// Asserts that the process whose id is in this file ends.
    #[track_caller]
    pub fn assert_ended(&self, id_file: &str) {
        let id = self.read(id_file);
        assert!(eventually(|| !is_running(id.trim())), "{id_file} is still running");
    }

    /// Commits everything.
    pub fn commit(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "Change"]);
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let mut stop = self.command(EDITGATE);
        let _ = stop.current_dir(&self.outside).args(["worker", "stop"]).output();
    }
}

/// Runs a shell line that is not the agent's. It must succeed, and its stdout is returned.
#[track_caller]
pub fn run(project: &Sandbox, line: &str) -> String {
    let ran = project.shell(line);
    assert_eq!(ran.code, 0, "{line}: {ran:?}");
    ran.stdout
}

/// Runs a command to its end with this input.
pub fn finish(command: &mut Command, stdin: &[u8]) -> Ran {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let mut input = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || input.write_all(stdin));
        child.wait_with_output().unwrap()
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran {
        code: output.status.code().unwrap_or(-1),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

/// Waits for something that another process brings about.
pub fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    (0..1200).any(|_| {
        holds() || {
            std::thread::sleep(std::time::Duration::from_millis(50));
            false
        }
    })
}

/// A process that has ended does not count, though its parent may not have collected it.
pub fn is_running(id: &str) -> bool {
    if cfg!(windows) {
        let all = finish(Command::new("tasklist").args(["/fo", "csv"]), b"").stdout;
        return all.lines().any(|row| row.split(',').nth(1) == Some(&format!("\"{id}\"")));
    }
    // A small Linux system has no `ps`.
    let state = if Path::new("/proc/1").exists() {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
        stat.rsplit(") ").next().unwrap().to_owned()
    } else {
        finish(Command::new("ps").args(["-o", "stat=", "-p", id]), b"").stdout
    };
    state.trim_start().starts_with(|letter| letter != 'Z')
}

pub fn link(target: &Path, link: &Path) {
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, link).unwrap();
    #[cfg(windows)]
    {
        use std::os::windows::fs::{symlink_dir, symlink_file};
        let is_folder = link.with_file_name(target).is_dir();
        if is_folder { symlink_dir(target, link) } else { symlink_file(target, link) }.unwrap();
        if link.symlink_metadata().is_err() {
            link_under_wine(target, link);
        }
    }
}

/// Wine makes no links, but follows those of Linux. It can start a Linux program, though not wait
/// for it.
#[cfg(windows)]
fn link_under_wine(target: &Path, link: &Path) {
    let on_linux = |path: &Path| {
        let words = [OsStr::new("-u"), path.as_os_str()];
        finish(Command::new("winepath").args(words), b"").stdout.trim_end().to_owned()
    };
    let paths = [link.with_file_name(target), link.to_owned()].map(|path| on_linux(&path));
    let _ = Command::new(r"Z:\bin\ln.").arg("-s").args(paths).status();
    assert!(eventually(|| link.symlink_metadata().is_ok()), "{link:?} was not made");
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}
