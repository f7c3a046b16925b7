//! Git commands that throw away uncommitted changes.

use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;

use super::status::{self, Uncommitted};
use super::step::Step;
use super::uncommitted::{guarded_tree, question};
use crate::base::shell::{
    ArgList, GitCall, ShellCommand, Word, entry, listed, matches, submodules,
};
use crate::base::sys::git::{Git, WorkTree};
use crate::guard::decision::{Decision, Guard, strongest};
use crate::project::catalog::Leftover;

/// The changes that a command takes from the files that it is given.
#[derive(Clone, Copy)]
enum Takes {
    Unstaged,
    Staged,
    Tracked,
    Everything,
}

pub fn decision(step: &Step) -> Option<Decision> {
    let command = as_git(step);
    let git = GitCall::of(command.as_ref().unwrap_or(step.command))?;
    let valued = "-b -B -c -C -s -e --source --exclude --orphan --create";
    let args = ArgList::parse(git.args, valued);
    let dir = git.dir.as_deref().filter(|dir| dir.is_dir())?;
    let is_forced = args.has("-f --f[orce]");
    if args.has("-p --patch -h --help -n --d[ry-run]") {
        return None;
    }
    let what = format!("This `git {}`", git.subcommand);
    let whole = |dirs: Vec<PathBuf>, takes| {
        let trees = dirs.iter().filter(|dir| WorkTree::at(dir).is_some());
        strongest(trees.filter_map(|dir| in_tree(step, &what, dir, &[], takes)))
    };
    match (git.subcommand, args.operand(0)) {
        ("clean", _) if is_forced && !args.has("-i --interactive") => clean(step, dir, &args),
        ("worktree", "remove") if is_forced => {
            let named = args.operands[1..].iter().flat_map(|word| word.paths(Some(dir)));
            whole(named.map(|path| entry(&path)).collect(), Takes::Everything)
        }
        ("submodule", action @ ("update" | "deinit")) if is_forced => {
            let named =
                Vec::from_iter(args.operands[1..].iter().map(|it| entry(&dir.join(&it.text))));
            let mut dirs = submodules(&WorkTree::containing(dir)?.root);
            dirs.retain(|dir| named.is_empty() || named.iter().any(|it| dir.starts_with(it)));
            whole(dirs, if action == "update" { Takes::Tracked } else { Takes::Everything })
        }
        (subcommand, _) => {
            let (pathspecs, takes) = overwritten(subcommand, &args, dir)?;
            in_tree(step, &what, dir, &pathspecs, takes)
        }
    }
}

/// The git command that does the same as this one, where that has another name.
fn as_git(step: &Step) -> Option<ShellCommand> {
    let command = step.command;
    let args = ArgList::parse(&command.args, "-C -d -p");
    let piped = step.earlier.last().filter(|it| it.is_piped).and_then(GitCall::of);
    let is_applied =
        command.program == "patch" || command.program == "git" && args.operand(0) == "apply";
    let unpacks = command.program == "tar" && (args.has("-x") || args.operand(0).starts_with('x'));
    let (start, rest) = match piped {
        _ if command.program == "git-filter-repo" => ("filter-repo", command.args.clone()),
        _ if args.has("--cached --check --dry-run -C -d") => return None,
        Some(git) if git.subcommand == "diff" && is_applied && args.has("-R --reverse") => {
            ("restore", paths_among(&git))
        }
        Some(git) if git.subcommand == "archive" && unpacks => ("restore", paths_among(&git)),
        _ => return None,
    };
    let args = [Word::literal(start)].into_iter().chain(rest).collect();
    Some(ShellCommand {
        program: "git".to_owned(),
        args,
        dir: command.dir.clone(),
        ..ShellCommand::default()
    })
}

/// The operands that are files, or else the whole tree.
fn paths_among(git: &GitCall) -> Vec<Word> {
    let is_path = |word: &&Word| word.paths(git.dir.as_deref()).iter().any(|path| path.exists());
    let paths = Vec::from_iter(git.args.iter().filter(is_path).cloned());
    if paths.is_empty() { vec![Word::literal(":/")] } else { paths }
}

/// The paths whose changes go, where none means all.
fn overwritten(subcommand: &str, args: &ArgList, dir: &Path) -> Option<(Vec<String>, Takes)> {
    let texts = |from: usize| args.operands[from..].iter().map(|it| it.text.clone()).collect();
    let is_forced = args.has("-f --f[orce]");
    let with_staged = |does: bool| if does { Takes::Tracked } else { Takes::Unstaged };
    let resets_all = match subcommand {
        "reset" if args.has("--merge") => return Some((Vec::new(), Takes::Staged)),
        "reset" => args.has("--har[d]"),
        "switch" => is_forced || args.has("--discard-changes"),
        "read-tree" => args.has("--reset") && args.has("-u"),
        // A history rewrite ends with a hard reset.
        "filter-repo" | "filter-branch" => !args.has("--analyze --version --target"),
        "lfs" => args.operand(0) == "migrate" && listed("import export", args.operand(1)),
        // Taking one side of a conflict is how it is resolved.
        "checkout" | "restore" if args.has("--ours --theirs -m --merge") => false,
        "checkout" => {
            let name = args.operand(0);
            let is_path = name.starts_with(':') || name.contains('*') || dir.join(name).exists();
            let revisions = args.separator.unwrap_or_else(|| usize::from(!is_path));
            if args.operands.len() > revisions && !args.has("-b -B --orphan") {
                return Some((texts(revisions), with_staged(revisions > 0)));
            }
            is_forced
        }
        "checkout-index" if is_forced && !args.has("--prefix --temp") => {
            let paths = if args.has("-a --all") { vec![".".to_owned()] } else { texts(0) };
            return (!paths.is_empty()).then_some((paths, Takes::Unstaged));
        }
        "restore" if !args.operands.is_empty() => {
            let is_staged = args.has("-S --staged");
            return (!is_staged || args.has("-W --worktree"))
                .then(|| (texts(0), with_staged(is_staged)));
        }
        "rm" if is_forced && !args.has("--cached") && !args.operands.is_empty() => {
            return Some((texts(0), Takes::Tracked));
        }
        _ => false,
    };
    resets_all.then_some((Vec::new(), Takes::Tracked))
}

