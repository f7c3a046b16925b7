//! Passes one file through its fixers and checkers, and writes it once.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use super::invoke::{Refusal, Task, invoke};
use super::{chain, findings, partial};
use crate::catalog::{Role, Scope};
use crate::config::{Lines, LintFixes};
use crate::model::{Deadline, Earlier, FileReport, Finding, Fix, Trouble, lines};
use crate::plan::source::{self, Unfit};
use crate::plan::{FilePlan, Tool};
use crate::state::{self, scratch::Scratch};
use crate::sys::replace::{Replaced, replace};
use crate::sys::{fs, lock, parallel};

/// The file before the changes that are being judged. Most files are clean, and then nobody has to
/// fetch it.
pub type Baseline<'a> = LazyLock<Earlier, Box<dyn FnOnce() -> Earlier + Send + 'a>>;

pub struct FileJob<'a> {
    pub plan: FilePlan,
    /// The path as it is shown.
    pub name: String,
    pub baseline: Baseline<'a>,
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Fix work that may be half done.
    AfterEdit,
    Fix,
    Check,
}

/// With `eager`, fixers start together; that only pays while cores are idle.
pub fn judge(job: &FileJob, eager: bool, deadline: Deadline) -> FileReport {
    let path = &job.plan.path;
    let mut report =
        FileReport { path: path.clone(), troubles: job.plan.troubles.clone(), ..<_>::default() };
    if !job.plan.has_tools() {
        return report;
    }
    let deadline = deadline.within(job.plan.config.edit.timeout.0);
    let unchecked = |cause: &str| {
        Trouble::new(
            format!("file {}", job.name),
            format!("{} was not checked: {cause}.", job.name),
        )
    };
    // Only saves work: of several hooks for one file, the later ones find it done.
    let lock = (job.mode != Mode::Check)
        .then(|| lock::acquire(&state::lock_path([fs::path_bytes(path)]), deadline));
    match (lock, source::read(path)) {
        (Some(None), _) => {
            report.troubles.push(unchecked("another editgate was still working on it"))
        }
        (_lock, Ok(text)) => Judge { job, eager, deadline }.fill(&mut report, text),
        (_, Err(Unfit::Unreadable(cause))) => report.troubles.push(unchecked(&cause)),
        (_, Err(Unfit::Missing | Unfit::Skipped(_))) => {}
    }
    report
}

struct Judge<'a, 'b> {
    job: &'a FileJob<'b>,
    eager: bool,
    deadline: Deadline,
}

/// What one tool made of one text.
struct Said {
    /// The findings, and the text that they are about.
    outcome: Result<(Vec<Finding>, String), Refusal>,
    changed: bool,
    elapsed: Duration,
}

impl Judge<'_, '_> {
    fn fill(&self, report: &mut FileReport, original: String) {
        let FileJob { plan, mode, .. } = self.job;
        let (fixed, said) =
            chain::run(&plan.fixers, &original, self.eager, |tool, text| self.fix(tool, text));
        let fixers: Vec<_> = plan.fixers.iter().zip(&said).collect();
        let does_not_parse =
            said.iter().any(|said| matches!(said.outcome, Err(Refusal::Syntax(_))));
        let mut text = original.clone();
        if fixed != original && !does_not_parse {
            let written = *mode != Mode::Check && self.write(report, &original, &fixed);
            if written {
                text.clone_from(&fixed);
            }
            let tools =
                fixers.iter().filter(|(_, said)| said.changed).map(|(tool, _)| tool.name.clone());
            report.fix =
                Some(Fix { tools: tools.collect(), before: original, after: fixed, written });
        }

        let checkers =
            plan.checkers.iter().filter(|tool| tool.spec.scope == Scope::File && !does_not_parse);
        let fixers = fixers.into_iter().map(|(tool, said)| (tool, Some(said)));
        let tools: Vec<_> = fixers.chain(checkers.map(|tool| (tool, None))).collect();
        let has_work = |said: &Option<&Said>| {
            said.is_none_or(|said| said.outcome.as_ref().is_ok_and(|left| !left.0.is_empty()))
        };
        let width =
            if self.eager { tools.iter().filter(|(_, said)| has_work(said)).count() } else { 1 };
        let results = parallel::map(&tools, width, |(tool, said)| {
            let started = Instant::now();
            let found = match said {
                Some(Said { outcome: Err(refusal), .. }) => Err(refusal.clone()),
                Some(_) if does_not_parse => Ok(Vec::new()),
                Some(Said { outcome: Ok(left), changed, .. }) => {
                    self.left_by_fixer(tool, left, *changed, &text)
                }
                None => self.check(tool, &text),
            };
            (found, started.elapsed() + said.map_or(Duration::ZERO, |said| said.elapsed))
        });

        let mut syntax_error = None;
        for ((tool, _), (found, elapsed)) in tools.iter().zip(results) {
            report.timings.push((tool.name.clone(), elapsed));
            match found {
                Ok(found) => report.findings.extend(found),
                Err(Refusal::Syntax(error)) => syntax_error = syntax_error.or(Some(error)),
                Err(Refusal::Trouble(trouble)) => report.troubles.push(trouble),
            }
        }
        report.findings.sort_by_key(|finding| (finding.line, finding.column));
        if let Some(error) = syntax_error {
            report.findings = vec![error];
        }
        report.text = Some(text);
    }

