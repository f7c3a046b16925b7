//! The tests that the project runs only beside a service, such as a database.
//!
//! On a person's machine they would find the development database, and may empty it. So what counts
//! is which tests a command runs, and not how it starts them.

mod database;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use self::database::is_within_reach;
use crate::base::shell::{self, any_fits, fits, innermost, listed};
use crate::base::sys::fs;
use crate::project::folder::Folder;
use crate::project::tasks::{self, TaskStep};
use crate::setup::propose::known_runs::{is_side_suite, is_test_runner};
use crate::setup::propose::testing::{TESTINGS, Testing};
use crate::setup::propose::unsuitable::{Cause, Unsuitable};

/// Programs whose arguments name tasks.
const TASK_RUNNERS: &str = "make|just|task|mise|invoke|inv|poe|hatch|pixi|bazel*|pants|moon";
/// Words that have no say in which tests run.
const INCIDENTAL: &str = "-q|-v*|-x|-s|-B|-n|-ra|auto|run|--|--quiet|--verbose|--color*|--cov*|\
    -cover*|-race|-count*|-timeout*|--junit*|--report*|--durations*|--tb*|--locked|--ci|--run|\
    --no-fail-fast|--batch-mode|--no-daemon|CI=*";
/// Options whose value says where the tests are.
const PLACE_OPTIONS: &str =
    "-C --dir --directory --prefix --cwd --project -F --filter -w --workspace -p --package";
/// Where a package that is given by name is looked for.
const PACKAGE_FOLDERS: [&str; 5] = ["", "packages", "apps", "crates", "services"];

#[derive(Default)]
pub struct Services {
    /// Each with the reason to give.
    served: Vec<(TestingStep, Unsuitable)>,
    /// What CI runs without a service.
    unserved: Vec<TestingStep>,
}

struct TestingStep {
    step: TaskStep,
    /// Those whose tests it may run. Empty if it is not known to run any.
    ecosystems: Vec<&'static Testing>,
    /// The folders that its tests are in.
    folders: Vec<PathBuf>,
    /// Its variables, its program and the arguments that may choose among the tests.
    choice: BTreeSet<String>,
}

impl Services {
    pub fn of_ci(root: &Path) -> Self {
        let mut all = Self::default();
        for job in tasks::ci_jobs(&Folder::at(root)) {
            let mut is_served = false;
            for part in job {
                is_served |= part.starts_service;
                for step in followed(tasks::steps(&part.task, root), root) {
                    is_served |= service_of(&step).is_some();
                    let run = TestingStep::of(step);
                    match is_served {
                        true => all.served.push((run, Cause::ServiceInCi.into())),
                        false => all.unserved.push(run),
                    }
                }
            }
        }
        all
    }

    /// A recipe for the tests may start their service itself.
    pub fn learn_from(&mut self, recipe: Vec<TaskStep>, root: &Path) {
        let steps = followed(recipe, root);
        if let Some(why) = steps.iter().find_map(service_of) {
            let tests =
                steps.into_iter().map(TestingStep::of).filter(|it| !it.ecosystems.is_empty());
            self.served.extend(tests.map(|run| (run, why.clone())));
        }
    }

    /// Why a command with these steps cannot be a gate, if its tests need a service.
    pub fn needed_by(&self, steps: &[TaskStep], root: &Path) -> Option<Unsuitable> {
        let steps = followed(steps.to_vec(), root);
        let mut runs: Vec<_> = steps.into_iter().map(TestingStep::of).collect();
        if runs.iter().all(|run| run.ecosystems.is_empty()) {
            runs.last_mut()?.ecosystems = TESTINGS.iter().collect();
        }
        let needs = |own: &TestingStep, served: &TestingStep| {
            served.may_share_tests(own) && !self.unserved.iter().any(|it| it.clears(own, served))
        };
        runs.retain(|run| !run.ecosystems.is_empty());
        let found = self.served.iter().find(|(served, _)| runs.iter().any(|it| needs(it, served)));
        // Where CI runs the tests, it shows what they need.
        let is_tried = |own: &TestingStep| {
            let in_ci = self.unserved.iter().chain(self.served.iter().map(|(run, _)| run));
            in_ci.flat_map(|it| &it.ecosystems).any(|it| own.ecosystems.contains(it))
        };
        let may_reach = |own: &TestingStep| !is_tried(own) && is_within_reach(&own.step.dir, root);
        let by_database = || runs.iter().any(may_reach).then(|| Cause::LocalDatabase.into());
        found.map(|(_, why)| why.clone()).or_else(by_database)
    }

