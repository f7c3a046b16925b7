//! Whether a command that the project runs gets to a file.

use std::path::Path;
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};

use super::python_regex;
use crate::base::sys::fs;
use crate::project::config::patterns;
use crate::project::memo::Memo;
use crate::project::tasks::FileFilter;

/// The closest to the file comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Covers,
    Excludes,
    OtherFiles,
    OtherTypes,
    ByHand,
}

impl Reach {
    /// What follows the name of the hook or script, in words for a person.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Covers => "",
            Self::Excludes => " excludes it",
            Self::OtherFiles => " is for other files",
            Self::OtherTypes => " is for other types of file",
            Self::ByHand => " is only run by hand",
        }
    }
}

/// For a command that runs in `dir` on these paths and globs. With none, it runs on all of `dir`.
pub fn of_operands(operands: &[String], dir: &Path, file: &Path) -> Reach {
    // An operand may lead out of the folder, as in `cd tests && mypy ../src`.
    let leads_out = |operand: &&String| operand.starts_with("../");
    let is_named_outside = |operand: &String| file.starts_with(fs::resolve(&dir.join(operand)));
    if operands.iter().filter(leads_out).any(is_named_outside) {
        return Reach::Covers;
    }
    let path = fs::relative(file, dir);
    let (negated, named): (Vec<_>, Vec<_>) = operands.iter().partition(|it| it.starts_with('!'));
    let may_name = |operand: &&String| names(operand, dir, &path).unwrap_or(true);
    if !file.starts_with(dir) || !named.is_empty() && !named.iter().any(may_name) {
        Reach::OtherFiles
    } else if negated.iter().any(|operand| names(&operand[1..], dir, &path) == Some(true)) {
        Reach::Excludes
    } else {
        Reach::Covers
    }
}

/// For the files that a hook runner passes to a command. The filter's globs count from `home`.
pub fn of_filter(filter: &FileFilter, home: &Path, file: &Path) -> Reach {
    let path = fs::relative(file, home);
    let matches = |glob: &String| matches_glob(glob.trim_start_matches("./"), &path);
    let is_found = |regex: &String| python_regex::search(regex, &path) == Ok(true);
    if !filter.globs.is_empty() && filter.globs.iter().all(|glob| matches(glob) == Some(false)) {
        Reach::OtherFiles
    } else if filter.excluded_globs.iter().any(|glob| matches(glob) == Some(true))
        || filter.excluded_regexes.iter().any(is_found)
    {
        Reach::Excludes
    } else {
        Reach::Covers
    }
}

/// `None` if only running the command would tell, as with a variable or the name of a module.
fn names(operand: &str, dir: &Path, path: &str) -> Option<bool> {
    if operand.contains(['$', '`']) || operand.contains("{{") || operand == "{}" {
        return None;
    }
    let operand = operand.trim_start_matches("./").trim_end_matches("...").trim_end_matches('/');
    if ["", "."].contains(&operand) || Path::new(path).starts_with(operand) {
        Some(true)
    } else if operand.contains(['*', '?', '{', '(']) {
        matches_glob(operand, path)
    } else {
        dir.join(operand).exists().then_some(false)
    }
}

/// A glob that matches a folder names all that is in it. `None` if it cannot be read.
pub fn matches_glob(glob: &str, path: &str) -> Option<bool> {
    static COMPILED: Memo<String, Option<Arc<GlobMatcher>>> = Memo::new();
    let glob = &*without_groups(glob)?;
    if !patterns::could_match(glob, path) {
        return Some(false);
    }
    let matcher = COMPILED.get(glob, || {
        let glob = GlobBuilder::new(glob).literal_separator(true).empty_alternates(true).build();
        Some(Arc::new(glob.ok()?.compile_matcher()))
    })?;
    Some(Path::new(path).ancestors().any(|path| matcher.is_match(path)))
}

/// Writes the shell's `@(a|b)`, `+(a|b)` and `?(a)` with braces. `!(a)` has no such form.
fn without_groups(glob: &str) -> Option<String> {
    let braces = [("@(", "{"), ("+(", "{"), ("?(", "{,"), ("(", "{"), ("|", ","), (")", "}")];
    let convert = |glob: String, (from, to)| glob.replace::<&str>(from, to);
    (!glob.contains("!(")).then(|| braces.into_iter().fold(glob.to_owned(), convert))
}
