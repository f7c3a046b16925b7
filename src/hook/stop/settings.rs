//! Holds a turn to the `formatters.toml` files that it began with.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::judge::Judge;
use crate::config::{self, Config};
use crate::engine;
use crate::model::Trouble;
use crate::state::edited::Origin;
use crate::state::journal::Act;
use crate::sys::fs;
use crate::tree::{Changes, Snapshot, gates};

/// Pins each configuration that the turn changed to its earlier text. Returns the folders that had
/// one, and what the person should hear.
pub fn pin_to_start(
    judge: &Judge,
    now: &Snapshot,
) -> anyhow::Result<(BTreeSet<PathBuf>, Vec<Trouble>)> {
    let (project, mut troubles) = (judge.project, Vec::new());
    let earlier = texts_at_start(judge, now)?;
    for (dir, before) in &earlier {
        let file = dir.join(config::FILE_NAME);
        let text = fs::read_text(&file).ok();
        if text == *before {
            continue;
        }
        // The next turn would start with it, so a file that the turn broke is the turn's to mend.
        if let Some(Err(problem)) = Config::load(dir) {
            troubles.push(engine::unreadable(project, &problem));
        }
        // If the earlier text was the broken one, there is nothing to hold the turn to.
        if let Ok(config) = before.as_ref().map(|before| Config::parse(dir, before)).transpose() {
            project.pin_config(dir, config);
            let message = format!(
                "{} changed in this turn. The change applies from your next prompt.",
                project.show(&file)
            );
            troubles.push(Trouble::new(format!("{message} {}", fs::digest(&text)), message));
        }
    }
    Ok((earlier.into_keys().collect(), troubles))
}

fn texts_at_start(
    judge: &Judge,
    now: &Snapshot,
) -> anyhow::Result<BTreeMap<PathBuf, Option<String>>> {
    let root = &judge.project.root;
    let mut texts = BTreeMap::new();
    let tidy = |text: String| fs::decode(text.as_bytes());
    for entry in judge.journal {
        if let Act::Edit { root: tree, path } = &entry.act
            && tree == root
            && path.ends_with(config::FILE_NAME)
            && let Some((dir, record)) = path.parent().zip(judge.session.conversation.edited(path))
        {
            let text = match record.origin {
                Origin::New => None,
                Origin::Text(text) => Some(text),
                Origin::Snapshot(path) => {
                    Snapshot::of_commit(now.head.clone()).text(root, &path, judge.session.deadline)
                }
            };
            texts.insert(dir.to_owned(), text.map(tidy));
        }
    }
    if let Some(start) = judge.start {
        let at_prompt = start.prompt.as_ref().unwrap_or(&start.base).clone();
        let changes = Changes::between(root, at_prompt, now, judge.session.deadline)?;
        // The root's is always among those that were read at the prompt.
        for dir in gates::config_dirs(root, &changes.paths).into_iter().filter(|dir| dir != root) {
            let file = dir.strip_prefix(root)?.join(config::FILE_NAME);
            texts.insert(dir, changes.text_before(&file).map(tidy));
        }
        texts.extend(start.configs.clone());
    }
    Ok(texts)
}
