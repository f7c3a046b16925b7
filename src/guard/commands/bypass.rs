//! Commands that get around the checks: skipped git hooks, and shell writes to their settings.

use std::path::Path;

use super::step::Step;
use crate::base::model::{self, Earlier, FileEdit};
use crate::base::shell::{
    Access, ArgList, Effect, FileEffect, GitCall, Redirect, Word, changes, entry, is_hooks_path,
    listed,
};
use crate::base::sys::fs;
use crate::base::sys::git::{Git, WorkTree};
use crate::guard::decision::{Decision, Guard};
use crate::guard::scene::{Scene, home};
use crate::guard::weakening::{self, CONFIG_NAMES};

/// Where `init` wires editgate, from the project's root or the home folder.
pub const WIRING: &str = ".claude/settings.json .claude/settings.local.json .codex/hooks.json \
    .gemini/settings.json .cursor/hooks.json .github/hooks/editgate.json .copilot/hooks/editgate.json \
    .opencode/plugins/editgate.js .config/opencode/plugins/editgate.js .editgate/find.sh \
    .editgate/local.sh .opencode/editgate.json .config/opencode/editgate.json \
    .git/hooks/pre-push .husky/pre-push";

pub fn in_command(step: &Step) -> Option<Decision> {
    let (scene, command) = (step.scene, step.command);
    let args = ArgList::parse(&command.args, "");
    let reason = match command.program.as_str() {
        program if pauses(program, args.operand(0)) && !args.has("--help -h") => {
            return Some(Guard::Weakening.ask(format!(
                "`editgate {}` decides whether fixers and gates run here, which is the user's choice.",
                args.operand(0)
            )));
        }
        "git" => in_git(step, &GitCall::of(command)?)?,
        program @ ("editgate" | "pre-commit" | "prek" | "lefthook" | "husky")
            if args.operand(0) == "uninstall" && !args.has("--help -h --dry-run") =>
        {
            format!("`{program} uninstall` removes hooks that run this project's checks.")
        }
        "chmod" if command.args.iter().any(|word| stops_execution(&word.text)) => {
            let mut paths = args.operands.iter().flat_map(|word| command.paths(word));
            let hook = paths.find(|path| path.ends_with("pre-push") && is_own(scene, path))?;
            format!("Git does not run {} unless it is executable.", scene.show(&hook))
        }
        _ => return None,
    };
    Decision::weakening(scene.switches(&step.dir).weakening, reason)
}

pub fn pauses(program: &str, subcommand: &str) -> bool {
    program == "editgate" && listed("pause resume", subcommand)
}

fn stops_execution(mode: &str) -> bool {
    let owner = mode.len().checked_sub(3).and_then(|at| mode.get(at..)?.parse::<u16>().ok());
    owner.map_or_else(
        || mode.trim_start_matches(['a', 'u', 'g', 'o']) == "-x",
        |it| it / 100 % 2 == 0,
    )
}

fn in_git(step: &Step, git: &GitCall) -> Option<String> {
    let subcommand = git.subcommand;
    let words = git.plain_args();
    let args = ArgList::parse(&words, git.valued_options());
    let is_scratch = || git.dir.as_ref().is_some_and(|dir| step.scene.is_scratch(dir));
    if subcommand == "config" {
        let at = args.operands.iter().position(|word| is_hooks_path(&word.text))?;
        let unsets = args.has("--unset --unset-all") || args.operand(0) == "unset";
        let only_reads = args.has("--get --get-all --get-regexp") || args.operand(0) == "get";
        let value = args.operands.get(at + 1).filter(|_| !only_reads && !unsets);
        let loses = || {
            args.has("--global --system")
                || !is_scratch() && loses_hooks(step, git, value) != Some(false)
        };
        return ((unsets || value.is_some()) && loses())
            .then(|| "Changing core.hooksPath changes which git hooks run.".to_owned());
    }
    if !listed("commit push merge pull rebase am", subcommand) {
        return None;
    }
    let how = git.skips_hooks_by()?;
    (!args.has("--dry-run") && !is_scratch())
        .then(|| format!("{how} skips the hooks that run this project's checks."))
}

/// Whether a hook that runs now would not once `core.hooksPath` has this value, or none.
fn loses_hooks(step: &Step, git: &GitCall, value: Option<&&Word>) -> Option<bool> {
    let tree = WorkTree::containing(git.dir.as_ref()?)?;
    let now = Git::new(&tree.root, step.scene.deadline).text(["rev-parse", "--git-path", "hooks"]);
    let then = value.map_or(tree.common_dir.join("hooks"), |it| tree.root.join(&it.text));
    let mut hooks = tree.root.join(now.ok()?).read_dir().into_iter().flatten().flatten();
    Some(hooks.any(|hook| {
        let text = |path: &Path| fs::read_text(path).ok();
        hook.path().extension().is_none()
            && text(&hook.path()) != text(&then.join(hook.file_name()))
    }))
}

