//! Commands that would show, change or carry off a secret file.
//!
//! A program that merely uses one, as `docker run --env-file .env` and `ssh -i key` do, passes.

use std::path::{Path, PathBuf};

use super::Step;
use crate::guard::Objection;
use crate::guard::scene::Scene;
use crate::guard::secrets::{GUARD, below, denial, is_secret, is_secret_folder, singled_out};
use crate::secrets::content;
use crate::shell::{
    self, Access, Args, Change, ChangeKind, Command, GitCall, Redirect, Search, Word, listed,
    matches,
};
use crate::sys::fs;

pub fn judge(step: &Step) -> Option<Objection> {
    let (scene, command) = (step.scene, step.command);
    if let Some(search) = Search::of(command) {
        return in_search(step, &search);
    }
    let shown = |word: &Word| {
        let file = aimed_at(step, word).or_else(|| come_across(step, word).into_iter().next())?;
        Some(denial(scene, &file, "read"))
    };
    let staged = || {
        let git = GitCall::of(command).filter(|git| git.subcommand == "add")?;
        let words = Args::parse(git.args, "").operands;
        let mut paths = words.iter().filter_map(|word| word.path(git.dir.as_deref()));
        Some(denial(scene, &paths.find(|path| is_secret(scene, path))?, "committed"))
    };
    step.changes
        .iter()
        .find_map(|change| in_change(scene, change, step.earlier))
        .or_else(|| shell::shown(command).iter().find_map(shown))
        .or_else(|| in_source(step))
        .or_else(staged)
}

pub fn in_redirect(scene: &Scene, redirect: &Redirect) -> Option<Objection> {
    match redirect.access {
        Access::Read => {
            is_kept(scene, &redirect.path).then(|| denial(scene, &redirect.path, "read"))
        }
        _ => in_change(scene, &Change::of_redirect(redirect)?, &[]),
    }
}

/// Secret, and not a sample that the line itself makes in the temporary folder.
fn is_kept(scene: &Scene, path: &Path) -> bool {
    is_secret(scene, path) && (path.exists() || !scene.is_scratch(&fs::resolve(path)))
}

fn in_change(scene: &Scene, change: &Change, earlier: &[Command]) -> Option<Objection> {
    let path = &change.path;
    // `[ -f .env ] || cp .env.example .env` overwrites nothing.
    let is_tested = |path: &Path| {
        let tests = earlier.iter().filter(|command| listed("test [ ls", &command.program));
        let mut paths = tests.flat_map(|it| it.args.iter().map(|arg| arg.path(it.dir.as_deref())));
        paths.any(|tested| tested.is_some_and(|tested| tested == path))
    };
    match &change.kind {
        ChangeKind::Delete => (path.exists() && !path.is_symlink() && is_secret(scene, path))
            .then(|| denial(scene, path, "deleted")),
        ChangeKind::Write(text) | ChangeKind::Append(text) => {
            // As in `openssl genrsa > dev.key`, which shows the agent nothing.
            let is_new_key = text.is_none()
                && !path.exists()
                && !path.file_name().is_some_and(|name| matches(".env*", &name.to_string_lossy()));
            (!is_new_key && is_kept(scene, path)).then(|| denial(scene, path, "edited"))
        }
        ChangeKind::CopyTo(target) | ChangeKind::MoveTo(target) => {
            match target.as_ref().filter(|target| is_kept(scene, target)) {
                Some(target) => (target.exists() && !is_tested(target))
                    .then(|| denial(scene, target, "overwritten")),
                None => is_kept(scene, path)
                    .then(|| denial(scene, path, "copied, moved or linked there")),
            }
        }
    }
}

/// The secret file that a word asks for by name.
fn aimed_at(step: &Step, word: &Word) -> Option<PathBuf> {
    let scene = step.scene;
    // A name is telling even if the folder before it is not known.
    let path = word.path(Some(&step.dir)).unwrap_or_else(|| step.dir.join(&word.text));
    match (&word.found, &word.glob) {
        (Some(selection), _) => {
            let found = selection.names.iter().filter_map(|name| singled_out(scene, &path, name));
            found.into_iter().find(|file| selection.reaches(&fs::relative(file, &path)))
        }
        (None, Some(_)) => {
            let name = path.file_name()?.to_string_lossy();
            let is_general = name.trim_matches('*').is_empty();
            let mut paths = word.paths(Some(&step.dir)).into_iter();
            paths.find(|path| {
                is_kept(scene, path)
                    && (!is_general || path.parent().is_some_and(|it| is_secret_folder(scene, it)))
            })
        }
        (None, None) => Some(path).filter(|it| is_kept(scene, it) || is_secret_folder(scene, it)),
    }
}

