//! Finds the tools that a repository uses for a file. All it knows of a tool is catalogue data.

mod arguments;
mod candidate;
mod claims;
pub mod dependencies;
mod equip;
mod excludes;
pub mod hook_cache;
pub mod hooks;
mod own_command;
mod python_regex;
mod reach;
mod rivals;
mod syntax;
mod tasks;

use std::sync::Arc;

pub use arguments::usable as usable_options;
pub use candidate::Candidate;
pub use claims::own_commands;
use claims::{Claim, Standing, Strength};
pub use equip::each_way;
pub use own_command::OwnCommand;
use reach::Reach;
pub use rivals::Detected;

use super::file_plan::LeftOut;
use super::tool::Tool;
use crate::base::model::Problem;
use crate::project::catalog::{self, BuiltInTool, TOOLS};
use crate::project::catalog::{Role, ToolSpec};
use crate::project::folder::Unreadable;

/// How the configuration comes to list a tool for a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    ForTheLanguage,
    /// By a pattern or an extension that the person wrote, who therefore means this very file.
    ForThesePaths,
}

/// Nothing runs while a file with evidence is broken, since the other files could suggest the
/// wrong tool.
pub fn tools_for(candidate: &Candidate) -> Detected {
    choose(candidate).unwrap_or_else(|unreadable| {
        let file = candidate.project.show(&unreadable.path);
        let message = format!(
            "No {} tool ran, because {file} cannot be read: {}. They run again once it is mended.",
            candidate.language, unreadable.cause
        );
        let problems = vec![Problem::new(format!("unreadable {file}"), message)];
        Detected { problems, ..Detected::default() }
    })
}

/// A tool that the configuration lists. It still gets the project's options and exclusions.
pub fn listed(
    candidate: &Candidate,
    listing: Listing,
    name: &str,
    spec: Arc<ToolSpec>,
    evidence: String,
) -> Result<Tool, LeftOut> {
    unless_other_kind(candidate, name, &spec)?;
    let (entry, is_general) = (catalog::tool(name), listing == Listing::ForTheLanguage);
    if let Some(entry) = entry.filter(|_| is_general) {
        syntax::unless_template(candidate, entry)?;
    }
    // Code that the project has never type-checked is full of errors that nobody asked about.
    let keeps_to_reach = is_general && spec.evidence.checks_types && spec.args.is_empty();
    let claim = match entry.and_then(|tool| claims::by_run(candidate, tool).ok()?) {
        Some((claim, Reach::Covers)) => Some(claim),
        Some((claim, Reach::Excludes)) => return Err(LeftOut::new(name, claim.evidence)),
        Some((claim, Reach::OtherFiles)) if !is_claimed(candidate, claim.tool) => {
            if keeps_to_reach {
                return Err(LeftOut::new(name, claim.evidence));
            }
            // The rules are the project's, though it does not run the tool on this file.
            let is_above = |run: &OwnCommand| candidate.file.starts_with(&run.dir);
            Some(claim).filter(|claim| claim.run.as_ref().is_some_and(is_above))
        }
        _ => None,
    };
    // The tool itself reports a configuration that it cannot read.
    let run = claim.as_ref().and_then(|claim| claim.run.as_ref());
    match excludes::reason(candidate, &spec.excludes, run) {
        Ok(Some(reason)) => Err(LeftOut::new(name, reason)),
        _ => Ok(equip::tool(candidate, name, spec, evidence, claim.as_ref())),
    }
}

fn is_claimed(candidate: &Candidate, tool: &'static BuiltInTool) -> bool {
    matches!(claims::standing(candidate, tool), Ok(Standing::Claimed(_)))
}

fn unless_other_kind(candidate: &Candidate, name: &str, spec: &ToolSpec) -> Result<(), LeftOut> {
    let refusal = || LeftOut::new(name, "it is not for this kind of file".to_owned());
    spec.takes(candidate.file).then_some(()).ok_or_else(refusal)
}

fn choose(candidate: &Candidate) -> Result<Detected, Unreadable> {
    let mut found = Detected::default();
    let (mut claims, mut in_use) = (Vec::new(), Vec::new());
    let mut is_kept_from_formatter = false;
    let reads =
        |tool: &&BuiltInTool| tool.reads_any_text || tool.languages.contains(&candidate.language);
    for tool in TOOLS.iter().filter(reads) {
        match claims::standing(candidate, tool)? {
            Standing::Unused => {}
            Standing::Claimed(claim) => {
                let Some(spec) = candidate.config.tool(tool.name) else { continue };
                let can_read = unless_other_kind(candidate, tool.name, &spec)
                    .and_then(|()| syntax::unless_without_plugin(candidate, tool))
                    .and_then(|()| syntax::unless_template(candidate, tool));
                match can_read {
                    Ok(()) => claims.push(claim),
                    Err(left_out) => found.left_out.push(left_out),
                }
            }
            Standing::Withheld { claim, reach } => {
                // For a tool of many languages, a filter mostly chooses languages and not paths.
                let by_path = reach == Reach::Excludes
                    || reach == Reach::OtherFiles && tool.languages.len() == 1;
                is_kept_from_formatter |= tool.role == Role::Formatter && by_path;
                found.left_out.push(LeftOut::new(tool.name, claim.evidence.clone()));
                in_use.extend((by_path && claim.run.is_some()).then_some(claim));
            }
        }
    }
    in_use.extend(claims.iter().filter(|claim| claim.run.is_some()).cloned());
    rivals::drop_replaced(candidate, &in_use, &mut claims, &mut found);
    rivals::keep_stand_ins(candidate, &mut claims, &mut found);

    let is_formatter = |claim: &mut Claim| claim.tool.role == Role::Formatter;
    let mut formatters: Vec<Claim> = claims.extract_if(.., is_formatter).collect();
    if is_kept_from_formatter {
        // No other may format what the project keeps from its formatter.
        formatters.retain(|claim| claim.strength > Strength::Indirect);
    }
    if let Some(formatter) = rivals::one_formatter(candidate, formatters, &mut found) {
        // The entry that is named after a program does all of that program's jobs.
        claims.retain(|claim| claim.tool.program != formatter.tool.name);
        claims.push(formatter);
    }
    rivals::keep_configured_forms(candidate, &mut claims);
    rivals::keep_nearest_linters(&mut claims, &mut found);
    claims.sort_by_key(|claim| {
        let stage = match claim.tool.role {
            Role::Linter => 0,
            Role::Rewriter | Role::Any => 1,
            Role::Formatter => 2,
            Role::Checker => 3,
        };
        (stage, claim.hook.as_ref().map_or(usize::MAX, |hook| hook.position))
    });

    for claim in claims {
        let (name, evidence) = (claim.tool.name, claim.evidence.clone());
        let Some(spec) = candidate.config.tool(name) else { continue };
        match excludes::reason(candidate, &spec.excludes, claim.run.as_ref())? {
            Some(reason) => found.left_out.push(LeftOut::new(name, reason)),
            None => found.tools.push(equip::tool(candidate, name, spec, evidence, Some(&claim))),
        }
    }
    Ok(found)
}
