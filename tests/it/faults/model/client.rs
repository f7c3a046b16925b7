//! The client's side of a turn: prompts, and the ways in which a turn ends.

use std::time::Duration;

use serde_json::{Value, json};

use super::ledger::Author;
use super::project::{SOURCE, texts};
use super::simulation::{Simulation, Step, Window};
use super::world::{self, Fault, LINKED, TREE_NAMES};
use crate::support::Answer;

impl Simulation {
    pub fn prompt(&mut self) -> Step {
        self.begin_turn();
        self.send_prompt()
    }

    pub fn send_prompt(&mut self) -> Step {
        self.windows[0].prompts += 1;
        self.send("UserPromptSubmit", json!({ "prompt": "Go on." }))
    }

    pub fn begin_turn(&mut self) {
        self.turns += 1;
        let calls = [0, 0, 1, 1, 1, 2, 2, 3][self.random.usize(..8)];
        let window = &mut self.windows[0];
        (window.calls_left, window.follows_block) = (calls, false);
        let (id, cwd) = (window.id, window.cwd);
        self.oracle.ledger.prompt(id, cwd);
        self.note("turn", &format!("in {}", TREE_NAMES[cwd]));
    }

    pub fn notification(&mut self) -> Step {
        let text = "<task-notification>\n<task-id>b</task-id>\n<status>completed</status>\n\
                    </task-notification>";
        self.note("notification", "");
        // For all that editgate can tell, this is the end of the command that was left running.
        if let Some(edit) = &self.windows[0].background {
            self.oracle.ledger.act(self.windows[0].id, edit.tree);
        }
        self.machine_prompt(text)
    }

    pub fn machine_prompt(&mut self, text: &str) -> Step {
        self.oracle.ledger.resume(self.id());
        self.windows[0].prompts += 1;
        self.send("UserPromptSubmit", json!({ "prompt": text }))
    }

    pub fn clear(&mut self) -> Step {
        let (ledger, old) = (&mut self.oracle.ledger, &self.windows[0]);
        ledger.accounts[old.id].is_cleared = true;
        let mut project = old.project;
        if ledger.exists(LINKED) && self.random.bool() {
            project = 1 - project;
        }
        let id = ledger.new_conversation();
        ledger.accounts[id].has_lost_state = ledger.accounts[old.id].has_lost_state;
        self.windows[0] = Window { id, project, cwd: project, ..Window::default() };
        self.note("/clear", "");
        self.send("SessionStart", json!({ "source": "clear" }))
    }

    pub fn end_turn(&mut self) -> Step {
        match self.random.usize(..100) {
            _ if self.windows[0].has_subagent => self.postponed_stop("acceptEdits"),
            0..10 => self.interrupt(),
            10..14 => self.killed_stop(),
            14..17 => self.postponed_stop("plan"),
            17..21 => {
                self.windows[0].has_subagent = true;
                self.postponed_stop("acceptEdits")
            }
            _ if self.variant.releases => self.stop_with_waker(),
            // An early run could meddle at any time, and the oracle must know when.
            21..35 if !self.variant.starts_early => self.meddled_stop(),
            _ => {
                let answer = self.ask(&self.stop_event())?;
                self.hear(&answer)
            }
        }
    }

    fn interrupt(&mut self) -> Step {
        self.note("interruption", "");
        self.rest();
        if self.chance(25) { self.clear() } else { Ok(()) }
    }

    /// The person presses Esc while the hook runs.
    fn killed_stop(&mut self) -> Step {
        let mut hook = self.world.start_hook(self.windows[0].project, &self.stop_event());
        std::thread::sleep(Duration::from_micros(self.random.u64(..40_000)));
        hook.kill().unwrap();
        let ran = world::ended(hook);
        if ran.code == 0 || !ran.stdout.is_empty() {
            return self.hear(&Answer::parse(&ran.stdout));
        }
        self.note("stop: killed", "");
        self.oracle.forget_what_passes(|_| true);
        self.rest();
        Ok(())
    }

