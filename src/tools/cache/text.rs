//! What the cache needs to know of a text. A file that has not been written to is not read again.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::context::stamp;
use super::store::{Shard, fingerprint};
use super::{DISABLED, modules};
use crate::base::model::Moment;
use crate::project::source;
use crate::tools::{FilePlan, markers};

/// Two writes this close may leave the same times, since FAT counts in steps of two seconds.
const SAME_TICK: Duration = Duration::from_millis(2_100);

pub struct TextSummary {
    pub fingerprint: u64,
    /// The dotted names that it imports, if they matter to its tools, with spaces between them.
    pub(super) imports: String,
}

impl TextSummary {
    pub(super) fn of(text: &str, with_imports: bool) -> Self {
        let imports = Vec::from_iter(modules::dotted_imports(if with_imports { text } else { "" }));
        Self { fingerprint: fingerprint(text), imports: imports.join(" ") }
    }

    /// `None` for a file that needs a closer look: tools may not read it, or it may hold a conflict.
    pub fn of_file(plan: &FilePlan) -> Option<Self> {
        let (file, mut tools) = (&plan.path, plan.fixers.iter().chain(&plan.checkers));
        let (shard, key) = Shard::for_stamp(&tools.clone().next()?.root, file);
        let with_imports = tools.any(modules::matter_to);
        // Before the reading, so that a write meanwhile leaves another stamp than the stored one.
        let metadata = file.metadata().ok()?;
        let is_settled = Moment::of_change(&metadata).elapsed() > SAME_TICK;
        let version = env!("CARGO_PKG_VERSION");
        let stamp = fingerprint(format!("{version} {with_imports} {}", stamp(&metadata)));
        let stored = |line: String| {
            let (fingerprint, imports) =
                line.strip_prefix(&format!("{stamp} "))?.split_once(' ')?;
            Some(Self { fingerprint: fingerprint.parse().ok()?, imports: imports.to_owned() })
        };
        let known = shard.get(&key).filter(|_| !DISABLED.load(Ordering::Relaxed)).and_then(stored);
        known.or_else(|| {
            let text = source::read(file).ok().filter(|text| !markers::are_suspected(text))?;
            let summary = Self::of(&text, with_imports);
            if is_settled {
                shard.put(&key, &format!("{stamp} {} {}", summary.fingerprint, summary.imports));
            }
            Some(summary)
        })
    }
}
