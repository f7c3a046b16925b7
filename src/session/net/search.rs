//! Searches the work tree, the index, the stashes and the commits for work that has left its file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::content::{Blob, RawChange, blobs, content};
use super::keep::staged_files;
use super::survival::MOST_OF_IT;
use super::watch::{Place, Versions, Watch, Watched};
use crate::base::model::{Deadline, Moment};
use crate::base::state::AnyPath;
use crate::base::sys::git::{Git, WorkTree, records};
use crate::git::tree::Snapshot;
use crate::project::Project;
use crate::session::commands::{FILE_CLOCK_TICK, changed_at};

const NEWEST_COMMITS: &str = "--max-count=200";
/// How many files of another name are compared with work that may have moved and changed. One that
/// has only moved is always found.
const RENAMES_TRIED: usize = 100;
const COMPARISONS: usize = 2_000;

/// A version of a file that may hold the work.
struct Candidate {
    /// Relative.
    path: PathBuf,
    id: Option<String>,
    blob: Option<Blob>,
    place: Place,
    /// It was made after the prompt, and so may hold the work in an edited form.
    is_recent: bool,
    may_be_renamed: bool,
}

pub(super) struct Search {
    root: PathBuf,
    /// The work tree's come first, then those of commits, stashes and the index.
    candidates: Vec<Candidate>,
    by_id: BTreeMap<String, usize>,
    by_path: BTreeMap<PathBuf, Vec<usize>>,
    renames: Vec<usize>,
}

impl Search {
    pub fn new(watch: &Watch, wanted: &[&Watched], deadline: Deadline) -> Result<Self> {
        let root = watch.root.0.clone();
        let since = wanted.iter().map(|file| file.prompt).min().unwrap_or(watch.at);
        let mut candidates = in_work_tree(watch, since, deadline)?;
        let tree = WorkTree::at(&root);
        let repository = watch.repository.as_ref().filter(|dir| dir.is_dir());
        let dir = if tree.is_some() { Some(&*root) } else { repository.map(|it| &**it) };
        let git = dir.map(|dir| Git::new(dir, deadline));
        if let Some((git, repository)) = git.zip(repository) {
            candidates.extend(in_commits(git, repository, tree.as_ref(), watch, since)?);
        }
        if let Some(tree) = &tree {
            let place = Place::Index(vec![AnyPath(tree.own_dir.join("index"))]);
            let staged = staged_files(&root, deadline).into_iter();
            candidates.extend(staged.map(|change| Candidate::in_git(change, place.clone(), false)));
        }

        let paths = BTreeSet::from_iter(wanted.iter().map(|file| &*file.path));
        let (mut by_id, mut by_path) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        let mut renames = Vec::new();
        for (at, candidate) in candidates.iter().enumerate() {
            if let Some(id) = &candidate.id {
                by_id.entry(id.clone()).or_insert(at);
            }
            if paths.contains(&*candidate.path) {
                by_path.entry(candidate.path.clone()).or_default().push(at);
            } else if candidate.may_be_renamed {
                renames.push(at);
            }
        }
        let names = BTreeSet::from_iter(paths.iter().map(|path| path.file_name()));
        renames.sort_by_key(|at| !names.contains(&candidates[*at].path.file_name()));
        renames.truncate(RENAMES_TRIED.min(COMPARISONS / wanted.len()));

        let compared = by_path.values().flatten().chain(&renames).copied();
        let (files, objects): (Vec<_>, Vec<_>) =
            compared.partition(|at| matches!(candidates[*at].place, Place::Home | Place::Moved(_)));
        for at in files {
            let file = root.join(&candidates[at].path);
            let size = file.symlink_metadata().map(|it| it.len());
            candidates[at].blob = size.ok().map(|size| Blob { size, bytes: content(&file) });
        }
        let ids =
            objects.iter().map(|at| candidates[*at].id.clone().unwrap_or_default().into_bytes());
        let found = git.map(|git| blobs(git, &Vec::from_iter(ids), true)).transpose()?;
        for (at, blob) in objects.into_iter().zip(found.unwrap_or_default()) {
            candidates[at].blob = blob;
        }
        Ok(Self { root, candidates, by_id, by_path, renames })
    }

