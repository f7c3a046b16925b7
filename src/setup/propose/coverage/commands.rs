//! The commands of CI, and of the hooks that no runner can be asked to run on given files.

use std::path::Path;

use super::generators::{self, Generator};
use super::hooks::tests_reason;
use super::kinds::{
    self, CommitTie, is_plumbing, is_plumbing_action, is_quick_check, obstacle_in, tools_in,
};
use super::{ABOUT_THE_COMMIT_REASON, Comparison};
use crate::base::model::text::clip;
use crate::base::shell::{self, fits, innermost};
use crate::base::sys::fs::relative;
use crate::project::catalog::{BuiltInTool, Role, TOOLS};
use crate::project::folder::Folder;
use crate::project::tasks::{self, GIVEN_FILES, ProjectTask, TaskSource, TaskStep};
use crate::setup::propose::gates::{ProposedGate, may_have_gates};
use crate::setup::propose::known_runs::{as_typed, is_test_runner};
use crate::setup::propose::unsuitable::{Cause, Unsuitable};

/// Jobs and workflows that do something with a change, and do not judge it.
const CHORES: &str = "*deploy*|*release*|*publish*|*pages*|*label*|*stale*|*preview*|*assign*|*merge*|*notif*|*renovate*|*dependabot*|*contributor*|*conflict*";
const UNKNOWN_REASON: &str =
    "editgate cannot tell that it is quick and harmless; if it is, add it as a gate";
/// What a line stages after this goes to a scratch file, and not to the person's index.
const WITH_OWN_INDEX: &str = r#"export GIT_INDEX_FILE="$(git rev-parse --absolute-git-dir)/editgate-index"; git read-tree HEAD && "#;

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
                let is_its_tool =
                    |tool: &&BuiltInTool| fits(&format!("*/{0}|*/{0}-action", tool.program), name);
                let is_covered =
                    TOOLS.iter().filter(is_its_tool).any(|tool| self.runs_tool(tool, root));
                self.shares_a_tool |= is_covered;
                if !is_plumbing_action(name) && !is_covered {
                    self.leave(name.to_owned(), &task.file, "only CI can run it");
                }
            }
        }
    }

    /// Covers, proposes or names each step of one job or hook.
    fn sort(&mut self, origin: &Origin, steps: Vec<TaskStep>) {
        let root = self.root();
        let place = self.running.project.show(&origin.task.path());
        self.note_shared_tools(&steps);
        for (at, step) in steps.iter().enumerate() {
            let inner = tasks::through_scripts(vec![step.clone()], root, is_test_runner, |_| false);
            let deciding: Vec<_> = inner.iter().filter(|it| !is_plumbing(it)).collect();
            let is_covered = !deciding.is_empty() && deciding.iter().all(|it| self.covers(it));
            let files =
                if origin.task.is_commit_hook() { Vec::new() } else { self.left_alone_in(step) };
            let gate = match () {
                _ if !files.is_empty() => {
                    self.gate_for(origin, step, None).map(|it| ProposedGate { files, ..it })
                }
                _ if self.covers(step) || is_covered => continue,
                // A generator may be no more than `sed` or `jq`.
                _ if is_plumbing(step) && !generators::is_named_task(&steps[at..], root) => {
                    continue;
                }
                _ if generators::only_compares(step, root) => continue,
                _ => self.gate_or_reason(
                    origin,
                    step,
                    &inner,
                    Generator::at_start_of(&steps[at..], root),
                ),
            };
            match gate {
                Ok(mut gate) => {
                    if origin.task.source == TaskSource::LintStaged && !gate.writes.is_empty() {
                        gate.run.extend(self.fixers_among(origin, &steps[at + 1..]));
                    }
                    self.propose(gate, &step.dir, format!("{} in {place}", shown(step, root)))
                }
                Err(reason) => {
                    let folder =
                        (step.dir != root).then(|| format!(" ({}/)", relative(&step.dir, root)));
                    self.leave(shown(step, root) + &folder.unwrap_or_default(), &place, reason);
                }
            }
        }
    }

    /// Those that editgate runs too, as the rest of a gate's line. One fixer's layout is tidied by
    /// the next; alone, it would never agree with the formatter.
    fn fixers_among(&self, origin: &Origin, steps: &[TaskStep]) -> Vec<String> {
        let fixes = |step: &&TaskStep| {
            let mends = step.words.iter().any(|word| fits("--fix*|--write*", word));
            let lays_out =
                |tool: &BuiltInTool| matches!(tool.role, Role::Formatter | Role::Rewriter);
            self.runs_tool_of(step) && (mends || tools_in(step).any(lays_out))
        };
        let gates = steps.iter().filter(fixes).flat_map(|step| self.gate_for(origin, step, None));
        gates.map(|gate| format!(" && {}", gate.run)).collect()
    }

    /// `inner` is the step with its scripts read.
    fn gate_or_reason(
        &self,
        origin: &Origin,
        step: &TaskStep,
        inner: &[TaskStep],
        generator: Option<Generator>,
    ) -> Result<ProposedGate, String> {
        let is_quick = is_quick_check(&step.words);
        let tie = inner
            .iter()
            .filter_map(kinds::tie_to_commit)
            .max()
            .filter(|_| origin.task.is_commit_hook());
        Err(match (obstacle_in(inner), tools_in(step).next()) {
            _ if tie == Some(CommitTie::Needs) => ABOUT_THE_COMMIT_REASON.to_owned(),
            (Some(reason), _) => reason,
            _ if origin.has_service && !is_quick => {
                Unsuitable::from(Cause::ServiceInCi).to_string()
            }
            _ if inner.iter().any(is_test_runner) => {
                tests_reason(self.gate_steps.iter().any(is_test_runner))
            }
            _ if generator.is_some() || origin.is_at_commit() || is_quick => {
                let mut gate = self.gate_for(origin, step, generator)?;
                gate.run.insert_str(0, if tie.is_some() { WITH_OWN_INDEX } else { "" });
                return Ok(gate);
            }
            (_, Some(tool)) => format!(
                "{} is not installed here, or has no files; `editgate explain PATH` says which",
                tool.program
            ),
            _ => UNKNOWN_REASON.to_owned(),
        })
    }

    /// The name of a task that is this one step, and the line that starts it. That stays right when
    /// the project changes the command.
    fn as_task(&self, step: &TaskStep) -> Option<(String, String)> {
        let (task, line) = kinds::task_of(step)?;
        let is_all =
            matches!(&tasks::steps(&task, self.root())[..], [only] if only.words == step.words);
        (is_all && self.missing_program(&task.command()?, &step.dir).is_none())
            .then_some((task.name, line))
    }

    /// The error says why the step cannot be written as a gate.
    fn gate_for(
        &self,
        origin: &Origin,
        step: &TaskStep,
        generator: Option<Generator>,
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
        let (named, writes) = match generator {
            Some(Generator { line, writes }) => (program.zip(line), Some(writes)),
            None => (self.as_task(step).or_else(|| program.zip(as_typed(&bare))), None),
        };
        let (name, line) = named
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

/// The step as a person would know it. Its variables are left out, since they may hold a password.
fn shown(step: &TaskStep, root: &Path) -> String {
    let words = step
        .words
        .iter()
        .filter(|it| !shell::is_assignment(it) && !it.contains(['$']) && !it.contains("://"));
    let words: Vec<_> = words.map(|word| word.replace(&*root.to_string_lossy(), ".")).collect();
    format!("`{}`", clip(&words.join(" "), 80))
}
