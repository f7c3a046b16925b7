//! Which calls would expose a secret file.

mod exposure;
mod names_only;
mod watch;
