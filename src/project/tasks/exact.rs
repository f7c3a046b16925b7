//! The commands that must all have passed if a line has. A task or script is followed only where
//! that is certain, and otherwise stands for itself.

use std::path::{Path, PathBuf};

use super::exact_tasks::{self, TaskCall, TaskPart};
use super::programs::TaskSource;
use crate::base::shell::{
    self, Separator, SimpleCommand, TypedWord, is_assignment, joined, listed,
};
use crate::base::sys::fs;

/// Tasks can start each other in a circle, or many times over.
const TASK_LIMIT: usize = 32;
/// The shell's own commands, and the programs that come with a function, which change it for later
/// commands.
const CHANGE_THE_SHELL: &str = ". source eval exec exit return logout export unset set shopt setopt \
    unsetopt emulate alias unalias declare typeset local readonly let read mapfile readarray getopts \
    shift hash rehash enable disable builtin command trap ulimit limit umask cd chdir pushd popd \
    kill printf conda mamba micromamba nvm fnm pyenv rbenv asdf direnv module workon deactivate";

/// What a command runs with, on top of the shell in which the line started.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Surroundings {
    pub dir: PathBuf,
    /// The assignments and the commands that have changed the shell, as they were typed.
    pub setup: Vec<String>,
    /// The folder of programs of the Python environment that was activated.
    pub python: Option<PathBuf>,
    /// A package manager has put `node_modules/.bin` on `PATH`.
    pub with_packages: bool,
    /// It is in one of mise's tasks, and has mise's tools and variables.
    pub with_mise: bool,
    /// What `timeout` was given.
    pub time_limits: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct ExactCommand {
    /// Never empty.
    pub words: Vec<TypedWord>,
    /// Without `2>&1`.
    pub redirects: Vec<String>,
    pub within: Surroundings,
}

pub struct ExactReader<'a> {
    root: &'a Path,
    followed: usize,
}

impl Surroundings {
    pub fn at(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), ..Self::default() }
    }
}

