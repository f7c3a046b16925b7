//! Gathers the facts for a decision, counts the block, and puts the result into words.

use super::check_tree::{CheckedTree, Depth};
use super::decide::{Decision, Exhausted, StopFacts, decide};
use super::summary::Summary;
use super::waiting::Waiting;
use crate::base::model::text::count;
use crate::base::model::{Objection, Reply, Stop};
use crate::base::state::log;
use crate::base::state::work_tree::WorkTreeRecord;
use crate::base::sys::fs::digest;
use crate::git::tree::Snapshot;
use crate::hook::session::Session;
use crate::hook::{excuse, notify};
use crate::project::config::StopSettings;
use crate::session::blocks::Blocks;

const NOT_FINISHED: &str = "not finished";

/// The blocks since the person's last prompt.
pub fn blocks_so_far(session: &Session, stop: &Stop, subagent: Option<&String>) -> Blocks {
    let (blocks, prompt_id) = (session.conversation.blocks(subagent), &session.request.prompt_id);
    // Where prompts are not wired, a Stop that follows no block is the sign of a new one.
    let is_same_turn = stop.follows_block
        || *prompt_id == blocks.prompt_id
            && (prompt_id.is_some() || session.conversation.turn().began.is_some());
    if is_same_turn { blocks } else { Blocks { prompt_id: prompt_id.clone(), ..Blocks::default() } }
}

/// Stands for the content of all the conversation's work trees.
pub fn state_of(
    trees: &[CheckedTree],
    snapshot: impl Fn(&CheckedTree) -> &Option<Snapshot>,
) -> String {
    let own = trees.iter().filter(|tree| tree.depth != Depth::Inherited);
    let last_install = |tree: &CheckedTree| WorkTreeRecord::read(&tree.report.root).last_install;
    digest(own.map(|tree| format!("{:?} {:?}", snapshot(tree), last_install(tree))))
}

/// A decision, with its block counted.
pub struct StopAnswer<'a> {
    session: &'a Session<'a>,
    pub decision: Decision,
    settings: StopSettings,
    is_for_subagent: bool,
    /// Why a block that was due could not be counted, and so was not given.
    uncounted: Option<std::io::Error>,
}

impl<'a> StopAnswer<'a> {
    pub fn new(
        session: &'a Session<'a>,
        stop: &Stop,
        subagent: Option<&String>,
        trees: &[CheckedTree],
        summary: &Summary,
        blocks: Blocks,
    ) -> Self {
        let Session { conversation, project, .. } = session;
        let at_home = trees.iter().find(|tree| tree.report.root == project.root).or(trees.first());
        let as_written =
            || project.config_for(&project.root).map(|it| it.stop.clone()).unwrap_or_default();
        let settings = at_home.map_or_else(as_written, |tree| tree.pending.settings.clone());
        let facts = StopFacts {
            has_faults: !summary.faults.is_empty(),
            is_unfinished: trees.iter().any(|tree| tree.is_released),
            is_excused: conversation.turn().excuse.is_some_and(|excuse| excuse.is_granted),
            tree_before: state_of(trees, |tree| &tree.pending.owed.now),
            tree_after: state_of(trees, |tree| &tree.after),
            calls: conversation.journal().len(),
            cap: stop.block_cap,
        };
        let (mut decision, mut blocks) = decide(&facts, blocks, &settings);
        let save = |blocks| conversation.update(|record| *record.blocks_of(subagent) = blocks);
        let mut uncounted = None;
        if let Decision::Block { .. } = decision {
            blocks.headline = summary.headline(NOT_FINISHED);
            blocks.seen.extend(summary.seen.iter().cloned());
            uncounted = save(blocks.clone()).err().filter(|_| stop.follows_block);
            if uncounted.is_some() {
                decision = Decision::GiveWay(Exhausted::Blocks(blocks.count));
            }
        } else if !std::mem::take(&mut blocks.headline).is_empty() {
            let _ = save(blocks);
        }
        Self { session, decision, settings, is_for_subagent: subagent.is_some(), uncounted }
    }

    /// Puts the decision into words, and into the log.
    pub fn reply(&self, summary: Summary, waiting: &Waiting) -> Reply {
        let (session, faults) = (self.session, summary.faults.join("; "));
        let mut reply = Reply { for_person: summary.for_person.clone(), ..Reply::default() };
        let outcome = match self.decision {
            Decision::Pass => "pass",
            Decision::Release => "released",
            Decision::Block { is_clients_last } => {
                let offer = excuse::offer(session, self.settings.excuses, "finish")
                    .filter(|_| !self.is_for_subagent);
                reply.objection = Some(Objection::Block(summary.reason(NOT_FINISHED, offer)));
                if is_clients_last {
                    reply.for_person.push(format!("editgate: this is the last block that the client honours, so the turn may end although {faults}."));
                }
                "block"
            }
            Decision::Excused => {
                let reason =
                    session.conversation.turn().excuse.map(|it| it.reason).unwrap_or_default();
                reply.for_person.push(format!(
                    "editgate: the agent was excused, and {faults}{}. Its reason: {reason}",
                    summary.failing_tests()
                ));
                "excused"
            }
            Decision::GiveWay(exhausted) => {
                let because = match (&self.uncounted, exhausted) {
                    (Some(error), _) => {
                        format!("because it cannot count blocks (its state folder: {error})")
                    }
                    (_, Exhausted::Blocks(blocks)) => {
                        format!("after {}", count(blocks as usize, "block"))
                    }
                    (_, Exhausted::IdleBlocks(blocks)) => {
                        format!("after {} with no change", count(blocks as usize, "block"))
                    }
                };
                let message = format!(
                    "editgate let the agent stop {because}, but the checks still fail: {faults}."
                );
                reply.terminal_sequence = notify::tell(session, &message).terminal_sequence;
                reply.for_person.push(format!("{message} Run `editgate check` to see why."));
                "gave-way"
            }
        };
        reply.for_person.extend(summary.rewrites().filter(|_| reply.objection.is_none()));
        log::record(&log::Entry {
            kind: log::Kind::Stop,
            root: &session.project.root,
            name: &format!("{:?}", session.request.agent).to_lowercase(),
            subject: &faults,
            outcome,
            elapsed: Some(waiting.began.elapsed()),
        });
        reply
    }
}
