//! A new user's first turns, with a real toolchain and nothing set up but `init --yes`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{EcosystemFixture, gates};
use crate::catalog::fixture::sandbox_with;
use crate::support::{Answer, Sandbox, assert_has};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Journey {
    sets: Vec<String>,
    gate: String,
    /// The command that `init` must ask for first.
    prepare: Option<String>,
    /// An edit of which the formatter leaves `tidy`.
    messy: Option<Replacement>,
    tidy: Option<String>,
    bug: Replacement,
    /// Parts of the block: the assertion first, and then the counts.
    says: Vec<String>,
    /// False for a failure that names no test.
    #[serde(default = "yes")]
    reruns: bool,
    /// An edit that switches a test off.
    skip: Option<Replacement>,
    files: BTreeMap<String, String>,
}

/// A file, a text in it, and what takes that text's place.
#[derive(Deserialize)]
struct Replacement(String, String, String);

fn yes() -> bool {
    true
}

macro_rules! journeys {
    ($($ecosystem:ident: $($name:ident)+;)+) => {
        mod heavy {
            use super::EcosystemFixture;
            $($(
                #[test]
                #[ignore = "needs real tools"]
                fn $name() {
                    EcosystemFixture::of(stringify!($ecosystem)).journey[stringify!($name)].walk();
                }
            )+)+
        }

        #[test]
        fn every_journey_is_listed() {
            let all = super::names_in("fixtures/ecosystems").into_iter();
            let count: usize = all.map(|name| EcosystemFixture::of(&name).journey.len()).sum();
            assert_eq!(count, [$($(stringify!($name)),+),+].len());
        }
    };
}

journeys! {
    cpp: ctest meson;
    elixir: mix;
    go: golangci_lint;
    javascript: bun deno mocha;
    jvm: gradle maven;
    php: phpunit;
    python: django;
    ruby: minitest rspec;
    rust: features;
    shell: bats;
    zig: zig;
}

impl Journey {
    fn walk(&self) {
        let project = sandbox_with(&self.sets).never_slow();
        self.files.iter().for_each(|(path, text)| project.write(path, text));
        self.set_up(&project);

        project.prompt();
        if let Some(messy) = &self.messy {
            let answer = messy.make(&project);
            let text = project.read(&messy.0);
            assert!(text.contains(self.tidy.as_ref().unwrap()), "{text}\n{answer:?}");
        }
        self.bug.make(&project);
        let answer = project.stop();
        self.says.iter().for_each(|part| assert_has(answer.reason(), part));
        let rerun = answer.reason().lines().find_map(|line| line.trim().strip_prefix("Rerun: "));
        assert!(rerun.is_some() || !self.reruns, "no rerun command in {}", answer.reason());
        if let Some(rerun) = rerun {
            let ran = project.shell(rerun);
            assert_ne!(ran.code, 0, "{rerun}: {ran:?}");
        }

        let Replacement(path, right, wrong) = &self.bug;
        project.agent_edits(path, wrong, right);
        let answer = project.stop_again();
        assert!(!answer.blocks(), "{answer:?}");
        if let Some(rerun) = rerun {
            let ran = project.shell(rerun);
            assert_eq!(ran.code, 0, "{rerun}: {ran:?}");
        }

        if let Some(skip) = &self.skip {
            project.prompt();
            skip.make(&project);
            let answer = project.stop();
            assert_has(answer.for_person(), "loosened");
            assert_has(answer.for_person(), &skip.0);
        }
    }

    fn set_up(&self, project: &Sandbox) {
        let said = project.run(&["init", "--yes"]).stdout;
        assert_eq!(gates(project).join("; "), self.gate, "{said}");
        if let Some(prepare) = &self.prepare {
            assert_has(&said, &format!("Run `{prepare}` first."));
            let ran = project.shell(prepare);
            assert_eq!(ran.code, 0, "{ran:?}");
        }
        // Time enough on a busy machine.
        let config = project.read("formatters.toml");
        project.write(
            "formatters.toml",
            format!(
                "edit = {{ timeout = \"10m\", wait = \"10m\" }}\nstop.timeout = \"20m\"\n{config}"
            ),
        );
        project.commit();
    }
}

impl Replacement {
    fn make(&self, project: &Sandbox) -> Answer {
        project.agent_edits(&self.0, &self.1, &self.2)
    }
}
