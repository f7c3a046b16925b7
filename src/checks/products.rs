//! Tells the files that gates write at every run from those that somebody saved meanwhile.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::git::tree::Files;

/// The relative paths that were written to while checks ran.
pub type Touched = BTreeMap<PathBuf, Touch>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Touch {
    pub has_changed: bool,
    /// The file's identity afterwards.
    pub left: Option<String>,
}

/// What earlier runs show about the files.
pub struct History<'a> {
    /// The round that was void, if this one repeats it.
    pub last_round: &'a Touched,
    /// The last run of each check.
    pub last_runs: Vec<Touched>,
    pub before: &'a Files,
    pub committed: Files,
}

impl History<'_> {
    /// The touched paths that are no products.
    pub fn disturbances(&self, touched: &Touched) -> BTreeSet<PathBuf> {
        let others = touched.iter().filter(|(path, touch)| !self.is_product(path, touch));
        others.map(|(path, _)| path.clone()).collect()
    }

    fn is_product(&self, path: &PathBuf, touch: &Touch) -> bool {
        // A committed file whose content changed may be a source that the person saved.
        if touch.has_changed && self.committed.contains_key(path) {
            return false;
        }
        // So may one that has also changed since that run.
        let is_alike = |earlier: &Touch| {
            earlier.has_changed == touch.has_changed
                && self.before.get(path).is_none_or(|now| Some(now) == earlier.left.as_ref())
        };
        self.last_round.contains_key(path)
            || self.last_runs.iter().filter_map(|run| run.get(path)).any(is_alike)
    }
}
