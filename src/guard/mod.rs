//! Verdicts on a tool call before it runs. Guards stop accidents; they are not a sandbox.

mod commands;
mod facts;
mod scene;
mod secrets;

use std::time::Instant;

use self::scene::Scene;
use crate::config::Weakening;
use crate::model::text::plain;
use crate::model::{Deadline, FileEdit, Request, ToolCall, Verdict};
use crate::plan::Project;
use crate::secrets::Mask;
use crate::state::{conversation::Conversation, log};
use crate::weakening;

/// What one guard has against a call.
struct Objection {
    /// Its key under `[guard]`.
    guard: &'static str,
    denies: bool,
    reason: String,
}

impl Objection {
    fn deny(guard: &'static str, reason: String) -> Self {
        Self { guard, denies: true, reason }
    }

    fn ask(guard: &'static str, reason: String) -> Self {
        Self { guard, denies: false, reason }
    }

    fn weakening(setting: Weakening, reason: String) -> Self {
        Self { guard: "weakening", denies: setting == Weakening::Deny, reason }
    }
}

/// `None` is no objection.
pub fn judge(
    project: &Project,
    conversation: &Conversation,
    request: &Request,
    call: &ToolCall,
    deadline: Deadline,
) -> Option<Verdict> {
    let started = Instant::now();
    let scene = Scene::new(project, &request.cwd, deadline);
    let objection = match call {
        ToolCall::Shell(call) => commands::judge(&scene, call),
        ToolCall::Read { path } => secrets::in_access(&scene, path, "read"),
        ToolCall::Search { path, glob } => secrets::in_search(&scene, path, glob.as_deref()),
        ToolCall::Edit(edits) => in_edits(&scene, conversation, edits),
        ToolCall::Other => None,
    }?;

    let mask = Mask::around(project, [scene.cwd.as_path()]);
    log::record(&log::Entry {
        kind: log::Kind::Guard,
        root: &project.root,
        name: objection.guard,
        subject: &mask.apply(&subject(&scene, call)),
        outcome: if objection.denies { "deny" } else { "ask" },
        elapsed: Some(started.elapsed()),
    });
    let reason = format!("editgate: {}", plain(&mask.apply(&objection.reason)));
    Some(if objection.denies { Verdict::Deny(reason) } else { Verdict::Ask(reason) })
}

fn in_edits(scene: &Scene, conversation: &Conversation, edits: &[FileEdit]) -> Option<Objection> {
    let mut paths = edits.iter().flat_map(|edit| edit.moved_from.iter().chain([&edit.path]));
    let loosened = |edit: &FileEdit| {
        let setting = Some(scene.switches_for(&edit.path).weakening);
        let setting = setting.filter(|setting| *setting != Weakening::Off)?;
        Some(Objection::weakening(setting, weakening::in_edit(scene.project, edit)?))
    };
    let first_edit = || {
        let edits = edits.iter().filter(|edit| scene.switches_for(&edit.path).facts_first);
        let facts = facts::first_edit(scene.project, conversation, edits, scene.deadline)?;
        Some(Objection::deny("facts-first", facts))
    };
    paths
        .find_map(|path| secrets::in_access(scene, path, "edited"))
        .or_else(|| strongest(edits.iter().filter_map(loosened)))
        .or_else(first_edit)
}

/// The first denial or, failing that, every question in one: consent covers the whole call.
fn strongest(objections: impl IntoIterator<Item = Objection>) -> Option<Objection> {
    let mut asked: Option<Objection> = None;
    for objection in objections {
        match &mut asked {
            _ if objection.denies => return Some(objection),
            Some(first) if first.reason.contains(&objection.reason) => {}
            Some(first) => first.reason.extend(["\n", &objection.reason]),
            None => asked = Some(objection),
        }
    }
    asked
}

fn subject(scene: &Scene, call: &ToolCall) -> String {
    match call {
        ToolCall::Shell(call) => call.command.clone(),
        ToolCall::Read { path } | ToolCall::Search { path, glob: None } => scene.show(path),
        ToolCall::Search { path, glob: Some(glob) } => scene.show(&path.join(glob)),
        ToolCall::Edit(edits) => {
            edits.iter().map(|edit| scene.show(&edit.path)).collect::<Vec<_>>().join(", ")
        }
        ToolCall::Other => String::new(),
    }
}
