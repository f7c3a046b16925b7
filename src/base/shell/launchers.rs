//! The programs that start another one, such as `sudo`, `uv run` and `python -m`.

use super::args::{ArgList, listed};
use super::word::Word;

/// A program that runs the rest of its arguments.
struct Launcher {
    programs: &'static str,
    /// The words of which one must come next. `tool:run` is two words.
    subcommands: &'static str,
    /// Its options that take a value.
    valued: &'static str,
    /// Its options that name the folder to run in.
    folder: &'static str,
    /// Its options that make it run the command in other packages of a workspace.
    scattering: &'static str,
    /// How many operands of its own come first.
    operands: usize,
    kind: LaunchKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LaunchKind {
    Plain,
    /// It provides the project's environment.
    Environment,
    /// The next word may be a program, or something of the launcher's own: `yarn jest`, `yarn add`.
    Possible,
}

const fn plain(programs: &'static str, valued: &'static str) -> Launcher {
    let kind = LaunchKind::Plain;
    Launcher { programs, subcommands: "", valued, folder: "", scattering: "", operands: 0, kind }
}

const fn runner(
    programs: &'static str,
    subcommands: &'static str,
    valued: &'static str,
) -> Launcher {
    Launcher { subcommands, kind: LaunchKind::Environment, ..plain(programs, valued) }
}

const UV_VALUED: &str = "--directory --project --with -w --with-requirements --with-editable --from \
    --python -p --extra --group --only-group --no-group --package --env-file --index";
const PACKAGE_MANAGER: Launcher = Launcher {
    folder: "-C --dir --cwd --prefix",
    scattering: "-r --recursive -w --workspace --workspaces --workspace-root -F --filter",
    ..runner(
        "npm pnpm yarn bun",
        "exec dlx x",
        "-C --dir --cwd --prefix --filter -F --package --workspace",
    )
};
pub const XARGS_VALUED: &str =
    "-I -J -n -P -d -L -s -E -a --max-args --max-procs --delimiter --arg-file";

const LAUNCHERS: &[Launcher] = &[
    Launcher {
        folder: "-D --chdir",
        ..plain("sudo doas", "-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir")
    },
    Launcher { folder: "-C --chdir", ..plain("env", "-u -C -S -P --unset --chdir --split-string") },
    plain("command builtin nohup setsid busybox unbuffer chronic noglob cross-env", ""),
    plain("exec", "-a"),
    plain("time", "-f -o --format --output"),
    plain("nice ionice", "-n -c --adjustment --class --classdata"),
    plain("stdbuf", "-i -o -e"),
    plain("caffeinate", "-t -w"),
    plain("xvfb-run", "-n -s -e -f"),
    plain("dotenv", "-e -v -c"),
    plain("xargs", XARGS_VALUED),
    plain("nyc c8", "-r -x -n -o --reporter --exclude --include --report-dir"),
    Launcher { operands: 1, ..plain("timeout gtimeout", "-k -s --kill-after --signal") },
    Launcher { operands: 1, ..plain("flock taskset", "-w -E --timeout") },
    Launcher { folder: "--directory", ..runner("uv", "run tool:run", UV_VALUED) },
    runner("uvx", "", UV_VALUED),
    Launcher {
        folder: "-C --directory",
        ..runner(
            "poetry pipenv pdm hatch rye pipx pixi",
            "run",
            "-e -C --spec --environment --directory",
        )
    },
    runner("conda mamba micromamba", "run", "-n -p --name --prefix"),
    runner(
        "coverage",
        "run",
        "--source --rcfile --include --omit --data-file --context --concurrency",
    ),
    runner("npx bunx pnpx", "", "-p --package"),
    PACKAGE_MANAGER,
    runner("bundle composer rbenv pyenv asdf", "exec", ""),
    Launcher { operands: 1, ..runner("direnv", "exec", "") },
    runner("fvm", "exec", ""),
    runner("dotnet", "tool:run", ""),
    Launcher { kind: LaunchKind::Possible, subcommands: "run", ..PACKAGE_MANAGER },
    Launcher {
        kind: LaunchKind::Possible,
        subcommands: "",
        programs: "pnpm yarn bun",
        ..PACKAGE_MANAGER
    },
    Launcher { kind: LaunchKind::Possible, ..runner("go", "run tool", "-modfile -tags") },
    Launcher { kind: LaunchKind::Possible, ..plain("php", "-d -c") },
];

/// What one launcher does with its arguments.
pub struct Launch {
    /// As in `uv run`.
    pub name: String,
    pub kind: LaunchKind,
    pub folders: Vec<Word>,
    pub scatters: bool,
    /// The command that it starts, which may begin with assignments. Never empty.
    pub words: Vec<Word>,
}

/// `None` unless `program` starts another one with these arguments.
pub fn launch(program: &str, args: &[Word]) -> Option<Launch> {
    let of = |name: String, words: Vec<Word>| {
        let kind = LaunchKind::Environment;
        Launch { name, kind, folders: Vec::new(), scatters: false, words }
    };
    let launch = if program == "py" || program.starts_with("python") {
        of(format!("{program} -m"), python_module(args)?)
    } else if program == "mise" && listed("exec x", &args.first()?.text) {
        let start = args.iter().position(|word| word.text == "--")? + 1;
        of("mise exec".into(), args[start..].to_vec())
    } else {
        let mut named = LAUNCHERS.iter().filter(|launcher| listed(launcher.programs, program));
        named.find_map(|launcher| launcher.read(program, args))?
    };
    Some(launch).filter(|launch| !launch.words.is_empty())
}

impl Launcher {
    fn read(&self, program: &str, args: &[Word]) -> Option<Launch> {
        let (mut options, mut rest) = ArgList::leading(args, self.valued);
        let mut name = program.to_owned();
        if !self.subcommands.is_empty() {
            let is_next =
                |words: &Vec<&str>| rest.iter().map(|it| &it.text).take(words.len()).eq(words);
            let words =
                self.subcommands.split(' ').map(|it| it.split(':').collect()).find(is_next)?;
            name = format!("{program} {}", words.join(" "));
            let (more, after) = ArgList::leading(&rest[words.len()..], self.valued);
            options.options.extend(more.options);
            rest = after;
        }
        if program == "command" && options.has("-v -V") {
            return None;
        }
        let split = options.values("-S --split-string").flat_map(Word::fields);
        Some(Launch {
            name,
            kind: self.kind,
            folders: options.values(self.folder).cloned().collect(),
            scatters: program == "xargs" || options.has(self.scattering),
            words: split.chain(rest.iter().skip(self.operands).cloned()).collect(),
        })
    }
}

/// The module of `python -m`, and its arguments.
fn python_module(args: &[Word]) -> Option<Vec<Word>> {
    let is_module = |word: &Word| word.text.starts_with("-m");
    let end = (args.iter().position(is_module)?..args.len()).find(|at| args[*at].text != "-m")?;
    let (options, before) = ArgList::leading(&args[..=end], "-m -W -X -c");
    let module = options.values("-m").next().filter(|_| before.is_empty())?;
    Some([std::slice::from_ref(module), &args[end + 1..]].concat())
}

/// A program that a command starts, itself or through launchers.
#[derive(Debug, PartialEq, Eq)]
pub struct Launched {
    /// As `program_name` gives it.
    pub program: String,
    /// Where its own arguments begin among the command's words.
    pub arguments: usize,
    /// A launcher before it runs it in another folder, or several times.
    pub is_elsewhere: bool,
}

/// Every program in one simple command, outermost first: `CI=1 uv run python -m pytest -q` starts
/// `uv`, `python` and `pytest`. A variable in a program's place is taken for a launcher.
pub fn launched(words: &[impl AsRef<str>]) -> Vec<Launched> {
    const LEVEL_LIMIT: usize = 16;
    let mut rest: Vec<Word> = words.iter().map(|word| Word::literal(word.as_ref())).collect();
    let (mut all, mut is_elsewhere) = (Vec::new(), false);
    while all.len() < LEVEL_LIMIT {
        let assignments = rest.iter().take_while(|word| is_assignment(&word.text)).count();
        let Some((name, args)) = rest[assignments..].split_first() else { break };
        // `env -S` makes several words of one, and those have no place among `words`.
        let Some(arguments) = words.len().checked_sub(args.len()) else { break };
        let program = program_name(&name.text);
        let is_variable = name.text.starts_with('$') && !name.text.contains('/');
        let next = match launch(&program, args) {
            None if program.is_empty()
                || is_variable && name.text[1..].eq_ignore_ascii_case(&program) =>
            {
                Some((ArgList::leading(args, "").1.to_vec(), false))
            }
            next => next.map(|it| (it.words, it.scatters || !it.folders.is_empty())),
        };
        all.push(Launched { program, arguments, is_elsewhere });
        let Some((inner, moves)) = next else { break };
        (rest, is_elsewhere) = (inner, is_elsewhere || moves);
    }
    all
}

/// `C:\Tools\Git.exe` is `git`, `$(BIN)black` is `black`, and `prettier@3` is `prettier`.
pub fn program_name(written: &str) -> String {
    let name = written.rsplit(['/', '\\', ')', '}']).next().unwrap_or(written).to_lowercase();
    let name = name.trim_start_matches('$').split('@').next().unwrap_or_default();
    [".exe", ".cmd", ".bat"]
        .iter()
        .find_map(|end| name.strip_suffix(end))
        .unwrap_or(name)
        .to_owned()
}

/// Whether a word has the form `NAME=value`.
pub fn is_assignment(word: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').is_some_and(|(name, _)| !name.is_empty() && is_name(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_program_behind_its_launchers() {
        for (line, program, arguments, is_elsewhere) in [
            ("CI=1 uv run --group dev python -m pytest -q", "pytest", "-q", false),
            ("timeout 60 coverage run -m pytest a", "pytest", "a", false),
            ("uv run --with black pytest", "pytest", "", false),
            ("uv tool run ruff check", "ruff", "check", false),
            ("python3 -mblack .", "black", ".", false),
            ("npx -y prettier@3 -w .", "prettier", "-w .", false),
            ("mise exec node@22 -- bundle exec rspec", "rspec", "", false),
            ("pnpm -r exec vitest run", "vitest", "run", true),
            ("uv --directory api run pytest", "pytest", "", true),
            ("yarn jest --ci", "jest", "--ci", false),
            ("go run mvdan.cc/gofumpt@latest -l .", "gofumpt", "-l .", false),
            ("$(PYTHON) -m black -S", "black", "-S", false),
            ("$RUN black -S", "black", "-S", false),
            ("$(BIN)black -S", "black", "-S", false),
            ("echo black", "echo", "black", false),
            ("python run.py -m black", "python", "run.py -m black", false),
        ] {
            let words: Vec<&str> = line.split(' ').collect();
            let last = launched(&words).pop().unwrap();
            assert_eq!(
                (&*last.program, &*words[last.arguments..].join(" "), last.is_elsewhere),
                (program, arguments, is_elsewhere),
                "{line}"
            );
        }
    }
}