impl<'a> ExactReader<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, followed: 0 }
    }

    /// `None` unless the line is simple commands joined by `&&`.
    pub fn line(&mut self, line: &str, within: &Surroundings) -> Option<Vec<ExactCommand>> {
        let (all, mut within) = (shell::split(line)?, within.clone());
        let is_intact = |it: &SimpleCommand| {
            matches!(it.then, Separator::And | Separator::End) && !it.is_nested
        };
        (all.iter().all(is_intact))
            .then(|| all.iter().flat_map(|it| self.command(it, &mut within)).collect())
    }

    /// What one command runs. `shell` takes on what the command changes for the later ones.
    pub fn command(
        &mut self,
        command: &SimpleCommand,
        shell: &mut Surroundings,
    ) -> Vec<ExactCommand> {
        let redirects =
            Vec::from_iter(command.redirects.iter().filter(|it| *it != "2>&1").cloned());
        let is_literal = command.words.iter().all(TypedWord::is_literal);
        let substitutes = command.words.iter().any(TypedWord::substitutes);
        let texts: Vec<&str> = command.words.iter().map(|word| &*word.text).collect();
        let path = |word: &str| fs::resolve(&shell.dir.join(word));
        match texts[..] {
            ["echo" | "true" | ":", ..] if redirects.is_empty() && !substitutes => {
                return Vec::new();
            }
            ["set", "-e" | "-eu" | "-ex" | "-eux"]
            | ["set", "-o" | "-eo" | "-euo" | "-euxo", "pipefail"] => return Vec::new(),
            ["cd", to] if is_literal && path(to).is_dir() => {
                shell.dir = path(to);
                return Vec::new();
            }
            ["source" | ".", script] if is_literal && is_activation(&shell.dir.join(script)) => {
                shell.python = shell.dir.join(script).parent().map(fs::resolve);
                return Vec::new();
            }
            _ => {}
        }
        let mut exact =
            ExactCommand { words: command.words.clone(), redirects, within: shell.clone() };
        let mut program = texts.iter().skip_while(|it| is_assignment(it) || **it == "time");
        let is_setup = match (program.next(), program.next()) {
            (Some(&"mise"), Some(next)) => listed("shell sh deactivate use", next),
            (Some(name), _) => listed(CHANGE_THE_SHELL, name) || name.contains(['$', '`']),
            (None, _) => true,
        };
        if is_setup {
            shell.setup.push(format!("{}, in {}", joined(&command.words), shell.dir.display()));
        }
        while self.unwrap(&mut exact) {}
        self.followed(&exact).unwrap_or_else(|| vec![exact])
    }

    /// Takes off one leading part that runs the rest and has its exit status.
    fn unwrap(&self, command: &mut ExactCommand) -> bool {
        let ExactCommand { words, within, .. } = command;
        let texts: Vec<&str> = words.iter().map(|word| &*word.text).collect();
        let is_installed = |name: &str| {
            let program = |dir: &Path| dir.join("node_modules/.bin").join(name);
            !name.contains('/')
                && fs::upward(&within.dir, self.root).any(|it| program(it).is_file())
        };
        let (count, with_packages) = match texts[..] {
            [_, _, ..] if is_assignment(&words[0].typed) => {
                within.setup.push(words[0].typed.clone());
                (1, false)
            }
            ["time" | "env" | "nice" | "exec", next, ..] if !next.starts_with('-') => (1, false),
            ["timeout", limit, _, ..] if !limit.starts_with('-') => {
                within.time_limits.push(limit.to_owned());
                (2, false)
            }
            ["npx", name, ..] if is_installed(name) => (1, true),
            ["pnpm", "exec", name, ..] if is_installed(name) => (2, true),
            _ => return false,
        };
        if with_packages && exact_tasks::changes_scripts(texts[0], &within.dir, self.root) {
            return false;
        }
        within.with_packages |= with_packages;
        words.drain(..count);
        true
    }

    /// `None` if the command starts no task.
    fn followed(&mut self, command: &ExactCommand) -> Option<Vec<ExactCommand>> {
        let call = TaskCall::of(&command.words, &command.within.dir, self.root)?;
        let mut within = Surroundings { dir: call.dir.clone(), ..command.within.clone() };
        let itself = |words| ExactCommand { words, within: within.clone(), ..command.clone() };
        let unfollowed = itself(call.words());
        self.followed += 1;
        // A variable can change what a task does, as `MAKEFLAGS=-n` does.
        let may_follow = within.setup.is_empty() && self.followed <= TASK_LIMIT;
        let Some(parts) = may_follow.then(|| call.parts(self.root)).flatten() else {
            return Some(vec![unfollowed]);
        };
        within.with_packages |= call.source == TaskSource::Package;
        within.with_mise |= call.source == TaskSource::Mise;
        let mut all = Vec::new();
        let mut shell = within.clone();
        for part in parts {
            let commands = match part {
                TaskPart::Line(line) => self.line(&line, &within),
                TaskPart::InScript(inner) => Some(self.command(&inner, &mut shell)),
                TaskPart::Unread(words) => Some(vec![ExactCommand { words, ..unfollowed.clone() }]),
            };
            let Some(commands) = commands else { return Some(vec![unfollowed]) };
            all.extend(commands);
        }
        all.iter_mut().for_each(|it| it.redirects.extend(command.redirects.iter().cloned()));
        Some(all)
    }
}

/// The script of an environment that was copied or moved still activates the old place.
fn is_activation(script: &Path) -> bool {
    let prefix = script.ancestors().nth(2).map(fs::resolve).unwrap_or_default();
    let is_prefix = |word: &str| word.starts_with('/') && fs::resolve(Path::new(word)) == prefix;
    script.ends_with("bin/activate")
        && prefix.join("pyvenv.cfg").is_file()
        && fs::read_text(script).is_ok_and(|text| text.split(['=', '"', '\'', '\n']).any(is_prefix))
}
