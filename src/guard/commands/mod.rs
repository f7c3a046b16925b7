//! The rules for shell commands.

mod bans;
mod bypass;
mod commits;
mod deletion;
mod discard;
mod earlier;
mod force_push;
mod overwrite;
mod status;
mod step;
mod target;
mod uncommitted;
mod unread;

use crate::base::model::ShellCall;
use crate::base::shell::{self, FileEffect, TIME_LIMIT, Unread, UnreadCause};
use crate::base::sys::fs;
use crate::guard::decision::{Decision, strongest};
use crate::guard::scene::Scene;
use step::Step;

pub fn decision(scene: &Scene, call: &ShellCall) -> Option<Decision> {
    let deadline = scene.deadline.within(TIME_LIMIT);
    let scene = &Scene { deadline, cwd: scene.cwd.clone(), ..*scene };
    let script = &shell::read(call, &scene.cwd);
    let events = &earlier::events(script, || !deadline.has_passed());

    let commands = script.commands.iter().enumerate().take_while(|_| !deadline.has_passed());
    let in_commands = commands.map(|(index, command)| {
        let dir = command.dir.as_deref().map_or_else(|| scene.cwd.clone(), fs::resolve);
        in_step(&Step { scene, script, events, command, earlier: &script.commands[..index], dir })
    });
    let in_redirects = script.redirects.iter().take_while(|_| !deadline.has_passed()).map(|it| {
        (scene.secrets().in_redirect(script, it))
            .or_else(|| bypass::in_change(scene, &FileEffect::of_redirect(it)?, &[]))
    });
    let overwritten = std::iter::once_with(|| overwrite::decision(scene, script, events));
    let in_output = [scene.secrets().in_output(script, call.kind)].into_iter();
    let followed =
        strongest(in_output.chain(in_redirects).chain(in_commands).chain(overwritten).flatten());
    let too_slow = [Unread { text: call.command.clone(), cause: UnreadCause::TooSlow }];
    let unread = if deadline.has_passed() { &too_slow[..] } else { &script.unread };
    strongest(
        followed.into_iter().chain(unread.iter().find_map(|it| unread::names_guarded(scene, it))),
    )
}

fn in_step(step: &Step) -> Option<Decision> {
    type Rule = fn(&Step) -> Option<Decision>;
    let stops_danger = step.scene.switches(&step.dir).dangerous_commands;
    let rules: [(bool, Rule); 8] = [
        (true, bans::decision),
        (stops_danger, deletion::decision),
        (stops_danger, force_push::decision),
        (true, exposes_secret),
        (stops_danger, discard::decision),
        (stops_danger, commits::decision),
        (true, bypass::in_command),
        (true, bypass::in_changes),
    ];
    strongest(rules.iter().filter(|(is_on, _)| *is_on).filter_map(|(_, rule)| rule(step)))
}

fn exposes_secret(step: &Step) -> Option<Decision> {
    step.scene.secrets().in_command(step.script, step.earlier.len(), &step.dir)
}
