//! Recursive deletion: of what must never go, and of uncommitted work.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::uncommitted::{self, Entry, is_disposable};
use super::{DANGEROUS, Step};
use crate::guard::scene::{Scene, entry, home, temporary_folders};
use crate::guard::{Objection, secrets};
use crate::shell::{Args, Command, Selection, UNKNOWN, Word, listed, trees_in_code};
use crate::sys::fs;
use crate::sys::git::WorkTree;

/// The parts of `.git` that hold the history and the index.
const HISTORY: &str = "objects refs logs HEAD index config packed-refs reftable";

pub fn judge(step: &Step) -> Option<Objection> {
    let (scene, command) = (step.scene, step.command);
    if command.program == "rsync" {
        return mirrored_onto(step);
    }
    let words = targets(command);
    let mut by_tree: BTreeMap<PathBuf, Vec<(PathBuf, Option<&Selection>)>> = BTreeMap::new();
    let mut question = None;
    for word in &words {
        question = question.or_else(|| empty_variable(step, word));
        let part = word.found.as_deref().filter(|selection| !selection.is_everything());
        let emptied = emptied(word, command.dir.as_deref()).filter(|dir| {
            word.found.is_none() && !temporary_folders().any(|temporary| temporary == *dir)
        });
        let paths: Vec<PathBuf> = command.paths(word).iter().map(|path| entry(path)).collect();
        if let Some(what) = emptied.iter().chain(&paths).find_map(|it| protected(scene, it, part)) {
            let reason = format!("This command would delete {what}. Only the user may do that.");
            return Some(Objection::deny(DANGEROUS, reason));
        }
        for path in paths.into_iter().filter(|path| may_hold_work(path, part)) {
            let tree = WorkTree::containing(if path.is_symlink() { path.parent()? } else { &path });
            match tree.filter(|tree| uncommitted::matters(scene, tree)) {
                Some(tree) if path == tree.root.join(".git") => {
                    let reason =
                        format!("This command deletes the history in {}.", scene.show(&path));
                    question = Some(Objection::ask(DANGEROUS, reason));
                }
                Some(tree) => by_tree.entry(tree.root).or_default().push((path, part)),
                None => question = question.or_else(|| in_no_project(scene, &path)),
            }
        }
    }
    let mut folders = by_tree.values().flatten().filter(|(_, part)| part.is_none());
    question
        .or_else(|| by_tree.iter().find_map(|(root, targets)| lost_work(step, root, targets)))
        .or_else(|| folders.find_map(|(path, _)| lost_secret(scene, path)))
}

/// What a command deletes with everything below it.
fn targets(command: &Command) -> Vec<Word> {
    let args = Args::parse(&command.args, "");
    let recurses = match command.program.as_str() {
        "rm" => args.has("-r -R --r[ecursive]"),
        "rimraf" => true,
        _ => return trees_in_code(command),
    };
    args.operands.into_iter().filter(|word| recurses || word.found.is_some()).cloned().collect()
}

/// `rsync --delete` is also how people deploy, so it gets only a question.
fn mirrored_onto(step: &Step) -> Option<Objection> {
    let args = Args::parse(&step.command.args, "-e -f --exclude --include --filter --exclude-from");
    let deletes = args.options.iter().any(|(name, _)| name.starts_with("--del"));
    let target = args.operands.last().filter(|word| !word.text.contains(':'))?;
    let dir = target.path(step.command.dir.as_deref()).filter(|dir| dir.is_dir())?;
    let what = protected(step.scene, &fs::resolve(&dir), None)?;
    let reason = format!("`rsync --delete` removes whatever its source lacks from {what}.");
    (deletes && !args.has("-n --dry-run")).then(|| Objection::ask(DANGEROUS, reason))
}

