//! Finds the commits and pushes of a command line, and follows the line up to each.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::base::model::{Deadline, ShellCall};
use crate::base::shell::{
    self, ArgList, Effect, FileEffect, GitCall, ShellCommand, ShellScript, listed,
};
use crate::base::sys::fs;
use crate::base::sys::git::WorkTree;
use crate::git::tree::push::rehearsal::{self, Rehearsal};
use crate::git::tree::push::{jj, requested};
use crate::hook::session::Session;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Commit,
    Push,
    PullRequest,
    JjPush,
}

pub struct Line {
    pub script: ShellScript,
    /// Those in a work tree of the conversation's repository.
    pub steps: Vec<Step>,
}

pub struct Step {
    pub action: Action,
    /// Its place among the script's commands.
    pub at: usize,
    pub root: PathBuf,
    pub tree: WorkTree,
    pub skips_hooks: bool,
}

impl Line {
    /// `None` if it neither commits nor pushes.
    pub fn read(session: &Session, call: &ShellCall) -> Option<Self> {
        let has = |word| call.command.contains(word);
        let is_worth_reading = has("git") && (has("commit") || has("push"))
            || has("gh") && (has("create") || has("new"));
        let cwd = is_worth_reading.then(|| fs::resolve(&session.request.cwd))?;
        let script = shell::read(call, &cwd);
        let step = |(at, command): (usize, &ShellCommand)| {
            let (action, earlier) = (action_of(command)?, &script.commands[..at]);
            let calls = || earlier.iter().filter_map(GitCall::of);
            // Where a `cd` led to an unknown place, the start is the best guess.
            let mut dir = dir_of(command).unwrap_or_else(|| cwd.clone());
            if !dir.exists() {
                // A new work tree is this repository's. Any other new folder is taken for another's.
                calls().find(|git| git.subcommand == "worktree")?;
                dir.clone_from(&cwd);
            }
            let tree = session.project.work_tree_of(&dir)?.git?;
            let is_new_repository = dir != tree.root
                && calls().any(|git| git.subcommand == "init" && git.dir.as_ref() == Some(&dir));
            let skips_hooks = GitCall::of(command).and_then(|git| git.skips_hooks_by()).is_some();
            let root = tree.root.clone();
            (!is_new_repository).then_some(Step { action, at, root, tree, skips_hooks })
        };
        let steps: Vec<_> = script.commands.iter().enumerate().filter_map(step).collect();
        (!steps.is_empty()).then_some(Self { script, steps })
    }

    pub fn command(&self, step: &Step) -> &ShellCommand {
        &self.script.commands[step.at]
    }

    /// The repository once the git commands up to this step, itself included, have run. The error says
    /// why that is not known.
    pub fn rehearse<'a>(&self, step: &'a Step, deadline: Deadline) -> Result<Rehearsal<'a>> {
        let mut rehearsal = Rehearsal::new(&step.tree, deadline)?;
        for command in &self.script.commands[..=step.at] {
            let Some(git) = GitCall::of(command) else {
                let args = ArgList::parse(&command.args, "-R --repo");
                if command.program == "gh" && listed("checkout merge sync", args.operand(1)) {
                    bail!("`gh {} {}` may change a branch", args.operand(0), args.operand(1));
                }
                continue;
            };
            if shell::only_reads(command) && !listed("branch remote", git.subcommand) {
                continue;
            }
            let name = format!("`git {}`", git.subcommand);
            match git.dir.as_deref().map(WorkTree::containing) {
                Some(Some(other)) if other.common_dir != step.tree.common_dir => {
                    if other.root.starts_with(&step.root) && git.subcommand != "push" {
                        bail!("{name} may change a submodule");
                    }
                }
                Some(Some(other)) if other.root != step.root => {
                    if !listed("add push fetch", git.subcommand) {
                        bail!("{name} in another work tree may move a branch");
                    }
                }
                _ => {
                    rehearsal.follow(&git).with_context(|| format!("{name} cannot be foreseen"))?
                }
            }
        }
        Ok(rehearsal)
    }

    /// The first program before this step that may write files of its own choosing.
    pub fn writer_before(&self, step: &Step) -> Option<&str> {
        let is_jj_reading = |command: &ShellCommand| {
            let subcommand = ArgList::parse(&command.args, jj::VALUED).operand(0);
            command.program == "jj" && listed("st status log diff show", subcommand)
        };
        let writes = |command: &&ShellCommand| {
            shell::may_write_text(command)
                && command.program != "tee"
                && !is_jj_reading(command)
                && action_of(command).is_none()
                && !is_own_check(command)
        };
        self.script.commands[..step.at].iter().find(writes).map(|it| it.program.as_str())
    }

    /// The files of its work tree that the line names to write before this step.
    pub fn written_before(&self, step: &Step) -> Vec<PathBuf> {
        let redirects = self.script.redirects.iter().filter(|it| it.command < Some(step.at));
        let effects = self.script.commands[..step.at].iter().flat_map(shell::changes);
        let written = effects.chain(redirects.filter_map(FileEffect::of_redirect));
        let written = written.filter_map(|effect| match effect.kind {
            Effect::Write(_) | Effect::Append(_) => Some(effect.path),
            Effect::CopyTo(target) => target,
            Effect::MoveTo(_) | Effect::Delete => None,
        });
        let is_inside =
            |path: &Path| path.starts_with(&step.root) && !path.starts_with(&step.tree.common_dir);
        written.map(|path| fs::resolve(&path)).filter(|path| is_inside(path)).collect()
    }
}

fn is_own_check(command: &ShellCommand) -> bool {
    command.program == "editgate"
        && listed("check pre-push status", ArgList::parse(&command.args, "").operand(0))
}

fn action_of(command: &ShellCommand) -> Option<Action> {
    if let Some(git) = GitCall::of(command) {
        let words = git.plain_args();
        let args = ArgList::parse(&words, git.valued_options());
        return match git.subcommand {
            "commit" => rehearsal::makes_commit(&args).then_some(Action::Commit),
            "push" => requested::sends_commits(&args).then_some(Action::Push),
            _ => None,
        };
    }
    let (valued, group, verbs, action) = match command.program.as_str() {
        "gh" => (requested::PULL_REQUEST_VALUED, "pr", "create new", Action::PullRequest),
        "jj" => (jj::VALUED, "git", "push", Action::JjPush),
        _ => return None,
    };
    let args = ArgList::parse(&command.args, valued);
    (args.operand(0) == group && listed(verbs, args.operand(1)) && !args.has("--dry-run -h --help"))
        .then_some(action)
}

/// Resolved, and after `git -C` or `jj -R`.
fn dir_of(command: &ShellCommand) -> Option<PathBuf> {
    if let Some(git) = GitCall::of(command) {
        return git.dir;
    }
    let args = ArgList::parse(&command.args, jj::VALUED);
    let named = args.values("-R --repository").next().filter(|_| command.program == "jj");
    let dir = named.map_or(command.dir.clone(), |word| word.path(command.dir.as_deref()));
    dir.map(|dir| fs::resolve(&dir))
}
