//! Chooses the gates of one folder: the project's own recipe where one can serve, and otherwise
//! the usual command of each ecosystem's runner.

use std::path::{Path, PathBuf};

use super::known_runs::{as_typed, is_test_runner, usual_steps};
use super::options::with_options;
use super::package::{Package, has_manifest};
use super::recipes::{RecipeSearch, TestRecipe};
use super::testing::{QuickCheck, RunnerGate, TESTINGS, Testing};
use super::unsuitable::Unsuitable;
use crate::base::shell::{self, any_fits};
use crate::project::environment::Environment;
use crate::project::tasks::{self, TaskSource, TaskStep};

pub struct ChosenGate {
    pub dir: PathBuf,
    pub run: String,
    pub purpose: GatePurpose,
    /// What it runs, if it is a recipe.
    steps: Vec<TaskStep>,
}

#[derive(PartialEq)]
pub enum GatePurpose {
    /// Of these ecosystems, or of none that is known.
    Tests(Vec<&'static Testing>),
    Check(&'static str),
}

#[derive(Default)]
pub struct FolderChoice {
    pub gates: Vec<ChosenGate>,
    pub passed_over: Vec<(String, Unsuitable)>,
}

/// An ecosystem's own command for a package.
struct UsualGate<'a> {
    package: &'a Package<'a>,
    gate: &'static RunnerGate,
    /// The times that CI runs the same runner.
    in_ci: Vec<&'a TaskStep>,
}

/// `above` are the gates of the folders above.
pub fn choose(search: &RecipeSearch, above: &[&ChosenGate]) -> FolderChoice {
    let dir = &search.folders[0].path;
    if above.iter().any(|gate| gate.reaches_into(dir)) {
        return FolderChoice::default();
    }
    let all = TESTINGS.iter().filter_map(|it| Package::at(it, search.folders, search.files));
    let is_covered = |package: &Package| {
        above.iter().any(|gate| gate.tests(package.testing) && package.is_covered_from(&gate.dir))
    };
    let packages: Vec<_> = all.filter(|package| !is_covered(package)).collect();
    let mut usual: Vec<_> = packages.iter().filter_map(|it| UsualGate::of(it, search.ci)).collect();
    let surest = usual.iter().map(UsualGate::doubt).min();
    usual.retain(|it| Some(it.doubt()) == surest);
    let mut recipes = search.all();
    let is_open = |testing: &&Testing| packages.iter().any(|it| it.testing == *testing);
    recipes.retain(|recipe| above.is_empty() || recipe.ecosystems.iter().any(is_open));

    let mut choice = FolderChoice::default();
    choice.take_recipes(search, &recipes, &usual);
    let known = known_steps(search);
    for usual in &usual {
        choice.take_usual(search, usual, &known);
    }
    for package in packages.iter().filter(|it| has_manifest(it.testing, it.here())) {
        package.testing.checks.iter().for_each(|check| choice.take_check(package, check, &known));
    }
    choice
}

impl FolderChoice {
    fn take_recipes(&mut self, search: &RecipeSearch, recipes: &[TestRecipe], usual: &[UsualGate]) {
        let dir = &search.folders[0].path;
        for recipe in recipes {
            // With only one ecosystem here, that is what an unknown program tests.
            let ecosystems = match usual {
                [only] if recipe.ecosystems.is_empty() => vec![only.package.testing],
                _ => recipe.ecosystems.clone(),
            };
            let is_taken = |gate: &ChosenGate| {
                ecosystems.is_empty()
                    || gate.is_unknown()
                    || ecosystems.iter().any(|it| gate.tests(it))
            };
            let is_rival =
                |it: &&UsualGate| ecosystems.is_empty() || ecosystems.contains(&it.package.testing);
            let rivals: Vec<_> = usual.iter().filter(is_rival).collect();
            // If CI runs the usual runner and not this recipe, the recipe is stale or not for tests.
            let is_task_of_ci = recipe.is_in_ci && recipe.source.is_some();
            let is_unused = !recipe.starts_known_runner
                && !is_task_of_ci
                && recipe.source != Some(TaskSource::Package)
                && rivals.iter().any(|it| !it.in_ci.is_empty());
            if is_unused || self.gates.iter().any(is_taken) {
                continue;
            }
            let runs_below = recipe.steps.iter().any(|step| step.dir != *dir);
            let is_replaceable = recipe.starts_known_runner && (runs_below || !rivals.is_empty());
            match &recipe.unsuitable {
                Some(_) if self.passed_over.iter().any(|(it, _)| *it == recipe.command) => {}
                Some(why) => self.passed_over.push((recipe.command.clone(), why.clone())),
                None if is_replaceable && !starts_readily(recipe, search.root, dir) => {}
                None => self.gates.push(ChosenGate {
                    steps: recipe.steps.clone(),
                    ..ChosenGate::new(dir, recipe.command.clone(), GatePurpose::Tests(ecosystems))
                }),
            }
        }
    }

