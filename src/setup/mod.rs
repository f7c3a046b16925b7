//! Wires editgate into clients and git, and proves that wiring.

mod admit;
mod claude_extras;
mod command;
pub mod config_file;
pub mod doctor;
mod file;
mod finder;
mod handlers;
mod house_style;
mod json_text;
pub mod lfs;
mod line;
mod needs;
pub mod propose;
pub mod push_hook;
mod scope;
mod suite_advice;
mod unshared;
mod used_clients;
pub mod wiring;

pub use admit::admit;
pub use file::Rewrite;
pub use finder::{HOW_TO_INSTALL, install_command, is_installed};
pub use house_style::in_house_style;
pub use needs::WiringNeeds;
pub use scope::WiringScope;
pub use suite_advice::suite_advice;
pub use unshared::ignored_wiring;
pub use used_clients::{clients, clients_in_use};
