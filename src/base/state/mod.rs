//! What editgate remembers between runs. It lives outside the work tree and is private to the user.
//! Whatever cannot be read counts as absent, which only ever leads to more checking.

mod any_path;
mod large;
pub mod log;
pub mod outdated;
pub mod prune;
pub mod scratch;
pub mod texts;
pub mod trust;
pub mod work_tree;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use etcetera::BaseStrategy;
use serde::{Serialize, de::DeserializeOwned};

use super::model::Deadline;
use super::sys::{fs, lock};
pub use any_path::AnyPath;
pub use large::Large;

/// An update takes well under a millisecond.
const WAIT_FOR_A_RECORD: Duration = Duration::from_secs(5);

/// The folder for all state.
pub fn dir() -> &'static Path {
    static DIR: LazyLock<PathBuf> = LazyLock::new(|| {
        if let Some(dir) = std::env::var_os("EDITGATE_STATE_DIR").filter(|dir| !dir.is_empty()) {
            return std::path::absolute(&dir).unwrap_or_else(|_| dir.into());
        }
        let base = etcetera::choose_base_strategy()
            .map(|base| base.state_dir().unwrap_or_else(|| base.cache_dir()));
        base.unwrap_or_else(|_| std::env::temp_dir()).join("editgate")
    });
    &DIR
}

/// A folder for one kind of state that can be rebuilt. Its entries are pruned by age and size, and
/// the version in its path keeps different formats apart.
pub fn area(name: &str) -> PathBuf {
    dir().join("v1").join(name)
}

/// The state folder as seen from `root`, if it lies inside, as it may in a container.
pub fn inside(root: &Path) -> Option<PathBuf> {
    fs::resolve(dir()).strip_prefix(root).ok().map(Path::to_owned)
}

/// The lock file for a subject, such as a file's path.
pub fn lock_path<Part: AsRef<[u8]>>(subject: impl IntoIterator<Item = Part>) -> PathBuf {
    area("locks").join(fs::digest(subject))
}

/// False for a file that is missing, or dated in the future.
fn is_younger(path: &Path, limit: Duration) -> bool {
    let modified = path.metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < limit))
}

pub fn load<Record: DeserializeOwned>(path: &Path) -> Option<Record> {
    serde_json::from_slice(&fs::read_bounded(path, 256 << 20).ok()?).ok()
}

/// The records in a folder. A hidden file is the copy of a write that is under way, or was killed.
pub fn load_all<Record: DeserializeOwned>(dir: &Path) -> Vec<Record> {
    let is_hidden =
        |path: &Path| path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
    fs::children(dir).filter(|path| !is_hidden(path)).filter_map(|path| load(&path)).collect()
}

pub fn save(path: &Path, record: &impl Serialize) -> std::io::Result<()> {
    fs::write_transient(path, &serde_json::to_vec(record)?)
}

/// The only way to change a record that several processes share. One that is absent starts as its
/// default, and one that ends as its default is removed.
pub fn update<Record: Default + Serialize + DeserializeOwned, Answer>(
    path: &Path,
    change: impl FnOnce(&mut Record) -> Answer,
) -> std::io::Result<Answer> {
    let lock = lock::acquire(
        &lock_path([fs::path_bytes(path.parent().unwrap_or(path))]),
        Deadline::after(WAIT_FOR_A_RECORD),
    );
    let _lock = lock.ok_or(std::io::ErrorKind::TimedOut)?;
    let before = std::fs::read(path).unwrap_or_default();
    let mut record = serde_json::from_slice(&before).unwrap_or_default();
    let answer = change(&mut record);
    let write = || match serde_json::to_vec(&record)? {
        after if after == before => Ok(()),
        after if after == serde_json::to_vec(&Record::default())? => {
            fs::remove(path);
            Ok(())
        }
        after => fs::write_transient(path, &after),
    };
    // What the record said before must not stand in for what it could not be made to say.
    write().inspect_err(|_| fs::remove(path)).map(|()| answer)
}
