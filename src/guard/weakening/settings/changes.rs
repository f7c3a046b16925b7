//! Decides how to compare each tool's settings: as changed, removed, moved or new.

use std::path::Path;
use std::ptr;

use super::leaf::Leaf;
use super::rules::{Trait, is_ci};
use super::section::{Content, ToolSection, is_ignore_file, sections};
use super::{ci, compare, deleted, precedent};
use crate::base::formats::node::TOO_LARGE;
use crate::guard::weakening::found::{Changed, Findings, Weakened};
use crate::guard::weakening::names::{file_name, fits_any, is_foreign};
use crate::project::Project;

/// Whether a change is about to be made, or was made.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    Pending,
    Made,
}

pub fn in_changes(project: &Project, changes: &[Changed], time: Timing) -> Findings {
    use Content::{Absent, Settings, Unreadable};
    let is_own = |path: &Path| {
        let path = project.root.join(path);
        let root = project.work_tree_of(&path).map(|tree| tree.root);
        root.is_some_and(|root| !path.strip_prefix(root).is_ok_and(is_foreign))
    };
    let mut sections = sections(project, changes);
    sections.retain(|section| section.tool.has(Trait::Wiring) || is_own(section.path));
    let sections = &sections[..];
    let own = Vec::from_iter(changes.iter().filter(|it| is_ci(it.path) && is_own(it.path)));
    let mut found = ci::in_changes(project, &own, time == Timing::Pending);
    for section in sections {
        let tool = section.tool;
        let weakened = match (&section.before, &section.after) {
            (Settings(before), Settings(after)) => {
                let found = compare::weakened(tool, before, after);
                let file = project.root.join(section.path);
                let left = (!found.is_empty()).then(|| deleted::left_of(&file, before, after));
                left.flatten().map_or(found, |before| compare::weakened(tool, &before, after))
            }
            (Settings(_), Unreadable(cause)) if !section.is_shared => {
                let what = format!("the {} settings can no longer be read", tool.name);
                vec![Weakened { is_unsure: cause == TOO_LARGE, ..Weakened::at(0, what) }]
            }
            (Settings(_), Absent) if moves(sections).any(|(from, _)| ptr::eq(from, section)) => {
                continue;
            }
            (Settings(before), Absent) if tool.adds_up() || is_ignore_file(section.path) => {
                compare::weakened(tool, before, &[])
            }
            (Settings(_), Absent) => {
                vec![Weakened::at(0, format!("the {} settings are removed", tool.name))]
            }
            (Absent, Settings(after)) => {
                match moves(sections).find(|(_, to)| ptr::eq(*to, section)) {
                    Some((ToolSection { before: Settings(before), tool: old, .. }, _)) => {
                        if ptr::eq(*old, tool) {
                            compare::weakened(tool, before, after)
                        } else {
                            compare::weakened_in_both(tool, before, after)
                        }
                    }
                    _ => introduced(section, after, time, || {
                        precedent::find(project, section, sections, changes)
                    }),
                }
            }
            _ => continue,
        };
        found.extend(weakened.into_iter().map(|weakened| (section.path.into(), weakened)));
    }
    found
}

/// Settings that left one file, and the file where the same tool's settings appeared.
fn moves<'s, 'a>(
    sections: &'s [ToolSection<'a>],
) -> impl Iterator<Item = (&'s ToolSection<'a>, &'s ToolSection<'a>)> {
    use Content::{Absent, Settings};
    let left = sections.iter().filter(|s| matches!((&s.before, &s.after), (Settings(_), Absent)));
    left.filter(|from| !from.tool.has(Trait::Wiring)).filter_map(|from| {
        let arrived = sections.iter().filter(|to| {
            matches!((&to.before, &to.after), (Absent, Settings(_)))
                && to.tool.name == from.tool.name
                && is_ignore_file(to.path) == is_ignore_file(from.path)
        });
        let likeness = |to: &&ToolSection<'a>| {
            let folder =
                |section: &ToolSection<'a>| section.path.parent().and_then(Path::file_name);
            (to.path.parent() == from.path.parent(), folder(to) == folder(from))
        };
        Some((from, arrived.max_by_key(likeness)?))
    })
}

/// What a section weakens that the file did not have. `precedent` names the file that had the tool's
/// settings until now.
fn introduced(
    section: &ToolSection,
    settings: &[Leaf],
    time: Timing,
    precedent: impl FnOnce() -> Option<String>,
) -> Vec<Weakened> {
    let tool = section.tool;
    if tool.has(Trait::Wiring) || tool.has(Trait::NeverFirst) {
        return compare::weakened(tool, &[], settings);
    }
    // Nothing reads such a file until a command or another configuration names it.
    if fits_any("tsconfig.*.json tsconfig-*.json", &file_name(section.path)) {
        return Vec::new();
    }
    let builds_on_other =
        settings.iter().any(Leaf::is_link) || tool.adds_up() || is_ignore_file(section.path);
    match precedent() {
        Some(other) if !builds_on_other => {
            let what = format!("these {} settings would compete with those in {other}", tool.name);
            vec![Weakened::at(1, what)]
        }
        Some(_) => compare::switched_off(tool, settings),
        // A first configuration needs no consent, but Stop lists one that only switches things off.
        None => {
            let mut found = compare::switched_off(tool, settings);
            let is_being_created = time == Timing::Pending && section.is_in_new_file;
            if is_being_created || !compare::only_exempts(tool, settings) {
                // The guards are on without any configuration.
                found.retain(|weakened| weakened.what.starts_with("`guard."));
            }
            found
        }
    }
}
