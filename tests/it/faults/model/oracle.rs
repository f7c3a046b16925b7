//! Judges editgate's answers by running the checks afresh, in an empty folder, with bash.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use super::ledger::{Author, Debt, Id, Ledger};
use super::project::{
    Check, FAILED_TEST, FINDING, Files, INSTALLED, MANIFESTS, MAX_BLOCKS, MAX_IDLE_BLOCKS, Rigour,
    SCRIPTS, SETTINGS, package,
};
use super::world::{Fault, LINKED, MAIN, TREE_NAMES, Tree, write};
use crate::support::{Answer, Ran};

const LOSS: &str = "records were deleted or damaged";

pub struct Oracle {
    pub ledger: Ledger,
    scratch: PathBuf,
    allows_known: bool,
}

impl Oracle {
    pub fn new(files: Files, scratch: PathBuf, allows_known: bool) -> Self {
        Self { ledger: Ledger::new(files), scratch, allows_known }
    }

    /// Everything that the block names must be broken, and be this conversation's business.
    pub fn judge_block(&mut self, id: Id, reason: &str) -> Result<(), Fault> {
        let account = &self.ledger.accounts[id];
        if account.blocks.len() >= MAX_BLOCKS {
            return Err("ENDLESS TURN: a block past the limit".into());
        }
        let headline = reason.lines().find(|line| line.contains("editgate")).unwrap_or(reason);
        let gates: Vec<_> =
            Check::GATES.into_iter().filter(|gate| names(headline, *gate)).collect();
        let findings = findings_in(reason);
        if gates.is_empty() && findings.is_empty() {
            return Err("FALSE BLOCK: it names no gate and no finding".into());
        }
        let has_acted = |tree: &Tree| account.stakes[*tree].has_acted || account.has_lost_state;
        let trees = [MAIN, LINKED].into_iter().filter(|tree| self.ledger.exists(*tree));
        let trees: Vec<_> = trees.filter(has_acted).collect();
        if trees.is_empty() {
            return Err("FALSE BLOCK: the conversation made no call that can change files".into());
        }
        for gate in gates {
            let is_red = |tree: &Tree| self.verdicts(id, *tree, gate).any(|passes| !passes);
            let red: Vec<_> = trees.iter().copied().filter(is_red).collect();
            if red.is_empty() {
                return Err(format!("FALSE BLOCK: {gate:?} passes where the agent worked"));
            }
            if !red.iter().any(|tree| self.may_be_due(id, *tree, gate)) {
                return Err(format!("FALSE BLOCK: nothing made {gate:?} due"));
            }
            if gate == Check::Unit && red.iter().all(|tree| self.is_all_known(id, *tree)) {
                return Err("FALSE BLOCK: every failure is known, and that is allowed".into());
            }
            // No command names these, so nobody can be blamed for them.
            let is_shared = !matches!(gate, Check::Installed | Check::Generated)
                && red.iter().all(|tree| self.another_has_changed(id, *tree, gate));
            if is_shared && !reason.to_lowercase().contains("another conversation") {
                return Err(format!("BLAME: another conversation changed what {gate:?} reads"));
            }
        }
        for finding in &findings {
            if !trees.iter().any(|tree| self.may_be_new(id, *tree, finding)) {
                return Err(format!("FALSE BLOCK: the finding about {finding} is old or untrue"));
            }
        }
        for debt in self.ledger.debts.iter_mut().filter(|debt| debt.debtor == id) {
            debt.must_block &= !debt.blocks_once || findings.is_empty();
        }
        let trees = self.ledger.trees.clone();
        self.ledger.accounts[id].blocks.push(trees);
        self.forget_what_passes(|debt| debt.debtor != id);
        Ok(())
    }

