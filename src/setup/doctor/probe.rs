//! Runs the wired commands on sample events, in a scratch project with state of its own.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

use super::diagnosis::{Diagnosis, fault};
use crate::base::formats::document::strings;
use crate::base::model::text::clip;
use crate::base::model::{Agent, Deadline};
use crate::base::state::trust;
use crate::base::sys::fs;
use crate::base::sys::git::Git;
use crate::base::sys::process::{Exit, Job, Output, has_sh};
use crate::hook::clients::Client;
use crate::project::Project;
use crate::project::config::FILE_NAME;
use crate::setup::finder::{HOW_TO_INSTALL, lasting_path};
use crate::setup::handlers::HookHandler;

/// git is the one formatter that every project has: this command drops spaces at the ends of lines.
const CONFIG: &str = r#"
[lang.sample]
extensions = ["sample"]
fix = ["trim"]

[tool.trim]
command = ["git", "stripspace"]
stdin = true

[gate.sample]
run = "echo the sample gate fails; exit 1"
"#;
const PROJECT_VARIABLES: [&str; 4] =
    ["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "COPILOT_PROJECT_DIR", "CURSOR_PROJECT_DIR"];
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// `handlers` are those after an edit and at Stop. `path` is a `PATH` that the settings give hooks.
pub fn prove(
    client: &Client,
    project: &Project,
    handlers: [&HookHandler; 2],
    path: Option<&str>,
) -> Diagnosis {
    let title = client.title;
    let complaint = |output: &Output| {
        let said = format!("{}{}", output.stdout.text(), output.stderr.text());
        format!("{}: {}", output.exit, clip(said.trim(), 300))
    };
    let mend = format!(
        "Run `editgate init --agent {}`, or upgrade the editgate that it starts.",
        client.name
    );
    let (formatted, [edit, stop]) = match run(client, project, handlers, path) {
        Ok(outcome) => outcome,
        Err(error) => {
            return fault(
                format!("{title}'s wiring could not be tried: {error:#}."),
                "Check that git and the shell run.",
            );
        }
    };
    let blocks =
        stop.stdout.text().lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()).any(
            |reply| {
                reply[client.block_field]
                    .as_str()
                    .is_some_and(|reason| reason.contains("the sample gate fails"))
            },
        );
    if stop.exit == Exit::Code(127) || [&edit, &stop].iter().any(|output| is_missing(output)) {
        fault(
            format!(
                "{title} cannot find editgate: it is neither in the project nor on the client's PATH."
            ),
            HOW_TO_INSTALL,
        )
    } else if !formatted {
        fault(
            format!("{title}'s wired command did not format a sample edit ({}).", complaint(&edit)),
            mend,
        )
    } else if !blocks {
        fault(
            format!(
                "{title}'s wired command let a failing sample gate pass ({}).",
                complaint(&stop)
            ),
            mend,
        )
    } else {
        Diagnosis::Proven(format!(
            "{title}'s wired command formats a sample edit, and blocks on a failing gate."
        ))
    }
}

fn is_missing(output: &Output) -> bool {
    let said = format!("{}{}", output.stdout.text(), output.stderr.text());
    ["editgate is not installed", "editgate: not found", "editgate: command not found"]
        .iter()
        .any(|words| said.contains(words))
}

/// Returns whether the sample was formatted, and what the two commands did.
fn run(
    client: &Client,
    project: &Project,
    handlers: [&HookHandler; 2],
    path: Option<&str>,
) -> Result<(bool, [Output; 2])> {
    let scratch = tempfile::tempdir().context("no scratch folder can be made")?;
    let [root, state] = ["project", "state"].map(|name| fs::resolve(scratch.path()).join(name));
    let (file, messy) = (root.join("edited.sample"), "text   \n");
    std::fs::create_dir(&root)?;
    Git::new(&root, Deadline::after(TIME_LIMIT)).text(["init", "--quiet", "--template="])?;
    std::fs::write(root.join(FILE_NAME), CONFIG)?;
    std::fs::write(&file, messy)?;
    trust::grant(&state, &root, Project::around(&root).identity())?;

    let send = |handler: &HookHandler, event: &Value| {
        let job = as_the_client_starts_it(client, &project.root, handler, &event.to_string());
        let job = PROJECT_VARIABLES.iter().fold(job, |job, name| job.env(name, ""));
        job.env("EDITGATE_STATE_DIR", &state)
            .env("EDITGATE_WORKERS", "0")
            .env("PATH", path.map_or_else(lasting_path, OsString::from))
            .run(Deadline::after(TIME_LIMIT))
    };
    let [edit, stop] = (client.samples)(&root, &file, messy);
    let edit = send(handlers[0], &edit)?;
    let formatted = fs::read_text(&file)? == "text\n";
    Ok((formatted, [edit, send(handlers[1], &stop)?]))
}

fn as_the_client_starts_it(
    client: &Client,
    root: &Path,
    handler: &HookHandler,
    event: &str,
) -> Job {
    // The command finds editgate from the real project, which editgate itself must not be told of.
    let from = |folder: &str, text: &str| {
        PROJECT_VARIABLES.iter().fold(text.to_owned(), |text, name| {
            text.replace(&format!("${{{name}}}"), folder).replace(&format!("${name}"), folder)
        })
    };
    let (settings, json) = (&client.settings, handler.json);
    let program = settings.command_keys.iter().find_map(|key| json[key].as_str());
    if let Some(program) = program.filter(|_| json["args"].is_array()) {
        let word = |word| from(&root.to_string_lossy(), word);
        return Job::new(word(program), root).args(strings(&json["args"]).map(word)).stdin(event);
    }
    // Only Claude Code prefers the shell of Git for Windows.
    if cfg!(unix) || client.agent == Agent::Claude && has_sh() {
        let line = from(".", &handler.command);
        return match settings.joins_event {
            true => Job::shell(&format!("{line} <<'END'\n{event}\nEND"), root),
            false => Job::shell(&line, root).stdin(event),
        };
    }
    let own = settings.powershell_key.and_then(|key| json[key].as_str());
    let mut line = from(".", own.unwrap_or(&handler.command));
    if settings.joins_event {
        line = format!("'{}' | & {{ $input | {line} }}", event.replace('\'', "''"));
    }
    let program = which::which("pwsh").unwrap_or_else(|_| "powershell".into());
    Job::new(program, root).args(["-NoProfile", "-NonInteractive", "-Command", &line]).stdin(event)
}
