//! `editgate excuse`: the agent asks to end a turn with checks failing. The command itself grants
//! nothing. The hook before it has the person asked, and the hook after it shows that they agreed.

use super::session::Session;
use super::shell::own_arguments;
use crate::base::model::text::{clip, one_line};
use crate::base::model::{Objection, ShellCall, credentials};
use crate::base::shell::TypedWord;
use crate::project::config::Excuses;
use crate::session::Owed;
use crate::session::turn::Excuse;

pub fn asked(session: &Session, call: &ShellCall) -> Option<Objection> {
    let (reason, Session { project, conversation, request, .. }) = (reason_in(call)?, session);
    // The settings of the turn's start decide, which a project that has read none yet can be held to.
    let pinned = session.work_tree(&project.root)?;
    let _ = Owed::read(&pinned, conversation, None, session.deadline);
    let excuses =
        pinned.config_for(&pinned.root).map_or(Excuses::Ask, |config| config.stop.excuses);
    let refusal = match excuses {
        Excuses::Never => Some("this project's formatters.toml allows no excuses"),
        Excuses::Ask if !request.can_ask => Some("nobody can be asked for approval here"),
        _ => None,
    };
    if let Some(refusal) = refusal {
        return Some(Objection::Deny(format!(
            "editgate: no excuse can be granted, since {refusal}. Mend the failure, or tell the user why you cannot."
        )));
    }
    let question = format!(
        "editgate: the agent asks to end this turn with checks failing. Its reason: {reason}"
    );
    let excuse = Some(Excuse { reason, is_granted: false });
    conversation.update_turn(|turn| turn.excuse = excuse);
    (excuses == Excuses::Ask).then_some(Objection::Ask(question))
}

pub fn ended(session: &Session, call: &ShellCall) {
    let Some(reason) = reason_in(call).filter(|_| call.succeeded != Some(false)) else { return };
    session.conversation.update_turn(|turn| {
        turn.excuse.iter_mut().filter(|it| it.reason == reason).for_each(|it| it.is_granted = true);
    });
}

/// The line of a block that names this way out, where it is open.
pub fn offer(session: &Session, excuses: Excuses, next_step: &str) -> Option<String> {
    let is_open = excuses == Excuses::Tell || excuses == Excuses::Ask && session.request.can_ask;
    let program = match is_open.then(|| which::which("editgate").ok())? {
        Some(_) => "editgate".to_owned(),
        None => TypedWord::literal(std::env::current_exe().ok()?.to_str()?).typed,
    };
    Some(format!(
        "If the user wants this to fail, or you need their answer first, run `{program} excuse \"REASON\"` by itself, and then {next_step}."
    ))
}

fn reason_in(call: &ShellCall) -> Option<String> {
    let arguments = own_arguments(call)?;
    let [command, words @ ..] = &arguments[..] else { return None };
    let is_request =
        command == "excuse" && words.first().is_some_and(|word| !word.starts_with('-'));
    is_request.then(|| clip(&one_line(&credentials::hide(&words.join(" "), 600)), 600).into_owned())
}
