//! What every handler needs to know about a call: its project and its conversation.

use std::path::{Path, PathBuf};

use crate::model::text::plain;
use crate::model::{Deadline, Reply, Request, Trouble};
use crate::plan::Project;
use crate::state::{self, conversation::Conversation};
use crate::sys::fs::{self, digest, path_bytes, path_from_bytes};

pub struct Session<'a> {
    pub request: &'a Request,
    /// The work tree that the agent is in or, if it has left the repository, the one it started in.
    pub project: Project,
    pub conversation: Conversation,
    pub deadline: Deadline,
}

impl<'a> Session<'a> {
    pub fn of(request: &'a Request, deadline: Deadline) -> Self {
        let remembered =
            || std::fs::read(home_file(request)).ok().map(|bytes| path_from_bytes(&bytes));
        let starts_afresh = matches!(
            request.event,
            crate::model::Event::SessionStart | crate::model::Event::Prompt { .. }
        );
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

    /// Adds the troubles that this conversation has not heard of.
    pub fn tell_once<'t>(
        &self,
        reply: &mut Reply,
        troubles: impl IntoIterator<Item = &'t Trouble>,
    ) {
        for trouble in troubles {
            if self.conversation.first_time(&trouble.topic) != Some(false) {
                let message = format!("editgate: {}", plain(&trouble.message));
                reply.for_agent.extend(trouble.concerns_agent.then(|| message.clone()));
                reply.for_person.push(message);
            }
        }
    }
}

/// The mistakes in the configurations that have been read. The rest of each still applies.
pub fn config_warnings(project: &Project) -> Vec<Trouble> {
    let problems = project.config_problems().into_iter();
    problems.map(|problem| Trouble::new(&problem.message, problem.summary(&project.root))).collect()
}

fn home_file(request: &Request) -> PathBuf {
    state::area("homes").join(digest([&request.conversation]))
}
