//! Finds the work that can be put back, and puts it back.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::content::content;
use super::look::{Clues, note_edits};
use super::loss::{self, Loss};
use super::watch::{FOLDERS, LINK, Watch};
use crate::base::model::{Deadline, Moment};
use crate::base::state::{self, scratch::Scratch};
use crate::base::sys::git::blob_id;
use crate::base::sys::{fs, shutdown};
use crate::project::Project;
use crate::project::secrets::unfit_to_store;
use crate::session::conversation::Conversation;

/// What is on record for a repository.
pub struct Restorable {
    /// By path, and for each path the newest first. The work tree's version comes before the index's.
    losses: Vec<Loss>,
    /// Every file as it was at the last prompt that found work in it.
    at_prompts: Vec<Loss>,
}

pub enum Restored {
    AlreadyThere,
    /// With the place of the text that the file held.
    Done(Option<PathBuf>),
}

impl Restorable {
    pub fn of(project: &Project) -> Self {
        let former = project.git.is_none().then(|| project.root.join(".git"));
        let repositories = [project.identity()].into_iter().chain(former.as_deref());
        let conversations = repositories.flat_map(Conversation::all);
        let mut watches = Vec::from_iter(conversations.flat_map(|it| Watch::all(&it, &FOLDERS)));
        watches.sort_by_key(|(_, watch)| std::cmp::Reverse(watch.at));
        let (mut losses, mut at_prompts) = (loss::all(), Vec::new());
        let mut newest = BTreeMap::new();
        for (_, watch) in &mut watches {
            at_prompts.extend(watch.files.iter().map(|file| Loss::of(watch, file)));
            // No hook follows a command that the person has interrupted.
            if *newest.entry(watch.root.0.clone()).or_insert(watch.at) == watch.at {
                let mut found = watch.look(Clues::default(), Deadline::never());
                found.retain(|it| {
                    it.copy().is_some() && !losses.iter().any(|known| known.is_same(it))
                });
                losses.extend(found);
            }
        }
        losses.sort_by_key(|it| (it.path.0.clone(), std::cmp::Reverse(it.prompt), it.is_staged));
        at_prompts.sort_by_key(|it| (std::cmp::Reverse(it.prompt), it.is_staged));
        let mut is_secret = unfit_to_store(project);
        losses.retain(|loss| !loss.path.starts_with(&project.root) || !is_secret(&loss.path));
        Self { losses, at_prompts }
    }

    /// The losses that have not been put back.
    pub fn open(&self) -> Vec<&Loss> {
        self.losses.iter().filter(|loss| loss.restored.is_none() && !is_there(loss)).collect()
    }

    /// The version that a resolved path gets: its last loss or, if a prompt has come since that
    /// was put back or there is none, the file as it was at the last prompt.
    pub fn version_of(&self, path: &Path) -> Option<&Loss> {
        let lost = self.losses.iter().find(|loss| *loss.path == *path);
        let mut at_prompts = self.at_prompts.iter().filter(|it| *it.path == *path).peekable();
        let last = at_prompts.peek().copied();
        // To ask for work back after an edit, the person sends a prompt, which finds it edited.
        let is_unchanged = last.is_some_and(is_there);
        let at_prompt =
            at_prompts.find(|it| it.is_edited_away && (is_unchanged || is_there(it))).or(last);
        let is_past = |loss: &&Loss| {
            loss.restored.zip(at_prompt).is_some_and(|(restored, it)| restored < it.prompt)
        };
        lost.filter(|loss| !is_past(loss)).or(at_prompt)
    }
}

fn is_there(loss: &Loss) -> bool {
    content(&loss.path).is_some_and(|now| loss.text == Ok(blob_id(&now)))
}

/// The caller then passes all that it has put back to `close`.
pub fn put_back(loss: &Loss) -> Result<Restored> {
    let path = &*loss.path;
    let bytes = loss.bytes().context("its copy in the state folder is gone or damaged")?;
    if is_there(loss) {
        return Ok(Restored::AlreadyThere);
    }
    ensure!(path.is_symlink() || !path.is_dir(), "a folder is in its place; move that first");
    let is_secret = unfit_to_store(&Project::around(&loss.root))(path);
    ensure!(!is_secret, "it is a secret file, of which no copy is kept");
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    let new = Scratch::beside(path);
    write(&new.path, &bytes, loss.mode)?;
    let _whole = shutdown::postpone();
    let present = set_aside(path).context("its present text could not be kept")?;
    std::fs::rename(&new.path, path).with_context(|| match &present {
        Some(kept) => {
            format!("it could not be written, and its present text is in {}", kept.display())
        }
        None => "it could not be written".to_owned(),
    })?;
    Ok(Restored::Done(present))
}

/// Takes these off the list. The text that each has replaced is kept, and so is no new loss.
pub fn close(project: &Project, restored: &[&Loss]) {
    let texts = BTreeMap::from_iter(restored.iter().map(|loss| (&*loss.path, &loss.text)));
    for root in BTreeSet::from_iter(restored.iter().map(|loss| &*loss.root)) {
        let _ = loss::update(root, |known| {
            let same = known.iter_mut().filter(|it| texts.get(&*it.path) == Some(&&it.text));
            same.for_each(|it| it.restored = Some(Moment::now()));
        });
    }
    let paths = texts.into_keys().map(Path::to_owned).collect();
    Conversation::all(project.identity()).for_each(|it| note_edits(&it, &paths));
}

fn write(path: &Path, bytes: &[u8], mode: u32) -> std::io::Result<()> {
    if mode == LINK {
        return fs::link(&fs::path_from_bytes(bytes), path);
    }
    let mut file = fs::open_private(path, std::fs::File::options().write(true))?;
    file.write_all(bytes)?;
    #[cfg(unix)]
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))?;
    Ok(())
}

/// Moves whatever is at the path into the state folder, and returns its place there.
fn set_aside(path: &Path) -> std::io::Result<Option<PathBuf>> {
    if path.symlink_metadata().is_err() {
        return Ok(None);
    }
    let area = state::area("replaced");
    fs::create_private_dir(&area)?;
    let kept = tempfile::Builder::new().prefix("").tempdir_in(area)?.keep();
    let kept = kept.join(path.file_name().unwrap_or_default());
    // The state folder may be on another file system.
    std::fs::rename(path, &kept).or_else(|_| match path.read_link() {
        Ok(target) => fs::link(&target, &kept),
        Err(_) => std::fs::copy(path, &kept).map(drop),
    })?;
    Ok(Some(kept))
}
