//! `editgate init`.

use std::io::IsTerminal;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::{present, print};
use crate::base::model::text::{one_line, plain};
use crate::base::model::{Agent, Deadline, Status};
use crate::base::state::trust;
use crate::base::sys::git::Git;
use crate::checks::{self, Check, Report, RunContext, Trigger};
use crate::hook::clients::Client;
use crate::project::config::{Config, FILE_NAME, Gate, ListedLanguage, Occasion};
use crate::project::{self, Project, catalog};
use crate::setup::propose::{Proposal, ProposedGate};
use crate::setup::{self, Rewrite, WiringNeeds, WiringScope, config_file, push_hook, wiring};
use crate::tools;

pub(super) const UNCOVERED: &str = "The project runs these, and editgate does not";

#[derive(clap::Args)]
pub struct InitArgs {
    /// A client to wire; repeat for several [default: claude, and any other that is used here]
    #[arg(long = "agent", value_name = "NAME")]
    agents: Vec<Agent>,
    /// Which of the client's settings to wire
    #[arg(long, default_value = "project")]
    scope: WiringScope,
    /// The test command that must pass before an agent may finish
    #[arg(long, value_name = "COMMAND")]
    gate: Option<String>,
    /// Also gate `git push`
    #[arg(long)]
    pre_push: bool,
    /// Run this when a conversation starts on a machine with no editgate; '' removes it
    #[arg(long, value_name = "COMMAND")]
    install_with: Option<String>,
    /// Accept the proposed gates, and ask nothing
    #[arg(long, short)]
    yes: bool,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: &InitArgs) -> Result<Status> {
    ensure!(
        args.gate.as_ref().is_none_or(|gate| !gate.trim().is_empty()),
        "--gate needs a command"
    );
    ensure!(
        args.install_with.is_none() || args.scope == WiringScope::Project,
        "--install-with is for a project's committed wiring; leave out --scope"
    );
    let project = super::current_project()?;
    let install = match args.install_with.as_deref().map(str::trim) {
        Some(given) => Some(given.to_owned()).filter(|_| !given.is_empty()),
        None => setup::install_command(&project.root)?,
    };
    let clients = match args.agents.as_slice() {
        [] => setup::clients_in_use(&project.root, args.scope),
        named => setup::clients(named),
    };
    let gates_push = args.pre_push || push_hook::is_wired(&project);
    let wire = |needs: &WiringNeeds| -> Result<Vec<Rewrite>> {
        let wired = wiring::wire(&clients, args.scope, &project.root, needs, install.as_deref());
        let push = gates_push.then(|| push_hook::wire(&project)).transpose();
        let all = wired.and_then(|wired| Ok(wired.into_iter().chain(push?).collect()));
        all.context("nothing was changed")
    };
    // Whatever would stop the work stops it here, before any question.
    let user_wide = wire(&WiringNeeds::of_any_project())?;
    if args.scope == WiringScope::User && project.git.is_none() && args.gate.is_none() {
        carry_out(&project, &user_wide, args.dry_run)?;
        print(&approvals(args, &project, &clients, &user_wide))?;
        return Ok(Status::Good);
    }

    let can_ask = std::io::stdin().is_terminal() && !args.dry_run && !args.yes;
    let existing = config_file::at_root(&project)?;
    let nested: Vec<_> = config_file::nested(&project).into_iter().flatten().collect();
    let present: Vec<&Config> = [&existing].into_iter().chain(&nested).map(AsRef::as_ref).collect();
    let proposal = Proposal::for_project(&project, &present);
    let has_tests = |config: &Config| config.gates.iter().any(Gate::may_run_tests);
    let mut gates = match &args.gate {
        Some(run) if !has_tests(&existing) => vec![given_gate(run)],
        Some(run) => {
            let is_there = existing.gates.iter().any(|gate| gate.run == run.trim());
            ensure!(
                is_there,
                "{FILE_NAME} has other gates already; add this one there, or leave out --gate"
            );
            Vec::new()
        }
        None if present.iter().copied().any(has_tests) => Vec::new(),
        None if args.yes => proposal.gates.clone(),
        None if can_ask => ask(&proposal)?,
        None => Vec::new(),
    };
    if can_ask {
        ask_about_isolation(&mut gates)?;
    }
    let has_new_tests = !gates.is_empty();
    // A repository's programs are its own code, which user-wide wiring runs only once it is trusted.
    let is_trusted =
        args.scope != WiringScope::User || trust::covers(&project.root, project.identity());
    let mut coverage = proposal.coverage(&project, &present, &gates, is_trusted);
    for (gate, what) in std::mem::take(&mut coverage.gates) {
        let command = describe(&gate.run, gate.dir.as_deref());
        if args.yes
            || can_ask && confirm(&format!("\n{}: run {command} for that?", one_line(&what)), true)?
        {
            gates.push(gate);
        } else {
            coverage.gates.push((gate, what));
        }
    }
    let (config_rewrite, config) = config_file::write(&project, &proposal, &gates)?;
    let configs: Vec<&Config> =
        [&config].into_iter().chain(nested.iter().map(AsRef::as_ref)).collect();
    let mut rewrites = vec![config_rewrite];
    rewrites.extend(if args.scope == WiringScope::User {
        user_wide
    } else {
        wire(&WiringNeeds::of(&configs))?
    });
    rewrites.extend(config_file::ignore_local_file(&project)?);
    if is_trusted {
        rewrites =
            rewrites.into_iter().map(|rewrite| setup::in_house_style(&project, rewrite)).collect();
    }
    carry_out(&project, &rewrites, args.dry_run)?;

    print(&approvals(args, &project, &clients, &rewrites))?;
    let install = install.filter(|_| args.scope == WiringScope::Project);
    let install =
        install.map(|run| format!("{} runs when a conversation starts.", describe(&run, None)));
    print(&section("On a machine with no editgate", install.as_slice()))?;
    print(&effects(args, &project, &proposal, &configs))?;
    print(&section(UNCOVERED, &coverage.uncovered()))?;
    if can_ask
        && has_new_tests
        && confirm("\nRun the tests once now, to see which settings suit them?", true)?
    {
        try_gates(&config)?;
    }
    Ok(Status::Good)
}