    /// The turn ends, so every failure that is owed must have been told, and none may be made up.
    pub fn judge_release(&mut self, id: Id, told: &str) -> Result<(), Fault> {
        self.judge_alarms(id, told)?;
        let gives_way = told.contains("still fail");
        let is_void = told.contains("while it ran");
        if is_void && !self.ledger.is_touched {
            return Err("FALSE ALARM: nothing was touched while the checks ran".into());
        }
        let is_unfinished = |gate: &Check| {
            told.lines().any(|line| names(line, *gate) && line.contains("did not finish"))
        };
        let account = &mut self.ledger.accounts[id];
        let mut stakes = account.stakes.iter().zip(&self.ledger.trees);
        if stakes.all(|(stake, files)| stake.has_acted || files.is_empty()) {
            account.unfinished.clear();
        }
        account.unfinished.extend(Check::GATES.into_iter().filter(is_unfinished));
        let mut kept = Vec::new();
        for mut debt in std::mem::take(&mut self.ledger.debts) {
            let is_told = gives_way || tells_of(told, debt.check) || tells_of_loss(told, debt.tree);
            debt.is_told |= is_told;
            if self.must_answer(id, &debt) && self.is_unpaid(id, &debt) {
                let what = format!("{:?} fails in {}", debt.check, TREE_NAMES[debt.tree]);
                if !is_told && !is_void {
                    return Err(format!("SILENT RED: {what}, after {:?}", debt.author));
                }
                let must_block = debt.debtor == id && debt.must_block;
                if must_block && !is_void && !self.is_at_a_limit(id, debt.tree) {
                    return Err(format!("NO BLOCK: {what}, and no limit is reached"));
                }
                if !is_told {
                    (debt.must_block, debt.awaits_a_change) = (false, true);
                    kept.push(debt);
                    continue;
                }
            }
            // Gates can run again without records, but only those tell a new finding from an old one.
            // A loss is told once, so another conversation need not tell it again.
            let is_beyond_reach = debt.check == Check::Types || debt.debtor != id;
            if is_beyond_reach && !debt.must_block && tells_of_loss(told, debt.tree) {
                continue;
            }
            let is_elsewhere = self.ledger.accounts[debt.debtor].is_working;
            if debt.debtor != id && (is_elsewhere || !is_told) || debt.awaits_a_change && !is_told {
                kept.push(debt);
            }
        }
        self.ledger.debts = kept;
        self.forget_what_passes(|_| true);
        if !is_void {
            self.ledger.close(id);
        }
        Ok(())
    }

    /// The turn ends with checks still running. Of what fails, only a loss can be told by then.
    pub fn judge_early_release(&mut self, id: Id, told: &str) -> Result<(), Fault> {
        self.judge_alarms(id, told)?;
        self.ledger.debts.retain(|debt| debt.must_block || !tells_of_loss(told, debt.tree));
        Ok(())
    }

    /// The checks that a Stop left running have ended. `reason` is what woke the agent, and `notice`
    /// what the desktop showed.
    pub fn judge_waker(&mut self, id: Id, reason: Option<&str>, notice: &str) -> Result<(), Fault> {
        if let Some(reason) = reason {
            self.judge_block(id, reason)?;
            self.ledger.move_last_block(id);
            return Ok(());
        }
        self.judge_alarms(id, notice)?;
        let own = self.ledger.debts.iter().filter(|debt| debt.debtor == id && debt.must_block);
        for debt in own.filter(|debt| self.is_unpaid(id, debt)) {
            let what = format!("{:?} fails in {}", debt.check, TREE_NAMES[debt.tree]);
            let woken_for = self.ledger.accounts[id].woken_for.as_ref();
            let is_repeat =
                woken_for.is_some_and(|it| it[debt.tree] == self.ledger.trees[debt.tree]);
            if notice.is_empty() {
                return Err(format!("SILENT RED: {what}, and the waker said nothing"));
            }
            if !is_repeat && !self.is_at_a_limit(id, debt.tree) {
                return Err(format!("NO WAKING: {what}, and no limit is reached"));
            }
        }
        self.forget_what_passes(|_| true);
        self.ledger.accounts[id].silences.clear();
        Ok(())
    }

    /// A postponed Stop may keep a failure quiet twice, but not past a prompt of the person's.
    pub fn judge_postponement(&mut self, id: Id, answer: &Answer) -> Result<(), Fault> {
        if answer.blocks() {
            return Err("FALSE BLOCK: the Stop should have been postponed".into());
        }
        let mut own = self.ledger.debts.iter().filter(|debt| debt.debtor == id && debt.must_block);
        let is_red = own.any(|debt| self.is_unpaid(id, debt));
        let now = self.ledger.tick();
        let account = &mut self.ledger.accounts[id];
        if answer.for_person().contains("postponed") {
            account.silences.clear();
        } else if is_red {
            account.silences.push(now);
            if account.silences.len() > 2 || account.silences[0] < account.prompted_at {
                return Err("SILENT RED: Stop was postponed once too often with no word".into());
            }
        }
        Ok(())
    }

    /// `check --all` and `pre-push` must agree with a fresh run of these gates on these files.
    pub fn judge_command(
        &mut self,
        files: &Files,
        gates: &[Check],
        ran: &Ran,
    ) -> Result<(), Fault> {
        let red = gates.iter().find(|gate| !self.run(**gate, Rigour::of(files), files).0);
        match (red, ran.code) {
            (Some(gate), 0) => return Err(format!("SILENT RED: {gate:?} fails: {ran:?}")),
            (None, 1) if self.findings(files).is_empty() => {
                return Err(format!("FALSE REFUSAL: everything passes: {ran:?}"));
            }
            (_, 0 | 1) => {}
            _ => return Err(format!("the command broke: {ran:?}")),
        }
        self.forget_what_passes(|_| true);
        Ok(())
    }

