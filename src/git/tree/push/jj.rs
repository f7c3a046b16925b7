//! What `jj git push` would send from a repository that it shares with git.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::requested::usual_remote;
use super::{Pushed, Update, to_judge};
use crate::base::model::Deadline;
use crate::base::shell::{ArgList, Word};
use crate::base::sys::git::Git;
use crate::base::sys::process::{Exit, Job};

/// The options of jj and of `jj git push` that take a value.
pub const VALUED: &str = "-R --repository --config --config-file --color --at-op[eration] --remote \
    -b --bookmark --branch -r --revision[s] -c --change --named -o --option";

const TEMPLATE: &str =
    r#"commit_id ++ " " ++ local_bookmarks.map(|it| it.name()).join(" ") ++ "\n""#;

pub fn by_push(root: &Path, args: &ArgList, deadline: Deadline) -> Result<Vec<Pushed>> {
    let values = args.options.iter().filter_map(|(_, value)| value.as_ref());
    ensure!(values.into_iter().all(Word::is_known), "the name of a bookmark is not known");
    let git = Git::new(root, deadline);
    // Like any command of jj's, these first record the work tree as the change `@`.
    let jj = |line: &[&str]| -> Result<String> {
        let job = Job::new("jj", root).args(["--no-pager", "--color=never"]).args(line);
        let output = job.run(deadline).context("jj could not be started")?;
        ensure!(output.exit == Exit::Code(0), "jj failed: {}", output.stderr.text().trim());
        Ok(output.stdout.text().trim().to_owned())
    };
    let remote = args.values("--remote").next().map(|word| word.text.clone());
    let remote = remote.or_else(|| jj(&["config", "get", "git.push"]).ok());
    let remote = remote.unwrap_or_else(|| usual_remote(git, None));

    let listed = jj(&["log", "--no-graph", "-T", TEMPLATE, "-r", &revset(args, &remote)])?;
    let mut updates = Vec::new();
    for line in listed.lines() {
        let (commit, bookmarks) = line.split_once(' ').unwrap_or((line, ""));
        // A change that has no bookmark yet is shown by its commit.
        let names =
            if bookmarks.is_empty() { commit.get(..12).unwrap_or(commit) } else { bookmarks };
        updates.extend(names.split(' ').map(|name| Update {
            name: format!("refs/heads/{name}"),
            commit: commit.to_owned(),
            reported: None,
        }));
    }
    to_judge(git, &remote, updates, &[])
}

/// The commits that the options select.
fn revset(args: &ArgList, remote: &str) -> String {
    let values = |names| args.values(names).map(|word| word.text.as_str());
    let pattern = |text: &str| match text.split_once(':') {
        Some((kind, text)) => format!("bookmarks({kind}:{:?})", text.trim_matches('"')),
        None => format!("bookmarks(glob:{:?})", text.trim_matches('"')),
    };
    let mut parts: Vec<_> = values("-b --bookmark --branch").map(pattern).collect();
    parts.extend(values("-r --revision[s]").map(|it| format!("(({it}) & bookmarks())")));
    let named = values("--named").filter_map(|it| Some(it.split_once('=')?.1));
    parts.extend(values("-c --change").chain(named).map(|it| format!("({it})")));
    parts.extend(args.has("--all --tracked").then(|| "bookmarks()".to_owned()));
    match parts.is_empty() {
        true if args.has("--deleted") => "none()".to_owned(),
        true => format!("(remote_bookmarks(remote=exact:{remote:?})..@) & bookmarks()"),
        false => parts.join(" | "),
    }
}
