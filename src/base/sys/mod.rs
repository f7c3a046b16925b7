//! The operating system and git. Nothing here knows about configuration, tools or agents.

#[cfg(any(target_os = "linux", target_os = "macos"))]
mod attributes;
#[cfg(target_os = "linux")]
mod case;
pub mod code_page;
pub mod desktop;
pub mod fs;
pub mod git;
pub mod lock;
pub mod machine;
pub mod parallel;
pub mod paths;
pub mod process;
pub mod replace;
pub mod shutdown;
