//! Recursive deletion: of what must never go, and of uncommitted work.

use std::path::{Path, PathBuf};

use super::step::Step;
use super::target::{self, Next, Target};
use super::uncommitted::guarded_tree;
use crate::base::model::text::in_a_row;
use crate::base::shell::{
    ArgList, RSYNC_VALUED, Selection, ShellCommand, UNKNOWN, Word, entry, listed, trees_in_code,
};
use crate::base::sys::fs;
use crate::guard::decision::{Decision, Guard, strongest};
use crate::guard::scene::{Scene, home, temporary_folders};
use crate::session::litter::{is_disposable, is_output};

/// The parts of `.git` that hold the history and the index.
const HISTORY: &str = "objects refs refs/heads logs HEAD index config packed-refs reftable";

pub fn decision(step: &Step) -> Option<Decision> {
    let (scene, command) = (step.scene, step.command);
    if command.program == "rsync" {
        return mirrored_onto(step);
    }
    let words = targets(command);
    let (earlier, mut doomed, mut folders) = (step.so_far(), Vec::new(), Vec::new());
    let (mut outside, mut histories, mut whole) = (Vec::new(), Vec::new(), Vec::new());
    for word in &words {
        let part = word.found.as_deref().filter(|selection| !selection.is_everything());
        let emptied = emptied(word, command.dir.as_deref()).filter(|dir| {
            word.found.is_none() && !temporary_folders().any(|temporary| temporary == *dir)
        });
        let paths: Vec<PathBuf> = command.paths(word).iter().map(|path| entry(path)).collect();
        if let Some(what) = emptied.iter().chain(&paths).find_map(|it| protected(scene, it, part)) {
            let reason = format!("This command would delete {what}. Only the user may do that.");
            return Some(Guard::Dangerous.deny(reason));
        }
        if let Some(path) = emptied.iter().chain(&paths).find(|it| is_outside(scene, it, part)) {
            let some = if part.is_some() { "files in " } else { "" };
            outside.push(format!("{some}{}", scene.show(path)));
            continue;
        }
        for path in paths {
            let holds_work = may_hold_work(&path, part);
            match guarded_tree(scene, if path.is_symlink() { path.parent()? } else { &path }) {
                _ if !holds_work => {}
                Some(tree) if path == tree.root.join(".git") => {
                    histories.push(scene.show(&path));
                    continue;
                }
                Some(_) => folders.extend(part.is_none().then(|| path.clone())),
                None if is_in_no_project(scene, &path) => whole.push(path.display().to_string()),
                None => {}
            }
            let paths = earlier.origins(path);
            if holds_work || paths.len() > 1 {
                doomed.push(Target { paths, part: part.cloned(), next: Next::Nothing, earlier });
            }
        }
    }
    let ask = |start: &str, paths: Vec<String>, end: &str| {
        let reason = format!("This command deletes {start}{}{end}.", in_a_row(&paths));
        (!paths.is_empty()).then(|| Guard::Dangerous.ask(reason))
    };
    let questions = [
        words.iter().find_map(|word| empty_variable(step, word)),
        ask("", outside, ", outside the project and the temporary folder"),
        ask("the history in ", histories, ""),
        ask("all of ", whole, ""),
    ];
    let secret = folders.iter().find_map(|path| lost_secret(scene, path));
    strongest(questions.into_iter().chain([target::decision(scene, &doomed), secret]).flatten())
}

/// What a command deletes with everything below it.
fn targets(command: &ShellCommand) -> Vec<Word> {
    let args = ArgList::parse(&command.args, "");
    let recurses = match command.program.as_str() {
        "rm" => args.has("-r -R --r[ecursive]"),
        "rimraf" => true,
        _ => return trees_in_code(command),
    };
    args.operands.into_iter().filter(|word| recurses || word.found.is_some()).cloned().collect()
}

/// `rsync --delete` is also how people deploy, so it gets only a question.
fn mirrored_onto(step: &Step) -> Option<Decision> {
    let args = ArgList::parse(&step.command.args, RSYNC_VALUED);
    let deletes = args.options.iter().any(|(name, _)| name.starts_with("--del"));
    let target = args.operands.last().filter(|word| !word.is_remote())?;
    let dir = target.path(step.command.dir.as_deref()).filter(|dir| dir.is_dir())?;
    let (scene, dir) = (step.scene, fs::resolve(&dir));
    let what = protected(scene, &dir, None)
        .or_else(|| is_outside(scene, &dir, None).then(|| scene.show(&dir)))?;
    let reason = format!("`rsync --delete` removes whatever its source lacks from {what}.");
    (deletes && !args.has("-n --dry-run")).then(|| Guard::Dangerous.ask(reason))
}

