//! Settles between tools that the project shows signs of, and that do the same job.

use std::cmp::Reverse;
use std::sync::Arc;

use super::candidate::Candidate;
use super::claims::{self, Claim, Strength};
use super::dependencies;
use crate::base::model::Problem;
use crate::project::catalog::{BuiltInTool, Role};
use crate::project::folder::Folder;
use crate::tools::file_plan::LeftOut;
use crate::tools::tool::Tool;

#[derive(Default)]
pub struct Detected {
    /// Linters, rewriters, the formatter, then checkers.
    pub tools: Vec<Tool>,
    pub left_out: Vec<LeftOut>,
    pub problems: Vec<Problem>,
}

/// Settings and dependencies stay behind when a project moves to another linter or type checker,
/// and some are only there for an editor. `in_use` are the tools that a hook or task runs.
pub fn drop_replaced(
    candidate: &Candidate,
    in_use: &[Claim],
    claims: &mut Vec<Claim>,
    found: &mut Detected,
) {
    let checks_types = |claim: &Claim| claim.tool.evidence().checks_types;
    // Frameworks run a package's ESLint under names of their own, such as `next lint`.
    let is_in_package = |tool: &BuiltInTool| {
        let declares = |folder: &Arc<Folder>| {
            dependencies::npm(folder).is_ok_and(|all| all.contains_key(tool.program))
        };
        candidate.folders.iter().any(declares)
    };
    let successor = |claim: &Claim| {
        let is_only_written = claim.run.is_none() && claim.strength > Strength::Standard;
        let does_its_job = |other: &&Claim| match claim.tool.role {
            _ if other.tool.program == claim.tool.program || other.distance > claim.distance => {
                false
            }
            _ if checks_types(claim) => checks_types(other),
            Role::Formatter => false,
            _ => other.tool.role == Role::Linter && !is_in_package(claim.tool),
        };
        in_use.iter().filter(|_| is_only_written).find(does_its_job)
    };
    claims.retain(|claim| {
        let Some(other) = successor(claim) else { return true };
        let reason = format!(
            "there is {}, but no hook or task runs it, and the project runs {} instead",
            claim.evidence, other.tool.name
        );
        found.left_out.push(LeftOut::new(claim.tool.name, reason));
        false
    });
}

/// A tool that does the work of others replaces them, unless it is missing and one of them is not.
pub fn keep_stand_ins(candidate: &Candidate, claims: &mut Vec<Claim>, found: &mut Detected) {
    let is_installed = |claim: &Claim| {
        candidate.config.tool(claim.tool.name).is_some_and(|spec| {
            let Candidate { project, config, file, .. } = candidate;
            Tool::locate(project, config, file, claim.tool.name, spec, String::new())
                .program
                .is_some()
        })
    };
    let stands_in = |claim: &&Claim| !claim.tool.evidence().stands_for.is_empty();
    let stand_ins: Vec<Claim> = claims.iter().filter(stands_in).cloned().collect();
    for stand_in in stand_ins {
        let evidence = stand_in.tool.evidence();
        // Two type checkers find different errors, so one that the project runs is never swapped.
        let is_replaced = |claim: &Claim| {
            evidence.stands_for.iter().any(|name| name == claim.tool.name)
                && !(claim.tool.role == Role::Checker && claim.run.is_some())
        };
        let can_serve = |claim: &&Claim| {
            is_replaced(claim) && claim.strength > Strength::Standard && is_installed(claim)
        };
        let name = stand_in.tool.name;
        match claims.iter().find(can_serve) {
            Some(other) if !evidence.checks_types && !is_installed(&stand_in) => {
                let reason = format!("it is not installed, and {} does its work", other.tool.name);
                found.left_out.push(LeftOut::new(name, reason));
                claims.retain(|claim| claim.tool.name != name);
            }
            _ => found.left_out.extend(claims.extract_if(.., |it| is_replaced(it)).map(|claim| {
                let reason = format!("{name} does its work ({})", stand_in.evidence);
                LeftOut::new(claim.tool.name, reason)
            })),
        }
    }
}

