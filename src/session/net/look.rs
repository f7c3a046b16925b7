//! Looks whether the watched work is still there. Git is asked only about work that has left its file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::content::{content, index_has, may_hold_secrets};
use super::loss::{self, Loss};
use super::search::Search;
use super::survival::{MOST_OF_IT, are_alike};
use super::watch::{FOLDERS, Place, Versions, Watch, Watched};
use crate::base::model::Deadline;
use crate::base::state::{self, AnyPath, texts};
use crate::base::sys::fs;
use crate::base::sys::git::blob_id;
use crate::project::source::{SIZE_LIMIT, generated_mark};
use crate::session::conversation::Conversation;
use crate::session::unseen::written_paths;

/// Less than other hooks wait for the record.
const TIME_LIMIT: Duration = Duration::from_secs(4);
const TIME_LIMIT_AT_STOP: Duration = Duration::from_secs(30);
/// Of the paths that a command names, this many are tried as the place that work has moved to.
const NAMED_TRIED: usize = 50;

/// What is known of the call that has just ended. All paths are resolved.
#[derive(Clone, Copy, Default)]
pub struct Clues<'a> {
    /// The files and folders that it names.
    pub named: &'a [PathBuf],
    /// The files that it has only edited, so that whatever they now hold was meant.
    pub edited: &'a [PathBuf],
    /// There is time for every file.
    pub is_stop: bool,
}

/// The losses that nobody has been told of. They are kept for `restore`.
pub fn notice(conversation: &Conversation, clues: Clues, deadline: Deadline) -> Vec<Loss> {
    let (folders, mut losses) = (&FOLDERS[..=usize::from(clues.is_stop)], Vec::new());
    let limit = if clues.is_stop { TIME_LIMIT_AT_STOP } else { TIME_LIMIT };
    for (record, watch) in Watch::all(conversation, folders) {
        let is_put_off = watch.waits_for_stop && !clues.is_stop;
        if is_put_off || !watch.files.iter().any(|file| file.has_changed(&watch.root)) {
            continue;
        }
        let _ = state::update(&record, |watch: &mut Watch| {
            let mut found = watch.look(clues, deadline.within(limit));
            if !found.is_empty() {
                let others = own_work_of_others(conversation, &watch.root);
                found.retain(|loss| !others.contains(&loss.path.0));
                losses.extend(loss::keep_new(&watch.root, found));
            }
        });
    }
    losses
}

/// What another conversation was writing looked like the person's work at this one's prompt.
fn own_work_of_others(conversation: &Conversation, root: &Path) -> Vec<PathBuf> {
    let of = |other: Conversation| {
        let (watch, paths) = (Watch::of(&other, root), written_paths(&other.journal(), root));
        let paths = paths.into_iter().map(|path| root.join(path));
        Vec::from_iter(paths.filter(|path| watch.as_ref().is_some_and(|it| !it.may_cover(path))))
    };
    conversation.others().flat_map(of).collect()
}

/// Follows edits of the files at these resolved paths, so that their changes are not taken for a
/// later command's doing.
pub fn note_edits(conversation: &Conversation, paths: &BTreeSet<PathBuf>) {
    let edited = |file: &Watched, root: &Path| {
        let home = (file.place == Place::Nowhere).then(|| root.join(&*file.path));
        file.file(root)
            .or(home)
            .filter(|path| paths.contains(path) && path.symlink_metadata().is_ok())
    };
    for (record, watch) in Watch::all(conversation, &FOLDERS[..1]) {
        if watch.files.iter().any(|file| edited(file, &watch.root).is_some()) {
            let _ = state::update(&record, |watch: &mut Watch| {
                for file in &mut watch.files {
                    match edited(file, &watch.root) {
                        // It may have been put back.
                        Some(_) if file.place == Place::Nowhere => {
                            file.find_without_git(&watch.root, Clues::default());
                        }
                        Some(path) => file.follow(&watch.root, content(&path).as_deref()),
                        None => {}
                    }
                }
                watch.note_texts();
            });
        }
    }
}

impl Watch {
    /// Brings each file's place up to date, and returns the work that was not found.
    pub(super) fn look(&mut self, clues: Clues, deadline: Deadline) -> Vec<Loss> {
        let (root, mut missing) = (self.root.clone(), Vec::new());
        let mut has_new_texts = false;
        for (at, file) in self.files.iter_mut().enumerate() {
            if file.has_changed(&root) && !deadline.has_passed() {
                let earlier = file.latest.clone();
                missing.extend((!file.find_without_git(&root, clues)).then_some(at));
                has_new_texts |= file.latest != earlier;
            }
        }
        if has_new_texts {
            self.note_texts();
        }
        let wanted = Vec::from_iter(missing.iter().map(|at| &self.files[*at]));
        let search = (!wanted.is_empty()).then(|| Search::new(self, &wanted, deadline).ok());
        // Where git gives no answer, nothing is known to be lost, and Stop asks again.
        self.waits_for_stop = matches!(search, Some(None));
        let Some(search) = search.flatten() else { return Vec::new() };
        let mut losses = Vec::new();
        for at in missing {
            let place = search.place_of(&self.files[at]);
            if place == Place::Nowhere && !self.files[at].is_made_by_a_program() {
                losses.push(Loss::of(self, &self.files[at]));
            }
            self.files[at].settle(&root, place);
        }
        losses
    }
}