    fn postponed_stop(&mut self, mode: &str) -> Step {
        let mut event = self.stop_event();
        event["permission_mode"] = json!(mode);
        let answer = self.ask(&event)?;
        self.note("stop: postponed", &format!("{mode} {}", answer.0));
        self.rest();
        self.oracle.judge_postponement(self.id(), &answer)
    }

    /// A file is changed while the gate reads it, and is often put back before the gate ends.
    fn meddled_stop(&mut self) -> Step {
        let tree = self.windows[0].cwd;
        let Some(now) = self.oracle.ledger.trees[tree].get(SOURCE).cloned() else { return Ok(()) };
        let opposite = texts(SOURCE)[usize::from(now.contains("good"))][0];
        let [during, after] = if self.chance(70) { [opposite, &now] } else { [&now, opposite] };
        let script = format!(
            "printf {during:?} >{SOURCE}; check; code=$?; printf {after:?} >{SOURCE}; exit $code"
        );
        let meddler = self.world.meddler(tree);
        world::write(&meddler, &script);
        let answer = self.ask(&self.stop_event())?;
        if std::fs::remove_file(meddler).is_err() {
            self.note("touch during a gate", &format!("{SOURCE} {during:?}, then {after:?}"));
            let (id, as_agent_left) = (self.id(), self.oracle.ledger.trees.clone());
            self.changed(Author::Person, tree, &[SOURCE]);
            self.oracle.ledger.touch(id, &as_agent_left);
        }
        self.hear(&answer)?;
        self.oracle.ledger.is_touched = false;
        Ok(())
    }

    pub fn stop_event(&self) -> Value {
        let window = &self.windows[0];
        let task = |id, kind| json!({ "id": id, "type": kind, "status": "running" });
        let command = window.background.as_ref().map(|_| task("b", "shell"));
        let subagent = window.has_subagent.then(|| task("a", "subagent"));
        let tasks: Vec<_> = command.into_iter().chain(subagent).collect();
        self.event(
            "Stop",
            json!({ "stop_hook_active": window.follows_block, "background_tasks": tasks }),
        )
    }

    pub fn hear(&mut self, answer: &Answer) -> Step {
        let (id, told) = (self.id(), answer.for_person());
        if answer.blocks() {
            self.note("stop: blocked", &format!("{:?} {told:?}", answer.reason()));
            self.oracle.judge_block(id, answer.reason())?;
            return self.go_on_after(answer.reason());
        }
        let ending = match told {
            _ if told.contains("still fail") => "stop: gave way",
            _ if told.contains("fail") || told.contains("finding") => "stop: told the person",
            _ => "stop: passed",
        };
        self.note(ending, &format!("{told:?}"));
        self.rest();
        self.oracle.judge_release(id, told)
    }

    pub fn go_on_after(&mut self, block: &str) -> Step {
        self.windows[0].follows_block = true;
        match self.random.usize(..10) {
            0 => {
                self.note("block sent back as a prompt", "");
                self.machine_prompt(block)?;
            }
            1 => self.notification()?,
            _ => {}
        }
        if self.chance(55) {
            self.repairs().iter().try_for_each(|repair| self.edit(repair))?;
        } else {
            self.windows[0].calls_left = self.random.usize(..2);
        }
        Ok(())
    }

    pub fn rest(&mut self) {
        self.windows[0].follows_block = false;
        self.oracle.ledger.accounts[self.windows[0].id].is_working = false;
    }

    pub fn event(&self, name: &str, mut fields: Value) -> Value {
        let window = &self.windows[0];
        fields["hook_event_name"] = json!(name);
        fields["session_id"] = json!(format!("conversation-{}", window.id));
        fields["prompt_id"] = json!(format!("prompt-{}-{}", window.id, window.prompts));
        fields["cwd"] = json!(self.world.root(window.cwd));
        fields["permission_mode"] = json!("acceptEdits");
        fields
    }

    pub fn ask(&self, event: &Value) -> Result<Answer, Fault> {
        world::answer(world::ended(self.world.start_hook(self.windows[0].project, event)))
    }

    pub fn send(&self, name: &str, fields: Value) -> Step {
        self.ask(&self.event(name, fields)).map(drop)
    }
}
