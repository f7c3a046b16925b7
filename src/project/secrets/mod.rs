//! Which files hold secrets, and hiding their values in text.

pub mod files;
pub mod kinds;
pub mod listing;
pub mod mask;

pub use files::{SecretFiles, patterns_for_client, unfit_to_store};
pub use mask::Mask;
