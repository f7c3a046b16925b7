//! A gate or a project checker, as the store and the scheduler see it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::due;
use super::project_runs::ProjectRun;
use crate::base::model::{CheckId, Moment, Problem};
use crate::base::shell::{self, listed};
use crate::base::state::work_tree::WorkTreeRecord;
use crate::base::sys::fs::{self, digest, relative};
use crate::git::tree::{Files, Fingerprint, Snapshot};
use crate::project::catalog;
use crate::project::config::Gate;
use crate::project::environment::{Environment, Installation};
use crate::project::tasks;

#[derive(Clone, Debug)]
pub struct Check {
    pub id: CheckId,
    /// A digest of what the check is given: the gates that it comes after, or a checker's files.
    pub inputs: String,
    /// This gate and the gates that it comes after, if each has `files`. The verdict then depends on no
    /// other file.
    limited_by: Option<Vec<Gate>>,
    /// Read once, just before it is first needed.
    packages: OnceLock<Packages>,
    pub name: String,
    pub dir: PathBuf,
    /// The earlier checks of the plan that must pass first, by index.
    pub needs: Vec<usize>,
    pub work: Work,
    /// The absolute paths that a gate's `{files}` stands for.
    pub given: Vec<PathBuf>,
    /// The part of a gate that cannot run on this machine.
    pub gap: Option<Problem>,
}

#[derive(Clone, Debug)]
pub enum Work {
    Gate(Gate),
    Checker(ProjectRun),
}

/// What a check runs with, besides the files of the tree.
#[derive(Clone, Debug)]
pub struct Packages {
    pub digest: String,
    /// When the packages last changed, as far as is known.
    pub changed: Option<Moment>,
    /// Set if the check would load another work tree's code, with the cause and what mends it.
    pub leak: Option<String>,
}

impl Check {
    /// `planned` holds the gates that it waits for.
    pub fn of_gate(gate: &Gate, root: &Path, planned: &[Self]) -> Self {
        let is_awaited = |check: &Self| check.gate().is_some_and(|it| due::waits_for(gate, it));
        let needs: Vec<_> = (0..planned.len()).filter(|at| is_awaited(&planned[*at])).collect();
        let awaited = needs.iter().flat_map(|at| [&planned[*at].id.0, &planned[*at].inputs]);
        let own = gate.files.as_ref().map(|_| vec![gate.clone()]);
        let limits = needs.iter().map(|at| planned[*at].limited_by.clone()).chain([own]);
        Self {
            limited_by: limits.collect::<Option<Vec<_>>>().map(|gates| gates.concat()),
            packages: OnceLock::new(),
            id: Self::id_of(gate, root),
            inputs: digest(awaited),
            name: gate.name.clone(),
            dir: gate.dir.clone(),
            needs,
            work: Work::Gate(gate.clone()),
            given: Vec::new(),
            gap: None,
        }
    }

    pub fn id_of(gate: &Gate, root: &Path) -> CheckId {
        CheckId(digest([&gate.name, &gate.run, &relative(&gate.dir, root)]))
    }

    pub fn of_checker(run: ProjectRun, root: &Path) -> Self {
        let tool = &run.tool;
        let files = run.files.iter().filter(|_| takes_files(&run));
        let inputs = digest(files.map(|file| relative(file, root)));
        let id = digest([&tool.name, &relative(&tool.dir, root), &format!("{:?}", tool.spec)]);
        let (name, dir) = (tool.name.clone(), tool.dir.clone());
        let (needs, limited_by, packages) = Default::default();
        Self {
            id: CheckId(id),
            inputs,
            limited_by,
            packages,
            name,
            dir,
            needs,
            work: Work::Checker(run),
            given: Vec::new(),
            gap: None,
        }
    }

