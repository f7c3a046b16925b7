//! Which files hold secrets, which calls would expose them, and hiding their values in text.

mod exposure;
mod files;
mod mask;
mod names_only;
mod watch;

pub use files::{ENV_FILES, EXCEPTIONS, KEY_FILES, SecretFiles, unfit_to_store};
pub use mask::Mask;
pub use watch::{Exposed, Exposure, SecretWatch};
