//! Notes when each shell command ran, so that Stop can tell its changes from the person's.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Session;
use crate::model::{Reply, ShellCall};
use crate::secrets::Mask;
use crate::shell::reach;
use crate::state::{journal::Act, log};
use crate::sys::fs::{self, digest};

/// Files are stamped by a clock that can be this far behind.
const FILE_CLOCK_TICK: Duration = Duration::from_millis(10);

pub fn starting(session: &Session, call: &ShellCall) {
    session.conversation.note(session.request.subagent.as_ref(), Act::ShellStart { id: id(call) });
}

pub fn ended(session: &Session, call: &ShellCall) -> Reply {
    let Session { request, project, .. } = session;
    let reach = reach(call, &request.cwd);
    let named: Vec<_> = reach
        .named
        .iter()
        .map(|path| fs::resolve(path))
        .filter(|path| path.to_str().is_some())
        .collect();
    let trees = named.iter().filter_map(|path| project.work_tree_of(path)).map(|tree| tree.root);
    let roots: BTreeSet<_> =
        trees.chain([project.root.clone()]).filter(|_| reach.authors).collect();
    let act = Act::ShellEnd {
        id: id(call),
        duration: call.duration,
        roots: roots.into_iter().collect(),
        named,
    };
    session.conversation.note(request.subagent.as_ref(), act);
    log::record(&log::Entry {
        kind: log::Kind::Shell,
        root: &project.root,
        name: &format!("{:?}", request.agent).to_lowercase(),
        subject: &Mask::around(project, [&*project.root, &request.cwd]).apply(&call.command),
        outcome: "ran",
        elapsed: call.duration.or_else(|| since_announced(session, call)),
    });
    if reach.authors {
        // So that whatever is saved after this answer is stamped after the command's end.
        std::thread::sleep(FILE_CLOCK_TICK);
    }
    Reply::default()
}

/// For clients that do not time commands. It includes any wait for the person's consent.
fn since_announced(session: &Session, call: &ShellCall) -> Option<Duration> {
    let own = id(call);
    let is_start = |act: &Act| matches!(act, Act::ShellStart { id } if *id == own);
    Some(session.conversation.journal().iter().rfind(|entry| is_start(&entry.act))?.at.elapsed())
}

fn id(call: &ShellCall) -> String {
    digest([&call.command])[..12].to_owned()
}
