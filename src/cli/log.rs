//! `editgate log`: the entries of the log, or their totals.

use std::collections::{BTreeMap, HashMap};
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use serde::Serialize;

use super::Format;
use crate::base::model::text::{count, one_line};
use crate::base::model::{Status, describe_duration};
use crate::base::state::log::{Kind, Line, LogReader};
use crate::base::sys::git::WorkTree;
use crate::project::Project;

const SHOWN_ON_A_TERMINAL: usize = 50;
const FOLLOW_PAUSE: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct LogArgs {
    /// Show the entries of every repository, not only this one
    #[arg(long)]
    all: bool,
    /// Keep printing entries as they are added
    #[arg(long, short, conflicts_with = "stats")]
    follow: bool,
    /// Show totals: time per tool and gate, what was fixed and caught, blocks and guard verdicts
    #[arg(long)]
    stats: bool,
    /// With json, each entry is one object on a line
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub fn run(args: &LogArgs) -> Result<Status> {
    let project = if args.all { None } else { Some(super::current_project()?) };
    let mut reader = LogReader::default();
    let mut roots = HashMap::new();
    let mut read_new = || -> Result<Vec<Line>> {
        let mut lines = reader.read_new().with_context(|| {
            format!("the log in {} cannot be read", crate::base::state::dir().display())
        })?;
        if let Some(project) = &project {
            lines.retain(|line| {
                *roots.entry(line.root.clone()).or_insert_with(|| belongs(&line.root, project))
            });
        }
        Ok(lines)
    };

    let mut lines = read_new()?;
    let for_person = args.format == Format::Text;
    if lines.is_empty() && for_person && !args.follow {
        let others = if args.all { "" } else { " for this repository; --all shows the others" };
        super::print(&format!("Nothing has been logged{others}.\n"))?;
        return Ok(Status::Good);
    }
    if args.stats {
        let stats = Stats::of(&lines);
        let text = if for_person { stats.text() } else { serde_json::to_string_pretty(&stats)? };
        super::print(&format!("{text}\n"))?;
        return Ok(Status::Good);
    }
    if for_person && std::io::stdout().is_terminal() && lines.len() > SHOWN_ON_A_TERMINAL {
        let earlier = lines.drain(..lines.len() - SHOWN_ON_A_TERMINAL).count();
        super::print(&format!("… {earlier} earlier; `editgate log | less` shows them all\n"))?;
    }
    loop {
        let mut text = String::new();
        for line in &lines {
            text += &if for_person { row(line, args.all) } else { serde_json::to_string(line)? };
            text.push('\n');
        }
        // Not `print`, which hides that the reader has left, and so would follow for ever.
        match anstream::stdout().write_all(text.as_bytes()) {
            Ok(()) if args.follow => std::thread::sleep(FOLLOW_PAUSE),
            Err(error) if error.kind() != ErrorKind::BrokenPipe => return Err(error.into()),
            _ => return Ok(Status::Good),
        }
        lines = read_new()?;
    }
}

/// Linked work trees count, and so do those inside this one that have since been removed.
fn belongs(root: &str, project: &Project) -> bool {
    let root = Path::new(root);
    match WorkTree::at(root) {
        Some(tree) => tree.common_dir == project.identity(),
        None => root.starts_with(&project.root),
    }
}

fn row(line: &Line, with_root: bool) -> String {
    let time = one_line(line.time.get(..19).unwrap_or(&line.time)).replace('T', " ");
    let kind = format!("{:?}", line.kind).to_lowercase();
    let [name, outcome, subject] = [&line.name, &line.outcome, &line.subject].map(|t| one_line(t));
    let elapsed = line.ms.map(duration).unwrap_or_default();
    let root = if with_root { format!("{}: ", one_line(&line.root)) } else { String::new() };
    let dim = Style::new().dimmed();
    let colour = match outcome.as_str() {
        "failed" | "deny" | "block" => AnsiColor::Red.on_default(),
        "findings" | "ask" => AnsiColor::Yellow.on_default(),
        _ => Style::new(),
    };
    let start = format!("{dim}{time}Z{dim:#}  {kind:6}  {name:12}");
    format!("{start}  {colour}{outcome:10}{colour:#} {elapsed:>6}  {root}{subject}")
        .trim_end()
        .to_owned()
}

fn duration(ms: u64) -> String {
    describe_duration(Duration::from_millis(ms))
}

#[derive(Serialize)]
struct Stats<'a> {
    since: Option<&'a str>,
    tools: Vec<TimeSpent<'a>>,
    gates: Vec<TimeSpent<'a>>,
    /// The gate with the longest single run.
    slowest_gate: Option<&'a str>,
    stops: usize,
    blocks: usize,
    /// Tool runs that changed a file, tool runs with findings, and gate runs that failed.
    fixes: usize,
    findings: usize,
    failed_gates: usize,
    denied: usize,
    asked: usize,
    shell_commands: usize,
}

