//! Each ecosystem, from `fixtures/ecosystems/<name>.toml`: what `init` proposes for its projects,
//! and the way from `init` to a block and a pass with its real toolchain.

#[cfg(unix)]
mod golangci;
#[cfg(unix)]
mod journey;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde::Deserialize;

use crate::support::{Sandbox, assert_has, link, repository};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EcosystemFixture {
    project: Vec<SampleProject>,
    #[cfg(unix)]
    #[serde(default)]
    journey: BTreeMap<String, journey::Journey>,
    #[cfg(not(unix))]
    #[serde(default, rename = "journey")]
    _journey: serde::de::IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SampleProject {
    about: String,
    /// Each as `command`, or as `folder: command`.
    gates: Vec<String>,
    #[serde(default)]
    notes: Vec<String>,
    /// The commands of one job of a workflow.
    #[serde(default)]
    ci: Vec<String>,
    /// Programs that need only be found.
    #[serde(default)]
    programs: Vec<String>,
    files: BTreeMap<String, String>,
}

#[test]
fn init_proposes_the_gates_of_each_sample_project() {
    let mut wrong = Vec::new();
    for name in names_in("fixtures/ecosystems") {
        for sample in EcosystemFixture::of(&name).project {
            let project = sample.sandbox();
            let ran = project.run(&["init", "--yes"]);
            assert_eq!(ran.code, 0, "{name}: {}: {ran:?}", sample.about);
            let found = gates(&project);
            let is_right = BTreeSet::from_iter(&found) == BTreeSet::from_iter(&sample.gates);
            if !is_right || sample.notes.iter().any(|note| ran.stdout.matches(note).count() != 1) {
                wrong.push(format!("{name}: {}: {found:?}\n{}", sample.about, ran.stdout));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs real tools"]
fn a_gate_that_cannot_work_here_says_what_mends_it() {
    let project = Sandbox::new().with_config("gate.tests.run = \"make check\"\n");
    project.write("Makefile.am", "TESTS = a\n");
    let ran = project.run(&["check"]);
    let need = "Makefile is missing. Run `autoreconf --install && ./configure` first.";
    assert_has(&(ran.stdout + &ran.stderr), need);

    project.write("formatters.toml", "gate.tests.run = \"vitest run\"\n");
    project.write("package.json", "{}");
    project.write("yarn.lock", "");
    let ran = project.run(&["check"]);
    assert_has(&(ran.stdout + &ran.stderr), "vitest is not installed. Run `yarn install` first.");
}

#[test]
fn each_ecosystem_has_a_fixture() {
    assert_eq!(names_in("fixtures/ecosystems"), names_in("src/project/catalog/ecosystems"));
}

impl EcosystemFixture {
    fn of(name: &str) -> Self {
        let text = fs::read_to_string(repository(&format!("fixtures/ecosystems/{name}.toml")));
        toml::from_str(&text.unwrap()).unwrap_or_else(|error| panic!("{name}: {error}"))
    }
}

impl SampleProject {
    fn sandbox(&self) -> Sandbox {
        let project = Sandbox::new();
        self.files.iter().for_each(|(path, text)| project.write(path, text));
        if !self.ci.is_empty() {
            let steps: Vec<_> =
                self.ci.iter().map(|run| serde_json::json!({ "run": run })).collect();
            let workflow =
                serde_json::json!({ "on": "push", "jobs": { "ci": { "steps": steps } } });
            project.write(".github/workflows/ci.yml", workflow.to_string());
        }
        with_only(project, &self.programs)
    }
}

/// Leaves only git, make and these names to be found, whatever else this machine has.
pub fn with_only(project: Sandbox, names: &[String]) -> Sandbox {
    let bin = project.outside.join("bin");
    fs::create_dir(&bin).unwrap();
    let git = which::which("git").unwrap();
    for name in ["git", "make"].into_iter().chain(names.iter().map(String::as_str)) {
        link(&git, &bin.join(format!("{name}{}", std::env::consts::EXE_SUFFIX)));
    }
    project.with_env("PATH", bin)
}

fn names_in(folder: &str) -> BTreeSet<String> {
    let files = fs::read_dir(repository(folder)).unwrap().flatten();
    files.map(|it| it.file_name().to_str().unwrap().split('.').next().unwrap().to_owned()).collect()
}

/// The gates in formatters.toml, each as `command` or as `folder: command`.
pub fn gates(project: &Sandbox) -> Vec<String> {
    let config: serde_json::Value = toml::from_str(&project.read("formatters.toml")).unwrap();
    let describe = |(_, gate): (_, &serde_json::Value)| {
        let dir = gate["dir"].as_str().map(|dir| format!("{dir}: ")).unwrap_or_default();
        dir + gate["run"].as_str().unwrap()
    };
    // Whether a lockfile gets a gate depends on the managers that this machine has.
    let all = config["gate"].as_object().into_iter().flatten();
    let mut gates: Vec<_> =
        all.filter(|(name, _)| !name.ends_with("-lock")).map(describe).collect();
    gates.sort();
    gates
}
