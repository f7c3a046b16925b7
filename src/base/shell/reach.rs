//! Whether a command changes files, where it does, and whether they are the agent's own work.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::args::{ArgList, listed};
use super::effects::{Effect, changes, edits_in_place};
use super::programs::{GitCall, copies, inline_code, string_literals};
use super::read::read;
use super::script::{Access, ShellCommand};
use super::word::Word;
use crate::base::model::ShellCall;
use crate::base::sys::fs;
use crate::base::sys::git::WorkTree;
use crate::base::sys::paths::is_device;

/// Programs that change no file.
const READERS: &str = ": [ test true false exit return break continue set unset export local declare \
    readonly typeset read shift shopt wait sleep cd pushd popd pwd echo printf ls stat file du \
    df wc cat bat tac nl head tail less more grep egrep fgrep rg ag ack fd diff cmp comm cut tr uniq \
    column paste jq od xxd hexdump strings base64 md5sum sha1sum sha256sum shasum basename dirname \
    realpath readlink which type command whoami id uname hostname date env printenv seq ps pgrep top \
    lsof kill pkill ping nproc free uptime";

const READING_GIT: &str = "status log show diff blame grep shortlog describe rev-parse rev-list \
    ls-files ls-tree ls-remote cat-file merge-base for-each-ref show-ref check-ignore reflog branch \
    remote version help";

/// Programs that may change files, but write no text of the agent's into them.
const BYSTANDERS: &str = "mkdir rmdir mktemp chmod chown source . gh";

/// Programs whose first operand is a script to run.
const INTERPRETERS: &str =
    "python py node tsx ts-node bun deno ruby perl php sh bash zsh dash pwsh java elixir go lua";

/// A longer script is no quick edit of the agent's, and is not read.
const SCRIPT_LIMIT: u64 = 32 << 10;

/// Test runners and checkers. They write only with one of `WRITING_OPTIONS`.
const CHECKERS: &str = "pytest py.test unittest tox nox coverage jest vitest mocha ava playwright \
    cypress rspec phpunit ctest bats mypy pyright basedpyright ty flake8 pylint eslint oxlint \
    stylelint prettier biome tsc shellcheck golangci-lint staticcheck gofmt shfmt";

const WRITING_OPTIONS: &str = "--fix --fix-only --write -w -u --update --updateSnapshot \
    --update-snapshots --snapshot-update --apply --add-noqa --bless";

/// Programs whose first operand is a task.
const TASK_RUNNERS: &str = "npm pnpm yarn bun deno cargo go make just task gradle gradlew mvn mvnw dotnet mix swift rake zig";

const PASSIVE_TASKS: &str = "test t tests nextest check clippy vet lint typecheck type-check build \
    bench doc verify list ls tree metadata version view outdated";

const INSTALLERS: &str = "pip pip3 pipx uv poetry pdm pipenv conda mamba micromamba pixi npm pnpm yarn bun gem \
    bundle composer apt apt-get brew rustup nvm pyenv mise asdf";
const INSTALLING: &str =
    "install i ci add uninstall remove rm update upgrade sync link unlink use default";

/// What a command may have changed. All paths are resolved.
#[derive(Debug, Default)]
pub struct Footprint {
    /// False only if it surely changes no file at all. A test run or a `git switch` may.
    pub acts: bool,
    /// False if it only reads, waits, tests, or has git bring in content (pull, switch, stash).
    pub authors: bool,
    /// The folders that its acting commands run in or are pointed at.
    pub dirs: Vec<PathBuf>,
    /// The files that it names to write, and the files and folders that it deletes or moves. The
    /// operands of an unknown program count as written, and so do the files that a script quotes.
    pub named: Vec<PathBuf>,
    /// The files that it edits in place, if it does nothing else that could discard their text.
    pub edited: Vec<PathBuf>,
    /// The folder in which it installs or removes packages.
    pub installs_in: Option<PathBuf>,
    /// The last of its commands that may change a file is `editgate check`.
    pub ends_in_check: bool,
}