    pub fn place_of(&self, file: &Watched) -> Place {
        let ids = [&file.text, &file.latest, &file.staged.as_ref().map(|it| it.id.clone())];
        let same = ids.into_iter().flatten().filter_map(|id| self.by_id.get(id)).min();
        let alike = || {
            let versions = file.versions();
            let works = versions.as_ref().map(Versions::works);
            let holds = |at: &&usize| {
                let candidate = &self.candidates[**at];
                let Some(Blob { size, bytes }) = &candidate.blob else { return false };
                let percent = if candidate.is_recent { MOST_OF_IT } else { 100 };
                let is_pointer = bytes.as_ref().is_some_and(|it| {
                    it.starts_with(b"version https://git-lfs.")
                        && it.ends_with(format!("\nsize {}\n", file.size).as_bytes())
                });
                is_pointer
                    || match works.as_ref().zip(bytes.as_ref()) {
                        Some((works, bytes)) => works.iter().any(|it| it.is_in(bytes, percent)),
                        // Without its text, work that is still uncommitted counts as edited.
                        None if candidate.place == Place::Home && candidate.path == *file.path => {
                            *size > 0
                        }
                        None => works.is_none() && *size == file.size,
                    }
            };
            self.by_path.get(&*file.path).into_iter().flatten().chain(&self.renames).find(holds)
        };
        match same.or_else(alike).map(|at| &self.candidates[*at]) {
            Some(found) if found.place == Place::Home && found.path != *file.path => {
                Place::Moved(AnyPath(self.root.join(&found.path)))
            }
            Some(found) => found.place.clone(),
            None => Place::Nowhere,
        }
    }
}

impl Candidate {
    fn in_git(change: RawChange, place: Place, is_recent: bool) -> Self {
        let RawChange { path, id, is_new, .. } = change;
        Self {
            path,
            id: Some(id),
            blob: None,
            place,
            is_recent,
            may_be_renamed: is_recent && is_new,
        }
    }
}

fn in_work_tree(watch: &Watch, since: Moment, deadline: Deadline) -> Result<Vec<Candidate>> {
    let project = Project::around(&watch.root);
    if project.root != *watch.root || !project.root.is_dir() {
        return Ok(Vec::new());
    }
    let watched = BTreeSet::from_iter(watch.files.iter().map(|file| &*file.path));
    let candidate = |(path, identity): (PathBuf, Option<String>)| {
        let id = identity?.rsplit(' ').next().map(str::to_owned);
        let is_recent = changed_at(&project.root.join(&path)) >= Some(since.less(FILE_CLOCK_TICK));
        // A folder that moves leaves the times of its files as they were.
        let may_be_renamed = is_recent || !watched.contains(&*path);
        Some(Candidate { path, id, blob: None, place: Place::Home, is_recent, may_be_renamed })
    };
    Ok(Snapshot::take(&project, deadline)?.dirty.into_iter().filter_map(candidate).collect())
}

/// What the newest commits and stashes changed, of those that `HEAD` lacked at the prompt.
fn in_commits(
    git: Git,
    repository: &Path,
    tree: Option<&WorkTree>,
    watch: &Watch,
    since: Moment,
) -> Result<Vec<Candidate>> {
    let log = ["log", "--no-show-signature", "--ignore-missing"];
    let list = ["--walk-reflogs", "--format=%H", "--max-count=50", "refs/stash", "--"];
    let stashes = git.text(log.iter().chain(&list))?;
    let options =
        ["--format=%x00%ct %S", "--root", "--diff-merges=first-parent", NEWEST_COMMITS, "--all"];
    let not = watch.head.as_ref().map(|head| format!("^{head}"));
    let revisions = stashes.lines().chain(not.as_deref()).chain(["--"]);
    let output =
        git.bytes(log.into_iter().chain(options).chain(RawChange::OPTIONS).chain(revisions))?;

    let (mut candidates, mut place, mut is_recent) = (Vec::new(), Place::Nowhere, false);
    let mut records = records(&output);
    while let Some(record) = records.next().map(<[u8]>::trim_ascii_start) {
        if record.starts_with(b":") {
            let change = records.next().and_then(|path| RawChange::parse(record, path));
            candidates.extend(change.map(|it| Candidate::in_git(it, place.clone(), is_recent)));
        } else if let Some((time, source)) = String::from_utf8_lossy(record).split_once(' ') {
            let made = Moment::default().plus(Duration::from_secs(time.parse().unwrap_or(0)));
            is_recent = made.plus(Duration::from_secs(1)) >= since;
            let is_stash = source == "refs/stash" || stashes.contains(source);
            let holder = match tree {
                _ if is_stash => repository.join("logs/refs/stash"),
                Some(tree) if source == "HEAD" => tree.own_dir.join("HEAD"),
                _ => repository.join(source),
            };
            let tables = ["packed-refs", "reftable/tables.list"].map(|name| repository.join(name));
            let files = [holder].into_iter().chain(tables).map(AnyPath).collect();
            place = if is_stash { Place::Stash(files) } else { Place::Commit(files) };
        }
    }
    Ok(candidates)
}
