//! Finds the settings that a change loosens: file → tools → settings → comparison.

mod command;
mod compare;
mod precedent;
mod read;
mod rules;
mod script;
mod text;
mod tools;

use std::path::Path;

use self::read::{Format, Setting};
use self::rules::{Tool, Trait};
use super::{Changed, Weakened, fits, fits_any, is_foreign};
use crate::plan::Project;

/// Whether some tool reads settings from a file of this name.
pub fn is_known(path: &Path) -> bool {
    places(path).next().is_some()
}

/// Whether a change is about to be made, or was made.
#[derive(Clone, Copy, PartialEq)]
pub enum Time {
    Pending,
    Made,
}

pub fn in_changes<'a>(
    project: &Project,
    changes: &[Changed<'a>],
    time: Time,
) -> Vec<(&'a Path, Weakened)> {
    let is_own = |path: &Path| {
        let path = project.root.join(path);
        let root = project.work_tree_of(&path).map(|tree| tree.root);
        root.is_some_and(|root| !path.strip_prefix(root).is_ok_and(is_foreign))
    };
    let mut sections = sections(changes);
    sections.retain(|section| section.tool.has(Trait::Wiring) || is_own(section.path));
    let precedent = |section: &Section| precedent::find(project, section, &sections, changes);
    judge(&sections, time, precedent)
}

/// One tool's part of one changed file.
struct Section<'a> {
    path: &'a Path,
    tool: &'static Tool,
    /// The file is for other things too.
    is_shared: bool,
    is_in_new_file: bool,
    before: Content,
    after: Content,
}

enum Content {
    Absent,
    Unreadable,
    Settings(Vec<Setting>),
}

/// The tools that read this file, each with the keys that lead to its section.
fn places(path: &Path) -> impl Iterator<Item = (&'static Tool, &'static str)> {
    let path = format!("/{}", path.to_string_lossy().to_lowercase().replace('\\', "/"));
    tools::TOOLS.iter().filter_map(move |tool| {
        tool.files.split_ascii_whitespace().find_map(|place| {
            let (file, section) = place.split_once('#').unwrap_or((place, ""));
            let mut parts = path.rsplit('/');
            let is_here = file.rsplit('/').all(|part| parts.next().is_some_and(|p| fits(part, p)));
            is_here.then_some((tool, section))
        })
    })
}

fn sections<'a>(changes: &[Changed<'a>]) -> Vec<Section<'a>> {
    let mut sections = Vec::new();
    for change in changes.iter().filter(|change| is_known(change.path)) {
        let is_shared = fits_any(tools::SHARED_FILES, &read::file_name(change.path));
        let [before, after] = [change.before, change.after]
            .map(|text| text.map(|text| read::settings(change.path, text)));
        for (tool, keys) in places(change.path) {
            let [before, after] = [&before, &after].map(|file| match file {
                None => Content::Absent,
                Some(None) => Content::Unreadable,
                Some(Some(all)) => match read::under(all, keys) {
                    own if own.is_empty() && is_shared => Content::Absent,
                    own => Content::Settings(own),
                },
            });
            let (path, is_in_new_file) = (change.path, change.before.is_none());
            sections.push(Section { path, tool, is_shared, is_in_new_file, before, after });
        }
    }
    sections
}

fn judge<'a>(
    sections: &[Section<'a>],
    time: Time,
    precedent: impl Fn(&Section) -> Option<String>,
) -> Vec<(&'a Path, Weakened)> {
    use Content::{Absent, Settings, Unreadable};
    let mut found = Vec::new();
    for section in sections {
        let tool = section.tool;
        let whole = |what: String| vec![Weakened { line: 0, what, loses_test: false }];
        let weakened = match (&section.before, &section.after) {
            (Settings(before), Settings(after)) => compare::loosened(tool, before, after),
            (Settings(_), Unreadable) if !section.is_shared => {
                whole(format!("the {} settings can no longer be read", tool.name))
            }
            (Settings(_), Absent) if moves(sections).any(|(from, _)| is(from, section)) => continue,
            (Settings(before), Absent) if tool.adds_up() || is_ignore_file(section.path) => {
                compare::loosened(tool, before, &[])
            }
            (Settings(_), Absent) => whole(format!("the {} settings are removed", tool.name)),
            (Absent, Settings(after)) => match moves(sections).find(|(_, to)| is(to, section)) {
                Some((Section { before: Settings(before), tool: old, .. }, _)) => {
                    if old.files == tool.files {
                        compare::loosened(tool, before, after)
                    } else {
                        compare::loosened_in_both(tool, before, after)
                    }
                }
                _ => introduced(section, after, time, || precedent(section)),
            },
            _ => continue,
        };
        found.extend(weakened.into_iter().map(|weakened| (section.path, weakened)));
    }
    found
}

fn is(one: &Section, other: &Section) -> bool {
    std::ptr::eq(one, other)
}

fn is_ignore_file(path: &Path) -> bool {
    Format::of(path) == Format::Ignore
}

/// Settings that left one file, and the file where the same tool's settings appeared.
fn moves<'s, 'a>(
    sections: &'s [Section<'a>],
) -> impl Iterator<Item = (&'s Section<'a>, &'s Section<'a>)> {
    use Content::{Absent, Settings};
    let left = sections.iter().filter(|s| matches!((&s.before, &s.after), (Settings(_), Absent)));
    left.filter(|from| !from.tool.has(Trait::Wiring)).filter_map(|from| {
        let arrived = sections.iter().filter(|to| {
            matches!((&to.before, &to.after), (Absent, Settings(_)))
                && to.tool.name == from.tool.name
                && is_ignore_file(to.path) == is_ignore_file(from.path)
        });
        let likeness = |to: &&Section<'a>| {
            let folder = |section: &Section<'a>| section.path.parent().and_then(Path::file_name);
            (to.path.parent() == from.path.parent(), folder(to) == folder(from))
        };
        Some((from, arrived.max_by_key(likeness)?))
    })
}

/// Judges a section that the file did not have. `precedent` names the file that had the tool's
/// settings until now.
fn introduced(
    section: &Section,
    settings: &[Setting],
    time: Time,
    precedent: impl FnOnce() -> Option<String>,
) -> Vec<Weakened> {
    let tool = section.tool;
    if tool.has(Trait::Wiring) || tool.has(Trait::NeverFirst) {
        return compare::loosened(tool, &[], settings);
    }
    // Nothing reads such a file until a command or another configuration names it.
    if fits_any("tsconfig.*.json tsconfig-*.json", &read::file_name(section.path)) {
        return Vec::new();
    }
    let builds_on_other =
        settings.iter().any(Setting::is_link) || tool.adds_up() || is_ignore_file(section.path);
    match precedent() {
        Some(other) if !builds_on_other => {
            let what = format!("these {} settings would compete with those in {other}", tool.name);
            vec![Weakened { line: 1, what, loses_test: false }]
        }
        Some(_) => compare::switched_off(tool, settings),
        // A first configuration needs no consent, but Stop lists one that only switches things off.
        None => {
            let mut found = compare::switched_off(tool, settings);
            let is_being_created = time == Time::Pending && section.is_in_new_file;
            if is_being_created || !compare::only_exempts(tool, settings) {
                // The guards are on without any configuration.
                found.retain(|weakened| weakened.what.starts_with("`guard."));
            }
            found
        }
    }
}
