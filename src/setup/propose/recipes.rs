//! The project's own ways to run its tests: its tasks, and the scripts that its CI starts.

mod services;

use std::path::Path;
use std::sync::Arc;

pub use services::Services;

use super::known_runs::{as_typed, is_side_suite, is_test_runner, script_of};
use super::testing::{TESTINGS, Testing};
use super::unsuitable::{Cause, Unsuitable};
use super::watching::{flag_to_run_once, is_watching};
use crate::base::shell::{self, any_fits, fits, innermost, listed};
use crate::project::folder::Folder;
use crate::project::tasks::{self, ProjectTask, TaskSource, TaskStep};

/// The names that say "the tests", the best first.
const TEST_NAMES: [&str; 6] = [
    "test",
    "test?ci|ci?test",
    "test?run",
    "test?unit|tests?unit|unit?test|unit?tests|unittest|unit",
    "test?spec",
    "tests|phpunit|pytest|pest|spec|test?libs",
];
/// The names of files that run tests.
const SCRIPT_NAMES: &str = "*test|*tests|*test.*|*tests.*|test/run*|tests/run*";
const NOT_PORTABLE: &str = "*.bat|*.cmd|*.ps1|*.exe";
/// Commands that test nothing.
const IDLE: &str = "echo printf exit true false : set export";

pub struct TestRecipe {
    pub command: String,
    pub source: Option<TaskSource>,
    pub steps: Vec<TaskStep>,
    /// Empty if none of its programs is known.
    pub ecosystems: Vec<&'static Testing>,
    pub starts_known_runner: bool,
    pub is_in_ci: bool,
    pub unsuitable: Option<Unsuitable>,
    /// The place of its name among `TEST_NAMES`.
    pub name_rank: Option<usize>,
}

pub struct RecipeSearch<'a> {
    pub root: &'a Path,
    /// The folder, and then those above it.
    pub folders: &'a [Arc<Folder>],
    /// All that are in it or below.
    pub files: &'a [&'a Path],
    pub ci: &'a [TaskStep],
    pub services: &'a Services,
}

