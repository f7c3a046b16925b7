//! A linter whose settings have changed can find something new in a file that nobody touched.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use super::run::{ProjectRun, Runs};
use crate::catalog::evidence::{SIGNS, Signs};
use crate::catalog::{self, Role, Scope};
use crate::formats::document;
use crate::model::Earlier;
use crate::plan::project::Project;
use crate::plan::select::plan_file;
use crate::plan::{listing, source};

/// Each such linter runs on all its files under the folder of those settings.
pub fn relinting<'a>(
    project: &Project,
    changed: impl Iterator<Item = &'a PathBuf>,
    earlier: impl Fn(&Path) -> Earlier,
) -> Vec<ProjectRun> {
    let (mut runs, files) = (Runs::default(), LazyCell::new(|| listing::files_of(project)));
    for settings in changed {
        let linters = reconfigured_by(settings, || earlier(settings));
        let Some(dir) = settings.parent().filter(|_| !linters.is_empty()) else { continue };
        let governed = files.iter().filter(|file| file.starts_with(dir));
        for plan in governed.filter_map(|file| plan_file(project, file).ok()) {
            for tool in plan.fixers.iter().chain(&plan.checkers) {
                if tool.spec.scope == Scope::File && linters.contains(&&*tool.name) {
                    runs.add(ProjectRun::new(tool.clone(), vec![plan.path.clone()]));
                }
            }
        }
    }
    runs.into_vec()
}

/// The linters for which this file says something else than it did. A new file is no such change,
/// since a project that takes up a linter has no earlier result to keep to.
fn reconfigured_by(path: &Path, earlier: impl FnOnce() -> Earlier) -> Vec<&'static str> {
    let Some(name) = path.file_name().and_then(|name| name.to_str()) else { return Vec::new() };
    let texts = LazyCell::new(|| Some([earlier().text()?.to_owned(), source::read(path).ok()?]));
    let differs = |key: &str| {
        let section =
            |text: &String| document::find(&document::parse(name, text).ok()?, key).cloned();
        texts.as_ref().is_some_and(|[before, now]| section(before) != section(now))
    };
    let is_reconfigured = |tool: &&'static Signs| {
        let sections = tool.sections.iter().filter_map(|section| section.split_once('#'));
        sections.filter(|(file, _)| *file == name).any(|(_, key)| differs(key))
            || tool
                .siblings()
                .filter(|it| it.name == it.program)
                .chain([*tool])
                .any(|it| it.files.contains(&name))
                && texts.as_ref().is_some_and(|[before, now]| before != now)
    };
    let linters = SIGNS.iter().filter(|tool| tool.lints() || tool.role == Role::Checker);
    let takes_one_file =
        |name: &&str| catalog::tool(name).is_some_and(|tool| tool.spec().scope == Scope::File);
    linters.filter(is_reconfigured).map(|tool| tool.name).filter(takes_one_file).collect()
}
