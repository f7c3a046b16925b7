//! A conversation's tool calls since its last verdict, one line each, appended without a lock.

use std::collections::BTreeMap;
use std::fs::{File, OpenOptions};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::conversation::Conversation;
use crate::base::model::Moment;
use crate::base::sys::fs;

#[derive(Debug, Serialize, Deserialize)]
pub struct Step {
    pub at: Moment,
    pub subagent: Option<String>,
    pub act: Act,
}

/// Each `root` is a work tree that the step may have changed.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Act {
    Edit {
        root: PathBuf,
        path: PathBuf,
    },
    /// `id` pairs a command's start with its end.
    ShellStart {
        id: String,
        roots: Vec<PathBuf>,
    },
    ShellEnd(EndedCommand),
    /// A call whose effects editgate cannot see, or has not seen yet.
    Unseen {
        root: PathBuf,
    },
    /// A command of the agent's was still running at the last verdict.
    StillRunning {
        root: PathBuf,
    },
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct EndedCommand {
    pub id: String,
    pub duration: Option<Duration>,
    pub roots: Vec<PathBuf>,
    /// Whether what it wrote is the agent's own work, unlike a build's or a pull's.
    pub authors: bool,
    /// The files and folders that it names as written.
    pub named: Vec<PathBuf>,
    /// A digest of each named file that it did write, as it left it.
    pub left: BTreeMap<PathBuf, String>,
    pub in_background: bool,
    /// It left a process behind with `&`, of which no client knows.
    pub is_detached: bool,
    /// When the turn began. It started after that, if its start was not reported.
    pub not_before: Option<Moment>,
    /// The folder in which it installs or removes packages.
    pub installs_in: Option<PathBuf>,
    /// Its last step is `editgate check`, whose verdicts already cover what the earlier steps changed.
    pub ends_in_check: bool,
}

impl Act {
    pub fn roots(&self) -> &[PathBuf] {
        match self {
            Self::Edit { root, .. } | Self::Unseen { root } | Self::StillRunning { root } => {
                std::slice::from_ref(root)
            }
            Self::ShellStart { roots, .. } | Self::ShellEnd(EndedCommand { roots, .. }) => roots,
        }
    }

    /// Whether it is a call that may have changed a file.
    pub fn may_change_files(&self) -> bool {
        !self.roots().is_empty() && !matches!(self, Self::StillRunning { .. })
    }

    /// Whether it is a call that may have written the agent's own work.
    pub fn may_write_text(&self) -> bool {
        match self {
            Self::Edit { .. } | Self::Unseen { .. } => true,
            Self::ShellEnd(command) => command.authors,
            Self::ShellStart { .. } | Self::StillRunning { .. } => false,
        }
    }
}

/// The leading newline parts this entry from one that a killed run left unfinished.
fn line(subagent: Option<&String>, act: Act) -> String {
    let step = Step { at: Moment::now(), subagent: subagent.cloned(), act };
    format!("\n{}", serde_json::to_string(&step).unwrap_or_default())
}

impl Conversation {
    pub fn note(&self, subagent: Option<&String>, act: Act) {
        let _ = fs::open_private(&self.dir.join("journal"), OpenOptions::new().append(true))
            .and_then(|mut journal| journal.write_all(line(subagent, act).as_bytes()));
    }

    pub fn journal(&self) -> Vec<Step> {
        self.read_journal("journal", u64::MAX)
    }

    /// The last few hundred steps, so that a call costs no more at the end of a very long turn.
    pub fn recent_calls(&self) -> Vec<Step> {
        self.read_journal("journal", 128 << 10)
    }

    /// In bytes; `None` if there has been no call since the last verdict.
    pub fn journal_size(&self) -> Option<u64> {
        self.dir.join("journal").metadata().ok().map(|journal| journal.len())
    }

    /// The entries that the last verdict covered.
    pub fn closed_journal(&self) -> Vec<Step> {
        self.read_journal("journal.closed", u64::MAX)
    }

    /// An entry that is cut by the limit, or by a kill, is left out.
    fn read_journal(&self, name: &str, last_bytes: u64) -> Vec<Step> {
        let mut bytes = Vec::new();
        let _ = File::open(self.dir.join(name)).and_then(|mut file| {
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(last_bytes)))?;
            file.read_to_end(&mut bytes)
        });
        bytes
            .split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect()
    }

    /// Sets the journal aside, once all its calls have had their verdict. The next one starts with
    /// the work trees in which a command is still running, in one step, so that no kill loses those.
    pub fn close_journal(&self, still_running: impl Iterator<Item = PathBuf>) {
        let (journal, closed) = (self.dir.join("journal"), self.dir.join("journal.closed"));
        let next: String =
            still_running.map(|root| line(None, Act::StillRunning { root })).collect();
        if next.is_empty() {
            let _ = std::fs::rename(journal, closed);
        } else {
            let _ = std::fs::copy(&journal, closed);
            let _ = fs::write_transient(&journal, next.as_bytes());
        }
        let _ = std::fs::remove_dir_all(self.dir.join("edits"));
        let _ =
            self.update(|record| record.in_all_trees().for_each(|it| it.covered_journal = None));
    }
}
