//! The agent's calls.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::ledger::Author;
use super::project::{self, Check, GENERATED, IN_SUBMODULE, INSTALLED, PACKAGES, PLAIN};
use super::simulation::{Edit, Simulation, Step};
use super::world::{self, LINKED, MAIN, TREE_NAMES, Tree, World};

/// What a shell command does to a work tree.
#[derive(Clone, Copy)]
pub enum Effect<'a> {
    None,
    /// It may write, and does write these files, if not others too.
    Writes(Tree, &'a [&'static str]),
    ChecksOut(Tree),
}

impl Simulation {
    fn write_call(&mut self, edit: &Edit) -> Value {
        self.note_edit("edit", edit);
        self.act(edit.tree);
        let input = json!({ "file_path": self.world.root(edit.tree).join(edit.path), "content": edit.text });
        let mut call = json!({ "tool_name": "Write", "tool_input": input });
        if self.windows[0].has_subagent {
            call["agent_id"] = json!("a");
        }
        call
    }

    fn write(&mut self, edit: &Edit, call: &mut Value) {
        let original = self.oracle.ledger.trees[edit.tree].get(edit.path);
        let kind = if original.is_some() { "update" } else { "create" };
        call["tool_response"] = json!({ "type": kind, "originalFile": original });
        self.apply(Author::Call(self.id()), edit);
    }

    pub fn edit(&mut self, edit: &Edit) -> Step {
        let mut call = self.write_call(edit);
        // The client always sends all three events. Most edits do without two, which saves time.
        let is_whole = edit.tree != self.oracle.ledger.accounts[self.id()].home || self.chance(20);
        if is_whole {
            self.send("PreToolUse", call.clone())?;
        }
        self.write(edit, &mut call);
        self.send("PostToolUse", call.clone())?;
        if is_whole {
            self.send("PostToolBatch", json!({ "tool_calls": [call] }))?;
        }
        if self.variant.starts_early && self.chance(40) {
            self.think();
        }
        Ok(())
    }

    /// For about as long as early checks take to start, so that the next step may meet them.
    fn think(&mut self) {
        if self.random.bool() {
            self.slow_down_a_gate();
        }
        let pause = Duration::from_millis(self.random.u64(500..800));
        self.note("pause after an edit", &format!("{pause:?}"));
        std::thread::sleep(pause);
    }

    pub fn named_command(&mut self, edit: &Edit) -> Step {
        let file = format!("{}{}", self.way_to(edit.tree), edit.path);
        let line = match &edit.text {
            Some(text) => format!("printf {text:?} > {file}"),
            None => format!("rm -f {file}"),
        };
        self.command_that_makes(&line, edit)
    }

    pub fn deletion(&mut self) -> Step {
        self.note("deletion", "");
        let (tree, path) = (self.any_tree(), PLAIN[self.random.usize(..PLAIN.len())]);
        self.named_command(&Edit { tree, path, text: None })
    }

    /// A command that does not name what it writes.
    pub fn generator(&mut self) -> Step {
        let tree = self.any_tree();
        let edit =
            if self.chance(40) { self.edit_of(tree, GENERATED) } else { self.visible_edit(tree) };
        let line = match self.way_to(tree) {
            way if way.is_empty() => "make generate".to_owned(),
            way if self.random.bool() => format!("(cd {way} && make generate)"),
            way => format!("git -C {way} apply ../change.patch"),
        };
        self.note_edit("generator", &edit);
        let earlier = self.oracle.ledger.debts.len();
        self.command_that_makes(&line, &edit)?;
        self.mark_unsure(earlier);
        Ok(())
    }

    /// No call names the files of the debts from `first` on.
    fn mark_unsure(&mut self, first: usize) {
        for debt in &mut self.oracle.ledger.debts[first..] {
            debt.blocks_once = debt.check == Check::Types;
        }
    }

    pub fn install(&mut self) -> Step {
        let tree = self.any_tree();
        let edit = self.edit_of(tree, INSTALLED);
        self.note_edit("install", &edit);
        self.command_that_makes(&format!("(cd ./{} && npm install dep)", self.way_to(tree)), &edit)
    }

