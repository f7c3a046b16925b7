//! The net under the guards: it watches the uncommitted work that the person had at the prompt,
//! notices when that is gone, and keeps it to be put back.

mod content;
mod keep;
mod look;
mod loss;
pub mod restore;
mod search;
mod survival;
mod watch;

pub use content::{content, index_has};
pub use keep::{LIMITS, Prompted, Remembered, forget_earlier_prompt, staged_files, watch_tree};
pub use look::{Clues, note_edits, notice};
pub use loss::{Loss, Unkept};
pub use survival::Work;
pub use watch::Watch;