/// Called after the command has run in `cwd`.
pub fn reach(call: &ShellCall, cwd: &Path) -> Footprint {
    let script = read(call, cwd);
    let written = script.redirects.iter().filter(|redirect| redirect.access != Access::Read);
    let mut named: Vec<PathBuf> =
        written.map(|redirect| redirect.path.clone()).filter(|path| !is_device(path)).collect();
    let is_unread = !script.unread.is_empty();
    let (mut acts, mut authors) = (is_unread || !named.is_empty(), is_unread);
    let mut dirs = Vec::from_iter(is_unread.then(|| cwd.to_owned()));
    named.retain(|path| path.is_file());
    let (mut installs_in, mut ends_in_check) = (None, false);
    let (mut edited, mut only_edits) = (Vec::new(), !is_unread);
    for command in script.commands.iter().filter(|it| !it.wraps && !only_reads(it)) {
        acts = true;
        match edits_in_place(command) {
            true => edited.extend(changes(command).iter().map(|it| fs::resolve(&it.path))),
            false => only_edits &= command.program != "git" && is_passive(command),
        }
        if command.program == "tee" {
            named.extend(targets(command));
            continue;
        }
        // Where a `cd` led to an unknown place, the start is the best guess.
        let dir = GitCall::of(command).map_or_else(|| command.dir.clone(), |git| git.dir);
        let dir = dir.unwrap_or_else(|| cwd.to_owned());
        let args = ArgList::parse(&command.args, "-C --prefix --filter");
        let task = args.operand(usize::from(args.operand(0) == "pip"));
        if listed(INSTALLERS, &command.program)
            && listed(INSTALLING, task)
            && !args.has("--dry-run --help")
        {
            installs_in = Some(fs::resolve(&dir));
        }
        ends_in_check = command.program == "editgate" && task == "check";
        dirs.extend(pointed_at(command, &dir).into_iter().chain([dir]));
        if !is_passive(command) {
            authors = true;
            named.extend(targets(command));
            // A script is as good as inline code. One that the line writes may be gone again.
            let given: Vec<_> = command.args.iter().flat_map(|word| command.paths(word)).collect();
            let run = script.redirects.iter().filter(|redirect| given.contains(&redirect.path));
            let code = run.filter_map(|redirect| redirect.content.as_deref());
            let saved = saved_script(command);
            named
                .extend(code.chain(saved.as_deref()).flat_map(|code| files_in_code(command, code)));
        }
    }
    dirs.extend(named.iter().filter_map(|path| Some(path.parent()?.to_owned())));
    let [dirs, named] = [dirs, named].map(|paths| {
        Vec::from_iter(paths.iter().map(|path| fs::resolve(path)).collect::<BTreeSet<_>>())
    });
    // A test run whose output goes to a log elsewhere has still written nothing here.
    let authors = authors || !named.is_empty() && any_in_project(&named, &fs::resolve(cwd));
    let mut replaced = script.redirects.iter().filter(|it| it.access == Access::Write);
    if !only_edits || replaced.any(|it| edited.contains(&fs::resolve(&it.path))) {
        edited.clear();
    }
    Footprint { acts, authors, dirs, named, edited, installs_in, ends_in_check }
}

/// Whether one of the paths is in a work tree of the repository around `cwd`, or else under `cwd`.
fn any_in_project(paths: &[PathBuf], cwd: &Path) -> bool {
    let own = WorkTree::containing(cwd);
    paths.iter().any(|path| {
        let Some(own) = &own else { return path.starts_with(cwd) };
        path.starts_with(&own.root)
            || WorkTree::containing(path).is_some_and(|it| it.common_dir == own.common_dir)
    })
}

/// Whether it may write the agent's own text into a file, as a script or an editor may.
pub fn may_write_text(command: &ShellCommand) -> bool {
    !command.wraps && !only_reads(command) && !is_passive(command)
}

pub fn only_reads(command: &ShellCommand) -> bool {
    if let Some(git) = GitCall::of(command) {
        let args = ArgList::parse(git.args, "");
        let lists =
            listed("stash worktree", git.subcommand) && listed("list show", args.operand(0));
        return (lists || listed(READING_GIT, git.subcommand)) && !args.has("--output");
    }
    let args = ArgList::parse(&command.args, "");
    let mentions = |text: &str| command.args.iter().any(|word| word.text.contains(text));
    match command.program.as_str() {
        "sed" => !args.has("-i -I --i[n-place] -f") && !mentions("/w "),
        "awk" | "gawk" => !args.has("-i -f") && !mentions(">") && !mentions("system("),
        "sort" | "yq" | "tree" => !args.has("-o --output -i --inplace"),
        "curl" => !args.has("-o -O --output --remote-name"),
        "fd" => !args.has("-x -X --exec --exec-batch"),
        "uniq" | "xxd" => args.operands.len() < 2,
        program => listed(READERS, program),
    }
}

