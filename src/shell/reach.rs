//! Tells a command that writes the agent's own work from one that only reads or waits.

use std::path::{Path, PathBuf};

use super::{Access, Args, Command, GitCall, Word, copies, inline_code, listed, string_literals};
use crate::model::ShellCall;
use crate::sys::fs;
use crate::sys::git::WorkTree;

/// Programs that change no file's content, whatever their arguments.
const PASSIVE: &str = ": [ test true false exit return break continue set unset export local declare \
    readonly typeset read shift shopt wait sleep cd pushd popd pwd echo printf ls tree stat file du \
    df wc cat bat tac nl head tail less more grep egrep fgrep rg ag ack fd diff cmp comm cut tr uniq \
    column paste jq od xxd hexdump strings base64 md5sum sha1sum sha256sum shasum basename dirname \
    realpath readlink which type command whoami id uname hostname date env printenv seq ps pgrep top \
    lsof kill pkill ping nproc free uptime mkdir rmdir mktemp chmod chown source . gh";

/// Test runners and checkers. They write only with one of `WRITING_OPTIONS`.
const CHECKERS: &str = "pytest py.test unittest tox nox coverage jest vitest mocha ava playwright \
    cypress rspec phpunit ctest bats mypy pyright basedpyright ty flake8 pylint eslint oxlint \
    stylelint prettier biome tsc shellcheck golangci-lint staticcheck gofmt shfmt sort yq";

const WRITING_OPTIONS: &str = "--fix --fix-only --write -w -u --update --updateSnapshot \
    --update-snapshots --snapshot-update --apply --add-noqa --bless";

/// Programs whose first operand is a task.
const TASK_RUNNERS: &str = "npm pnpm yarn bun deno cargo go make just task gradle gradlew mvn mvnw dotnet mix swift rake zig";

const PASSIVE_TASKS: &str = "test t tests nextest check clippy vet lint typecheck type-check build \
    bench doc verify list ls tree metadata version view outdated";

/// Which files a command may have written as the agent's own work.
#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Reach {
    /// False if it only reads, waits, or has git bring in content (pull, switch, stash, merge).
    pub authors: bool,
    /// The absolute paths that it names as files to write: redirections, `sed -i`, `tee`, and the
    /// operands of programs that are not known to only read. Globs are expanded.
    pub named: Vec<PathBuf>,
}

/// Called after the command has run in `cwd`.
pub fn reach(call: &ShellCall, cwd: &Path) -> Reach {
    let script = super::read(call, cwd);
    let written = script.redirects.into_iter().filter(|redirect| redirect.access != Access::Read);
    let mut named: Vec<PathBuf> = written.map(|redirect| redirect.path).collect();
    let mut authors = !script.unread.is_empty();
    for command in script.commands.iter().filter(|command| !command.wraps) {
        if command.program == "tee" {
            named.extend(operands(command, &command.args));
        } else if !is_passive(command) {
            authors = true;
            named.extend(targets(command));
        }
    }
    named.sort();
    named.dedup();
    let named: Vec<PathBuf> =
        named.iter().filter(|it| it.is_file()).map(|it| fs::resolve(it)).collect();
    // A test run whose output goes to a log elsewhere has still written nothing here.
    let is_here = |path: &PathBuf| {
        let cwd = fs::resolve(cwd);
        path.starts_with(WorkTree::containing(&cwd).map_or(cwd, |tree| tree.root))
    };
    Reach { authors: authors || named.iter().any(is_here), named }
}

fn is_passive(command: &Command) -> bool {
    if let Some(git) = GitCall::of(command) {
        return !listed("apply mv rm", git.subcommand);
    }
    let program = command.program.as_str();
    let args = Args::parse(&command.args, "-C --prefix --filter --manifest-path");
    let only_checks = !args.has(WRITING_OPTIONS);
    match program {
        "sed" => !args.has("-i -I --i[n-place]"),
        "awk" | "gawk" => !args.has("-i") && !Word::join(&command.args, " ").contains('>'),
        "sort" | "yq" => !args.has("-o --output -i --inplace"),
        "curl" => !args.has("-o -O --output --remote-name"),
        "node" if args.has("--test") => true,
        "ruff" if args.operand(0) == "check" => only_checks,
        _ if listed(PASSIVE, program) || args.has("--check --version --help --dry-run") => true,
        _ if listed(TASK_RUNNERS, program) => {
            let mut tasks = args.operands.iter().filter(|word| !word.text.starts_with('+'));
            let task = tasks.find(|word| word.text != "run").map_or("", |word| &word.text);
            let kind = task.split(':').next().unwrap_or(task);
            let rewrites = task.contains("fix") || task.contains("update");
            let passes_on = command.args.iter().any(|word| listed(WRITING_OPTIONS, &word.text));
            (listed(PASSIVE_TASKS, kind) || listed(CHECKERS, kind)) && !rewrites && !passes_on
        }
        _ => listed(CHECKERS, program) && only_checks,
    }
}

fn targets(command: &Command) -> Vec<PathBuf> {
    if let Some(copies) = copies(command) {
        return copies.into_iter().filter_map(|(_, target)| target).collect();
    }
    if let Some(git) = GitCall::of(command) {
        let moved = Command {
            program: "mv".into(),
            args: git.args.to_vec(),
            dir: git.dir,
            ..Command::default()
        };
        return if git.subcommand == "mv" { targets(&moved) } else { Vec::new() };
    }
    let code = inline_code(command).unwrap_or_default();
    let literals: Vec<Word> = string_literals(&code).map(|it| Word::literal(it.text)).collect();
    [operands(command, &command.args), operands(command, &literals)].concat()
}

fn operands(command: &Command, words: &[Word]) -> Vec<PathBuf> {
    let args = Args::parse(words, "");
    let values = args.options.iter().filter_map(|(_, value)| value.as_ref());
    values.chain(args.operands.iter().copied()).flat_map(|word| command.paths(word)).collect()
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
        let reach = |command: &str| {
            let call = ShellCall { command: command.into(), ..ShellCall::default() };
            let Reach { authors, named } = reach(&call, &root);
            (authors, named.iter().map(|it| fs::relative(it, &root)).collect::<Vec<_>>().join(" "))
        };
        for (command, named) in [
            ("sed -i 's/a/b/' src/a.py", "src/a.py"),
            ("cd src && sed -Ei.bak s/a/b/ *.py", "src/a.py src/b.py"),
            ("cat > src/a.py <<'EOF'\nprint(')\nEOF", "src/a.py"),
            ("echo x | tee -a src/b.py", "src/b.py"),
            ("uv run python fix.py src/a.py", "fix.py src/a.py"),
            ("python - <<EOF\nopen('src/a.py', 'w')\nEOF", "src/a.py"),
            ("for f in src/*.py; do perl -pi -e s/a/b/ \"$f\"; done", "src/a.py src/b.py"),
            ("git mv old.py src/b.py", "src/b.py"),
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
}
