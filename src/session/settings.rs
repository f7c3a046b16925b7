//! Holds a turn to the settings that it began with, so that an agent cannot open its own gate.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::conversation::Conversation;
use super::debt::Debt;
use super::journal::{Act, Step};
use crate::base::model::{Deadline, Problem};
use crate::base::sys::fs;
use crate::git::tree::{Changes, Files, Snapshot};
use crate::project::Project;
use crate::project::config::{self, Config, Written};

pub struct Pinning<'a> {
    pub project: &'a Project,
    pub conversation: &'a Conversation,
    pub journal: &'a [Step],
    pub debt: &'a Debt,
    pub now: &'a Snapshot,
    pub deadline: Deadline,
}

impl Pinning<'_> {
    /// Pins each configuration that the turn changed to its earlier text. Returns the folders that
    /// had one, and what the person should hear.
    pub fn apply(&self) -> Result<(BTreeSet<PathBuf>, Vec<Problem>)> {
        let (project, mut problems) = (self.project, Vec::new());
        let earlier = self.at_prompt()?;
        let with_present =
            earlier.iter().map(|(dir, before)| (dir, before, Written::read(dir).ok()));
        let changed: Vec<_> =
            with_present.filter(|(_, before, now)| now.as_ref() != Some(before)).collect();
        let files = match changed[..] {
            [] => Files::new(),
            _ => self.now.files(&project.root, self.deadline)?,
        };
        let is_gone = |dir: &Path| {
            let inside = dir.strip_prefix(&project.root).unwrap_or(dir);
            dir != project.root
                && !files.is_empty()
                && !files.keys().any(|it| it.starts_with(inside))
        };
        for (dir, before, now) in &changed {
            let has_moved_here = before.is_empty()
                && changed.iter().any(|(from, was, _)| now.as_ref() == Some(was) && is_gone(from));
            // The settings of a package go with it, when it is moved or removed.
            if has_moved_here || is_gone(dir) {
                continue;
            }
            // The next turn would start with it, so a file that the turn broke is the turn's to mend.
            let present = Config::load(dir).transpose().unwrap_or_else(|error| {
                problems.push(project.unreadable(&error));
                None
            });
            // If the earlier text was the broken one, there is nothing to hold the turn to.
            let Ok(mut pinned) = Config::of(dir, before).transpose() else { continue };
            if let Some((pinned, present)) = pinned.as_mut().zip(present) {
                follow_harmless_changes(pinned, &present, is_gone);
            }
            project.pin_config(dir, pinned);
            let is_local = now.as_ref().is_some_and(|now| now.team == before.team);
            let name = if is_local { config::LOCAL_FILE_NAME } else { config::FILE_NAME };
            let message = format!(
                "{} changed in this turn. The change applies from your next prompt.",
                project.show(&dir.join(name))
            );
            problems.push(Problem::advice(format!("{message} {now:?}"), message));
        }
        Ok((earlier.into_keys().collect(), problems))
    }

    /// The configurations that may have changed since the person's prompt, as they were then.
    fn at_prompt(&self) -> Result<BTreeMap<PathBuf, Written>> {
        let root = &self.project.root;
        let mut all = BTreeMap::<PathBuf, Written>::new();
        let mut set = |file: &Path, text: Option<String>| {
            let dir = file.parent().unwrap_or(file);
            let written =
                all.entry(dir.to_owned()).or_insert_with(|| Written::read(dir).unwrap_or_default());
            if let Some(slot) = written.text_mut(file) {
                *slot = text.map(|text| fs::decode(text.as_bytes()));
            }
        };
        let began = self.conversation.turn().began.unwrap_or_default();
        let written =
            self.journal.iter().filter(|step| step.at >= began).flat_map(|step| match &step.act {
                Act::Edit { path, .. } => std::slice::from_ref(path),
                Act::ShellEnd(command) => &command.named,
                _ => &[],
            });
        let head = Snapshot::of_commit(self.now.head.clone());
        for file in written.filter(|file| config::is_configuration(file) && file.starts_with(root))
        {
            let at_head = |path: &Path| head.earlier(root, path, self.deadline);
            let earlier = match self.conversation.edited(file) {
                Some(record) => record.origin.resolve(at_head),
                None => at_head(file.strip_prefix(root)?),
            };
            // A file of another work tree inside this one is checked with that.
            if self.project.work_tree_of(file).is_some_and(|tree| tree.root == *root) {
                set(file, earlier.text().map(str::to_owned));
            }
        }
        if let Some(at_prompt) = self.debt.prompt.as_ref().or(self.debt.base.as_ref()) {
            let changes = Changes::between(root, at_prompt.clone(), self.now, self.deadline)?;
            for path in changes.paths.iter().filter(|path| config::is_configuration(path)) {
                set(&root.join(path), changes.text_before(path));
            }
        }
        all.extend(self.debt.configs.clone());
        Ok(all)
    }
}

/// Applies at once the two changes that check no less, and that a turn may need in order to pass: a
/// longer time limit, and the new folder of a gate whose folder was moved or removed.
fn follow_harmless_changes(pinned: &mut Config, present: &Config, is_gone: impl Fn(&Path) -> bool) {
    pinned.stop.timeout.0 = pinned.stop.timeout.0.max(present.stop.timeout.0);
    pinned.gates.retain_mut(|gate| {
        let has_lost_folder = gate.dir.starts_with(&gate.home) && is_gone(&gate.dir);
        let Some(now) = present.gates.iter().find(|now| now.name == gate.name) else {
            return !has_lost_folder;
        };
        let stop = pinned.stop.timeout.0;
        if now.timeout.unwrap_or(stop) > gate.timeout.unwrap_or(stop) {
            gate.timeout = now.timeout;
        }
        if has_lost_folder && now.run == gate.run {
            gate.dir.clone_from(&now.dir);
        }
        true
    });
}
