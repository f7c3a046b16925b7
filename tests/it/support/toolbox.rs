//! The pinned sets of real tools, each installed when a test first asks for it.

use std::collections::BTreeMap;
use std::env;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;

use super::repository;

/// The folder of a set. One that cannot be installed fails the test.
pub fn toolbox(set: &str) -> PathBuf {
    // A failure is kept too, so that each later test does not wait for the same download.
    static TRIED: Mutex<BTreeMap<String, Result<(), String>>> = Mutex::new(BTreeMap::new());

    assert!(
        env::args().any(|arg| arg == "--include-ignored" || arg == "--ignored"),
        "this test uses the set `{set}`: mark it #[ignore = \"needs real tools\"], and use tests/run"
    );
    // The installer does not run on Windows, so `tests/windows` has run it.
    if cfg!(windows) {
        return dunce::canonicalize(repository(".toolbox").join(set)).expect("an installed set");
    }
    assert!(
        !is_heavy(set) || env::var_os("EDITGATE_TEST_HEAVY").is_some(),
        "the set `{set}` is heavy: begin this test's name with `heavy_`, and use tests/run --all"
    );
    let known = TRIED.lock().unwrap().get(set).cloned();
    let outcome = known.unwrap_or_else(|| {
        let _alone = lock();
        let known = TRIED.lock().unwrap().get(set).cloned();
        let outcome = known.unwrap_or_else(|| install(set));
        TRIED.lock().unwrap().insert(set.to_owned(), outcome.clone());
        outcome
    });
    if let Err(why) = outcome {
        panic!("tests/toolbox/install {set} failed:\n{why}");
    }
    dunce::canonicalize(repository(".toolbox").join(set)).unwrap()
}

pub fn is_heavy(set: &str) -> bool {
    repository(&format!("tests/toolbox/{set}/heavy")).exists()
}

/// Keeps out other threads and other runs, since the package managers cannot share their caches.
fn lock() -> File {
    fs::create_dir_all(repository(".toolbox")).unwrap();
    let file = File::create(repository(".toolbox/.lock")).unwrap();
    file.lock().unwrap();
    file
}

/// The script leaves a set alone if it is up to date.
fn install(set: &str) -> Result<(), String> {
    let mut command = Command::new("sh");
    command.args(["tests/toolbox/install", set]).current_dir(repository(""));
    let output = command.output().map_err(|error| error.to_string())?;
    if output.status.success() {
        return Ok(());
    }
    Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}
