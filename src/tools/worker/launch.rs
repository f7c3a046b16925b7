//! Which worker stands in for a tool, and the process that starts it.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;

use super::batch::{self, Lane};
use crate::base::model::Deadline;
use crate::base::model::text::pattern;
use crate::base::state;
use crate::base::sys::fs::{self, path_bytes};
use crate::base::sys::process::Job;
use crate::project::catalog::WorkerKind;
use crate::tools::{Tool, command, npm};

const IDLE: Duration = Duration::from_secs(30 * 60);
const IDLE_IN_FURTHER_LANES: Duration = Duration::from_secs(2 * 60);
/// An interpreter reads these only as it starts.
const START_UP_VARIABLES: [&str; 4] = ["NODE_OPTIONS", "NODE_PATH", "PYTHONHOME", "PYTHONPATH"];
/// Node 20's size for young objects. Later ones take 200 MB more, and are no quicker.
const YOUNG_HEAP_FLAG: &str = "--max-semi-space-size=16";
/// All that prettier makes dies with the request, so none of it belongs in the old heap. Helper
/// threads for so small a heap only take cores from the other lanes.
const PRETTIER_FLAGS: [&str; 3] =
    [YOUNG_HEAP_FLAG, "--no-allocation-site-pretenuring", "--single-threaded-gc"];

macro_rules! scripts {
    ($($name:literal),+) => { &[$(($name, include_str!(concat!("scripts/", $name)))),+] };
}
/// File names and texts, with the one to start first.
type Scripts = &'static [(&'static str, &'static str)];
const PYTHON_SCRIPTS: Scripts = scripts!["black_worker.py"];
const NODE_SCRIPTS: Scripts = scripts![
    "main.cjs",
    "capture.cjs",
    "eslint.cjs",
    "facts.cjs",
    "intercept.cjs",
    "ledger.cjs",
    "prettier.cjs",
    "probe.mjs",
    "resolvers.cjs",
    "session.cjs"
];

pub struct Launch<'a> {
    pub tool: &'a Tool,
    pub name: &'static str,
    /// The same for every run that one worker can serve.
    pub key: String,
    /// This process, if the worker must not outlive it.
    pub owner: Option<u32>,
    idle: Duration,
    program: &'a Path,
    interpreter: PathBuf,
    scripts: Scripts,
    binary: PathBuf,
}

impl<'a> Launch<'a> {
    /// `None` if no worker can stand in for this tool now.
    pub fn of(tool: &'a Tool, lane: Lane) -> Option<Self> {
        let (kind, program) = (tool.spec.worker?, tool.program.as_deref()?);
        let owner = (!batch::workers_may_stay()).then(std::process::id);
        let name = match kind {
            WorkerKind::Prettier => "prettier",
            WorkerKind::Eslint => "eslint",
            WorkerKind::Black => "black",
        };
        // The user may have put another program, such as `npx`, in front of the tool.
        if program.file_stem()? != name || owner.is_some() && !batch::is_under_way() {
            return None;
        }
        let (interpreter, scripts) = match kind {
            WorkerKind::Black => (python_of(program)?, PYTHON_SCRIPTS),
            _ => (tool.environment().find("node")?, NODE_SCRIPTS),
        };
        let binary = std::env::current_exe().ok()?;
        let job = command::job(tool, &interpreter, &[]);
        let variables = START_UP_VARIABLES.map(|name| job.variable(name));
        // It would look for such a module in the folder that it starts in.
        let preloads = |options: &OsString| {
            pattern!(r"(^|\s)(-r\b|--(require|import|.*loader))")
                .is_match(&options.to_string_lossy())
        };
        // Windows would let nobody delete or update an environment whose Node is running.
        let is_projects = owner.is_none() && interpreter.starts_with(&tool.root);
        if cfg!(windows)
            && (is_projects || job.variable("NODE_OPTIONS").as_ref().is_some_and(preloads))
        {
            return None;
        }
        let rest =
            format!("{} {lane} {variables:?} {:?}", env!("CARGO_PKG_VERSION"), tool.spec.env);
        let paths = [program, &tool.dir, &interpreter, &binary].map(path_bytes);
        let key = fs::digest(paths.into_iter().chain([rest.as_bytes()]));
        let idle = if lane == 0 { IDLE } else { IDLE_IN_FURTHER_LANES };
        Some(Self { tool, name, key, owner, idle, program, interpreter, scripts, binary })
    }

    /// The worker's process, which will listen at `address` for as long as `record` lists it.
    pub fn job(&self, address: &Path, record: &Path, deadline: Deadline) -> io::Result<Job> {
        let script = npm::NpmScript::behind(self.program);
        let settings = json!({
            "kind": self.name,
            "folder": self.tool.dir.to_string_lossy(),
            "program": self.program.to_string_lossy(),
            "entry": script.path.to_string_lossy(),
            "address": address.to_string_lossy(),
            "record": record.to_string_lossy(),
            "factsFile": state::area("cache").join(format!("{}.facts", self.key)).to_string_lossy(),
            "binary": self.binary.to_string_lossy(),
            "owner": self.owner,
            "idleSeconds": self.idle.as_secs(),
        });
        fs::create_private_dir(&state::area("cache"))?;
        let flags: &[&str] = match self.tool.spec.worker {
            Some(WorkerKind::Prettier) => &PRETTIER_FLAGS,
            Some(WorkerKind::Eslint) => &[YOUNG_HEAP_FLAG],
            _ => &[],
        };
        let own = [unpack(self.scripts)?.into(), settings.to_string().into()];
        let arguments: Vec<_> = flags.iter().map(Into::into).chain(own).collect();
        let job = match cfg!(windows) {
            // Its console, and a version manager's shim, would hold the folder that they start in.
            true => command::job(self.tool, &self.real_node(deadline)?, &arguments)
                .in_folder(state::dir()),
            false => command::job(self.tool, &self.interpreter, &arguments),
        };
        Ok(script.node_path.into_iter().fold(job, |job, value| job.env("NODE_PATH", value)))
    }

    /// The Node that a shim chooses in the tool's folder.
    fn real_node(&self, deadline: Deadline) -> io::Result<PathBuf> {
        let question = ["-p".into(), "process.execPath".into()];
        let answer = command::job(self.tool, &self.interpreter, &question).run(deadline)?;
        Ok(answer.stdout.text().lines().last().unwrap_or_default().into())
    }
}

/// Writes the scripts where they are not yet, and returns the path of the first.
fn unpack(scripts: Scripts) -> io::Result<PathBuf> {
    let dir = state::area("scripts").join(fs::digest(scripts.iter().map(|(_, text)| text)));
    for (name, text) in scripts {
        if !std::fs::read(dir.join(name)).is_ok_and(|bytes| bytes == text.as_bytes()) {
            fs::write_private(&dir.join(name), text.as_bytes())?;
        }
    }
    Ok(dir.join(scripts[0].0))
}

/// The Python that an installer's `black` script runs. On Windows that is no script, and Python
/// has no local sockets there either.
fn python_of(program: &Path) -> Option<PathBuf> {
    let script = fs::decode(&fs::read_bounded(program, 4096).ok()?);
    let shebang = script.lines().next()?.strip_prefix("#!")?;
    if !script.contains("from black import patched_main") {
        return None;
    }
    // Where its path is long or has spaces, the script has `sh` start the Python beside it.
    let python = match shebang.trim() {
        "/bin/sh" => fs::resolve(program).with_file_name("python"),
        path => path.into(),
    };
    python.is_file().then_some(python)
}
