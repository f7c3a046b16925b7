//! Text that could not be followed. Its words alone decide, so the most that it gets is a question.

use super::{bans, bypass};
use crate::base::model::text::clip;
use crate::base::shell::{ArgList, Unread, UnreadCause, Word, listed, program_name};
use crate::guard::decision::{Decision, Guard};
use crate::guard::scene::Scene;
use crate::guard::weakening::CONFIG_NAMES;
use crate::project::config::Weakening;

/// How many words after a program's name are taken for its arguments.
const REACH: usize = 8;

pub fn names_guarded(scene: &Scene, unread: &Unread) -> Option<Decision> {
    let mut pieces = unread.text.split([';', '|', '&', '\n', '(', ')', '`']);
    let switches = scene.switches(&scene.cwd);
    let looks_secret = scene.secrets().by_name(&scene.cwd);
    let configs = scene.project.configs_above(&scene.cwd);
    let bans: Vec<_> =
        configs.iter().flat_map(|it| &it.guard.ban).filter_map(bans::parts).collect();

    let guard_of = |words: &[&str]| {
        let (word, rest) = words.split_first()?;
        let (program, rest) = (program_name(word), &rest[..rest.len().min(REACH)]);
        let is_banned = |(banned, after): &(String, Vec<Word>)| {
            bans::is_program(banned, &program) && after.iter().all(|it| rest.contains(&&*it.text))
        };
        if looks_secret(word) {
            Some((Guard::Secrets, (*word).to_owned()))
        } else if switches.weakening != Weakening::Off && decides_checks(word)
            || bypass::pauses(&program, rest.first().unwrap_or(&""))
        {
            Some((Guard::Weakening, (*word).to_owned()))
        } else if switches.dangerous_commands && destroys(&program, rest) {
            Some((Guard::Dangerous, words[..=rest.len().min(2)].join(" ")))
        } else {
            bans.iter()
                .any(is_banned)
                .then_some((Guard::Ban, words[..=rest.len().min(1)].join(" ")))
        }
    };
    let (guard, name) = pieces.find_map(|piece| {
        let words = piece.split(|c: char| c.is_whitespace() || "\"'<>=,{}".contains(c));
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        (0..words.len()).find_map(|start| guard_of(&words[start..]))
    })?;
    let cause = match unread.cause {
        UnreadCause::Malformed => "could not be parsed",
        UnreadCause::TooLong => "is past the size limit (64 KiB, or 1 MiB with here-documents)",
        UnreadCause::TooDeep => "is past the nesting limit (16 levels)",
        UnreadCause::TooSlow => "took too long to follow",
        UnreadCause::TooMuch => "expands to too many commands to follow",
    };
    Some(guard.ask(format!("This command {cause}, and it names `{}`.", clip(&name, 100))))
}

fn decides_checks(word: &str) -> bool {
    word == "--no-verify"
        || crate::base::shell::is_hooks_path(word)
        || bypass::WIRING.split(' ').chain(CONFIG_NAMES).any(|file| word.ends_with(file))
}

fn destroys(program: &str, rest: &[&str]) -> bool {
    if !listed("rm remove-item git find", program) {
        return false;
    }
    let words: Vec<Word> = rest.iter().copied().map(Word::literal).collect();
    let args = ArgList::parse(&words, "-C -c");
    match (program, args.operand(0)) {
        ("find", _) => rest.contains(&"-delete"),
        ("git", "push") => {
            args.has("-f --force --force-with-lease --mirror -d --delete")
                || rest.iter().any(|word| word.starts_with('+'))
        }
        ("git", "reset") => args.has("--hard"),
        ("git", "checkout") => args.separator.is_some() || rest.contains(&"."),
        ("git", subcommand) => listed("clean restore", subcommand),
        _ => args.has("-r -R --recursive"),
    }
}
