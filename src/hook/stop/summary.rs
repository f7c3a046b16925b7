//! Sorts what Stop found into what blocks the agent and what only the person needs to hear.

use std::collections::BTreeSet;
use std::path::Path;

use super::check_tree::{CheckedTree, Depth};
use crate::base::model::text::{clip, count, head, in_a_row, list, one_line, plain};
use crate::base::model::{AGENT_TEXT_LIMIT, FileReport, ProblemKind, Reply, Status};
use crate::base::sys::fs::relative;
use crate::checks::wording::{self, finding_line};
use crate::checks::{CheckReport, Outcome, Report};
use crate::guard::weakening::Weakened;
use crate::hook::edit_notes;
use crate::hook::session::Session;
use crate::session::Author;
use crate::session::blocks::Blocks;
use crate::tools::findings;

/// A client shows the reason twice, so these add up to about 3,000 bytes.
const OUTPUT_BUDGET: usize = 2_500;
const LEAST_OUTPUT: usize = 600;
const LIST_BUDGET: usize = 1_200;

#[derive(Default)]
pub struct Summary {
    /// Why the agent may not finish, in a few words each.
    pub faults: Vec<String>,
    pub details: Vec<String>,
    pub for_person: Vec<String>,
    /// What `for_person` says of findings that no longer hold the agent.
    pub findings_left: Vec<String>,
    /// The fixes that changed more than layout.
    rewrites: Vec<String>,
    /// What each gate with `writes` has changed.
    written: Vec<String>,
    tests: BTreeSet<String>,
    /// The loosened checks.
    pub seen: BTreeSet<String>,
}

impl Summary {
    pub fn of(session: &Session, trees: &mut [CheckedTree], blocks: &Blocks) -> Self {
        let budget = output_budget(trees.iter().map(|tree| &tree.report));
        let mut summary = Self::default();
        for tree in trees {
            let before = (summary.faults.len(), summary.details.len());
            summary.add_gates(&tree.report, &session.project.root, budget);
            summary.add_findings(session, tree);
            summary.add_weakened(session, tree, blocks);
            summary.add_problems(session, tree);
            if summary.faults.len() > before.0 {
                summary.add_notes(session, tree, before.0);
                summary.assign_blame(tree, before);
            }
        }
        summary
    }

    /// For a push, which whatever is unfixed or unchecked refuses too, as it does in git's hook.
    pub fn of_push(report: &Report, how_to_fix: String) -> Self {
        let mut summary = Self::default();
        summary.add_gates(report, &report.root, output_budget([report]));
        summary.list_findings(report, &report.root);
        let unfixed = names(&report.files, &report.root, false);
        if !unfixed.is_empty() {
            summary.add(
                "a file is not formatted",
                format!("Fixers would change {unfixed}. {how_to_fix}"),
            );
        }
        if summary.faults.is_empty() && report.status() != Status::Good {
            summary.faults.push("not everything could be checked".to_owned());
        }
        let doubts =
            report.checks.iter().filter(|it| it.blocks()).filter_map(|it| it.doubt.clone());
        summary.details.extend(doubts);
        let problems: Vec<_> =
            report.all_problems().map(|it| plain(&it.message).into_owned()).collect();
        summary.details.extend((!problems.is_empty()).then(|| list(&problems, 2 * LIST_BUDGET)));
        summary
    }

    pub fn add(&mut self, fault: &str, detail: String) {
        self.faults.push(fault.to_owned());
        self.details.push(detail);
    }

    pub fn unchecked(cause: &str) -> Self {
        Self { faults: vec![format!("the checks did not finish: {cause}")], ..Self::default() }
    }

    /// Such as ` (test_a, test_b)`, or nothing if no test is known to fail.
    pub fn failing_tests(&self) -> String {
        if self.tests.is_empty() { String::new() } else { format!(" ({})", in_a_row(&self.tests)) }
    }

    /// For the agent if it is blocked, and otherwise for the person.
    pub fn rewrites(&self) -> Option<String> {
        let all = list(&self.rewrites, LIST_BUDGET);
        let fixed =
            (!all.is_empty()).then(|| format!("editgate: fixers changed more than layout:\n{all}"));
        let written = (!self.written.is_empty()).then(|| list(&self.written, LIST_BUDGET));
        fixed.into_iter().chain(written).reduce(|fixed, written| format!("{fixed}\n{written}"))
    }

    /// Names the work tree in each of its faults, from `first` on, and says what is in doubt.
    fn add_notes(&mut self, session: &Session, tree: &CheckedTree, first: usize) {
        if tree.report.root != session.project.root {
            let place = one_line(&relative(&tree.report.root, &session.project.root));
            self.faults[first..].iter_mut().for_each(|fault| *fault += &format!(" in {place}"));
        }
        let failing = tree.report.checks.iter().filter(|check| check.blocks());
        self.details.extend(BTreeSet::from_iter(failing.filter_map(|check| check.doubt.clone())));
        let rewritten =
            wording::written_meanwhile(&tree.report).filter(|_| tree.report.moved.is_empty());
        self.details.extend(rewritten.map(|note| format!("Note that {note}")));
    }