#[derive(Serialize)]
struct TimeSpent<'a> {
    name: &'a str,
    runs: usize,
    total_ms: u64,
    median_ms: u64,
    max_ms: u64,
}

impl<'a> Stats<'a> {
    fn of(lines: &'a [Line]) -> Self {
        let of_kind = |kind| lines.iter().filter(move |line| line.kind == kind);
        let ending = |kind, outcome| of_kind(kind).filter(|line| line.outcome == outcome).count();
        let gates = timings(of_kind(Kind::Gate));
        Self {
            since: lines.first().map(|line| line.time.as_str()),
            tools: timings(of_kind(Kind::Tool)),
            slowest_gate: gates.iter().max_by_key(|gate| gate.max_ms).map(|gate| gate.name),
            gates,
            stops: of_kind(Kind::Stop).count(),
            blocks: ending(Kind::Stop, "block"),
            fixes: ending(Kind::Tool, "fixed"),
            findings: ending(Kind::Tool, "findings"),
            failed_gates: ending(Kind::Gate, "failed"),
            denied: ending(Kind::Guard, "deny"),
            asked: ending(Kind::Guard, "ask"),
            shell_commands: of_kind(Kind::Shell).count(),
        }
    }

    fn text(&self) -> String {
        let mut lines = Vec::new();
        let names = self.tools.iter().chain(&self.gates).map(|timing| timing.name.chars().count());
        let width = names.max().unwrap_or_default().clamp(4, 40);
        let row = |[name, runs, total, median, max]: [String; 5]| {
            format!("{name:width$}  {runs:>6}  {total:>9}  {median:>7}  {max:>7}")
        };
        for (heading, timings) in [("Tool", &self.tools), ("Gate", &self.gates)] {
            if timings.is_empty() {
                continue;
            }
            lines.push(row([heading, "Runs", "Total", "Median", "Longest"].map(str::to_owned)));
            for timing in timings {
                let [total, median, max] =
                    [timing.total_ms, timing.median_ms, timing.max_ms].map(duration);
                let (name, runs) = (one_line(timing.name), timing.runs.to_string());
                lines.push(row([name, runs, total, median, max]));
            }
            lines.push(String::new());
        }
        if let Some(gate) = self.gates.iter().find(|gate| Some(gate.name) == self.slowest_gate) {
            let (name, time) = (one_line(gate.name), duration(gate.max_ms));
            lines.push(format!("Slowest gate: {name} ({time})"));
        }
        lines.push(format!("Fixed: {} changed a file", count(self.fixes, "tool run")));
        lines.push(format!(
            "Caught: {} had findings, and {} failed",
            count(self.findings, "tool run"),
            count(self.failed_gates, "gate run")
        ));
        lines.push(format!("Blocks: {} of {}", self.blocks, count(self.stops, "stop")));
        lines.push(format!("Guards: {} denied, {} asked", self.denied, self.asked));
        lines.push(format!("Shell commands: {}", self.shell_commands));
        lines.extend(self.since.map(|time| format!("Since {}", one_line(time))));
        lines.join("\n")
    }
}

/// The costliest comes first. A gate whose pass was remembered did not run.
fn timings<'a>(lines: impl Iterator<Item = &'a Line>) -> Vec<TimeSpent<'a>> {
    let mut by_name = BTreeMap::<&str, Vec<u64>>::new();
    for line in lines.filter(|line| line.outcome != "remembered") {
        if let Some(ms) = line.ms {
            by_name.entry(&line.name).or_default().push(ms);
        }
    }
    let timing = |(name, mut times): (&'a str, Vec<u64>)| {
        times.sort_unstable();
        TimeSpent {
            name,
            runs: times.len(),
            total_ms: times.iter().fold(0, |total, ms| total.saturating_add(*ms)),
            median_ms: times[times.len() / 2],
            max_ms: times[times.len() - 1],
        }
    };
    let mut timings: Vec<_> = by_name.into_iter().map(timing).collect();
    timings.sort_by_key(|timing| std::cmp::Reverse(timing.total_ms));
    timings
}
