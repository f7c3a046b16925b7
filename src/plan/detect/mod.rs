//! Finds the tools that a repository uses for a file. All it knows of a tool is catalogue data.

mod arguments;
mod claims;
pub(super) mod dependencies;
pub(super) mod document;
mod excludes;
pub(super) mod folder;
mod hook_cache;
pub(super) mod hooks;
mod python_regex;

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use claims::{Claim, Standing, Strength};
use folder::{Folder, Unreadable};
use hooks::{Hook, Reach};

use super::{LeftOut, Project, Tool};
use crate::catalog::evidence::{SIGNS, Signs};
use crate::catalog::{Role, ToolSpec};
use crate::config::Config;
use crate::model::Trouble;

/// The file that tools are being chosen for.
pub struct Subject<'a> {
    project: &'a Project,
    config: &'a Config,
    file: &'a Path,
    language: &'a str,
    folders: Vec<Arc<Folder>>,
}

#[derive(Default)]
pub struct Detected {
    /// Linters, rewriters, the formatter, then checkers.
    pub tools: Vec<Tool>,
    pub left_out: Vec<LeftOut>,
    pub troubles: Vec<Trouble>,
}

impl<'a> Subject<'a> {
    pub fn new(
        project: &'a Project,
        config: &'a Config,
        file: &'a Path,
        language: &'a str,
    ) -> Self {
        Self { project, config, file, language, folders: Folder::above(file, &project.root) }
    }

    /// While a file that holds evidence is broken nothing runs, as the rest could point elsewhere.
    pub fn detect(&self) -> Detected {
        self.try_detect().unwrap_or_else(|unreadable| {
            let file = self.project.show(&unreadable.path);
            let message = format!(
                "No {} tool ran, because {file} cannot be read: {}. They run again once it is mended.",
                self.language, unreadable.cause
            );
            let troubles = vec![Trouble::new(format!("unreadable {file}"), message)];
            Detected { troubles, ..Detected::default() }
        })
    }

    /// A tool that the configuration lists. It still gets its hook's arguments and exclusions.
    pub fn listed(&self, name: &str, spec: ToolSpec, evidence: String) -> Result<Tool, LeftOut> {
        let hooked = Signs::of(name).and_then(|tool| claims::by_hook(self, tool).ok()?);
        let hook = match hooked {
            Some((claim, Reach::Excludes)) => return Err(LeftOut::new(name, claim.evidence)),
            Some((claim, Reach::Covers)) => claim.hook,
            _ => None,
        };
        // The tool itself reports a configuration that it cannot read.
        match excludes::reason(self, &spec.excludes) {
            Ok(Some(reason)) => Err(LeftOut::new(name, reason)),
            _ => Ok(self.equip(name, spec, evidence, hook.as_deref())),
        }
    }

    fn try_detect(&self) -> Result<Detected, Unreadable> {
        let mut found = Detected::default();
        let mut claims = Vec::new();
        let mut is_spoken_for = false;
        for tool in SIGNS.iter().filter(|tool| tool.languages.contains(&self.language)) {
            match claims::standing(self, tool)? {
                Standing::Unused => {}
                Standing::Claimed(claim) => claims.push(claim),
                Standing::Withheld { claim, reach } => {
                    // `files` on a tool of many languages mostly picks among those.
                    let by_path = reach == Reach::Excludes
                        || reach == Reach::OtherFiles && tool.languages.len() == 1;
                    is_spoken_for |= tool.role == Role::Formatter && by_path;
                    found.left_out.push(LeftOut::new(tool.name, claim.evidence));
                }
            }
        }
        let is_formatter = |claim: &mut Claim| claim.tool.role == Role::Formatter;
        let mut formatters: Vec<Claim> = claims.extract_if(.., is_formatter).collect();
        if is_spoken_for {
            // No stand-in may format what the project keeps from its formatter.
            formatters.retain(|claim| claim.strength > Strength::Indirect);
        }
        claims.extend(self.one_formatter(formatters, &mut found));
        keep_nearest_linters(&mut claims, &mut found);
        claims.sort_by_key(|claim| match claim.tool.role {
            Role::Linter => 0,
            Role::Rewriter | Role::Any => 1,
            Role::Formatter => 2,
            Role::Checker => 3,
        });

        for Claim { tool, evidence, hook, .. } in claims {
            let Some(spec) = self.config.tool(tool.name) else { continue };
            match excludes::reason(self, &spec.excludes)? {
                Some(reason) => found.left_out.push(LeftOut::new(tool.name, reason)),
                None => found.tools.push(self.equip(tool.name, spec, evidence, hook.as_deref())),
            }
        }
        Ok(found)
    }

