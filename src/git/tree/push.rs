//! Works out which commits a push sends, and what each is compared with.

pub mod jj;
mod joined;
pub mod rehearsal;
pub mod requested;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::base::model::Deadline;
use crate::base::sys::git::{self, Git, USUAL_DEFAULTS};
use crate::base::sys::{fs, paths};

#[derive(Debug, PartialEq, Eq)]
pub struct Pushed {
    /// The ref's name on the remote.
    pub name: String,
    pub commit: String,
    /// A commit with all of the history's work that some remote has; `None` makes every line new.
    pub base: Option<String>,
    /// Where new commits merge lines of history that remotes have, the latest commit of each.
    pub merged: Vec<String>,
    /// The commit stands for one that the agent's command is about to make.
    pub is_rehearsed: bool,
}

/// One ref that a push sets.
pub struct Update {
    /// Its full name on the remote.
    pub name: String,
    pub commit: String,
    /// What the remote says that the ref holds, if that commit is here too.
    pub reported: Option<String>,
}

/// `lines` is what git gives a pre-push hook on stdin.
pub fn from_hook(git: Git, remote: &str, lines: &str) -> Result<Vec<Pushed>> {
    let lines = lines.lines().filter(|line| !line.trim().is_empty());
    let is_set = |id: &&str| id.bytes().any(|digit| digit != b'0');
    let (mut updates, mut known) = (Vec::new(), Vec::new());
    for (local, name, reported) in lines.map(parse_line).collect::<Result<Vec<_>>>()? {
        let reported = Some(reported).filter(is_set).and_then(|id| git.commit(id));
        // A push to a URL has no remote-tracking refs to go by.
        known.extend(reported.clone());
        if !is_set(&local) {
            continue;
        }
        let Some(commit) = git.commit(local) else {
            // A tag may name something other than a commit, but it has to name something.
            git.bytes(["cat-file", "-e", local])
                .with_context(|| format!("{local} is not in this repository"))?;
            continue;
        };
        updates.push(Update { name: name.to_owned(), commit, reported });
    }
    to_judge(git, remote, updates, &known)
}

/// What a push of `HEAD` would send.
pub fn from_head(git: Git) -> Result<Vec<Pushed>> {
    let commit = git.commit("HEAD").context("there is no commit to push yet")?;
    let name = git.text(["rev-parse", "--symbolic-full-name", "HEAD"])?;
    let remote = requested::usual_remote(git, name.strip_prefix("refs/heads/"));
    to_judge(git, &remote, vec![Update { name, commit, reported: None }], &[])
}

/// `known` are commits that the remote has, besides those of the remote-tracking branches.
fn to_judge(git: Git, remote: &str, updates: Vec<Update>, known: &[String]) -> Result<Vec<Pushed>> {
    let mut all: Vec<Pushed> = Vec::new();
    let defaults = default_branches(git);
    for Update { name, commit, reported } in updates {
        if name.starts_with("refs/notes/") {
            continue;
        }
        // A commit may have reached another remote or branch unjudged.
        let default = name.strip_prefix("refs/heads/").filter(|it| defaults.contains(*it));
        let there = default.and_then(|branch| {
            reported.or_else(|| git.commit(&format!("refs/remotes/{remote}/{branch}")))
        });
        let pushed = match there {
            Some(there) => unless_known(git, short(&name), commit, &[there], false)?,
            None => unless_known(git, short(&name), commit, known, true)?,
        };
        let is_new = |new: &Pushed| {
            all.iter().all(|other| (&other.commit, &other.base) != (&new.commit, &new.base))
        };
        let pushed = pushed.filter(is_new);
        all.extend(pushed);
    }
    Ok(all)
}

fn default_branches(git: Git) -> BTreeSet<String> {
    git.named_defaults().lines().chain(USUAL_DEFAULTS).map(str::to_owned).collect()
}

