//! The runs of one file's tools. Each question is put to a tool once, within that tool's time.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::invoke::{self, invoke};
use super::job::{FileJob, Mode, is_built_in_linter};
use super::outcome::{Allowance, Revision, Task, ToolError, ToolResult};
use super::{Tool, pins};
use crate::base::model::{Deadline, Finding, Problem};
use crate::base::sys::parallel::locked;
use crate::project::catalog::Role;
use crate::project::config::LintFixes;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    Do(Task),
    Report,
}

type Answers = HashMap<(String, Question, String), Arc<OnceLock<ToolResult>>>;

pub struct FileRuns<'a, 'b> {
    pub job: &'a FileJob<'b>,
    deadline: Deadline,
    /// The fixers before the formatter end here, so that it has time left whatever they do.
    deadline_before_formatter: Deadline,
    /// An edit waits no longer than this for linters and checkers.
    wanted_by: Deadline,
    answers: Mutex<Answers>,
    timings: Mutex<HashMap<String, Duration>>,
    /// The tools that ran out of time, which are not asked again, and whether each was only late.
    stalled: Mutex<HashMap<String, (ToolError, bool)>>,
    /// For each tool that has wanted a change, why it may not make one.
    objections: Mutex<BTreeMap<String, Option<String>>>,
}

impl<'a, 'b> FileRuns<'a, 'b> {
    pub fn new(job: &'a FileJob<'b>, deadline: Deadline) -> Self {
        let wait = job.plan.config.edit.wait.limit().filter(|_| job.mode == Mode::AfterEdit);
        Self {
            job,
            deadline,
            deadline_before_formatter: deadline.within(deadline.remaining() / 4 * 3),
            wanted_by: wait.map_or_else(Deadline::never, Deadline::after),
            answers: Mutex::default(),
            timings: Mutex::default(),
            stalled: Mutex::default(),
            objections: Mutex::default(),
        }
    }

    /// Whether what is only true of finished code waits for Stop.
    pub fn holds_unfinished(&self) -> bool {
        !self.job.mode.is_for_finished_work()
            && self.job.plan.config.edit.lint_fixes != LintFixes::All
    }

    pub fn fix(&self, tool: &Tool, text: &str) -> ToolResult {
        let question = Question::Do(Task::Fix { hold: self.holds_unfinished() });
        let revision = self.ask(tool, question, text)?;
        // A tool is taken to be content with its own result, which spares it a run.
        self.take_as_said(tool, revision.clone());
        Ok(revision)
    }

    /// Makes this the fixer's answer for the revision's own text, unless it has given one.
    pub fn take_as_said(&self, tool: &Tool, revision: Revision) {
        let question = Question::Do(Task::Fix { hold: self.holds_unfinished() });
        let _ = self.slot(tool, question, &revision.text).set(Ok(revision));
    }

    /// The fixer's findings in this text, if it has already said that it would leave it as it is.
    pub fn known_findings(&self, tool: &Tool, text: &str) -> Option<Vec<Finding>> {
        let question = Question::Do(Task::Fix { hold: self.holds_unfinished() });
        let revision = self.slot(tool, question, text).get()?.clone().ok()?;
        (revision.text == text).then_some(revision.findings)
    }

    pub fn check(&self, tool: &Tool, text: &str) -> ToolResult {
        self.ask(tool, Question::Do(Task::Check), text)
    }

    /// A fixer's findings in this very text, the ones that it could fix included. One that cannot
    /// report apart gives those that it would leave.
    pub fn report(&self, tool: &Tool, text: &str) -> ToolResult {
        if !tool.spec.check_command.0.is_empty() {
            self.check(tool, text)
        } else if !tool.spec.report_command.0.is_empty() {
            self.ask(tool, Question::Report, text)
        } else {
            self.fix(tool, text)
        }
    }

    /// Whether the tool took longer than an edit waits, which is no fault of its own.
    pub fn is_late(&self, tool: &Tool) -> bool {
        locked(&self.stalled).get(&tool.name).is_some_and(|(_, is_late)| *is_late)
    }

