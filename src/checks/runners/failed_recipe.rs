//! make and just name only the place of a command that failed, and may not have printed the command.

use std::path::{Path, PathBuf};

use crate::base::formats::recipes::{Dialect, RecipeFile};
use crate::base::model::text::{clip, one_line, pattern};
use crate::base::sys::fs;
use crate::project::tasks::GateStep;

/// Past so many, as under `make -k`, the places are enough.
const MOST_NAMED: usize = 5;

/// `shown` is a part of the whole `output`. Each complaint in it gets its command.
pub fn with_commands(shown: &str, output: &[&str], dir: &Path, steps: &[GateStep]) -> String {
    let (mut shown, mut named) = (shown.to_owned(), Vec::new());
    let mut entered: Vec<PathBuf> = Vec::new();
    let is_theirs =
        |line: &&&str| ["make", "gmake", "error: "].iter().any(|it| line.starts_with(it));
    for line in output.iter().filter(is_theirs) {
        if let Some((_, folder)) = line.split_once(": Entering directory ") {
            entered.push(folder.trim_matches(['\'', '`']).into());
        } else if line.contains(": Leaving directory ") {
            entered.pop();
        } else if named.len() < MOST_NAMED && !named.contains(line) {
            let own = steps.iter().map(|step| &*step.dir).chain([dir]);
            let own = own.filter(|_| entered.is_empty());
            let mut dirs = entered.last().map(PathBuf::as_path).into_iter().chain(own);
            let Some(command) = dirs.find_map(|dir| command(line, dir)) else { continue };
            let command = one_line(&clip(&command, 300));
            shown =
                shown.replacen(line, &format!("{line}\nThe command that failed: `{command}`"), 1);
            named.push(line);
        }
    }
    shown
}

fn command(complaint: &str, dir: &Path) -> Option<String> {
    // Before version 4.2, make names only the target.
    let place = pattern!(
        r"^g?make(?:\[[0-9]+\])?: \*\*\* \[(?:(?<file>[^:]+):(?<line>[0-9]+): )?(?<target>.+)\] |^error: [Rr]ecipe `(?<recipe>.+)` failed on line (?<at>[0-9]+) "
    );
    let found = place.captures(complaint)?;
    let part = |name: &str| found.name(name).map(|it| it.as_str());
    let dialect = if part("recipe").is_some() { Dialect::Just } else { Dialect::Make };
    let names = part("file").map_or_else(|| Vec::from_iter(dialect.file_names()), |it| vec![it]);
    let text = names.into_iter().find_map(|name| fs::read_text(&dir.join(name)).ok())?;
    let file = RecipeFile::parse(&text, dialect);
    let target = part("target").or(part("recipe"))?;
    let is_for_target = |it: &String| it == target || it.contains(['%', '$']);
    let recipes = file.recipes.iter().filter(|recipe| recipe.targets.iter().any(is_for_target));
    let mut commands: Vec<_> = recipes.flat_map(|recipe| &recipe.commands).collect();
    if let Some(number) = part("line").or(part("at")) {
        commands.retain(|(line, _)| number.parse() == Ok(*line));
    }
    let [(_, only)] = commands[..] else { return None };
    // The make that it started has a complaint of its own.
    (!only.contains("$(MAKE)"))
        .then(|| file.expand_certain(only.trim_start_matches(['@', '+', ' '])))
}
