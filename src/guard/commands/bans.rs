//! `[[guard.ban]]`: the commands that a project does not want run.

use super::step::Step;
use crate::base::shell::{self, ArgList, GitCall, ShellCommand, Word, listed, program_name};
use crate::guard::decision::{Decision, Guard};
use crate::project::config::Ban;

/// Spellings that mean the same wherever they are accepted.
const SAME_OPTIONS: &[&str] = &["-f --force", "-r -R --recursive", "-g --global"];

/// Programs, and their names for one subcommand.
const SAME_SUBCOMMANDS: &[(&str, &str)] = &[
    ("npm", "install i add"),
    ("pnpm bun", "install i"),
    ("npm pnpm bun", "uninstall remove rm un"),
    ("npm pnpm", "update up upgrade"),
    ("npm pnpm", "test t"),
    ("npm pnpm", "run run-script"),
];

pub fn decision(step: &Step) -> Option<Decision> {
    let configs = step.scene.project.configs_above(&step.dir);
    let mut bans = configs.iter().flat_map(|config| &config.guard.ban);
    let ban = bans.find(|ban| covers(ban, step.command))?;
    let reason = format!("This project bans `{}`. {}", ban.command.trim(), ban.message.trim());
    Some(Guard::Ban.deny(reason.trim_end().to_owned()))
}

/// The banned program, and the words after it.
pub fn parts(ban: &Ban) -> Option<(String, Vec<Word>)> {
    let words = shell::commands(&ban.command).pop()?;
    let (program, rest) = words.split_first()?;
    Some((program_name(program), rest.iter().map(Word::literal).collect()))
}

/// `pip` is also `pip3` and `pip3.12`, but `python2` is not `python3`.
pub fn is_program(banned: &str, program: &str) -> bool {
    let version = program.strip_prefix(banned);
    version.is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'))
}

fn covers(ban: &Ban, command: &ShellCommand) -> bool {
    let Some((program, words)) = parts(ban) else { return false };
    if !is_program(&program, &command.program) {
        return false;
    }
    // A ban on `pytest` that says "use uv run pytest" must let exactly that through.
    let is_advised = command.runner.as_ref().is_some_and(|runner| {
        let advice = if words.is_empty() { runner.clone() } else { format!("{runner} {program}") };
        ban.message.contains(&advice)
    });
    let (banned, given) = (ArgList::parse(&words, ""), ArgList::parse(&command.args, ""));
    let has_option = |name: &str| {
        given.has(SAME_OPTIONS.iter().find(|same| listed(same, name)).unwrap_or(&name))
    };
    let args = match GitCall::of(command) {
        Some(git) => &command.args[command.args.len() - git.args.len() - 1..],
        None => &command.args,
    };
    !is_advised
        && banned.options.iter().all(|(name, value)| {
            let has_value =
                |value: &Word| command.args.iter().any(|it| it.text.ends_with(&value.text));
            has_option(name) && value.as_ref().is_none_or(has_value)
        })
        && begins_with(&program, args, &banned.operands)
}

/// Options may come between the words, and what follows an option may be its value.
fn begins_with(program: &str, args: &[Word], mut wanted: &[&Word]) -> bool {
    let is_same = |one: &str, other: &str| {
        let are_both = |names| listed(names, one) && listed(names, other);
        one == other || SAME_SUBCOMMANDS.iter().any(|(of, it)| listed(of, program) && are_both(it))
    };
    let mut may_be_value = false;
    for Word { text, .. } in args {
        let Some((next, rest)) = wanted.split_first() else { break };
        let is_option = text.starts_with(['-', '+']);
        let value = text.split_once('=').filter(|_| is_option).map_or(&**text, |(_, value)| value);
        if is_same(&next.text, value) {
            wanted = rest;
        } else if !is_option && !may_be_value {
            return false;
        }
        may_be_value = text.starts_with('-') && !text.contains('=');
    }
    wanted.is_empty()
}
