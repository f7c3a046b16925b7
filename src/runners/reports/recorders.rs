//! Has pytest, vitest, jest, `go test` and nextest write a report, through variables alone.
//!
//! Each recorder is found along a search path or loaded before the runner. So a gate that replaces
//! the variable merely loses its report, where an option that names a plugin would make it fail.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::report::{self, TestReport};
use super::{go_events, junit};
use crate::runners::gate_text::GateText;
use crate::shell::TypedWord;
use crate::state;
use crate::sys::fs;
use crate::sys::process::Job;

const NODE_SCRIPT: &str = "editgate_recorder.cjs";
const NEXTEST_SCRIPT: &str = "editgate_recorder/nextest/cargo-nextest";
const GO_SCRIPT: &str = "editgate_recorder/go/go";
const FILES: [(&str, &str); 7] = [
    (GO_SCRIPT, include_str!("scripts/go")),
    ("editgate_recorder/go/events.awk", include_str!("scripts/events.awk")),
    (NODE_SCRIPT, include_str!("scripts/editgate_recorder.cjs")),
    (NEXTEST_SCRIPT, include_str!("scripts/cargo-nextest")),
    ("python/editgate_recorder.py", include_str!("scripts/editgate_recorder.py")),
    (
        "python/editgate_recorder-1.dist-info/METADATA",
        "Metadata-Version: 2.1\nName: editgate_recorder\nVersion: 1\n",
    ),
    (
        "python/editgate_recorder-1.dist-info/entry_points.txt",
        "[pytest11]\neditgate_recorder = editgate_recorder\n",
    ),
];
const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };
/// A gate that starts a runner again and again must not keep editgate reading.
const MOST_REPORTS: usize = 200;

pub struct Recorders {
    /// Where this run's reports go.
    reports: TempDir,
    additions: Vec<VariableAddition>,
}

struct VariableAddition {
    variable: &'static str,
    separator: &'static str,
    value: String,
}

impl Recorders {
    /// None if the gate starts none of these runners, or the state folder cannot be written.
    pub fn for_gate(gate: &GateText) -> Option<Self> {
        let pytest = gate.mentions("pytest py.test") && !gate.depends_on("PYTHONPATH");
        // A workspace's tool runs scripts that the root does not show. Deno, and Node under its
        // permission model, may refuse to load a file from outside the project.
        let node = gate.mentions("vitest jest react-scripts turbo nx lerna pnpm workspaces")
            && !gate.mentions("deno --permission --experimental-permission")
            && !gate.depends_on("NODE_OPTIONS");
        let nextest = cfg!(unix) && gate.mentions("nextest");
        let go = cfg!(unix) && gate.runs_go_tests();
        if !(pytest || node || nextest || go) {
            return None;
        }
        let scripts = unpack().ok()?;
        fs::create_private_dir(&state::area("reports")).ok()?;
        let reports = tempfile::tempdir_in(state::area("reports")).ok()?;
        // The same path goes into a list of folders, Node's options and a TOML string.
        let is_plain = |text: &&str| !text.contains(['"', '\'', '\n', '\\']) || cfg!(windows);
        let home = scripts
            .to_str()
            .filter(is_plain)
            .filter(|_| std::env::join_paths([&scripts]).is_ok())?;

        // turbo lets only NODE_OPTIONS through, so the script's path also names the folder for its
        // report. That folder need not last: Node resolves `..` without looking at the disk.
        let up = "../".repeat(reports.path().strip_prefix(state::dir()).ok()?.iter().count());
        let down = fs::relative(&scripts.join(NODE_SCRIPT), state::dir());
        let script = format!("{}/{up}{down}", reports.path().display()).replace('\\', "/");
        let wanted = [
            (pytest, "PYTHONPATH", PATH_SEPARATOR, format!("{home}/python")),
            (node, "NODE_OPTIONS", " ", format!("--require \"{script}\"")),
            (nextest, "PATH", PATH_SEPARATOR, format!("{home}/editgate_recorder/nextest")),
            (go, "PATH", PATH_SEPARATOR, format!("{home}/editgate_recorder/go")),
        ];
        let additions = wanted.into_iter().filter(|(is_wanted, ..)| *is_wanted);
        let additions = additions.map(|(_, variable, separator, value)| VariableAddition {
            variable,
            separator,
            value,
        });
        Some(Self { reports, additions: additions.collect() })
    }

