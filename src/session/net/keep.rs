//! At a prompt: keeps the person's uncommitted work, and begins to watch it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::content::{Blob, RawChange, blobs, content, may_hold_secrets};
use super::loss;
use super::survival::are_alike;
use super::watch::{FOLDERS, LINK, Place, Staged, Watch, Watched};
use crate::base::model::{Deadline, Moment};
use crate::base::state::{self, AnyPath, texts};
use crate::base::sys::fs::{self, path_bytes};
use crate::base::sys::git::{Git, WorkTree, blob_id, records};
use crate::git::tree::Snapshot;
use crate::project::Project;
use crate::project::secrets::unfit_to_store;
use crate::project::source::SIZE_LIMIT;
use crate::session::conversation::Conversation;
use crate::session::litter;

/// The conversation's own files, by relative path, with their identities as it left them.
pub type Remembered = BTreeMap<PathBuf, Option<String>>;

const MOST_FILES: usize = 2_000;
const MOST_BYTES: u64 = 32 << 20;
pub const LIMITS: &str = "2 MiB for a file, and 2,000 files or 32 MiB in all";

/// What is known as the agent comes to a work tree.
#[derive(Clone, Copy)]
pub struct Prompted<'a> {
    pub conversation: &'a Conversation,
    pub text: &'a str,
    /// The files that held only this conversation's work when it last left them.
    pub own: &'a Remembered,
    pub deadline: Deadline,
}

/// Ends the watch, but for what the next prompt does not find in the work tree: work that the agent
/// has put into a stash, and work that it has edited away, which stays only to be restored.
pub fn forget_earlier_prompt(conversation: &Conversation) {
    for (record, mut watch) in Watch::all(conversation, &FOLDERS) {
        // It no longer says what the work tree holds.
        watch.has_more = true;
        let Watch { root, files, .. } = &mut watch;
        files.retain_mut(|file| {
            let is_stashed = matches!(file.place, Place::Stash(_)) && !file.has_changed(root);
            file.is_dispensable = !is_stashed;
            is_stashed
                || file.is_edited_away && file.text.iter().any(|id| texts::place(id).exists())
        });
        if files.is_empty() || state::save(&record, &watch).is_err() {
            fs::remove(&record);
        }
    }
}

/// The files whose version in the index is not the committed one.
pub fn staged_files(root: &Path, deadline: Deadline) -> Vec<RawChange> {
    let diff =
        || Git::new(root, deadline).bytes(["diff", "--cached"].iter().chain(&RawChange::OPTIONS));
    let output = WorkTree::at(root).and_then(|_| diff().ok()).unwrap_or_default();
    let records = Vec::from_iter(records(&output));
    records.chunks_exact(2).filter_map(|pair| RawChange::parse(pair[0], pair[1])).collect()
}

