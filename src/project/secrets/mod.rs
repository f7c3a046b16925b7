//! Which files hold secrets, and hiding their values in text.

pub mod files;
pub mod mask;

pub use files::{ENV_FILES, EXCEPTIONS, KEY_FILES, SecretFiles, unfit_to_store};
pub use mask::Mask;