impl RecipeSearch<'_> {
    /// The best first.
    pub fn all(&self) -> Vec<TestRecipe> {
        let tasks = tasks::in_folder(&self.folders[0]);
        let named = tasks.iter().filter_map(|task| self.of_task(task));
        let mut all: Vec<_> = named.chain(self.ci.iter().filter_map(|it| self.of_ci(it))).collect();
        all.sort_by_key(|recipe| {
            let standing = (recipe.source.is_none(), recipe.name_rank.is_none(), !recipe.is_in_ci);
            (standing, std::cmp::Reverse(recipe.ecosystems.len()), recipe.name_rank)
        });
        all
    }

    fn of_task(&self, task: &ProjectTask) -> Option<TestRecipe> {
        let name_rank = rank_of(&task.name);
        let may_test = fits("*test*|check|ci|cov*", &task.name) && !is_side_suite(&task.name);
        if name_rank.is_none() && !may_test {
            return None;
        }
        let mut steps = tasks::steps(task, self.root);
        steps.retain(|step| !innermost(&step.words).is_none_or(|word| listed(IDLE, word)));
        let mut recipe = self.recipe(self.command_for(task)?, steps, name_rank)?;
        recipe.source = Some(task.source);
        let says_test =
            |step: &TaskStep| innermost(&step.words).is_some_and(|it| it.contains("test"));
        let tests = recipe.starts_known_runner || recipe.steps.iter().any(says_test);
        // Among C projects, `make check` is the usual name.
        let is_usual = task.name == "check" && recipe.ecosystems.is_empty();
        if name_rank.is_none() && !(tests && (recipe.is_in_ci || is_usual)) {
            return None;
        }
        if is_usual && recipe.is_in_ci {
            recipe.name_rank = Some(TEST_NAMES.len());
        }
        if task.source == TaskSource::Package {
            self.fit_to_package(task, &mut recipe)?;
        } else if task.needs_arguments {
            recipe.unsuitable.get_or_insert(Cause::NeedsArguments.into());
        }
        Some(recipe)
    }

    fn command_for(&self, task: &ProjectTask) -> Option<String> {
        let words = match (task.source, task.command()) {
            // It installs an environment for each version of Python.
            (TaskSource::Tox, _) => return None,
            (TaskSource::Shell, _) => vec![task.file.clone()],
            // `bun test` is Bun's own runner, not the script.
            (TaskSource::Package | TaskSource::Composer, Some(words))
                if task.name == "test" && words[0] != "bun" =>
            {
                vec![words[0].clone(), task.name.clone()]
            }
            (_, words) => words?,
        };
        Some(shell::quoted(&words))
    }

    /// Adapts the recipe of a `package.json` script. `None` if the script only starts those of other
    /// packages, and none of them has tests.
    fn fit_to_package(&self, task: &ProjectTask, recipe: &mut TestRecipe) -> Option<()> {
        let line = task.lines.first()?;
        let is_watch = recipe.unsuitable.as_ref().is_some_and(|it| it.cause == Cause::Watches);
        if let Some(flag) = flag_to_run_once(line).filter(|_| is_watch && is_watching(line)) {
            let words = shell::split(&recipe.command)?.pop()?.words;
            recipe.command = format!("{} {flag}", shell::taking_options(&words));
            recipe.unsuitable = self.services.needed_by(&recipe.steps, self.root);
            // Rank it below any script that ends without the flag.
            recipe.name_rank = recipe.name_rank.map(|rank| rank + TEST_NAMES.len());
        }
        // A script that runs every `test:*` also lints and builds, so the tests alone come first.
        if line.contains("test:*") || line.contains("test:.*") {
            recipe.name_rank = Some(2 * TEST_NAMES.len());
        }
        let delegates =
            |step: &TaskStep| step.spans_packages() && listed("npm pnpm yarn bun", &step.words[0]);
        let has_tests = |manifest: &&&Path| {
            let folders = Folder::above(manifest, self.root);
            folders.len() > self.folders.len()
                && (RecipeSearch { folders: &folders, files: &[], ..*self }.all().iter())
                    .any(|recipe| recipe.unsuitable.is_none())
        };
        let mut manifests = self.files.iter().filter(|file| file.ends_with("package.json"));
        (!recipe.steps.iter().all(delegates) || manifests.find(has_tests).is_some()).then_some(())
    }

    fn of_ci(&self, step: &TaskStep) -> Option<TestRecipe> {
        let step = Some(step).filter(|step| step.dir == self.folders[0].path)?;
        let is_test_script = |name: &String| {
            let name = name.trim_start_matches("./");
            let file = name.rsplit('/').next().unwrap_or(name);
            (fits(SCRIPT_NAMES, name) || fits(SCRIPT_NAMES, file)) && !fits(NOT_PORTABLE, file)
        };
        let is_script = script_of(step, self.files).is_some_and(is_test_script);
        let is_as_written = TESTINGS.iter().any(|it| any_fits(&it.as_written, &step.words));
        if !is_script && !is_as_written || step.words.iter().any(|word| is_side_suite(word)) {
            return None;
        }
        let name_rank = step.words.iter().filter_map(|word| rank_of(word)).min();
        self.recipe(as_typed(step)?, vec![step.clone()], name_rank)
    }

    fn recipe(
        &self,
        command: String,
        mut steps: Vec<TaskStep>,
        name_rank: Option<usize>,
    ) -> Option<TestRecipe> {
        let main = steps.iter().rfind(|step| is_test_runner(step)).or(steps.last())?;
        let is_in_ci =
            self.ci.iter().any(|step| step.dir == main.dir && step.words.starts_with(&main.words));
        let service = self.services.needed_by(&steps, self.root);

        let scripts =
            steps.iter().filter(|it| script_of(it, self.files).is_some() && !is_test_runner(it));
        let inner: Vec<_> = scripts.filter_map(|step| tasks::in_script(step, self.root)).collect();
        steps.extend(inner.concat());
        let watches = steps.iter().any(|step| is_watching(&step.words.join(" ")));
        let causes = (steps.iter().filter_map(|step| Unsuitable::of(&step.words)))
            .chain(service)
            .chain(watches.then(|| Cause::Watches.into()));
        Some(TestRecipe {
            source: None,
            ecosystems: ecosystems_of(&command, &steps),
            starts_known_runner: steps.iter().any(is_test_runner),
            is_in_ci,
            unsuitable: causes.min_by_key(|unsuitable| unsuitable.cause),
            name_rank,
            command,
            steps,
        })
    }
}

pub fn rank_of(name: &str) -> Option<usize> {
    TEST_NAMES.iter().position(|names| fits(names, name))
}

/// The ecosystems whose test runners a recipe starts. Failing that, those with a program in its
/// command, and then those with a program in its steps.
fn ecosystems_of(command: &str, steps: &[TaskStep]) -> Vec<&'static Testing> {
    let own = shell::commands(command).concat();
    let by_step = |holds: fn(&Testing, &[String]) -> bool| {
        Testing::all_that(|testing| steps.iter().any(|step| holds(testing, &step.words)))
    };
    let guesses: [Vec<_>; 3] = [
        by_step(Testing::is_runner),
        Testing::all_that(|it| any_fits(&it.programs, &own)),
        by_step(Testing::owns),
    ];
    guesses.into_iter().find(|all| !all.is_empty()).unwrap_or_default()
}
