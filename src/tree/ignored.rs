//! Notes what agents write to files that git ignores, which no snapshot would show.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::model::Deadline;
use crate::state::{self, journal::Moment};
use crate::sys::fs::{self, path_bytes, path_from_bytes};
use crate::sys::git::{self, Git};

/// Output that a command was told to leave in a file is no input to anything.
const OUTPUT_EXTENSIONS: [&str; 4] = ["log", "out", "pid", "tmp"];

/// When each file had last changed as it was noted, by relative path.
type Noted = BTreeMap<PathBuf, Option<Moment>>;

/// Notes and returns those of these relative paths that git ignores.
pub fn note(root: &Path, mut written: BTreeSet<PathBuf>, deadline: Deadline) -> BTreeSet<PathBuf> {
    written.retain(|path| {
        !path.extension().is_some_and(|own| OUTPUT_EXTENSIONS.iter().any(|other| own == *other))
    });
    if written.is_empty() {
        return written;
    }
    let git = Git::new(root, deadline);
    let input = written.iter().flat_map(|path| [b"./", path_bytes(path), b"\0"].concat());
    let job = git.job().args(["check-ignore", "-z", "--stdin"]).stdin(Vec::from_iter(input));
    // Its exit code is not 0 if it finds none, or meets a path in a submodule.
    let listed = job.run(deadline).map(|output| output.stdout.bytes).unwrap_or_default();
    let listed = git::records(&listed).filter_map(|path| path.strip_prefix(b"./"));
    let ignored: BTreeSet<_> = listed.map(path_from_bytes).collect();

    let earlier: Noted = state::load(&record(root)).unwrap_or_default();
    let changed = |path: &Path| root.join(path).metadata().ok().as_ref().map(Moment::of_change);
    let mut noted = earlier.clone();
    noted.extend(ignored.iter().map(|path| (path.clone(), changed(path))));
    if noted != earlier {
        let _ = state::save(&record(root), &noted);
    }
    ignored
}

/// Differs after each noted write, so that no verdict from before it holds.
pub fn version(root: &Path) -> Option<String> {
    std::fs::read(record(root)).ok().map(|bytes| fs::digest([bytes]))
}

fn record(root: &Path) -> PathBuf {
    state::of_work_tree(root).join("ignored")
}
