//! Facts about a file, for an agent that is about to edit it for the first time.

use crate::model::{Deadline, FileEdit};
use crate::plan::Project;
use crate::state::conversation::Conversation;

/// The reason to deny this call, if it is the conversation's first edit of an existing file.
pub fn first_edit<'a>(
    _: &Project,
    _: &Conversation,
    _edits: impl Iterator<Item = &'a FileEdit>,
    _: Deadline,
) -> Option<String> {
    None
}
