//! Mistakes in the handlers of one settings file.

use std::time::Duration;

use super::{Check, fault};
use crate::agent::{Client, Hook};
use crate::install::command::Call;
use crate::install::handlers::{Handler, SettingsFile};
use crate::install::wiring::Needs;
use crate::install::{Scope, claude_extras};
use crate::model::describe_duration;
use crate::plan::Project;

pub fn examine(project: &Project, file: &SettingsFile, scope: Scope, needs: &Needs) -> Vec<Check> {
    let mut checks = Vec::new();
    for handler in file.handlers() {
        checks.extend(misspelt_event(file, &handler));
        checks.extend(matcher_in_wrong_case(file, &handler));
    }
    let (name, init) = (project.show(&file.path), init_command(file.client, scope));
    let calls = file.calls();
    let mut short: Vec<String> = calls
        .iter()
        .filter_map(|(handler, call)| {
            let hook = file.client.settings.hooks.iter().find(|hook| handler.serves(hook))?;
            too_little_time(handler, call, needs.time(hook.moment))
        })
        .collect();
    short.dedup();
    if !short.is_empty() {
        let remedy = match scope {
            Scope::User => "Raise it there, or wire this project with `editgate init`.".to_owned(),
            _ => format!("Run `{init}`, which sets timeouts above editgate's own."),
        };
        checks.push(fault(format!("{name}: {}.", short.join("; ")), remedy));
    }
    if scope == Scope::User && calls.iter().any(|(_, call)| call.scope != Some(Scope::User)) {
        let what = format!(
            "{name} runs editgate without `--scope user`, so in untrusted repositories too."
        );
        checks.push(fault(what, format!("Run `{init}`.")));
    }
    if scope != Scope::User
        && calls.iter().any(|(_, call)| call.version.is_some())
        && claude_extras::is_outdated(file, needs)
    {
        checks.push(Check::Note(format!(
            "The deny rules or the block limit in {name} differ from formatters.toml; `{init}` updates them."
        )));
    }
    checks
}

pub fn init_command(client: &Client, scope: Scope) -> String {
    let scope =
        if scope == Scope::Project { String::new() } else { format!(" --scope {}", scope.name()) };
    format!("editgate init --agent {}{scope}", client.name)
}

fn misspelt_event(file: &SettingsFile, handler: &Handler) -> Option<Check> {
    let (settings, event) = (&file.client.settings, handler.event);
    let distance =
        |hook: &Hook| strsim::osa_distance(&hook.event.to_lowercase(), &event.to_lowercase());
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

fn matcher_in_wrong_case(file: &SettingsFile, handler: &Handler) -> Option<Check> {
    let hooks = file.client.settings.hooks.iter().filter(|hook| hook.event == handler.event);
    let missed: Vec<&str> =
        hooks.flat_map(Hook::tools).filter(|tool| !handler.selects(tool)).collect();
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

fn too_little_time(handler: &Handler, call: &Call, needed: Duration) -> Option<String> {
    let own = call.deadline.unwrap_or(needed);
    let (what, given, wanted) = match call.deadline {
        _ if handler.timeout <= own => ("the client's timeout", handler.timeout, own),
        Some(deadline) if deadline < needed => ("the --deadline timeout", deadline, needed),
        _ => return None,
    };
    let [given, wanted] = [given, wanted].map(describe_duration);
    Some(format!("{what} on {} is {given}, and editgate may need {wanted}", handler.event))
}
