//! Whether git would run the pre-push hook that names editgate.

use std::path::Path;

use super::{Check, fault};
use crate::install::push_hook::{Places, is_executable, runs_editgate};
use crate::plan::Project;
use crate::sys::fs;

pub fn examine(project: &Project) -> Option<Check> {
    let places = Places::of(project).ok()?;
    let is_wired = |path: &&Path| fs::read_text(path).is_ok_and(|script| runs_editgate(&script));
    let Some(hook) = [places.live.as_path()].into_iter().chain(places.all()).find(is_wired) else {
        let note =
            "Git's pre-push hook does not name editgate; `editgate init --pre-push` adds it.";
        return Some(Check::Note(note.to_owned()));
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
        Check::Proven(format!("Git runs editgate before a push, from {name}."))
    })
}