    fn one_formatter(&self, mut claims: Vec<Claim>, found: &mut Detected) -> Option<Claim> {
        let hooked = claims.iter().filter(|claim| claim.strength == Strength::Run);
        let nearest_hook = hooked.map(|claim| claim.distance).min().unwrap_or(0);
        let rank = |claim: &Claim| {
            let distance = match claim.strength {
                Strength::Standard => usize::MAX,
                // A package's linter settings do not overrule the formatter that a hook runs on it.
                Strength::Indirect => claim.distance.max(nearest_hook),
                _ => claim.distance,
            };
            let is_specialist = claim.tool.languages.len() == 1;
            let replaces_standard = !claims::is_standard(claim.tool);
            (
                distance,
                Reverse((claim.strength, replaces_standard, is_specialist, claim.is_declared)),
            )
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
        let (rivals, language) = (rivals.join(" and "), self.language);
        let message = format!(
            "No {language} formatter ran: the choice is ambiguous, with equal evidence for {rivals}. \
             Choose one with `fix = [\"{}\"]` under [lang.{language}] in formatters.toml.",
            best.tool.name
        );
        found.troubles.push(Trouble::new(format!("ambiguous {rivals}"), message));
        None
    }

    fn equip(&self, name: &str, spec: ToolSpec, evidence: String, hook: Option<&Hook>) -> Tool {
        // A user who has written the tool's command or arguments has said all there is to say.
        let is_built_in = |signs: &&Signs| {
            spec.args.is_empty() && spec.command.0.first().is_some_and(|word| word == signs.program)
        };
        let hooked = hook.zip(Signs::of(name).filter(is_built_in));
        let mut tool = Tool::locate(self.project, self.config, self.file, name, spec, evidence);
        let Some((hook, signs)) = hooked else { return tool };

        tool.spec.args = arguments::usable(&hook.arguments(signs), &tool.spec);
        if tool.dir != hook.dir() {
            let anchor = |word| arguments::anchor(word, hook.dir());
            tool.spec.args = tool.spec.args.drain(..).map(anchor).collect();
        }
        if hook.installs(signs) && !tool.is_installed_in_project() {
            tool.prefer(hook_cache::bins(hook));
            tool.spec.install = format!(
                "pre-commit install-hooks (or prek install-hooks), or {}",
                tool.spec.install
            );
        }
        tool
    }

    /// Words for `name` or `name#key` in a folder.
    fn describe(&self, folder: &Folder, sign: &str) -> String {
        let show = |name| self.project.show(&folder.path.join(name));
        match sign.split_once('#') {
            Some((name, key)) => format!("{key} in {}", show(name)),
            None => show(sign),
        }
    }
}

/// A package that has a linter of its own does not inherit another, unless a hook runs that on it.
fn keep_nearest_linters(claims: &mut Vec<Claim>, found: &mut Detected) {
    let linters = claims.iter().filter(|claim| claim.tool.role == Role::Linter);
    let Some(nearest) = linters.min_by_key(|claim| claim.distance).cloned() else { return };
    let is_farther = |claim: &mut Claim| {
        claim.tool.role == Role::Linter
            && claim.distance > nearest.distance
            && claim.strength < Strength::Run
    };
    found.left_out.extend(claims.extract_if(.., is_farther).map(|claim| {
        LeftOut::new(
            claim.tool.name,
            format!("{} is nearer than {}", nearest.evidence, claim.evidence),
        )
    }));
}
