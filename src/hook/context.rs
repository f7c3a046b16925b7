//! What the agent is told when a conversation starts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::session::Session;
use crate::base::model::text::{clip, head, one_line, plain};
use crate::base::model::{AGENT_TEXT_LIMIT, Deadline, Reply};
use crate::base::sys::git::{Git, records};
use crate::base::sys::process::{Exit, Job};
use crate::base::sys::{fs, parallel};
use crate::checks::latest::Latest;
use crate::project::Project;
use crate::project::catalog::Scope;
use crate::project::config::{self, Config, Occasion};
use crate::project::environment::Environment;
use crate::project::secrets::{Mask, listing};
use crate::tools;

const OWN_TIME: Duration = Duration::from_secs(5);
const COMMAND_TIME: Duration = Duration::from_secs(10);
const COMMANDS_AT_ONCE: usize = 8;
/// With room to spare, since every answer is cut a little under the limit.
const WHOLE_LIMIT: usize = AGENT_TEXT_LIMIT - 500;
/// Bytes of editgate's own lines. The user's commands share what is left of the limit.
const OWN_LIMIT: usize = 6000;
const ITEM_LIMIT: usize = 120;
const FILES_SHOWN: usize = 12;
const CONFIGS_READ: usize = 20;
const SAMPLES_PER_EXTENSION: usize = 3;
const EXTENSIONS_SAMPLED: usize = 40;
/// Where git lists no files, the walk ends after this many entries.
const WALK_LIMIT: usize = 2000;

pub fn answer(session: &Session) -> Reply {
    let project = &session.project;
    let dir = &session.dir();
    let config = match project.config_for(dir) {
        Ok(config) if config.context.enabled => config,
        Ok(_) => return Reply::default(),
        Err(error) => {
            let cause = clip(&plain(&error.summary(&project.root)), 2000).into_owned();
            let message = format!("editgate checks nothing until this is mended: {cause}");
            let (for_agent, for_person) = (vec![message.clone()], vec![message]);
            return Reply { for_agent, for_person, ..Reply::default() };
        }
    };
    listing::refresh(project);
    let mask = Mask::around(project, [dir.as_path()]);
    let facts = Facts { project, mask: &mask, deadline: session.deadline.within(OWN_TIME) };
    let run = |line: &String| run_command(project, &config, line, session.deadline);
    let ((checks, repository), outputs) = parallel::both(
        || parallel::both(|| facts.checks(&config), || facts.repository()),
        || parallel::map(&config.context.commands, COMMANDS_AT_ONCE, run),
    );
    let own = [repository, checks].concat().join("\n");

    let mut text = head(&own, OWN_LIMIT).into_owned();
    for (index, output) in outputs.iter().enumerate() {
        const CUT: &str = "\n[the rest is left out]";
        let share = WHOLE_LIMIT.saturating_sub(text.len()) / (outputs.len() - index);
        let Some(room) = share.checked_sub(CUT.len() + 1) else { break };
        let output = plain(&mask.apply(output)).into_owned();
        let cut = if output.len() > room { CUT } else { "" };
        text += &format!("\n{}{cut}", head(&output, room));
    }
    let for_agent = Some(text.trim().to_owned()).filter(|text| !text.is_empty());
    Reply { for_agent: for_agent.into_iter().collect(), ..Reply::default() }
}

fn run_command(project: &Project, config: &Config, line: &str, deadline: Deadline) -> String {
    let job = Environment::at(&project.root, &config.dir)
        .apply(Job::shell(line, &config.dir).with_one_stream());
    let text = match job.output_limit(256 << 10).run(deadline.within(COMMAND_TIME)) {
        Ok(output) if output.exit == Exit::Code(0) => {
            format!("$ {line}\n{}", output.stdout.text())
        }
        Ok(output) => format!("$ {line} ({})\n{}", output.exit, output.stdout.text()),
        Err(error) => format!("$ {line} (could not start: {error})"),
    };
    text.trim_end().to_owned()
}

