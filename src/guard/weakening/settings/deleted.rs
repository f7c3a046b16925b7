//! The settings for a file may go when the file has gone.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use super::leaf::Leaf;
use crate::base::model::Deadline;
use crate::base::sys::fs;
use crate::base::sys::git::{Git, records};

pub const GIT_TIME: Duration = Duration::from_secs(3);
/// Each costs a call to git.
const WORDS_TRIED: usize = 20;

/// The earlier settings of `file`, without those for deleted files. `None` if it had no such.
pub fn left_of(file: &Path, before: &[Leaf], after: &[Leaf]) -> Option<Vec<Leaf>> {
    let (dir, deadline) = (file.parent()?, Deadline::after(GIT_TIME));
    let (old, new) = (words(before), words(after));
    let lost = old.difference(&new).filter(|word| !word.starts_with(['-', '!', ':']));
    let deleted: Vec<_> =
        lost.take(WORDS_TRIED).filter(|it| is_deleted(dir, it, deadline)).collect();
    let is_for_deleted = |text: &str| deleted.contains(&&bare(text));
    let without = |setting: &Leaf| {
        let is_one_of_many = !is_for_deleted(&setting.value);
        let parts =
            setting.value.split_inclusive([' ', ',', '\n']).filter(|it| !is_for_deleted(it));
        let value = String::from_iter(parts).trim_end_matches([' ', ',']).to_owned();
        // A command whose only path has gone has nothing left to check.
        let is_spent = value != setting.value
            && after.iter().all(|it| it.keys != setting.keys)
            && !value
                .split([' ', ','])
                .skip(1)
                .any(|word| dir.join(bare(word)).exists() && !word.is_empty());
        (is_one_of_many && !is_spent && !setting.keys.iter().any(|key| is_for_deleted(key)))
            .then(|| Leaf { value, ..setting.clone() })
    };
    (!deleted.is_empty()).then(|| before.iter().filter_map(without).collect())
}

fn words(settings: &[Leaf]) -> BTreeSet<&str> {
    let values = settings.iter().flat_map(|it| it.value.split([' ', ',', '\n']));
    let keys = settings.iter().flat_map(|it| &it.keys).map(String::as_str);
    values.chain(keys).map(bare).filter(|word| !word.is_empty()).collect()
}

fn bare(word: &str) -> &str {
    word.trim_matches([' ', ',', '\n', '"', '\'', '[', ']']).trim_start_matches("<rootDir>/")
}

/// Whether a path or a pattern fits files that git knows of, and none that is still there.
pub fn is_deleted(dir: &Path, word: &str, deadline: Deadline) -> bool {
    let (git, pattern) = (Git::new(dir, deadline), format!(":(glob){word}"));
    let was_there = || git.bytes(["rev-list", "-1", "HEAD", "--", &pattern]);
    let listed = || git.bytes(["ls-files", "-z", "-co", "--exclude-standard", "--", &pattern]);
    let is_there = |name: &[u8]| dir.join(fs::path_from_bytes(name)).exists();
    listed().is_ok_and(|names| {
        !records(&names).any(is_there)
            && (!names.is_empty() || was_there().is_ok_and(|it| !it.is_empty()))
    })
}
