//! Git commands that throw uncommitted work away.

use std::path::Path;

use super::uncommitted::{self, Entry};
use super::{DANGEROUS, Step};
use crate::guard::{Objection, secrets};
use crate::shell::{Args, GitCall, matches};
use crate::sys::git::WorkTree;

pub fn judge(step: &Step) -> Option<Objection> {
    let git = GitCall::of(step.command)?;
    let valued = "-b -B -c -C -s -e --source --exclude --orphan --create";
    let args = Args::parse(git.args, valued);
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
    let is_lost = |entry: &Entry| entry.is_modified || takes_staged && entry.is_staged;
    uncommitted::question(step, &what, dir, &pathspecs, "no", is_lost)
}

fn clean(step: &Step, dir: &Path, args: &Args) -> Option<Objection> {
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
    let is_lost = |entry: &Entry| {
        entry.is_untracked
            && (takes_folders || !entry.path.ends_with('/'))
            && !is_spared(&entry.path)
    };
    let untracked =
        || uncommitted::question(step, "This `git clean`", dir, &pathspecs, "normal", is_lost);
    // Of ignored files, only the secret ones cannot be made again.
    let ignored = || {
        let files = pathspecs.iter().flat_map(|path| secrets::below(step.scene, &dir.join(path)));
        let file = files.map(|file| step.scene.show(&file)).find(|file| !is_spared(file))?;
        let reason = format!("This `git clean` deletes ignored files, and {file} holds secrets.");
        Some(Objection::ask(DANGEROUS, reason))
    };
    let lost = if args.has("-X") { None } else { untracked() };
    lost.or_else(|| args.has("-x -X").then(ignored)?)
}