/// An agent that was started in the home folder or at `/` has all of that as its project.
fn in_no_project(scene: &Scene, path: &Path) -> Option<Objection> {
    let root = &scene.project.root;
    let is_no_project = root.parent().is_none() || home().as_ref() == Some(root);
    (is_no_project && path.parent() == Some(root)).then(|| {
        Objection::ask(DANGEROUS, format!("This command deletes all of {}.", path.display()))
    })
}

/// Git says nothing of an ignored `.env`, and it cannot be made again.
fn lost_secret(scene: &Scene, dir: &Path) -> Option<Objection> {
    let is_own = !dir.is_symlink() && !uncommitted::is_output(&scene.project.show(dir));
    let file = is_own.then(|| secrets::below(scene, dir))?.into_iter().next()?;
    let reason = format!("This command deletes {}, which holds secrets.", scene.show(&file));
    Some(Objection::ask(DANGEROUS, reason))
}

/// `rm -rf "$DIR"/*` with nothing in the variable.
fn empty_variable(step: &Step, word: &Word) -> Option<Objection> {
    let rest = word.text.strip_prefix(UNKNOWN)?;
    (listed("/ /*", rest) && !step.line.contains(":?")).then(|| {
        let reason = "If the variable before the slash is empty, this command deletes everything \
            on the machine. `${NAME:?}` rules that out.";
        Objection::ask(DANGEROUS, reason.to_owned())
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
    let is_home = home().is_some_and(|home| home == path);
    let git_dir = project.git.as_ref().map(|git| git.common_dir.as_path());
    let in_git_dir = git_dir.and_then(|dir| path.strip_prefix(dir).ok());
    if let Some(part) = part {
        let takes_history = !part.names.is_empty() && part.reaches(".git") && path == project.root;
        let is_temporary = || temporary_folders().any(|dir| path.starts_with(dir));
        return match project.work_tree_of(path) {
            _ if takes_history => Some(".git, the project's history".to_owned()),
            None if in_git_dir.is_none()
                && !path.starts_with(&project.root)
                && !scene.is_scratch(path)
                && (is_home || !project.root.starts_with(path) || !is_temporary()) =>
            {
                Some(format!("files in {}, outside the project and the temporary folder", shown()))
            }
            _ => None,
        };
    }
    let is_history =
        |inner: &Path| inner.as_os_str().is_empty() || listed(HISTORY, &inner.to_string_lossy());
    Some(if is_home {
        "the home folder".to_owned()
    } else if path == project.root {
        "the whole project".to_owned()
    } else if project.root.starts_with(path) {
        format!("{}, which holds the project", shown())
    } else if path == project.root.join(".git")
        || git_dir.is_some_and(|dir| dir.starts_with(path))
        || in_git_dir.is_some_and(|it| {
            is_history(it) || it.starts_with("objects/pack") || it == Path::new("refs/heads")
        })
    {
        format!("the project's history, in {}", shown())
    } else if temporary_folders().any(|dir| dir == path) {
        format!("the temporary folder itself, {}", shown())
    } else if path.starts_with(&project.root)
        || in_git_dir.is_some()
        || scene.is_scratch(path)
        || path.parent().is_some_and(|dir| project.work_tree_of(dir).is_some())
    {
        return None;
    } else {
        format!("{}, which is outside the project and the temporary folder", shown())
    })
}

/// False where git need not be asked.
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

fn lost_work(
    step: &Step,
    root: &Path,
    targets: &[(PathBuf, Option<&Selection>)],
) -> Option<Objection> {
    let literal = |(path, _): &(PathBuf, _)| format!(":(literal){}", fs::relative(path, root));
    // Past this many, one look at the whole tree is quicker, and fits on any command line.
    let pathspecs: Vec<String> =
        targets.iter().filter(|_| targets.len() <= 64).map(literal).collect();
    let is_lost = |entry: &Entry| {
        let file = root.join(&entry.path);
        targets.iter().any(|(path, part)| {
            file.starts_with(path) && part.is_none_or(|it| it.reaches(&fs::relative(&file, path)))
        })
    };
    uncommitted::question(step, "This command", root, &pathspecs, "all", is_lost)
}
