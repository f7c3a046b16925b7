//! What the steps of a line do to files, in order, and so what has happened before each step.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::status::Uncommitted;
use crate::base::shell::{
    ArgList, Effect, FileEffect, GitCall, ShellCommand, ShellScript, Word, changes, entry, listed,
    matches,
};
use crate::base::sys::fs;
use crate::base::sys::git::Git;

pub struct Event {
    /// How many commands come before it.
    pub position: usize,
    pub is_redirect: bool,
    /// Its paths are resolved, but for a link at their end.
    pub effect: FileEffect,
}

pub fn events(script: &ShellScript, has_time: impl Fn() -> bool) -> Vec<Event> {
    let redirects = script.redirects.iter().filter_map(|redirect| {
        let position = redirect.command.unwrap_or(redirect.position);
        Some(Event { position, is_redirect: true, effect: FileEffect::of_redirect(redirect)? })
    });
    let commands = script.commands.iter().enumerate().take_while(|_| has_time());
    let of_commands = commands.flat_map(|(position, command)| {
        changes(command).into_iter().map(move |effect| Event {
            position,
            is_redirect: false,
            effect,
        })
    });
    let mut events = Vec::from_iter(redirects.chain(of_commands));
    for FileEffect { path, kind } in events.iter_mut().map(|event| &mut event.effect) {
        *path = entry(path);
        if let Effect::CopyTo(Some(to)) | Effect::MoveTo(Some(to)) = kind {
            *to = entry(to);
        }
    }
    events.sort_by_key(|event| event.position);
    events
}

#[derive(Clone, Copy)]
pub struct Earlier<'a> {
    pub commands: &'a [ShellCommand],
    pub events: &'a [Event],
}

impl<'a> Earlier<'a> {
    pub fn than(position: usize, script: &'a ShellScript, events: &'a [Event]) -> Self {
        let events = &events[..events.partition_point(|event| event.position < position)];
        Self { commands: &script.commands[..position], events }
    }