    /// The client runs the hooks of several calls at once.
    pub fn parallel_edits(&mut self) -> Step {
        let mut edits: Vec<_> = (0..3).filter_map(|_| self.any_edit()).collect();
        edits.sort_by_key(|edit| (edit.tree, edit.path));
        edits.dedup_by_key(|edit| (edit.tree, edit.path));
        self.note("parallel edits", "");
        let mut calls: Vec<_> = edits.iter().map(|edit| self.write_call(edit)).collect();
        self.send_at_once("PreToolUse", &calls)?;
        edits.iter().zip(&mut calls).for_each(|(edit, call)| self.write(edit, call));
        self.send_at_once("PostToolUse", &calls)?;
        self.send("PostToolBatch", json!({ "tool_calls": calls }))
    }

    fn send_at_once(&self, name: &str, calls: &[Value]) -> Step {
        let start = |call: &Value| {
            self.world.start_hook(self.windows[0].project, &self.event(name, call.clone()))
        };
        let hooks: Vec<_> = calls.iter().map(start).collect();
        let ended: Vec<_> = hooks.into_iter().map(world::ended).collect();
        ended.into_iter().try_for_each(|hook| world::answer(hook).map(drop))
    }

    pub fn mcp_call(&mut self) -> Step {
        let edit = self.visible_edit(self.windows[0].cwd);
        self.note_edit("MCP call", &edit);
        self.act(edit.tree);
        let earlier = self.oracle.ledger.debts.len();
        self.apply(Author::Call(self.id()), &edit);
        self.mark_unsure(earlier);
        let input = json!({ "relative_path": edit.path, "body": edit.text });
        let call = json!({ "tool_name": "mcp__code__replace", "tool_input": input });
        self.send("PostToolBatch", json!({ "tool_calls": [call] }))
    }

    pub fn start_background_command(&mut self) -> Step {
        if self.windows[0].background.is_some() {
            return Ok(());
        }
        let edit = self.visible_edit(self.windows[0].cwd);
        self.note("background command", "");
        self.act(edit.tree);
        self.windows[0].background = Some(edit);
        self.oracle.ledger.accounts[self.windows[0].id].has_background_command = true;
        let input = json!({ "command": "make slowly", "run_in_background": true });
        let mut call = json!({ "tool_name": "Bash", "tool_input": input });
        self.send("PreToolUse", call.clone())?;
        call["duration_ms"] = json!(1);
        call["tool_response"] = json!({ "backgroundTaskId": "b" });
        self.send("PostToolUse", call)
    }

    pub fn end_background_command(&mut self, is_notified: bool) -> Step {
        let (id, edit) = (self.id(), self.windows[0].background.take().unwrap());
        self.note_edit("background command ends", &edit);
        self.apply(Author::Background(id), &edit);
        let account = &mut self.oracle.ledger.accounts[id];
        (account.has_background_command, account.stakes[edit.tree].has_acted) = (false, true);
        if !is_notified {
            return self.prompt();
        }
        self.oracle.ledger.notify(id, edit.tree);
        self.notification()
    }

    pub fn git_operation(&mut self, author: Author) -> Step {
        const COMMIT: &str = "git add -A && git commit -qm Work --allow-empty";
        let tree = self.windows[0].cwd;
        let branch = ["main", "other"][self.random.usize(..2)];
        let detach = if tree == LINKED { "--detach " } else { "" };
        let (what, line) = match self.random.usize(..10) {
            0..3 => ("branch switch", format!("{COMMIT} && git switch -q {detach}{branch}")),
            3 => ("new branch", format!("{COMMIT} && git switch -qC topic-{tree}")),
            4 | 5 => ("stash", "git stash -qu".to_owned()),
            6 if self.oracle.ledger.trees[tree].contains_key(IN_SUBMODULE) => {
                ("commit", format!("git -C libs/core commit -qam Work --allow-empty && {COMMIT}"))
            }
            _ => ("commit", COMMIT.to_owned()),
        };
        let run = |world: &World| {
            let ran = world.shell(tree, &line);
            assert_eq!(ran.code, 0, "{line}: {ran:?}\n{}", world.trace.join("\n"));
            true
        };
        if author == Author::Person {
            self.world.note("person", what, &format!("in {}: {line}", TREE_NAMES[tree]));
            run(&self.world);
            self.changed(author, tree, &[]);
            return Ok(());
        }
        self.note(what, "");
        self.command(&line, run, Effect::ChecksOut(tree))
    }