/// Of two linters that are one program, as ESLint's two formats are, the one with settings stays.
pub fn keep_configured_forms(candidate: &Candidate, claims: &mut Vec<Claim>) {
    let rank = |tool: &BuiltInTool| {
        let has_settings = |folder: &Arc<Folder>| {
            tool.files.iter().chain(tool.sections).any(|it| folder.has_setting(it).unwrap_or(false))
        };
        let distance = candidate.folders.iter().position(has_settings).unwrap_or(usize::MAX);
        (distance, tool.name != tool.program)
    };
    let tools = claims.iter().map(|claim| claim.tool);
    let linters: Vec<_> = tools.filter(|tool| tool.role == Role::Linter).collect();
    claims.retain(|Claim { tool, .. }| {
        let is_rival =
            |other: &&&BuiltInTool| other.program == tool.program && other.name != tool.name;
        tool.role != Role::Linter
            || linters.iter().filter(is_rival).all(|other| rank(tool) <= rank(other))
    });
}

pub fn one_formatter(
    candidate: &Candidate,
    mut claims: Vec<Claim>,
    found: &mut Detected,
) -> Option<Claim> {
    let run = claims.iter().filter(|claim| claim.strength >= Strength::Task);
    let nearest_run = run.map(|claim| claim.distance).min().unwrap_or(0);
    let names: Vec<&str> = claims.iter().map(|claim| claim.tool.name).collect();
    let rank = |claim: &Claim| {
        let distance = match claim.strength {
            Strength::Standard => usize::MAX,
            // A package's linter settings do not overrule the formatter that is run on it.
            Strength::Indirect => claim.distance.max(nearest_run),
            _ => claim.distance,
        };
        let tool = claim.tool;
        let is_specialist = tool.languages.len() == 1;
        let is_whole = tool.name == tool.program || !names.contains(&tool.program);
        let merits = (!claims::is_standard(tool), is_specialist, claim.is_declared, is_whole);
        (distance, Reverse((claim.strength, merits)))
    };
    claims.sort_by_key(rank);
    let best = claims.first()?.clone();
    let (tied, beaten): (Vec<_>, Vec<_>) =
        claims.iter().partition(|claim| rank(claim) == rank(&best));
    for claim in beaten {
        let reason = format!("{} counts for less than {}", claim.evidence, best.evidence);
        found.left_out.push(LeftOut::new(claim.tool.name, reason));
    }
    if tied.len() == 1 {
        return Some(best);
    }
    let rivals: Vec<String> =
        tied.iter().map(|claim| format!("{} ({})", claim.tool.name, claim.evidence)).collect();
    let (rivals, language) = (rivals.join(" and "), candidate.language);
    let message = format!(
        "No {language} formatter ran: the choice is ambiguous, with equal evidence for {rivals}. \
         Choose one with `fix = [\"{}\"]` under [lang.{language}] in formatters.toml.",
        best.tool.name
    );
    found.problems.push(Problem::new(format!("ambiguous {rivals}"), message));
    None
}

/// A package that has a linter of its own does not inherit another, unless the project runs that on it.
pub fn keep_nearest_linters(claims: &mut Vec<Claim>, found: &mut Detected) {
    let linters = claims.iter().filter(|claim| claim.tool.lints());
    let Some(nearest) = linters.min_by_key(|claim| claim.distance).cloned() else { return };
    let is_farther = |claim: &mut Claim| {
        claim.tool.role == Role::Linter
            && claim.distance > nearest.distance
            && claim.strength < Strength::Task
    };
    found.left_out.extend(claims.extract_if(.., is_farther).map(|claim| {
        LeftOut::new(
            claim.tool.name,
            format!("{} is nearer than {}", nearest.evidence, claim.evidence),
        )
    }));
}
