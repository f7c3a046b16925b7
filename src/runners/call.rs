//! Finds a runner in a gate's shell line, through wrappers, package scripts and make.

use std::path::{Path, PathBuf};

use brush_parser::Token;

use super::arguments::Word;
use super::readers::Runner;
use super::run::pattern;
use crate::sys::fs::read_text;

/// One simple command that a gate runs.
pub struct Step {
    pub words: Vec<Word>,
    pub dir: PathBuf,
    /// The commands before it in the gate's line, ending in `&& `.
    pub before: String,
    pub via: Via,
    /// Nothing that could fail comes after it.
    last: bool,
    /// Nothing that could fail comes before it.
    first: bool,
}

pub enum Via {
    /// It stands in the gate's line.
    Line,
    /// It ends a package script, and gets the words that are added to this command.
    Script(String),
    /// It cannot be given other arguments.
    Fixed,
}

/// The step that starts a runner.
pub struct Call<'a> {
    pub step: &'a Step,
    /// Where the runner's own arguments begin among the step's words.
    pub arguments: usize,
    pub last: bool,
    pub alone: bool,
}

/// Programs, and their subcommands, that run the rest of their line once.
const WRAPPERS: &str = "env exec time nice timeout cross-env uv uvx poetry pipenv pdm run \
                        coverage py npx npm pnpm yarn bunx";
const WRAPPER_OPTIONS: &str = "--with --from --group --extra --python --package --project -p";
/// These make a wrapper run its command in several places, or somewhere else.
const SCATTERING: &str = "-r --recursive -ws --workspaces -w --workspace -F --filter -C --dir \
                          --directory --cwd --prefix --chdir";

impl<'a> Call<'a> {
    /// None if no step starts the runner, or several do and the output could be from either.
    pub fn find(steps: &'a [Step], runner: &Runner) -> Option<Self> {
        let mut calls = steps.iter().filter_map(|step| {
            let arguments = arguments_start(&step.words, runner)?;
            Some(Self { step, arguments, last: step.last, alone: step.first && step.last })
        });
        calls.next().filter(|_| calls.next().is_none())
    }

    /// Whether one of these flags is given, also as in `-vf` or in a variable such as `GOFLAGS`.
    pub fn mentions(&self, flags: &[&str]) -> bool {
        let parts = self.step.words.iter().flat_map(|word| word.text.split(['=', ' ']));
        let is_in_cluster = |part: &str, flag: &str| {
            flag.len() == 2 && pattern!("^-[a-z]{2,4}$").is_match(part) && part.contains(&flag[1..])
        };
        let inherited = std::env::var("GOFLAGS").unwrap_or_default();
        parts
            .chain(inherited.split(['=', ' ']))
            .chain(self.step.before.split(['=', ' ', '"', '\'']))
            .any(|part| flags.iter().any(|flag| part == *flag || is_in_cluster(part, flag)))
    }
}

fn arguments_start(words: &[Word], runner: &Runner) -> Option<usize> {
    let among = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    let mut at = 0;
    while let Some(&word) = texts.get(at) {
        let program = program_name(word);
        if is_assignment(word) {
            at += 1;
        } else if let Some(own) = (runner.starts)(program, &texts[at + 1..]) {
            return Some(at + 1 + own);
        } else if among(WRAPPER_OPTIONS, word) {
            at += 2;
        } else if among(WRAPPERS, program)
            || program.starts_with("python")
            || at > 0 && word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        {
            at += 1;
        } else {
            return None;
        }
        if among(SCATTERING, word.split('=').next().unwrap_or(word)) {
            return None;
        }
    }
    None
}

fn program_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    name.trim_end_matches(".exe").trim_end_matches(".cmd")
}

pub fn is_assignment(word: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}

/// The gate's commands, with scripts and make's failed recipe in place of what starts them.
/// Empty unless the line is simple commands joined by `&&`.
pub fn steps(line: &str, dir: &Path, output: &[&str]) -> Vec<Step> {
    expand(line, dir, output, 0)
}

fn expand(line: &str, dir: &Path, output: &[&str], depth: usize) -> Vec<Step> {
    // Scripts may call each other in a circle.
    let commands = chain(line).filter(|all| depth < 3 && all.len() <= 16).unwrap_or_default();
    let (mut dir, mut before, mut first) = (dir.to_owned(), String::new(), true);
    let mut steps = Vec::new();
    for (index, words) in commands.iter().enumerate() {
        let last = index + 1 == commands.len();
        let typed = words.iter().map(|word| word.typed.as_str()).collect::<Vec<_>>().join(" ");
        let texts = words.iter().map(|word| word.text.as_str());
        let texts: Vec<&str> = texts.skip_while(|word| is_assignment(word)).collect();
        if let ["cd", folder] = texts[..] {
            dir = dir.join(folder);
        } else if let Some(inner) = script(&texts, &dir).or_else(|| recipe(&texts, &dir, output)) {
            let own = expand(&inner.line, &dir, output, depth + 1);
            let count = own.len();
            steps.extend(own.into_iter().enumerate().map(|(index, step)| {
                let open = index + 1 == count && matches!(step.via, Via::Line);
                let (before, via) = match inner.separator.filter(|_| open) {
                    Some(mark) => (before.clone(), Via::Script(format!("{typed}{mark}"))),
                    None => (format!("{before}{}", step.before), Via::Fixed),
                };
                let first = first && inner.first && step.first;
                Step { before, via, first, last: last && inner.last && step.last, ..step }
            }));
            first = false;
        } else {
            let (words, dir, before) = (words.clone(), dir.clone(), before.clone());
            steps.push(Step { words, dir, before, via: Via::Line, last, first });
            first = false;
        }
        before = format!("{before}{typed} && ");
    }
    steps
}

