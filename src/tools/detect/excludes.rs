//! Applies the exclusions in a tool's own configuration. Many tools overlook them for a named file.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::candidate::Candidate;
use super::own_command::OwnCommand;
use super::python_regex;
use super::reach::{self, Reach};
use crate::base::formats::document::{find, strings};
use crate::base::sys::fs;
use crate::project::catalog::evidence::{ExcludeSetting, ExcludeSyntax};
use crate::project::folder::{Folder, Unreadable};
use crate::project::skip;

const CONFIG_OPTIONS: &str = "--config --config-file --settings-file --settings-path";

/// The setting that keeps the tool away from the file.
pub fn reason(
    candidate: &Candidate,
    settings: &[ExcludeSetting],
    run: Option<&OwnCommand>,
) -> Result<Option<String>, Unreadable> {
    let mut found = Vec::new();
    for setting in settings {
        found.extend(nearest(candidate, setting)?.map(|place| (setting, place)));
    }
    // A package's own configuration replaces that above it, whatever their files are called.
    let innermost = found.iter().map(|(_, (folder, _))| &folder.path).max().cloned();
    found.retain(|(_, (folder, _))| Some(&folder.path) == innermost.as_ref());
    // So does one that the project's command names.
    let named = run.and_then(|run| Some((run, run.value_of(CONFIG_OPTIONS)?)));
    let named = named.map(|(run, name)| (Folder::at(&run.dir), name));
    let named = named.filter(|(dir, name)| {
        dir.path.join(name).is_file() && !settings.iter().any(|setting| setting.file == *name)
    });
    if let Some((folder, name)) = &named {
        let document = folder.readable(name.trim_start_matches("./"));
        let keyed = settings.iter().filter(|setting| !setting.key.is_empty());
        found = keyed.map(|setting| (setting, (&**folder, document.clone()))).collect();
    }
    // A tool reads its ignore file where it is started, which is the root unless a task says.
    let start = run.map_or(&candidate.project.root, |run| &run.dir);
    let is_told_which = run.is_some_and(|run| run.value_of("--ignore-path").is_some());
    if let Some(folder) = candidate.folders.iter().find(|it| it.path == *start && !is_told_which) {
        for setting in settings.iter().filter(|setting| setting.key.is_empty()) {
            found.extend(folder.document(&setting.file)?.map(|text| (setting, (&**folder, text))));
        }
    }
    for (setting, (folder, document)) in found {
        let value =
            if setting.key.is_empty() { Some(&*document) } else { find(&document, &setting.key) };
        let named = named.as_ref().filter(|_| !setting.key.is_empty());
        let source = folder.path.join(named.map_or(&*setting.file, |(_, name)| name));
        let path = fs::relative(candidate.file, &folder.path);
        let Some(value) = value else { continue };
        let by_regex = |path: &str| {
            matches_regex(value, path).map_err(|cause| Unreadable {
                path: source.clone(),
                cause: format!("{} is not valid: {cause}", setting.key),
            })
        };
        let is_excluded = match setting.syntax {
            ExcludeSyntax::Gitignore => matches_glob(value, &path),
            ExcludeSyntax::Regex => by_regex(&format!("/{path}"))?,
            ExcludeSyntax::RelativeRegex => by_regex(&path)?,
            ExcludeSyntax::Only => {
                let named: Vec<String> = items(value).map(str::to_owned).collect();
                reach::of_operands(&named, &folder.path, candidate.file) != Reach::Covers
            }
        };
        if is_excluded {
            let place =
                if setting.key.is_empty() { String::new() } else { format!("{} in ", setting.key) };
            return Ok(Some(format!("{place}{} excludes it", candidate.project.show(&source))));
        }
    }
    Ok(None)
}

/// Tools pass over a shared file that has no table of theirs.
fn nearest<'a>(
    candidate: &'a Candidate,
    setting: &ExcludeSetting,
) -> Result<Option<(&'a Folder, Arc<Value>)>, Unreadable> {
    let table: Vec<&str> = setting.key.split('.').take(2).collect();
    let table = match table[..] {
        ["tool", _] => Some(table.join(".")),
        [section, _] if setting.file.ends_with(".cfg") || setting.file.ends_with(".ini") => {
            Some(section.to_owned())
        }
        _ => None,
    };
    for folder in candidate.folders.iter() {
        let is_theirs =
            |document: &Arc<Value>| table.as_ref().is_none_or(|key| find(document, key).is_some());
        if let Some(document) = folder.document(&setting.file)?.filter(is_theirs) {
            return Ok(Some((folder, document)));
        }
    }
    Ok(None)
}

/// A list, or one string with commas or lines in it. A comma in braces or a comment parts nothing.
fn items(value: &Value) -> impl Iterator<Item = &str> {
    let has_commas = value.as_str().is_some_and(|text| !text.contains(['{', '#']));
    let separators: &[char] = if has_commas { &['\n', ','] } else { &['\n'] };
    let items = strings(value).flat_map(move |text| text.split(separators));
    items.map(str::trim).filter(|item| !item.is_empty())
}

fn matches_glob(value: &Value, path: &str) -> bool {
    let lines = items(value)
        .map(|line| line.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(line));
    skip::matcher(lines, path).is_some_and(|matcher| {
        matcher.matched_path_or_any_parents(Path::new(path), false).is_ignore()
    })
}

/// The tool would test each folder on its way down, so `/build/$` excludes all that is in it.
fn matches_regex(value: &Value, path: &str) -> Result<bool, String> {
    let folders = path.match_indices('/').filter(|(at, _)| *at > 0).map(|(at, _)| &path[..=at]);
    for pattern in strings(value).filter(|pattern| !pattern.trim().is_empty()) {
        let verbose = if pattern.contains('\n') { "(?x)" } else { "" };
        for step in folders.clone().chain([path]) {
            if python_regex::search(&format!("{verbose}{pattern}"), step)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