    fn take_usual(&mut self, search: &RecipeSearch, usual: &UsualGate, known: &[TaskStep]) {
        let UsualGate { package, gate, .. } = usual;
        if self.gates.iter().any(|gate| gate.tests(package.testing)) {
            return;
        }
        let run = with_options(package, &package.command(gate), known);
        let dir = &package.here().path;
        let steps = tasks::steps_of_line(&run, &[], dir, search.root);
        let purpose = GatePurpose::Tests(vec![package.testing]);
        match search.services.needed_by(&steps, search.root) {
            Some(_) if self.passed_over.iter().any(|(_, why)| why.is_in_the_tests()) => {}
            Some(why) => self.passed_over.push((run, why)),
            None => self.gates.push(ChosenGate::new(dir, run, purpose)),
        }
    }

    fn take_check(&mut self, package: &Package, check: &'static QuickCheck, known: &[TaskStep]) {
        let dir = &package.here().path;
        let is_it = |step: &&TaskStep| step.dir == *dir && check.runs.fits(&step.words);
        // Where the tests need a service, whatever else loads the project may need it too.
        let is_served = self.passed_over.iter().any(|(_, why)| why.is_in_the_tests());
        if is_served || self.gates.iter().flat_map(|gate| &gate.steps).any(|it| is_it(&it)) {
            return;
        }
        let applies = || {
            known.iter().any(|step| is_it(&step))
                || package.has_any(&check.when) && package.matching(&check.files).next().is_some()
        };
        let usual = || check.run.as_ref().filter(|_| applies()).map(|it| package.launched(it));
        let run = known.iter().filter(is_it).find_map(as_typed).or_else(usual);
        self.gates
            .extend(run.map(|run| ChosenGate::new(dir, run, GatePurpose::Check(&check.name))));
    }
}

impl<'a> UsualGate<'a> {
    /// Of several that fit, one whose build folder is configured, and then one that CI runs.
    fn of(package: &'a Package<'a>, ci: &'a [TaskStep]) -> Option<Self> {
        let dir = &package.here().path;
        let all = package.gates().map(|gate| {
            let is_here = |step: &TaskStep| {
                step.dir == *dir || gate.build_marker.is_some() && step.dir.starts_with(dir)
            };
            let is_it = |step: &&TaskStep| is_here(step) && any_fits(&gate.runs, &step.words);
            Self { package, gate, in_ci: ci.iter().filter(is_it).collect() }
        });
        let all = all.filter(|it| !it.gate.only_if_in_ci || !it.in_ci.is_empty());
        all.min_by_key(|it| (package.build_folder(it.gate).is_none(), it.in_ci.is_empty()))
    }

    /// Whether its tests may be another ecosystem's, and whether it gives way to others. Of a
    /// folder's ecosystems, only those with the least doubt get a gate.
    fn doubt(&self) -> (bool, bool) {
        let Self { package, gate, in_ci } = self;
        let is_stray = gate.is_guess && !has_manifest(package.testing, package.here());
        (is_stray && in_ci.is_empty(), package.testing.yields && in_ci.is_empty())
    }
}

impl ChosenGate {
    fn new(dir: &Path, run: String, purpose: GatePurpose) -> Self {
        Self { dir: dir.to_owned(), run, purpose, steps: Vec::new() }
    }

    fn tests(&self, ecosystem: &Testing) -> bool {
        matches!(&self.purpose, GatePurpose::Tests(all) if all.contains(&ecosystem))
    }

    fn is_unknown(&self) -> bool {
        self.purpose == GatePurpose::Tests(Vec::new())
    }

    /// Whether it is a recipe that runs the tests of this folder below it.
    fn reaches_into(&self, dir: &Path) -> bool {
        let names = |step: &TaskStep, word: &str| {
            let path = word.rsplit('=').next().unwrap_or(word);
            step.dir.join(path).starts_with(dir) && step.dir.join(path) != step.dir
        };
        let is_test = |step: &&TaskStep| step.words.iter().any(|word| word.contains("test"));
        (self.steps.iter().filter(|step| is_test(step) || is_test_runner(step)))
            .any(|step| step.dir == dir || step.words.iter().any(|word| names(step, word)))
    }
}

/// Whether the program for a recipe is at hand, and starts it without installing anything first.
fn starts_readily(recipe: &TestRecipe, root: &Path, dir: &Path) -> bool {
    let words = shell::commands(&recipe.command).concat();
    let program = words.iter().find(|word| !shell::is_assignment(word));
    match recipe.source {
        Some(TaskSource::Mise | TaskSource::Hatch) => false,
        // Without the package manager, the runner that it installs would be missing too.
        Some(TaskSource::Package | TaskSource::Composer | TaskSource::Deno) | None => true,
        _ => program.is_some_and(|program| Environment::at(root, dir).find(program).is_some()),
    }
}

/// What the folder's tasks and CI run, apart from the suites that are kept on the side or need a service.
fn known_steps(search: &RecipeSearch) -> Vec<TaskStep> {
    let own = usual_steps(&tasks::in_folder(&search.folders[0]), search.root);
    search
        .ci
        .iter()
        .cloned()
        .chain(own)
        .filter(|it| !search.services.is_always_served(it))
        .collect()
}
