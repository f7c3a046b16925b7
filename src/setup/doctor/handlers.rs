//! Mistakes in the handlers of one settings file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::diagnosis::{Diagnosis, fault};
use crate::base::model::describe_duration;
use crate::base::sys::fs;
use crate::hook::clients::{Client, Hindrance, HookPoint, HookSpec};
use crate::project::Project;
use crate::project::config::FILE_NAME;
use crate::setup::command::HookCommand;
use crate::setup::finder::Script;
use crate::setup::handlers::{HookHandler, SettingsFile};
use crate::setup::needs::WiringNeeds;
use crate::setup::scope::WiringScope;
use crate::setup::unshared::ignored_wiring;
use crate::setup::{claude_extras, finder, wiring};

pub fn examine(
    project: &Project,
    file: &SettingsFile,
    scope: WiringScope,
    needs: &WiringNeeds,
) -> Vec<Diagnosis> {
    let mut checks = Vec::new();
    for handler in file.handlers() {
        checks.extend(misspelt_event(file, &handler));
        checks.extend(matcher_in_wrong_case(file, &handler));
    }
    let (name, init) = (project.show(&file.path), init_command(file.client, scope));
    let calls = file.calls();
    for (handler, call) in &calls {
        let Some(Hindrance { key, effect }) = file.hindrance(handler) else { continue };
        checks.push(fault(
            format!("{name}: \"{key}\" in editgate's hook on {} {effect}.", handler.event),
            if call.is_ours { format!("Run `{init}`.") } else { "Remove that key.".to_owned() },
        ));
    }
    let shortages = |time: fn(&WiringNeeds, HookPoint) -> Duration| {
        let each = calls.iter().filter_map(|(handler, call)| {
            let hook = file.client.settings.hooks.iter().find(|hook| handler.serves(hook))?;
            too_little_time(handler, call, time(needs, hook.point))
        });
        let mut all: Vec<String> = each.collect();
        all.dedup();
        all.join("; ")
    };
    let (short, tight) = (shortages(WiringNeeds::least_time), shortages(WiringNeeds::time));
    if !tight.is_empty() {
        let remedy = match scope {
            WiringScope::User => {
                "Raise it there, or wire this project with `editgate init`.".to_owned()
            }
            _ => format!("Run `{init}`, which sets timeouts above editgate's own."),
        };
        checks.push(match short.is_empty() {
            true => {
                Diagnosis::Note(format!("{name}: {tight} for the agent's commit or push. {remedy}"))
            }
            false => fault(format!("{name}: {short}."), remedy),
        });
    }
    if scope == WiringScope::User
        && calls.iter().any(|(_, call)| call.scope != Some(WiringScope::User))
    {
        let what = format!(
            "{name} runs editgate without `--scope user`, so in untrusted repositories too."
        );
        checks.push(fault(what, format!("Run `{init}`.")));
    }
    let version = calls.iter().filter_map(|(_, call)| call.version).max();
    let mut files = vec![file.path.clone(), project.root.join(FILE_NAME)];
    // Version 1 has no finder, and version 2 none for PowerShell.
    let count = version.map_or(0, |version| version.saturating_sub(1) as usize);
    let scripts = Script::ALL.into_iter().take(count);
    let scripts = scripts.filter_map(|script| finder::path(scope, script, &project.root).ok());
    for script in scripts.chain(wiring::plugin(file).filter(|_| count > 0).map(|(path, _)| path)) {
        checks.extend(unusable(project, &script, &init));
        files.push(script);
    }
    files.push(finder::install_file(&project.root));
    if version.is_some_and(|version| version < finder::VERSION) {
        checks.push(Diagnosis::Note(format!(
            "{name} has the wiring of an earlier editgate. `{init}` brings it up to date, which macOS and Windows need."
        )));
    }
    if scope == WiringScope::Project && !calls.is_empty() {
        let present = files.iter().map(PathBuf::as_path).filter(|file| file.exists());
        checks.extend(ignored_wiring(project, present).map(Diagnosis::Note));
    }
    if scope != WiringScope::User
        && version == Some(finder::VERSION)
        && claude_extras::is_outdated(file, needs)
    {
        checks.push(Diagnosis::Note(format!(
            "The deny rules or the block limit in {name} differ from formatters.toml; `{init}` updates them."
        )));
    }
    checks
}

fn unusable(project: &Project, script: &Path, init: &str) -> Option<Diagnosis> {
    let name = project.show(script);
    let Ok(text) = fs::read_text(script) else {
        let what = format!("The hooks need {name}, which is missing.");
        return Some(fault(what, format!("Run `{init}`.")));
    };
    (finder::version_in(&text) > Some(finder::VERSION)).then(|| {
        fault(
            format!("This editgate is too old for {name}, which a newer one wrote."),
            "Upgrade editgate.",
        )
    })
}

pub fn init_command(client: &Client, scope: WiringScope) -> String {
    format!("editgate init --agent {}{}", client.name, scope.flag())
}

fn misspelt_event(file: &SettingsFile, handler: &HookHandler) -> Option<Diagnosis> {
    let (settings, event) = (&file.client.settings, handler.event);
    let distance =
        |hook: &HookSpec| strsim::osa_distance(&hook.event.to_lowercase(), &event.to_lowercase());
    let nearest = settings.hooks.iter().min_by_key(|hook| distance(hook))?;
    // A client that runs Claude Code's settings takes its capitals too.
    let is_known =
        nearest.event == event || settings.runs_claude_settings && distance(nearest) == 0;
    // No two real events are this close, and neither is a real one to a short name such as `Stop`.
    let is_close = distance(nearest) <= (nearest.event.len() / 4).min(2);
    (!is_known && is_close).then(|| {
        fault(
            format!(
                "{}: there is no event {event:?}, so its hooks never run.",
                file.place_of(event)
            ),
            format!("Write {:?}.", nearest.event),
        )
    })
}

fn matcher_in_wrong_case(file: &SettingsFile, handler: &HookHandler) -> Option<Diagnosis> {
    let hooks = file.client.settings.hooks.iter().filter(|hook| hook.event == handler.event);
    let missed: Vec<&str> =
        hooks.flat_map(HookSpec::tools).filter(|tool| !handler.selects(tool)).collect();
    let meant = |word: &str| missed.iter().copied().find(|tool| tool.eq_ignore_ascii_case(word));
    let words = handler.matcher.split(|c: char| !c.is_alphanumeric() && c != '_');
    let corrections: Vec<String> = words
        .filter_map(|word| {
            Some(format!("{:?} for {word:?}", meant(word).filter(|tool| *tool != word)?))
        })
        .collect();
    (!corrections.is_empty()).then(|| {
        let (place, matcher) = (file.place_of(handler.matcher), handler.matcher);
        fault(
            format!(
                "{place}: the matcher {matcher:?} is in the wrong case, so it misses its tools."
            ),
            format!("Write {}.", corrections.join(", ")),
        )
    })
}

fn too_little_time(handler: &HookHandler, call: &HookCommand, needed: Duration) -> Option<String> {
    let own = call.deadline.unwrap_or(needed);
    let (what, given, wanted) = match call.deadline {
        _ if handler.timeout <= own => ("the client's timeout", handler.timeout, own),
        Some(deadline) if deadline < needed => ("the --deadline timeout", deadline, needed),
        _ => return None,
    };
    let [given, wanted] = [given, wanted].map(describe_duration);
    Some(format!("{what} on {} is {given}, and editgate may need {wanted}", handler.event))
}
