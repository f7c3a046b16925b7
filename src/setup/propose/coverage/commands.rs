//! The commands of CI, and of the hooks that no runner can be asked to run on given files.

use std::path::Path;

use super::hooks::tests_reason;
use super::kinds::{self, is_plumbing, is_plumbing_action, is_quick_check, obstacle_in, tools_in};
use super::{ABOUT_THE_COMMIT_REASON, Comparison};
use crate::base::model::text::clip;
use crate::base::shell::{self, fits, innermost};
use crate::base::sys::fs::relative;
use crate::project::folder::Folder;
use crate::project::tasks::{self, GIVEN_FILES, ProjectTask, TaskSource, TaskStep};
use crate::setup::propose::gates::{ProposedGate, may_have_gates};
use crate::setup::propose::known_runs::{as_typed, is_test_runner};
use crate::setup::propose::unsuitable::{Cause, Unsuitable};

/// Jobs and workflows that do something with a change, and do not judge it.
const CHORES: &str = "*deploy*|*release*|*publish*|*pages*|*label*|*stale*|*preview*|*assign*|*merge*|*notif*|*renovate*|*dependabot*|*contributor*|*conflict*";
const GENERATING: &str = "*generat*|*codegen*|gen|gen[-_:.]*|*[-_:/.]gen|*[-_:/]gen[-_:.]*|sqlc|protoc|mockgen|mockery|openapi-ts";
const UNKNOWN_REASON: &str =
    "editgate cannot tell that it is quick and harmless; if it is, add it as a gate";

/// Where some steps come from.
struct Origin<'a> {
    task: &'a ProjectTask,
    has_service: bool,
}

impl Origin<'_> {
    fn is_at_commit(&self) -> bool {
        self.task.git_hook.as_deref() == Some("pre-commit")
    }
}

