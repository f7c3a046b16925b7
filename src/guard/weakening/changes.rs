//! Finds what a set of changes weakens, from the files as they were and as they are.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::found::{Changed, Findings, Weakened};
use super::names::{is_foreign, is_test_file};
use super::settings::{self, Timing};
use super::source;
use crate::base::model::text::plain_lines;
use crate::base::sys::parallel;
use crate::git::tree::Changes;
use crate::project::Project;
use crate::project::secrets::Mask;
use crate::project::source::{SourceError, read};

/// Each file costs a call to git, so only this many are compared, settings and tests first.
const FILES_READ: usize = 1000;

/// `before` gives the earlier text of one of these relative paths. A test or a mark that only moved
/// to another file does not count.
pub fn in_files(
    root: &Path,
    mut paths: Vec<&Path>,
    before: impl Fn(&Path) -> Option<String> + Sync,
) -> Findings {
    paths.retain(|path| holds_own_settings(path) || source::is_known(path) && !is_foreign(path));
    compare(root, paths, before, |project, changes| {
        let mut found = source::in_changes(changes);
        found.extend(settings::in_changes(project, changes, Timing::Made));
        found
    })
}

/// What makes the tests that failed at a block easier to pass, among the relative paths that have
/// changed since. With no ids in `failed`, every test counts.
pub fn in_failing_tests(
    root: &Path,
    mut paths: Vec<&Path>,
    failed: &BTreeSet<String>,
    text_at_block: impl Fn(&Path) -> Option<String> + Sync,
) -> Findings {
    paths.retain(|path| source::is_snapshot(path) || source::is_known(path) && !is_foreign(path));
    compare(root, paths, text_at_block, |_, changes| source::eased(changes, failed))
}

/// Also true where a limit keeps editgate from telling.
pub fn loses_tests(changes: &Changes) -> bool {
    let paths = changes.paths.iter().map(PathBuf::as_path).collect();
    in_files(&changes.root, paths, |path| changes.text_before(path))
        .iter()
        .any(|(_, weakened)| weakened.loses_test || weakened.is_unsure)
}

/// Whether a change to the file at this relative path can weaken a setting.
fn holds_own_settings(path: &Path) -> bool {
    settings::is_known(path) && !is_foreign(path)
}

fn compare(
    root: &Path,
    mut paths: Vec<&Path>,
    before: impl Fn(&Path) -> Option<String> + Sync,
    find: impl Fn(&Project, &[Changed]) -> Findings,
) -> Findings {
    let rank = |path: &Path| (!holds_own_settings(path), !is_test_file(path));
    paths.sort_by_cached_key(|path| rank(path));
    let left_out = paths.split_off(paths.len().min(FILES_READ));
    // A rename is a file that went and one that came. Half of one would look like deleted tests, or
    // like new marks, so it is not compared if its other half may be past the limit.
    let kind =
        |path: &Path, exists: bool| (rank(path), path.extension().map(OsStr::to_owned), exists);
    let unseen: BTreeSet<_> = left_out.iter().map(|it| kind(it, root.join(it).exists())).collect();
    let may_be_half = |change: &Changed| {
        change.before.is_some() != change.after.is_some()
            && unseen.contains(&kind(change.path, change.before.is_some()))
    };
    let texts = parallel::map(&paths, parallel::width_for(paths.len()), |path| {
        let after = match read(&root.join(path)) {
            Ok(text) => Some(text),
            Err(SourceError::Missing) => None,
            Err(_) => return None,
        };
        Some((*path, [before(path), after].map(|text| Some(plain_lines(&text?)))))
    });
    let changed = texts.iter().flatten().map(|(path, [before, after])| Changed {
        path,
        before: before.as_deref(),
        after: after.as_deref(),
    });
    let (halves, changed): (Vec<_>, Vec<_>) = changed.partition(may_be_half);
    let project = Project::around(root);
    let mut found = without_secrets(&project, &changed, |changes| find(&project, changes));
    found.sort_by(|one, other| (&one.0, one.1.line).cmp(&(&other.0, other.1.line)));
    if let Some(first) = halves.first().map(|it| &it.path).or(left_out.first()) {
        let what = format!("and any later file were not compared: the limit is {FILES_READ} files");
        found.insert(
            0,
            (first.to_path_buf(), Weakened { is_unsure: true, ..Weakened::at(0, what) }),
        );
    }
    found
}

/// What is found quotes the files in pieces, and a piece of a secret would not be recognised. So
/// the texts are masked, and searched again.
pub fn without_secrets(
    project: &Project,
    changes: &[Changed],
    find: impl Fn(&[Changed]) -> Findings,
) -> Findings {
    let found = find(changes);
    if found.is_empty() {
        return found;
    }
    let files: Vec<_> = found.iter().map(|(path, _)| project.root.join(path)).collect();
    let mask = Mask::around(project, files.iter().filter_map(|file| file.parent()));
    let texts = changes.iter().map(|change| [change.before, change.after]);
    let texts: Vec<_> = texts.map(|both| both.map(|text| Some(mask.apply(text?)))).collect();
    if texts.iter().flatten().flatten().all(|text| matches!(text, Cow::Borrowed(_))) {
        return found;
    }
    let masked = changes.iter().zip(&texts).map(|(change, [before, after])| Changed {
        path: change.path,
        before: before.as_deref(),
        after: after.as_deref(),
    });
    find(&masked.collect::<Vec<_>>())
}
