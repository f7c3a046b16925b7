//! The oracle's memory: who changed what and when, and which of those changes await a verdict.

use super::project::{Check, Files, IGNORED, Rigour, package};
use super::world::{MAIN, Tree};

/// A conversation's number. `/clear` starts another.
pub type Id = usize;
/// A position in the order of events.
pub type Time = usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Author {
    Person,
    Call(Id),
    /// Git brought the text, at the agent's command.
    Checkout(Id),
    Background(Id),
}

pub struct Change {
    pub at: Time,
    pub tree: Tree,
    pub author: Author,
    pub paths: Vec<&'static str>,
    pub before: Files,
}

/// A change to what a check reads, which must not end red in silence.
pub struct Debt {
    pub tree: Tree,
    pub check: Check,
    pub debtor: Id,
    pub author: Author,
    /// Whether the debtor must be blocked. Otherwise it is enough that the person is told.
    pub must_block: bool,
    /// Its call does not show that it wrote the file, so the finding blocks once and is then told.
    pub blocks_once: bool,
    /// The person was told that its verdict is void. It is due when the debtor next changes a file.
    pub awaits_a_change: bool,
    /// The person has heard of it at another conversation's Stop, while the debtor was at work.
    pub is_told: bool,
    /// The tree at the turn's start, and just before the change. Going back to either undoes it.
    pub before: [Files; 2],
}

/// What one conversation has to do with one work tree.
#[derive(Default)]
pub struct Stake {
    /// The tree at the last prompt or verdict.
    pub start: Files,
    /// Changes after this may have no verdict yet.
    pub open_since: Option<Time>,
    /// Whether it made a call here that can change files, since its last verdict.
    pub has_acted: bool,
    /// The settings at the person's prompt, and any others that editgate cannot tell from those.
    pub rigours: Vec<Rigour>,
    pub had_package: bool,
}

#[derive(Default)]
pub struct Account {
    pub stakes: [Stake; 2],
    /// Where and when the person last sent a prompt.
    pub home: Tree,
    pub prompted_at: Time,
    pub acted_at: Time,
    /// The trees at each block since that prompt.
    pub blocks: Vec<[Files; 2]>,
    /// The trees for which it was last woken since that prompt.
    pub woken_for: Option<[Files; 2]>,
    /// The gates that the person was told had not finished, and would run with the next change.
    pub unfinished: Vec<Check>,
    /// When each postponed Stop that kept a failure quiet happened.
    pub silences: Vec<Time>,
    pub is_working: bool,
    pub is_cleared: bool,
    pub has_background_command: bool,
    /// Whether the state folder was damaged since its last verdict.
    pub has_lost_state: bool,
}

#[derive(Default)]
pub struct Ledger {
    /// A work tree that does not exist has no files.
    pub trees: [Files; 2],
    pub accounts: Vec<Account>,
    pub changes: Vec<Change>,
    pub debts: Vec<Debt>,
    /// A file was written while the checks of the present Stop ran.
    pub is_touched: bool,
    pub has_ever_lost_state: bool,
    now: Time,
}

impl Ledger {
    pub fn new(files: Files) -> Self {
        Self { trees: [files, Files::new()], ..Self::default() }
    }

    pub fn tick(&mut self) -> Time {
        self.now += 1;
        self.now
    }

    pub fn exists(&self, tree: Tree) -> bool {
        !self.trees[tree].is_empty()
    }

    pub fn new_conversation(&mut self) -> Id {
        self.accounts.push(Account::default());
        self.accounts.len() - 1
    }

    pub fn prompt(&mut self, id: Id, home: Tree) {
        let now = self.tick();
        let open_since = self.oldest_open(home).unwrap_or(now);
        self.debts.retain(|debt| (debt.debtor, debt.author) != (id, Author::Person));
        let account = &mut self.accounts[id];
        (account.home, account.prompted_at, account.is_working) = (home, now, true);
        (account.blocks, account.woken_for) = (Vec::new(), None);
        account.stakes[home].open_since = Some(open_since);
        for (stake, files) in account.stakes.iter_mut().zip(&self.trees) {
            stake.begin(files);
        }
    }

    /// Something other than the person makes the agent go on.
    pub fn resume(&mut self, id: Id) {
        let account = &mut self.accounts[id];
        account.is_working = true;
        account.stakes[account.home].open_since.get_or_insert(account.prompted_at);
    }

    /// The agent is about to make a call that can change files in this tree.
    pub fn act(&mut self, id: Id, tree: Tree) {
        let (now, oldest) = (self.tick(), self.oldest_open(tree));
        let account = &mut self.accounts[id];
        let stake = &mut account.stakes[tree];
        if tree != account.home && !stake.has_acted {
            stake.rigours.push(Rigour::of(&self.trees[tree]));
        }
        stake.open_since = Some(oldest.unwrap_or(now).min(account.prompted_at));
        (stake.has_acted, account.acted_at) = (true, now);
    }