    /// A debt ends with a pass, and editgate has just had the chance to see one.
    pub fn forget_what_passes(&mut self, may_end: impl Fn(&Debt) -> bool) {
        let mut debts = std::mem::take(&mut self.ledger.debts);
        debts.retain(|debt| !may_end(debt) || self.is_unpaid(debt.debtor, debt));
        self.ledger.debts = debts;
    }

    fn judge_alarms(&self, id: Id, told: &str) -> Result<(), Fault> {
        if told.contains(LOSS) && !self.ledger.has_ever_lost_state {
            return Err("FALSE ALARM: no record was lost".into());
        }
        let is_news = |line: &&str| {
            let no_verdicts = ["last ran", "while it ran", "did not finish", "still running"];
            !no_verdicts.iter().any(|it| line.contains(it))
        };
        for line in told.lines().filter(is_news) {
            for gate in Check::GATES.into_iter().filter(|gate| names(line, *gate)) {
                let mut trees = [MAIN, LINKED].into_iter().filter(|tree| self.ledger.exists(*tree));
                // Another conversation's changes are checked with that one's settings.
                let is_red = |tree: Tree| match line.contains("another conversation left") {
                    true => !self.run(gate, Rigour::Strict, &self.ledger.trees[tree]).0,
                    false => self.verdicts(id, tree, gate).any(|passes| !passes),
                };
                if line.contains("fail") && !trees.any(is_red) {
                    return Err(format!("FALSE ALARM: {gate:?} passes"));
                }
            }
        }
        Ok(())
    }

    /// A conversation answers for its own changes, and for those left in its work tree by one
    /// that has not acted during this turn.
    fn must_answer(&self, id: Id, debt: &Debt) -> bool {
        let (accounts, own) = (&self.ledger.accounts, &self.ledger.accounts[id]);
        let is_quiet = |other: Id| other == id || accounts[other].acted_at < own.prompted_at;
        match debt.author {
            _ if debt.awaits_a_change => false,
            Author::Person => debt.debtor == id && (0..accounts.len()).all(is_quiet),
            _ if debt.debtor == id => true,
            _ if debt.is_told => false,
            Author::Background(_) if !accounts[debt.debtor].is_cleared => false,
            _ => debt.tree == own.home && is_quiet(debt.debtor),
        }
    }

    fn is_unpaid(&self, id: Id, debt: &Debt) -> bool {
        let (files, check) = (&self.ledger.trees[debt.tree], debt.check);
        if debt.before.iter().any(|before| check.reads_the_same(before, files)) {
            return false;
        }
        match check {
            Check::Types => {
                let mut new = self.findings(files);
                for before in &debt.before {
                    if !new.is_empty() {
                        new = &new - &self.findings(before);
                    }
                }
                !new.is_empty()
            }
            // A gate that the settings of the prompt did not have applies from the next one.
            Check::Package if !self.ledger.accounts[id].stakes[debt.tree].had_package => false,
            Check::Unit
                if self.allows_known
                    && debt
                        .before
                        .iter()
                        .any(|it| self.failed_tests(files).is_subset(&self.failed_tests(it))) =>
            {
                false
            }
            _ => self.verdicts(id, debt.tree, check).all(|passes| !passes),
        }
    }

    /// Whether the tests that fail now did so on every tree that the turn may have started from.
    fn is_all_known(&self, id: Id, tree: Tree) -> bool {
        self.allows_known && !self.has_no_start(id, tree) && !self.has_other_packages(tree) && {
            let failed = self.failed_tests(&self.ledger.trees[tree]);
            let mut starts = self.ledger.open_changes(tree).map(|change| &change.before);
            starts.all(|start| failed.is_subset(&self.failed_tests(start)))
        }
    }

    fn failed_tests(&self, files: &Files) -> BTreeSet<String> {
        let output = self.run(Check::Unit, Rigour::Strict, files).1;
        output.lines().filter_map(|line| line.strip_prefix(FAILED_TEST)).map(Into::into).collect()
    }

    fn is_at_a_limit(&self, id: Id, tree: Tree) -> bool {
        let blocks = &self.ledger.accounts[id].blocks;
        let idle = blocks.iter().rev().take_while(|trees| trees[tree] == self.ledger.trees[tree]);
        blocks.len() >= MAX_BLOCKS || idle.count() >= MAX_IDLE_BLOCKS
    }

    /// Without a record of how the tree began, any gate may run.
    fn has_no_start(&self, id: Id, tree: Tree) -> bool {
        let account = &self.ledger.accounts[id];
        account.has_lost_state || account.home != tree
    }

