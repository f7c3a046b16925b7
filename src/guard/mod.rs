//! Verdicts on a tool call before it runs. Guards stop accidents; they are not a sandbox.

mod commands;
mod decision;
mod encoding;
mod facts;
mod generated;
mod scene;
mod secrets;
pub mod weakening;

use std::time::Instant;

use crate::base::model::text::plain;
use crate::base::model::{Agent, Deadline, FileEdit, Objection, Request, ToolCall};
use crate::base::state::log;
use crate::base::sys::fs;
use crate::project::Project;
use crate::project::config::Weakening;
use crate::project::secrets::Mask;
use crate::session::conversation::Conversation;
use decision::{Decision, Guard, strongest};
use scene::Scene;

/// Puts a call before the guards that concern it, and logs their decision. `None` lets it pass.
pub fn objection(
    project: &Project,
    conversation: &Conversation,
    request: &Request,
    call: &ToolCall,
    deadline: Deadline,
) -> Option<Objection> {
    let started = Instant::now();
    let (subagent, cwd) = (request.subagent.as_ref(), fs::resolve(&request.cwd));
    let scene = Scene { project, subagent, conversation, cwd, deadline };
    let decision = match call {
        ToolCall::Shell(call) => commands::decision(&scene, call),
        ToolCall::Read { path } => scene.secrets().in_reading(path),
        ToolCall::Search { path, glob, options } => {
            scene.secrets().in_search(path, glob.as_deref(), options)
        }
        ToolCall::Edit(edits) => in_edits(&scene, request.agent, edits),
        ToolCall::Other => None,
    }?;

    let mask = Mask::around(project, [scene.cwd.as_path()]);
    log::record(&log::Entry {
        kind: log::Kind::Guard,
        root: &project.root,
        name: decision.guard.key(),
        subject: &mask.apply(&subject(&scene, call)),
        outcome: if decision.denies { "deny" } else { "ask" },
        elapsed: Some(started.elapsed()),
    });
    let reason = format!("editgate: {}", plain(&mask.apply(&decision.reason)));
    Some(if decision.denies { Objection::Deny(reason) } else { Objection::Ask(reason) })
}

fn in_edits(scene: &Scene, agent: Agent, edits: &[FileEdit]) -> Option<Decision> {
    let exposes = |edit: &FileEdit| {
        let moved = edit.moved_from.as_ref().and_then(|path| scene.secrets().in_reading(path));
        moved.or_else(|| {
            scene.secrets().in_writing(&edit.path, |old| weakening::edited(old, &edit.change))
        })
    };
    let weakens = |edit: &FileEdit| {
        let setting =
            Some(scene.switches_for(&edit.path).weakening).filter(|it| *it != Weakening::Off)?;
        Decision::weakening(setting, weakening::in_edit(scene.project, edit)?)
    };
    let first_edit = || {
        let edits = edits.iter().filter(|edit| scene.switches_for(&edit.path).facts_first);
        Some(Guard::FactsFirst.deny(facts::first_edit(scene, edits)?))
    };
    (edits.iter().find_map(exposes))
        .or_else(|| edits.iter().find_map(|edit| encoding::decision(scene, agent, edit)))
        .or_else(|| generated::hand_edit(scene, edits).map(|it| Guard::Generated.deny(it)))
        .or_else(|| strongest(edits.iter().filter_map(weakens)))
        .or_else(first_edit)
}

fn subject(scene: &Scene, call: &ToolCall) -> String {
    match call {
        ToolCall::Shell(call) => call.command.clone(),
        ToolCall::Read { path } | ToolCall::Search { path, glob: None, .. } => scene.show(path),
        ToolCall::Search { path, glob: Some(glob), .. } => scene.show(&path.join(glob)),
        ToolCall::Edit(edits) => {
            edits.iter().map(|edit| scene.show(&edit.path)).collect::<Vec<_>>().join(", ")
        }
        ToolCall::Other => String::new(),
    }
}
