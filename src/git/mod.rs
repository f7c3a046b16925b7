//! A repository's content: snapshots of a work tree, what changed between two, and separate checkouts.

pub mod checkout;
pub mod hooks;
pub mod tree;
