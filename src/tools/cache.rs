//! Remembers that a tool had nothing to say about a text.

mod context;
mod modules;
mod settings;
mod store;
mod text;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

pub use context::context;
use store::Shard;
pub use store::fingerprint;
pub use text::TextSummary;

use super::outcome::{Allowance, Task};
use super::{Tool, command, suppressions, worker};
use crate::base::sys::fs::{self, path_bytes};

static DISABLED: AtomicBool = AtomicBool::new(false);

/// One tool's run on one text.
pub struct CacheEntry<'a> {
    tool: &'a Tool,
    shard: Shard,
    key: String,
}

impl<'a> CacheEntry<'a> {
    /// `None` if the result depends on something that the key cannot hold.
    pub fn of(tool: &'a Tool, file: &Path, text: &str, task: Task) -> Option<Self> {
        Self::of_summary(tool, file, &TextSummary::of(text, modules::matter_to(tool)), task)
    }

    pub fn of_summary(tool: &'a Tool, file: &Path, text: &TextSummary, task: Task) -> Option<Self> {
        let context = if worker::tracks_config(tool) {
            suppressions::of_file(tool, file)
                .map(|(rules, _)| rules.to_string())
                .unwrap_or_default()
        } else {
            let context = context(tool, file)?;
            let imports = if modules::matter_to(tool) { &text.imports } else { "" };
            context.digest + &modules::found_for(imports, &context.source_folders)
        };
        let arguments = command::for_task(tool, file, task);
        let text = text.fingerprint.to_le_bytes();
        let parts = [context.as_bytes(), tool.name.as_bytes(), &text]
            .into_iter()
            .chain([file, &tool.dir].map(path_bytes))
            .chain(arguments.iter().map(|argument| argument.as_encoded_bytes()));
        Some(Self { tool, shard: Shard::of(&tool.root, file), key: fs::digest(parts) })
    }

    pub fn is_clean(&self, allowance: Allowance) -> bool {
        let is_still_good = |generation: String| {
            !worker::tracks_config(self.tool)
                || worker::is_current(self.tool, &generation, allowance)
        };
        !DISABLED.load(Ordering::Relaxed) && self.shard.get(&self.key).is_some_and(is_still_good)
    }

    /// `generation` is the one that came with the result, if a worker gave it.
    pub fn mark_clean(&self, generation: Option<&str>) {
        if generation.is_some() || !worker::tracks_config(self.tool) {
            self.shard.put(&self.key, generation.unwrap_or_default());
        }
    }
}

/// For `--no-cache`: nothing is taken from earlier runs for the rest of this one.
pub fn disable() {
    DISABLED.store(true, Ordering::Relaxed);
}
