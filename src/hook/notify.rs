//! Gets the person's attention.

use super::Session;
use crate::model::Reply;

/// The reply holds at most a terminal sequence.
pub fn tell(_: &Session, _message: &str) -> Reply {
    Reply::default()
}