    pub fn git_calls(self) -> impl DoubleEndedIterator<Item = GitCall<'a>> {
        self.commands.iter().filter_map(GitCall::of)
    }

    /// The branch that the line itself has checked out by now.
    pub fn switched_to(self) -> Option<String> {
        self.git_calls().rev().find_map(|git| {
            let creating = "-b -B -c -C --create --force-create --orphan";
            let args = ArgList::parse(git.args, creating);
            let is_path = git.dir.is_some_and(|dir| dir.join(args.operand(0)).exists());
            let only = (args.operands.len() == 1 && args.separator.is_none() && !is_path)
                .then(|| args.operands[0]);
            let branch = args.values(creating).next().or(only)?;
            listed("checkout switch", git.subcommand).then(|| branch.text.clone())
        })
    }

    /// A resolved path, and the present places of whatever the line has moved there by now.
    pub fn origins(self, path: PathBuf) -> Vec<PathBuf> {
        let mut paths = vec![path];
        for Event { effect, .. } in self.events.iter().rev() {
            let Effect::MoveTo(Some(to)) = &effect.kind else { continue };
            let from = &effect.path;
            let origin = |path: &PathBuf| match path.strip_prefix(to) {
                Ok(rest) => Some(from.iter().chain(rest).collect()),
                Err(_) => to.starts_with(path).then(|| from.clone()),
            };
            let origins: Vec<PathBuf> = paths.iter().filter_map(origin).take(1).collect();
            paths.extend(origins);
        }
        paths
    }

    /// Whether the file has been copied or moved to a place outside `doomed`.
    pub fn has_copied(self, file: &Path, doomed: &[PathBuf]) -> bool {
        self.events.iter().any(|Event { effect, position, .. }| match &effect.kind {
            Effect::CopyTo(to) | Effect::MoveTo(to) => {
                let is_doomed = |to: &PathBuf| doomed.iter().any(|it| to.starts_with(it));
                self.commands[*position].program != "ln"
                    && file.starts_with(&effect.path)
                    && !to.as_ref().is_some_and(is_doomed)
            }
            _ => false,
        })
    }

    /// What `git status` will say of a file once the line has added, stashed, committed or unstaged.
    pub fn state_of(self, root: &Path, mut file: Uncommitted) -> Uncommitted {
        let (path, mut stashed) = (root.join(&file.path), None);
        for git in self.git_calls() {
            let Some(dir) = git.dir.as_deref().filter(|dir| dir.starts_with(root)) else {
                continue;
            };
            let args = ArgList::parse(git.args, git.valued_options());
            let names = |words: &[&Word]| {
                words.iter().any(|word| {
                    !word.is_known()
                        || word.text == ":/"
                        || matches(&word.text, &fs::relative(&path, dir))
                        || word.paths(Some(dir)).iter().any(|it| path.starts_with(entry(it)))
                })
            };
            let is_named = names(&args.operands);
            match (git.subcommand, args.operand(0)) {
                _ if args.has("-p --patch --dry-run") => {}
                ("stash", "pop" | "apply") => file = stashed.take().unwrap_or(file),
                ("stash", action)
                    if !listed("list show drop clear create store branch", action) =>
                {
                    let paths = &args.operands[usize::from(action == "push")..];
                    if action == "save" || paths.is_empty() || names(paths) {
                        stashed = Some(file.clone());
                        file.is_untracked &= !args.has("-u -a --include-untracked --all");
                        file.is_modified &= args.has("-S --staged");
                        file.is_staged = false;
                    }
                }
                ("add", _) if args.has("-n -N") || file.is_untracked && args.has("-u --update") => {
                }
                ("add", _)
                    if is_named || args.operands.is_empty() && args.has("-A --all -u --update") =>
                {
                    file.is_staged |= file.is_modified || file.is_untracked;
                    (file.is_modified, file.is_untracked) = (false, false);
                }
                ("commit", _) if is_named || args.operands.is_empty() => {
                    file.is_modified &= !is_named && !args.has("-a --all");
                    (file.is_staged, file.is_new) = (false, file.is_untracked);
                }
                ("rm", _) if is_named && args.has("--cached") => file.untrack(),
                ("read-tree", _) if args.has("--empty") => file.untrack(),
                ("reset" | "restore", first)
                    if file.is_staged && !args.has("--soft --hard -W --worktree") =>
                {
                    let is_whole = args.operands.len() <= 1 && !dir.join(first).is_file();
                    if git.subcommand == "reset" && is_whole
                        || is_named && (git.subcommand == "reset" || args.has("-S --staged"))
                    {
                        (file.is_staged, file.is_modified, file.is_untracked) =
                            (false, !file.is_new, file.is_new);
                    }
                }
                _ => {}
            }
        }
        file
    }

    /// Each ignore file that the line has changed by now, with its rules before and after.
    pub fn changed_ignore_files(self, root: &Path, git: Git) -> Vec<[Gitignore; 2]> {
        let by_event = self.events.iter().filter_map(|Event { effect, .. }| {
            let (path, text) = match &effect.kind {
                Effect::Delete | Effect::MoveTo(_) if effect.path.is_dir() => {
                    (effect.path.join(".gitignore"), None)
                }
                Effect::Delete | Effect::MoveTo(_) => (effect.path.clone(), None),
                Effect::Write(text) => (effect.path.clone(), text.clone()),
                Effect::CopyTo(to) => (to.clone()?, fs::read_text(&effect.path).ok()),
                Effect::Append(_) => return None,
            };
            let holds_rules = path.ends_with(".gitignore") || path.ends_with("info/exclude");
            holds_rules.then(|| (path, text.unwrap_or_default()))
        });
        let checked_out = self.git_calls().rev().find_map(|call| {
            let args = ArgList::parse(call.args, "-b -B -c -C --orphan -m");
            match (call.subcommand, args.operand(0)) {
                ("switch", _) if args.has("--orphan") => Some(None),
                ("stash", "" | "push" | "save") => Some(Some("HEAD")),
                ("reset", "") | ("checkout" | "restore", ".")
                    if call.subcommand != "reset" || args.has("--hard") =>
                {
                    Some(Some("HEAD"))
                }
                ("reset", revision) if args.has("--hard") => Some(Some(revision)),
                ("checkout" | "switch", revision) if args.operands.len() == 1 => {
                    Some(Some(revision))
                }
                _ => None,
            }
        });
        let by_git = checked_out.and_then(|revision| {
            let text = match revision {
                Some(revision) => git.file(&git.commit(revision)?, Path::new(".gitignore")).ok()?,
                None => None,
            };
            Some((root.join(".gitignore"), fs::decode(&text.unwrap_or_default())))
        });
        let both = |(file, after): (PathBuf, String)| {
            let dir = file.parent().filter(|_| file.ends_with(".gitignore")).unwrap_or(root);
            let rules = |text: &str| {
                let mut rules = GitignoreBuilder::new(dir);
                text.lines().for_each(|line| drop(rules.add_line(None, line)));
                rules.build().ok()
            };
            Some([rules(&fs::read_text(&file).ok()?)?, rules(&after)?])
        };
        by_event.chain(by_git).filter_map(both).collect()
    }
}
