//! What any part of editgate may use. Nothing here knows of a project, a tool or a client.

pub mod formats;
pub mod model;
pub mod shell;
pub mod state;
pub mod sys;
