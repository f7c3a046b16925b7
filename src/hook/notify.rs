//! Gets the person's attention.

use super::session::Session;
use crate::base::model::Reply;
use crate::base::model::text::clip;
use crate::base::sys::desktop;
use crate::project::secrets::Mask;

/// More than a notification bubble shows.
const BODY_LIMIT: usize = 400;

/// The reply holds at most a terminal sequence.
pub fn tell(session: &Session, message: &str) -> Reply {
    let project = &session.project;
    let dir = &session.dir();
    if project.config_for(dir).is_ok_and(|config| !config.notify.enabled) {
        return Reply::default();
    }
    let folder = project.root.file_name().unwrap_or_default().to_string_lossy();
    let title = format!("editgate in {}", without_controls(&folder));
    let body = without_controls(&Mask::around(project, [dir.as_path()]).apply(message));
    let body = if body.is_empty() { "The agent is waiting for you" } else { &body };
    let body = clip(body, BODY_LIMIT);

    let is_shown = desktop::notify(&title, &body, session.deadline);
    let terminal_sequence = (!is_shown).then(|| terminal_sequence(&title, &body));
    Reply { terminal_sequence, ..Reply::default() }
}

fn without_controls(text: &str) -> String {
    let words = text.split(|c: char| c.is_control() || c.is_whitespace());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The notification that this terminal understands, and a bell for one that understands none.
fn terminal_sequence(title: &str, body: &str) -> String {
    let variables = ["TERM", "TERM_PROGRAM"].map(|name| std::env::var(name).unwrap_or_default());
    let terminal = variables.join(" ").to_lowercase();
    let command = if terminal.contains("kitty") {
        format!("99;;{title}: {body}")
    } else if ["rxvt", "foot", "warp"].iter().any(|name| terminal.contains(name)) {
        format!("777;notify;{};{}", title.replace(';', ","), body.replace(';', ","))
    } else {
        format!("9;{title}: {body}")
    };
    format!("\x1b]{command}\x07\x07")
}