/// The snapshot has kept its texts already.
pub fn watch_tree(project: &Project, snapshot: &Snapshot, staged: &[RawChange], prompt: Prompted) {
    let (root, at) = (&project.root, Moment::now());
    let mut is_secret = unfit_to_store(project);
    loss::forget(root, &mut is_secret);

    let is_own =
        |path: &Path| prompt.own.get(path).is_some_and(|it| snapshot.dirty.get(path) == Some(it));
    let mut files = in_work_tree(root, snapshot);
    for file in &mut files {
        file.is_dispensable = is_own(&file.path);
        file.is_secret = is_secret(&root.join(&*file.path));
    }
    let mut keeper = Keeper { root, git: Git::new(root, prompt.deadline), snapshot, bytes: 0 };
    keeper.keep_texts(&mut files);
    let mut staged = Vec::from_iter(staged.iter().take(MOST_FILES));
    staged.retain(|it| {
        let identity = snapshot.dirty.get(&it.path).and_then(Option::as_ref);
        !identity.is_some_and(|identity| identity.ends_with(&it.id))
            && !is_secret(&root.join(&it.path))
            && !may_hold_secrets(&it.path)
            && !is_own(&it.path)
    });
    keeper.add_versions_from_git(project, &mut files, &staged);
    let words = prompt.text.split(|c: char| c.is_whitespace() || "/\\@`'\"()[],:;!?".contains(c));
    let words = BTreeSet::from_iter(words.map(|word| word.trim_end_matches('.')));
    for file in &mut files {
        let name = file.path.file_name().unwrap_or_default().to_string_lossy();
        (file.prompt, file.is_named_in_prompt) = (at, words.contains(&*name));
        file.is_dispensable |= file.base_size.is_none()
            && file.staged.is_none()
            && litter::is_made_by_tools(&fs::relative(&file.path, Path::new("")));
    }
    files.retain(|file| match file.text {
        Some(_) => file.text != file.base,
        None => !file.is_dispensable,
    });
    files.extend(Watch::of(prompt.conversation, root).into_iter().flat_map(|it| it.files));
    files.sort_by_key(|file| (file.is_dispensable, file.text.is_none()));

    let kept = files.iter().filter(|file| file.text.is_some() && !file.is_dispensable).count();
    let more = files.split_off(files.len().min(kept.max(MOST_FILES)));
    let has_more = more.iter().any(|file| !file.is_dispensable);
    for (folder, files) in FOLDERS.into_iter().zip([files, more]) {
        let repository = project.git.as_ref().map(|git| AnyPath(git.common_dir.clone()));
        let (root, head) = (AnyPath(root.clone()), snapshot.head.clone());
        let watch = Watch { root, repository, head, at, files, has_more, waits_for_stop: false };
        if folder == FOLDERS[0] || !watch.files.is_empty() {
            watch.note_texts();
            let _ = state::save(&Watch::file(prompt.conversation, folder, &watch.root), &watch);
        }
    }
    for (path, inner) in &snapshot.nested {
        if let Some(nested) = WorkTree::at(&root.join(path)).map(Project::in_git) {
            let staged = staged_files(&nested.root, prompt.deadline);
            watch_tree(&nested, inner, &staged, Prompted { own: &Remembered::new(), ..prompt });
        }
    }
}

/// Each with the id that its text has if the snapshot kept that. Output comes last.
fn in_work_tree(root: &Path, snapshot: &Snapshot) -> Vec<Watched> {
    let watched = |(path, identity): (&PathBuf, &Option<String>)| {
        let found = root.join(path).symlink_metadata().ok().filter(|it| !it.is_dir())?;
        #[cfg(unix)]
        let permissions = std::os::unix::fs::MetadataExt::mode(&found) & 0o777;
        #[cfg(not(unix))]
        let permissions = 0o644;
        Some(Watched {
            path: AnyPath(path.clone()),
            size: found.len(),
            mode: if found.is_symlink() { LINK } else { permissions },
            text: identity.as_ref()?.rsplit(' ').next().map(str::to_owned),
            stamps: vec![Some((Moment::of_change(&found), found.len()))],
            ..Watched::default()
        })
    };
    let mut files = Vec::from_iter(snapshot.dirty.iter().filter_map(watched));
    files.sort_by_cached_key(|it| litter::is_made_by_tools(&fs::relative(&it.path, Path::new(""))));
    files
}

struct Keeper<'a> {
    root: &'a Path,
    git: Git<'a>,
    snapshot: &'a Snapshot,
    bytes: u64,
}

