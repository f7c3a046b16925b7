//! What `git push` or `gh pr create` would send, by its arguments. No remote is asked.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

use super::rehearsal::Rehearsal;
use super::{Pushed, Update, default_branches, to_judge, unless_known};
use crate::base::shell::{ArgList, Word, listed};
use crate::base::sys::git::Git;

/// The options of `gh pr create` that take a value.
pub const PULL_REQUEST_VALUED: &str = "-a --assignee -B --base -b --body -F --body-file -H --head \
    -l --label -m --milestone -p --project --recover -r --reviewer -T --template -t --title -R --repo";

/// False for the forms of `git push` that send no commit.
pub fn sends_commits(args: &ArgList) -> bool {
    !args.has("-n --dr[y-run] -d --de[lete] -h --help")
}

/// Where a branch is pushed if no remote is named.
pub fn usual_remote(git: Git, branch: Option<&str>) -> String {
    let own = |key| setting(git, &format!("branch.{}.{key}", branch?));
    let only = || git.text(["remote"]).ok().filter(|all| all.lines().count() == 1);
    (own("pushRemote").or_else(|| setting(git, "remote.pushDefault")))
        .or_else(|| own("remote"))
        .or_else(only)
        .unwrap_or_else(|| "origin".to_owned())
}

pub fn by_push(line: &Rehearsal, args: &ArgList) -> Result<Vec<Pushed>> {
    let (git, branch) = (line.git, line.branch.as_deref());
    let named = args.operands.first().copied().or(args.values("--repo").next());
    let remote = named.map_or_else(|| usual_remote(git, branch), |word| word.text.clone());
    let is_address =
        remote.contains(['/', ':', '.', '\\']) || named.is_some_and(|it| !it.is_known());
    if !is_address && setting(git, &format!("remote.{remote}.url")).is_none() {
        // Git will say that there is no such remote.
        return Ok(Vec::new());
    }
    let given = args.operands.iter().skip(1).map(|word| word.text.clone());
    let mut refspecs: Vec<_> = given.filter(|word| word != "tag").collect();
    for (options, refspec) in
        [("--all --branches --mi[rror]", "refs/heads/*"), ("--tags --mi[rror]", "refs/tags/*")]
    {
        refspecs.extend(args.has(options).then(|| refspec.to_owned()));
    }
    if refspecs.is_empty() {
        refspecs = implied(git, &remote, branch);
    }
    let mut updates = Vec::new();
    for refspec in &refspecs {
        ensure!(Word::literal(refspec).is_known(), "the name of a ref is not known");
        updates.extend(updates_of(line, &remote, refspec.trim_start_matches('+'))?);
    }
    Ok(marked(line, to_judge(git, &remote, updates, &[])?))
}

/// A pull request answers for all that its base lacks, since its branch may have been pushed unjudged.
pub fn by_pull_request(line: &Rehearsal, args: &ArgList) -> Result<Vec<Pushed>> {
    let git = line.git;
    let value = |names| args.values(names).next().map(|word| word.text.as_str());
    let head = value("-H --head").and_then(|it| it.rsplit(':').next());
    let name = head.or(line.branch.as_deref()).unwrap_or("HEAD");
    let elsewhere = || git.commit(&format!("refs/remotes/{}/{name}", usual_remote(git, None)));
    let Some(commit) = line.resolve(name)?.or_else(elsewhere) else { return Ok(Vec::new()) };
    let chosen = value("-B --base").map(str::to_owned);
    let chosen = chosen.or_else(|| setting(git, &format!("branch.{name}.gh-merge-base")));
    let bases = chosen.map_or_else(|| default_branches(git), |base| BTreeSet::from([base]));
    let remote = base_remote(git).unwrap_or_default();
    let tip = |base: &String| git.commit(&format!("refs/remotes/{remote}/{base}"));
    let known: Vec<_> = bases.iter().filter_map(tip).collect();
    let pushed = unless_known(git, name, commit, &known, known.is_empty())?;
    Ok(marked(line, Vec::from_iter(pushed)))
}

