//! Finds the changes to files that git ignores, which no snapshot would show by itself.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use super::walk;
use crate::base::model::{Deadline, Moment};
use crate::base::state::work_tree::WorkTreeRecord;
use crate::base::state::{self, Large};
use crate::base::sys::fs::{self, path_bytes, path_from_bytes};
use crate::base::sys::git::{self, Git, WorkTree};
use crate::project::catalog::Leftover;
use crate::project::environment::python;

/// Output that a command was told to leave in a file is no input to anything.
const OUTPUT_EXTENSIONS: [&str; 4] = ["log", "out", "pid", "tmp"];

/// A larger folder of data or of output is searched only in part.
const ENTRIES_SEARCHED: usize = 20_000;
/// Past this many changes in one ignored folder, the folder stands for the rest.
const NOTED_IN_A_FOLDER: usize = 50;

/// The ignored files that agents may have changed, by relative path, with the time of each change.
/// A deleted one has none.
pub type Changed = BTreeMap<PathBuf, Option<Moment>>;

/// Those of these relative paths that git ignores.
pub fn named(root: &Path, mut written: BTreeSet<PathBuf>, deadline: Deadline) -> Changed {
    written.retain(|path| !is_output(path));
    // Git refuses to go on at the first path in a submodule, so each repository is asked apart.
    let mut by_repository = BTreeMap::<_, Vec<_>>::new();
    for path in written.iter().map(|path| root.join(path)) {
        let tree = path.parent().and_then(WorkTree::containing);
        by_repository.entry(tree.map_or(root.to_owned(), |it| it.root)).or_default().push(path);
    }
    let found = by_repository.iter().flat_map(|(top, paths)| among(top, paths, deadline));
    found
        .filter_map(|path| Some((path.strip_prefix(root).ok()?.to_owned(), Moment::of_file(&path))))
        .collect()
}

/// The ignored files that last changed at a moment that `is_during` a command. Installed packages
/// and caches are left out, and so are those of other work trees.
pub fn changed_while(
    root: &Path,
    is_during: impl Fn(Moment) -> bool,
    deadline: Deadline,
) -> Changed {
    let list = "ls-files -z --others --ignored --exclude-standard --directory";
    let listing = Git::new(root, deadline).bytes(list.split(' ')).unwrap_or_default();
    let (mut changed, mut entries_left) = (Changed::new(), ENTRIES_SEARCHED);
    let own_state = fs::resolve(state::dir());
    for top in git::records(&listing).map(|path| PathBuf::from_iter(&path_from_bytes(path))) {
        let (mut waiting, mut found) = (VecDeque::from([root.join(&top)]), Vec::new());
        while let Some(path) = waiting.pop_front() {
            let Ok(entry) = path.symlink_metadata() else { continue };
            let is_apart =
                || path == own_state || path.join(".git").exists() || python::is_environment(&path);
            let name = Path::new(path.file_name().unwrap_or_default());
            if is_output(name)
                || walk::is_litter(name)
                || Leftover::is_cache(&path)
                || entry.is_dir() && is_apart()
            {
                continue;
            }
            let inside = entry.is_dir().then(|| fs::children(&path).take(entries_left));
            let before = waiting.len();
            waiting.extend(inside.into_iter().flatten());
            entries_left -= waiting.len() - before;
            // A folder's own time shows a deletion, but also any log that was written into it.
            let at = Some(Moment::of_change(&entry)).filter(|at| is_during(*at));
            found.extend(
                at.and_then(|at| Some((path.strip_prefix(root).ok()?.to_owned(), Some(at)))),
            );
        }
        let rest = found.split_off(found.len().min(NOTED_IN_A_FOLDER));
        changed.extend(found);
        changed.extend(rest.into_iter().map(|(_, at)| at).max().map(|newest| (top, newest)));
    }
    changed
}

fn is_output(path: &Path) -> bool {
    path.extension().is_some_and(|own| OUTPUT_EXTENSIONS.iter().any(|other| own == *other))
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

/// All that has been noted in a work tree. It is a part of each snapshot, so that no verdict from
/// before such a change holds.
pub fn noted(root: &Path) -> Changed {
    let unreadable = |kept: &Large| Changed::from([(format!("{kept:?}").into(), None)]);
    let kept = WorkTreeRecord::read(root).ignored_changes;
    kept.map(|kept| kept.get().unwrap_or_else(|| unreadable(&kept))).unwrap_or_default()
}
