//! Reads a shell command without running it.

mod args;
mod effects;
mod expand;
mod filters;
mod find;
mod glob;
mod launchers;
mod line;
mod marks;
mod pattern;
mod powershell;
mod printed;
mod programs;
mod reach;
mod read;
mod script;
mod search;
mod skim;
mod walk;
mod word;
mod wrappers;

pub use args::{ArgList, listed, option_name, option_values};
pub use effects::{Effect, FileEffect, RSYNC_VALUED, changes, shown, submodules, trees_in_code};
pub use filters::prints_only_names;
pub use glob::{alternatives, matches};
pub use launchers::{is_assignment, launched, program_name};
pub use line::{
    Separator, SimpleCommand, TypedWord, commands, joined, quoted, split, taking_options,
};
pub use pattern::{CommandPattern, any_fits, fits, innermost, launched_with_script};
pub use programs::{GitCall, is_hooks_path};
pub use reach::{Footprint, may_write_text, only_reads, reach};
pub use read::{TIME_LIMIT, read};
pub use script::{Access, Redirect, ShellCommand, ShellScript, Unread, UnreadCause};
pub use search::Search;
pub use word::{Selection, UNKNOWN, Word, entry};
