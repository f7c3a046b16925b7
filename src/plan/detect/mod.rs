//! Finds the tools that a repository uses for a file. All it knows of a tool is catalogue data.

mod arguments;
mod claims;
pub(super) mod dependencies;

mod excludes;

mod hook_cache;
pub(super) mod hooks;
mod python_regex;
mod reach;
mod tasks;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use crate::plan::folder::{Chain, Folder, Unreadable};
use claims::{Claim, Run, Standing, Strength};
use reach::Reach;

use super::{LeftOut, Project, Tool};
// Until plan::propose imports it from its home.
pub(super) use super::folder;
use crate::catalog::evidence::{SIGNS, Signs};
use crate::catalog::{Role, Scope, ToolSpec};
use crate::config::Config;
pub(super) use crate::formats::document;
use crate::model::Trouble;

/// The file that tools are being chosen for.
pub struct Subject<'a> {
    project: &'a Project,
    config: &'a Config,
    file: &'a Path,
    language: &'a str,
    folders: Chain,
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

    /// A tool that the configuration lists. It still gets the project's options and exclusions.
    pub fn listed(
        &self,
        name: &str,
        spec: Arc<ToolSpec>,
        evidence: String,
    ) -> Result<Tool, LeftOut> {
        self.takes(name, &spec)?;
        let run = match Signs::of(name).and_then(|tool| claims::by_run(self, tool).ok()?) {
            Some((claim, Reach::Excludes)) => return Err(LeftOut::new(name, claim.evidence)),
            Some((claim, Reach::Covers)) => claim.run,
            _ => None,
        };
        // The tool itself reports a configuration that it cannot read.
        match excludes::reason(self, &spec.excludes) {
            Ok(Some(reason)) => Err(LeftOut::new(name, reason)),
            _ => Ok(self.equip(name, spec, evidence, run)),
        }
    }

    fn takes(&self, name: &str, spec: &ToolSpec) -> Result<(), LeftOut> {
        let refusal = || LeftOut::new(name, "it is not for this kind of file".to_owned());
        spec.takes(self.file).then_some(()).ok_or_else(refusal)
    }

    fn try_detect(&self) -> Result<Detected, Unreadable> {
        let mut found = Detected::default();
        let (mut claims, mut specs) = (Vec::new(), BTreeMap::new());
        let mut is_spoken_for = false;
        for tool in SIGNS.iter().filter(|tool| tool.languages.contains(&self.language)) {
            match claims::standing(self, tool)? {
                Standing::Unused => {}
                Standing::Claimed(claim) => {
                    let Some(spec) = self.config.tool(tool.name) else { continue };
                    match self.takes(tool.name, &spec) {
                        Ok(()) => claims.push(claim),
                        Err(left_out) => found.left_out.push(left_out),
                    }
                    specs.insert(tool.name, spec);
                }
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
        if let Some(formatter) = self.one_formatter(formatters, &mut found) {
            // The entry that is named after a program does all of that program's jobs.
            claims.retain(|claim| claim.tool.program != formatter.tool.name);
            claims.push(formatter);
        }
        self.keep_configured_forms(&mut claims);
        keep_nearest_linters(&mut claims, &mut found);
        claims.sort_by_key(|claim| {
            let hook = claim.run.as_ref().and_then(|run| run.hook.as_ref());
            let stage = match claim.tool.role {
                Role::Linter => 0,
                Role::Rewriter | Role::Any => 1,
                Role::Formatter => 2,
                Role::Checker => 3,
            };
            (stage, hook.map_or(usize::MAX, |hook| hook.position))
        });

        for Claim { tool, evidence, run, .. } in claims {
            let Some(spec) = specs.remove(tool.name) else { continue };
            match excludes::reason(self, &spec.excludes)? {
                Some(reason) => found.left_out.push(LeftOut::new(tool.name, reason)),
                None => found.tools.push(self.equip(tool.name, spec, evidence, run)),
            }
        }
        Ok(found)
    }

    /// Of two linters that are one program, as ESLint's two formats are, the one with settings stays.
    fn keep_configured_forms(&self, claims: &mut Vec<Claim>) {
        let rank = |tool: &Signs| {
            let has_settings = |folder: &Arc<Folder>| {
                tool.files.iter().any(|name| folder.has(name))
                    || tool.sections.iter().any(|key| folder.has_setting(key).unwrap_or(false))
            };
            let distance = self.folders.iter().position(has_settings).unwrap_or(usize::MAX);
            (distance, tool.name != tool.program)
        };
        let tools = claims.iter().map(|claim| claim.tool);
        let linters: Vec<_> = tools.filter(|tool| tool.role == Role::Linter).collect();
        claims.retain(|Claim { tool, .. }| {
            let is_rival =
                |other: &&&Signs| other.program == tool.program && other.name != tool.name;
            tool.role != Role::Linter
                || linters.iter().filter(is_rival).all(|other| rank(tool) <= rank(other))
        });
    }

    fn one_formatter(&self, mut claims: Vec<Claim>, found: &mut Detected) -> Option<Claim> {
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
        let (rivals, language) = (rivals.join(" and "), self.language);
        let message = format!(
            "No {language} formatter ran: the choice is ambiguous, with equal evidence for {rivals}. \
             Choose one with `fix = [\"{}\"]` under [lang.{language}] in formatters.toml.",
            best.tool.name
        );
        found.troubles.push(Trouble::new(format!("ambiguous {rivals}"), message));
        None
    }

    fn equip(&self, name: &str, spec: Arc<ToolSpec>, evidence: String, run: Option<Run>) -> Tool {
        let is_built_in =
            |signs: &&Signs| spec.command.0.first().is_some_and(|word| word == signs.program);
        let run = run.zip(Signs::of(name).filter(is_built_in));
        let mut tool = Tool::locate(self.project, self.config, self.file, name, spec, evidence);
        let Some((run, signs)) = run else { return tool };

        // Options such as `tsc --build` choose what a whole-project checker does, not its rules.
        let takes_options =
            tool.spec.scope == Scope::File || tool.spec.command.0.iter().any(|it| it == "{args}");
        // A user who has written the tool's arguments has said all there is to say.
        if takes_options && tool.spec.args.is_empty() {
            let options = arguments::usable(&run.options, &tool.spec).into_iter();
            let anchor =
                |word| if tool.dir == run.dir { word } else { arguments::anchor(word, &run.dir) };
            let args = options.map(anchor).collect();
            Arc::make_mut(&mut tool.spec).args = args;
        }
        if let Some(hook) = run.hook.filter(|hook| hook.installs(signs))
            && !tool.is_installed_in_project()
        {
            tool.prefer(hook_cache::bins(&hook));
            Arc::make_mut(&mut tool.spec).install = format!(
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

/// A package that has a linter of its own does not inherit another, unless the project runs that on it.
fn keep_nearest_linters(claims: &mut Vec<Claim>, found: &mut Detected) {
    let lints_too = |tool: &Signs| {
        tool.name == tool.program && tool.siblings().any(|part| part.role == Role::Linter)
    };
    let linters =
        claims.iter().filter(|claim| claim.tool.role == Role::Linter || lints_too(claim.tool));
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
