//! Everything that was found in one work tree, before it is put into words.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::outcome::{CheckReport, Outcome};
use crate::base::model::{FileReport, Finding, Problem, ProblemKind, Status};
use crate::project::Project;
use crate::project::secrets::Mask;

/// Files and checks are in the plan's order, whatever finished first.
#[derive(Debug, Default)]
pub struct Report {
    /// The work tree. Paths in the report are absolute, and are shown relative to this.
    pub root: PathBuf,
    pub files: Vec<FileReport>,
    pub checks: Vec<CheckReport>,
    /// Those that belong to no one file.
    pub problems: Vec<Problem>,
    /// The relative paths that were written to while the checks ran, which voids their passes.
    pub moved: BTreeSet<PathBuf>,
    /// Those whose content changed meanwhile, also if the checks then ran again undisturbed.
    pub rewritten: BTreeSet<PathBuf>,
    /// The relative paths that each gate with `writes` has changed.
    pub written: BTreeMap<String, BTreeSet<PathBuf>>,
}

impl Report {
    pub fn of(project: &Project, files: Vec<FileReport>) -> Self {
        Self { root: project.root.clone(), files, ..Self::default() }
    }

    pub fn gates(&self) -> impl Iterator<Item = &CheckReport> {
        self.checks.iter().filter(|check| check.command.is_some())
    }

    /// For files that were checked anew. A fix that was written before is still told.
    pub fn replace_files(&mut self, files: Vec<FileReport>) {
        let earlier = std::mem::replace(&mut self.files, files).into_iter();
        let written = earlier.filter_map(|it| Some((it.path, it.fix.filter(|fix| fix.written)?)));
        let mut written: BTreeMap<_, _> = written.collect();
        for file in self.files.iter_mut().filter(|file| file.fix.is_none()) {
            file.fix = written.remove(&file.path);
        }
    }

    /// Returns whether any gate has written.
    pub fn add_written(&mut self, written: BTreeMap<String, BTreeSet<PathBuf>>) -> bool {
        let is_any = !written.is_empty();
        written
            .into_iter()
            .for_each(|(gate, all)| self.written.entry(gate).or_default().extend(all));
        is_any
    }

    /// The first problem of each topic.
    pub fn all_problems(&self) -> impl Iterator<Item = &Problem> {
        let mut topics = BTreeSet::new();
        let all = self.problems.iter().chain(self.files.iter().flat_map(|file| &file.problems));
        all.filter(move |problem| topics.insert(&problem.topic))
    }

    pub fn status(&self) -> Status {
        let files = self.files.iter().map(FileReport::status);
        let checks = self.gates().map(CheckReport::status);
        let gap = self.problems.iter().find(|problem| problem.kind != ProblemKind::Advice);
        files.chain(checks).chain(gap.map(|_| Status::Unchecked)).max().unwrap_or(Status::Good)
    }

    /// Puts what the checkers found with the files that it is about.
    pub(super) fn add_checks(&mut self, checks: Vec<CheckReport>) {
        for check in &checks {
            // Before any advice with the same topic.
            self.problems.splice(..0, check.gap.clone());
            match &check.outcome {
                Outcome::Found(found) => found.iter().for_each(|it| self.add_finding(it)),
                Outcome::Broken(problem) => self.problems.push(problem.clone()),
                _ => {}
            }
        }
        self.checks = checks;
    }

    fn add_finding(&mut self, finding: &Finding) {
        let path: PathBuf = self.root.join(&finding.path).components().collect();
        let index = self.files.iter().rposition(|file| file.path == path).unwrap_or_else(|| {
            self.files.push(FileReport { path: path.clone(), ..FileReport::default() });
            self.files.len() - 1
        });
        let (findings, finding) =
            (&mut self.files[index].findings, Finding { path, ..finding.clone() });
        if !findings.iter().any(|other| other.rule == "syntax-error" || *other == finding) {
            findings.push(finding);
        }
    }

    /// Masks the values of the project's secret files wherever a tool or a diff repeats them. A
    /// gate's output is masked before it is stored.
    pub fn hide_secrets(&mut self, project: &Project) {
        let has_words = |file: &&mut FileReport| {
            file.fix.is_some() || !file.findings.is_empty() || !file.problems.is_empty()
        };
        let files: Vec<_> = self.files.iter_mut().filter(has_words).collect();
        if files.is_empty() && self.problems.is_empty() && self.checks.is_empty() {
            return;
        }
        let mask = Mask::around(project, files.iter().filter_map(|file| file.path.parent()));
        let mut texts: Vec<_> = self.problems.iter_mut().map(|it| &mut it.message).collect();
        texts.extend(self.checks.iter_mut().flat_map(|check| &mut check.command));
        for file in files {
            texts.extend(file.fix.iter_mut().flat_map(|fix| [&mut fix.before, &mut fix.after]));
            texts.extend(file.findings.iter_mut().map(|finding| &mut finding.message));
            texts.extend(file.problems.iter_mut().map(|problem| &mut problem.message));
        }
        for text in texts {
            *text = mask.apply(text).into_owned();
        }
    }
}
