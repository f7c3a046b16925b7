//! Tells the agent and the person, once, that uncommitted work is gone and how to get it back.

use std::collections::BTreeSet;
use std::path::Path;

use super::session::Session;
use crate::base::model::text::in_a_row;
use crate::base::model::{FileEdit, Moment, Reply};
use crate::base::shell::TypedWord;
use crate::base::sys::fs;
use crate::session::conversation::Conversation;
use crate::session::journal::Act;
use crate::session::left_by_others;
use crate::session::net::{self, Clues, LIMITS, Loss, Unkept};

/// Past this many bytes of paths, the message leaves them to the list.
const LONGEST_COMMAND: usize = 400;

pub fn after_command(session: &Session, clues: Clues) -> Reply {
    let mut reply = Reply::default();
    if let Some(message) = noticed(session, &session.conversation, clues) {
        reply.for_agent.push(format!(
            "{message} Unless the user asked for that work to go, bring back what you can, and tell them."
        ));
        reply.for_person.push(message);
    }
    reply
}

pub fn after_edits(session: &Session, edits: &[FileEdit]) {
    net::note_edits(&session.conversation, &edits.iter().map(|it| fs::resolve(&it.path)).collect());
}

/// The agent hears nothing at Stop short of a block, and the person may have discarded the work
/// themselves. So the agent is told with a block, or at the next prompt.
pub fn at_stop(session: &Session) -> Option<String> {
    let clues = Clues { is_stop: true, ..Clues::default() };
    let message = noticed(session, &session.conversation, clues)?;
    leave_for_agent(session, &message);
    Some(message)
}

/// No hook follows a command that is interrupted, or that runs on after its turn.
pub fn at_prompt(session: &Session) -> Vec<String> {
    let own = &session.conversation;
    let was_cut_short = |conversation: &Conversation| {
        conversation.recent_calls().last().is_some_and(|step| match &step.act {
            Act::ShellStart { roots, .. } => !roots.is_empty(),
            Act::ShellEnd(command) => command.in_background || command.is_detached,
            Act::StillRunning { .. } => true,
            Act::Edit { .. } | Act::Unseen { .. } => false,
        })
    };
    let others = left_by_others(&session.project.root, own, Some(Moment::now()));
    let cut_short = others.iter().chain([own]).filter(|it| was_cut_short(it));
    let messages =
        Vec::from_iter(cut_short.filter_map(|it| noticed(session, it, Clues::default())));
    messages.iter().for_each(|message| leave_for_agent(session, message));
    messages
}

fn leave_for_agent(session: &Session, message: &str) {
    let note = format!("{message} The user has been told. Restore it only if they want it back.");
    let _ = session.conversation.update(|record| record.untold_losses.push(note));
}

/// What only the person has heard so far.
pub fn take_untold(conversation: &Conversation) -> Vec<String> {
    let take = || conversation.update(|record| std::mem::take(&mut record.untold_losses)).ok();
    (!conversation.read().untold_losses.is_empty()).then(take).flatten().unwrap_or_default()
}

fn noticed(session: &Session, conversation: &Conversation, clues: Clues) -> Option<String> {
    let Session { project, request, deadline, .. } = session;
    // A command that deletes `.git` takes away the name under which the records were made.
    let former = project
        .git
        .is_none()
        .then(|| Conversation::of(&request.conversation, &project.root.join(".git")));
    let conversations = [conversation].into_iter().chain(&former);
    let losses = Vec::from_iter(conversations.flat_map(|it| net::notice(it, clues, *deadline)));
    (!losses.is_empty()).then(|| message(session, &losses))
}

fn message(session: &Session, losses: &[Loss]) -> String {
    let paths = |test: &dyn Fn(&Loss) -> bool| {
        BTreeSet::from_iter(losses.iter().filter(|loss| test(loss)).map(|loss| &*loss.path))
    };
    let names = |paths: &BTreeSet<&Path>| in_a_row(paths.iter().map(|it| session.project.show(it)));
    let mut message = format!(
        "editgate: uncommitted work is gone from {}. It was there at the prompt, and now no file, stash or commit has it.",
        names(&paths(&|_| true))
    );
    let kept = paths(&|loss| loss.text.is_ok());
    let words: Option<Vec<_>> = kept.iter().map(|path| as_argument(session, path)).collect();
    match words.map(|words| words.join(" ")).filter(|words| words.len() <= LONGEST_COMMAND) {
        _ if kept.is_empty() => {}
        Some(words) => {
            message += &format!(" `editgate restore {words}` puts it back, and keeps the present text.");
        }
        None => message.push_str(
            " `editgate restore` lists it. `editgate restore PATH` puts back a file or a folder, and keeps the present text.",
        ),
    }
    for (unkept, cause) in [
        (Unkept::Secret, "no copy of a secret file is kept".to_owned()),
        (Unkept::PastLimits, format!("it was past the size limits ({LIMITS})")),
        (Unkept::Missing, "its copy is no longer in editgate's state folder".to_owned()),
    ] {
        let files = paths(&|loss| loss.text == Err(unkept));
        if !files.is_empty() {
            message +=
                &format!(" The work in {} cannot be restored, since {cause}.", names(&files));
        }
    }
    message
}

/// A word that names the file both in the agent's shell and in the person's, if there is one.
fn as_argument(session: &Session, path: &Path) -> Option<String> {
    let cwd = fs::resolve(&session.request.cwd);
    let start = session.request.project_dir.as_deref().map(fs::resolve);
    let is_shared = cwd == session.project.root && start.is_none_or(|start| start == cwd);
    path.to_str().filter(|text| !text.contains(char::is_control))?;
    let text = fs::relative(path, if is_shared { &cwd } else { Path::new("") });
    let dot = if text.starts_with('-') { "./" } else { "" };
    Some(TypedWord::literal(&format!("{dot}{text}")).typed)
}