/// The secret files among the many that `*` or a `find` gives.
fn come_across(step: &Step, word: &Word) -> Vec<PathBuf> {
    let paths = word.paths(Some(&step.dir));
    let Some(selection) = &word.found else {
        return paths.into_iter().filter(|path| is_kept(step.scene, path)).collect();
    };
    let selected = |dir: &PathBuf| {
        let (dir, mut files) = (fs::resolve(dir), below(step.scene, dir));
        files.retain(|file| selection.reaches(&fs::relative(file, &dir)));
        files
    };
    paths.iter().filter(|_| !selection.has_other_tests).take(8).flat_map(selected).collect()
}

fn in_search(step: &Step, search: &Search) -> Option<Objection> {
    let scene = step.scene;
    let folders: Vec<PathBuf> = (search.paths.iter().filter(|word| word.found.is_none()))
        .flat_map(|word| word.paths(Some(&step.dir)))
        .filter(|path| path.is_dir())
        .take(8)
        .map(|dir| fs::resolve(&dir))
        .collect();
    let by_filter =
        |dir: &PathBuf| search.included.iter().find_map(|it| singled_out(scene, dir, it));
    let named = search.paths.iter().find_map(|word| aimed_at(step, word));
    if let Some(file) = named.or_else(|| folders.iter().find_map(by_filter)) {
        return Some(denial(scene, &file, "searched"));
    }
    if !search.prints_lines {
        return None;
    }
    // `grep -r` is everyday work, so it is stopped only if a secret line would be among its results.
    let in_folder = |dir: &PathBuf| {
        let mut files = below(scene, dir);
        files.retain(|file| search.admits(file.strip_prefix(dir).unwrap_or(file)));
        files
    };
    let listed = search.paths.iter().flat_map(|word| come_across(step, word));
    let walked = folders.iter().filter(|_| search.reaches_everything).flat_map(in_folder);
    let file = (listed
        .filter(|file| file.file_name().is_some_and(|it| search.admits(it.as_ref()))))
    .chain(walked)
    .find(|file| content(file).is_some_and(|text| search.finds_in(&text)))?;
    let name = scene.show(&file);
    let option = if step.command.program == "rg" { "--glob='!" } else { "--exclude='" };
    let reason = format!(
        "This search would print lines of {name}, which holds secrets. Leave it out with {option}{}'.",
        name.rsplit('/').next()?
    );
    Some(Objection::deny(GUARD, reason))
}

/// `source .env` may set up a program, as long as the line does not print what it loaded.
fn in_source(step: &Step) -> Option<Objection> {
    let word = step.command.args.first().filter(|_| listed("source .", &step.command.program))?;
    let file = aimed_at(step, word)?;
    let text = content(&file).unwrap_or_default();
    let names = text.lines().filter_map(|line| line.split_once('=')?.0.split(' ').next_back());
    let mentions = |name: &str| {
        !name.is_empty() && ["$", "${"].iter().any(|it| step.line.contains(&[it, name].concat()))
    };
    let mentions_value = text.is_empty() || names.take(1000).any(mentions);
    let prints = |command: &Command| match command.program.as_str() {
        "env" | "printenv" => !command.wraps,
        "set" | "export" | "declare" => {
            command.args.iter().any(|word| listed("-p -x", &word.text))
                || command.program == "set" && command.args.is_empty()
        }
        "echo" | "printf" => mentions_value && !command.args.iter().all(Word::is_known),
        _ => false,
    };
    // With nothing after it, it can only be meant for a later call.
    let is_used = step.later.iter().any(|command| !listed("set echo true :", &command.program));
    (!is_used || step.later.iter().any(prints)).then(|| denial(step.scene, &file, "read"))
}