/// The words of each command, if the line is simple commands joined by `&&`.
pub fn chain(line: &str) -> Option<Vec<Vec<Word>>> {
    // A substitution can give any number of words, so nothing is known about their meaning.
    let unquoted = pattern!(r#"\\.|'[^']*'|("(?:\\.|[^"\\])*")"#).replace_all(line, "$1");
    if line.len() > 4096 || ["$(", "`", "<<"].iter().any(|mark| unquoted.contains(mark)) {
        return None;
    }
    let line = line.trim().trim_end_matches(" 2>&1");
    let mut commands = vec![Vec::new()];
    for token in brush_parser::tokenize_str(line).ok()? {
        match token {
            Token::Word(typed, _) => commands.last_mut()?.push(Word::typed(&typed)?),
            Token::Operator(operator, _) if operator == "&&" => commands.push(Vec::new()),
            Token::Operator(operator, _) if operator == "\n" && commands.last()?.is_empty() => {}
            Token::Operator(..) => return None,
        }
    }
    Some(commands)
}

/// A shell line that another command runs.
struct Inner {
    line: String,
    /// What goes between that command and more words for this line, if it passes them on.
    separator: Option<&'static str>,
    first: bool,
    last: bool,
}

/// The package script that `npm test` and its like run.
fn script(words: &[&str], dir: &Path) -> Option<Inner> {
    let own = words.iter().position(|word| *word == "--").unwrap_or(words.len());
    let is_quiet = |word: &&str| matches!(*word, "-s" | "--silent");
    let command: Vec<&str> = words[..own].iter().copied().filter(|it| !is_quiet(it)).collect();
    let (manager, name) = match command[..] {
        ["npm", "test" | "t"] => ("npm", "test"),
        [manager @ ("npm" | "pnpm" | "yarn"), "run" | "run-script", name]
        | [manager @ ("pnpm" | "yarn"), name] => (manager, name),
        _ => return None,
    };
    let manifest = read_text(&dir.join("package.json")).ok()?;
    let manifest: serde_json::Value = serde_json::from_str(&manifest).ok()?;
    let scripts = &manifest["scripts"];
    let passed = shlex::try_join(words.iter().skip(own + 1).copied()).ok()?;
    Some(Inner {
        line: format!("{} {passed}", scripts[name].as_str()?),
        separator: Some(if manager == "npm" && own == words.len() { " --" } else { "" }),
        first: scripts[format!("pre{name}")].is_null(),
        last: scripts[format!("post{name}")].is_null(),
    })
}

/// The recipe line that GNU make names as the one that failed.
fn recipe(words: &[&str], dir: &Path, output: &[&str]) -> Option<Inner> {
    let (["make", goal] | ["make", "-s", goal]) = words else { return None };
    let complaint = output.iter().rfind(|line| line.starts_with("make"))?;
    let place = pattern!(r"^make(?:\[\d+\])?: \*\*\* \[(\w+):(\d+): (.+)\] Error \d+$");
    let (_, [file, number, target]) = place.captures(complaint)?.extract();
    let makefile = read_text(&dir.join(file)).ok()?;
    let mut lines = makefile.lines().skip(number.parse::<usize>().ok()?.checked_sub(1)?);
    let line = lines.next()?.strip_prefix('\t').filter(|line| !line.contains('$'))?;
    let next = lines.find(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let goes_on = |next: &str| ["\t", "if", "else", "endif"].iter().any(|it| next.starts_with(it));
    let last =
        target == *goal && !next.is_some_and(goes_on) && !makefile.contains(&format!("{goal}::"));
    Some(Inner { line: line.trim_start_matches('@').into(), separator: None, first: false, last })
}

/// Whether the gate is only the `test` script that `npm init` writes.
pub fn is_npm_placeholder(steps: &[Step], output: &[&str]) -> bool {
    const MESSAGE: &str = "Error: no test specified";
    let is = |step: &Step, words: [&str; 2]| step.words.iter().map(|word| &word.text).eq(words);
    matches!(steps, [echo, exit] if echo.first && is(echo, ["echo", MESSAGE])
        && exit.last && is(exit, ["exit", "1"]) && output.contains(&MESSAGE))
}
