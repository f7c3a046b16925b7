//! What each conversation has done, and what is owed for it: the changes that have had no verdict,
//! and whose work they are.
//!
//! A conversation has a journal of its tool calls, the texts of the files that it edited, and one
//! record for all else. In that record is its *debt* in each work tree: where its changes began. A
//! debt stays open through prompts, interruptions and other conversations, until its checks pass or
//! the person has been told that they fail.

mod arrival;
mod authors;
pub mod blocks;
pub mod commands;
pub mod conversation;
mod debt;
pub mod edited;
pub mod journal;
pub mod litter;
pub mod net;
mod owed;
pub mod owed_mark;
pub mod own_work;
mod settings;
pub mod turn;
pub mod unseen;

pub use authors::Author;
pub use debt::{Debt, is_owed, left_by_others};
pub use owed::Owed;
