//! How the arguments of a few common programs are laid out.

use std::path::PathBuf;

use super::args::{ArgList, listed};
use super::script::ShellCommand;
use super::word::Word;
use crate::base::sys::fs;

const COMMIT_VALUED: &str = "-m -F -C -c -t --message --file --author --date --template \
    --reuse-message --reedit-message --fixup --squash --trailer --cleanup --pathspec-from-file";

pub struct GitCall<'a> {
    pub subcommand: &'a str,
    pub args: &'a [Word],
    /// Resolved, and after `-C`.
    pub dir: Option<PathBuf>,
    /// The options before the subcommand.
    pub global: ArgList<'a>,
    pub env: &'a [(String, String)],
}

impl<'a> GitCall<'a> {
    pub fn of(command: &'a ShellCommand) -> Option<Self> {
        if command.program != "git" {
            return None;
        }
        let valued = "-C -c --git-dir --work-tree --namespace --config-env";
        let (global, rest) = ArgList::leading(&command.args, valued);
        let (subcommand, args) = rest.split_first()?;
        let folders = global.values("-C --work-tree");
        let mut dir = command.dir.clone();
        folders.for_each(|folder| dir = folder.path(dir.as_deref()));
        Some(Self {
            subcommand: &subcommand.text,
            args,
            dir: dir.map(|it| fs::resolve(&it)),
            global,
            env: &command.env,
        })
    }

    /// The arguments without the value of `-uno` or `-Skey`, which is no cluster of options.
    pub fn plain_args(&self) -> Vec<Word> {
        let has_value =
            |word: &Word| ["-un", "-ua", "-S"].iter().any(|it| word.text.starts_with(it));
        let bare = |word: &Word| if has_value(word) { Word::literal("-u") } else { word.clone() };
        self.args.iter().map(bare).collect()
    }

    pub fn valued_options(&self) -> &'static str {
        match self.subcommand {
            "commit" => COMMIT_VALUED,
            "push" => "-o --push-option --repo --receive-pack --exec",
            _ => "-m -f --file",
        }
    }

    /// What keeps git's hooks from running for this call, in words.
    pub fn skips_hooks_by(&self) -> Option<String> {
        let (subcommand, words) = (self.subcommand, self.plain_args());
        let args = ArgList::parse(&words, self.valued_options());
        let last_word = args.options.iter().rev().find_map(|(name, _)| match name.as_str() {
            "--verify" => Some(false),
            "-n" => (subcommand == "commit").then_some(true),
            name => listed("--no-veri[fy]", name).then_some(true),
        });
        let variable = self.env.iter().find(|(name, value)| match name.as_str() {
            "HUSKY" | "LEFTHOOK" => listed("0 false", value),
            "SKIP" | "HUSKY_SKIP_HOOKS" | "LEFTHOOK_EXCLUDE" => !value.is_empty(),
            name => {
                name.starts_with("GIT_CONFIG_") && value.to_lowercase().contains("core.hookspath")
            }
        });
        let mut settings =
            self.global.values("-c --config-env").filter_map(|it| it.text.split_once('='));
        Some(if last_word == Some(true) {
            format!("`git {subcommand} --no-verify`")
        } else if settings.any(|(key, _)| is_hooks_path(key)) {
            format!("Setting core.hooksPath for `git {subcommand}`")
        } else {
            format!("Setting {} for `git {subcommand}`", variable?.0)
        })
    }
}

pub fn is_hooks_path(key: &str) -> bool {
    key.eq_ignore_ascii_case("core.hooksPath")
}

/// Each source of a copy, move or link with the path that it gets, if that is known.
pub fn copies(command: &ShellCommand) -> Option<Vec<(PathBuf, Option<PathBuf>)>> {
    let valued = match command.program.as_str() {
        "cp" | "mv" | "ln" => "-t -S --target-directory",
        "install" => "-t -m -o -g --target-directory --mode",
        "rsync" => "-e -f --exclude --include --filter --exclude-from --rsh",
        _ => return None,
    };
    let mut args = ArgList::parse(&command.args, valued);
    let folder = args.values("-t --target-directory").next().cloned();
    let target = folder.clone().or_else(|| args.operands.pop().cloned())?;
    let is_remote = command.program == "rsync" && target.is_remote();
    let path = target.path(command.dir.as_deref()).filter(|_| !is_remote);
    let into = folder.is_some() || target.text.ends_with('/') || args.operands.len() > 1;
    let sources = args.operands.iter().flat_map(|word| command.paths(word));
    let pair = |source: PathBuf| match (&path, source.file_name()) {
        (Some(dir), Some(name)) if into || dir.is_dir() => (source.clone(), Some(dir.join(name))),
        _ => (source, path.clone()),
    };
    Some(sources.map(pair).collect())
}

/// The program that an interpreter is given on its command line or its stdin.
pub fn inline_code(command: &ShellCommand) -> Option<String> {
    let name = command.program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    listed("python py node bun deno ruby perl php", name).then(|| {
        let code = command
            .args
            .iter()
            .chain(&command.input)
            .filter(|word| word.text.contains(['"', '\'']));
        code.map(|word| word.text.as_str()).collect::<Vec<_>>().join("\n")
    })
}

/// A quoted string in a program.
pub struct Literal<'a> {
    pub before: &'a str,
    pub text: &'a str,
    pub after: &'a str,
}

/// The strings in `code` that could be paths. Code inside a string or a comment is only text.
pub fn string_literals(code: &str) -> impl Iterator<Item = Literal<'_>> {
    let mut at = 0;
    let strings = std::iter::from_fn(move || {
        let start = at + code[at..].find(['"', '\'', '`', '#'])?;
        let openers = ["\"\"\"", "'''", "\"", "'", "`", "#"];
        let opener = openers.into_iter().find(|it| code[start..].starts_with(it))?;
        let (inner, is_one_line) =
            (&code[start + opener.len()..], opener.len() == 1 && opener != "`");
        let mut escaped = false;
        let end = inner.char_indices().find_map(|(end, next)| {
            let closes = !escaped && opener != "#" && inner[end..].starts_with(opener);
            escaped = !escaped && next == '\\';
            (closes || is_one_line && next == '\n')
                .then_some((end, if closes { opener.len() } else { 0 }))
        });
        let (end, closer) = end?;
        at = start + opener.len() + end + closer;
        Some((closer > 0).then(|| Literal {
            before: &code[..start],
            text: &inner[..end],
            after: &code[at..],
        }))
    });
    strings.flatten().filter(|it| !it.text.is_empty() && !it.text.contains(char::is_whitespace))
}
