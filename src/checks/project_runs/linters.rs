//! A linter whose settings have changed can find something new in a file that nobody touched.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::run::{ProjectRun, Runs};
use crate::base::formats::document;
use crate::base::model::Earlier;
use crate::project::catalog::{BuiltInTool, TOOLS};
use crate::project::catalog::{Role, Scope};
use crate::project::root::Project;
use crate::project::{listing, source};
use crate::tools::select::plan_file;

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
    let differs = |key: &Option<&str>, [before, now]: &[String; 2]| match key {
        Some(key) => {
            let section = |text| document::find(&document::parse(name, text).ok()?, key).cloned();
            section(before) != section(now)
        }
        None => before != now,
    };
    let readers = READERS.get(name).into_iter().flatten();
    let changed = readers.filter(|(_, key)| texts.as_ref().is_some_and(|it| differs(key, it)));
    changed
        .filter(|(tool, _)| tool.spec().scope == Scope::File)
        .map(|(tool, _)| tool.name)
        .collect()
}

/// Linters, each with the key of its section if it shares the file.
type Readers = Vec<(&'static BuiltInTool, Option<&'static str>)>;

/// By the name of a settings file. Every changed file is looked up here.
static READERS: LazyLock<BTreeMap<&str, Readers>> = LazyLock::new(|| {
    let mut readers = BTreeMap::<_, Readers>::new();
    for tool in TOOLS.iter().filter(|tool| tool.lints() || tool.role == Role::Checker) {
        // The entry that is named after the program lists the files for all its jobs.
        let whole = tool.siblings().filter(|other| other.name == other.program);
        for sign in whole.chain([tool]).flat_map(|it| it.files).chain(tool.sections) {
            let (file, key) = sign.split_once('#').map_or((*sign, None), |it| (it.0, Some(it.1)));
            readers.entry(file).or_default().push((tool, key));
        }
    }
    readers
});
