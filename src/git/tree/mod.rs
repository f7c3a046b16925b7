//! What a work tree holds, and what changed in it.

mod changes;
pub mod ignored;
pub mod push;
mod snapshot;
mod stamps;
mod texts;
pub mod walk;

pub use changes::Changes;
pub use snapshot::{Files, Fingerprint, Snapshot};
pub use stamps::Stamps;
