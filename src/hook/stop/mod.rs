//! At Stop: judges every work tree that the conversation changed, then blocks or lets go.

mod judge;
mod limits;
mod reason;
mod settings;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use judge::{Judge, Judged};
use limits::Decision;
use reason::Case;

use super::{Session, notify};
use crate::config::StopSettings;
use crate::model::{Reply, Stop, Trouble, Verdict};
use crate::state::blocks::Blocks;
use crate::state::journal::{Act, Entry};
use crate::state::{self, log};
use crate::tree::turn::Turn;

/// With `subagent`, only that agent's files are checked, and no gate runs.
pub fn answer(session: &Session, stop: &Stop, subagent: Option<&String>) -> Result<Reply> {
    let Session { conversation, .. } = session;
    let started = Instant::now();
    if stop.planning || stop.agents_running && subagent.is_none() {
        return Ok(Reply::default());
    }
    let mut turn = Turn::load(conversation);
    let mut journal = conversation.journal();
    let calls = journal.len();
    journal.retain(|entry| subagent.is_none() || entry.subagent.as_ref() == subagent);
    let blocks = limits::blocks_so_far(session, stop, subagent);

    let mut trees: Vec<Judged> = Vec::new();
    for root in work_trees(session, &turn, &journal, subagent.is_some()) {
        // A work tree may have been removed since, or its folder reused for something else.
        let Some(project) = session.project.work_tree_of(&root).filter(|tree| tree.root == root)
        else {
            continue;
        };
        let start = turn.starts.get(&root);
        trees.push(
            Judge {
                session,
                project: &project,
                start,
                journal: &journal,
                blocks: &blocks,
                files_only: subagent.is_some(),
            }
            .run()?,
        );
    }
    let at_home =
        trees.iter().find(|tree| tree.report.root == session.project.root).or(trees.first());
    let settings = at_home.map(|tree| tree.settings.clone()).unwrap_or_default();
    let case = Case::of(session, &mut trees, &blocks, calls);
    let reply = decide(session, stop, subagent, &settings, blocks, case, started);

    if reply.verdict.is_none() && subagent.is_none() {
        conversation.close_journal();
        turn.settle(trees.into_iter().map(|tree| (tree.report.root, tree.after)));
        turn.save(conversation);
        state::prune::now_and_then();
    }
    Ok(reply)
}

/// The answer when the checks themselves broke down. It blocks, within the same limits.
pub fn unchecked(
    session: &Session,
    stop: &Stop,
    subagent: Option<&String>,
    trouble: Trouble,
) -> Reply {
    let config = session.project.config_for(&session.project.root);
    let settings = config.map(|config| config.stop.clone()).unwrap_or_default();
    let case = Case::unchecked(&trouble, session.conversation.journal().len());
    decide(
        session,
        stop,
        subagent,
        &settings,
        limits::blocks_so_far(session, stop, subagent),
        case,
        Instant::now(),
    )
}

fn work_trees(
    session: &Session,
    turn: &Turn,
    journal: &[Entry],
    only_written: bool,
) -> BTreeSet<PathBuf> {
    let written = journal.iter().flat_map(|entry| match &entry.act {
        Act::Edit { root, .. } => std::slice::from_ref(root),
        Act::ShellEnd { roots, .. } => roots,
        Act::ShellStart { .. } => &[],
    });
    let visited = turn.starts.keys().chain([&session.project.root]).filter(|_| !only_written);
    written.chain(visited).cloned().collect()
}

fn decide(
    session: &Session,
    stop: &Stop,
    subagent: Option<&String>,
    settings: &StopSettings,
    blocks: Blocks,
    case: Case,
    started: Instant,
) -> Reply {
    let mut reply = Reply { for_person: case.for_person.clone(), ..Reply::default() };
    let faults = case.faults.join("; ");
    let outcome = match limits::decide(session, stop, subagent, settings, blocks, &case) {
        Decision::Pass => "pass",
        Decision::Block { is_clients_last } => {
            reply.verdict = Some(Verdict::Block(case.reason()));
            if is_clients_last {
                reply.for_person.push(format!("editgate: this is the last block that the client honours, so the turn may end although {faults}."));
            }
            "block"
        }
        Decision::GiveWay { because } => {
            let message = format!(
                "editgate let the agent stop {because}, but the checks still fail: {faults}."
            );
            reply.terminal_sequence = notify::tell(session, &message).terminal_sequence;
            reply.for_person.push(format!("{message} Run `editgate check` to see why."));
            "gave-way"
        }
    };
    log::record(&log::Entry {
        kind: log::Kind::Stop,
        root: &session.project.root,
        name: &format!("{:?}", session.request.agent).to_lowercase(),
        subject: &faults,
        outcome,
        elapsed: Some(started.elapsed()),
    });
    reply
}
