//! Remembers that a tool had nothing to say about a text.

mod context;
mod settings;
mod store;

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

pub use context::context;
use store::Shard;

use super::invoke::{self, Task};
use super::worker;
use crate::model::Deadline;
use crate::plan::Tool;
use crate::sys::fs::{self, path_bytes};

static DISABLED: AtomicBool = AtomicBool::new(false);

/// One tool's run on one text.
pub struct Entry<'a> {
    tool: &'a Tool,
    shard: Shard,
    key: String,
}

impl<'a> Entry<'a> {
    /// `None` if the result depends on something that the key cannot hold.
    pub fn of(tool: &'a Tool, file: &Path, text: &str, task: Task) -> Option<Self> {
        let context = if worker::vouches_for(tool) { String::new() } else { context(tool, file)? };
        let arguments = invoke::arguments(tool, file, task);
        let text = fingerprint(text).to_le_bytes();
        let parts = [context.as_bytes(), tool.name.as_bytes(), &text]
            .into_iter()
            .chain([file, &tool.dir].map(path_bytes))
            .chain(arguments.iter().map(|argument| argument.as_encoded_bytes()));
        Some(Self { tool, shard: Shard::of(&tool.root, file), key: fs::digest(parts) })
    }

    pub fn is_clean(&self, deadline: Deadline) -> bool {
        let is_honoured = |voucher: String| {
            !worker::vouches_for(self.tool) || worker::honours(self.tool, &voucher, deadline)
        };
        !DISABLED.load(Ordering::Relaxed) && self.shard.get(&self.key).is_some_and(is_honoured)
    }

    /// `voucher` is the one that came with the result, if a worker gave it.
    pub fn mark_clean(&self, voucher: Option<&str>) {
        if voucher.is_some() || !worker::vouches_for(self.tool) {
            self.shard.put(&self.key, voucher.unwrap_or_default());
        }
    }
}

/// Only ever tells apart texts of one file, for which 64 bits are plenty. It may differ between
/// builds of editgate, which only empties the cache.
pub fn fingerprint(bytes: impl AsRef<[u8]>) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes.as_ref());
    hasher.finish()
}

/// For `--no-cache`: nothing is taken from earlier runs for the rest of this one.
pub fn disable() {
    DISABLED.store(true, Ordering::Relaxed);
}
