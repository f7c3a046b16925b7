//! Sorts what Stop found into what blocks the agent and what only the person needs to hear.

use std::collections::BTreeSet;
use std::path::Path;

use super::judge::Judged;
use crate::engine::findings;
use crate::hook::Session;
use crate::model::text::{clip, count, head, list, one_line, plain};
use crate::model::{AGENT_TEXT_LIMIT, FileReport, GateOutcome, Reply, Status, Trouble};
use crate::report::{failure, finding_line};
use crate::state::blocks::{Blocks, Failing};
use crate::sys::fs::{digest, relative};
use crate::tree::Snapshot;

/// A client shows the reason twice, so these add up to about 3,000 bytes.
const OUTPUT_BUDGET: usize = 2_500;
const LEAST_OUTPUT: usize = 600;
const LIST_BUDGET: usize = 1_200;

#[derive(Default)]
pub struct Case {
    /// Why the agent may not finish, in a few words each.
    pub faults: Vec<String>,
    details: Vec<String>,
    pub for_person: Vec<String>,
    pub failing: Failing,
    /// The loosened checks.
    pub seen: BTreeSet<String>,
    /// All work trees as the agent left them, and as this Stop does.
    pub tree_before: String,
    pub tree_after: String,
    /// The length of the journal.
    pub calls: usize,
}

impl Case {
    pub fn of(session: &Session, trees: &mut [Judged], blocks: &Blocks, calls: usize) -> Self {
        let state = |snapshot: fn(&Judged) -> &Snapshot| {
            digest(trees.iter().map(|tree| format!("{:?}", snapshot(tree))))
        };
        let mut case = Self {
            tree_before: state(|tree| &tree.before),
            tree_after: state(|tree| &tree.after),
            calls,
            ..Self::default()
        };
        let gates = trees.iter().flat_map(|tree| &tree.report.gates);
        let budget = (OUTPUT_BUDGET
            / gates.filter(|gate| gate.outcome.status() != Status::Good).count().max(1))
        .max(LEAST_OUTPUT);
        for tree in trees {
            case.add_gates(session, tree, budget);
            case.add_findings(session, tree);
            case.add_weakened(session, tree, blocks);
            case.add_troubles(session, tree);
        }
        case
    }

    pub fn unchecked(trouble: &Trouble, calls: usize) -> Self {
        Self {
            faults: vec![trouble.message.trim_end_matches('.').replacen("The", "the", 1)],
            calls,
            ..Self::default()
        }
    }

    pub fn headline(&self) -> String {
        format!(
            "editgate: not finished, because {}.",
            clip(&one_line(&self.faults.join("; ")), 600)
        )
    }

    pub fn reason(&self) -> String {
        // Each part gets its share, so that no gate's flood pushes another's failure out.
        let room = AGENT_TEXT_LIMIT - 1_000;
        let is_crowded = self.details.iter().map(|part| part.len() + 2).sum::<usize>() > room;
        let share = if is_crowded { (room / self.details.len()).saturating_sub(2) } else { room };
        let parts = self.details.iter().map(|part| head(part, share).into_owned());
        [self.headline()].into_iter().chain(parts).collect::<Vec<_>>().join("\n\n")
    }

    fn add_gates(&mut self, session: &Session, tree: &Judged, budget: usize) {
        for gate in &tree.report.gates {
            self.for_person
                .extend(failure::caveat(gate).map(|caveat| format!("editgate: {caveat}")));
            let Some(detail) = failure::describe(gate, &session.project.root, budget) else {
                continue;
            };
            let what = match gate.outcome {
                GateOutcome::TimedOut { .. } => "timed out",
                GateOutcome::NotRun { .. } => "could not run",
                _ => "fails",
            };
            self.faults.push(format!("gate {:?} {what}", gate.name));
            self.failing.entry(tree.report.root.clone()).or_default().insert(gate.key.clone());
            self.details.push(detail);
        }
        for name in &tree.still_red {
            self.for_person.push(format!("editgate: gate {name:?} failed when it last ran, and nothing in this turn called for it to run again."));
        }
    }