    /// A digest of the files that the verdict depends on, in a tree at `root`. `None` if that is the
    /// whole tree.
    pub fn fingerprint(
        &self,
        root: &Path,
        snapshot: &Snapshot,
        files: &Files,
    ) -> Option<Fingerprint> {
        let gates = self.limited_by.as_ref()?;
        Some(snapshot.fingerprint_of_part(files, |path, is_ignored| {
            let path = [root.join(path)];
            // `files` seldom lists generated files, so every ignored one in the gate's folder counts.
            let is_beside = |gate: &Gate| {
                is_ignored && (path[0].starts_with(&gate.dir) || gate.dir.starts_with(&path[0]))
            };
            gates.iter().any(|gate| is_beside(gate) || due::input_among(gate, &path).is_some())
        }))
    }

    /// The packages in the person's work tree `home`. A separate checkout at `root` has copies of the
    /// same.
    pub fn packages(&self, home: &Path, root: &Path) -> &Packages {
        self.packages.get_or_init(|| {
            let dir = home.join(self.dir.strip_prefix(root).unwrap_or(&self.dir));
            let words: Vec<Vec<String>> = match &self.work {
                Work::Gate(gate) => {
                    let steps = tasks::steps_of_line(&gate.run, &[], &dir, home);
                    steps
                        .into_iter()
                        .map(|step| step.words)
                        .chain(shell::commands(&gate.run))
                        .collect()
                }
                Work::Checker(run) => vec![run.tool.spec.command.0.clone()],
            };
            let programs: Vec<_> =
                words.iter().flat_map(|it| shell::launched(it)).map(|it| it.program).collect();
            let environment = Environment::at(home, &dir);
            let is_node = |name: &String| {
                listed("node npm npx pnpm yarn bun", name)
                    || environment
                        .find(name)
                        .is_some_and(|it| it.iter().any(|part| part == "node_modules"))
            };
            let uses_node = programs.iter().any(is_node);
            let names = programs.iter().map(String::as_str).chain(uses_node.then_some("node"));
            let Installation { digest: installed, changed } = environment.installation(home, names);
            let leak = environment.leak().map(str::to_owned);
            let leak = leak.or_else(|| uses_node.then(|| environment.foreign_packages(home))?);
            // An install may also be into a place that is not known, such as the system's Python.
            let last_install = WorkTreeRecord::read(home).last_install;
            let settings = self.gate().map(|_| local_settings(&dir, home));
            let digest = digest([format!("{installed} {last_install:?} {leak:?} {settings:?}")]);
            Packages { digest, changed: changed.or(last_install), leak }
        })
    }

    /// Whether its verdict depends on the tree alone, as a checker's always does.
    pub fn has_cache(&self) -> bool {
        self.gate().is_none_or(|gate| gate.cache)
    }

    /// Whether it is a gate that may not be cancelled.
    pub fn has_side_effects(&self) -> bool {
        self.gate().is_some_and(|gate| !gate.isolated)
    }

    /// Whether it is a checker that may build or generate what other code takes its types from.
    pub fn builds(&self) -> bool {
        matches!(&self.work, Work::Checker(run) if run.builds)
    }

    /// False only for a built-in checker that does no more than read.
    pub fn may_write(&self) -> bool {
        let Work::Checker(run) = &self.work else { return true };
        run.builds || catalog::tool(&run.tool.name).is_none()
    }

    pub fn is_writer(&self) -> bool {
        self.gate().is_some_and(Gate::is_writer)
    }

    pub fn gate(&self) -> Option<&Gate> {
        match &self.work {
            Work::Gate(gate) => Some(gate),
            Work::Checker(_) => None,
        }
    }
}

/// A digest of the `.env` files that tests in `dir` may load. Git ignores them, and a person edits them.
fn local_settings(dir: &Path, home: &Path) -> String {
    let is_settings = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        shell::fits(".env|.env.*|.envrc|.dev.vars*", &name)
    };
    let files =
        BTreeSet::from_iter(fs::upward(dir, home).flat_map(fs::children).filter(is_settings));
    digest(files.iter().filter_map(|it| Some(relative(it, home) + &fs::read_text(it).ok()?)))
}

pub fn takes_files(run: &ProjectRun) -> bool {
    let spec = &run.tool.spec;
    spec.command.0.iter().chain(&spec.args).any(|word| word.contains("{file"))
}
