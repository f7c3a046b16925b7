//! Commands that would show, change or carry off a secret file.
//!
//! A program that merely uses one, as `docker run --env-file .env` and `ssh -i key` do, passes.

use std::path::{Path, PathBuf};

use super::names_only::hides_values;
use super::watch::SecretWatch;
use crate::base::model::text::one_line;
use crate::base::shell::{
    self, Access, ArgList, Effect, FileEffect, GitCall, Redirect, Search, ShellCommand,
    ShellScript, UNKNOWN, Word, entry, listed, option_values,
};
use crate::base::sys::fs;
use crate::base::sys::git::Git;
use crate::guard::decision::{Decision, Guard};
use crate::project::secrets::files::content;
use crate::project::secrets::kinds::{Kind, secrets_of};

/// One command of a line.
struct Step<'a> {
    watch: &'a SecretWatch<'a>,
    script: &'a ShellScript,
    index: usize,
    command: &'a ShellCommand,
    dir: &'a Path,
}

impl SecretWatch<'_> {
    /// For the command at `index`, which runs in `dir`.
    pub fn in_command(&self, script: &ShellScript, index: usize, dir: &Path) -> Option<Decision> {
        Step { watch: self, script, index, command: &script.commands[index], dir }.decision()
    }

    pub fn in_redirect(&self, script: &ShellScript, redirect: &Redirect) -> Option<Decision> {
        let (path, index) = (&redirect.path, redirect.command.unwrap_or(usize::MAX));
        if redirect.access != Access::Read {
            return self.in_change(script, &FileEffect::of_redirect(redirect)?, &[]);
        }
        let readers = script.commands.get(index..).unwrap_or_default();
        (self.is_kept(script, path) && !hides_values(readers, path))
            .then(|| self.deny("read", path))
    }

    /// Secret, and not a file that the line itself spells out.
    fn is_kept(&self, script: &ShellScript, path: &Path) -> bool {
        let writes_it = |it: &Redirect| it.path == path && it.content.is_some();
        self.is_secret(path) && (path.exists() || !script.redirects.iter().any(writes_it))
    }

    fn in_change(
        &self,
        script: &ShellScript,
        change: &FileEffect,
        earlier: &[ShellCommand],
    ) -> Option<Decision> {
        let path = &change.path;
        // `[ -f .env ] || cp .env.example .env` overwrites nothing.
        let is_tested = |path: &Path| {
            let tests = earlier.iter().filter(|command| listed("test [ ls", &command.program));
            let mut paths =
                tests.flat_map(|it| it.args.iter().map(|arg| arg.path(it.dir.as_deref())));
            paths.any(|tested| tested.is_some_and(|tested| tested == path))
        };
        match &change.kind {
            Effect::Delete => (path.exists() && !path.is_symlink() && self.is_secret(path))
                .then(|| self.deny("deleted", path)),
            Effect::Write(text) => self.in_writing(path, |_| text.clone()),
            Effect::Append(text) => {
                self.in_writing(path, |old| Some([old, text.as_ref()?].concat()))
            }
            Effect::CopyTo(target) | Effect::MoveTo(target) => {
                // A new store is as secret as what is copied to it.
                let is_new_store = |it: &Path| Kind::of(it) == Some(Kind::Store) && !it.exists();
                match target.as_ref().filter(|it| self.is_secret(it) || is_new_store(it)) {
                    Some(target) if target.exists() => {
                        (!is_tested(target)).then(|| self.deny("overwritten", target))
                    }
                    // A copy of an example holds nothing that the agent could not read.
                    Some(target) if !self.is_secret(path) => {
                        self.note_typed(target, &content(path)?);
                        None
                    }
                    Some(target) if self.scene.project.work_tree_of(&entry(target)).is_some() => {
                        None
                    }
                    _ => self
                        .is_kept(script, path)
                        .then(|| self.deny("copied, moved or linked there", path)),
                }
            }
        }
    }
}

