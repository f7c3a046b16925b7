//! What every handler needs to know about a call: its project and its conversation.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::base::model::text::plain;
use crate::base::model::{Deadline, Event, Problem, ProblemKind, Reply, Request};
use crate::base::state;
use crate::base::sys::fs::{self, digest, path_bytes, path_from_bytes};
use crate::project::Project;
use crate::session::conversation::Conversation;
use crate::session::journal::Act;
use crate::session::net::Prompted;
use crate::session::{Debt, own_work};

pub struct Session<'a> {
    pub request: &'a Request,
    /// The work tree that the agent is in or, if it has left the repository, the one it started in.
    pub project: Project,
    pub conversation: Conversation,
    pub deadline: Deadline,
    /// The work trees in which this call is to start checks in the background as it ends.
    pub early_roots: Mutex<BTreeSet<PathBuf>>,
}

impl<'a> Session<'a> {
    pub fn of(request: &'a Request, deadline: Deadline) -> Self {
        let remembered =
            || std::fs::read(home_file(request)).ok().map(|bytes| path_from_bytes(&bytes));
        let starts_afresh = matches!(request.event, Event::SessionStart | Event::Prompt { .. });
        let start = request.project_dir.clone().or_else(|| remembered().filter(|_| !starts_afresh));
        let home =
            Project::around(start.as_ref().filter(|dir| dir.is_dir()).unwrap_or(&request.cwd));
        let moved =
            (request.cwd != home.root).then(|| home.work_tree_of(&fs::resolve(&request.cwd)));
        let project = moved.flatten().unwrap_or(home);
        Self {
            request,
            conversation: Conversation::of(&request.conversation, project.identity()),
            project,
            deadline,
            early_roots: Mutex::default(),
        }
    }

    /// For clients that do not name the project, so that a later `cd` leads to no other repository.
    pub fn remember_home(&self) {
        if self.request.project_dir.is_none() {
            let _ = fs::write_private(&home_file(self.request), path_bytes(&self.project.root));
        }
    }

    /// The work tree of the conversation's repository that holds a file, and the file's real path.
    pub fn locate(&self, path: &Path) -> Option<(Project, PathBuf)> {
        let path = fs::resolve(path);
        Some((self.project.work_tree_of(path.parent()?)?, path))
    }

    pub fn note(&self, act: Act) {
        self.conversation.note(self.request.subagent.as_ref(), act);
    }

    /// The agent's folder or, if that is outside the work tree or in a nested repository, the root.
    pub fn dir(&self) -> PathBuf {
        let (cwd, root) = (fs::resolve(&self.request.cwd), &self.project.root);
        let is_inside = self.project.work_tree_of(&cwd).is_some_and(|tree| tree.root == *root);
        if is_inside { cwd } else { root.clone() }
    }

    /// The work tree at exactly this root. One may have been removed, or its folder reused.
    pub fn work_tree(&self, root: &Path) -> Option<Project> {
        self.project.work_tree_of(root).filter(|tree| tree.root == root)
    }

    /// Records a work tree as the agent finds it: at a prompt, or else as it first comes there.
    pub fn open_debt(&self, tree: &Project, prompt: Option<&str>) {
        let Self { conversation, deadline, .. } = self;
        let own = &own_work::so_far(tree, conversation, *deadline);
        let prompted =
            Prompted { conversation, text: prompt.unwrap_or_default(), own, deadline: *deadline };
        let dir = if prompt.is_some() { self.dir() } else { tree.root.clone() };
        Debt::open(tree, &dir, prompt.is_some(), prompted);
    }

    /// Adds the problems that this conversation has not heard of.
    pub fn tell_once<'t>(
        &self,
        reply: &mut Reply,
        problems: impl IntoIterator<Item = &'t Problem>,
    ) {
        for problem in problems {
            if self.conversation.first_time(&problem.topic) != Some(false) {
                let message = format!("editgate: {}", plain(&problem.message));
                reply
                    .for_agent
                    .extend((problem.kind == ProblemKind::Blocking).then(|| message.clone()));
                reply.for_person.push(message);
            }
        }
    }
}

fn home_file(request: &Request) -> PathBuf {
    state::area("homes").join(digest([&request.conversation]))
}
