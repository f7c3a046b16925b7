//! One gate for each hook runner, which runs the commit hooks that editgate does not cover itself.

use std::collections::BTreeSet;

use super::kinds::{is_about_commit, is_plumbing, obstacle_in, starts_one_of, tie_to_commit};
use super::{ABOUT_THE_COMMIT_REASON, Comparison, hooks_in};
use crate::base::model::Deadline;
use crate::base::shell::{TypedWord, any_fits};
use crate::base::sys::fs;
use crate::base::sys::process::Job;
use crate::checks::hook_runner::{RUNNERS, skipped_by};
use crate::project::catalog::TOOLS;
use crate::project::environment::Environment;
use crate::project::folder::Folder;
use crate::project::tasks::{self, TaskStep};
use crate::setup::propose::gates::ProposedGate;
use crate::setup::propose::known_runs::is_test_runner;
use crate::setup::propose::unsuitable::{Cause, Unsuitable};
use crate::tools::detect::hooks::{self, Hook};

/// With this option, lefthook neither stages a file nor stashes one.
const NO_STAGING: &str = "--no-stage-fixed";

enum Standing {
    Covered,
    /// With the reason.
    LeftOut(String),
    ToRun,
}

impl Comparison<'_> {
    pub(super) fn hook_runners(&mut self) {
        let root = Folder::at(self.root());
        self.pre_commit(&root);
        self.lefthook(&root);
        // Its configuration is a program, so editgate cannot tell which of its steps it covers.
        if let Some(file) =
            ["hk.pkl", ".config/hk.pkl"].into_iter().find(|it| self.root().join(it).is_file())
        {
            let line = |_: &str| "hk run pre-commit --stash none --no-stage {files}".to_owned();
            self.runner(
                "hk",
                file,
                vec![("The pre-commit hook".to_owned(), Standing::ToRun)],
                None,
                line,
            );
        }
    }

    fn pre_commit(&mut self, root: &Folder) {
        let Some(all) = hooks::in_folder(root).ok().filter(|all| !all.is_empty()) else { return };
        let file = self.running.project.show(&all[0].file);
        let git_hook =
            self.running.project.git.as_ref().map(|it| it.common_dir.join("hooks/pre-commit"));
        let is_installed = |name| Environment::at(self.root(), self.root()).find(name).is_some();
        let is_prek = file.ends_with(".toml")
            || git_hook
                .and_then(|it| fs::read_text(&it).ok())
                .is_some_and(|it| it.contains("prek"))
            || !is_installed("pre-commit") && is_installed("prek");
        let runner = if is_prek { "prek" } else { "pre-commit" };
        let mut standings = Vec::new();
        for hook in all.iter() {
            if hook.runs_at_commit() {
                self.note_shared_tools(hook.steps());
                self.shares_a_tool |= self.runs_tool_of_hook(hook);
                standings.push((hook.id.clone(), self.of_hook(hook)));
            } else if hook.settings["stages"] != serde_json::json!(["manual"]) {
                self.leave(hook.id.clone(), &file, "it runs at another stage than the commit");
            }
        }
        let line = |skipped: &str| match skipped {
            "" => format!("{runner} run --files {{files}}"),
            _ => format!("SKIP={skipped} {runner} run --files {{files}}"),
        };
        self.runner(runner, &file, standings, None, line);
        let at_commit = all.iter().filter(|hook| hook.runs_at_commit());
        self.add_hooks("prek pre-commit", at_commit.map(|it| (&*it.id, it.steps().to_vec())));
    }

    fn runs_tool_of_hook(&self, hook: &Hook) -> bool {
        TOOLS.iter().any(|tool| hook.runs(tool) && self.runs_tool(tool, hook.dir()))
    }

    fn of_hook(&self, hook: &Hook) -> Standing {
        let (id, language) =
            ([hook.id.clone()], hook.settings["language"].as_str().unwrap_or_default());
        match hook.steps() {
            _ if is_about_commit(&id) => Standing::LeftOut(ABOUT_THE_COMMIT_REASON.to_owned()),
            _ if any_fits(&self.stood_for, &id) || hook.id.starts_with("editgate") => {
                Standing::Covered
            }
            [] | [_] if self.runs_tool_of_hook(hook) => Standing::Covered,
            _ if language.starts_with("docker") || hook.id.ends_with("-docker") => {
                Standing::LeftOut(Unsuitable::from(Cause::NeedsContainer).to_string())
            }
            // Their entry is a pattern or a message.
            _ if ["pygrep", "fail"].contains(&language) => Standing::ToRun,
            steps => self.of_steps(steps.to_vec()),
        }
    }

    fn of_steps(&self, steps: Vec<TaskStep>) -> Standing {
        let steps = tasks::through_scripts(steps, self.root(), is_test_runner, |_| false);
        let deciding: Vec<_> = steps.iter().filter(|step| !is_plumbing(step)).collect();
        // `grep`, `git` and the like may be all that a hook is made of.
        let is_all_covered = !deciding.is_empty() && deciding.iter().all(|step| self.covers(step));
        // editgate would start itself, and another runner has a gate of its own.
        let is_runner =
            |step: &TaskStep| starts_one_of(step, RUNNERS) || starts_one_of(step, "editgate");
        let has_tests = self.gate_steps.iter().any(is_test_runner);
        match obstacle_in(&steps) {
            _ if is_all_covered || steps.iter().any(is_runner) => Standing::Covered,
            _ if steps.iter().any(|step| tie_to_commit(step).is_some()) => {
                Standing::LeftOut(ABOUT_THE_COMMIT_REASON.to_owned())
            }
            Some(reason) => Standing::LeftOut(reason),
            None if steps.iter().any(is_test_runner) => Standing::LeftOut(tests_reason(has_tests)),
            None => Standing::ToRun,
        }
    }

    fn lefthook(&mut self, root: &Folder) {
        let all = tasks::in_folder(root);
        let jobs: Vec<_> = all.iter().filter(|it| it.is_lefthook_at_commit()).collect();
        let Some(file) = jobs.first().map(|job| job.file.clone()) else { return };
        jobs.iter().for_each(|job| self.note_shared_tools(&tasks::steps(job, self.root())));
        let mut standings: Vec<_> = jobs
            .iter()
            .map(|job| (job.name.clone(), self.of_steps(tasks::steps(job, self.root()))))
            .collect();
        // One fixer's layout is tidied by the next. Alone, it would never agree with the formatter.
        let is_run = |(_, standing): &(String, Standing)| matches!(standing, Standing::ToRun);
        if jobs.iter().zip(&standings).any(|(job, it)| job.is_fixer && is_run(it)) {
            for (_, (_, standing)) in jobs.iter().zip(&mut standings).filter(|it| it.0.is_fixer) {
                if matches!(standing, Standing::Covered) {
                    *standing = Standing::ToRun;
                }
            }
        }
        let is_nameless = |(name, standing): &(String, Standing)| {
            name == "pre-commit" && matches!(standing, Standing::LeftOut(_))
        };
        let obstacle = match () {
            _ if standings.iter().any(is_nameless) => Some(
                "a job that must be left out has no name; give it one, and run `editgate init` again",
            ),
            _ if self.running.may_ask_programs && self.is_lefthook_old() => Some(
                "this lefthook would stash your changes; upgrade it, and run `editgate init` again",
            ),
            _ => None,
        };
        let line = |skipped: &str| {
            let skipped = if skipped.is_empty() {
                String::new()
            } else {
                format!("LEFTHOOK_EXCLUDE={skipped} ")
            };
            format!(
                "printf '%s\\0' {{files}} | {skipped}LEFTHOOK_OUTPUT=failure lefthook run pre-commit \
                 --files-from-stdin --no-auto-install {NO_STAGING}"
            )
        };
        self.runner("lefthook", &file, standings, obstacle, line);
        let root = self.root();
        self.add_hooks("lefthook", jobs.iter().map(|job| (&*job.name, tasks::steps(job, root))));
    }

    /// Notes the steps of those hooks that a gate runs, since CI may run the same.
    fn add_hooks<'h>(
        &mut self,
        runners: &str,
        all: impl Iterator<Item = (&'h str, Vec<TaskStep>)>,
    ) {
        let Some(words) = self.gate_with_runner(runners) else { return };
        all.filter(|(name, _)| !skipped_by(&words).contains(name))
            .for_each(|(_, steps)| self.add_steps(steps));
    }

    fn is_lefthook_old(&self) -> bool {
        let environment = Environment::at(self.root(), self.root());
        let Some(program) = environment.find("lefthook") else { return false };
        let job = environment.apply(Job::new(program, self.root()).args(["run", "--help"]));
        job.run(Deadline::never()).is_ok_and(|help| !help.stdout.text().contains(NO_STAGING))
    }

    /// Proposes a runner's gate if a hook needs it. `line` is given the hooks to skip, as a shell word.
    fn runner(
        &mut self,
        program: &str,
        file: &str,
        standings: Vec<(String, Standing)>,
        obstacle: Option<&str>,
        line: impl Fn(&str) -> String,
    ) {
        let (mut to_run, mut skipped, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
        for (name, standing) in standings {
            match standing {
                Standing::ToRun => to_run.push(name),
                Standing::Covered => skipped.push(name),
                Standing::LeftOut(reason) => left_out.push((name, reason)),
            }
        }
        // Hooks that share a name can only be skipped together.
        skipped.retain(|name| !to_run.contains(name));
        for (name, reason) in left_out {
            to_run.retain(|other| *other != name);
            skipped.push(name.clone());
            self.leave(name, file, reason);
        }

        let is_either = ["prek", "pre-commit"].contains(&program);
        let obstacle =
            match self.gate_with_runner(if is_either { "prek pre-commit" } else { program }) {
                Some(words) => {
                    to_run.retain(|name| skipped_by(&words).contains(&**name));
                    Some("the gate that runs the other hooks skips it".to_owned())
                }
                None => self
                    .missing_program(&[program.to_owned()], self.root())
                    .or(obstacle.map(Into::into)),
            };
        if let Some(reason) = obstacle {
            return to_run.into_iter().for_each(|name| self.leave(name, file, &reason));
        }
        if !to_run.is_empty() {
            let skipped = Vec::from_iter(BTreeSet::from_iter(skipped));
            let words: Vec<_> = skipped.iter().map(|name| TypedWord::literal(name).typed).collect();
            let gate = ProposedGate {
                writes: vec!["*".to_owned()],
                ..ProposedGate::new("hooks", &line(&words.join(",")))
            };
            self.propose(gate, self.root(), hooks_in(&to_run, file));
        }
    }
}

pub(super) fn tests_reason(has_tests: bool) -> String {
    match has_tests {
        true => "the gates run the tests, but not in this way".to_owned(),
        false => "no gate runs these tests".to_owned(),
    }
}
