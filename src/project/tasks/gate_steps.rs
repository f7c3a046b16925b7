//! A gate's commands exactly as they are typed, so that one can be run again with other arguments.
//! Where `steps` makes its best guess, this stops following.

use std::path::{Path, PathBuf};

use super::named;
use super::programs::{TaskProgram, TaskSource};
use crate::base::formats::recipes::{Dialect, Recipe, RecipeFile};
use crate::base::model::text::pattern;
use crate::base::shell::{
    self, Separator, SimpleCommand, TypedWord, is_assignment, joined, listed,
};
use crate::project::folder::Folder;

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

/// How the gate's line leads to a step.
pub enum Via {
    /// It stands in the gate's line.
    Line,
    /// It stands in a recipe of one line that sets nothing up, so it runs the same by itself.
    Recipe,
    /// It ends a package script. Words added to the command held here are passed on to it.
    Script(String),
    /// It cannot be given other arguments, but works if it is typed by itself.
    Fixed,
    /// It gets variables from a Makefile, and would not work by itself.
    NeedsVariables,
}

/// The gate's commands, with scripts and make's failed recipe in place of what starts them.
/// Empty unless the line is simple commands joined by `&&`, whose output may be piped to filters.
pub fn gate_steps(line: &str, dir: &Path, output: &[&str]) -> Vec<GateStep> {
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
                let open = index + 1 == count
                    && matches!(step.via, Via::Line)
                    && inner.passes_arguments_on();
                let (before, via) = match () {
                    _ if open => (before.clone(), Via::Script(shell::taking_options(words))),
                    _ if inner.sets_variables || matches!(step.via, Via::NeedsVariables) => {
                        (String::new(), Via::NeedsVariables)
                    }
                    _ if inner.is_whole_recipe && assignments.is_empty() => {
                        let via = match step.via {
                            Via::Line => Via::Recipe,
                            inner => inner,
                        };
                        (format!("{before}{}", step.before), via)
                    }
                    _ => (format!("{before}{}", step.before), Via::Fixed),
                };
                let first = first && inner.first && step.first;
                let last = last && inner.last && step.last;
                let words = [assignments, &step.words].concat();
                GateStep { words, dir: step.dir, before, via, last, first }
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
            && matches!(command.then, Separator::And | Separator::Pipe | Separator::End)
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
    commands.chunk_by(|command, _| command.then == Separator::Pipe).map(link).collect()
}

/// The shell line behind a command such as `npm test` or `make test`.
struct InnerLine {
    line: String,
    /// Further arguments of the command are added to the line.
    takes_arguments: bool,
    /// The command sets variables for the line.
    sets_variables: bool,
    /// The command does nothing but run the line.
    is_whole_recipe: bool,
    first: bool,
    last: bool,
}

impl InnerLine {
    /// After a pipe, added words would go to the filter.
    fn passes_arguments_on(&self) -> bool {
        self.takes_arguments
            && shell::split(&self.line)
                .is_some_and(|all| all.iter().all(|it| it.then != Separator::Pipe))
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
        | [manager @ ("pnpm" | "yarn" | "composer"), name]
        | [manager @ "deno", "task", name] => (manager, name),
        _ => return None,
    };
    // The task may have been edited since this process first read it.
    let tasks = named::of_program(TaskProgram::named(manager)?, &Folder::reread(dir));
    let find = |name: &str| tasks.iter().find(|task| task.name == name);
    let task = find(name).filter(|task| task.dir == task.home)?;
    // Composer takes a list too, and passes added words to each of its lines.
    let is_list = task.lines.len() > 1;
    let lines = task.lines.iter().filter(|it| *it != "Composer\\Config::disableProcessTimeout");
    let lines: Vec<&str> = lines.map(String::as_str).collect();
    // Other scripts, variables and PHP methods mean nothing to a shell.
    let is_composers_own =
        |line: &&str| line.starts_with("composer ") || line.contains('\\') && is_list;
    let passed = shlex::try_join(words.iter().skip(own + 1).copied()).ok()?;
    Some(InnerLine {
        line: format!("{} {passed}", lines.join(" && ")),
        takes_arguments: !is_list,
        sets_variables: task.source == TaskSource::Composer && lines.iter().any(is_composers_own),
        is_whole_recipe: false,
        first: task.needs.is_empty() && find(&format!("pre{name}")).is_none(),
        last: find(&format!("post{name}")).is_none(),
    })
}

