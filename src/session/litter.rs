//! The untracked files that are nobody's work, whether or not the project ignores them.

use crate::base::shell::{listed, matches};
use crate::project::catalog::Leftover;

/// What tools leave behind and can make again.
const LITTER: &str = ".DS_Store *.egg-info *.pyc *.pyo *.o *.class *.tsbuildinfo *.log \
    *.tmp *.bak *.orig *.rej *.swp *~";

/// Folders at the top whose untracked files are output. Tracked files in them are work.
const OUTPUT: &str = "build dist out target coverage";
/// Nobody is asked before these are emptied, but people keep notes there too.
const TEMPORARY: &str = "tmp temp";

/// Whether a file or folder of this name is never anyone's work.
pub fn is_disposable(name: &str) -> bool {
    Leftover::named(name).is_some_and(|kind| kind != Leftover::LikelyCache)
        || LITTER.split(' ').any(|pattern| matches(pattern, name))
}

/// The path is from the root, here and below.
pub fn is_output(path: &str) -> bool {
    is_below(OUTPUT, path) || is_below(TEMPORARY, path)
}

pub fn is_litter(path: &str) -> bool {
    is_made_by_tools(path) || is_below(TEMPORARY, path)
}

pub fn is_made_by_tools(path: &str) -> bool {
    is_below(OUTPUT, path) || path.split('/').any(is_disposable)
}

fn is_below(folders: &str, path: &str) -> bool {
    path.split('/').next().is_some_and(|top| listed(folders, top))
}
