//! Notes where the agent is about to write, and the calls whose effects editgate cannot see.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::session::Session;
use crate::base::model::{FileEdit, Problem, Reply};
use crate::base::sys::fs;
use crate::base::sys::git::WorkTree;
use crate::checks::run::{Run, State};
use crate::session::journal::{Act, EndedCommand};

/// The work trees of this repository that these resolved paths are in.
pub fn roots_of<'a>(
    session: &Session,
    paths: impl IntoIterator<Item = &'a PathBuf>,
) -> BTreeSet<PathBuf> {
    let trees = paths.into_iter().filter_map(|path| session.project.work_tree_around(path));
    trees.map(|tree| tree.root).collect()
}

/// Records each work tree that the agent is about to change for the first time in this turn.
pub fn enter(session: &Session, roots: &BTreeSet<PathBuf>) {
    let turn = session.conversation.turn();
    let new = roots.difference(&turn.roots).filter(|_| turn.began.is_some());
    for tree in new.filter_map(|root| session.work_tree(root)) {
        session.open_debt(&tree, None);
    }
}

pub fn before_edits(session: &Session, edits: &[FileEdit]) {
    let dirs: Vec<_> =
        edits.iter().filter_map(|edit| Some(fs::resolve(edit.path.parent()?))).collect();
    let roots = roots_of(session, &dirs);
    enter(session, &roots);
    Run::in_background(&session.conversation)
        .iter()
        .filter(|it| roots.contains(&it.root))
        .for_each(|it| it.ask(State::CalledOff));
    // The edit is owed its checks even if the hook that follows it is killed.
    roots.into_iter().for_each(|root| session.note(Act::Unseen { root }));
}

/// An edit in a submodule or another repository, whose tools are not this project's to run.
pub fn edited_elsewhere(session: &Session, path: &Path, reply: &mut Reply) {
    let path = fs::resolve(path);
    if let Some(around) = session.project.work_tree_around(&path) {
        session.note(Act::Unseen { root: around.root });
    } else if let Some(other) =
        WorkTree::containing(&path).filter(|it| it.common_dir != session.project.identity())
    {
        let message = format!(
            "The agent edits files in another repository, {}. Nothing is checked there; start the agent in that folder to have it checked.",
            other.root.display()
        );
        session.tell_once(reply, [&Problem::advice(&message, &message)]);
    }
}

/// A tool that editgate does not know, such as an MCP server's, may have written anything.
pub fn note_other_tools(session: &Session) {
    let tools = &session.request.other_tools;
    if tools.is_empty() {
        return;
    }
    let paths: Vec<_> =
        tools.iter().flat_map(|tool| &tool.paths).map(|path| fs::resolve(path)).collect();
    let mut roots = roots_of(session, &paths);
    roots.insert(session.project.root.clone());
    if paths.is_empty() {
        return roots.into_iter().for_each(|root| session.note(Act::Unseen { root }));
    }
    // Like a script that names no file: what changed since the last call may be its work.
    let (roots, not_before) = (roots.into_iter().collect(), session.conversation.turn().began);
    session.note(Act::ShellEnd(EndedCommand {
        roots,
        not_before,
        authors: true,
        ..<_>::default()
    }));
}