    /// `first` is where this tree's faults and details begin.
    fn assign_blame(&mut self, tree: &CheckedTree, first: (usize, usize)) {
        if !tree.holds_agent() {
            self.details.truncate(first.1);
            let faults = self.faults.split_off(first.0).join("; ");
            let whose = match tree.depth {
                Depth::Inherited => "another conversation left changes unchecked",
                _ => "files changed while the agent only read",
            };
            self.for_person
                .push(format!("editgate: {whose}, and {faults}. Run `editgate check` to see why."));
            return;
        }
        let theirs =
            tree.pending.owed.authored.iter().filter(|it| it.author == Author::AnotherConversation);
        let theirs = in_a_row(theirs.map(|file| file.path.to_string_lossy()));
        let what = match () {
            _ if !tree.report.checks.iter().any(CheckReport::blocks) => return,
            _ if !theirs.is_empty() => format!("has changed {theirs}"),
            _ if tree.pending.owed.may_be_shared(&tree.conversation) => {
                "has been at work".to_owned()
            }
            _ => return,
        };
        self.details.push(format!("Another conversation {what} in this work tree, which may be the cause. If it is, leave those changes alone and tell the user."));
    }

    /// `what` is the consequence, such as "not finished".
    pub fn headline(&self, what: &str) -> String {
        format!("editgate: {what}, because {}.", clip(&one_line(&self.faults.join("; ")), 600))
    }

    /// `last_line` comes after all the details.
    pub fn reason(&self, what: &str, last_line: Option<String>) -> String {
        let last: Vec<_> = self.rewrites().into_iter().chain(last_line).collect();
        // Each part gets its share, so that no gate's flood pushes another's failure out.
        let room = AGENT_TEXT_LIMIT - 1_000 - last.iter().map(String::len).sum::<usize>();
        let is_crowded = self.details.iter().map(|part| part.len() + 2).sum::<usize>() > room;
        let share = if is_crowded { (room / self.details.len()).saturating_sub(2) } else { room };
        let parts = self.details.iter().map(|part| head(part, share).into_owned());
        [self.headline(what)].into_iter().chain(parts).chain(last).collect::<Vec<_>>().join("\n\n")
    }

    fn add_gates(&mut self, report: &Report, root: &Path, budget: usize) {
        self.written.extend(wording::written_by_gates(report, root));
        for gate in report.gates() {
            self.for_person
                .extend(wording::caveat(gate).map(|caveat| format!("editgate: {caveat}")));
            let Some(detail) = wording::describe(gate, root, budget) else {
                continue;
            };
            let what = match gate.outcome {
                Outcome::TimedOut { .. } => "timed out",
                Outcome::NotRun { .. } => "could not run",
                _ => "fails",
            };
            self.faults.push(format!("gate {:?} {what}", gate.name));
            self.tests.extend(
                gate.outcome.failure().into_iter().flat_map(|it| it.results.failed.clone()),
            );
            self.details.push(detail);
        }
    }

    fn add_findings(&mut self, session: &Session, tree: &mut CheckedTree) {
        let root = &session.project.root;
        let unsure = tree.pending.owed.authored.iter().filter(|file| file.author == Author::Unsure);
        let unsure: BTreeSet<_> = unsure.map(|file| tree.report.root.join(&file.path)).collect();
        let unformatted = tree
            .report
            .files
            .iter()
            .filter(|file| unsure.contains(&file.path) && file.problems.is_empty());
        let unformatted =
            in_a_row(unformatted.filter(|it| it.fix.is_some()).map(|it| relative(&it.path, root)));
        let is_news =
            || session.conversation.first_time(&format!("unsure {unformatted}")) == Some(true);
        if !unformatted.is_empty() && tree.holds_agent() && is_news() {
            self.faults.push("a file that changed during a command is not formatted".to_owned());
            self.details.push(format!(
                "Not formatted: {unformatted}. If your command wrote that, run `editgate fix` with those paths. If not, the user saved it, so leave it alone and finish."
            ));
        }
        let occasion = if tree.is_for_commit() { "commit " } else { "" };
        let is_unsure = |file: &&mut FileReport| unsure.contains(&file.path) && file.text.is_some();
        for file in tree.report.files.iter_mut().filter(is_unsure) {
            // The agent may not have written these, so they hold one commit and one Stop at most.
            let lines: Vec<_> = file.text.as_deref().unwrap_or_default().lines().collect();
            let identities: Vec<_> =
                file.findings.iter().map(|finding| findings::identity(finding, &lines)).collect();
            let topic = format!("{occasion}{:?} {identities:?}", file.path);
            if session.conversation.first_time(&topic) == Some(false)
                && let Some(first) = std::mem::take(&mut file.findings).first()
            {
                let note = format!(
                    "a finding is left in a file that may not be the agent's work: {}",
                    finding_line(first, root)
                );
                self.for_person.push(format!("editgate: {note}"));
                self.findings_left.push(note);
            }
        }
        let files = &tree.report.files;
        self.list_findings(&tree.report, root);
        self.rewrites.extend(edit_notes::rewrites(files, root));
        let written = names(files, root, true);
        if !written.is_empty() && !self.faults.is_empty() {
            self.details.push(format!(
                "Fixers have just changed {written}; read again before editing there."
            ));
        }
    }

