//! What a work tree holds, what changed in it, who changed it, and which gates that makes due.

pub mod authors;
mod changes;
pub mod gates;
pub mod push;
mod snapshot;
pub mod turn;
pub mod walk;

pub use changes::Changes;
pub use snapshot::{Files, Snapshot, fingerprint};