    /// The tree now holds `files`. A file in `written` may have been given the text that it had.
    pub fn change(&mut self, author: Author, tree: Tree, files: Files, written: &[&'static str]) {
        let (at, before) = (self.tick(), std::mem::replace(&mut self.trees[tree], files));
        let files = &self.trees[tree];
        let differs = |path: &&str| before.get(path) != files.get(path) || written.contains(path);
        let paths: Vec<_> = super::project::paths().filter(differs).collect();
        for (id, account) in self.accounts.iter_mut().enumerate() {
            if account.has_lost_state {
                account.stakes[tree].rigours.push(Rigour::of(files));
            }
            // Such a save cannot be seen, so a row of blocks with no change goes on.
            if author == Author::Person && paths == [IGNORED] {
                let blocks = account.blocks.iter_mut().rev();
                blocks.take_while(|it| it[tree] == before).for_each(|it| it[tree] = files.clone());
                let woken_for = account.woken_for.iter_mut().filter(|it| it[tree] == before);
                woken_for.for_each(|it| it[tree] = files.clone());
            }
            let is_debtor = match author {
                Author::Person => account.is_working && account.home == tree && paths != [IGNORED],
                Author::Call(by) | Author::Checkout(by) | Author::Background(by) => by == id,
            };
            // Findings in what the person or git wrote are not the agent's to mend.
            let has_findings = matches!(author, Author::Call(_) | Author::Background(_));
            let checks = Check::all().filter(|check| *check != Check::Types || has_findings);
            for check in checks.filter(|check| is_debtor && !check.reads_the_same(&before, files)) {
                let must_block = matches!(author, Author::Call(_) | Author::Checkout(_));
                let before = [account.stakes[tree].start.clone(), before.clone()];
                self.debts.push(Debt {
                    tree,
                    check,
                    debtor: id,
                    author,
                    must_block,
                    blocks_once: false,
                    awaits_a_change: false,
                    is_told: false,
                    before,
                });
            }
        }
        for debt in &mut self.debts {
            debt.awaits_a_change &= (tree, author) != (debt.tree, Author::Call(debt.debtor));
        }
        self.changes.push(Change { at, tree, author, paths, before });
    }

    /// The agent hears that its background command has ended, and so answers for what that did.
    pub fn notify(&mut self, id: Id, tree: Tree) {
        self.resume(id);
        self.act(id, tree);
        for debt in self.debts.iter_mut().filter(|debt| debt.author == Author::Background(id)) {
            debt.must_block = !self.accounts[id].has_lost_state;
        }
    }

    /// The linked work tree was added, or removed if there are no files.
    pub fn replace_tree(&mut self, tree: Tree, files: Files) {
        self.debts.retain(|debt| debt.tree != tree);
        self.changes.retain(|change| change.tree != tree);
        for account in &mut self.accounts {
            account.stakes[tree] = Stake::default();
            account.stakes[tree].begin(&files);
            if account.home == tree {
                account.home = MAIN;
            }
        }
        self.trees[tree] = files;
    }

    pub fn lose_state(&mut self) {
        self.has_ever_lost_state = true;
        for debt in &mut self.debts {
            debt.must_block = false;
        }
        for account in self.accounts.iter_mut().filter(|account| !account.is_cleared) {
            account.has_lost_state = true;
            account.blocks.clear();
            account.silences.clear();
            for (stake, files) in account.stakes.iter_mut().zip(&self.trees) {
                stake.rigours.extend((!files.is_empty()).then(|| Rigour::of(files)));
            }
        }
    }

    /// The conversation's turn ended with a verdict on all that it did.
    pub fn close(&mut self, id: Id) {
        let Account { home, prompted_at, .. } = self.accounts[id];
        let is_left = |account: &Account| account.is_cleared && account.acted_at < prompted_at;
        for account in self.accounts.iter_mut().filter(|account| is_left(account)) {
            account.stakes[home].open_since = None;
        }
        self.close_own(id);
    }

    /// As `close`, where nobody has looked at what other conversations left.
    pub fn close_own(&mut self, id: Id) {
        let account = &mut self.accounts[id];
        account.silences.clear();
        account.has_lost_state = false;
        for (stake, files) in account.stakes.iter_mut().zip(&self.trees) {
            stake.open_since = stake.open_since.filter(|_| account.has_background_command);
            (stake.start, stake.has_acted) = (files.clone(), false);
        }
    }

    /// A save during a Stop is no work of the agent's, so a row of blocks with no change goes on.
    pub fn touch(&mut self, id: Id, as_agent_left: &[Files; 2]) {
        self.is_touched = true;
        let blocks = self.accounts[id].blocks.iter_mut().rev();
        blocks.take_while(|it| *it == as_agent_left).for_each(|it| it.clone_from(&self.trees));
    }

    /// The last block may as well have been about the trees as they are now.
    pub fn move_last_block(&mut self, id: Id) {
        let account = &mut self.accounts[id];
        account.blocks.last_mut().unwrap().clone_from(&self.trees);
        account.woken_for = Some(self.trees.clone());
    }

    /// The changes to the tree that may still await a verdict.
    pub fn open_changes(&self, tree: Tree) -> impl Iterator<Item = &Change> {
        let since = self.oldest_open(tree).unwrap_or(self.now);
        self.changes.iter().filter(move |change| change.tree == tree && change.at > since)
    }

    fn oldest_open(&self, tree: Tree) -> Option<Time> {
        self.accounts.iter().filter_map(|account| account.stakes[tree].open_since).min()
    }
}

impl Stake {
    fn begin(&mut self, files: &Files) {
        self.start = files.clone();
        self.rigours = Vec::from_iter((!files.is_empty()).then(|| Rigour::of(files)));
        self.had_package = package(files).is_some();
    }
}
