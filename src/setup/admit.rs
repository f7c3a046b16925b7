//! Decides whether this call of the hook is the one to do the work. The usual call reads no file.

use std::path::{Path, PathBuf};

use super::handlers::SettingsFile;
use super::scope::WiringScope;
use crate::base::model::{Agent, Reply, Request};
use crate::base::state::trust;
use crate::hook::clients::{self, Client, HookPoint};
use crate::project::Project;

/// The answer to a call that must do no work: its repository is not trusted, or another wiring
/// handles the same event. `wired_for`, `scope` and `wakes` are the hook's own flags.
pub fn admit(
    request: &Request,
    wired_for: Option<Agent>,
    scope: Option<WiringScope>,
    wakes: bool,
) -> Option<Reply> {
    // The clients that also run Claude Code's settings would wait for that hook.
    if wakes && request.agent != Agent::Claude {
        return Some(Reply::default());
    }
    let mut rank = WiringRank::of(request.agent, wired_for, scope);
    if rank == WiringRank::FIRST {
        return None;
    }
    rank.is_plugin = wired_for.is_none() && std::env::var_os("CLAUDE_PLUGIN_ROOT").is_some();
    let Some(point) = HookPoint::of(&request.event) else { return Some(Reply::default()) };
    let point = if wakes { HookPoint::Wake } else { point };
    let started_in = request.project_dir.as_ref().unwrap_or(&request.cwd);
    let project = Project::around(started_in);

    let is_outranked_in = |file: SettingsFile| {
        let hooks = || file.client.settings.hooks.iter().filter(|hook| hook.point == point);
        file.calls().iter().any(|(handler, call)| {
            WiringRank::of(request.agent, call.agent, call.scope) < rank
                && hooks().any(|hook| handler.serves(hook))
                && file.hindrance(handler).is_none()
                && !(file.client.settings.awaits_approval)(&file.path, handler.event, handler.place)
        })
    };
    let files = loaded_files(clients::client(request.agent), started_in, &project.root);
    let mut files =
        files.into_iter().filter_map(|(client, _, path)| SettingsFile::load(client, &path).ok());
    if files.any(is_outranked_in) {
        return Some(Reply::default());
    }
    if rank.scope != WiringScope::User || trust::covers(&project.root, project.identity()) {
        return None;
    }
    let is_shown =
        matches!(point, HookPoint::SessionStart | HookPoint::AfterEdit | HookPoint::Stop);
    let notice = (is_shown && trust::first_refusal(project.identity())).then(|| {
        format!(
            "editgate checks nothing in {}, since you have not trusted it. \
             Run `editgate trust` there to let it run this project's tools and tests.",
            project.root.display()
        )
    });
    Some(Reply { for_person: Vec::from_iter(notice), ..Reply::default() })
}

/// Of the wirings that get one event, the lowest does the work.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct WiringRank {
    scope: WiringScope,
    /// It was written for another client.
    is_borrowed: bool,
    is_plugin: bool,
}

impl WiringRank {
    const FIRST: Self = Self { scope: WiringScope::Project, is_borrowed: false, is_plugin: false };

    pub(super) fn of(caller: Agent, wired_for: Option<Agent>, scope: Option<WiringScope>) -> Self {
        let is_borrowed = wired_for == Some(Agent::Claude)
            && clients::client(caller).settings.runs_claude_settings;
        Self { scope: scope.unwrap_or(WiringScope::Project), is_borrowed, is_plugin: false }
    }
}

/// The settings files that `caller` takes hooks from, each with the client whose format it has.
pub(super) fn loaded_files(
    caller: &'static Client,
    started_in: &Path,
    root: &Path,
) -> Vec<(&'static Client, WiringScope, PathBuf)> {
    let claude = caller.settings.runs_claude_settings.then(|| clients::client(Agent::Claude));
    let mut files = Vec::new();
    for client in [caller].into_iter().chain(claude) {
        for scope in WiringScope::ALL {
            let from_root = caller.settings.loads_from_subfolder || scope != WiringScope::Project;
            let file = scope.file(client, if from_root { root } else { started_in });
            files.extend(file.ok().map(|path| (client, scope, path)));
        }
    }
    files
}