pub fn in_changes(step: &Step) -> Option<Decision> {
    changes(step.command)
        .iter()
        .find_map(|change| in_change(step.scene, change, &step.script.redirects))
}

pub fn in_change(scene: &Scene, change: &FileEffect, redirects: &[Redirect]) -> Option<Decision> {
    let path = &change.path;
    let replaced = |target: &Path| {
        // What is on disk says nothing about a source that the line itself writes first.
        let text = || match redirects.iter().rfind(|redirect| redirect.path == *path) {
            Some(redirect) => redirect.content.clone().filter(|_| redirect.access == Access::Write),
            None => fs::read_text(path).ok(),
        };
        let matters = weakening::holds_settings(target) || is_own(scene, target);
        matters.then(|| written(scene, target, text()))?
    };
    // Each file answers to the settings of its own folder.
    let object = |file: &Path, reason: Option<String>| {
        let reason = reason?;
        Decision::weakening(scene.switches_for(file).weakening, reason)
    };
    let onto = |target: &Path| object(target, replaced(target));
    match &change.kind {
        Effect::Write(text) => object(path, written(scene, path, text.clone())),
        Effect::Append(_) if !weakening::holds_settings(path) && !is_own(scene, path) => None,
        Effect::Append(text) => {
            let before = fs::read_text(path).unwrap_or_default();
            object(path, written(scene, path, text.as_ref().map(|text| before + text)))
        }
        Effect::Delete => object(path, removed(scene, path, None)),
        Effect::CopyTo(target) => onto(target.as_deref()?),
        Effect::MoveTo(target) => object(path, removed(scene, path, target.as_deref()))
            .or_else(|| onto(target.as_deref().filter(|it| it.exists())?)),
    }
}

/// A text that the line spells out is judged like any edit. Stop sees what the rest did.
fn written(scene: &Scene, path: &Path, text: Option<String>) -> Option<String> {
    match text {
        Some(text) => as_edit(scene, path, None, model::Change::Write(text)),
        None => is_own(scene, path).then(|| {
            format!(
                "This command changes {}, which decides what is checked. A change made with the \
                 edit tool needs consent only if it weakens a check.",
                scene.show(path)
            )
        }),
    }
}

fn removed(scene: &Scene, path: &Path, moved_to: Option<&Path>) -> Option<String> {
    let gone = entry(path);
    let roots = [Some(scene.project.root.clone()), home()];
    let wiring = roots.iter().flatten().flat_map(|root| WIRING.split(' ').map(|it| root.join(it)));
    let mut inside = wiring.filter(|file| file.starts_with(&gone)).chain([gone.clone()]);
    if let Some(file) = inside.find(|file| file.exists() && is_own(scene, file)) {
        let file = scene.show(&file);
        return Some(format!("This command removes {file}, which decides what is checked."));
    }
    match moved_to {
        _ if !path.exists() || !weakening::holds_settings(path) || scene.is_scratch(&gone) => None,
        Some(target) => as_edit(scene, target, Some(path), model::Change::Unknown),
        None => as_edit(scene, path, None, model::Change::Delete),
    }
}

fn as_edit(
    scene: &Scene,
    path: &Path,
    moved_from: Option<&Path>,
    change: model::Change,
) -> Option<String> {
    let moved_from = moved_from.map(Path::to_owned);
    let edit = FileEdit { path: path.to_owned(), moved_from, before: Earlier::Unknown, change };
    weakening::in_edit(scene.project, &edit).filter(|_| !scene.is_scratch(&entry(path)))
}

/// Whether a file configures or starts editgate for this project.
fn is_own(scene: &Scene, path: &Path) -> bool {
    [entry(path), fs::resolve(path)].iter().any(|path| {
        if CONFIG_NAMES.iter().any(|name| path.ends_with(name)) {
            // A new local file changes the settings of the team's file beside it.
            return CONFIG_NAMES.iter().any(|name| path.with_file_name(name).exists())
                && scene.project.work_tree_of(path).is_some();
        }
        // Hooks run this folder's scripts outside the client's sandbox.
        if path.parent().is_some_and(|dir| dir.ends_with(".editgate") && dir.is_dir()) {
            return !scene.is_scratch(path);
        }
        (path.ends_with("pre-push") || WIRING.split(' ').any(|file| path.ends_with(file)))
            && !scene.is_scratch(path)
            && fs::read_text(path).is_ok_and(|text| text.contains("editgate"))
    })
}
