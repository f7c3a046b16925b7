//! Recognises changes that weaken a check. What it knows of languages and tools is in the catalogue.

mod changes;
mod edit;
mod found;
mod names;
mod settings;
mod source;

pub use changes::{in_failing_tests, in_files, loses_tests};
pub use edit::{edited, in_edit};
pub use found::Weakened;
pub use names::{CONFIG_NAMES, is_test_file};
pub use settings::is_known as holds_settings;
