//! One seed's repository on disk, the binary under test, and the trace of what happened there.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use super::project::{self, Files};
use crate::support::{Answer, EDITGATE, Ran, Sandbox};

/// The main work tree, or the linked one.
pub type Tree = usize;
pub const MAIN: Tree = 0;
pub const LINKED: Tree = 1;
pub const TREE_NAMES: [&str; 2] = ["main", "linked"];

/// What editgate did wrong.
pub type Fault = String;

pub struct World {
    pub trace: Vec<String>,
    pub counts: BTreeMap<&'static str, usize>,
    sandbox: Sandbox,
    binary: OsString,
    dir: PathBuf,
    _dir: TempDir,
}

impl World {
    pub fn copied_from(template: &Path) -> Self {
        let guard = tempfile::tempdir().unwrap();
        let dir = dunce::canonicalize(guard.path()).unwrap();
        copy(template, &dir.join(TREE_NAMES[MAIN]));
        let sandbox = Sandbox::without_git()
            .with_env("EDITGATE_STATE_DIR", dir.join("state"))
            .with_env("CLAUDE_CODE_SESSION_ATTENDED", "1");
        for notifier in ["notify-send", "osascript"] {
            sandbox.script(notifier, r#"echo "$@" >>~/notice"#);
        }
        sandbox.script("pytest", ". ./unit.sh");
        // A version manager's shims would cost more than all the rest.
        let is_needed =
            |dir: &PathBuf| ["git", "sh", "grep"].iter().any(|it| dir.join(it).exists());
        let needed = env::split_paths(&sandbox.env[OsStr::new("PATH")]).filter(is_needed);
        let path = env::join_paths([sandbox.root.clone()].into_iter().chain(needed)).unwrap();
        let sandbox = sandbox.with_env("PATH", path);
        let binary = env::var_os("EDITGATE_TEST_BINARY").unwrap_or(EDITGATE.into());
        Self { trace: Vec::new(), counts: BTreeMap::new(), sandbox, binary, dir, _dir: guard }
    }

    pub fn note(&mut self, who: &str, what: &'static str, detail: &str) {
        *self.counts.entry(what).or_default() += 1;
        let detail = detail.replace(&*self.dir.to_string_lossy(), "");
        self.trace.push(format!("{who:>7}  {what} {detail}"));
    }

    /// A path beside the work trees.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    pub fn root(&self, tree: Tree) -> PathBuf {
        self.outside(TREE_NAMES[tree])
    }

    /// A script that the next run of the `unit` gate in this tree reads first.
    pub fn meddler(&self, tree: Tree) -> PathBuf {
        self.outside(&format!("{}.meddler", TREE_NAMES[tree]))
    }

    /// What the desktop has shown since the last call.
    pub fn take_notice(&self) -> String {
        let path = self.sandbox.home.join("notice");
        let notice = fs::read_to_string(&path).unwrap_or_default();
        let _ = fs::remove_file(path);
        notice
    }

    pub fn stop_workers(&self) {
        self.editgate(MAIN, &["worker", "stop"]);
    }

    pub fn files(&self, tree: Tree) -> Files {
        let root = self.root(tree);
        let read = |path| Some((path, fs::read_to_string(root.join(path)).ok()?));
        project::paths().filter_map(read).collect()
    }

    pub fn committed_files(&self, tree: Tree) -> Files {
        let mut files = Files::new();
        for line in self.git(tree, &["grep", "-e", "", "HEAD"]).lines() {
            let (name, text) = line["HEAD:".len()..].split_once(':').unwrap();
            if let Some(path) = project::paths().find(|path| *path == name) {
                *files.entry(path).or_default() += &format!("{text}\n");
            }
        }
        files
    }

    /// Writes the file, or deletes it if there is no text.
    pub fn put(&self, tree: Tree, path: &str, text: Option<&str>) {
        let path = self.root(tree).join(path);
        if path.ends_with(project::INSTALLED) {
            // A package manager replaces the whole package.
            let _ = fs::remove_dir_all(path.parent().unwrap());
        }
        match text {
            Some(text) => write(&path, text),
            None if path.exists() => fs::remove_file(path).unwrap(),
            None => {}
        }
    }

    /// Deletes the state folder, or cuts every file in it short.
    pub fn damage_state(&self, deletes: bool) {
        let damage = if deletes { "-delete" } else { "-exec truncate -c -s 9 {} +" };
        self.shell(MAIN, &format!("find ../state -type f {damage}"));
    }

    pub fn git(&self, tree: Tree, args: &[&str]) -> String {
        let ran = ended(start(self.command("git", tree).args(args), ""));
        assert_eq!(ran.code, 0, "git {args:?}: {ran:?}\n{}", self.trace.join("\n"));
        ran.stdout
    }

    pub fn shell(&self, tree: Tree, line: &str) -> Ran {
        ended(start(self.command("sh", tree).args(["-c", line]), ""))
    }

    pub fn editgate(&self, tree: Tree, args: &[&str]) -> Ran {
        ended(start(self.command(&self.binary, tree).args(args), ""))
    }

    /// Starts a hook for a client that was opened in `project`.
    pub fn start_hook(&self, project: Tree, event: &Value) -> Child {
        start(&mut self.hook(project), &event.to_string())
    }

    /// Only this hook is given a desktop, which is a script of the sandbox's.
    pub fn start_waker(&self, project: Tree, event: &Value) -> Child {
        start(self.hook(project).arg("--wake").env("DISPLAY", "simulated"), &event.to_string())
    }

    fn hook(&self, project: Tree) -> Command {
        let mut command = self.command(&self.binary, project);
        command.arg("hook").env("CLAUDE_PROJECT_DIR", self.root(project));
        command
    }

    fn command(&self, program: impl AsRef<OsStr>, tree: Tree) -> Command {
        let mut command = self.sandbox.command(program);
        command.current_dir(self.root(tree));
        command
    }
}

impl Drop for World {
    fn drop(&mut self) {
        self.stop_workers();
    }
}

/// The answer of a hook that was left to finish.
pub fn answer(hook: Ran) -> Result<Answer, Fault> {
    if hook.code != 0 || !hook.stderr.is_empty() {
        return Err(format!("a hook broke: {hook:?}"));
    }
    Ok(Answer::parse(&hook.stdout))
}

pub fn ended(child: Child) -> Ran {
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let code = output.status.code().unwrap_or(-1);
    Ran { code, stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

pub fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// The input must fit in a pipe.
fn start(command: &mut Command, input: &str) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.file_type().unwrap().is_dir() {
            copy(&entry.path(), &target);
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}
