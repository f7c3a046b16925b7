//! Whether git works here, and would run the pre-push hook that names editgate.

use std::path::Path;

use super::diagnosis::{Diagnosis, fault};
use crate::base::model::Deadline;
use crate::base::sys::fs;
use crate::base::sys::git::Git;
use crate::git::hooks::{HookPlaces, is_executable, runs_editgate};
use crate::project::Project;
use crate::project::config::LOCAL_FILE_NAME;
use crate::setup::config_file::is_local_file_ignored;

const OLDEST_GIT: [u32; 2] = [2, 25];

pub fn examine(project: &Project) -> Vec<Diagnosis> {
    let jj = project.root.join(".jj").is_dir().then(|| {
        let note = "`jj git push` runs no hook, so only an agent's is judged. Run `editgate pre-push` before yours.";
        Diagnosis::Note(note.to_owned())
    });
    let checks = [
        too_old(project),
        unusable(project).or_else(|| local_file(project)),
        push_hook(project),
        jj,
    ];
    checks.into_iter().flatten().collect()
}

fn too_old(project: &Project) -> Option<Diagnosis> {
    let said = Git::new(&project.root, Deadline::never()).text(["--version"]).ok()?;
    let version = said.split(' ').nth(2)?;
    let numbers: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
    let [major, minor] = OLDEST_GIT;
    (numbers.get(..2)? < &OLDEST_GIT[..]).then(|| {
        fault(
            format!("Git {version} is too old for editgate."),
            format!("Install git {major}.{minor} or later."),
        )
    })
}

fn local_file(project: &Project) -> Option<Diagnosis> {
    let is_there = project.git.is_some() && project.root.join(LOCAL_FILE_NAME).exists();
    (is_there && !is_local_file_ignored(project)).then(|| {
        fault(
            format!(
                "Git does not ignore {LOCAL_FILE_NAME}, so your own settings may get committed."
            ),
            "Run `editgate init`, or add it to .gitignore.",
        )
    })
}

/// Git refuses a repository that belongs to another user, as it often does in a container.
fn unusable(project: &Project) -> Option<Diagnosis> {
    project.git.as_ref()?;
    let git = Git::new(&project.root, Deadline::never());
    let error = git.finish(git.job().args(["rev-parse", "--git-dir"])).err()?;
    let said = format!("{error:#}");
    let root = project.root.to_string_lossy();
    // The advice that names this setting is the same in every language.
    Some(match said.contains("safe.directory") || said.contains("dubious ownership") {
        true => fault(
            "Git refuses this repository because another user owns it, so editgate cannot tell what has changed.",
            format!(
                "If you trust it, run `git config --global --add safe.directory {}`.",
                shlex::try_quote(&root).unwrap_or_default()
            ),
        ),
        false => {
            fault(format!("Git does not work here: {said}"), "Mend it, so that `git status` runs.")
        }
    })
}

fn push_hook(project: &Project) -> Option<Diagnosis> {
    let places = HookPlaces::of(project).ok()?;
    let is_wired = |path: &&Path| fs::read_text(path).is_ok_and(|script| runs_editgate(&script));
    let Some(hook) = [places.live.as_path()].into_iter().chain(places.all()).find(is_wired) else {
        let note =
            "Git's pre-push hook does not name editgate; `editgate init --pre-push` adds it.";
        return Some(Diagnosis::Note(note.to_owned()));
    };
    let (name, entry) = (project.show(hook), project.show(&places.entry));
    Some(if hook == places.husky && (hook != places.live || !places.entry.exists()) {
        fault(
            format!("{name} never runs, since husky is not set up in this work tree."),
            "Run `npx husky`.",
        )
    } else if hook != places.live {
        let what = format!("{name} never runs, since core.hooksPath makes git look for {entry}.");
        fault(what, "Run `editgate init --pre-push`.")
    } else if !is_executable(&places.entry) {
        fault(
            format!("{entry} is not executable, so git skips it."),
            format!("Run `chmod +x {entry}`."),
        )
    } else {
        Diagnosis::Proven(format!("Git runs editgate before a push, from {name}."))
    })
}
