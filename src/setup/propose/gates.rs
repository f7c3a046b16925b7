//! Proposes gates for each package that no other package's gate covers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::choice::{ChosenGate, GatePurpose, choose};
use super::known_runs;
use super::package::has_manifest;
use super::recipes::{RecipeSearch, Services, rank_of};
use super::testing::TESTINGS;
use crate::base::shell::listed;
use crate::checks::needs;
use crate::project::config::Gate;
use crate::project::folder::Folder;
use crate::project::{Project, skip, tasks};

/// Nobody wants to be asked more questions than this.
const GATE_LIMIT: usize = 12;
/// Packages in these folders are there to be shown or run by hand.
const SIDE_FOLDERS: &str = "example examples sample samples demo demos doc docs bench benches \
    benchmark benchmarks fuzz template templates playground e2e test tests testing deps extern \
    external subprojects";

#[derive(Clone, Default)]
pub struct ProposedGate {
    pub name: String,
    pub run: String,
    /// Relative to the project; `None` for its root.
    pub dir: Option<String>,
    pub files: Vec<String>,
    pub writes: Vec<String>,
    /// Only the person can say so.
    pub isolated: bool,
}

impl ProposedGate {
    pub fn new(name: &str, run: &str) -> Self {
        Self { name: name.to_owned(), run: run.trim().to_owned(), ..Self::default() }
    }
}

/// The gates, and notes for the person. `files` come shallowest first.
pub fn propose(
    project: &Project,
    files: &[PathBuf],
    present: &[&Gate],
) -> (Vec<ProposedGate>, Vec<String>) {
    let is_own = |file: &&Path| skip::under_detection(project, file).is_none();
    let files: Vec<&Path> = files.iter().map(PathBuf::as_path).filter(is_own).collect();
    let (root, ci) = (&*project.root, known_runs::of_ci(&project.root));
    let dirs: BTreeSet<&Path> = files.iter().filter_map(|it| it.parent()).chain([root]).collect();
    let (mut chosen, mut notes) = (Vec::<ChosenGate>::new(), Vec::new());
    let dirs =
        Vec::from_iter(dirs.into_iter().filter(|it| *it == root || may_have_gates(project, it)));
    let mut services = Services::of_ci(root);
    for tasks in dirs.iter().map(|dir| tasks::in_folder(&Folder::at(dir))) {
        for task in tasks.iter().filter(|task| rank_of(&task.name).is_some()) {
            services.learn_from(tasks::steps(task, root), root);
        }
    }
    for dir in dirs {
        let folders = Folder::upward(dir, root);
        let files: Vec<_> = files.iter().copied().filter(|file| file.starts_with(dir)).collect();
        let above: Vec<_> = chosen.iter().filter(|gate| dir.starts_with(&gate.dir)).collect();
        let choice = choose(
            &RecipeSearch { root, folders: &folders, files: &files, ci: &ci, services: &services },
            &above,
        );
        let place = (dir != root).then(|| project.show(dir));
        let name = place.as_deref().map_or_else(|| "tests".to_owned(), name_for_folder);
        let has_tests = present.iter().any(|gate| gate.dir == dir && gate.may_run_tests());
        let passed_over = choice.passed_over.iter().filter(|_| !has_tests);
        notes.extend(passed_over.map(|(run, why)| why.explain(&name, run, place.as_deref())));
        chosen.extend(choice.gates);
    }
    notes.truncate(GATE_LIMIT);

    chosen.sort_by_key(|gate| gate.dir.components().count());
    let more = chosen.len().saturating_sub(GATE_LIMIT);
    chosen.truncate(GATE_LIMIT);
    for need in chosen.iter().filter_map(|gate| needs::unmet_need(project, &gate.dir, &gate.run)) {
        if !notes.contains(&need) {
            notes.push(need);
        }
    }
    notes.extend((more > 0).then(|| {
        format!(
            "More packages have tests of their own ({more}). Add their gates to formatters.toml."
        )
    }));
    (chosen.iter().map(|gate| named(project, gate, &chosen)).collect(), notes)
}

pub(super) fn may_have_gates(project: &Project, dir: &Path) -> bool {
    let is_aside =
        project.show(dir).to_lowercase().split('/').any(|name| {
            name.starts_with('.') || listed(SIDE_FOLDERS, name.trim_start_matches('_'))
        });
    let folder = Folder::at(dir);
    let is_package = || TESTINGS.iter().any(|testing| has_manifest(testing, &folder));
    !is_aside && (is_package() || !tasks::in_folder(&folder).is_empty())
}

fn named(project: &Project, gate: &ChosenGate, all: &[ChosenGate]) -> ProposedGate {
    let dir = (gate.dir != project.root).then(|| project.show(&gate.dir));
    let base = dir.as_deref().map(name_for_folder);
    let tests_here = |other: &&ChosenGate| {
        other.dir == gate.dir && matches!(other.purpose, GatePurpose::Tests(_))
    };
    let parts = match &gate.purpose {
        GatePurpose::Check(name) => [base.as_deref(), Some(name)],
        GatePurpose::Tests(ecosystems) => {
            let is_one_of_several = all.iter().filter(tests_here).count() > 1;
            let kind = ecosystems.first().filter(|_| is_one_of_several);
            [base.as_deref().or(Some("tests")), kind.map(|ecosystem| ecosystem.name)]
        }
    };
    let name = parts.into_iter().flatten().collect::<Vec<_>>().join("-");
    ProposedGate { dir, ..ProposedGate::new(&name, &gate.run) }
}

fn name_for_folder(dir: &str) -> String {
    dir.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}