/// An agent that was started in the home folder or at `/` has all of that as its project.
fn is_in_no_project(scene: &Scene, path: &Path) -> bool {
    let root = &scene.project.root;
    let is_no_project = root.parent().is_none() || home().as_ref() == Some(root);
    is_no_project && path.parent() == Some(root)
}

/// Git says nothing of an ignored `.env`, and it cannot be made again.
fn lost_secret(scene: &Scene, dir: &Path) -> Option<Decision> {
    let is_own = !dir.is_symlink() && !is_output(&scene.project.show(dir));
    let file = is_own.then(|| scene.secrets().below(dir))?.into_iter().next()?;
    let reason = format!("This command deletes {}, which holds secrets.", scene.show(&file));
    Some(Guard::Dangerous.ask(reason))
}

/// `rm -rf "$DIR"/*` with nothing in the variable.
fn empty_variable(step: &Step, word: &Word) -> Option<Decision> {
    let rest = word.text.strip_prefix(UNKNOWN)?;
    (listed("/ /*", rest) && !step.script.line.contains(":?")).then(|| {
        let reason = "If the variable before the slash is empty, this command deletes everything \
            on the machine. `${NAME:?}` rules that out.";
        Guard::Dangerous.ask(reason.to_owned())
    })
}

/// The folder whose whole content a word such as `dir/*` names.
fn emptied(word: &Word, dir: Option<&Path>) -> Option<PathBuf> {
    let folder = word.glob.as_ref().and(word.text.trim_end_matches('/').strip_suffix('*'))?;
    let folder = folder.trim_end_matches('*');
    let is_whole = folder.is_empty() || folder.ends_with('/');
    Word::literal(format!("{folder}.")).path(dir).filter(|_| is_whole).map(|it| fs::resolve(&it))
}

/// What is at `path`, if it may never be deleted. With `part`, only some of it would be.
fn protected(scene: &Scene, path: &Path, part: Option<&Selection>) -> Option<String> {
    let (project, shown) = (scene.project, || scene.show(path));
    if let Some(part) = part {
        let takes_history = !part.names.is_empty() && part.reaches(".git") && path == project.root;
        return takes_history.then(|| ".git, the project's history".to_owned());
    }
    let git_dir = project.git.as_ref().map(|git| git.common_dir.as_path());
    let is_history = |inner: &Path| {
        HISTORY.split(' ').any(|part| inner == Path::new(part)) || inner.starts_with("objects/pack")
    };
    Some(if home().is_some_and(|home| home == path) {
        "the home folder".to_owned()
    } else if path == project.root {
        "the whole project".to_owned()
    } else if project.root.starts_with(path) {
        format!("{}, which holds the project", shown())
    } else if path == project.root.join(".git")
        || git_dir.is_some_and(|dir| {
            dir.starts_with(path) || path.strip_prefix(dir).is_ok_and(is_history)
        })
    {
        format!("the project's history, in {}", shown())
    } else if temporary_folders().any(|dir| dir == path) {
        format!("the temporary folder itself, {}", shown())
    } else {
        return None;
    })
}

/// The repository's other work trees are part of the project, but none of them as a whole.
fn is_outside(scene: &Scene, path: &Path, part: Option<&Selection>) -> bool {
    let project = scene.project;
    let holder = if part.is_some() { Some(path) } else { path.parent() };
    let is_in_git_dir = project.git.as_ref().is_some_and(|git| path.starts_with(&git.common_dir));
    let is_temporary = temporary_folders().any(|dir| dir == path) || scene.is_scratch(path);
    !(path.starts_with(&project.root) || is_in_git_dir || is_temporary)
        && holder.and_then(|dir| project.work_tree_of(dir)).is_none()
}

/// False for caches and leftovers, about which git need not be asked.
fn may_hold_work(path: &Path, part: Option<&Selection>) -> bool {
    let is_cache = || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| path.join(mark).exists());
    let takes_litter = |part: &Selection| {
        let is_litter = |name: &String| is_disposable(name);
        if part.names.is_empty() { part.has_other_tests } else { part.names.iter().all(is_litter) }
    };
    path.symlink_metadata().is_ok()
        && !path.file_name().is_some_and(|name| is_disposable(&name.to_string_lossy()))
        && !part.is_some_and(takes_litter)
        && !is_cache()
}
