//! A process that reads texts with their language's own parser. It shares no code with editgate.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde::Deserialize;

use super::languages::Language;
use crate::support::{Sandbox, repository, toolbox};

#[derive(Deserialize)]
pub struct Parsed {
    /// Without positions, comments and imports.
    pub tree: String,
    /// One for each imported name.
    pub imports: Vec<String>,
    /// Undefined names, and whatever else shows that a program which parses would not run.
    pub faults: Vec<String>,
}

/// Each text goes to it as one line of JSON, and each answer comes back as one.
pub struct Judge {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Judge {
    pub fn start(language: &Language, project: &Sandbox) -> Self {
        let script = |name| repository("tests/it/faults/differential").join(name);
        let (program, arguments) = match language.name {
            "javascript" => ("node".into(), vec![script("judge.cjs"), toolbox("node")]),
            "go" => ("go".into(), vec!["run".into(), script("judge.go")]),
            name => {
                let headers = repository(".toolbox/large/include");
                let python = toolbox("python").join(".venv/bin/python");
                (python, vec![script("judge.py"), name.into(), headers])
            }
        };
        let mut command = project.command(program);
        command.args(arguments).current_dir(&project.home);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { answers: BufReader::new(process.stdout.take().unwrap()), process }
    }

    pub fn parse(&mut self, text: &str) -> Option<Parsed> {
        writeln!(self.process.stdin.as_ref().unwrap(), "{}", serde_json::json!(text)).unwrap();
        let mut answer = String::new();
        self.answers.read_line(&mut answer).unwrap();
        serde_json::from_str(&answer).expect("the judge should answer")
    }
}

impl Drop for Judge {
    fn drop(&mut self) {
        // This closes its input, which ends it.
        let _ = self.process.wait();
    }
}
