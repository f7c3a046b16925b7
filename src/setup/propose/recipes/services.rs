//! The tests that the project runs only beside a service, such as a database.
//!
//! On a person's machine they would find the development database, and may empty it. So what counts
//! is which tests a command runs, and not how it starts them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::shell::{self, listed};
use crate::base::sys::fs;
use crate::project::folder::Folder;
use crate::project::tasks::{self, JobStep, TaskStep};
use crate::setup::propose::hindrance::{Hindrance, HindranceKind};
use crate::setup::propose::known_runs::{is_side_suite, shell_script};
use crate::setup::propose::pattern::{any_fits, fits, innermost};
use crate::setup::propose::testing::{TESTINGS, Testing};

/// Scripts can start each other many times over.
const SCRIPT_LIMIT: usize = 64;
/// The ways in which a script names its own folder.
const OWN_FOLDER: [&str; 6] = [
    "$(dirname \"$0\")",
    "$(dirname $0)",
    "$(dirname \"${BASH_SOURCE[0]}\")",
    "$(dirname -- \"$0\")",
    "`dirname $0`",
    "${0%/*}",
];
const CONTAINER_OPTIONS: &str = "-e --env --env-file -w --workdir -u --user -v --volume -p \
    --publish --name --network --entrypoint -l --label --exit-code-from";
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
    served: Vec<(TestingStep, Hindrance)>,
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
                let JobStep::Line(dir, line) = part else {
                    is_served = true;
                    continue;
                };
                for step in followed(tasks::steps_of_line(&line, &[], &dir, root), root) {
                    is_served |= service_of(&step).is_some();
                    match is_served {
                        true => all
                            .served
                            .push((TestingStep::of(step), HindranceKind::ServiceInCi.into())),
                        false => all.unserved.push(TestingStep::of(step)),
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
    pub fn hindrance(&self, steps: &[TaskStep], root: &Path) -> Option<Hindrance> {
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
        found.map(|(_, why)| why.clone())
    }

    /// Whether this very step is only ever run beside a service.
    pub fn always_serve(&self, step: &TaskStep) -> bool {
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

    /// Whether this run without a service shows that `own` needs none on account of `served`.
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

fn service_of(step: &TaskStep) -> Option<Hindrance> {
    Hindrance::of(&step.words).filter(|it| it.kind == HindranceKind::NeedsService)
}

/// A program that cannot be followed, such as `tox` or `turbo run test`, is judged by its words.
fn tested_by(words: &[String]) -> Vec<&'static Testing> {
    let having = |holds: &dyn Fn(&Testing) -> bool| -> Vec<_> {
        TESTINGS.iter().filter(|it| holds(it)).collect()
    };
    let program = innermost(words).map(|word| shell::program_name(word)).unwrap_or_default();
    let known =
        having(&|it| it.is_runner(words) || it.name == "python" && listed("tox nox", &program));
    let starts_tasks = fits(TASK_RUNNERS, &program)
        || TESTINGS.iter().any(|it| any_fits(&it.programs, std::slice::from_ref(&program)));
    let says_test = fits("*test*|ava|karma", &program) && words[0] != "test"
        || starts_tasks && words.iter().any(|word| fits("test|tests|test[-:_]*|cov*", word));
    if !known.is_empty() || !says_test || words.iter().any(|word| is_side_suite(word)) {
        return known;
    }
    Some(having(&|it| it.owns(words))).filter(|it| !it.is_empty()).unwrap_or(having(&|_| true))
}

/// The steps, with those of each shell script in its place, and a container's command after it.
fn followed(mut left: Vec<TaskStep>, root: &Path) -> Vec<TaskStep> {
    let (mut all, mut scripts) = (Vec::new(), 0);
    left.reverse();
    while let Some(step) = left.pop() {
        let script = shell_script(&step, root).filter(|_| scripts < SCRIPT_LIMIT);
        let inner = if let Some((path, text)) = script {
            scripts += 1;
            let folder = path.parent().unwrap_or(root).to_string_lossy();
            let text = OWN_FOLDER.iter().fold(text, |text, it| text.replace(it, &folder));
            // Its name may be what shows a service, as with `wait-for-it.sh`.
            all.extend(service_of(&step).map(|_| step.clone()));
            let mut inner = tasks::steps_of_line(&text, &[], &step.dir, root);
            inner.iter_mut().for_each(|it| look_beside(it, &folder));
            inner.extend(wrapped(&step, &text, root));
            all.extend(inner.is_empty().then_some(step));
            inner
        } else {
            let inner = in_container(&step, root).unwrap_or_default();
            all.push(step);
            inner
        };
        left.extend(inner.into_iter().rev());
    }
    all
}

/// In a script, `$SOMEWHERE/other.sh` is mostly a neighbour.
fn look_beside(step: &mut TaskStep, folder: &str) {
    for word in step.words.iter_mut().filter(|word| word.starts_with('$')) {
        let path = word.split_once('/').map(|(_, rest)| format!("{folder}/{rest}"));
        path.into_iter().filter(|it| Path::new(it).is_file()).for_each(|it| *word = it);
    }
}

/// What a script such as `with-database.sh pytest` is given to run.
fn wrapped(step: &TaskStep, text: &str, root: &Path) -> Vec<TaskStep> {
    let runs_arguments = text.lines().any(|line| fits("\"$@\"|exec *$@*|$@", line.trim()));
    let given = step.words.iter().skip_while(|it| Some(*it) != innermost(&step.words)).skip(1);
    let given: Vec<_> = given.filter(|_| runs_arguments).cloned().collect();
    let command = given.splitn(2, |word| word == "--").last().unwrap_or_default();
    steps_of_words(command, &step.dir, root)
}

/// What `docker compose run SERVICE COMMAND` and its like run. A service is mostly named after its
/// folder, and one that is given no command may be named after the tests.
fn in_container(step: &TaskStep, root: &Path) -> Option<Vec<TaskStep>> {
    let words = step.words.iter().skip_while(|it| !fits("docker*|podman*", it));
    let mut words = words.skip_while(|it| !listed("run exec up", it)).skip(1);
    let service = loop {
        match words.next()? {
            option if option == "--exit-code-from" => break words.next()?,
            option if listed(CONTAINER_OPTIONS, option) => drop(words.next()),
            option if option.starts_with('-') => {}
            service => break service,
        }
    };
    let command: Vec<_> = words.skip_while(|it| it.starts_with('-')).cloned().collect();
    if command.is_empty() {
        let is_tests =
            fits("test|tests|*[-_]test|*[-_]tests", service) && !step.words.contains(&"-d".into());
        return is_tests.then(|| vec![TaskStep::new(&step.dir, vec!["./tests".to_owned()])]);
    }
    let dir = Some(step.dir.join(service)).filter(|dir| dir.is_dir());
    Some(steps_of_words(&command, dir.as_ref().unwrap_or(&step.dir), root))
}

fn steps_of_words(words: &[String], dir: &Path, root: &Path) -> Vec<TaskStep> {
    let words: Vec<_> = words.iter().map(|word| shell::TypedWord::literal(word)).collect();
    tasks::steps_of_line(&shell::joined(&words), &[], dir, root)
}