/// By extension.
type ToolNames<'a> = BTreeMap<&'a str, Vec<String>>;

struct Facts<'a> {
    project: &'a Project,
    mask: &'a Mask,
    deadline: Deadline,
}

impl Facts<'_> {
    fn git(&self) -> Option<Git<'_>> {
        self.project.git.as_ref().map(|_| Git::new(&self.project.root, self.deadline))
    }

    /// Masked before it is cut, since half a secret would not be recognised.
    fn item(&self, text: &str) -> String {
        clip(&one_line(&self.mask.apply(text)), ITEM_LIMIT).into_owned()
    }

    fn items(&self, items: &[String], most: usize) -> String {
        let mut shown: Vec<_> = items.iter().take(most).map(|item| self.item(item)).collect();
        if items.len() > most {
            shown.push(format!("and {} more", items.len() - most));
        }
        shown.join(", ")
    }

    fn repository(&self) -> Vec<String> {
        let Some(git) = self.git() else { return Vec::new() };
        let Ok(branch) = git.text(["branch", "--show-current"]) else { return Vec::new() };
        let branch = if branch.is_empty() { "none (detached HEAD)" } else { &branch };
        let mut lines = vec![format!("Branch: {}", self.item(branch))];
        if let Ok(commits) = git.text(["log", "-5", "--no-show-signature", "--format=%h %s"]) {
            lines.push("Last commits:".to_owned());
            lines.extend(commits.lines().map(|commit| format!("  {}", self.item(commit))));
        }
        if let Ok(status) = git.bytes(["status", "--porcelain", "-z", "--no-renames", "-unormal"]) {
            let entry =
                |record| String::from_utf8_lossy(record).trim_start().replacen("  ", " ", 1);
            let files: Vec<String> = records(&status).map(entry).collect();
            let list =
                if files.is_empty() { "none".into() } else { self.items(&files, FILES_SHOWN) };
            lines.push(format!("Uncommitted: {list}"));
        }
        lines
    }

    fn checks(&self, nearest: &Arc<Config>) -> Vec<String> {
        let files = self.files();
        let nested = files.iter().filter(|file| file.ends_with(config::FILE_NAME));
        let nested = nested.take(CONFIGS_READ).filter_map(|file| file.parent());
        let dirs: BTreeSet<&Path> =
            fs::upward(&nearest.dir, &self.project.root).chain(nested).collect();
        let configs = dirs.into_iter().filter_map(|dir| self.project.config_in(dir)?.ok());
        let all_gates: Vec<_> = configs.flat_map(|config| config.gates.clone()).collect();

        let mut lines = Vec::new();
        let (tools, checkers) = self.tools(&files);
        if !tools.is_empty() {
            lines.push("editgate runs these on the files you edit, so you need not:".to_owned());
            lines.extend(tools);
        }
        // A project checker may cover less than the project's own command does.
        if !checkers.is_empty() {
            lines.push(
                "When you finish, editgate runs these too, and any new error keeps you at work:"
                    .to_owned(),
            );
            lines.extend(checkers);
        }
        let (at_stop, others): (Vec<_>, Vec<_>) =
            all_gates.iter().partition(|gate| gate.on.contains(&Occasion::Stop));
        let (at_commit, mut at_push): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|gate| gate.on.contains(&Occasion::Commit));
        at_push.retain(|gate| !gate.on.is_empty());
        let stop = "When you finish, editgate runs these gates, and tells you if one fails:";
        for (heading, group) in [
            (stop, at_stop),
            ("Gates for `git commit`:", at_commit),
            ("Gates for `git push` only:", at_push),
        ] {
            lines.extend((!group.is_empty()).then(|| heading.to_owned()));
            for gate in group.into_iter().take(FILES_SHOWN) {
                let dir = self.project.show(&gate.dir);
                let place = if dir == "." { String::new() } else { format!(" (in {dir})") };
                let name = self.item(&format!("{}{place}", gate.name));
                lines.push(format!("  {name}: {}", self.item(&gate.run)));
            }
        }
        if all_gates.iter().any(|gate| gate.on.contains(&Occasion::Stop)) {
            lines.push("To run the gates sooner, use `editgate check`. Its report is short, and its passes count when you finish.".to_owned());
        }
        let red = Latest::red_gates(self.project).into_iter().take(3).map(|red| {
            let failed = self.items(&Vec::from_iter(red.failed()), 3);
            let tests = if failed.is_empty() { failed } else { format!(": {failed}") };
            format!("Gate {} failed when it last ran{tests}", self.item(&red.name))
        });
        red.chain(lines).collect()
    }

    /// The tracked files or, before there are any, those that a short walk finds.
    fn files(&self) -> Vec<PathBuf> {
        let root = &self.project.root;
        let listing = self.git().and_then(|git| git.bytes(["ls-files", "-z"]).ok());
        match listing.filter(|listing| !listing.is_empty()) {
            Some(all) => records(&all).map(|path| root.join(fs::path_from_bytes(path))).collect(),
            None => {
                let walk = ignore::WalkBuilder::new(root)
                    .require_git(false)
                    .max_depth(Some(5))
                    .filter_entry(|entry| entry.file_name() != "node_modules")
                    .build();
                let entries = walk.take(WALK_LIMIT).take_while(|_| !self.deadline.has_passed());
                entries.flatten().map(ignore::DirEntry::into_path).collect()
            }
        }
    }

    /// The lines for the tools that run after an edit, and those for the project checkers.
    fn tools(&self, files: &[PathBuf]) -> (Vec<String>, Vec<String>) {
        let mut by_extension = BTreeMap::<&str, Vec<&PathBuf>>::new();
        for file in files {
            if let Some(extension) = file.extension().and_then(|extension| extension.to_str()) {
                by_extension.entry(extension).or_default().push(file);
            }
        }
        let mut commonest = Vec::from_iter(by_extension);
        commonest.sort_by_key(|(_, files)| std::cmp::Reverse(files.len()));

        let (mut on_edit, mut at_stop) = (ToolNames::new(), ToolNames::new());
        for (extension, files) in commonest.into_iter().take(EXTENSIONS_SAMPLED) {
            // Spread over the listing, so that one excluded folder does not hide the language.
            let sample = files.iter().step_by(files.len().div_ceil(SAMPLES_PER_EXTENSION));
            for file in sample.take_while(|_| !self.deadline.has_passed()) {
                let Ok(plan) = tools::plan_file(self.project, file) else { continue };
                let all = plan.fixers.into_iter().chain(plan.checkers);
                for tool in all.filter(|tool| tool.program.is_some()) {
                    let group =
                        if tool.spec.scope == Scope::Project { &mut at_stop } else { &mut on_edit };
                    let names = group.entry(extension).or_default();
                    if !names.contains(&tool.name) {
                        names.push(tool.name);
                    }
                }
            }
        }
        (self.tool_lines(on_edit), self.tool_lines(at_stop))
    }

    /// One line for each list of tools, with the extensions that get it.
    fn tool_lines(&self, names: ToolNames) -> Vec<String> {
        let mut by_tools = BTreeMap::<Vec<String>, BTreeSet<String>>::new();
        for (extension, tools) in names {
            by_tools.entry(tools).or_default().insert(format!(".{extension}"));
        }
        let line = |(tools, extensions): (Vec<String>, BTreeSet<String>)| {
            let extensions = self.item(&Vec::from_iter(extensions).join(" "));
            format!("  {extensions}: {}", self.item(&tools.join(", ")))
        };
        by_tools.into_iter().take(FILES_SHOWN).map(line).collect()
    }
}