/// The recipe line that make or just names as the one that failed, or else the goal's only line.
fn recipe(words: &[&str], dir: &Path, output: &[&str]) -> Option<InnerLine> {
    let (dialect, goal) = match *words {
        ["make", goal] | ["make", "-s", goal] => (Dialect::Make, goal),
        ["just", goal] => (Dialect::Just, goal),
        _ => return None,
    };
    let folder = Folder::reread(dir);
    let mut names = dialect.file_names().into_iter();
    let (name, text) = names.find_map(|it| Some((it, folder.text(it)?)))?;
    let file = RecipeFile::parse(&text, dialect);
    let is_for = |recipe: &Recipe, target: &str| recipe.targets.iter().any(|it| it == target);
    let of_goal: Vec<&Recipe> = file.recipes.iter().filter(|it| is_for(it, goal)).collect();
    let is_complaint = |line: &&&str| {
        line.starts_with("make") && line.contains(": *** [") || line.starts_with("error: Recipe `")
    };
    let (recipe, at) =
        match (&output.iter().filter(is_complaint).collect::<Vec<_>>()[..], &of_goal[..]) {
            ([], [only]) if only.commands.len() == 1 => (*only, 0),
            ([complaint], _) => {
                let number = failed_line(complaint, name)?;
                file.recipes.iter().find_map(|recipe| {
                    Some((recipe, recipe.commands.iter().position(|(line, _)| *line == number)?))
                })?
            }
            // A make that this one started may have run in another folder.
            _ => return None,
        };
    let line = file.expand_certain(&recipe.commands[at].1);
    let exports = match dialect {
        // make exports a variable by itself if the environment had it.
        Dialect::Make => pattern!(
            r"(?m)^([^\t#]*\b(export\b|(\w*PATH|SHELL|GOFLAGS) *[:+]?=)|-?include |\.(EXPORT_ALL|ONESHELL))"
        ),
        Dialect::Just => {
            pattern!(r"(?m)^(export |set |import\b|\[(working-dir|env|script)|\S.* \$\w+.*:)")
        }
    };
    // make does nothing for a goal that is up to date, as a folder called `test` always is.
    let always_runs = dialect == Dialect::Just
        || !dir.join(goal).exists()
        || file
            .recipes
            .iter()
            .any(|it| is_for(it, ".PHONY") && it.needs.iter().any(|it| it == goal));
    let is_goal = is_for(recipe, goal) && !recipe.is_one_of_several && always_runs;
    let is_all =
        is_goal && of_goal.len() == 1 && recipe.needs.is_empty() && recipe.commands.len() == 1;
    (!line.contains('$') && !line.contains("{{") && !line.starts_with('-')).then(|| InnerLine {
        line: line.trim_start_matches(['@', '+']).into(),
        takes_arguments: false,
        sets_variables: exports.is_match(&text),
        is_whole_recipe: is_all,
        first: is_all,
        last: is_goal && at + 1 == recipe.commands.len(),
    })
}

/// The number of the line of `file` that make or just complains of.
fn failed_line(complaint: &str, file: &str) -> Option<usize> {
    let place = pattern!(
        r"^make(?:\[\d+\])?: \*\*\* \[(\w+):(\d+): .+\] Error \d+$|^error: Recipe `.*` failed on line (\d+) "
    );
    let found = place
        .captures(complaint)
        .filter(|it| it.get(1).is_none_or(|it| it.as_str().eq_ignore_ascii_case(file)))?;
    found.get(2).or(found.get(3))?.as_str().parse().ok()
}
