//! Text that could not be followed. Its words alone decide, so the most that it gets is a question.

use super::{DANGEROUS, bans, bypass};
use crate::config::{FILE_NAME, Weakening};
use crate::guard::scene::Scene;
use crate::guard::{Objection, secrets};
use crate::model::text::clip;
use crate::shell::{Args, Unread, Word, listed, program_name};

/// How many words after a program's name are taken for its arguments.
const REACH: usize = 8;

pub fn names_guarded(scene: &Scene, unread: &Unread) -> Option<Objection> {
    let mut pieces = unread.text.split([';', '|', '&', '\n', '(', ')', '`']);
    let switches = scene.switches(&scene.cwd);
    let files = scene.secret_files(&scene.cwd);
    let configs = scene.configs(&scene.cwd);
    let bans: Vec<_> =
        configs.iter().flat_map(|it| &it.guard.ban).filter_map(bans::parts).collect();

    let guard_of = |words: &[&str]| {
        let (word, rest) = words.split_first()?;
        let (program, rest) = (program_name(word), &rest[..rest.len().min(REACH)]);
        let is_banned = |(banned, after): &(String, Vec<Word>)| {
            bans::is_program(banned, &program) && after.iter().all(|it| rest.contains(&&*it.text))
        };
        if files.as_ref().is_some_and(|files| files.matches_name(&scene.cwd.join(word))) {
            Some((secrets::GUARD, (*word).to_owned()))
        } else if switches.weakening != Weakening::Off && decides_checks(word) {
            Some(("weakening", (*word).to_owned()))
        } else if switches.dangerous_commands && destroys(&program, rest) {
            Some((DANGEROUS, words[..=rest.len().min(2)].join(" ")))
        } else {
            bans.iter()
                .any(is_banned)
                .then_some((bans::GUARD, words[..=rest.len().min(1)].join(" ")))
        }
    };
    let (guard, name) = pieces.find_map(|piece| {
        let words = piece.split(|c: char| c.is_whitespace() || "\"'<>=,{}".contains(c));
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        (0..words.len()).find_map(|start| guard_of(&words[start..]))
    })?;
    let reason = format!("This command {}, and it names `{}`.", unread.cause, clip(&name, 100));
    Some(Objection::ask(guard, reason))
}

fn decides_checks(word: &str) -> bool {
    word == "--no-verify"
        || word.eq_ignore_ascii_case("core.hooksPath")
        || bypass::WIRING.iter().chain([&FILE_NAME]).any(|file| word.ends_with(file))
}

fn destroys(program: &str, rest: &[&str]) -> bool {
    if !listed("rm remove-item git find", program) {
        return false;
    }
    let words: Vec<Word> = rest.iter().copied().map(Word::literal).collect();
    let args = Args::parse(&words, "-C -c");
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
