//! Keeps workers for the length of a command over many files.

use super::{batch, registry};

/// Held while a command works through many files, so that Node does not start once for each even
/// where workers are off. Dropping it ends the workers that must not outlive the command.
///
/// Each worker looks for changed configuration once while it is held, as one command line would.
pub struct Bulk {
    began: bool,
}

impl Bulk {
    pub fn begin(files: usize) -> Self {
        Self { began: batch::begin(files) }
    }

    pub fn is_held() -> bool {
        batch::is_under_way()
    }
}

impl Drop for Bulk {
    fn drop(&mut self) {
        if self.began {
            batch::end();
            if !batch::workers_may_stay() {
                registry::stop_own();
            }
        }
    }
}
