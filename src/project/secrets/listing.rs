//! Finds the files below a folder whose names say that they may be secret.
//!
//! A small project is walked whenever it is asked about. A large one is walked at each prompt and
//! before its checks, and the list is kept: an edit has no time for that.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use super::files::SecretFiles;
use super::kinds::{Kind, may_have_kind};
use crate::base::model::Deadline;
use crate::base::shell::listed;
use crate::base::state;
use crate::base::sys::fs;
use crate::project::Project;
use crate::project::catalog::Leftover;
use crate::project::config::is_configuration;

/// The sizes of walks, in entries. Opening a folder takes as long as reading this many.
const FOLDER_COST: usize = 20;
const SMALL_PROJECT: usize = 1000;
const NEAR_A_SEARCH: usize = 4000;
/// Outside git, the project may be anything, even the home folder.
const OUTSIDE_GIT: usize = 100_000;
const TIME_LIMIT: Duration = Duration::from_secs(5);

/// Other people's files, whose keys for their own tests are nobody's secret.
const FOREIGN_FOLDERS: &str = ".git vendor site-packages";
const FOREIGN_MARKS: &str = "pyvenv.cfg CACHEDIR.TAG";

/// Those of the whole project. In a large one, they may be as of the last `refresh`.
pub fn in_project(project: &Project) -> Vec<PathBuf> {
    state::load(&record(project)).unwrap_or_else(|| refresh(project))
}

/// Those of the whole project as it is now.
pub fn refresh(project: &Project) -> Vec<PathBuf> {
    let (found, size) = walk(project, &project.root, limit_in(project));
    if size <= SMALL_PROJECT || state::save(&record(project), &found).is_err() {
        fs::remove(&record(project));
    }
    found
}

/// Those in a resolved folder and below it, as it is now. A search reads far more than this walk.
pub fn below(project: &Project, dir: &Path) -> BTreeSet<PathBuf> {
    let limit = if dir.starts_with(&project.root) { limit_in(project) } else { NEAR_A_SEARCH };
    let (mut found, size) = walk(project, dir, limit);
    if size >= limit {
        if project.root.starts_with(dir) {
            found.extend(refresh(project));
        }
        let configured = SecretFiles::at(project, dir).folders;
        found.extend(configured.iter().flat_map(|it| walk(project, it, SMALL_PROJECT).0));
        if let Some(home) = std::env::home_dir().map(|home| fs::resolve(&home)) {
            found.extend(Kind::Store.patterns().map(|pattern| home.join(pattern)));
        }
    }
    found.into_iter().filter(|file| file.starts_with(dir) && file.exists()).collect()
}

fn limit_in(project: &Project) -> usize {
    if project.git.is_some() { usize::MAX } else { OUTSIDE_GIT }
}

fn record(project: &Project) -> PathBuf {
    state::area("secret-files").join(fs::digest([fs::path_bytes(&project.root)]))
}

/// The nearest folders first. Also returns the size of the walk, which ends at `limit`.
fn walk(project: &Project, start: &Path, limit: usize) -> (Vec<PathBuf>, usize) {
    let (mut found, mut size, deadline) = (Vec::new(), 0, Deadline::after(TIME_LIMIT));
    let own_state = state::inside(start).map(|inside| start.join(inside));
    let mut waiting =
        VecDeque::from([(start.to_owned(), Rc::new(SecretFiles::at(project, start)))]);
    while size < limit && !deadline.has_passed() {
        let Some((dir, mut files)) = waiting.pop_front() else { break };
        let entries = dir.read_dir().into_iter().flatten().flatten().take(limit - size);
        let entries: Vec<_> = entries
            .map(|it| (it.file_name(), it.file_type().is_ok_and(|it| it.is_dir())))
            .collect();
        size += FOLDER_COST + entries.len();
        let has =
            |is: &dyn Fn(&str) -> bool| entries.iter().any(|it| it.0.to_str().is_some_and(is));
        if dir != start && has(&|name| FOREIGN_MARKS.split(' ').any(|mark| mark == name)) {
            continue;
        }
        if has(&|name| name.ends_with(".toml") && is_configuration(Path::new(name))) {
            files = Rc::new(SecretFiles::at(project, &dir));
        }
        let is_any_name_telling = files.has_patterns() || dir.ends_with(".ssh");
        for (name, is_dir) in &entries {
            if *is_dir {
                let (path, leftover) = (dir.join(name), Leftover::named(name));
                let is_foreign = matches!(leftover, Some(Leftover::Installed | Leftover::Cache))
                    || listed(FOREIGN_FOLDERS, &name.to_string_lossy())
                    || Some(&path) == own_state.as_ref();
                waiting.extend((!is_foreign).then(|| (path, files.clone())));
            } else if is_any_name_telling || may_have_kind(name) {
                found.extend(Some(dir.join(name)).filter(|path| files.may_hold(path)));
            }
        }
    }
    (found, size)
}
