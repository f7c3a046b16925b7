//! A gate for each lockfile, since an install in CI refuses one that does not match its manifest.

use super::Comparison;
use crate::base::shell::{self, any_fits, listed};
use crate::project::catalog::ecosystems::is_lockfile;
use crate::project::folder::Folder;
use crate::project::lockfile::Lockfile;
use crate::project::{skip, tasks};
use crate::setup::propose::gates::{ProposedGate, may_have_gates};
use crate::tools::detect::hooks;

impl Comparison<'_> {
    pub(super) fn lockfiles(&mut self) {
        let (project, root) = (self.running.project, self.root());
        let all = self.running.files.iter().filter(|path| is_lockfile(path));
        for path in all.filter(|path| skip::under_detection(project, path).is_none()) {
            let Some(dir) = path.parent().filter(|it| *it == root || may_have_gates(project, it))
            else {
                continue;
            };
            let name = project.show(path);
            let Some(lockfile) = Lockfile::of(path).find(|it| !it.if_run || self.is_run(it)) else {
                self.leave(
                    name,
                    "the project",
                    "editgate knows no way to check this lockfile offline",
                );
                continue;
            };
            // It was left behind when the project changed to another manager.
            let is_stray = listed("npm pnpm yarn bun", &lockfile.manager)
                && tasks::package_manager(&Folder::upward(dir, root)) != lockfile.manager;
            if is_stray {
                continue;
            }
            let words = shell::commands(&lockfile.check).concat();
            if !self.covers_exactly(&words, dir) {
                if let Some(reason) = self.missing_program(&words, dir) {
                    self.leave(name, "the project", reason);
                    continue;
                }
                let gate = ProposedGate {
                    files: [&name]
                        .into_iter()
                        .map(|it| format!("/{it}"))
                        .chain(lockfile.inputs.clone())
                        .collect(),
                    writes: lockfile.rewrites.then(|| format!("/{name}")).into_iter().collect(),
                    ..ProposedGate::new(&format!("{}-lock", lockfile.manager), &lockfile.check)
                };
                self.propose(gate, dir, format!("The check of {name}"));
            }
            self.stood_for.extend(lockfile.stands_for.iter().cloned());
        }
    }

    fn covers_exactly(&self, words: &[String], dir: &std::path::Path) -> bool {
        self.gate_steps.iter().any(|step| step.dir == dir && step.words == words)
    }

    /// Whether a hook or CI runs one of the commands that this check stands for.
    fn is_run(&self, lockfile: &Lockfile) -> bool {
        let root = Folder::at(self.root());
        let (own, ci) = (tasks::in_folder(&root), tasks::of_ci(&root));
        let all = own.iter().filter(|task| task.is_commit_hook()).chain(ci.iter());
        let mut commands: Vec<_> =
            all.flat_map(|it| tasks::steps(it, self.root())).map(|it| it.words).collect();
        for hook in hooks::in_folder(&root).iter().flat_map(|all| all.iter()) {
            commands.extend(
                hook.steps().iter().map(|it| it.words.clone()).chain([vec![hook.id.clone()]]),
            );
        }
        commands.iter().any(|words| any_fits(&lockfile.stands_for, words))
    }
}
