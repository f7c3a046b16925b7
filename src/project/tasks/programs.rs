//! The programs that run tasks by name, and where each keeps them.

use self::TaskSource::*;
use crate::base::formats::recipes::Dialect;
use crate::base::shell::listed;

pub const MISE_FILES: [&str; 5] =
    ["mise.toml", ".mise.toml", ".config/mise.toml", "mise/config.toml", ".mise/config.toml"];
const TASKFILES: [&str; 5] =
    ["Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml", "Taskfile.dist.yml"];
pub const PYPROJECT: &str = "pyproject.toml";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskSource {
    Package,
    Deno,
    Composer,
    Make,
    Just,
    Mise,
    Taskfile,
    Pixi,
    Poe,
    Pdm,
    Hatch,
    Tox,
    /// A shell script such as `scripts/lint.sh`.
    Shell,
    LintStaged,
    Lefthook,
    Husky,
    Treefmt,
    Spotless,
    Ci,
}

pub struct TaskProgram {
    pub source: TaskSource,
    /// Separated by spaces, the usual one first.
    pub names: &'static str,
    /// Likewise, the words that may come before a task's name.
    pub subcommands: &'static str,
    pub files: &'static [&'static str],
    /// The table of tasks in each file. In `pyproject.toml` it is under `tool.NAME`.
    pub key: &'static str,
}

pub const TASK_PROGRAMS: [TaskProgram; 13] = [
    program(Package, "npm pnpm yarn bun", "run run-script", &["package.json"], "scripts"),
    program(Package, "run-s run-p npm-run-all npm-run-all2", "", &[], ""),
    program(Deno, "deno", "task", &["deno.json", "deno.jsonc"], "tasks"),
    program(Composer, "composer", "run-script run", &["composer.json"], "scripts"),
    program(Mise, "mise", "run r", &MISE_FILES, "tasks"),
    program(Taskfile, "task", "", &TASKFILES, "tasks"),
    program(Pixi, "pixi", "run", &["pixi.toml", PYPROJECT], "tasks"),
    program(Poe, "poe", "", &[PYPROJECT], "tasks"),
    program(Pdm, "pdm", "run", &[PYPROJECT], "scripts"),
    program(Make, "make gmake", "", &Dialect::Make.file_names(), ""),
    program(Just, "just", "", &Dialect::Just.file_names(), ""),
    program(Hatch, "hatch", "run", &[PYPROJECT, "hatch.toml"], "envs"),
    program(Tox, "tox", "run", &["tox.ini", PYPROJECT, "tox.toml"], "env"),
];

const fn program(
    source: TaskSource,
    names: &'static str,
    subcommands: &'static str,
    files: &'static [&'static str],
    key: &'static str,
) -> TaskProgram {
    TaskProgram { source, names, subcommands, files, key }
}

impl TaskProgram {
    pub fn named(name: &str) -> Option<&'static Self> {
        TASK_PROGRAMS.iter().find(|it| listed(it.names, name))
    }
}
