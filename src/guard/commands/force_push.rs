//! Pushes that rewrite or delete the default branch.

use std::cell::LazyCell;

use super::step::Step;
use crate::base::shell::{ArgList, GitCall, listed, matches};
use crate::base::sys::git::{Git, USUAL_DEFAULTS, WorkTree};
use crate::guard::decision::{Decision, Guard};

pub fn decision(step: &Step) -> Option<Decision> {
    let call = GitCall::of(step.command).filter(|git| git.subcommand == "push")?;
    let args = ArgList::parse(call.args, call.valued_options());
    if args.has("-n --dr[y-run]") {
        return None;
    }
    let is_forced = args.has("-f --force --force-w[ith-lease] --mi[rror]");
    let deletes = args.has("-d --de[lete]");
    let mut refspecs: Vec<&str> = args.operands.iter().skip(1).map(|it| it.text.as_str()).collect();
    let is_implied = refspecs.is_empty();
    if args.has("--all --branches --mi[rror]") {
        refspecs.push("*");
    } else if is_implied && !args.has("--tags") {
        refspecs.push("HEAD");
    }
    refspecs.retain(|refspec| is_forced || deletes || refspec.starts_with(['+', ':']));

    let dir = call.dir.as_deref().filter(|dir| WorkTree::containing(dir).is_some());
    let git = dir.map(|dir| Git::new(dir, step.scene.deadline));
    let named_defaults = LazyCell::new(|| git.map(Git::named_defaults).unwrap_or_default());
    let current = || {
        let ask = |args: &[&str]| git?.text(args).ok();
        // With `push.default = upstream`, a branch is pushed under another name.
        let pushed_to = || {
            let name = ask(&["rev-parse", "--symbolic-full-name", "@{push}"])?;
            Some(name.strip_prefix("refs/remotes/")?.split_once('/')?.1.to_owned())
        };
        step.so_far()
            .switched_to()
            .or_else(|| is_implied.then(pushed_to)?)
            .or_else(|| ask(&["symbolic-ref", "--short", "HEAD"]))
    };
    refspecs.iter().find_map(|refspec| {
        let written = refspec.rsplit(':').next()?.trim_start_matches('+');
        let written = written.trim_start_matches("refs/").trim_start_matches("heads/");
        let target = if listed("HEAD @", written) { current()? } else { written.to_owned() };
        let is_hit = |branch: &&str| !branch.is_empty() && matches(&target, branch);
        let usual = USUAL_DEFAULTS.into_iter().find(is_hit);
        let branch = usual.or_else(|| named_defaults.lines().find(is_hit))?;
        let removes = deletes || refspec.trim_start_matches('+').starts_with(':');
        let reason = format!(
            "This push would {} the default branch, {branch}. Push to another branch instead.",
            if removes { "delete" } else { "overwrite the history of" }
        );
        Some(Guard::Dangerous.deny(reason))
    })
}
