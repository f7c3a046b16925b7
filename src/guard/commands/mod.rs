//! The rules for shell commands.

mod bans;
mod bypass;
mod deletion;
mod discard;
mod force_push;
mod secrets;
mod uncommitted;
mod unread;

use std::path::PathBuf;

use super::scene::Scene;
use super::{Objection, strongest};
use crate::config::Weakening;
use crate::model::{Deadline, ShellCall};
use crate::shell::{self, Change, Command, Redirect, Script, TIME_LIMIT, TOO_SLOW, Unread};
use crate::sys::fs;

const DANGEROUS: &str = "dangerous-commands";

/// One command of a line, with what a rule may need to know about the rest.
struct Step<'a> {
    scene: &'a Scene<'a>,
    command: &'a Command,
    earlier: &'a [Command],
    later: &'a [Command],
    /// Those of the whole line.
    redirects: &'a [Redirect],
    /// Resolved. Where that is unknown, the folder that the line starts in.
    dir: PathBuf,
    changes: Vec<Change>,
    /// The whole line as it is written.
    line: &'a str,
    deadline: Deadline,
}

type Rule = fn(&Step) -> Option<Objection>;

pub fn judge(scene: &Scene, call: &ShellCall) -> Option<Objection> {
    let deadline = scene.deadline.within(TIME_LIMIT);
    let Script { commands, redirects, mut unread } = shell::read(call, &scene.cwd);

    let in_commands = (0..commands.len()).take_while(|_| !deadline.has_passed()).map(|index| {
        let command = &commands[index];
        in_step(&Step {
            scene,
            command,
            earlier: &commands[..index],
            later: &commands[index + 1..],
            redirects: &redirects,
            dir: command.dir.as_deref().map_or_else(|| scene.cwd.clone(), fs::resolve),
            changes: shell::changes(command),
            line: &call.command,
            deadline,
        })
    });
    let in_redirects = redirects.iter().take_while(|_| !deadline.has_passed()).map(|redirect| {
        secrets::in_redirect(scene, redirect)
            .or_else(|| bypass::in_change(scene, &Change::of_redirect(redirect)?, &[]))
    });
    let followed = strongest(in_redirects.chain(in_commands).flatten());
    if deadline.has_passed() {
        unread = vec![Unread { text: call.command.clone(), cause: TOO_SLOW }];
    }
    let named = unread.iter().find_map(|unread| self::unread::names_guarded(scene, unread));
    strongest(followed.into_iter().chain(named))
}

fn in_step(step: &Step) -> Option<Objection> {
    let switches = step.scene.switches(&step.dir);
    let rules: [(bool, Rule); 7] = [
        (true, bans::judge),
        (switches.dangerous_commands, deletion::judge),
        (switches.dangerous_commands, force_push::judge),
        (true, secrets::judge),
        (switches.dangerous_commands, discard::judge),
        (switches.weakening != Weakening::Off, bypass::in_command),
        (true, bypass::in_changes),
    ];
    strongest(rules.iter().filter(|(is_on, _)| *is_on).filter_map(|(_, rule)| rule(step)))
}