fn in_tree(
    step: &Step,
    what: &str,
    dir: &Path,
    pathspecs: &[String],
    takes: Takes,
) -> Option<Decision> {
    // A hard reset deletes the new files that the line has added.
    let adds = step.so_far().git_calls().any(|git| git.subcommand == "add");
    let scope = if adds || matches!(takes, Takes::Everything) {
        status::WITH_FILES
    } else {
        status::TRACKED
    };
    lost_in(step, what, dir, pathspecs, scope, |entry| match takes {
        Takes::Unstaged => entry.is_modified,
        Takes::Staged => entry.is_staged,
        Takes::Tracked => entry.is_modified || entry.is_staged,
        Takes::Everything => entry.is_modified || entry.is_staged || entry.is_untracked,
    })
}

/// `is_lost` is given each file as the earlier steps of the line leave it.
fn lost_in(
    step: &Step,
    what: &str,
    dir: &Path,
    pathspecs: &[String],
    scope: &str,
    is_lost: impl Fn(&Uncommitted) -> bool,
) -> Option<Decision> {
    let (root, earlier) = (guarded_tree(step.scene, dir)?.root, step.so_far());
    // A copy in the work tree is untracked.
    let doomed = Vec::from_iter((scope != status::TRACKED).then(|| root.clone()));
    let lost = status::read(dir, pathspecs, scope, step.scene.deadline).map(|mut work| {
        work.retain(|entry| {
            is_lost(&earlier.state_of(&root, entry.clone()))
                && !earlier.has_copied(&root.join(&entry.path), &doomed)
        });
        work
    });
    question(step.scene, what, &root, lost)
}

fn clean(step: &Step, dir: &Path, args: &ArgList) -> Option<Decision> {
    let root = guarded_tree(step.scene, dir)?.root;
    let is_spared = |path: &str| {
        let mut patterns = args.values("-e --exclude").map(|word| word.text.trim_matches('/'));
        patterns.any(|it| matches(it, path) || path.split('/').any(|name| matches(it, name)))
    };
    let mut pathspecs: Vec<String> = args.operands.iter().map(|it| it.text.clone()).collect();
    let takes_folders = args.has("-d") || !pathspecs.is_empty();
    if pathspecs.is_empty() {
        pathspecs.push(".".to_owned());
    }
    let is_lost = |entry: &Uncommitted| {
        entry.is_untracked
            && (takes_folders || !entry.path.ends_with('/'))
            && !is_spared(&entry.path)
    };
    let untracked =
        || lost_in(step, "This `git clean`", dir, &pathspecs, status::WITH_FOLDERS, is_lost);
    let no_longer_ignored = || {
        let changed =
            step.so_far().changed_ignore_files(&root, Git::new(&root, step.scene.deadline));
        let is_exposed = |entry: &Uncommitted| {
            let path = root.join(entry.path.trim_end_matches('/'));
            let mut rules = changed.iter().filter(|[before, _]| path.starts_with(before.path()));
            let ignores =
                |it: &Gitignore| it.matched_path_or_any_parents(&path, path.is_dir()).is_ignore();
            rules.any(|[before, after]| ignores(before) && !ignores(after))
                && !Leftover::is_cache(&path)
        };
        let what = "Since the line first changes what git ignores, this `git clean`";
        changed.first()?;
        // No stash has taken these, as they were ignored then.
        let work = status::read(dir, &pathspecs, status::WITH_IGNORED, step.scene.deadline);
        let lost =
            work.map(|it| it.into_iter().filter(|it| is_lost(it) && is_exposed(it)).collect());
        question(step.scene, what, &root, lost)
    };
    // Of ignored files, only the secret ones cannot be made again.
    let ignored = || {
        let files = pathspecs.iter().flat_map(|path| step.scene.secrets().below(&dir.join(path)));
        let file = files.map(|file| step.scene.show(&file)).find(|file| !is_spared(file))?;
        let reason = format!("This `git clean` deletes ignored files, and {file} holds secrets.");
        Some(Guard::Dangerous.ask(reason))
    };
    let lost = if args.has("-X") { None } else { untracked() };
    let others = if args.has("-x -X") { ignored() } else { no_longer_ignored() };
    strongest(lost.into_iter().chain(others))
}