    pub fn move_package(&mut self) -> Step {
        let tree = self.windows[0].cwd;
        let Some(from) = project::package(&self.oracle.ledger.trees[tree]) else { return Ok(()) };
        let to = PACKAGES.iter().find(|package| package.dir != from.dir).unwrap();
        let (what, line) = if self.chance(85) {
            ("package moved", format!("mv {} {}", from.dir, to.dir))
        } else {
            ("package removed", format!("rm -r {}", from.dir))
        };
        self.note(what, "");
        self.command(&line, |world| world.shell(tree, &line).code == 0, Effect::Writes(tree, &[]))
    }

    /// The agent makes the linked work tree, or goes over to the other one and looks around.
    pub fn visit_other_tree(&mut self) -> Step {
        if !self.oracle.ledger.exists(LINKED) {
            const ADD: &str = "git worktree add -q --detach ../linked";
            self.note("new work tree", "");
            self.command(ADD, |world| world.shell(MAIN, ADD).code == 0, Effect::Writes(MAIN, &[]))?;
            self.oracle.ledger.replace_tree(LINKED, self.world.files(LINKED));
            self.act(LINKED);
            self.windows[0].calls_left += 1;
            return Ok(());
        }
        let other = 1 - self.windows[0].cwd;
        let line = format!("cd {} && git log -1", self.way_to(other));
        self.note("look into the other work tree", "");
        let call = json!({ "tool_name": "Bash", "tool_input": { "command": line } });
        self.send("PreToolUse", call.clone())?;
        self.windows[0].cwd = other;
        self.send("PostToolUse", call)
    }

    /// The agent's shell hides a failure in a pipe, and builds nothing first.
    pub fn own_run(&mut self) -> Step {
        let gate =
            [Check::Unit, Check::Piped, Check::Build, Check::EndToEnd][self.random.usize(..4)];
        let (tree, line) = (self.windows[0].cwd, gate.command());
        self.note("agent runs a gate's command", "");
        self.command(line, |world| world.shell(tree, line).code == 0, Effect::Writes(tree, &[]))?;
        self.oracle.forget_what_passes(|debt| debt.check == gate);
        Ok(())
    }

    /// Reports a command, but makes its change directly, which is cheaper.
    fn command_that_makes(&mut self, line: &str, edit: &Edit) -> Step {
        let make = |world: &World| {
            world.put(edit.tree, edit.path, edit.text.as_deref());
            true
        };
        self.command(line, make, Effect::Writes(edit.tree, &[edit.path]))
    }

    /// Calls `run`, which says whether the command succeeded, between the command's two events.
    pub fn command(&mut self, line: &str, run: impl Fn(&World) -> bool, effect: Effect) -> Step {
        self.note("shell command", line);
        let mut call = json!({ "tool_name": "Bash", "tool_input": { "command": line } });
        self.send("PreToolUse", call.clone())?;
        if let Effect::Writes(tree, _) | Effect::ChecksOut(tree) = effect {
            self.act(tree);
        }
        let started = Instant::now();
        if self.chance(15) {
            self.note("save during a command", "");
            self.person_saves();
        }
        let has_succeeded = run(&self.world);
        call["duration_ms"] = json!(started.elapsed().as_millis() as u64 + 1);
        match effect {
            Effect::None => {}
            Effect::Writes(tree, paths) => self.changed(Author::Call(self.id()), tree, paths),
            Effect::ChecksOut(tree) => self.changed(Author::Checkout(self.id()), tree, &[]),
        }
        if has_succeeded {
            call["tool_response"] = json!({ "stdout": "", "stderr": "", "interrupted": false });
            self.send("PostToolUse", call)
        } else {
            call["error"] = json!("Exit code 1");
            self.send("PostToolUseFailure", call)
        }
    }

    /// A call can reach the tree that it is made from, as well as the one that it aims at.
    fn act(&mut self, target: Tree) {
        let window = &self.windows[0];
        for tree in [target, window.cwd] {
            self.oracle.ledger.act(window.id, tree);
        }
    }
}