/// `None` if the commit is among the `known` ones or, with `remotes`, some remote has it.
fn unless_known(
    git: Git,
    name: &str,
    commit: String,
    known: &[String],
    remotes: bool,
) -> Result<Option<Pushed>> {
    let excluded: String = known.iter().map(|id| format!("^{id}\n")).collect();
    let list = git.job().args(["rev-list", "--boundary", "--parents", &commit, "--stdin"]);
    let list = list.args(if remotes { &["--not", "--remotes", "--"][..] } else { &["--"] });
    let listed = fs::decode(&git.finish(list.stdin(excluded))?);
    if listed.is_empty() {
        return Ok(None);
    }
    let (boundary, new): (Vec<_>, Vec<_>) = listed.lines().partition(|line| line.starts_with('-'));
    let mut sides: Vec<_> =
        boundary.iter().filter_map(|line| line[1..].split(' ').next()).collect();
    let independent;
    if sides.len() > 1 {
        independent = git.text(["merge-base", "--independent"].into_iter().chain(sides))?;
        sides = independent.lines().collect();
        // In a conflict git shows the first parent's lines first, and most people leave them so.
        sides.sort_by_key(|side| !new.iter().any(|line| line.split(' ').nth(1) == Some(side)));
    }
    let mut base = None::<String>;
    for side in &sides {
        base = Some(base.map_or(Ok((*side).to_owned()), |base| joined::commit(git, &base, side))?);
    }
    let merged = sides.iter().filter(|_| sides.len() > 1).map(|side| (*side).to_owned()).collect();
    Ok(Some(Pushed { name: name.to_owned(), commit, base, merged, is_rehearsed: false }))
}

/// Those of the files, by relative path, that are committed with LF and have CRLF here only because
/// of this person's settings. Tools must see them with LF, as everybody else does.
pub fn with_personal_line_ends<'a>(
    root: &Path,
    files: impl IntoIterator<Item = &'a PathBuf>,
    deadline: Deadline,
) -> Result<BTreeSet<PathBuf>> {
    let has_crlf =
        |path: &&PathBuf| fs::read_text(&root.join(path)).is_ok_and(|text| text.contains("\r\n"));
    let suspects: Vec<&Path> = files.into_iter().filter(has_crlf).map(PathBuf::as_path).collect();
    let (git, mut converted) = (Git::new(root, deadline), BTreeSet::new());
    for batch in paths::batches(&suspects, usize::MAX, AsRef::as_ref) {
        let list = git.job().args(["--literal-pathspecs", "ls-files", "-z", "--eol", "--"]);
        for record in git::records(&git.finish(list.args(batch))?) {
            // "i/lf w/crlf attr/text eol=crlf<TAB>path"
            let Some(tab) = record.iter().position(|byte| *byte == b'\t') else { continue };
            if record.starts_with(b"i/lf ") && !fs::decode(&record[..tab]).contains("eol=crlf") {
                converted.insert(fs::path_from_bytes(&record[tab + 1..]));
            }
        }
    }
    Ok(converted)
}

/// The local id, the remote's ref and the remote's id.
fn parse_line(line: &str) -> Result<(&str, &str, &str)> {
    let is_id =
        |id: &str| matches!(id.len(), 40 | 64) && id.bytes().all(|digit| digit.is_ascii_hexdigit());
    // From the right, since the local side is whatever was typed, such as `HEAD@{1 day ago}`.
    match line.trim_end().rsplitn(4, ' ').collect::<Vec<_>>()[..] {
        [known, name, local, _] if is_id(known) && is_id(local) => Ok((local, name, known)),
        _ => bail!(
            "stdin has a line that is not from git's pre-push hook: {:?}",
            line.chars().take(200).collect::<String>()
        ),
    }
}

fn short(name: &str) -> &str {
    name.strip_prefix("refs/heads/").or(name.strip_prefix("refs/tags/")).unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_line_of_gits_is_accepted() {
        let (one, other) = ("1".repeat(40), "0".repeat(40));
        let line = format!("HEAD@{{1 day ago}} {one} refs/heads/é {other}");
        assert_eq!(parse_line(&line).unwrap(), (&*one, "refs/heads/é", &*other));

        let mut random = fastrand::Rng::with_seed(2);
        let parts = [&*one, "refs/heads/a", " ", " ", "-x", "é", "\r"];
        for _ in 0..5000 {
            let line: String =
                (0..random.usize(..9)).map(|_| parts[random.usize(..parts.len())]).collect();
            if let Ok((local, _, known)) = parse_line(&line) {
                assert_eq!((local, known), (&*one, &*one), "{line:?}");
            }
        }
    }
}