impl Comparison<'_> {
    pub(super) fn commands(&mut self) {
        let (project, root) = (self.running.project, self.root());
        let manifests = self.running.files.iter().filter(|path| path.ends_with("package.json"));
        let dirs = manifests
            .filter_map(|it| it.parent())
            .filter(|it| *it != root && may_have_gates(project, it));
        for dir in [root].into_iter().chain(dirs) {
            for task in tasks::in_folder(&Folder::at(dir)).iter().filter(|it| it.is_commit_hook()) {
                let origin = Origin { task, has_service: false };
                if task.source != TaskSource::Lefthook
                    || task.git_hook.as_deref() == Some("pre-push")
                {
                    self.sort(&origin, tasks::steps(task, root));
                }
            }
        }
        for job in tasks::ci_jobs_for_changes(&Folder::at(root)) {
            let Some(task) = job.last().map(|step| &step.task) else { continue };
            let workflow = task.file.rsplit('/').next().unwrap_or_default();
            if [&task.name, workflow].iter().any(|name| fits(CHORES, &name.to_lowercase())) {
                continue;
            }
            let origin = Origin { task, has_service: job.iter().any(|step| step.starts_service) };
            self.sort(
                &origin,
                job.iter().flat_map(|step| tasks::steps(&step.task, root)).collect(),
            );
            for action in
                job.iter().filter(|it| !it.starts_service).filter_map(|it| it.action.as_deref())
            {
                let name = action.split('@').next().unwrap_or(action);
                if !is_plumbing_action(name) {
                    self.leave(name.to_owned(), &task.file, "only CI can run it");
                }
            }
        }
    }

    /// Covers, proposes or names each step of one job or hook.
    fn sort(&mut self, origin: &Origin, steps: Vec<TaskStep>) {
        let (project, root) = (self.running.project, self.root());
        let place = project.show(&origin.task.path());
        for (at, step) in steps.iter().enumerate() {
            let is_about_commit =
                origin.task.is_commit_hook() && kinds::is_about_commit(&step.words);
            if is_plumbing(step) && !is_about_commit || self.covers(step) {
                continue;
            }
            let inner = tasks::through_scripts(vec![step.clone()], root, is_test_runner, |_| false);
            let deciding: Vec<_> = inner.iter().filter(|it| !is_plumbing(it)).collect();
            if !deciding.is_empty() && deciding.iter().all(|it| self.covers(it)) {
                continue;
            }
            let writes =
                is_generator(step).then(|| steps[at..].iter().find_map(compared_paths)).flatten();
            let is_wanted =
                writes.is_some() || origin.is_at_commit() || is_quick_check(&step.words);
            let reason = match obstacle_in(&inner) {
                _ if is_about_commit && is_plumbing(step) => continue,
                _ if is_about_commit => ABOUT_THE_COMMIT_REASON.to_owned(),
                Some(reason) => reason,
                None if origin.has_service && !is_quick_check(&step.words) => {
                    Unsuitable::from(Cause::ServiceInCi).to_string()
                }
                None if inner.iter().any(is_test_runner) => {
                    tests_reason(self.gate_steps.iter().any(is_test_runner))
                }
                None => match tools_in(step).next() {
                    Some(tool) if !is_wanted => format!(
                        "{} is not installed here, or has no files; `editgate explain PATH` says which",
                        tool.program
                    ),
                    _ if !is_wanted => UNKNOWN_REASON.to_owned(),
                    _ => match self.gate_for(origin, step, writes) {
                        Ok(gate) => {
                            self.propose(
                                gate,
                                &step.dir,
                                format!("{} in {place}", shown(step, root)),
                            );
                            continue;
                        }
                        Err(reason) => reason,
                    },
                },
            };
            let folder = (step.dir != root).then(|| format!(" ({}/)", relative(&step.dir, root)));
            self.leave(shown(step, root) + &folder.unwrap_or_default(), &place, reason);
        }
    }

    /// The name of a task that is this one step, and the line that starts it. That stays right when
    /// the project changes the command.
    fn as_task(&self, step: &TaskStep) -> Option<(String, String)> {
        let all = tasks::in_folder(&Folder::at(&step.dir));
        let mut named = all.iter().filter(|it| Some(&it.name) == step.task.as_ref());
        let (task, command) = named.find_map(|it| Some((it, it.command()?)))?;
        let is_all =
            matches!(&tasks::steps(task, self.root())[..], [only] if only.words == step.words);
        (is_all && self.missing_program(&command, &step.dir).is_none())
            .then(|| (task.name.clone(), shell::quoted(&command)))
    }

    /// A gate for one step, or the reason why there can be none.
    fn gate_for(
        &self,
        origin: &Origin,
        step: &TaskStep,
        writes: Option<Vec<String>>,
    ) -> Result<ProposedGate, String> {
        let task = origin.task;
        let is_program = task.source == TaskSource::LintStaged
            && task.file.ends_with("js")
            && Folder::at(&task.home)
                .text(&task.file)
                .is_some_and(|it| it.contains("=>") || it.contains("function"));
        let mut bare = step.clone();
        let takes_files = bare.words.pop_if(|word| word == GIVEN_FILES).is_some();
        let program = innermost(&step.words).map(|it| shell::program_name(it));
        let (name, line) = (self.as_task(step).or_else(|| program.zip(as_typed(&bare))))
            .filter(|_| step.is_dir_known && !is_program)
            .ok_or("its command depends on something that is known only when it runs")?;
        if let Some(reason) = self.missing_program(&step.words, &step.dir) {
            return Err(reason);
        }

        let home = relative(&task.home, self.root());
        let anchored = |glob: &String| {
            if task.home == self.root() { format!("/{glob}") } else { format!("/{home}/{glob}") }
        };
        let globs = task.given.globs.iter().flat_map(|glob| shell::alternatives(glob));
        let mut files: Vec<_> = globs.map(|glob| anchored(&glob)).collect();
        if !task.given.excluded_globs.is_empty() {
            files.extend(files.is_empty().then(|| "*".to_owned()));
            files.extend(
                task.given.excluded_globs.iter().map(|glob| format!("!{}", anchored(glob))),
            );
        }
        // A command of a commit hook may mend what it is given.
        let may_mend = origin.is_at_commit() && !is_quick_check(&step.words);
        let writes =
            writes.unwrap_or_else(|| may_mend.then(|| "*".to_owned()).into_iter().collect());
        let writes = writes.into_iter().map(|path| match &*path {
            "*" => path,
            _ => format!("/{}", relative(&step.dir.join(path), self.root())),
        });
        let run = if takes_files { line + " {files}" } else { line };
        Ok(ProposedGate { files, writes: writes.collect(), ..ProposedGate::new(&name, &run) })
    }
}

fn is_generator(step: &TaskStep) -> bool {
    step.words.iter().take(4).chain(&step.task).any(|word| fits(GENERATING, &word.to_lowercase()))
}

/// If the step fails when files have changed: their paths, or a catch-all.
fn compared_paths(step: &TaskStep) -> Option<Vec<String>> {
    let line = step.words.join(" ");
    let is_diff = fits("*git *diff*--exit-code*|*git *diff*--quiet*", &line);
    (is_diff || fits("*git status *--porcelain*|*git status -s*", &line)).then_some(())?;
    let after = step.words.iter().skip_while(|word| *word != "diff").skip(1);
    let paths =
        after.filter(|word| !word.starts_with('-') && *word != "." && step.dir.join(word).exists());
    let paths: Vec<_> = paths.map(|path| path.trim_start_matches("./").to_owned()).collect();
    Some(if paths.is_empty() { vec!["*".to_owned()] } else { paths })
}

/// The step as a person would know it. Its variables are left out, since they may hold a password.
fn shown(step: &TaskStep, root: &Path) -> String {
    let words = step
        .words
        .iter()
        .filter(|it| !shell::is_assignment(it) && !it.contains(['$']) && !it.contains("://"));
    let words: Vec<_> = words.map(|word| word.replace(&*root.to_string_lossy(), ".")).collect();
    format!("`{}`", clip(&words.join(" "), 80))
}
