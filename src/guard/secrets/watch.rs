//! Says whether a call reaches a secret file, under the settings that apply where that file is.

use std::path::{Path, PathBuf};

use crate::base::model::ShellKind;
use crate::base::model::text::in_a_row;
use crate::base::shell::{Search, ShellCommand, ShellScript, Word, alternatives, entry, matches};
use crate::base::sys::fs;
use crate::guard::decision::{Decision, Guard};
use crate::guard::scene::Scene;
use crate::project::secrets::files::{SecretFiles, content};
use crate::project::secrets::kinds::Kind;
use crate::project::secrets::{Mask, listing};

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
        let example =
            examples.iter().find(|it| Kind::of(&target) == Some(Kind::Variables) && it.is_file());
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
        // A store that is new, or holds no secret yet, may be given one.
        if !self.is_named_secret(path) && Kind::of(path).is_none_or(|it| it == Kind::Example) {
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

    /// For a client's own search tool, which is ripgrep with these `options` or acts like it.
    pub fn in_search(
        &self,
        path: &Path,
        glob: Option<&str>,
        options: &[String],
    ) -> Option<Decision> {
        // Claude Code takes several patterns in one string, between spaces or commas.
        let globs = glob.unwrap_or_default().split_whitespace().flat_map(alternatives);
        let globs: Vec<_> =
            globs.flat_map(|it| Vec::from_iter(it.split(',').map(str::to_owned))).collect();
        let whole = Some(path.to_owned()).filter(|it| self.is_secret(it) || self.is_folder(it));
        if let Some(file) = whole.or_else(|| globs.iter().find_map(|it| self.singled_out(path, it)))
        {
            return Some(self.deny("searched", &file));
        }
        let filters = globs.iter().map(|glob| format!("--glob={glob}"));
        let args = filters.chain(options.iter().cloned()).map(Word::literal).collect();
        let search = Search::of(&ShellCommand { program: "rg".into(), args, ..<_>::default() })?;
        let file = self.found_by(&search, &fs::resolve(path)).next()?;
        Some(self.deny_search(
            &file,
            "Search a narrower folder, or give a file pattern that leaves it out.",
        ))
    }

    /// The files below a resolved folder of which a search would print a secret.
    pub(super) fn found_by(&self, search: &Search, dir: &Path) -> impl Iterator<Item = PathBuf> {
        let goes_in = search.prints_lines && dir.is_dir() && self.files(dir).is_some();
        let files = goes_in.then(|| listing::below(self.scene.project, dir));
        files.into_iter().flatten().filter(move |file| {
            self.prints_secret(search, file)
                && search.reads(dir, file, self.scene.deadline)
                && self.is_secret(file)
        })
    }

    /// Whether a search that reads this secret file prints more than its ordinary settings.
    pub(super) fn prints_secret(&self, search: &Search, file: &Path) -> bool {
        let text = content(file).unwrap_or_default();
        let printed = search.printed(&Vec::from_iter(text.lines()));
        let has_settings = matches!(Kind::of(file), Some(Kind::Variables | Kind::Store));
        let has_secret = |files: SecretFiles| {
            let mask = Mask::of_file(&files, file, &text);
            printed.iter().any(|line| mask.apply(line) != *line)
        };
        !printed.is_empty()
            && (!has_settings
                || file.parent().and_then(|dir| self.files(dir)).is_some_and(has_secret))
    }

    pub(super) fn deny_search(&self, file: &Path, advice: &str) -> Decision {
        let name = self.scene.show(file);
        Guard::Secrets
            .deny(format!("This search would print lines of {name}, which holds secrets. {advice}"))
    }

    /// For a line that prints the value of a secret variable.
    pub fn in_output(&self, script: &ShellScript, shell: ShellKind) -> Option<Decision> {
        let (names, first) = (&script.printed_secrets, script.printed_secrets.first()?);
        self.files(&self.scene.cwd)?;
        let (test, list) = match shell {
            ShellKind::Posix => (format!("test -n \"${first}\" && echo set"), "env | cut -d= -f1"),
            ShellKind::PowerShell => (format!("Test-Path env:{first}"), "Get-ChildItem env: -Name"),
        };
        Some(Guard::Secrets.deny(format!(
            "This command would print a secret from the environment: {}. To see whether it is set, run `{test}`; \
             `{list}` lists the names. You may pass it to a program.",
            in_a_row(names)
        )))
    }

    /// Says whether a path from `dir` looks secret, with a look at the disk only for a store.
    pub fn by_name<'a>(&self, dir: &'a Path) -> impl Fn(&str) -> bool + use<'a> {
        let files = self.files(dir);
        move |path| {
            let path = dir.join(path);
            files.as_ref().is_some_and(|it| {
                it.matches_name(&path) && (!it.is_store(&path) || it.holds(&path))
            })
        }
    }

    /// The secret files in a folder, at any depth.
    pub fn below(&self, dir: &Path) -> Vec<PathBuf> {
        let dir = fs::resolve(dir);
        let goes_in = dir.is_dir() && self.files(&dir).is_some();
        let found = goes_in.then(|| listing::below(self.scene.project, &dir)).into_iter().flatten();
        found.filter(|file| self.is_secret(file)).collect()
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
    pub(super) fn files(&self, dir: &Path) -> Option<SecretFiles> {
        Some(SecretFiles::at(self.scene.project, dir)).filter(|files| !files.are_open)
    }

    /// Whether a folder is there for secrets alone.
    pub(super) fn is_folder(&self, dir: &Path) -> bool {
        let dir = fs::resolve(dir);
        dir.is_dir()
            && self.files(&dir).is_some_and(|files| {
                files.covers(&dir)
                    || dir.ends_with(".ssh") && files.in_folder(&dir).any(|it| files.holds(&it))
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