impl Step<'_> {
    fn decision(&self) -> Option<Decision> {
        let Self { watch, script, index, command, .. } = *self;
        if let Some(search) = self.recursive_search().or_else(|| Search::of(command)) {
            return self.in_search(&search);
        }
        let shown = |word: &Word| {
            let mut files = self.aimed_at(word).into_iter().chain(self.come_across(word));
            let file = files.find(|file| self.shows_values(file));
            file.map(|file| self.watch.deny("read", &file)).or_else(|| self.in_history(word))
        };
        let staged = || {
            let git = GitCall::of(command).filter(|git| git.subcommand == "add")?;
            let words = ArgList::parse(git.args, "").operands;
            let mut paths = words.iter().filter_map(|word| word.path(git.dir.as_deref()));
            Some(self.watch.deny("committed", &paths.find(|path| watch.is_secret(path))?))
        };
        shell::changes(command)
            .iter()
            .find_map(|change| watch.in_change(script, change, &script.commands[..index]))
            .or_else(|| shell::shown(command).iter().find_map(shown))
            .or_else(|| self.in_source())
            .or_else(staged)
    }

    fn shows_values(&self, file: &Path) -> bool {
        let Some(git) = GitCall::of(self.command).filter(|git| git.subcommand == "diff") else {
            return file.is_dir() || !hides_values(&self.script.commands[self.index..], file);
        };
        // Of a file that it never tracked, git prints nothing unless it compares outside its index.
        let is_outside = |word: &Word| {
            let path = word.path(Some(self.dir)).map(|path| fs::resolve(&path));
            word.text == "--no-index"
                || path.is_some_and(|it| !it.starts_with(&self.watch.scene.project.root))
        };
        let knows = |args: &[&str]| {
            let args = args.iter().map(Path::new).chain([Path::new("--"), file]);
            !Git::new(self.dir, self.watch.scene.deadline).bytes(args).is_ok_and(|it| it.is_empty())
        };
        git.args.iter().any(is_outside)
            || knows(&["ls-files"])
            || knows(&["rev-list", "--all", "-1"])
    }

    /// The secret file that a word asks for by name.
    fn aimed_at(&self, word: &Word) -> Option<PathBuf> {
        let watch = self.watch;
        // A name is telling even if the folder before it is not known.
        let path = word.path(Some(self.dir)).unwrap_or_else(|| self.dir.join(&word.text));
        // The shell's own process has the environment of any other.
        let is_own = word.text == format!("/proc/{UNKNOWN}/environ");
        let path = if is_own { "/proc/self/environ".into() } else { path };
        match (&word.found, &word.glob) {
            (Some(selection), _) => {
                let mut found =
                    selection.names.iter().filter_map(|it| watch.singled_out(&path, it));
                found.find(|file| selection.reaches(&fs::relative(file, &path)))
            }
            (None, Some(_)) => {
                let is_general = path.file_name()?.to_string_lossy().trim_matches('*').is_empty();
                word.paths(Some(self.dir)).into_iter().find(|path| {
                    watch.is_kept(self.script, path)
                        && (!is_general || path.parent().is_some_and(|it| watch.is_folder(it)))
                })
            }
            (None, None) => {
                Some(path).filter(|it| watch.is_kept(self.script, it) || watch.is_folder(it))
            }
        }
    }

    /// The secret files among the many that `*` or a `find` gives.
    fn come_across(&self, word: &Word) -> Vec<PathBuf> {
        let paths = word.paths(Some(self.dir));
        let Some(selection) = &word.found else {
            return paths.into_iter().filter(|it| self.watch.is_kept(self.script, it)).collect();
        };
        let selected = |dir: &PathBuf| {
            let (dir, mut files) = (fs::resolve(dir), self.watch.below(dir));
            files.retain(|file| selection.reaches(&fs::relative(file, &dir)));
            files
        };
        paths.iter().filter(|_| !selection.has_other_tests).take(8).flat_map(selected).collect()
    }

    fn in_search(&self, search: &Search) -> Option<Decision> {
        let watch = self.watch;
        let folders: Vec<PathBuf> = (search.paths.iter().filter(|word| word.found.is_none()))
            .flat_map(|word| word.paths(Some(self.dir)))
            .filter(|path| path.is_dir())
            .take(8)
            .map(|dir| fs::resolve(&dir))
            .collect();
        let by_filter =
            |dir: &PathBuf| search.included.iter().find_map(|it| watch.singled_out(dir, it));
        let named = search.paths.iter().filter_map(|word| self.aimed_at(word));
        let mut named = named.chain(folders.iter().filter_map(by_filter));
        if let Some(file) = named.find(|file| self.shows_values(file)) {
            return Some(self.watch.deny("searched", &file));
        }
        // `grep -r` is everyday work, so it is stopped only if a secret line is among its results.
        let given = search.paths.iter().flat_map(|word| self.come_across(word)).filter(|file| {
            file.file_name().is_some_and(|it| search.admits(it.as_ref()))
                && watch.prints_secret(search, file)
        });
        let walked = folders.iter().flat_map(|dir| watch.found_by(search, dir));
        let file =
            search.prints_lines.then(|| given.chain(walked))?.find(|it| self.shows_values(it))?;
        let option = match self.command.program.as_str() {
            "rg" => "--glob='!",
            "git" => "':!*",
            _ if self.recursive_search().is_some() => "Get-ChildItem -Exclude '",
            _ => "--exclude='",
        };
        let name = one_line(&file.file_name()?.to_string_lossy());
        Some(watch.deny_search(&file, &format!("Leave it out with {option}{name}'.")))
    }

    /// A file that holds no secret now, of which git would print a version that did.
    fn in_history(&self, word: &Word) -> Option<Decision> {
        let file = word.path(Some(self.dir)).filter(|_| self.command.program == "git")?;
        let files = self.watch.files(self.dir)?;
        if !matches!(Kind::of(&file)?, Kind::Variables | Kind::Store) || !files.matches_name(&file)
        {
            return None;
        }
        let log = ["log", "--all", "--patch", "--format=", "--no-ext-diff", "--no-textconv", "--"]
            .map(Path::new);
        let git = Git::new(self.dir, self.watch.scene.deadline);
        let changes = git.text(log.into_iter().chain([&*file])).ok()?;
        let mut added = changes.lines().filter_map(|line| line.strip_prefix('+'));
        added.any(|line| !secrets_of(&file, line).is_empty()).then(|| {
            let name = self.watch.scene.show(&file);
            Guard::Secrets
                .deny(format!("A version of {name} in git holds secrets, and may not be read."))
        })
    }

    /// `source .env` may set up a program. With none after it, it can only be meant for a later call.
    fn in_source(&self) -> Option<Decision> {
        let (command, later) = (self.command, &self.script.commands[self.index + 1..]);
        let word = command.args.first().filter(|_| listed("source .", &command.program))?;
        let file = later
            .iter()
            .all(|it| listed("set true :", &it.program))
            .then(|| self.aimed_at(word))??;
        Some(self.watch.deny("read", &file))
    }

    /// The `grep` that does the same as PowerShell's `Get-ChildItem -Recurse | Select-String`.
    fn recursive_search(&self) -> Option<Search> {
        // Each cmdlet is followed by the program that stands for it.
        let [.., cmdlet, listing, selecting] = &self.script.commands[..self.index] else {
            return None;
        };
        let args = Vec::from_iter(cmdlet.args.iter().map(|arg| arg.text.to_lowercase()));
        let recurses = listing.program == "ls" && args.iter().any(|it| listed("-r[ecurse]", it));
        if !recurses || !listed("select-string sls", &selecting.program) {
            return None;
        }
        let (patterns, folders): (Vec<_>, Vec<_>) =
            listing.args.iter().partition(|it| it.glob.is_some());
        let filters =
            option_values(&args, "-filter -inc[lude]").chain(patterns.iter().map(|it| &*it.text));
        let options = filters
            .map(|it| format!("--include={it}"))
            .chain(option_values(&args, "-exc[lude]").map(|it| format!("--exclude={it}")));
        let options = options.chain(["-riE".to_owned()]).map(Word::literal);
        let args = options.chain(self.command.args.iter().chain(folders).cloned()).collect();
        Search::of(&ShellCommand { args, ..self.command.clone() })
    }
}