    pub fn apply(&self, job: Job) -> Job {
        let job = job.env("EDITGATE_REPORTS", self.reports.path());
        self.additions.iter().fold(job, |job, VariableAddition { variable, separator, value }| {
            let own = job.variable(variable).filter(|own| !own.is_empty());
            let mut parts: Vec<OsString> = own.into_iter().chain([value.into()]).collect();
            // A stand-in for a program has to come first. All else goes after the project's own.
            if *variable == "PATH" {
                parts.reverse();
            }
            job.env(variable, parts.join(std::ffi::OsStr::new(separator)))
        })
    }

    /// What to append to an assignment in the gate's line that would drop a recorder.
    pub fn appendix(&self, assignment: &str) -> Option<String> {
        let (name, value) = assignment.split_once('=').filter(|(name, _)| *name != "PATH")?;
        let addition = self.additions.iter().find(|addition| addition.variable == name)?;
        let appendix = format!("{}{}", addition.separator, addition.value);
        (!value.is_empty() && !value.contains(name)).then(|| TypedWord::literal(&appendix).typed)
    }

    pub fn read(self) -> Vec<TestReport> {
        let entries = std::fs::read_dir(self.reports.path()).into_iter().flatten().flatten();
        let mut reports = Vec::new();
        let (mut nextest, mut go) = (TestReport::of("nextest"), TestReport::of("go test"));
        for path in entries.take(MOST_REPORTS).map(|entry| entry.path()) {
            let text = || report::text_of(&path).unwrap_or_default();
            match path.extension().and_then(|it| it.to_str()) {
                Some("json") => reports.extend(serde_json::from_str::<TestReport>(&text())),
                Some("xml") => junit::add(&text(), &mut nextest),
                Some("go-events") => go_events::add(&text(), &mut go),
                _ => {}
            }
        }
        reports.sort_by(|one, other| (&one.dir, &one.counts).cmp(&(&other.dir, &other.counts)));
        reports.extend([nextest, go].into_iter().filter(|report| !report.is_empty()));
        reports
    }
}

/// Whether a failed gate's output speaks of a recorder, other than in pytest's list of plugins.
pub fn are_blamed(output: &str) -> bool {
    let blames = |line: &str| {
        ["editgate_recorder", "editgate-recorder", "internal/preload"]
            .iter()
            .any(|it| line.contains(it))
    };
    output.lines().any(|line| blames(line) && !line.contains("plugins: "))
}

/// Outside the part of the state that is pruned: a daemon that a gate starts keeps `NODE_OPTIONS`,
/// and every Node that it starts later would fail without the file.
fn unpack() -> io::Result<PathBuf> {
    let dir = state::dir().join("recorders").join(&fs::digest(FILES.map(|(_, text)| text))[..12]);
    for (name, text) in FILES {
        let path = dir.join(name);
        if !std::fs::read(&path).is_ok_and(|bytes| bytes == text.as_bytes()) {
            fs::write_private(&path, text.as_bytes())?;
        }
    }
    make_executable(&dir.join(NEXTEST_SCRIPT))?;
    make_executable(&dir.join(GO_SCRIPT))?;
    Ok(dir)
}

#[cfg(unix)]
fn make_executable(path: &Path) -> io::Result<()> {
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))
}

#[cfg(not(unix))]
fn make_executable(_path: &Path) -> io::Result<()> {
    Ok(())
}
