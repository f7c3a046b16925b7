//! Git commands that throw work away: uncommitted changes, stashes, and commits that no other ref has.

use std::path::Path;

use super::step::Step;
use super::uncommitted::{self, Uncommitted};
use crate::base::model::text::{clip, count, one_line};
use crate::base::shell::{ArgList, GitCall, listed, matches};
use crate::base::sys::git::{Git, WorkTree};
use crate::guard::decision::{Decision, Guard};

pub fn drops_changes(step: &Step) -> Option<Decision> {
    let git = GitCall::of(step.command)?;
    let valued = "-b -B -c -C -s -e --source --exclude --orphan --create";
    let args = ArgList::parse(git.args, valued);
    let dir = git.dir.as_deref().filter(|dir| dir.is_dir())?;
    let texts = |from: usize| args.operands[from..].iter().map(|it| it.text.clone()).collect();
    let is_forced = args.has("-f --f[orce]");
    if args.has("-p --patch -h --help") {
        return None;
    }
    // The paths whose changes go, and whether the staged ones go too.
    let (pathspecs, takes_staged): (Vec<String>, bool) = match git.subcommand {
        "reset" if args.has("--har[d]") => (Vec::new(), true),
        "switch" if is_forced || args.has("--discard-changes") => (Vec::new(), true),
        // Taking one side of a conflict is how it is resolved.
        "checkout" | "restore" if args.has("--ours --theirs -m --merge") => return None,
        "checkout" => {
            let is_path = |index: usize| {
                let name = args.operand(index);
                name.starts_with(':') || name.contains('*') || dir.join(name).exists()
            };
            let revisions = args.separator.unwrap_or_else(|| usize::from(!is_path(0)));
            match args.operands.len() > revisions && !args.has("-b -B --orphan") {
                true => (texts(revisions), revisions > 0),
                false if is_forced => (Vec::new(), true),
                false => return None,
            }
        }
        "restore" if !args.operands.is_empty() => {
            let is_staged = args.has("-S --staged");
            (!is_staged || args.has("-W --worktree")).then(|| (texts(0), is_staged))?
        }
        "rm" if is_forced && args.has("-r") && !args.has("--cached -n --dry-run") => {
            (texts(0), true)
        }
        "clean" if is_forced && !args.has("-n --d[ry-run] -i --interactive") => {
            return clean(step, dir, &args);
        }
        _ => return None,
    };
    WorkTree::containing(dir).filter(|tree| uncommitted::matters(step.scene, tree))?;
    let what = format!("This `git {}`", git.subcommand);
    let is_lost = |entry: &Uncommitted| entry.is_modified || takes_staged && entry.is_staged;
    uncommitted::question(step, &what, dir, &pathspecs, "no", is_lost)
}

fn clean(step: &Step, dir: &Path, args: &ArgList) -> Option<Decision> {
    WorkTree::containing(dir).filter(|tree| uncommitted::matters(step.scene, tree))?;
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
        || uncommitted::question(step, "This `git clean`", dir, &pathspecs, "normal", is_lost);
    // Of ignored files, only the secret ones cannot be made again.
    let ignored = || {
        let files = pathspecs.iter().flat_map(|path| step.scene.secrets().below(&dir.join(path)));
        let file = files.map(|file| step.scene.show(&file)).find(|file| !is_spared(file))?;
        let reason = format!("This `git clean` deletes ignored files, and {file} holds secrets.");
        Some(Guard::Dangerous.ask(reason))
    };
    let lost = if args.has("-X") { None } else { untracked() };
    lost.or_else(|| args.has("-x -X").then(ignored)?)
}

pub fn drops_commits(step: &Step) -> Option<Decision> {
    let call = GitCall::of(step.command)?;
    let (args, dir) = (ArgList::parse(call.args, "-B -C --force-create"), call.dir.as_deref()?);
    let git = Git::new(dir, step.scene.deadline);
    let ask = |reason: String| {
        WorkTree::containing(dir).filter(|tree| uncommitted::matters(step.scene, tree))?;
        Some(Guard::Dangerous.ask(format!("This `git {}` would drop {reason}.", call.subcommand)))
    };
    let did = |subcommands: &str, operands: &str| {
        let mut earlier = step
            .earlier
            .iter()
            .filter_map(GitCall::of)
            .filter(|it| listed(subcommands, it.subcommand));
        earlier
            .any(|it| operands.is_empty() || it.args.iter().any(|arg| listed(operands, &arg.text)))
    };
    let current =
        || step.switched_to().or_else(|| git.text(["symbolic-ref", "--short", "HEAD"]).ok());
    let named = |index: usize| args.operands.get(index).map_or("HEAD", |word| &word.text);
    let is_forced = args.has("-f --force -D");
    // The branches that move or go, and what they then point at.
    let (branches, target): (Vec<String>, _) = match call.subcommand {
        "stash" if listed("drop clear", args.operand(0)) && !did("stash", "apply pop") => {
            let exists = did("stash", "") || git.commit("refs/stash").is_some();
            let what = if args.operand(0) == "drop" { "a stash" } else { "every stash" };
            return exists.then(|| ask(what.to_owned()))?;
        }
        "branch" if is_forced && args.has("-d -D --delete") && !args.has("-r --remotes") => {
            (args.operands.iter().map(|word| word.text.clone()).collect(), None)
        }
        "branch" if is_forced && !args.has("-m -M -c") => (vec![named(0).into()], Some(named(1))),
        // After a switch, `HEAD` is not yet what the command will find.
        "reset" if step.switched_to().is_some() && named(0).starts_with("HEAD") => return None,
        "reset" if args.has("--har[d] --keep") && !args.operands.is_empty() => {
            (vec![current()?], Some(named(0)))
        }
        "checkout" | "switch" => {
            (vec![args.values("-B -C --force-create").next()?.text.clone()], Some(named(0)))
        }
        _ => return None,
    };
    let makes_branch = |it: GitCall| {
        it.subcommand == "branch" && it.args.first().is_some_and(|it| !it.text.starts_with('-'))
    };
    if did("merge push tag cherry-pick", "")
        || step.earlier.iter().filter_map(GitCall::of).any(makes_branch)
    {
        return None;
    }
    // A revision that is unknown here, such as `origin/new` before a fetch, proves no loss.
    if let Some(target) = target {
        git.commit(target)?;
    }
    let tips = branches.iter().map(|name| format!("refs/heads/{name}"));
    let others = branches.iter().map(|name| format!("--exclude={name}"));
    let kept = ["--branches", "--remotes", "--tags"].into_iter().chain(target).map(String::from);
    let log = ["log", "--no-show-signature", "--format=%s", "--ignore-missing"].map(String::from);
    let range = tips.chain(["--not".into()]).chain(others).chain(kept);
    let lost = git.text(log.into_iter().chain(range).chain(["--".into()])).ok()?;
    let newest = one_line(lost.lines().next()?);
    let commits = count(lost.lines().count(), "commit");
    ask(format!(
        "{commits} that no other branch, tag or remote has, up to \"{}\"",
        clip(&newest, 100)
    ))
}