impl Watched {
    /// The file that the work was last seen in.
    fn file(&self, root: &Path) -> Option<PathBuf> {
        match &self.place {
            _ if self.is_dispensable => None,
            Place::Home => Some(root.join(&*self.path)),
            Place::Moved(to) => Some(to.0.clone()),
            _ => None,
        }
    }

    /// A generator can make its file again, and git its conflict.
    fn is_made_by_a_program(&self) -> bool {
        let text = self.text.as_deref().and_then(texts::get).map(|it| fs::decode(&it));
        text.is_some_and(|text| {
            let has_marker = |marker: &str| text.lines().any(|line| line.starts_with(marker));
            generated_mark(&text).is_some() || has_marker("<<<<<<< ") && has_marker(">>>>>>> ")
        })
    }

    /// The work is now what an edit has made of it.
    fn follow(&mut self, root: &Path, now: Option<&[u8]>) {
        if let Some((now, versions)) = now.zip(self.versions()) {
            self.is_edited_away = !versions.first_outlasts(now);
            self.is_dispensable =
                !versions.outlast(now) && (now.is_empty() || are_alike(&versions.base, now));
            let is_work = !are_alike(&versions.base, now) && !may_hold_secrets(&self.path);
            self.latest = is_work.then(|| texts::put(now)).flatten();
        }
        self.settle(root, self.place.clone());
    }

    /// False if only git can tell where the work is.
    fn find_without_git(&mut self, root: &Path, clues: Clues) -> bool {
        let (home, versions) = (root.join(&*self.path), self.versions());
        if let Some(file) = self.file(root)
            && let Some(size) =
                file.symlink_metadata().ok().filter(|it| !it.is_dir()).map(|it| it.len())
        {
            let now = content(&file);
            let is_there = match now.as_ref().zip(versions.as_ref()) {
                Some((now, versions)) => {
                    size > 0 && clues.edited.contains(&file) || versions.outlast(now)
                }
                None => size > 0 && Some(size) != self.base_size,
            };
            if is_there {
                self.size = if versions.is_none() { size } else { self.size };
                self.follow(root, now.as_deref());
                return true;
            }
        }
        if self.is_still_staged(&home) {
            self.settle(root, self.place.clone());
            return true;
        }
        let works = versions.as_ref().map(Versions::works);
        let is_as_large = |size: u64| size == self.size || size.min(self.size) > SIZE_LIMIT;
        let holds = |path: &PathBuf| match &works {
            Some(works) => {
                content(path).is_some_and(|it| works.iter().any(|work| work.is_in(&it, MOST_OF_IT)))
            }
            None => {
                *path != home
                    && path.metadata().is_ok_and(|it| it.is_file() && is_as_large(it.len()))
            }
        };
        // A file is moved by itself, into a folder, or with a folder that holds it.
        let parts = Vec::from_iter(self.path.iter());
        let ends = Vec::from_iter((0..parts.len()).map(|at| PathBuf::from_iter(&parts[at..])));
        let named = clues.named.iter().take(NAMED_TRIED).flat_map(|path| match path.is_dir() {
            true => ends.iter().map(|end| path.join(end)).collect(),
            false => vec![path.clone()],
        });
        let place = match [home.clone()].into_iter().chain(named).find(holds) {
            Some(path) if path == home => Place::Home,
            Some(path) => Place::Moved(AnyPath(path)),
            None if self.place == Place::Nowhere => Place::Nowhere,
            None => return false,
        };
        self.settle(root, place);
        true
    }

    fn is_still_staged(&mut self, home: &Path) -> bool {
        let (Some(staged), Place::Index(files)) = (&self.staged, &self.place) else { return false };
        let index = std::fs::read(&*files[0]).unwrap_or_default();
        let has = |id: &str| index_has(&index, id);
        let later =
            content(home).map(|it| blob_id(&it)).filter(|id| Some(id) != self.base.as_ref());
        has(&staged.id) || {
            self.is_dispensable = staged.is_outdated && later.is_some_and(|id| has(&id));
            self.is_dispensable
        }
    }
}
