//! Asks git which uncommitted work a command would destroy.

use std::path::Path;

use super::step::Step;
use crate::base::model::text::{clip, count, one_line};
use crate::base::shell::{ArgList, GitCall, listed, matches};
use crate::base::sys::git::{Git, WorkTree, records};
use crate::guard::decision::{Decision, Guard};
use crate::guard::scene::Scene;
use crate::project::catalog::Leftover;
use crate::session::own_work::OwnWork;

/// What tools leave behind and can make again, whether or not the project ignores it.
const LITTER: &str = ".DS_Store *.egg-info *.pyc *.pyo *.o *.class *.tsbuildinfo *.log \
    *.tmp *.bak *.orig *.rej *.swp *~";

/// Folders at the top whose untracked files are output. Tracked files in them are work.
const OUTPUT: &str = "build dist out target coverage tmp temp";

const FILES_SHOWN: usize = 5;

/// One line of `git status`.
pub struct Uncommitted {
    /// From the root. An untracked folder ends in a slash.
    pub path: String,
    pub is_untracked: bool,
    pub is_staged: bool,
    pub is_modified: bool,
}

/// Whether a file or folder of this name is never anyone's work.
pub fn is_disposable(name: &str) -> bool {
    Leftover::named(name).is_some_and(|kind| kind != Leftover::LikelyCache)
        || LITTER.split(' ').any(|pattern| matches(pattern, name))
}

/// The path is from the root.
pub fn is_output(path: &str) -> bool {
    path.split('/').next().is_some_and(|top| listed(OUTPUT, top))
}

/// False for a repository that was only made for a trial.
pub fn matters(scene: &Scene, tree: &WorkTree) -> bool {
    !scene.is_scratch(&tree.common_dir)
}

/// A question, if `is_lost` holds for some work. `untracked` is git's `no`, `normal` or `all`.
pub fn question(
    step: &Step,
    what: &str,
    dir: &Path,
    pathspecs: &[String],
    untracked: &str,
    is_lost: impl Fn(&Uncommitted) -> bool,
) -> Option<Decision> {
    let saved = saved_earlier(step);
    if saved == Saved::Everything {
        return None;
    }
    let untracked = format!("--untracked-files={untracked}");
    // The repository may be a stranger's, and its monitor is a command.
    let status = ["-c", "core.fsmonitor=", "status", "--porcelain", "-z", "--no-renames"];
    let args = status.into_iter().chain([&untracked, "--ignore-submodules", "--"]);
    let reason = match Git::new(dir, step.scene.deadline)
        .bytes(args.chain(pathspecs.iter().map(|it| &**it)))
    {
        Ok(output) => {
            let entries = records(&output).filter_map(work);
            let unsaved = entries.filter(|entry| entry.is_untracked || saved == Saved::Nothing);
            let lost = of_others(step.scene, dir, unsaved.filter(is_lost).collect());
            format!("{what} would destroy uncommitted work in {}.", describe(&lost)?)
        }
        Err(error) => {
            let cause = clip(&one_line(&format!("{error:#}")), 200).into_owned();
            format!("{what} may destroy uncommitted work. That could not be checked: {cause}.")
        }
    };
    Some(Guard::Dangerous.ask(reason))
}

/// Leaves out the files that only the agent has written, since it may undo its own work.
fn of_others(scene: &Scene, dir: &Path, mut lost: Vec<Uncommitted>) -> Vec<Uncommitted> {
    let tree = WorkTree::containing(dir).filter(|_| !lost.is_empty());
    if let Some(root) = tree.map(|tree| tree.root)
        && let Some(project) = scene.project.work_tree_around(&root)
        && let Some(own) =
            OwnWork::read(&project, scene.conversation, scene.subagent, scene.deadline)
    {
        lost.retain(|entry| !own.covers(&root.join(&entry.path)));
    }
    lost
}

/// `None` for a deletion or litter, since undoing those loses nothing.
fn work(record: &[u8]) -> Option<Uncommitted> {
    let ([index, tree, _], path) = record.split_first_chunk()?;
    let path = String::from_utf8_lossy(path).into_owned();
    let is_untracked = *index == b'?';
    let is_changed = |state: &u8| !b" D?".contains(state);
    let is_litter = is_output(&path) || path.split('/').any(is_disposable);
    let (is_staged, is_modified) = (is_changed(index), is_changed(tree));
    (is_staged || is_modified || is_untracked && !is_litter).then_some(Uncommitted {
        path,
        is_untracked,
        is_staged,
        is_modified,
    })
}

fn describe(lost: &[Uncommitted]) -> Option<String> {
    let name = |entry: &Uncommitted| clip(&one_line(&entry.path), 200).into_owned();
    let shown = lost.iter().take(FILES_SHOWN).map(name).collect::<Vec<_>>().join(", ");
    match lost.len() {
        0 => None,
        1..=FILES_SHOWN => Some(shown),
        all => Some(format!("{shown} and {}", count(all - FILES_SHOWN, "other file"))),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Saved {
    Nothing,
    Tracked,
    Everything,
}

/// What the line has stashed or committed by now, as in `git stash && git reset --hard`.
fn saved_earlier(step: &Step) -> Saved {
    let (mut saved, mut added) = (Saved::Nothing, Saved::Nothing);
    for git in step.earlier.iter().filter_map(GitCall::of) {
        let args = ArgList::parse(git.args, "-m -F --message");
        let is_whole_stash = args.operand(0) == "save"
            || args.operands.len() <= usize::from(args.operand(0) == "push")
                && !args.has("-k --keep-index -p --patch --staged");
        match git.subcommand {
            "stash" if listed("pop apply", args.operand(0)) => saved = Saved::Nothing,
            "stash" if is_whole_stash && args.has("-u -a --include-untracked --all") => {
                saved = Saved::Everything;
            }
            "stash" if is_whole_stash => saved = saved.max(Saved::Tracked),
            "add" if args.has("-A --all") && args.operands.is_empty() || args.operand(0) == "." => {
                added = Saved::Everything;
            }
            "commit" if args.has("-a --all") => saved = saved.max(added).max(Saved::Tracked),
            "commit" => saved = saved.max(added),
            _ => {}
        }
    }
    saved
}
