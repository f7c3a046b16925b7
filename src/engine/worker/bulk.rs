//! Whether workers may outlive this command, and what changes while it works through many files.

use std::collections::{BTreeMap, HashMap};
use std::env;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::registry;
use crate::plan::Tool;

/// Fewer files are as quick to run cold as through a worker that is then thrown away.
const FEWEST_FILES: usize = 3;

static BATCH: Mutex<Option<Batch>> = Mutex::new(None);

type WorkerIdentity = (Option<PathBuf>, PathBuf, BTreeMap<String, String>);

struct Batch {
    id: String,
    vouchers: HashMap<WorkerIdentity, Arc<OnceLock<Option<String>>>>,
}

/// Held while a command works through many files, so that Node does not start once for each even
/// where workers are off. Dropping it ends the workers that must not outlive the command.
///
/// Each worker looks for changed configuration once while it is held, as one command line would.
pub struct Bulk {
    began: bool,
}

impl Bulk {
    pub fn begin(files: usize) -> Self {
        let mut batch = batch();
        let began = files >= FEWEST_FILES && batch.is_none();
        if began {
            *batch = Some(Batch { id: fastrand::u64(..).to_string(), vouchers: HashMap::new() });
        }
        Self { began }
    }

    pub fn is_held() -> bool {
        batch().is_some()
    }
}

impl Drop for Bulk {
    fn drop(&mut self) {
        if self.began {
            *batch() = None;
            if !workers_may_stay() {
                registry::stop_own();
            }
        }
    }
}

pub fn workers_may_stay() -> bool {
    let is_no = |value: &str| ["0", "false"].iter().any(|no| value.eq_ignore_ascii_case(no));
    let in_ci = env::var("CI").is_ok_and(|value| !value.is_empty() && !is_no(&value));
    !in_ci && !env::var("EDITGATE_WORKERS").is_ok_and(|value| is_no(&value))
}

pub fn batch_id() -> Option<String> {
    batch().as_ref().map(|batch| batch.id.clone())
}

pub fn voucher_once(tool: &Tool, ask: impl FnOnce() -> Option<String>) -> Option<String> {
    let identity = (tool.program.clone(), tool.dir.clone(), tool.spec.env.clone());
    let cell =
        batch().as_mut().map(|batch| Arc::clone(batch.vouchers.entry(identity).or_default()));
    cell.unwrap_or_default().get_or_init(ask).clone()
}

fn batch() -> MutexGuard<'static, Option<Batch>> {
    BATCH.lock().unwrap_or_else(PoisonError::into_inner)
}