    /// The earlier code cannot be tried as it was, so whatever is not known to be old counts.
    fn has_other_packages(&self, tree: Tree) -> bool {
        self.ledger.open_changes(tree).any(|change| change.paths.contains(&INSTALLED))
    }

    fn may_be_due(&self, id: Id, tree: Tree, gate: Check) -> bool {
        let calls_for_it = |path: &&str| {
            gate.reads(path)
                || gate == Check::Build && Check::EndToEnd.reads(path)
                || MANIFESTS.contains(path)
                || path.ends_with(SETTINGS)
        };
        self.has_no_start(id, tree)
            || self.has_other_packages(tree)
            || self.ledger.accounts[id].unfinished.contains(&gate)
            || self.ledger.open_changes(tree).any(|change| change.paths.iter().any(calls_for_it))
    }

    fn may_be_new(&self, id: Id, tree: Tree, finding: &str) -> bool {
        let changes = self.ledger.open_changes(tree);
        let mut changes =
            changes.filter(|change| change.paths.iter().any(|path| Check::Types.reads(path)));
        self.findings(&self.ledger.trees[tree]).contains(finding)
            && (self.has_no_start(id, tree)
                || self.has_other_packages(tree)
                || changes.any(|change| !self.findings(&change.before).contains(finding)))
    }

    /// Whether the gate's inputs are as another conversation left them during this turn.
    fn another_has_changed(&self, id: Id, tree: Tree, gate: Check) -> bool {
        let (account, files) = (&self.ledger.accounts[id], &self.ledger.trees[tree]);
        let mut changes = self.ledger.changes.iter().filter(|change| change.tree == tree);
        // Its own edit counts even if the file had that very text already.
        let last = changes.rfind(|change| {
            !gate.reads_the_same(&change.before, files)
                || change.author == Author::Call(id) && change.paths.iter().any(|it| gate.reads(it))
        });
        !account.has_lost_state
            && !gate.reads_the_same(&account.stakes[tree].start, files)
            && last.is_some_and(|change| {
                change.at > account.prompted_at
                    && matches!(change.author, Author::Call(by) if by != id)
            })
    }

    /// Whether the gate passes, under each of the settings that may be this conversation's.
    fn verdicts(&self, id: Id, tree: Tree, gate: Check) -> impl Iterator<Item = bool> {
        let rigours = &self.ledger.accounts[id].stakes[tree].rigours;
        let possible = [Rigour::Strict, Rigour::Lax].into_iter();
        let possible = possible.filter(|rigour| rigours.is_empty() || rigours.contains(rigour));
        possible.map(move |rigour| self.run(gate, rigour, &self.ledger.trees[tree]).0)
    }

    fn findings(&self, files: &Files) -> BTreeSet<String> {
        findings_in(&self.run(Check::Types, Rigour::Strict, files).1)
    }

    /// Whether the check passes on these files, and what it prints.
    fn run(&self, check: Check, rigour: Rigour, files: &Files) -> (bool, String) {
        let line = match (check, package(files)) {
            (Check::Package, None) => return (true, String::new()),
            (Check::Package, Some(package)) => format!("cd {} && {}", package.dir, check.command()),
            (Check::EndToEnd, _) => format!("{} && {}", Check::Build.command(), check.command()),
            (Check::Unit, _) if rigour == Rigour::Strict => ". ./unit.sh".to_owned(),
            _ => rigour.command(check).to_owned(),
        };
        let inputs = files.iter().filter(|(path, _)| check.reads(path));
        for (path, text) in inputs.map(|(path, text)| (*path, text.as_str())).chain(SCRIPTS) {
            write(&self.scratch.join(path), text);
        }
        let mut bash = Command::new("bash");
        bash.args(["-o", "pipefail", "-c", &line]).current_dir(&self.scratch).env("LC_ALL", "C");
        let output = bash.output().unwrap();
        std::fs::remove_dir_all(&self.scratch).unwrap();
        (output.status.success(), String::from_utf8(output.stdout).unwrap())
    }
}

fn names(text: &str, gate: Check) -> bool {
    text.to_lowercase().contains(&format!("gate {:?}", gate.name()))
}

fn tells_of(told: &str, check: Check) -> bool {
    match check {
        Check::Types => told.contains("finding") || told.contains(check.name()),
        // It does not run after a failed build.
        Check::EndToEnd if tells_of(told, Check::Build) => true,
        _ => told.lines().any(|line| names(line, check) && line.contains("fail")),
    }
}

fn tells_of_loss(told: &str, tree: Tree) -> bool {
    told.lines().any(|line| line.contains(LOSS) && line.contains(&format!("{} ", TREE_NAMES[tree])))
}

fn findings_in(text: &str) -> BTreeSet<String> {
    text.split(FINDING).skip(1).map(|rest| rest.chars().take(1).collect()).collect()
}
