//! The claims that are proven of one entry, through the built binary.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use super::fixture::{Fixture, PACKAGE, Sample, place};
use crate::support::{Ran, Sandbox, finish, repository};

/// What a program could lose on the way through its stdin and stdout.
const AWKWARD: &str = "é ✔ ⚠\u{fe0f} 👩\u{200d}💻 हिन्दी";

pub fn prove(entry: &Value, fixture: &Fixture) {
    let name = super::name(entry);
    let spec =
        fs::read_to_string(repository(&format!("src/project/catalog/tools/{name}.toml"))).unwrap();
    let (spec, path) = (spec.parse().unwrap(), place(&fixture.path));
    let proof = Proof { name, spec, fixture, path, sandbox: fixture.sandbox() };
    proof.fixture_covers_the_entry();
    proof.set_up(super::languages(entry));

    let clean = fixture.clean.clone().unwrap_or_else(|| proof.fixes_as_its_own_command_does());
    proof.leaves_alone(&proof.path, &clean);
    let flawed = fixture.flawed.as_ref().map(|flawed| &flawed.text);
    let faulty = fixture.messy.as_ref().or(flawed).unwrap();
    fixture.left_out().for_each(|path| proof.honours_exclusion(&path, faulty));
    fixture.passed_over.iter().for_each(|path| proof.passes_over(&place(path), faulty));
    proof.screens(&clean, fixture.messy.iter().chain(flawed));
    fixture.flawed.iter().chain(&fixture.broken).for_each(|sample| proof.reports(sample));
    fixture.unfinished.iter().for_each(|text| proof.waits_for_finished_code(text));
    fixture.flawed.iter().for_each(|sample| proof.tells_the_agent_only_what_is_new(sample));
    proof.left_no_litter();
}

struct Proof<'a> {
    name: &'a str,
    spec: toml::Table,
    fixture: &'a Fixture,
    path: String,
    sandbox: Sandbox,
}

