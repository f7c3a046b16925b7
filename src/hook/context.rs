//! What the agent is told when a conversation starts.

use super::Session;
use crate::model::Reply;

pub fn answer(_: &Session) -> Reply {
    Reply::default()
}
