//! Other hooks that rewrite the files that editgate formats. A client runs them at the same time.

use super::diagnosis::{Diagnosis, fault};
use super::tools::ToolSamples;
use crate::base::model::text::clip;
use crate::base::sys::fs;
use crate::hook::clients::HookPoint;
use crate::project::Project;
use crate::project::catalog::{self, Role};
use crate::setup::command::HookCommand;
use crate::setup::handlers::{HookHandler, SettingsFile};

/// How a project's own formatting script is usually called.
const SCRIPT_NAMES: [&str; 4] = ["format", "fmt", "lint:fix", "format:fix"];

pub fn examine(project: &Project, file: &SettingsFile, survey: &ToolSamples) -> Vec<Diagnosis> {
    let follows_edits = |handler: &&HookHandler| {
        let hooks = file.client.settings.hooks.iter();
        let mut hooks =
            hooks.filter(|hook| hook.point == HookPoint::AfterEdit && hook.event == handler.event);
        hooks.any(|hook| hook.tools().any(|tool| handler.selects(tool)))
    };
    let rival = |handler: &HookHandler| {
        let formatter = formatter_in(project, &handler.command, survey)?;
        Some(fault(
            format!(
                "{}: another hook, `{}`, runs {formatter} on the same files as editgate, so one can undo the other's work.",
                file.place_of(&handler.command),
                clip(&handler.command, 80),
            ),
            "Remove that hook; list its tool in formatters.toml if it is not there.",
        ))
    };
    let handlers = file.handlers();
    let others = handlers.iter().filter(|handler| HookCommand::read(&handler.command).is_none());
    others.filter(follows_edits).filter_map(rival).collect()
}

/// Looks in the command, and in any script that it names.
fn formatter_in(project: &Project, command: &str, survey: &ToolSamples) -> Option<String> {
    let unquoted = command.replace(['"', '\''], "");
    let script = |word: &str| {
        let (first, rest) = word.split_once('/').unwrap_or_default();
        let path = match first {
            "~" | "$HOME" | "${HOME}" => std::env::home_dir()?.join(rest),
            _ if first.contains("PROJECT_DIR") => project.root.join(rest),
            _ => project.root.join(word),
        };
        fs::read_text(&path).ok().filter(|text| !text.contains('\0'))
    };
    let mut texts: Vec<String> = unquoted.split_whitespace().filter_map(script).collect();
    texts.push(unquoted.clone());
    let code = texts
        .iter()
        .flat_map(|text| text.lines())
        .filter(|line| !line.trim_start().starts_with('#'));
    let words: Vec<&str> =
        code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '-')).collect();

    let rewrites = |entry: &&catalog::BuiltInTool| {
        let fixes = match entry.role {
            Role::Checker => false,
            Role::Linter => words.iter().any(|word| ["--fix", "--write"].contains(word)),
            _ => true,
        };
        // `ruff check` is not `ruff format`.
        fixes
            && words.contains(&entry.program)
            && entry.subcommand.is_none_or(|it| words.contains(&it))
    };
    let is_shared = |entry: &&catalog::BuiltInTool| {
        entry.languages.iter().any(|language| survey.fixes(language))
    };
    let known =
        catalog::TOOLS.iter().filter(is_shared).find(rewrites).map(|entry| entry.name.to_owned());
    let script_name = unquoted.split_whitespace().find(|word| SCRIPT_NAMES.contains(word));
    known
        .or_else(|| script_name.filter(|_| survey.fixes_anything()).map(|name| format!("`{name}`")))
}
