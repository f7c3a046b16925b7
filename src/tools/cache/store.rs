//! The cache on disk: a few small files of lines for each project, so that an edit reads one.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::OpenOptions;
use std::hash::{DefaultHasher, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use crate::base::state;
use crate::base::sys::fs;
use crate::base::sys::parallel::locked;

const SHARDS: u64 = 64;
/// With all shards, room for about half a million results. Past it, the older half goes.
const SHARD_LIMIT: usize = 256 << 10;
/// Hexadecimal digits of a key that are kept.
const KEY_LENGTH: usize = 24;

type ShardValues = HashMap<String, String>;

/// The shards that this process has read. What another adds meanwhile is only missed.
static LOADED: LazyLock<Mutex<HashMap<OsString, ShardValues>>> = LazyLock::new(Mutex::default);

/// Each line is a key and then its value. The last line for a key counts.
pub struct Shard(PathBuf);

impl Shard {
    pub fn of(root: &Path, file: &Path) -> Self {
        static AREA: LazyLock<PathBuf> = LazyLock::new(|| state::area("cache"));
        let [root, file] = [root, file].map(fs::path_bytes).map(fingerprint);
        Self(AREA.join(format!("{root:016x}-{:02}", file % SHARDS)))
    }

    /// Also the key for what was last read from the file. No digest begins like it.
    pub fn for_stamp(root: &Path, file: &Path) -> (Self, String) {
        (Self::of(root, file), format!("stamp-of{:016x}", fingerprint(fs::path_bytes(file))))
    }

    pub fn get(&self, key: &str) -> Option<String> {
        let mut loaded = locked(&LOADED);
        let values = loaded.entry(self.0.clone().into()).or_insert_with(|| self.load());
        values.get(&key[..KEY_LENGTH]).cloned()
    }

    pub fn put(&self, key: &str, value: &str) {
        let key = &key[..KEY_LENGTH];
        if let Some(lines) = locked(&LOADED).get_mut(self.0.as_os_str()) {
            lines.insert(key.to_owned(), value.to_owned());
        }
        // One short append is never mixed with another process's.
        let _ = fs::open_private(&self.0, OpenOptions::new().append(true))
            .and_then(|mut file| file.write_all(format!("{key}{value}\n").as_bytes()));
    }

    fn load(&self) -> ShardValues {
        let text = fs::decode(&std::fs::read(&self.0).unwrap_or_default());
        let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
        if text.len() > SHARD_LIMIT {
            lines.drain(..lines.len().div_ceil(2));
            let _ = fs::write_private(&self.0, lines.concat().as_bytes());
        }
        let pairs =
            lines.iter().filter_map(|line| line.strip_suffix('\n')?.split_at_checked(KEY_LENGTH));
        pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
    }
}

/// Only ever tells apart texts of one file, for which 64 bits are plenty. It may differ between
/// builds of editgate, which only empties the cache.
pub fn fingerprint(bytes: impl AsRef<[u8]>) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes.as_ref());
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(number: usize) -> String {
        fs::digest([number.to_string()])
    }

    #[test]
    fn a_full_shard_keeps_its_newer_half() {
        let dir = tempfile::tempdir().unwrap();
        let shard = Shard(dir.path().join("shard"));
        let lines = (0..12_000).map(|number| format!("{}\n", &key(number)[..KEY_LENGTH]));
        std::fs::write(&shard.0, lines.collect::<String>()).unwrap();

        assert_eq!((shard.get(&key(0)), shard.get(&key(11_999))), (None, Some(String::new())));
        assert_eq!(shard.0.metadata().unwrap().len(), 6_000 * (KEY_LENGTH as u64 + 1));
    }

    #[test]
    fn damage_costs_only_the_damaged_lines() {
        let mut random = fastrand::Rng::with_seed(4);
        let dir = tempfile::tempdir().unwrap();
        for round in 0..200 {
            let shard = Shard(dir.path().join(round.to_string()));
            let noise = (0..random.usize(..300)).map(|_| random.u8(..0xfe)).chain([b'\n']);
            std::fs::write(&shard.0, noise.collect::<Vec<_>>()).unwrap();
            shard.put(&key(1), "old");
            shard.put(&key(1), "new");
            assert_eq!((shard.get(&key(1)), shard.get(&key(2))), (Some("new".to_owned()), None));
        }
    }
}