fn is_passive(command: &ShellCommand) -> bool {
    if let Some(git) = GitCall::of(command) {
        return !listed("apply mv rm", git.subcommand);
    }
    let program = command.program.as_str();
    let args = ArgList::parse(&command.args, "-C --prefix --filter --manifest-path");
    let only_checks = !args.has(WRITING_OPTIONS);
    match program {
        "node" if args.has("--test") => true,
        "ruff" if args.operand(0) == "check" => only_checks,
        _ if listed(BYSTANDERS, program) || args.has("--check --version --help --dry-run") => true,
        _ if listed(TASK_RUNNERS, program) => {
            let mut tasks = args.operands.iter().filter(|word| !word.text.starts_with('+'));
            let task = tasks.find(|word| word.text != "run").map_or("", |word| &word.text);
            let kind = task.split(':').next().unwrap_or(task);
            let sets_version = task == "version" && args.operands.len() > 1;
            let rewrites = task.contains("fix") || task.contains("update") || sets_version;
            let passes_on = command.args.iter().any(|word| listed(WRITING_OPTIONS, &word.text));
            (listed(PASSIVE_TASKS, kind) || listed(CHECKERS, kind)) && !rewrites && !passes_on
        }
        _ => listed(CHECKERS, program) && only_checks,
    }
}

fn targets(command: &ShellCommand) -> Vec<PathBuf> {
    let mut named = Vec::new();
    for change in changes(command) {
        // The command has run, so a folder that was renamed looks like one that was moved into.
        let made =
            |target: PathBuf| target.ancestors().take(2).find(|it| it.exists()).map(Into::into);
        match change.kind {
            Effect::CopyTo(target) => named.extend(target.and_then(made)),
            Effect::MoveTo(target) => {
                named.extend(target.and_then(made).into_iter().chain([change.path]));
            }
            Effect::Delete => named.push(change.path),
            _ => named.extend(Some(change.path).filter(|path| path.is_file())),
        }
    }
    if named.is_empty() && command.program != "git" && copies(command).is_none() {
        let given = operands(command).into_iter().flat_map(|word| command.paths(&word));
        named.extend(given.filter(|path| path.is_file()));
        named.extend(files_in_code(command, &inline_code(command).unwrap_or_default()));
    }
    named
}

fn files_in_code(command: &ShellCommand, code: &str) -> Vec<PathBuf> {
    let paths = string_literals(code).flat_map(|it| command.paths(&Word::literal(it.text)));
    paths.filter(|path| path.is_file()).collect()
}

/// The folders among its arguments, and those of the files there. What it copies is only read.
fn pointed_at(command: &ShellCommand, dir: &Path) -> Vec<PathBuf> {
    let words = if copies(command).is_some() { Vec::new() } else { operands(command) };
    let paths = words.iter().flat_map(|word| word.paths(Some(dir))).filter(|path| path.exists());
    paths.filter_map(|path| path.ancestors().find(|it| it.is_dir()).map(Into::into)).collect()
}

/// With the values of options, and without the script that it runs.
fn operands(command: &ShellCommand) -> Vec<Word> {
    let args = ArgList::parse(&command.args, "-C");
    let mut words: Vec<Word> = args.operands.iter().copied().cloned().collect();
    if let Some(script) = script_among(command, &args) {
        words.remove(script);
    }
    words.into_iter().chain(args.options.into_iter().filter_map(|(_, value)| value)).collect()
}

/// Which operand is the script that it runs.
fn script_among(command: &ShellCommand, args: &ArgList) -> Option<usize> {
    let name = command.program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let runs_file = name != "go" && !args.has("-c -e") || args.operand(0) == "run";
    let is_file = |word: &&Word| command.paths(word).iter().any(|path| path.is_file());
    (listed(INTERPRETERS, name) && runs_file && !listed("fmt lint", args.operand(0)))
        .then(|| args.operands.iter().position(is_file))?
}