impl Keeper<'_> {
    fn has_room_for(&mut self, size: u64) -> bool {
        let fits = size <= SIZE_LIMIT && self.bytes + size <= MOST_BYTES;
        self.bytes += if fits { size } else { 0 };
        fits
    }

    /// A snapshot leaves out binary files and links, and spends its limits on output too.
    fn keep_texts(&mut self, files: &mut [Watched]) {
        for (index, file) in files.iter_mut().enumerate() {
            let is_wanted = !file.is_secret && index < MOST_FILES && self.has_room_for(file.size);
            let is_there =
                |id: &String| texts::place(id).metadata().is_ok_and(|it| it.len() == file.size);
            let put = || texts::put(&content(&self.root.join(&*file.path)).filter(|_| is_wanted)?);
            file.text = file.text.take().filter(|id| !file.is_secret && is_there(id)).or_else(put);
        }
    }

    fn committed(&self, paths: &[&Path], with_bytes: bool) -> Vec<Option<Blob>> {
        let Some(head) = &self.snapshot.head else { return vec![None; paths.len()] };
        let has_newline = |path: &Path| path_bytes(path).contains(&b'\n');
        let name = |path: &&Path| {
            let parts =
                path.iter().map(|part| part.as_encoded_bytes()).filter(|_| !has_newline(path));
            [head.as_bytes(), &Vec::from_iter(parts).join(&b'/')].join(&b':')
        };
        let found = blobs(self.git, &Vec::from_iter(paths.iter().map(name)), with_bytes);
        let by_itself = |path: &Path| {
            let bytes = has_newline(path).then(|| self.git.file(head, path))?.ok()??;
            Some(Blob { size: bytes.len() as u64, bytes: with_bytes.then_some(bytes) })
        };
        let found = found.unwrap_or_else(|_| vec![None; paths.len()]).into_iter().zip(paths);
        found.map(|(blob, path)| blob.or_else(|| by_itself(path))).collect()
    }

    /// Adds what each file was changed from, and the staged versions that the work tree lacks.
    fn add_versions_from_git(
        &mut self,
        project: &Project,
        files: &mut Vec<Watched>,
        staged: &[&RawChange],
    ) {
        let positions: BTreeMap<PathBuf, usize> =
            files.iter().enumerate().map(|(at, file)| (file.path.0.clone(), at)).collect();
        let ids = Vec::from_iter(staged.iter().map(|it| it.id.clone().into_bytes()));
        let mut later_than_staged = Vec::new();
        for (change, blob) in staged.iter().zip(blobs(self.git, &ids, true).unwrap_or_default()) {
            let (Some(Blob { size, bytes }), Some(git)) = (blob, &project.git) else { continue };
            let later = positions.get(&change.path);
            // Git may have converted the line ends, or have put a pointer in a large file's place.
            let is_same = |staged: &Vec<u8>| {
                staged.starts_with(b"version https://git-lfs.")
                    || content(&self.root.join(&change.path))
                        .is_some_and(|it| are_alike(&it, staged))
            };
            if later.is_some() && bytes.as_ref().is_none_or(is_same) {
                continue;
            }
            let text = bytes.filter(|_| self.has_room_for(size)).and_then(|it| texts::put(&it));
            later_than_staged.extend(later.map(|at| (*at, text.clone(), size)));
            let mut file = Watched {
                path: AnyPath(change.path.clone()),
                size,
                mode: if change.mode == LINK { LINK } else { change.mode & 0o777 },
                text,
                staged: Some(Staged { id: change.id.clone(), is_outdated: later.is_some() }),
                ..Watched::default()
            };
            file.settle(self.root, Place::Index(vec![AnyPath(git.own_dir.join("index"))]));
            files.push(file);
        }

        let watched = files.iter_mut().filter(|file| !file.is_dispensable);
        let (kept, others): (Vec<_>, Vec<_>) = watched.partition(|file| file.text.is_some());
        for (files, with_bytes) in [(kept, true), (others, false)] {
            let bases =
                self.committed(&Vec::from_iter(files.iter().map(|it| &*it.path)), with_bytes);
            for (file, base) in files.into_iter().zip(bases) {
                file.base_size = base.as_ref().map(|it| it.size);
                match base.and_then(|it| it.bytes) {
                    Some(bytes) if may_hold_secrets(&file.path) => {
                        file.committed = Some(blob_id(&bytes))
                    }
                    bytes => file.base = bytes.and_then(|it| texts::put(&it)),
                }
            }
        }
        for (at, text, size) in later_than_staged {
            files[at].committed = std::mem::replace(&mut files[at].base, text);
            files[at].base_size = Some(size);
        }
    }
}