/// Runs the gates as `check` does, and suggests the settings that suit their results.
fn try_gates(config: &Config) -> Result<()> {
    // The project that was read at the start does not know the new configuration.
    let (project, started) = (super::current_project()?, Instant::now());
    let mut gates = Vec::new();
    for gate in config.gates.iter().filter(|gate| gate.may_run_tests()) {
        gates.push(Check::of_gate(gate, &project.root, &gates));
    }
    let context = RunContext::new(&project, Trigger::Check, checks::time_for(&project, &gates));
    let mut report = Report::of(&project, Vec::new());
    let spinner = present::progress("Running the tests".to_owned());
    checks::run_checks(&context, &gates, &mut None, &mut report);
    drop(spinner);
    report.hide_secrets(&project);
    print(&present::report(&report, started.elapsed()))?;
    let advice = |gate| setup::suite_advice(&project.root, gate, &config.stop);
    print(&section("Suggestions", &config.gates.iter().flat_map(advice).collect::<Vec<_>>()))
}

fn given_gate(run: &str) -> ProposedGate {
    ProposedGate::new("tests", run)
}

/// `None` is the end of the input, which accepts nothing.
fn answer(question: &str) -> Result<Option<String>> {
    print(question)?;
    std::io::Write::flush(&mut std::io::stdout())?;
    Ok(std::io::stdin().lines().next().transpose()?.map(|line| line.trim().to_owned()))
}

fn confirm(question: &str, by_default: bool) -> Result<bool> {
    let question = format!("{question} {} ", if by_default { "[Y/n]" } else { "[y/N]" });
    loop {
        match answer(&question)?.map(|reply| reply.to_lowercase()).as_deref() {
            Some("") => return Ok(by_default),
            Some("y" | "yes") => return Ok(true),
            Some("n" | "no") | None => return Ok(false),
            Some(_) => {}
        }
    }
}

fn ask(proposal: &Proposal) -> Result<Vec<ProposedGate>> {
    let mut gates = Vec::new();
    for gate in &proposal.gates {
        let command = describe(&gate.run, gate.dir.as_deref());
        if confirm(&format!("Run {command} before an agent may finish?"), true)? {
            gates.push(gate.clone());
        }
    }
    if gates.is_empty() {
        let run = answer("Which command runs the tests? (Enter for none) ")?;
        gates.extend(run.filter(|run| !run.is_empty()).as_deref().map(given_gate));
    }
    Ok(gates)
}

fn ask_about_isolation(gates: &mut [ProposedGate]) -> Result<()> {
    if !gates.is_empty() {
        print(
            "\nA gate is isolated if it uses no shared database or service, and leaves nothing behind when\n\
             it is interrupted. editgate can then cancel a run that is no longer needed, run it in several\n\
             work trees at once, and try it on the code from before a change to tell old failures from new.\n",
        )?;
    }
    for gate in gates {
        let command = describe(&gate.run, gate.dir.as_deref());
        gate.isolated = confirm(&format!("Is {command} isolated?"), false)?;
    }
    Ok(())
}

/// Makes the changes, or shows them, and says what became of each file.
pub(super) fn carry_out(project: &Project, rewrites: &[Rewrite], dry_run: bool) -> Result<()> {
    for rewrite in rewrites {
        let name = one_line(&project.show(&rewrite.path));
        let (planned, done) = match (&rewrite.before, &rewrite.after) {
            _ if !rewrite.changes_something() => ("Unchanged:", "Unchanged:"),
            (None, _) => ("Would create", "Created"),
            (_, None) => ("Would remove", "Removed"),
            _ => ("Would update", "Updated"),
        };
        if !dry_run {
            rewrite.apply()?;
        }
        print(&format!("{} {name}\n", if dry_run { planned } else { done }))?;
        if let Some((from, to)) = &rewrite.moving {
            let (from, to) = (one_line(&project.show(from)), one_line(&project.show(to)));
            print(&format!("  Your own hook moves from {from} to {to}, and still runs.\n"))?;
        }
        if dry_run {
            let [before, after] =
                [&rewrite.before, &rewrite.after].map(|text| text.as_deref().unwrap_or(""));
            print(&plain(
                &similar::TextDiff::from_lines(before, after).unified_diff().to_string(),
            ))?;
        }
    }
    Ok(())
}

