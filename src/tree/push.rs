//! Works out which commits a push sends, and what each is compared with.

use anyhow::{Context, Result, bail};

use crate::sys::git::Git;

#[derive(Debug, PartialEq, Eq)]
pub struct Pushed {
    /// The ref's name on the remote.
    pub name: String,
    pub commit: String,
    /// What the remote already has; `None` makes every line new.
    pub base: Option<String>,
}

/// `lines` is what git gives a pre-push hook on stdin.
pub fn from_hook(git: Git, remote: &str, lines: &str) -> Result<Vec<Pushed>> {
    let mut all: Vec<Pushed> = Vec::new();
    for line in lines.lines().filter(|line| !line.trim().is_empty()) {
        let (local, name, known) = parse_line(line)?;
        let is_deletion = local.bytes().all(|digit| digit == b'0');
        if is_deletion || name.starts_with("refs/notes/") {
            continue;
        }
        let Some(commit) = git.commit(local) else {
            // A tag may name something other than a commit, but it has to name something.
            git.bytes(["cat-file", "-e", local])
                .with_context(|| format!("{local} is not in this repository"))?;
            continue;
        };
        let base = git.commit(known).or_else(|| fork_point(git, remote, &commit));
        let is_judged = all.iter().any(|other| {
            other.commit == commit && (other.base == base || name.starts_with("refs/tags/"))
        });
        if base.as_ref() != Some(&commit) && !is_judged {
            all.push(Pushed { name: short(name).to_owned(), commit, base });
        }
    }
    Ok(all)
}

/// What a push of `HEAD` would send.
pub fn from_head(git: Git) -> Result<Vec<Pushed>> {
    let commit = git.commit("HEAD").context("there is no commit to push yet")?;
    let name = git.text(["rev-parse", "--abbrev-ref", "HEAD"])?;
    let remotes = git.text(["remote"])?;
    let own = git.text(["config", &format!("branch.{name}.remote")]).ok();
    let usual = remotes.lines().find(|remote| *remote == "origin").or(remotes.lines().next());
    let remote = own.as_deref().or(usual).unwrap_or_default();
    let known =
        git.commit("@{push}").or_else(|| git.commit(&format!("refs/remotes/{remote}/{name}")));
    let base = known.or_else(|| fork_point(git, remote, &commit));
    Ok(Vec::from_iter((base.as_ref() != Some(&commit)).then_some(Pushed { name, commit, base })))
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

/// Where the commit left the remote's default branch.
fn fork_point(git: Git, remote: &str, commit: &str) -> Option<String> {
    let default = ["HEAD", "main", "master"]
        .iter()
        .find_map(|name| git.commit(&format!("refs/remotes/{remote}/{name}")))?;
    git.text(["merge-base", &default, commit]).ok()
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
