//! Says whether a call reaches a secret file, under the settings that apply where that file is.

use std::path::{Path, PathBuf};

use crate::base::shell::{alternatives, entry, matches};
use crate::base::sys::fs;
use crate::guard::decision::{Decision, Guard};
use crate::guard::scene::Scene;
use crate::project::secrets::files::{SecretFiles, content, is_variables};

/// As many as Linux follows.
const LINK_LIMIT: usize = 40;

pub struct SecretWatch<'a> {
    pub(super) scene: &'a Scene<'a>,
}

impl Scene<'_> {
    pub fn secrets(&self) -> SecretWatch<'_> {
        SecretWatch { scene: self }
    }
}

impl SecretWatch<'_> {
    /// `done` ends the sentence "It may not be …".
    pub(super) fn deny(&self, done: &str, path: &Path) -> Decision {
        let (scene, target) = (self.scene, fs::resolve(path));
        let link = path.is_symlink().then(|| format!(" leads to {}, which", scene.show(&target)));
        let examples = [".env.example", ".env.sample", ".env.template"]
            .map(|name| target.with_file_name(name));
        let example = examples.iter().find(|it| is_variables(&target) && it.is_file());
        let instead = example.map(|it| format!(" {} is open to you.", scene.show(it)));
        Guard::Secrets.deny(format!(
            "{}{} holds secrets, and may not be {done}.{} If the task depends on it, ask the user.",
            scene.show(path),
            link.unwrap_or_default(),
            instead.unwrap_or_default()
        ))
    }

    pub fn in_reading(&self, path: &Path) -> Option<Decision> {
        self.is_secret(path).then(|| self.deny("read", path))
    }

    /// `written` makes the new text from the old one, if the call spells it out. The agent may
    /// create a secret file, and may use it for as long as it holds only what the agent typed.
    pub fn in_writing(
        &self,
        path: &Path,
        written: impl FnOnce(&str) -> Option<String>,
    ) -> Option<Decision> {
        if !self.is_named_secret(path) {
            return None;
        }
        // Loaders prefer `.env.local`, so beside the person's `.env` it changes their settings.
        let overrides =
            path.ends_with(".env.local") && self.is_present(&path.with_file_name(".env"));
        let is_new = path.symlink_metadata().is_err() && !overrides;
        if !is_new && self.is_secret(path) {
            return Some(self.deny("edited", path));
        }
        self.note_typed(path, &written(&content(path).unwrap_or_default())?);
        None
    }

    pub(super) fn note_typed(&self, path: &Path, text: &str) {
        self.scene.conversation.first_time(&self.note_of(path, text));
    }

    pub fn in_search(&self, path: &Path, glob: Option<&str>) -> Option<Decision> {
        // Claude Code takes several patterns in one string, between spaces or commas.
        let mut globs = glob.unwrap_or_default().split_whitespace().flat_map(alternatives);
        let aimed_at = |globs: String| globs.split(',').find_map(|it| self.singled_out(path, it));
        let whole = Some(path.to_owned()).filter(|it| self.is_secret(it) || self.is_folder(it));
        Some(self.deny("searched", &whole.or_else(|| globs.find_map(aimed_at))?))
    }

    /// Says whether a path from `dir` looks secret, without a look at the disk.
    pub fn by_name<'a>(&self, dir: &'a Path) -> impl Fn(&str) -> bool + use<'a> {
        let files = self.files(dir);
        move |path| files.as_ref().is_some_and(|files| files.matches_name(&dir.join(path)))
    }

    /// The secret files that a search of a folder would come across first.
    pub fn below(&self, dir: &Path) -> Vec<PathBuf> {
        let dir = fs::resolve(dir);
        let files = self.files(&dir).filter(|_| dir.is_dir());
        let mut found = files.map(|files| files.below(&dir)).unwrap_or_default();
        found.retain(|file| self.is_secret(file));
        found
    }

    pub(super) fn is_secret(&self, path: &Path) -> bool {
        self.is_named_secret(path)
            && !content(path)
                .is_some_and(|it| self.scene.conversation.has_had(&self.note_of(path, &it)))
    }

    fn is_present(&self, path: &Path) -> bool {
        path.exists() && self.is_secret(path)
    }

    fn is_named_secret(&self, path: &Path) -> bool {
        // Link by link: each may be under another configuration, and the last may lead nowhere yet.
        let next = |link: &PathBuf| Some(entry(&link.parent()?.join(link.read_link().ok()?)));
        std::iter::successors(Some(entry(path)), next).take(LINK_LIMIT).any(|path| {
            path.parent().and_then(|dir| self.files(dir)).is_some_and(|files| files.holds(&path))
        })
    }

    /// Stands in the conversation's record for the agent having typed this text for this path.
    fn note_of(&self, path: &Path, text: &str) -> String {
        format!("typed {:?} {}", fs::resolve(path), text.trim_end())
    }

    /// `None` where the guard is off.
    fn files(&self, dir: &Path) -> Option<SecretFiles> {
        Some(SecretFiles::at(self.scene.project, dir)).filter(|files| !files.are_open)
    }

    /// Whether a folder is there for secrets alone.
    pub(super) fn is_folder(&self, dir: &Path) -> bool {
        let dir = fs::resolve(dir);
        dir.is_dir()
            && self.files(&dir).is_some_and(|files| {
                files.covers(&dir) || dir.ends_with(".ssh") && !files.in_folder(&dir).is_empty()
            })
    }

    /// A secret file that a pattern asks for by name, as `.env*` does and `*` or `*.json` does not.
    pub(super) fn singled_out(&self, dir: &Path, pattern: &str) -> Option<PathBuf> {
        let pattern = Some(pattern).filter(|it| !it.starts_with('!'))?.replace("**/", "");
        let name = pattern.rsplit('/').next()?;
        let plainest = dir.join(pattern.replace('*', "").trim_end_matches('.'));
        if self.is_secret(&plainest) || self.is_folder(&plainest) {
            return Some(plainest);
        }
        let is_kind = name.trim_matches('*').is_empty() || name.starts_with("*.");
        if is_kind && !self.is_secret(&dir.join(name.replace('*', "x"))) {
            return None;
        }
        let is_named = |file: &PathBuf| {
            file.file_name().is_some_and(|found| matches(name, &found.to_string_lossy()))
        };
        self.below(dir).into_iter().find(is_named)
    }
}