/// The remote that gh opens a request in: the one set by `gh repo set-default`, or else by its name.
fn base_remote(git: Git) -> Option<String> {
    let rank = |remote: &&str| {
        let is_chosen = setting(git, &format!("remote.{remote}.gh-resolved")).is_some();
        let by_name = ["upstream", "github", "origin"].iter().position(|name| name == remote);
        (!is_chosen, by_name.unwrap_or(usize::MAX))
    };
    git.text(["remote"]).ok()?.lines().min_by_key(rank).map(str::to_owned)
}

fn marked(line: &Rehearsal, mut all: Vec<Pushed>) -> Vec<Pushed> {
    all.iter_mut().for_each(|it| it.is_rehearsed = line.made.contains(&it.commit));
    all
}

/// The refspecs of a push that names none.
fn implied(git: Git, remote: &str, branch: Option<&str>) -> Vec<String> {
    if let Ok(all) = git.text(["config", "--get-all", &format!("remote.{remote}.push")]) {
        return all.lines().map(str::to_owned).collect();
    }
    let upstream = || setting(git, &format!("branch.{}.merge", branch?));
    Vec::from_iter(match setting(git, "push.default").as_deref() {
        Some("nothing") => None,
        Some("matching") => Some(":".to_owned()),
        Some("upstream" | "tracking") => Some(format!("HEAD:{}", upstream().unwrap_or_default())),
        _ => Some("HEAD".to_owned()),
    })
}

fn updates_of(line: &Rehearsal, remote: &str, refspec: &str) -> Result<Vec<Update>> {
    let update = |name, commit| Update { name, commit, reported: None };
    let (source, target) = refspec.split_once(':').unwrap_or((refspec, ""));
    if refspec == ":" {
        let mut all = updates_of(line, remote, "refs/heads/*")?;
        let there = |name: &str| name.replacen("refs/heads", &format!("refs/remotes/{remote}"), 1);
        all.retain(|it| line.git.commit(&there(&it.name)).is_some());
        return Ok(all);
    }
    if let Some((start, end)) = source.split_once('*') {
        let target = if target.is_empty() { source } else { target };
        let fitting = with_new_commits(line)?.into_iter().filter_map(|(name, commit)| {
            Some(update(target.replace('*', name.strip_prefix(start)?.strip_suffix(end)?), commit))
        });
        return Ok(fitting.collect());
    }
    // With no source, it deletes.
    let commit = if source.is_empty() { None } else { line.resolve(source)? };
    let own = line.full_name(source).unwrap_or_else(|| source.to_owned());
    let name = match target {
        _ if target.is_empty() || listed("HEAD @", target) => own,
        _ if target.starts_with("refs/") => target.to_owned(),
        _ if own.starts_with("refs/tags/") && !default_branches(line.git).contains(target) => {
            format!("refs/tags/{target}")
        }
        _ => format!("refs/heads/{}", target.trim_start_matches("heads/")),
    };
    Ok(Vec::from_iter(commit.map(|commit| update(name, commit))))
}

/// The branches, and the tags of commits that no remote has. There may be thousands of other tags.
fn with_new_commits(line: &Rehearsal) -> Result<BTreeMap<String, String>> {
    let new = line.git.text(["rev-list", "--tags", "--not", "--remotes", "--"])?;
    let new: BTreeSet<_> = new.lines().collect();
    let format = "--format=%(refname) %(objectname) %(*objectname)";
    let list = line.git.text(["for-each-ref", format, "refs/heads", "refs/tags"])?;
    let refs = list.lines().filter_map(|entry| {
        let (name, ids) = entry.split_once(' ')?;
        let commit = ids.split_whitespace().last()?;
        (name.starts_with("refs/heads/") || new.contains(commit))
            .then(|| (name.to_owned(), commit.to_owned()))
    });
    Ok(refs.chain(line.refs.clone()).collect())
}

fn setting(git: Git, key: &str) -> Option<String> {
    git.text(["config", "--get", key]).ok()
}
