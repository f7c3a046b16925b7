//! Remembers what a manager has said, so that an edit does not have to start it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::model::Deadline;
use crate::base::model::text::{clip, one_line, plain};
use crate::base::state;
use crate::base::sys::fs::{decode, digest, path_bytes, remove};
use crate::base::sys::lock;
use crate::base::sys::process::{Exit, Job};

const TIME_TO_ANSWER: Duration = Duration::from_secs(20);
/// Whatever mends a failure may touch nothing that is watched.
const LIFE_OF_A_FAILURE: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub enum NoAnswer {
    TimedOut,
    Failed(String),
}

impl NoAnswer {
    pub fn because(cause: impl fmt::Display) -> Self {
        Self::Failed(cause.to_string())
    }
}

impl fmt::Display for NoAnswer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TimedOut => write!(out, "no answer in {} seconds", TIME_TO_ANSWER.as_secs()),
            Self::Failed(cause) => out.write_str(cause),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct KeptAnswer<Value> {
    stamp: String,
    time: SystemTime,
    answer: Result<Value, NoAnswer>,
}

/// The answer to a question about the work tree at `root`. `ask` runs only if the question is new,
/// or its `stamp` has changed.
pub fn remembered<Value: Serialize + DeserializeOwned>(
    root: &Path,
    question: &str,
    stamp: String,
    ask: impl FnOnce() -> Result<Value, NoAnswer>,
) -> Result<Value, NoAnswer> {
    let file = folder(root).join(digest([question]));
    let known = || {
        let kept = state::load::<KeptAnswer<Value>>(&file).filter(|kept| kept.stamp == stamp)?;
        let is_recent = kept.time.elapsed().is_ok_and(|age| age < LIFE_OF_A_FAILURE);
        (kept.answer.is_ok() || is_recent).then_some(kept.answer)
    };
    if let Some(answer) = known() {
        return answer;
    }
    let lock_file = state::lock_path([path_bytes(&file)]);
    let _lock = lock::acquire(&lock_file, Deadline::after(TIME_TO_ANSWER));
    if let Some(answer) = known() {
        return answer;
    }
    let kept = KeptAnswer { answer: ask(), stamp, time: SystemTime::now() };
    let _ = state::save(&file, &kept);
    kept.answer
}

pub fn forget(root: &Path) {
    remove(&folder(root));
}

/// Changes when one of the paths does.
pub fn stamp(mut paths: Vec<PathBuf>) -> String {
    paths.sort();
    digest(paths.iter().map(|path| {
        let found = path.metadata().ok().map(|found| (found.len(), found.modified().ok()));
        format!("{path:?} {found:?}")
    }))
}

/// What a command prints, or why it failed.
pub fn output_of(job: Job) -> Result<String, NoAnswer> {
    let output = job.run(Deadline::after(TIME_TO_ANSWER)).map_err(NoAnswer::because)?;
    let said = clip(one_line(&plain(&output.stderr.text())).trim(), 400).into_owned();
    match output.exit {
        Exit::Code(0) => Ok(decode(&output.stdout.bytes)),
        Exit::TimedOut => Err(NoAnswer::TimedOut),
        _ if said.is_empty() => Err(NoAnswer::because("it failed, and gave no reason")),
        _ => Err(NoAnswer::Failed(said)),
    }
}

fn folder(root: &Path) -> PathBuf {
    state::area("managers").join(digest([path_bytes(root)]))
}