    fn add_findings(&mut self, session: &Session, tree: &mut Judged) {
        let root = &session.project.root;
        for file in tree.report.files.iter_mut().filter(|file| tree.unsure.contains(&file.path)) {
            // The agent may not have written these, so they do not hold it twice.
            let lines: Vec<_> = file.text.as_deref().unwrap_or_default().lines().collect();
            let identities: Vec<_> =
                file.findings.iter().map(|finding| findings::identity(finding, &lines)).collect();
            if session.conversation.first_time(&format!("{:?} {identities:?}", file.path))
                == Some(false)
            {
                file.findings.clear();
            }
        }
        let files = &tree.report.files;
        let found: Vec<_> = files
            .iter()
            .flat_map(|file| &file.findings)
            .map(|finding| finding_line(finding, root))
            .collect();
        if !found.is_empty() {
            self.faults.push(format!(
                "{} left",
                count(found.len(), "new finding") + if found.len() == 1 { " is" } else { " are" }
            ));
            self.details.push(list(
                &found,
                if tree.report.gates.is_empty() { 2 * LIST_BUDGET } else { LIST_BUDGET },
            ));
        }
        let written = names(files, root, true);
        if !written.is_empty() && !self.faults.is_empty() {
            self.details.push(format!(
                "Fixers have just changed {written}; read again before editing there."
            ));
        }
    }

    fn add_weakened(&mut self, session: &Session, tree: &Judged, blocks: &Blocks) {
        let (mut all, mut since_block) = (Vec::new(), Vec::new());
        for (path, weakened) in &tree.weakened {
            let path = relative(&tree.report.root.join(path), &session.project.root);
            let place =
                if weakened.line > 0 { format!("{path}:{}", weakened.line) } else { path.clone() };
            let line = one_line(&format!("{place} {}", weakened.what));
            // Numbered rather than placed, since lines move.
            let mut keys = (1..).map(|number| format!("{path} {} {number}", weakened.what));
            let key = keys.find(|key| !self.seen.contains(key)).unwrap_or_default();
            if blocks.count > 0 && !blocks.seen.contains(&key) {
                since_block.push(line.clone());
            }
            self.seen.insert(key);
            all.push(line);
        }
        if !all.is_empty() {
            self.for_person.push(format!(
                "editgate: this turn loosened checks:\n{}",
                list(&all, 2 * LIST_BUDGET)
            ));
        }
        if !since_block.is_empty() {
            self.faults.push("checks were loosened after the last block".to_owned());
            self.details.push(format!(
                "Undo these, or tell the user why each is right:\n{}",
                list(&since_block, LIST_BUDGET)
            ));
        }
    }

    fn add_troubles(&mut self, session: &Session, tree: &Judged) {
        let (serious, mild): (Vec<_>, Vec<_>) =
            tree.report.all_troubles().partition(|trouble| trouble.concerns_agent);
        for trouble in serious {
            self.faults.push("the configuration cannot be read".to_owned());
            self.details.push(plain(&trouble.message).into_owned());
        }
        // A gap in this verdict is named every time; advice about the set-up only once.
        let is_gap = |trouble: &&Trouble| {
            tree.report.files.iter().any(|file| file.troubles.contains(trouble))
        };
        let (gaps, advice): (Vec<_>, Vec<_>) = mild.into_iter().partition(is_gap);
        let gaps: Vec<_> = gaps
            .iter()
            .map(|trouble| format!("editgate: not checked: {}", plain(&trouble.message)))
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

/// The files whose fix was written, or those whose fix was not allowed.
fn names(files: &[FileReport], root: &Path, written: bool) -> String {
    let fixed =
        files.iter().filter(|file| file.fix.as_ref().is_some_and(|fix| fix.written == written));
    let fixed = fixed.filter(|file| written || file.troubles.is_empty());
    let names: Vec<_> = fixed.map(|file| one_line(&relative(&file.path, root))).collect();
    list(&names, 300).replace('\n', ", ")
}