impl Proof<'_> {
    /// What an entry claims, its fixture must try.
    fn fixture_covers_the_entry(&self) {
        let Fixture { messy, clean, flawed, broken, unfinished, .. } = self.fixture;
        let finds_errors = self.spec.contains_key("syntax-error-rules");
        let claims = [
            (
                &["finding-patterns", "finding-codes"][..],
                "flawed",
                flawed.is_some() || finds_errors,
            ),
            (&["syntax-error-patterns", "syntax-error-rules"], "broken", broken.is_some()),
            (&["unfinished-rules", "hold-args"], "unfinished", unfinished.is_some()),
            (&["excludes"], "excluded", self.fixture.left_out().next().is_some()),
        ];
        for (keys, sample, is_given) in claims {
            let is_claimed = keys.iter().any(|key| self.spec.contains_key(*key));
            assert!(is_given || !is_claimed, "{}: the fixture needs `{sample}`", self.name);
        }
        assert!(self.fixture.with_comment("", "text").contains("text"), "{}: `comment`", self.name);
        let given = (messy.is_some(), clean.is_some());
        assert_eq!(given, (self.fixes(), !self.fixes()), "{}: `messy` or `clean`", self.name);
    }

    /// Makes it the only tool, with time enough on a busy machine.
    fn set_up<'a>(&self, languages: impl Iterator<Item = &'a str>) {
        let (name, list) = (self.name, if self.fixes() { "fix" } else { "check" });
        let lists: String =
            languages.map(|language| format!("lang.{language}.{list} = [\"{name}\"]\n")).collect();
        let limits = format!("edit.timeout = \"10m\"\ntool.{name}.timeout = \"10m\"\n");
        self.sandbox.write("formatters.toml", format!("detect = false\n{limits}{lists}"));
        self.fixture.write_files(&self.sandbox);
        self.sandbox.commit();
        // A tool that honours git's ignore rules must still read editgate's copy of a file.
        self.sandbox.write(".gitignore", ".gitignore\n.editgate-*\n");
    }

    /// Returns the fixed text.
    fn fixes_as_its_own_command_does(&self) -> String {
        let messy = self.fixture.with_comment(self.fixture.messy.as_ref().unwrap(), AWKWARD);
        let expected = self.own_command_on(&messy);
        self.sandbox.write(&self.path, &messy);
        self.expect(1, "check", &self.path, &messy);
        self.expect(0, "fix", &self.path, &expected);

        let from_windows = messy.replace('\n', "\r\n");
        let expected_from_windows = self.own_command_on(&from_windows);
        self.sandbox.write(&self.path, &from_windows);
        self.expect(0, "fix", &self.path, &expected_from_windows);
        expected
    }

    fn own_command_on(&self, messy: &str) -> String {
        self.fixture.left_out().for_each(|path| self.sandbox.write(&path, messy));
        self.sandbox.write(&self.path, messy);
        let line = self.fixture.own_command.as_ref().unwrap();
        let ran = self.sandbox.shell(&format!("cd {PACKAGE} && {line}"));
        let fixed = self.sandbox.read(&self.path);
        assert_ne!(fixed, messy, "{}: its own command changed nothing: {ran:?}", self.name);
        for path in self.fixture.left_out() {
            assert_eq!(self.sandbox.read(&path), messy, "{} does not exclude {path}", self.name);
        }
        fixed
    }

    fn leaves_alone(&self, path: &str, text: &str) {
        self.sandbox.write(path, text);
        self.expect(0, if self.fixes() { "fix" } else { "check" }, path, text);
    }

    fn honours_exclusion(&self, path: &str, faulty: &str) {
        self.leaves_alone(path, faulty);
        fs::remove_file(self.sandbox.path(path)).unwrap();
    }

    /// A file of one of its languages that it cannot read.
    fn passes_over(&self, path: &str, faulty: &str) {
        let cell = serde_json::json!({ "cell_type": "code", "metadata": {}, "source": faulty });
        let notebook = format!("{}\n", serde_json::json!({ "cells": [cell], "nbformat": 4 }));
        self.honours_exclusion(path, if path.ends_with(".ipynb") { &notebook } else { faulty });
    }

    /// Run directly: a `screen-command` that failed would only make editgate slower, unnoticed.
    fn screens<'a>(&self, clean: &str, faulty: impl Iterator<Item = &'a String>) {
        let Some(command) = self.spec.get("screen-command") else { return };
        let words = command.as_array().unwrap().iter().filter_map(toml::Value::as_str);
        let file = self.sandbox.path(&self.path);
        let words: Vec<_> = words
            .filter(|word| *word != "{args}")
            .map(|word| word.replace("{files}", file.to_str().unwrap()))
            .map(|word| word.replace("{rust-edition}", "2021"))
            .collect();
        let screen = |text: &str| {
            self.sandbox.write(&self.path, text);
            let mut command = self.sandbox.command(&words[0]);
            let variables = self.spec.get("env").and_then(toml::Value::as_table);
            command.envs(variables.into_iter().flatten().map(|(k, v)| (k, v.as_str().unwrap())));
            let ran =
                finish(command.args(&words[1..]).current_dir(self.sandbox.path(PACKAGE)), b"");
            assert_eq!(self.sandbox.read(&self.path), text, "{}: screening wrote", self.name);
            (format!("{}{}", ran.stdout, ran.stderr).contains(&self.fixture.path), ran)
        };
        let (is_named, ran) = screen(clean);
        assert!(!is_named && ran.code == 0, "{}: screening a clean file: {ran:?}", self.name);
        for (is_named, ran) in faulty.map(|text| screen(text)) {
            assert!(is_named, "{}: screening missed a file: {ran:?}", self.name);
        }
    }

    fn reports(&self, sample: &Sample) {
        self.sandbox.write(&self.path, &sample.text);
        let code = i32::from(!sample.findings.is_empty());
        let ran = self.expect(code, "check", &self.path, &sample.text);
        let report: Value = serde_json::from_str(&ran.stdout).unwrap();
        let mut found = BTreeSet::new();
        for file in report["files"].as_array().unwrap() {
            assert_eq!(file["path"], *self.path, "{}: {report:#}", self.name);
            for finding in file["findings"].as_array().unwrap() {
                assert!(finding["message"] != "", "{}: {report:#}", self.name);
                let rule = finding["rule"].as_str().unwrap();
                found.insert((finding["line"].as_u64().unwrap_or(0), rule.to_owned()));
            }
        }
        assert_eq!(Vec::from_iter(found), sample.findings, "{}: {report:#}", self.name);
        if self.fixes() {
            self.expect(code, "fix", &self.path, &sample.text);
        }
    }

    fn waits_for_finished_code(&self, text: &str) {
        self.start_a_turn();
        let answer = self.sandbox.agent_writes(&self.path, text);
        assert!(answer.0.is_null(), "{} did not wait: {answer:?}", self.name);
        assert_eq!(self.sandbox.read(&self.path), text, "{} did not wait", self.name);
        let answer = self.sandbox.stop();
        let is_judged = answer.blocks() && answer.reason().contains(&self.path);
        let is_fixed = self.sandbox.read(&self.path) != text;
        assert!(is_judged || is_fixed, "{} did nothing at Stop: {answer:?}", self.name);
    }

    fn tells_the_agent_only_what_is_new(&self, Sample { text, findings }: &Sample) {
        self.start_a_turn();
        let (line, answer) = (findings[0].0, self.sandbox.agent_writes(&self.path, text));
        let told = if self.spec.get("scope").and_then(toml::Value::as_str) == Some("project") {
            assert!(answer.0.is_null(), "{} ran before Stop: {answer:?}", self.name);
            self.sandbox.stop().reason().to_owned()
        } else {
            answer.for_agent().to_owned()
        };
        assert!(told.contains(&format!("{}:{line}", self.path)), "{}: {told}", self.name);

        self.sandbox.git(&["--literal-pathspecs", "add", &self.path]);
        self.sandbox.git(&["commit", "-qm", "Keep a flaw"]);
        self.leaves_alone(&self.path, &self.fixture.with_comment(text, "A note."));
    }

    fn start_a_turn(&self) {
        fs::remove_file(self.sandbox.path(&self.path)).unwrap();
        self.sandbox.prompt();
    }

    fn left_no_litter(&self) {
        let status = self.sandbox.git(&["status", "--porcelain", "--untracked-files=all"]);
        let copies = self.sandbox.git(&["ls-files", "--others", "*.editgate-*"]);
        let litter =
            status.lines().chain(copies.lines()).filter(|at| at.get(3..) != Some(&self.path));
        assert_eq!(Vec::from_iter(litter), [""; 0], "{} left litter", self.name);
    }

    /// Runs `fix` or `check` on a file, which must then hold `text`.
    #[track_caller]
    fn expect(&self, code: i32, command: &str, path: &str, text: &str) -> Ran {
        let format: &[&str] = if command == "check" { &["--format", "json"] } else { &[] };
        let ran = self.sandbox.run(&[&[command, path], format].concat());
        let after = self.sandbox.read(path);
        assert_eq!((ran.code, &*after), (code, text), "{}: {command} {path}: {ran:?}", self.name);
        ran
    }

    fn fixes(&self) -> bool {
        self.spec["role"].as_str() != Some("checker")
    }
}
