//! A Stop with `[stop] wait`: the hook that stands by, and what happens while the checks finish.

use std::process::Child;

use super::ledger::Author;
use super::simulation::{Simulation, Step, describe};
use super::world::{self, Fault};

impl Simulation {
    /// The client starts both hooks together.
    pub fn stop_with_waker(&mut self) -> Step {
        if self.chance(60) {
            self.slow_down_a_gate();
        }
        let event = self.stop_event();
        let waker = self.world.start_waker(self.windows[0].project, &event);
        let answer = match self.ask(&event) {
            Ok(answer) => answer,
            Err(fault) => return waking(waker).and(Err(fault)),
        };
        if answer.blocks() || !answer.for_person().contains("still running") {
            return match waking(waker)? {
                Some(reason) => Err(format!("FALSE BLOCK: woken after a verdict: {reason}")),
                None => self.hear(&answer),
            };
        }
        self.note("stop: released", &format!("{:?}", answer.for_person()));
        self.oracle.judge_early_release(self.id(), answer.for_person())?;
        self.rest();
        match self.random.usize(..10) {
            0 => self.end_waker(waker),
            1 => self.cancel_checks(waker),
            2 | 3 => self.prompt_meanwhile(waker),
            4 | 5 => self.save_meanwhile(waker),
            _ => {
                let reason = waking(waker)?;
                let notice = self.world.take_notice();
                self.oracle.judge_waker(self.id(), reason.as_deref(), &notice)?;
                // A known failure is left for the next Stop to tell.
                if reason.is_none() && notice.is_empty() && !self.variant.allows_known {
                    self.oracle.ledger.close_own(self.id());
                }
                self.go_on_if_woken(reason, &notice)
            }
        }
    }

    /// Its next run takes longer than Stop waits, and reads the files either first or last.
    pub fn slow_down_a_gate(&mut self) {
        let scripts = ["sleep 0.3", "check; code=$?; sleep 0.3; exit $code"];
        world::write(&self.world.meddler(self.windows[0].cwd), scripts[self.random.usize(..2)]);
    }

    /// The client's time limit for the hook is reached.
    fn end_waker(&mut self, mut waker: Child) -> Step {
        waker.kill().unwrap();
        let ran = world::ended(waker);
        self.note("waker: killed", "");
        self.hear_if_woken((!ran.stderr.is_empty()).then_some(ran.stderr))
    }

    fn cancel_checks(&mut self, waker: Child) -> Step {
        self.world.note("person", "waker: checks cancelled", "");
        self.world.stop_workers();
        self.hear_if_woken(waking(waker)?)
    }

    /// The checks may have been quicker than whatever cut them short. If not, they stay owed.
    fn hear_if_woken(&mut self, reason: Option<String>) -> Step {
        self.judge_if_woken(reason.as_deref())?;
        self.go_on_if_woken(reason, "")
    }

    fn judge_if_woken(&mut self, reason: Option<&str>) -> Step {
        self.world.take_notice();
        if reason.is_some() {
            self.oracle.judge_waker(self.id(), reason, "")?;
        }
        self.oracle.forget_what_passes(|_| true);
        Ok(())
    }

    fn prompt_meanwhile(&mut self, waker: Child) -> Step {
        self.note("waker: prompt meanwhile", "");
        self.send_prompt()?;
        self.judge_if_woken(waking(waker)?.as_deref())?;
        self.begin_turn();
        Ok(())
    }

    /// The waker's answer may be about the tree before the save, or the one after it.
    fn save_meanwhile(&mut self, waker: Child) -> Step {
        let (id, edit) = (self.id(), self.visible_edit(self.windows[0].cwd));
        self.world.note("person", "waker: save meanwhile", &describe(&edit));
        self.world.put(edit.tree, edit.path, edit.text.as_deref());
        let reason = waking(waker)?;
        let notice = self.world.take_notice();
        let on_earlier_tree = self.oracle.judge_waker(id, reason.as_deref(), &notice);
        self.changed(Author::Person, edit.tree, &[edit.path]);
        match on_earlier_tree {
            Ok(()) if reason.is_some() => self.oracle.ledger.move_last_block(id),
            Ok(()) => self.oracle.forget_what_passes(|_| true),
            Err(_) => self.oracle.judge_waker(id, reason.as_deref(), &notice)?,
        }
        self.go_on_if_woken(reason, &notice)
    }

    fn go_on_if_woken(&mut self, reason: Option<String>, notice: &str) -> Step {
        let Some(reason) = reason else {
            self.note("waker: silent", &format!("{notice:?}"));
            return Ok(());
        };
        self.note("waker: woke the agent", &format!("{reason:?}"));
        self.machine_prompt(&format!("<task-notification>\n{reason}\n</task-notification>"))?;
        self.go_on_after(&reason)
    }
}

/// Waits for the hook, and returns the text with which it wakes the agent, if it does.
fn waking(waker: Child) -> Result<Option<String>, Fault> {
    let ran = world::ended(waker);
    match (ran.code, ran.stdout.is_empty(), ran.stderr.is_empty()) {
        (0, true, true) => Ok(None),
        (2, true, false) => Ok(Some(ran.stderr)),
        _ => Err(format!("the waker broke: {ran:?}")),
    }
}