    /// Asked only once there is a change to make, since it reads the project's lock files.
    pub fn may_change(&self, tool: &Tool) -> bool {
        let mut objections = locked(&self.objections);
        let objection = objections.entry(tool.name.clone());
        objection.or_insert_with(|| pins::objection(tool, self.deadline)).is_none()
    }

    /// One for each tool whose change was not taken. Where a verdict is asked for, that is a gap.
    pub fn refusals(&self) -> Vec<Problem> {
        let problem = |(name, objection): (&String, &Option<String>)| {
            let message = format!("{name} formats nothing for now: {}", objection.as_ref()?);
            Some(match self.job.mode {
                Mode::Check => Problem::new(&message, &message),
                _ => Problem::advice(&message, &message),
            })
        };
        locked(&self.objections).iter().filter_map(problem).collect()
    }

    pub fn time_of(&self, tool: &Tool) -> Option<Duration> {
        locked(&self.timings).remove(&tool.name)
    }

    fn slot(&self, tool: &Tool, question: Question, text: &str) -> Arc<OnceLock<ToolResult>> {
        let key = (tool.name.clone(), question, text.to_owned());
        Arc::clone(locked(&self.answers).entry(key).or_default())
    }

    fn ask(&self, tool: &Tool, question: Question, text: &str) -> ToolResult {
        self.slot(tool, question, text).get_or_init(|| self.run(tool, question, text)).clone()
    }

    fn run(&self, tool: &Tool, question: Question, text: &str) -> ToolResult {
        let (started, path) = (Instant::now(), &self.job.plan.path);
        if let Some((failure, _)) = locked(&self.stalled).get(&tool.name) {
            return Err(failure.clone());
        }
        let allowance = self.allowance(tool, question);
        let end = allowance.for_tool(tool).end();
        let result = match question {
            Question::Do(task) => invoke(tool, path, text, task, allowance),
            Question::Report => invoke(&invoke::reporter(tool), path, text, Task::Check, allowance),
        };
        *locked(&self.timings).entry(tool.name.clone()).or_default() += started.elapsed();
        if let Err(failure @ ToolError::Problem(_)) = &result
            && end.has_passed()
            && tool.program.is_some()
        {
            let stall = (failure.clone(), allowance.wanted_by.has_passed());
            locked(&self.stalled).insert(tool.name.clone(), stall);
        }
        let mut revision = result?;
        if self.holds_unfinished() {
            // With a rule held back, a linter may also call that rule's suppression unused.
            let is_about = |finding: &Finding, rule: &String| {
                finding.rule == *rule || finding.rule.is_empty() && finding.message.contains(rule)
            };
            let rules = &tool.spec.unfinished_rules;
            revision.findings.retain(|finding| !rules.iter().any(|rule| is_about(finding, rule)));
        }
        Ok(revision)
    }

    fn allowance(&self, tool: &Tool, question: Question) -> Allowance {
        let fixers = &self.job.plan.fixers;
        let position = fixers.iter().position(|fixer| fixer.name == tool.name);
        // A fixer of the user's own may be a formatter too.
        let may_format = |tool: &Tool| matches!(tool.spec.role, Role::Formatter | Role::Any);
        let is_before_formatter = matches!(question, Question::Do(Task::Fix { .. }))
            && tool.spec.role != Role::Formatter
            && position.is_some_and(|at| fixers[at + 1..].iter().any(may_format));
        let may_be_late = position.is_none() || is_built_in_linter(tool);
        let deadline =
            if is_before_formatter { self.deadline_before_formatter } else { self.deadline };
        Allowance {
            deadline: match is_built_in_linter(tool) {
                true => deadline,
                false => deadline.within(self.job.plan.config.edit.timeout()),
            },
            wanted_by: if may_be_late { self.wanted_by } else { Deadline::never() },
        }
    }
}