    /// Whether this very step is only ever run beside a service.
    pub fn is_always_served(&self, step: &TaskStep) -> bool {
        let is_it = |run: &TestingStep| run.step.dir == step.dir && run.step.words == step.words;
        self.served.iter().any(|(run, _)| is_it(run)) && !self.unserved.iter().any(is_it)
    }
}

impl TestingStep {
    fn of(step: TaskStep) -> Self {
        let words = &step.words;
        let program = innermost(words);
        let from_program = words.iter().skip_while(|word| Some(*word) != program);
        let settings = words.iter().take_while(|word| shell::is_assignment(word));
        let name = |word: &String| match Some(word) == program {
            true => shell::program_name(word),
            false => word.trim_start_matches("./").trim_end_matches('/').to_owned(),
        };
        let choice = settings.chain(from_program).filter(|word| !fits(INCIDENTAL, word)).map(name);

        let folder = |pair: &[String]| {
            let (option, value) = pair[1].split_once('=').unwrap_or((&pair[0], &pair[1]));
            let is_placed = listed(PLACE_OPTIONS, option);
            let is_operand = !pair[1].contains('=')
                && (!option.starts_with('-') || listed("-q -v -vv -x -s --", option));
            let value = value.trim_end_matches("...");
            let parents = PACKAGE_FOLDERS.iter().take(if is_placed { usize::MAX } else { 1 });
            let mut paths = parents.map(|parent| step.dir.join(parent).join(value));
            paths.find(|it| (is_placed || is_operand) && value != "test" && it.is_dir())
        };
        let named = words.windows(2).filter(|_| step.is_dir_known).filter_map(folder);
        let mut folders: Vec<_> = named.map(|path| fs::resolve(&path)).collect();
        if folders.is_empty() {
            folders.push(step.dir.clone());
        }
        Self { ecosystems: tested_by(words), folders, choice: choice.collect(), step }
    }

    fn may_share_tests(&self, own: &Self) -> bool {
        let overlaps =
            |one: &PathBuf| own.folders.iter().any(|it| it.starts_with(one) || one.starts_with(it));
        self.step.dir == own.step.dir && self.step.words.starts_with(&own.step.words)
            || self.ecosystems.iter().any(|it| own.ecosystems.contains(it))
                && self.folders.iter().any(overlaps)
    }

    /// Whether this run, which CI makes without a service, shows that `own` needs none even though
    /// it may share tests with `served`.
    fn clears(&self, own: &Self, served: &Self) -> bool {
        let is_beside = |other: &Self| {
            self.step.is_dir_known
                && (self.step.dir == other.step.dir || self.folders == other.folders)
                && !self.choice.is_empty()
        };
        let mut added = own.choice.difference(&self.choice);
        is_beside(served) && self.choice == served.choice && self.folders == served.folders
            || is_beside(own)
                && self.choice.is_subset(&own.choice)
                && own.folders.iter().all(|it| self.folders.iter().any(|own| it.starts_with(own)))
                && added.all(|word| !served.choice.contains(word))
    }
}

fn service_of(step: &TaskStep) -> Option<Unsuitable> {
    Unsuitable::of(&step.words).filter(|it| it.cause == Cause::NeedsService)
}

/// A program that cannot be followed, such as `tox` or `turbo run test`, is known only by its words.
fn tested_by(words: &[String]) -> Vec<&'static Testing> {
    let program = innermost(words).map(|word| shell::program_name(word)).unwrap_or_default();
    let known = Testing::all_that(|it| {
        it.is_runner(words) || it.name == "python" && listed("tox nox", &program)
    });
    let starts_tasks = fits(TASK_RUNNERS, &program)
        || TESTINGS.iter().any(|it| any_fits(&it.programs, std::slice::from_ref(&program)));
    let says_test = fits("*test*|ava|karma", &program) && words[0] != "test"
        || starts_tasks && words.iter().any(|word| fits("test|tests|test[-:_]*|cov*", word));
    if !known.is_empty() || !says_test || words.iter().any(|word| is_side_suite(word)) {
        return known;
    }
    Some(Testing::all_that(|it| it.owns(words)))
        .filter(|it| !it.is_empty())
        .unwrap_or(Testing::all_that(|_| true))
}

fn followed(steps: Vec<TaskStep>, root: &Path) -> Vec<TaskStep> {
    // A script's name may be what shows a service, as with `wait-for-it.sh`.
    tasks::through_scripts(steps, root, is_test_runner, |step| service_of(step).is_some())
}
