//! Chooses what happens next, and how often.

use super::agent::Effect;
use super::ledger::{Author, Id};
use super::simulation::{Simulation, Step};

impl Simulation {
    pub fn run(&mut self, turns: usize) -> Step {
        let is_working = |this: &Self, id: Id| this.oracle.ledger.accounts[id].is_working;
        while self.turns < turns || self.windows.iter().any(|window| is_working(self, window.id)) {
            if self.chance(30) {
                self.windows.reverse();
            }
            if is_working(self, self.id()) {
                self.work()?;
            } else if self.turns < turns {
                self.between_turns()?;
            }
        }
        Ok(())
    }

    fn between_turns(&mut self) -> Step {
        let has_begun = self.windows[0].prompts > 0;
        if self.windows[0].background.is_some() && self.chance(60) {
            let is_notified = self.chance(70);
            return self.end_background_command(is_notified);
        }
        if self.windows[0].has_subagent && self.chance(70) {
            self.windows[0].has_subagent = self.chance(40);
            return self.notification();
        }
        match self.random.usize(..100) {
            0..20 => self.person_mends(),
            20..28 => self.person_saves(),
            28..30 => self.person_changes_settings(),
            30..36 if has_begun => self.clear()?,
            36..39 => self.person_toggles_linked_tree(),
            39..42 => self.check()?,
            42..45 => self.pre_push()?,
            45 => self.lose_state(),
            46..48 => self.git_operation(Author::Person)?,
            _ => {}
        }
        self.prompt()
    }

    fn work(&mut self) -> Step {
        let Some(calls_left) = self.windows[0].calls_left.checked_sub(1) else {
            return self.end_turn();
        };
        self.windows[0].calls_left = calls_left;
        let cwd = self.windows[0].cwd;
        match self.random.usize(..100) {
            0..4 => self.install()?,
            4..9 => self.parallel_edits()?,
            9..30 => self.any_edit().map_or(Ok(()), |edit| self.edit(&edit))?,
            30..42 => self.any_edit().map_or(Ok(()), |edit| self.named_command(&edit))?,
            42..47 => self.deletion()?,
            47..54 => self.generator()?,
            54..60 => self.mcp_call()?,
            60..65 => self.start_background_command()?,
            65..72 => self.git_operation(Author::Checkout(self.id()))?,
            72..75 => self.move_package()?,
            75..78 => self.edit(&self.other_settings(cwd))?,
            78..84 => self.visit_other_tree()?,
            84..88 => self.own_run()?,
            88..90 => self.command("git status", |_| true, Effect::None)?,
            90..94 => self.person_saves(),
            94..96 => self.notification()?,
            96..98 if self.windows[0].background.is_some() => self.end_background_command(true)?,
            98 => self.lose_state(),
            _ => self.check()?,
        }
        Ok(())
    }
}
