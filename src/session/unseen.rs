//! Notes what agents have changed that git does not show: ignored files and installed packages.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::commands::{self, CommandSpan, FILE_CLOCK_TICK, changed_at};
use super::conversation::Conversation;
use super::journal::{Act, Step};
use crate::base::model::{Deadline, Moment};
use crate::base::state::Large;
use crate::base::state::work_tree::WorkTreeRecord;
use crate::git::tree::ignored;
use crate::project::Project;

/// A bundler names its files anew at every build. Past this many the older half is forgotten, which
/// can only void verdicts.
const MOST_NOTED: usize = 2_000;
const MOST_WRITTEN: usize = 200;

/// Comes before any use of a stored verdict, so that none hides such a change.
pub fn note(project: &Project, deadline: Deadline) {
    let root = &project.root;
    let journals: Vec<_> = Conversation::all(project.identity()).map(|it| it.journal()).collect();
    let searched_until = WorkTreeRecord::read(root).searched_until;
    let spans: Vec<_> =
        journals.iter().flat_map(|journal| commands::all_in(journal, root)).collect();
    let last_install = spans.iter().filter(|span| span.installs()).map(|span| span.end).max();
    let is_new = |span: &&CommandSpan| {
        span.may_go_on() || span.end > searched_until && !span.ends_in_check()
    };
    let new: Vec<_> = spans.iter().filter(is_new).collect();

    let (mut changed, mut by_name) = (ignored::Changed::new(), Vec::new());
    if project.git.is_some() {
        let written = journals.iter().flat_map(|journal| written_paths(journal, root)).collect();
        changed = ignored::named(root, written, deadline);
        by_name.extend(changed.keys().cloned());
        if !new.is_empty() {
            let is_during = |at| new.iter().any(|span| span.may_have_written_at(at));
            changed.extend(ignored::changed_while(root, is_during, deadline));
        }
    }
    let _ = WorkTreeRecord::update(root, |record| {
        if !by_name.is_empty() {
            let all = by_name.into_iter().chain(std::mem::take(&mut record.written_and_ignored));
            record.written_and_ignored =
                all.filter(|path| root.join(path).is_file()).take(MOST_WRITTEN).collect();
        }
        record.last_install = record.last_install.max(last_install);
        record.searched_until =
            new.iter().map(|span| span.end).fold(record.searched_until, Moment::max);
        let mut noted: ignored::Changed =
            record.ignored_changes.as_ref().and_then(Large::get).unwrap_or_default();
        if changed.iter().any(|(path, at)| noted.get(path) != Some(at)) {
            if noted.len() > MOST_NOTED {
                let mut times: Vec<_> = noted.values().copied().collect();
                let middle = *times.select_nth_unstable(noted.len() / 2).1;
                noted.retain(|_, at| *at > middle);
            }
            noted.extend(changed);
            record.ignored_changes = Large::keep(&noted);
        }
    });
}

/// The ignored files that agents have written by name, unlike those that a build has left.
pub fn written_and_ignored(project: &Project, deadline: Deadline) -> Vec<PathBuf> {
    let written = WorkTreeRecord::read(&project.root).written_and_ignored;
    // One may have been added since.
    let still = ignored::named(&project.root, written, deadline);
    still.into_keys().filter(|path| project.root.join(path).is_file()).collect()
}

/// The relative paths in this work tree that the steps name as written or deleted.
pub fn written_paths(journal: &[Step], root: &Path) -> BTreeSet<PathBuf> {
    let first_call = journal.first().map(|step| step.at.less(FILE_CLOCK_TICK));
    let written = journal.iter().flat_map(|step| match &step.act {
        Act::Edit { path, .. } => vec![path],
        Act::ShellEnd(command) => {
            // A file that is no text, or whose hook was slow to start, is not among those left.
            let is_written = |path: &&PathBuf| {
                command.left.contains_key(*path)
                    || !path.exists()
                    || command.authors && path.is_file() && changed_at(path) >= first_call
            };
            command.named.iter().filter(is_written).collect()
        }
        _ => Vec::new(),
    });
    let inside = written.filter_map(|path| path.strip_prefix(root).ok());
    inside.filter(|path| !path.as_os_str().is_empty()).map(Path::to_owned).collect()
}