    fn write(&self, report: &mut FileReport, original: &str, fixed: &str) -> bool {
        let FileJob { plan, name, .. } = self.job;
        let spare = Scratch::beside(&plan.path);
        let cause = match replace(&plan.path, original.as_bytes(), fixed.as_bytes(), &spare.path) {
            Ok(Replaced::Done) => return true,
            Ok(Replaced::Outdated) => {
                report.outdated = true;
                "it was saved again meanwhile".to_owned()
            }
            Err(error) => error.to_string(),
        };
        report.troubles.push(Trouble::new(
            format!("file {name}"),
            format!("{name} was not formatted: {cause}."),
        ));
        false
    }

    fn holds_unfinished(&self) -> bool {
        self.job.mode == Mode::AfterEdit && self.job.plan.config.edit.lint_fixes != LintFixes::All
    }

    /// Whether none of this tool's fixes apply before Stop.
    fn waits_for_stop(&self, tool: &Tool) -> bool {
        let none = self.job.plan.config.edit.lint_fixes == LintFixes::None;
        self.job.mode == Mode::AfterEdit && none && tool.spec.role == Role::Linter
    }

    fn fix_task(&self) -> Task {
        Task::Fix { hold: self.holds_unfinished() }
    }

    fn fix(&self, tool: &Tool, text: &str) -> (Option<String>, Said) {
        let started = Instant::now();
        let outcome = self.run(tool, text, self.fix_task());
        let proposed = outcome.as_ref().ok().filter(|_| !self.waits_for_stop(tool));
        let new = proposed.and_then(|(_, whole)| self.narrow(tool, text, whole, self.fix_task()));
        let changed = new.is_some();
        (new, Said { outcome, changed, elapsed: started.elapsed() })
    }

    /// The part of a tool's result that may be applied, unless that is nothing.
    fn narrow(&self, tool: &Tool, text: &str, whole: &str, task: Task) -> Option<String> {
        let in_part = whole != text && self.job.plan.config.edit.lines == Lines::Auto;
        let new = match in_part.then(|| self.job.baseline.text()).flatten() {
            Some(baseline) => partial::narrow(tool.spec.role, baseline, text, whole, |other| {
                invoke(tool, &self.job.plan.path, other, task, self.deadline)
                    .ok()
                    .map(|proposal| proposal.text)
            }),
            None => whole.to_owned(),
        };
        (new != text).then_some(new)
    }

    /// The new findings of a fixer in the file as it now is.
    fn left_by_fixer(
        &self,
        tool: &Tool,
        (left, about): &(Vec<Finding>, String),
        changed: bool,
        text: &str,
    ) -> Result<Vec<Finding>, Refusal> {
        let can_report = !tool.spec.check_command.0.is_empty();
        let task = if can_report { Task::Check } else { self.fix_task() };
        let fix_unwritten = changed && can_report && self.job.mode == Mode::Check;
        let mut found = if about == text || left.is_empty() && !fix_unwritten {
            left.clone()
        } else {
            self.run(tool, text, task)?.0
        };
        if self.waits_for_stop(tool) {
            found.retain(|finding| left.iter().any(|other| other.rule == finding.rule));
        }
        Ok(self.new_only(tool, found, text, task))
    }

    fn check(&self, tool: &Tool, text: &str) -> Result<Vec<Finding>, Refusal> {
        let (found, proposed) = self.run(tool, text, Task::Check)?;
        let mut found = self.new_only(tool, found, text, Task::Check);
        if let Some(new) = self.narrow(tool, text, &proposed, Task::Check) {
            found.push(Finding {
                tool: tool.name.clone(),
                path: self.job.plan.path.clone(),
                line: lines::changes(text, &new).first().map_or(0, |hunk| hunk.old.start + 1),
                rule: tool.name.clone(),
                message: "would change this file".to_owned(),
                ..Finding::default()
            });
        }
        Ok(found)
    }

    fn new_only(&self, tool: &Tool, found: Vec<Finding>, text: &str, task: Task) -> Vec<Finding> {
        let Some(baseline) = (!found.is_empty()).then(|| self.job.baseline.text()).flatten() else {
            return found;
        };
        let old = invoke(
            tool,
            &self.job.plan.path,
            &lines::saved_like(text, baseline),
            task,
            self.deadline,
        );
        findings::new_only(found, text, old.as_ref().ok().map(|old| &*old.findings), baseline)
    }

    fn run(&self, tool: &Tool, text: &str, task: Task) -> Result<(Vec<Finding>, String), Refusal> {
        let run = |text| invoke(tool, &self.job.plan.path, text, task, self.deadline);
        let mut proposal = run(text).map_err(|refusal| {
            let Refusal::Syntax(error) = &refusal else { return refusal };
            match self.job.baseline.text().map(run) {
                Some(Err(Refusal::Syntax(old))) if old.message == error.message => {
                    let (tool, name) = (&tool.name, &self.job.name);
                    let message = format!(
                        "{tool} cannot parse {name}, and could not before (line {}: {}). Mend it, or add it to `exclude`.",
                        error.line, error.message
                    );
                    Refusal::Trouble(Trouble::new(format!("{tool} parse {name}"), message))
                }
                _ => refusal,
            }
        })?;
        if self.holds_unfinished() {
            // With a rule held back, a linter may also call that rule's suppression unused.
            let is_about = |finding: &Finding, rule: &String| {
                finding.rule == *rule || finding.rule.is_empty() && finding.message.contains(rule)
            };
            let rules = &tool.spec.unfinished_rules;
            proposal.findings.retain(|finding| !rules.iter().any(|rule| is_about(finding, rule)));
        }
        Ok((proposal.findings, proposal.text))
    }
}
