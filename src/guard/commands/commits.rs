//! Git commands that drop a stash, or commits that no other ref has.

use std::collections::BTreeSet;

use super::step::Step;
use super::uncommitted::guarded_tree;
use crate::base::model::text::{clip, count, one_line};
use crate::base::shell::{ArgList, GitCall, listed};
use crate::base::sys::git::{Git, USUAL_DEFAULTS};
use crate::guard::decision::{Decision, Guard};

/// Of the default branch's commits to the same files, this many are searched for a branch's changes.
const COMMITS_SEARCHED: &str = "--max-count=500";

pub fn decision(step: &Step) -> Option<Decision> {
    let call = GitCall::of(step.command)?;
    let (args, dir) = (ArgList::parse(call.args, "-B -C --force-create"), call.dir.as_deref()?);
    let git = Git::new(dir, step.scene.deadline);
    let ask = |reason: String| {
        guarded_tree(step.scene, dir)?;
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
    let current = || {
        step.so_far().switched_to().or_else(|| git.text(["symbolic-ref", "--short", "HEAD"]).ok())
    };
    let named = |index: usize| args.operands.get(index).map_or("HEAD", |word| &word.text);
    let is_forced = args.has("-f --force -D");
    // The branches that move or go, and what they then point at.
    let (mut branches, target): (Vec<String>, _) = match call.subcommand {
        "update-ref" if listed("refs/stash stash", args.operand(0)) => {
            return git.commit("refs/stash").and_then(|_| ask("every stash".to_owned()));
        }
        "update-ref" => {
            let branch = args.operand(0).strip_prefix("refs/heads/").map(str::to_owned);
            let branch = branch.or_else(|| (args.operand(0) == "HEAD").then(current)?)?;
            (vec![branch], (!args.has("-d")).then(|| named(1)))
        }
        // The branch that has the new name already is replaced.
        "branch" if args.has("-M") || is_forced && args.has("-m --move") => {
            let (last, first) = args.operands.split_last()?;
            (vec![last.text.clone()], Some(first.first().map_or("HEAD", |word| &word.text)))
        }
        "stash" if listed("drop clear", args.operand(0)) && !did("stash", "apply pop") => {
            let exists = did("stash", "") || git.commit("refs/stash").is_some();
            let what = if args.operand(0) == "drop" { "a stash" } else { "every stash" };
            return exists.then(|| ask(what.to_owned()))?;
        }
        "branch" if is_forced && args.has("-d -D --delete") && !args.has("-r --remotes") => {
            (args.operands.iter().map(|word| word.text.clone()).collect(), None)
        }
        "branch" if is_forced && !args.has("-c") => (vec![named(0).into()], Some(named(1))),
        // After a switch, `HEAD` is not yet what the command will find.
        "reset" if step.so_far().switched_to().is_some() && named(0).starts_with("HEAD") => {
            return None;
        }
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
    let others = Vec::from_iter(branches.iter().map(|name| format!("--exclude={name}")));
    let lost_with = |branches: &[String]| {
        let tips = branches.iter().map(|name| format!("refs/heads/{name}"));
        let kept =
            ["--branches", "--remotes", "--tags"].into_iter().chain(target).map(String::from);
        let log =
            ["log", "--no-show-signature", "--format=%s", "--ignore-missing"].map(String::from);
        let range = tips.chain(["--not".into()]).chain(others.iter().cloned()).chain(kept);
        git.text(log.into_iter().chain(range).chain(["--".into()])).ok().filter(|it| !it.is_empty())
    };
    lost_with(&branches)?;
    branches.retain(|branch| !has_landed(git, branch));
    let lost = branches.first().and_then(|_| lost_with(&branches))?;
    let newest = one_line(lost.lines().next()?);
    let commits = count(lost.lines().count(), "commit");
    ask(format!(
        "{commits} that no other branch, tag or remote has, up to \"{}\"",
        clip(&newest, 100)
    ))
}

/// Whether a default branch has all that this one changes, from a squash or a rebase.
fn has_landed(git: Git, branch: &str) -> bool {
    let tip = format!("refs/heads/{branch}");
    let named = git.named_defaults();
    let names = USUAL_DEFAULTS.into_iter().chain(named.lines()).filter(|name| !name.is_empty());
    let patterns =
        names.flat_map(|name| [format!("refs/heads/{name}"), format!("refs/remotes/*/{name}")]);
    let list = ["for-each-ref", "--format=%(refname)"].map(String::from);
    let defaults = git.text(list.into_iter().chain(patterns)).unwrap_or_default();
    defaults
        .lines()
        .any(|default| default != tip && has_changes_of(git, default, &tip) == Some(true))
}

fn has_changes_of(git: Git, default: &str, tip: &str) -> Option<bool> {
    let plain = ["--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--no-relative"];
    let since_fork = format!("{default}...{tip}");
    let listing = git
        .bytes([&["diff", "--name-only", "-z", &since_fork][..], &plain, &["--"]].concat())
        .ok()?;
    // Files that do not fit a command line are left unnamed, which only makes a match less likely.
    let names =
        std::str::from_utf8(&listing).ok().filter(|it| it.len() < 6_000).unwrap_or_default();
    let run = |args: &[&str]| {
        let named = names.split_terminator('\0').map(|name| format!(":(top,literal){name}"));
        git.finish(git.job().args(args).args(plain).args(["--"]).args(named)).ok()
    };
    if listing.is_empty() || run(&["diff", "--name-only", default, tip])?.is_empty() {
        return Some(!listing.is_empty());
    }
    // A patch's id is the same wherever in its files it applies.
    let patch_ids = |args: &[&str]| {
        let patches = run(&[args, &["--patch", "--unified=0", "--binary"]].concat())?;
        let ids = git.finish(git.job().args(["patch-id", "--stable"]).stdin(patches)).ok()?;
        let ids = String::from_utf8_lossy(&ids).into_owned();
        Some(BTreeSet::from_iter(
            ids.lines().filter_map(|line| Some(line.split_once(' ')?.0.to_owned())),
        ))
    };
    let log = ["log", "--no-show-signature", "--no-merges", "--format=commit %H"];
    let landed =
        patch_ids(&[&log[..], &[COMMITS_SEARCHED, &format!("{tip}..{default}")]].concat())?;
    let is_landed = |ids: BTreeSet<String>| !ids.is_empty() && ids.is_subset(&landed);
    Some(
        is_landed(patch_ids(&["diff", &since_fork])?)
            || is_landed(patch_ids(&[&log[..], &[&format!("{default}..{tip}")]].concat())?),
    )
}