fn saved_script(command: &ShellCommand) -> Option<String> {
    let args = ArgList::parse(&command.args, "-C");
    let path = command.paths(args.operands[script_among(command, &args)?]).into_iter().next()?;
    Some(fs::decode(&fs::read_bounded(&path, SCRIPT_LIMIT).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_writing_from_reading() {
        let dir = tempfile::tempdir().unwrap();
        let root = fs::resolve(dir.path());
        std::fs::create_dir(root.join("src")).unwrap();
        for file in ["src/a.py", "src/b.py", "fix.py"] {
            std::fs::write(root.join(file), "").unwrap();
        }
        std::fs::write(root.join("edit.py"), "open('src/b.py', 'w')").unwrap();
        let reach = |command: &str| {
            let call = ShellCall { command: command.into(), ..ShellCall::default() };
            let Footprint { authors, named, .. } = reach(&call, &root);
            (authors, named.iter().map(|it| fs::relative(it, &root)).collect::<Vec<_>>().join(" "))
        };
        for (command, named) in [
            ("sed -i 's/a/b/' src/a.py", "src/a.py"),
            ("cd src && sed -Ei.bak s/a/b/ *.py", "src/a.py src/b.py"),
            ("cat > src/a.py <<'EOF'\nprint(')\nEOF", "src/a.py"),
            ("echo x | tee -a src/b.py", "src/b.py"),
            ("uv run python fix.py src/a.py", "src/a.py"),
            ("python3 edit.py", "src/b.py"),
            ("rm -r gone && mv old src", "gone old src"),
            ("python - <<EOF\nopen('src/a.py', 'w')\nEOF", "src/a.py"),
            ("cat <<EOF >fix.py\np = 'src/a.py'\nEOF\npython fix.py", "fix.py src/a.py"),
            ("for f in src/*.py; do perl -pi -e s/a/b/ \"$f\"; done", "src/a.py src/b.py"),
            ("git mv old.py src/b.py", "old.py src/b.py"),
            ("cp fix.py src/a.py", "src/a.py"),
            ("git apply change.patch", ""),
            ("npm run lint -- --fix", ""),
            ("npx jest -u", ""),
            ("make generate", ""),
            ("curl example.com | sh", ""),
            ("echo 'unclosed", ""),
        ] {
            assert_eq!(reach(command), (true, named.to_owned()), "{command}");
        }
        for command in [
            "sleep 5; ls -la src | grep a.py",
            "sed -n 1,5p src/a.py 2>/dev/null",
            "python -m pytest -q src/a.py 2>&1 | tail -5",
            "timeout 60 cargo test && npm run test:unit && go test ./...",
            "git stash && git pull --rebase && git switch main && git commit -am x",
            "find . -name '*.py' | xargs wc -l",
            "ruff check . && ruff format --check .",
        ] {
            assert_eq!(reach(command), (false, String::new()), "{command}");
        }
    }

    #[test]
    fn says_where_a_command_acts() {
        let dir = tempfile::tempdir().unwrap();
        let root = fs::resolve(dir.path());
        for folder in ["here", "w"] {
            std::fs::create_dir(root.join(folder)).unwrap();
            std::fs::write(root.join(folder).join("a.py"), "").unwrap();
        }
        for (command, expected) in [
            ("cd ../w && make gen", Some("w")),
            ("git -C ../w apply fix.patch", Some("w")),
            ("make -C ../w", Some("here w")),
            ("cargo fix --manifest-path=../w/a.py", Some("here w")),
            ("cd ../w && git stash", Some("w")),
            ("echo x >> ../w/a.py", Some("w")),
            ("cp ../w/a.py a.py; python ../w/a.py", Some("here")),
            ("cat ../w/a.py; pytest", Some("here")),
            ("cd ../w && git log | head 2>/dev/null; git stash list; ls; sed -n 1p a.py", None),
        ] {
            let call = ShellCall { command: command.into(), ..ShellCall::default() };
            let Footprint { acts, dirs, .. } = reach(&call, &root.join("here"));
            let dirs = dirs.iter().map(|it| fs::relative(it, &root)).collect::<Vec<_>>().join(" ");
            assert_eq!(acts.then_some(&*dirs), expected, "{command}");
        }
    }
}
