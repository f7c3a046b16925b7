//! Notes what agents write to files that git ignores, which no snapshot would show.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::base::model::{Deadline, Moment};
use crate::base::state::Large;
use crate::base::state::work_tree::WorkTreeRecord;
use crate::base::sys::fs::{self, path_bytes, path_from_bytes};
use crate::base::sys::git::{self, Git, WorkTree};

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
    // Git refuses to go on at the first path in a submodule, so each repository is asked apart.
    let mut by_repository = BTreeMap::<_, Vec<_>>::new();
    for path in written.iter().map(|path| root.join(path)) {
        let tree = path.parent().and_then(WorkTree::containing);
        by_repository.entry(tree.map_or(root.to_owned(), |it| it.root)).or_default().push(path);
    }
    let found = by_repository.iter().flat_map(|(top, paths)| among(top, paths, deadline));
    let ignored: BTreeSet<_> =
        found.filter_map(|path| Some(path.strip_prefix(root).ok()?.to_owned())).collect();

    let changed = |path: &Path| root.join(path).metadata().ok().as_ref().map(Moment::of_change);
    let _ = WorkTreeRecord::update(root, |record| {
        let mut noted: Noted =
            record.unseen_changes.as_ref().and_then(Large::get).unwrap_or_default();
        noted.extend(ignored.iter().map(|path| (path.clone(), changed(path))));
        record.unseen_changes = Large::keep(&noted).filter(|_| !noted.is_empty());
    });
    ignored
}

/// Those of these absolute paths that the repository at `top` ignores.
fn among(top: &Path, paths: &[PathBuf], deadline: Deadline) -> Vec<PathBuf> {
    let paths = paths.iter().filter_map(|path| path.strip_prefix(top).ok());
    let input = paths.flat_map(|path| [b"./", path_bytes(path), b"\0"].concat());
    let job = Git::new(top, deadline).job().args(["check-ignore", "-z", "--stdin"]);
    // Its exit code is not 0 if it finds none.
    let output = job.stdin(Vec::from_iter(input)).run(deadline);
    let listed = output.map(|output| output.stdout.bytes).unwrap_or_default();
    let listed = git::records(&listed).filter_map(|path| path.strip_prefix(b"./"));
    listed.map(|path| top.join(path_from_bytes(path))).collect()
}

/// Differs after each noted write, so that no verdict from before it holds.
pub fn version(root: &Path) -> Option<String> {
    WorkTreeRecord::read(root).unseen_changes.map(|noted| fs::digest([format!("{noted:?}")]))
}
