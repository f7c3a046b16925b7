//! The one record of a work tree, whichever conversations work in it.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Large;
use crate::base::model::{CheckId, Moment};
use crate::base::sys::fs::{digest, path_bytes};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct WorkTreeRecord {
    /// False in a record that was made after the earlier one was lost.
    pub is_whole: bool,
    /// The end of the person's pause of tools and gates.
    pub paused_until: Option<Moment>,
    /// The snapshot before the oldest change whose checks the person had left out.
    pub skipped_since: Option<Large>,
    /// What each check did when it last ran.
    pub checks: BTreeMap<CheckId, Large>,
    /// When the agent last saw each gate's runner fail.
    pub seen_failing: BTreeMap<CheckId, Moment>,
    /// For each project checker that has findings here, a file that calls for it.
    pub with_findings: BTreeMap<CheckId, PathBuf>,
    /// The ignored files that agents may have changed.
    pub ignored_changes: Option<Large>,
    /// Those of them that an agent wrote by name.
    #[serde(default)]
    pub written_and_ignored: BTreeSet<PathBuf>,
    /// The end of the last command whose changes to ignored files have been looked for.
    pub searched_until: Moment,
    /// The end of an agent's last command that installs or removes packages.
    pub last_install: Option<Moment>,
    /// Which of the kept texts are each file's, in case that is declared secret later.
    pub kept_texts: Option<Large>,
    pub was_told_of_wait: bool,
}

impl WorkTreeRecord {
    pub fn read(root: &Path) -> Self {
        super::load(&path(root)).unwrap_or_default()
    }

    pub fn update<Answer>(
        root: &Path,
        change: impl FnOnce(&mut Self) -> Answer,
    ) -> io::Result<Answer> {
        super::update(&path(root), change)
    }

    /// How much of the pause is left, if there is one.
    pub fn pause(&self) -> Option<Duration> {
        self.paused_until.map(Moment::remaining).filter(|left| !left.is_zero())
    }
}

fn path(root: &Path) -> PathBuf {
    super::area("work-trees").join(&digest([path_bytes(root)])[..20]).join("record")
}
