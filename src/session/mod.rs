//! What is owed in a work tree: the changes that have had no verdict, and whose work they are.
//!
//! An agent's activity opens a debt. It stays open through prompts, interruptions and other
//! conversations, until its checks pass or the person has been told that they fail.

mod arrival;
mod authors;
pub mod blocks;
pub mod commands;
pub mod conversation;
pub mod edited;
pub mod journal;
mod owed;
pub mod own_work;
pub mod pause;
mod record;
mod settings;
pub mod skipped;
pub mod turn;
pub mod witness;

pub use authors::Author;
pub use owed::{Owed, note_ignored_writes};
pub use record::{Debt, is_owed, left_by_others};