fn approvals(
    args: &InitArgs,
    project: &Project,
    clients: &[&Client],
    rewrites: &[Rewrite],
) -> String {
    let step = |client: &&Client| format!("{}: {}.", client.title, client.settings.approval);
    let mut steps: Vec<String> = clients.iter().map(step).collect();
    if args.scope == WiringScope::User && !trust::covers(&project.root, project.identity()) {
        steps.push("Run `editgate trust` in each repository that it may work in.".to_owned());
    }
    if !setup::is_installed(project, args.scope) {
        steps.push(format!("The hooks will not find editgate. {}", setup::HOW_TO_INSTALL));
    }
    let local_files = clients.iter().filter_map(|client| client.settings.local_file);
    for file in local_files.filter(|_| args.scope == WiringScope::Local && project.git.is_some()) {
        if Git::new(&project.root, Deadline::never()).text(["check-ignore", file]).is_err() {
            steps.push(format!("Add {file} to .gitignore."));
        }
    }
    if args.scope == WiringScope::Project {
        let kept = rewrites.iter().filter(|rewrite| rewrite.after.is_some());
        steps.extend(setup::ignored_wiring(project, kept.map(|rewrite| &*rewrite.path)));
    }
    section("Left for you to do", &steps)
}

fn effects(args: &InitArgs, project: &Project, proposal: &Proposal, configs: &[&Config]) -> String {
    let gates = |occasion: Occasion| -> Vec<String> {
        let all = configs.iter().flat_map(|config| &config.gates);
        let line = |gate: &Gate| {
            let writes = if gate.is_writer() { ", and may change files" } else { "" };
            format!("{} must pass{writes}.", describe(&gate.run, Some(&project.show(&gate.dir))))
        };
        all.filter(|gate| gate.on.contains(&occasion)).map(line).collect()
    };
    let is_detected = |line: &&String| {
        let is_about = |name: &str| line.to_lowercase().starts_with(&format!("{name}:"));
        configs[0].detect && !configs[0].languages.iter().any(|language| is_about(&language.name))
    };
    let mut on_edit = listed(configs[0], catalog::Scope::File);
    on_edit.extend(proposal.on_edit.iter().filter(is_detected).cloned());
    if on_edit.is_empty() {
        on_edit
            .push("Nothing runs yet: no formatter or linter applies to the files here.".to_owned());
    }

    on_edit.extend(tools::unserved_kinds(project, &project::files_of(project)));

    let checked = vec!["The edited files are checked.".to_owned()];
    let mut at_stop =
        [checked, listed(configs[0], catalog::Scope::Project), gates(Occasion::Stop)].concat();
    if !configs.iter().flat_map(|config| &config.gates).any(Gate::tests_at_stop) {
        at_stop.push("Warning: no gate is set, so no tests run. Set one with `editgate init --gate COMMAND`.".to_owned());
        let offer = |gate: &ProposedGate| {
            format!("`--yes` accepts {}.", describe(&gate.run, gate.dir.as_deref()))
        };
        at_stop.extend(proposal.gates.iter().map(offer));
    }
    let mut text = section("Notes", &proposal.notes) + &section("After each edit", &on_edit);
    text += &section("At Stop, before the agent may finish", &at_stop);
    text += &section("Before the agent commits", &gates(Occasion::Commit));
    if args.pre_push {
        let checked = vec!["The files that the commits change are checked.".to_owned()];
        text += &section("At git push", &[checked, gates(Occasion::Push)].concat());
    }
    text
}

/// A line for each language that lists tools of this scope.
fn listed(config: &Config, scope: catalog::Scope) -> Vec<String> {
    let line = |language: &ListedLanguage| {
        let names = [&language.tools.fix, &language.tools.check].into_iter().flatten().flatten();
        let is_in_scope = |name: &&str| config.tool(name).is_some_and(|tool| tool.scope == scope);
        let tools: Vec<&str> = names.map(String::as_str).filter(is_in_scope).collect();
        (!tools.is_empty()).then(|| format!("{}: {}", language.name, tools.join(", ")))
    };
    config.languages.iter().filter_map(line).collect()
}

fn describe(run: &str, dir: Option<&str>) -> String {
    let place = dir.filter(|dir| *dir != ".").map(|dir| format!(" in {dir}")).unwrap_or_default();
    one_line(&format!("`{run}`{place}"))
}

pub(super) fn section(title: &str, lines: &[String]) -> String {
    let lines: String = lines.iter().map(|line| format!("  {}\n", one_line(line))).collect();
    if lines.is_empty() { lines } else { format!("\n{title}:\n{lines}") }
}
