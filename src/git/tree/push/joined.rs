//! Makes a commit that holds the work of two others, so that neither's lines count as new.
//!
//! No ref names it, so git's housekeeping removes it in time.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::base::sys::fs;
use crate::base::sys::git::{self, Git};
use crate::base::sys::process::Job;

/// The mode and id of a file in the common ancestor and on each side.
type Versions = [Option<(String, String)>; 3];

/// The same two commits always give the same one, so what is remembered about it stays of use.
pub fn commit(git: Git, one: &str, other: &str) -> Result<String> {
    // Git's own merge follows renames, but it needs version 2.38, and leaves marks in a conflict.
    let tree =
        git.text(["merge-tree", "--write-tree", one, other]).or_else(|_| union(git, one, other))?;
    unnamed(git, &tree, [one, other], "Base of a push")
}

pub fn unnamed<'a>(
    git: Git,
    tree: &str,
    parents: impl IntoIterator<Item = &'a str>,
    message: &str,
) -> Result<String> {
    let job = git.job().args(["commit-tree", "--no-gpg-sign", "-m", message, tree]);
    let mut job = job.args(parents.into_iter().flat_map(|parent| ["-p", parent]));
    for role in ["AUTHOR", "COMMITTER"] {
        for (field, value) in [("NAME", "editgate"), ("EMAIL", "editgate"), ("DATE", "@0 +0000")] {
            job = job.env(format!("GIT_{role}_{field}"), value);
        }
    }
    id_from(git, job)
}

/// A merged tree in which each conflict keeps the lines of both sides.
fn union(git: Git, one: &str, other: &str) -> Result<String> {
    let scratch = tempfile::tempdir()?;
    let indexed = || {
        git.job()
            .args(["-c", "core.splitIndex=false"])
            .env("GIT_INDEX_FILE", scratch.path().join("index"))
    };
    let ancestor = git.text(["merge-base", one, other]).or_else(|_| git.text(["mktree"]))?;
    git.finish(indexed().args(["read-tree", "-i", "-m", "--aggressive", &ancestor, one, other]))?;

    let unmerged = git.finish(indexed().args(["ls-files", "-z", "--unmerged"]))?;
    let mut conflicts = BTreeMap::<&[u8], Versions>::new();
    for record in git::records(&unmerged) {
        // "mode id stage<TAB>path"
        let Some(tab) = record.iter().position(|byte| *byte == b'\t') else { continue };
        if let [mode, id, stage] = fs::decode(&record[..tab]).split(' ').collect::<Vec<_>>()[..] {
            let versions = conflicts.entry(&record[tab + 1..]).or_default();
            versions[stage.parse::<usize>()? - 1] = Some((mode.to_owned(), id.to_owned()));
        }
    }
    let mut resolved = Vec::new();
    for (path, versions) in conflicts {
        let Some((mode, id)) = versions[1].clone().or(versions[2].clone()) else { continue };
        // What cannot be merged as text has no lines to count, and stays as one side has it.
        let id = union_of_lines(git, &versions, scratch.path()).unwrap_or(id);
        resolved.extend([format!("{mode} {id}\t").as_bytes(), path, b"\0"].concat());
    }
    git.finish(indexed().args(["update-index", "-z", "--index-info"]).stdin(resolved))?;
    id_from(git, indexed().args(["write-tree", "--missing-ok"]))
}

fn union_of_lines(git: Git, versions: &Versions, scratch: &std::path::Path) -> Result<String> {
    anyhow::ensure!(versions[1..].iter().all(Option::is_some), "only one side has it");
    let [ancestor, one, other] = ["ancestor", "one", "other"].map(|name| scratch.join(name));
    for (file, version) in [&ancestor, &one, &other].into_iter().zip(versions) {
        let bytes = version.as_ref().map(|(_, id)| git.bytes(["cat-file", "blob", id]));
        std::fs::write(file, bytes.transpose()?.unwrap_or_default())?;
    }
    let merge = git.job().args(["merge-file", "--union", "--stdout"]).args([one, ancestor, other]);
    id_from(git, git.job().args(["hash-object", "-w", "--stdin"]).stdin(git.finish(merge)?))
}

pub fn id_from(git: Git, job: Job) -> Result<String> {
    Ok(fs::decode(git.finish(job)?.trim_ascii_end()))
}
