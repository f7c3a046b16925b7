//! The commands that a gate's shell line runs, through package scripts and make.

use std::path::{Path, PathBuf};

use super::run::pattern;
use crate::formats::json;
use crate::formats::recipes::{Dialect, RecipeFile};
use crate::shell::{self, Joint, SimpleCommand, TypedWord, is_assignment, listed};
use crate::sys::fs::read_text;

/// One simple command that a gate runs.
pub struct GateStep {
    pub words: Vec<TypedWord>,
    pub dir: PathBuf,
    /// The commands before it in the gate's line, ending in `&& `.
    pub before: String,
    pub via: Via,
    /// Nothing that could fail comes after it.
    pub last: bool,
    /// Nothing that could fail comes before it.
    pub first: bool,
}

pub enum Via {
    /// It stands in the gate's line.
    Line,
    /// It ends a package script, and gets the words that are added to this command.
    Script(String),
    /// It cannot be given other arguments, but works if it is typed by itself.
    Fixed,
    /// It gets variables from a Makefile, and would not work by itself.
    Enclosed,
}

/// The gate's commands, with scripts and make's failed recipe in place of what starts them.
/// Empty unless the line is simple commands joined by `&&`, whose output may be piped to filters.
pub fn of(line: &str, dir: &Path, output: &[&str]) -> Vec<GateStep> {
    expand(line, dir, output, 0)
}

fn expand(line: &str, dir: &Path, output: &[&str], depth: usize) -> Vec<GateStep> {
    // Scripts may call each other in a circle.
    let commands = chain(line).filter(|all| depth < 3 && all.len() <= 16).unwrap_or_default();
    let (mut dir, mut before, mut first) = (dir.to_owned(), String::new(), true);
    let mut steps = Vec::new();
    for (index, ChainLink { words, filter_can_fail }) in commands.iter().enumerate() {
        let last = index + 1 == commands.len() && !filter_can_fail;
        let typed = joined(words);
        let assignments = &words[..words.iter().take_while(|it| is_assignment(&it.text)).count()];
        let texts: Vec<&str> = words[assignments.len()..].iter().map(|it| &*it.text).collect();
        if let ["cd", folder] = texts[..] {
            dir = dir.join(folder);
        } else if let Some(inner) = script(&texts, &dir).or_else(|| recipe(&texts, &dir, output)) {
            let own = expand(&inner.line, &dir, output, depth + 1);
            let count = own.len();
            steps.extend(own.into_iter().enumerate().map(|(index, step)| {
                let open = index + 1 == count && matches!(step.via, Via::Line) && inner.ends_open();
                let (before, via) = match inner.separator.filter(|_| open) {
                    Some(mark) => (before.clone(), Via::Script(format!("{typed}{mark}"))),
                    None if inner.encloses || matches!(step.via, Via::Enclosed) => {
                        (String::new(), Via::Enclosed)
                    }
                    None => (format!("{before}{}", step.before), Via::Fixed),
                };
                let first = first && inner.first && step.first;
                let last = last && inner.last && step.last;
                let words = [assignments, &step.words].concat();
                GateStep { words, before, via, first, last, ..step }
            }));
            first = false;
        } else {
            let (words, dir, before) = (words.clone(), dir.clone(), before.clone());
            steps.push(GateStep { words, dir, before, via: Via::Line, last, first });
            first = false;
        }
        before = format!("{before}{typed} && ");
    }
    steps
}

pub fn joined(words: &[TypedWord]) -> String {
    words.iter().map(|word| word.typed.as_str()).collect::<Vec<_>>().join(" ")
}

/// A command of an `&&` chain, without the filters that its output is piped to.
pub struct ChainLink {
    pub words: Vec<TypedWord>,
    filter_can_fail: bool,
}

const HARMLESS_FILTERS: &str = "tail tee cat";
const OTHER_FILTERS: &str = "head grep sed awk cut sort uniq";

pub fn chain(line: &str) -> Option<Vec<ChainLink>> {
    let commands = shell::split(line).filter(|_| line.len() <= 4096)?;
    // A substitution can give any number of words, so nothing is known about their meaning.
    let is_plain = |command: &SimpleCommand| {
        !command.is_nested
            && matches!(command.then, Joint::And | Joint::Pipe | Joint::End)
            && command.redirects.iter().all(|redirect| redirect == "2>&1")
            && !command.words.iter().any(TypedWord::substitutes)
    };
    let link = |pipeline: &[SimpleCommand]| {
        let all_among = |list| pipeline[1..].iter().all(|it| listed(list, &it.words[0].text));
        let filters = format!("{HARMLESS_FILTERS} {OTHER_FILTERS}");
        (pipeline.iter().all(is_plain) && all_among(&filters)).then(|| ChainLink {
            words: pipeline[0].words.clone(),
            filter_can_fail: !all_among(HARMLESS_FILTERS),
        })
    };
    commands.chunk_by(|command, _| command.then == Joint::Pipe).map(link).collect()
}

