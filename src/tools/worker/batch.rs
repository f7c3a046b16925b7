//! Whether workers may outlive this command, and what changes while it works through many files.

use std::collections::{BTreeMap, HashMap};
use std::env;
use std::ffi::OsString;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use crate::base::sys::parallel::locked;
use crate::project::catalog::WorkerKind;
use crate::tools::Tool;

/// Fewer files are as quick to run cold as through a worker that is then thrown away.
const FEWEST_FILES: usize = 3;
/// One more worker pays for its start only in a large command that the cache does not answer.
const FILES_FOR_LANES: usize = 200;
const RUNS_BEFORE_LANES: usize = 20;
const MOST_LANES: usize = 4;
/// Azure Pipelines, TeamCity and older versions of Jenkins do not set the first.
const CI_VARIABLES: [&str; 4] = ["CI", "TF_BUILD", "TEAMCITY_VERSION", "JENKINS_URL"];

static BATCH: Mutex<Option<State>> = Mutex::new(None);

type Identity = (Option<OsString>, OsString, BTreeMap<String, String>, Lane);

/// Which of a tool's workers in one folder. Edits use only the first.
pub type Lane = usize;

struct State {
    id: String,
    lanes: usize,
    runs: HashMap<OsString, usize>,
    generations: HashMap<Identity, Arc<OnceLock<Option<String>>>>,
}

/// Whether this began a batch. There is one at a time, and none for a few files.
pub fn begin(files: usize) -> bool {
    let mut batch = locked(&BATCH);
    let began = files >= FEWEST_FILES && batch.is_none();
    if began {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let lanes = if files < FILES_FOR_LANES { 1 } else { cores().min(MOST_LANES) };
        let id = fastrand::u64(..).to_string();
        *batch = Some(State { id, lanes, runs: HashMap::new(), generations: HashMap::new() });
    }
    began
}

pub fn end() {
    *locked(&BATCH) = None;
}

pub fn is_under_way() -> bool {
    locked(&BATCH).is_some()
}

pub fn workers_may_stay() -> bool {
    let is_no = |value: &str| ["0", "false"].iter().any(|no| value.eq_ignore_ascii_case(no));
    let is_set = |name| env::var(name).is_ok_and(|value| !value.is_empty() && !is_no(&value));
    let in_ci = CI_VARIABLES.into_iter().any(is_set);
    !in_ci && !env::var("EDITGATE_WORKERS").is_ok_and(|value| is_no(&value))
}

pub fn id() -> Option<String> {
    locked(&BATCH).as_ref().map(|batch| batch.id.clone())
}

/// The lane for this thread's next run. ESLint keeps to one, as each could hold a whole program.
pub fn next_lane(tool: &Tool) -> Lane {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static THREAD: usize = THREADS.fetch_add(1, Ordering::Relaxed));
    let mut batch = locked(&BATCH);
    let Some(batch) = batch.as_mut().filter(|_| tool.spec.worker == Some(WorkerKind::Prettier))
    else {
        return 0;
    };
    let runs = batch.runs.entry(tool.dir.clone().into()).or_default();
    *runs += 1;
    if *runs > RUNS_BEFORE_LANES { THREAD.with(|thread| thread % batch.lanes) } else { 0 }
}

/// Within a batch, each worker is asked for its generation only once.
pub fn generation_once(
    tool: &Tool,
    lane: Lane,
    ask: impl FnOnce() -> Option<String>,
) -> Option<String> {
    let program = tool.program.clone().map(OsString::from);
    let identity = (program, tool.dir.clone().into(), tool.spec.env.clone(), lane);
    let cell = locked(&BATCH)
        .as_mut()
        .map(|batch| Arc::clone(batch.generations.entry(identity).or_default()));
    cell.unwrap_or_default().get_or_init(ask).clone()
}
