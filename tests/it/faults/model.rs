//! Random conversations, beside a model that knows when the tree is red and when it has changed.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use fastrand::Rng;
use serde_json::json;

use crate::support::{Answer, EDITGATE, Sandbox};

const FILES: [&str; 3] = ["a.txt", "b.txt", "c.txt"];
const SHUT: &str = "[gate.tests]\nrun = \"! cat *.txt | grep bad\"\n";
const OPEN: &str = "[gate.tests]\nrun = \"true\"\n";

type Tree = BTreeMap<&'static str, String>;

struct Conversation {
    project: Sandbox,
    random: Rng,
    /// As it was before the oldest change that has had no verdict.
    judged: Tree,
    pending: bool,
    /// Whether the configuration at the last prompt had the real gate.
    is_shut: bool,
    /// With its records gone, editgate can only go by the configuration as it is now.
    has_lost_state: bool,
    steps: Vec<String>,
}

#[test]
fn a_red_tree_is_never_passed_silently_and_every_turn_ends() {
    let mut counts = BTreeMap::<&str, usize>::new();
    for seed in 0..super::size(6, 200) {
        let mut conversation = Conversation::new(seed as u64);
        for _ in 0..6 {
            conversation.turn(|what| *counts.entry(what).or_default() += 1);
        }
    }
    println!("{counts:#?}");
    assert!(["blocks", "passes", "interruptions"].iter().all(|what| counts.contains_key(what)));
}

impl Conversation {
    fn new(seed: u64) -> Self {
        let project = Sandbox::new().with_config(SHUT);
        project.write("always.txt", "good\n");
        project.write(FILES[0], "good\n");
        project.commit();
        let (random, steps) = (Rng::with_seed(seed), vec![format!("seed {seed}")]);
        let judged = Tree::new();
        Self {
            project,
            random,
            judged,
            pending: false,
            is_shut: true,
            has_lost_state: false,
            steps,
        }
    }

    fn tree(&self) -> Tree {
        let read = |name| Some((name, std::fs::read_to_string(self.project.path(name)).ok()?));
        FILES.into_iter().filter_map(read).collect()
    }

    fn turn(&mut self, mut count: impl FnMut(&'static str)) {
        count("turns");
        if self.random.bool() {
            self.project.write("formatters.toml", SHUT);
        }
        self.project.prompt();
        self.steps.push("prompt".into());
        if !self.pending {
            self.judged = self.tree();
        }
        (self.pending, self.has_lost_state) = (true, false);
        self.is_shut = self.project.read("formatters.toml") == SHUT;

        let mut blocks = 0;
        loop {
            for _ in 0..self.random.usize(..if blocks == 0 { 5 } else { 2 }) {
                self.act(blocks == 0);
            }
            if self.random.usize(..8) == 0 {
                self.interrupt();
                return count("interruptions");
            }
            let answer = if blocks == 0 { self.project.stop() } else { self.project.stop_again() };
            self.check(&answer);
            if !answer.blocks() {
                self.pending = false;
                return count(if answer.for_person().contains("still fail") {
                    "gave way"
                } else {
                    "passes"
                });
            }
            count("blocks");
            blocks += 1;
            assert!(blocks <= 8, "{:#?}", self.steps);
        }
    }

    fn check(&mut self, answer: &Answer) {
        self.steps.push(format!("stop: {}", answer.0));
        let tree = self.tree();
        let is_bad = tree.values().any(|text| text.contains("bad"));
        let shut_now = self.project.read("formatters.toml") == SHUT;
        if is_bad && self.is_shut && (shut_now || !self.has_lost_state) && tree != self.judged {
            let is_told = answer.for_person().contains("still fail");
            assert!(answer.blocks() || is_told, "passed silently: {:#?}", self.steps);
        }
        if answer.blocks() && !is_bad {
            assert!(!answer.reason().contains("fails"), "blocked in vain: {:#?}", self.steps);
        }
    }

    fn act(&mut self, may_lose_state: bool) {
        let (project, name) = (&self.project, FILES[self.random.usize(..3)]);
        let word = if self.random.usize(..4) == 0 { "bad" } else { "good" };
        // Few contents, so that trees which have passed before come round again.
        let line = format!("{word}{}", self.random.usize(..2));
        let text = format!("{line}\n");
        let step = match self.random.usize(..12) {
            0..3 => ("edit", drop(project.agent_writes(name, &text))),
            3 | 4 => ("shell", drop(project.agent_runs(&format!("echo {line} >{name}")))),
            5 => ("delete", drop(project.agent_runs(&format!("rm -f {name}")))),
            6 => (
                "commit",
                drop(project.agent_runs("git add -A && git commit -qm Work --allow-empty")),
            ),
            7 => ("stash", drop(project.agent_runs("git stash -q -- always.txt a.txt || true"))),
            8 => ("save, or an edit whose hook crashed", project.write(name, &text)),
            9 => ("open the gate", drop(project.agent_writes("formatters.toml", OPEN))),
            10 if may_lose_state => {
                self.has_lost_state = true;
                let is_deleted = self.random.usize(..2) == 0;
                // With nothing left at all, the next prompt is like a conversation's first.
                self.pending &= !is_deleted;
                let damage = if is_deleted { "-delete" } else { "-exec truncate -s 9 {} +" };
                ("lose state", drop(project.shell(&format!("find ../state -type f {damage}"))))
            }
            _ => ("question", ()),
        };
        self.steps.push(format!("{} {name} {line}", step.0));
    }

    /// The person presses Esc, perhaps while a Stop hook runs, whose answer is then lost.
    fn interrupt(&mut self) {
        self.steps.push("interrupt".into());
        if self.random.bool() {
            return;
        }
        let event = self.project.event("Stop", json!({ "stop_hook_active": true }));
        let mut command = self.project.command(EDITGATE);
        let mut hook =
            command.arg("hook").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
        std::thread::sleep(Duration::from_millis(self.random.u64(..30)));
        hook.kill().unwrap();
        let said = String::from_utf8(hook.wait_with_output().unwrap().stdout).unwrap();
        self.steps.push(format!("killed stop: {said}"));
        // It may have passed or given way before it was killed, which is a verdict like any other.
        if said.contains("still fail") || !self.is_shut || self.has_lost_state {
            self.pending = false;
        } else if !self.tree().values().any(|text| text.contains("bad")) {
            self.judged = self.tree();
        }
    }
}