/// A shell line that another command runs.
struct InnerLine {
    line: String,
    /// What goes between that command and more words for this line, if it passes them on.
    separator: Option<&'static str>,
    /// That command sets variables for it.
    encloses: bool,
    first: bool,
    last: bool,
}

impl InnerLine {
    /// After a pipe, added words would go to the filter.
    fn ends_open(&self) -> bool {
        shell::split(&self.line).is_some_and(|all| all.iter().all(|it| it.then != Joint::Pipe))
    }
}

/// The package script that `npm test`, `composer test` and their like run.
fn script(words: &[&str], dir: &Path) -> Option<InnerLine> {
    let own = words.iter().position(|word| *word == "--").unwrap_or(words.len());
    let is_quiet = |word: &&str| matches!(*word, "-s" | "--silent");
    let command: Vec<&str> = words[..own].iter().copied().filter(|it| !is_quiet(it)).collect();
    let (manager, name) = match command[..] {
        ["npm", "test" | "t"] => ("npm", "test"),
        [manager @ ("npm" | "pnpm" | "yarn" | "bun" | "composer"), "run" | "run-script", name]
        | [manager @ ("pnpm" | "yarn" | "composer"), name] => (manager, name),
        _ => return None,
    };
    let manifest = if manager == "composer" { "composer.json" } else { "package.json" };
    let manifest = json::value(&read_text(&dir.join(manifest)).ok()?).ok()?;
    let scripts = &manifest["scripts"];
    // Composer takes a list too, and passes added words to each of its lines.
    let lines =
        scripts[name].as_array().map_or(std::slice::from_ref(&scripts[name]), Vec::as_slice);
    let lines = lines.iter().map(|line| Some(line.as_str()?.trim_start_matches('@')));
    let lines = lines.collect::<Option<Vec<_>>>()?;
    let passed = shlex::try_join(words.iter().skip(own + 1).copied()).ok()?;
    let needs_dashes = listed("npm composer", manager) && own == words.len();
    Some(InnerLine {
        line: format!("{} {passed}", lines.join(" && ")),
        separator: (lines.len() == 1).then_some(if needs_dashes { " --" } else { "" }),
        encloses: lines.len() > 1,
        first: scripts[format!("pre{name}")].is_null(),
        last: scripts[format!("post{name}")].is_null(),
    })
}

/// The recipe line that GNU make names as the one that failed.
fn recipe(words: &[&str], dir: &Path, output: &[&str]) -> Option<InnerLine> {
    let (["make", goal] | ["make", "-s", goal]) = words else { return None };
    // A make that this one started may have run in another folder.
    let complaints = output.iter().filter(|it| it.starts_with("make") && it.contains(": *** ["));
    let [complaint] = complaints.collect::<Vec<_>>()[..] else { return None };
    let place = pattern!(r"^make(?:\[\d+\])?: \*\*\* \[(\w+):(\d+): (.+)\] Error \d+$");
    let (_, [file, number, target]) = place.captures(complaint)?.extract();
    let text = read_text(&dir.join(file)).ok()?;
    let makefile = RecipeFile::parse(&text, Dialect::Make);
    let number: usize = number.parse().ok()?;
    let (recipe, at) = makefile.recipes.iter().find_map(|recipe| {
        Some((recipe, recipe.commands.iter().position(|(line, _)| *line == number)?))
    })?;
    let line = makefile.expand_certain(&recipe.commands[at].1);
    let sets_variables = pattern!(r"(?m)^([^\t#]*\bexport\b|-?include |\.(EXPORT_ALL|ONESHELL))");
    (!line.contains('$')).then(|| InnerLine {
        line: line.trim_start_matches(['@', '+']).into(),
        separator: None,
        encloses: sets_variables.is_match(&text),
        first: false,
        last: target == *goal && at + 1 == recipe.commands.len() && !recipe.is_one_of_several,
    })
}

/// Whether the gate is only the `test` script that `npm init` writes.
pub fn is_npm_placeholder(steps: &[GateStep], output: &[&str]) -> bool {
    const MESSAGE: &str = "Error: no test specified";
    let is = |step: &GateStep, words: [&str; 2]| step.words.iter().map(|word| &word.text).eq(words);
    matches!(steps, [echo, exit] if echo.first && is(echo, ["echo", MESSAGE])
        && exit.last && is(exit, ["exit", "1"]) && output.contains(&MESSAGE))
}
