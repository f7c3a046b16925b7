//! What the person does outside the conversations.

use super::ledger::Author;
use super::project::{Check, GENERATED, INSTALLED, Rigour};
use super::simulation::{Edit, Simulation, Step, Window, describe};
use super::world::{LINKED, MAIN, TREE_NAMES};

impl Simulation {
    pub fn person_saves(&mut self) {
        if let Some(edit) = self.any_edit() {
            self.save(&edit);
        }
    }

    pub fn person_mends(&mut self) {
        let tree = self.windows[0].cwd;
        if Rigour::of(&self.oracle.ledger.trees[tree]) == Rigour::Lax {
            self.person_changes_settings();
        }
        let is_theirs = |repair: &&Edit| ![INSTALLED, GENERATED].contains(&repair.path);
        self.repairs().iter().filter(is_theirs).for_each(|repair| self.save(repair));
    }

    pub fn person_changes_settings(&mut self) {
        self.save(&self.other_settings(self.windows[0].cwd));
    }

    fn save(&mut self, edit: &Edit) {
        self.world.note("person", "save", &describe(edit));
        self.apply(Author::Person, edit);
    }

    pub fn person_toggles_linked_tree(&mut self) {
        let ledger = &self.oracle.ledger;
        let is_in_use = |window: &Window| {
            ledger.accounts[window.id].is_working
                || window.project == LINKED
                || window.background.is_some()
                || window.has_subagent
        };
        if !ledger.exists(LINKED) {
            self.world.note("person", "new work tree", "");
            self.world.git(MAIN, &["worktree", "add", "-q", "--detach", "../linked"]);
        } else if !self.windows.iter().any(is_in_use) {
            self.world.note("person", "work tree removed", "");
            self.world.stop_workers();
            self.world.git(MAIN, &["worktree", "remove", "--force", "../linked"]);
            self.windows.iter_mut().for_each(|window| window.cwd = MAIN);
        } else {
            return;
        }
        self.oracle.ledger.replace_tree(LINKED, self.world.files(LINKED));
    }

    pub fn check(&mut self) -> Step {
        let tree = self.windows[0].cwd;
        let ran = self.world.editgate(tree, &["check", "--all"]);
        self.world.note("person", "check", &format!("in {}: {}", TREE_NAMES[tree], ran.code));
        self.oracle.judge_command(&self.world.files(tree), &Check::GATES, &ran)
    }

    pub fn pre_push(&mut self) -> Step {
        if self.random.bool() {
            self.git_operation(Author::Person)?;
        }
        let tree = self.windows[0].cwd;
        let ran = self.world.editgate(tree, &["pre-push"]);
        self.world.note("person", "pre-push", &format!("in {}: {}", TREE_NAMES[tree], ran.code));
        let gates: Vec<_> = Check::GATES.into_iter().filter(|gate| gate.runs_at_push()).collect();
        self.oracle.judge_command(&self.world.committed_files(tree), &gates, &ran)
    }

    pub fn lose_state(&mut self) {
        let deletes = self.random.bool();
        self.world.note("person", "state lost", if deletes { "deleted" } else { "cut short" });
        self.world.damage_state(deletes);
        self.oracle.ledger.lose_state();
    }
}