    fn list_findings(&mut self, report: &Report, root: &Path) {
        let found: Vec<_> = report
            .files
            .iter()
            .flat_map(|file| &file.findings)
            .map(|finding| finding_line(finding, root))
            .collect();
        if !found.is_empty() {
            self.faults.push(format!(
                "{} left",
                count(found.len(), "new finding") + if found.len() == 1 { " is" } else { " are" }
            ));
            let budget =
                if report.gates().any(CheckReport::blocks) { LIST_BUDGET } else { 2 * LIST_BUDGET };
            let shown = list(&found, budget);
            let is_cut = found.last().is_some_and(|last| !shown.ends_with(last));
            self.details.push(if is_cut {
                format!("{shown}; `editgate check --no-gates` lists them all.")
            } else {
                shown
            });
        }
    }

    fn add_weakened(&mut self, session: &Session, tree: &CheckedTree, blocks: &Blocks) {
        let (mut all, mut since_block) = (Vec::new(), Vec::new());
        let show = |path: &Path, weakened: &Weakened| {
            let path = relative(&tree.report.root.join(path), &session.project.root);
            let place =
                if weakened.line > 0 { format!("{path}:{}", weakened.line) } else { path.clone() };
            (path, one_line(&format!("{place} {}", weakened.what)))
        };
        let unsure = tree.weakened.iter().chain(&tree.eased).filter(|(_, it)| it.is_unsure);
        let unsure: Vec<_> = unsure.map(|(path, weakened)| show(path, weakened).1).collect();
        if !unsure.is_empty() {
            let unsure = list(&unsure, LIST_BUDGET);
            self.for_person
                .push(format!("editgate: some changes are too large to compare:\n{unsure}"));
        }
        for (path, weakened) in tree.weakened.iter().filter(|(_, it)| !it.is_unsure) {
            let (path, line) = show(path, weakened);
            // Numbered rather than placed, since lines move.
            let mut keys = (1..).map(|number| format!("{path} {} {number}", weakened.what));
            let key = keys.find(|key| !self.seen.contains(key)).unwrap_or_default();
            if blocks.count > 0 && !blocks.seen.contains(&key) {
                since_block.push(line.clone());
            }
            self.seen.insert(key);
            all.push(line);
        }
        // A test that was wrong is rightly changed, so these are for the person to judge.
        let eased = tree.eased.iter().filter(|(_, it)| !it.is_unsure);
        all.extend(eased.map(|(path, weakened)| show(path, weakened).1));
        if !all.is_empty() {
            let who =
                if tree.depth == Depth::Inherited { "another conversation" } else { "this turn" };
            let all = list(&all, 2 * LIST_BUDGET);
            self.for_person.push(format!("editgate: {who} loosened checks:\n{all}"));
        }
        if !since_block.is_empty() {
            self.faults.push("checks were loosened after the last block".to_owned());
            self.details.push(format!(
                "Undo these, or tell the user why each is right:\n{}",
                list(&since_block, LIST_BUDGET)
            ));
        }
    }

    fn add_problems(&mut self, session: &Session, tree: &CheckedTree) {
        let (serious, mild): (Vec<_>, Vec<_>) =
            tree.report.all_problems().partition(|problem| problem.kind == ProblemKind::Blocking);
        for problem in serious {
            self.faults.push("the configuration cannot be read".to_owned());
            self.details.push(plain(&problem.message).into_owned());
        }
        let (gaps, advice): (Vec<_>, Vec<_>) =
            mild.into_iter().partition(|it| it.kind == ProblemKind::Gap);
        let gaps: Vec<_> = gaps
            .iter()
            .map(|problem| format!("editgate: not checked: {}", plain(&problem.message)))
            .collect();
        let mut told = Reply::default();
        session.tell_once(&mut told, advice);
        self.for_person.extend(told.for_person);
        self.for_person.extend((!gaps.is_empty()).then(|| list(&gaps, 2 * LIST_BUDGET)));

        let unwritten = names(&tree.report.files, &session.project.root, false);
        if !unwritten.is_empty() && session.conversation.first_time(&unwritten) != Some(false) {
            self.for_person.push(format!("editgate: not formatted, and left alone in case it is not only the agent's work: {unwritten}. `editgate fix` formats it."));
        }
    }
}

/// The share of each failing gate's output.
fn output_budget<'a>(reports: impl IntoIterator<Item = &'a Report>) -> usize {
    let failing = reports.into_iter().flat_map(Report::gates).filter(|gate| gate.blocks());
    (OUTPUT_BUDGET / failing.count().max(1)).max(LEAST_OUTPUT)
}

/// The files whose fix was written, or those whose fix was not allowed.
fn names(files: &[FileReport], root: &Path, written: bool) -> String {
    let fixed =
        files.iter().filter(|file| file.fix.as_ref().is_some_and(|fix| fix.written == written));
    let fixed = fixed.filter(|file| written || file.problems.is_empty());
    in_a_row(fixed.map(|file| relative(&file.path, root)))
}
