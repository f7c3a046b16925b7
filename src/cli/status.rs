//! `editgate status`: what runs now, each check's last verdict, and what is owed.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::{current_project, print};
use crate::base::model::text::{in_a_row, one_line, plain};
use crate::base::model::{Deadline, Status, describe_duration};
use crate::base::state::work_tree::WorkTreeRecord;
use crate::base::sys::fs;
use crate::checks::TreeState;
use crate::checks::latest::Latest;
use crate::checks::queue;
use crate::checks::run::{self, Run};
use crate::project::Project;
use crate::session::conversation::Conversation;
use crate::session::{self};

const FOLLOW_PAUSE: Duration = Duration::from_millis(200);
const OUTPUT_SHOWN: u64 = 600;

#[derive(clap::Args)]
pub struct StatusArgs {
    /// Print the output of the running checks as it comes, until they end
    #[arg(long, short)]
    follow: bool,
    #[arg(long, value_enum, default_value_t)]
    format: StatusFormat,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum StatusFormat {
    #[default]
    Text,
    Json,
    /// One short line, for a status line
    Line,
}

#[derive(Serialize)]
struct Overview {
    version: u32,
    running: Vec<RunningCheck>,
    queued: Vec<QueuedCheck>,
    checks: Vec<JudgedCheck>,
    /// An agent's changes have had no verdict yet.
    owed: bool,
    /// Gates were left out by a pause or by `[skip tests]`.
    skipped: bool,
    paused_seconds: Option<u64>,
    excuses: Vec<String>,
}

#[derive(Serialize)]
struct RunningCheck {
    name: String,
    dir: String,
    milliseconds: u64,
    /// How long its last whole run took.
    expected_milliseconds: Option<u64>,
    background: bool,
    output: String,
}

#[derive(Serialize)]
struct QueuedCheck {
    name: String,
    dir: String,
    milliseconds: u64,
    background: bool,
    waits_for: String,
}

#[derive(Serialize)]
struct JudgedCheck {
    name: String,
    dir: String,
    outcome: String,
    /// Whether the verdict is about the files as they are now.
    holds: bool,
    seconds_ago: u64,
    failed_tests: Vec<String>,
    #[serde(skip)]
    is_red: bool,
}

pub fn run(args: &StatusArgs) -> Result<Status> {
    let project = current_project()?;
    let (mut offsets, mut shown) = (BTreeMap::<PathBuf, u64>::new(), String::new());
    loop {
        let overview = Overview::of(&project);
        let text = match args.format {
            StatusFormat::Text => overview.text(),
            StatusFormat::Json => serde_json::to_string(&overview)? + "\n",
            StatusFormat::Line => format!("editgate: {}\n", overview.line()),
        };
        if text != shown {
            print(&text)?;
        }
        if !args.follow || overview.running.is_empty() && overview.queued.is_empty() {
            return Ok(Status::Good);
        }
        shown = text;
        match args.format {
            StatusFormat::Text if !overview.running.is_empty() => {
                follow_output(&project.root, &mut offsets)?
            }
            _ => std::thread::sleep(5 * FOLLOW_PAUSE),
        }
    }
}

/// Returns once nothing runs.
fn follow_output(root: &Path, offsets: &mut BTreeMap<PathBuf, u64>) -> Result<()> {
    let logs = || Run::checks_in(root).into_iter().map(|(running, _)| (running.name, running.log));
    for log in logs().filter_map(|(_, log)| log) {
        offsets.insert(log.clone(), log.metadata().map_or(0, |file| file.len()));
    }
    while logs().next().is_some() {
        for (name, log) in logs().filter_map(|(name, log)| Some((name, log?))) {
            let offset = offsets.entry(log.clone()).or_default();
            let new = read_from(&log, *offset).unwrap_or_default();
            *offset += new.len() as u64;
            for line in fs::decode(&new).lines() {
                print(&format!("{} | {}\n", one_line(&name), plain(line)))?;
            }
        }
        std::thread::sleep(FOLLOW_PAUSE);
    }
    Ok(())
}

fn read_from(log: &Path, offset: u64) -> std::io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(log)?, Vec::new());
    file.seek(SeekFrom::Start(offset))?;
    file.read_to_end(&mut bytes).map(|_| bytes)
}

impl Overview {
    fn of(project: &Project) -> Self {
        let root = &project.root;
        let mut latest = Latest::all(root);
        latest.retain(|latest| latest.is_current(project));
        let tree = latest
            .first()
            .and_then(|_| TreeState::take(project, Deadline::after(Duration::from_secs(10))).ok());
        let running = |(running, run): (run::RunningCheck, Run)| {
            let end = running.log.and_then(|log| {
                read_from(&log, log.metadata().ok()?.len().saturating_sub(OUTPUT_SHOWN)).ok()
            });
            let expected =
                latest.iter().find(|it| it.id == running.id).and_then(|it| it.whole_time);
            RunningCheck {
                name: running.name,
                dir: project.show(&running.dir),
                milliseconds: running.since.elapsed().as_millis() as u64,
                expected_milliseconds: expected.map(|time| time.as_millis() as u64),
                background: run.is_in_background(),
                output: fs::decode(&end.unwrap_or_default()),
            }
        };
        let judged = |latest: &Latest| JudgedCheck {
            name: latest.name.clone(),
            dir: project.show(&latest.dir),
            outcome: latest.outcome.clone(),
            holds: tree.as_ref().is_some_and(|tree| latest.trees.contains(&tree.fingerprint)),
            seconds_ago: latest.at.elapsed().as_secs(),
            failed_tests: latest.failed().into_iter().collect(),
            is_red: latest.is_red,
        };
        // An excuse is of interest for as long as what it excused is the last word.
        let newest = latest.iter().map(|latest| latest.at).max();
        let turns = Conversation::all(project.identity()).map(|conversation| conversation.turn());
        let turns: Vec<_> =
            turns.filter(|turn| turn.roots.contains(root) && turn.began <= newest).collect();
        let excuse = turns.into_iter().max_by_key(|turn| turn.began).and_then(|turn| turn.excuse);
        let (waiting, mut started) = (queue::waiting_in(root), Run::checks_in(root));
        started.retain(|(check, _)| !waiting.iter().any(|it| it.check == check.id));
        let queued = |waiting: queue::Waiting| QueuedCheck {
            name: waiting.name,
            dir: project.show(&waiting.dir),
            milliseconds: waiting.since.elapsed().as_millis() as u64,
            background: waiting.is_in_background,
            waits_for: match waiting.behind {
                Some((name, tree)) if tree == *root => name,
                Some((name, tree)) => format!("{name} in {}", tree.display()),
                None => "other checks on this machine".to_owned(),
            },
        };
        Self {
            version: 1,
            running: started.into_iter().map(running).collect(),
            queued: waiting.into_iter().map(queued).collect(),
            checks: latest.iter().map(judged).collect(),
            owed: session::is_owed(project),
            skipped: WorkTreeRecord::read(root).skipped_since.is_some(),
            paused_seconds: WorkTreeRecord::read(root).pause().map(|left| left.as_secs()),
            excuses: excuse.into_iter().filter(|it| it.is_granted).map(|it| it.reason).collect(),
        }
    }

    fn text(&self) -> String {
        let mut lines = Vec::new();
        for check in &self.running {
            let place = if check.background { " in the background" } else { "" };
            lines.push(format!(
                "{} is running{place}: {}.",
                label(&check.name, &check.dir),
                check.progress()
            ));
            let output: Vec<_> = check.output.lines().collect();
            lines.extend(
                output[output.len().saturating_sub(5)..]
                    .iter()
                    .map(|line| format!("  | {}", plain(line))),
            );
        }
        for check in &self.queued {
            let (name, time) = (label(&check.name, &check.dir), seconds(check.milliseconds / 1000));
            lines.push(format!("{name} is queued behind {}: {time}.", one_line(&check.waits_for)));
        }
        for check in &self.checks {
            let holds = if check.holds {
                "on the files as they are now"
            } else {
                "but files have changed since"
            };
            let (name, ago) = (label(&check.name, &check.dir), seconds(check.seconds_ago));
            lines.push(format!("{name}: {}, {ago} ago, {holds}.", check.outcome));
            lines.extend(
                (!check.failed_tests.is_empty())
                    .then(|| format!("  {}", in_a_row(&check.failed_tests))),
            );
        }
        if lines.is_empty() {
            lines.push("No gate or project checker has run in this work tree yet.".to_owned());
        }
        lines.extend(self.owed.then(|| {
            "An agent's changes are owed their checks, which run at its next Stop.".to_owned()
        }));
        lines.extend(
            self.skipped.then(|| {
                "Gates were skipped. They run with the next change, or at push.".to_owned()
            }),
        );
        lines.extend(
            self.paused_seconds
                .map(|left| format!("Tools and gates are paused for another {}.", seconds(left))),
        );
        lines.extend(
            self.excuses
                .iter()
                .map(|reason| format!("The agent was excused: {}", one_line(reason))),
        );
        lines.join("\n") + "\n"
    }

    fn line(&self) -> String {
        let red: Vec<_> = self.checks.iter().filter(|check| check.is_red && check.holds).collect();
        if let Some(left) = self.paused_seconds {
            format!("paused for {}", seconds(left))
        } else if let Some(check) = self.running.first() {
            format!("{} running, {}", one_line(&check.name), check.progress())
        } else if let Some(check) = self.queued.first() {
            format!("{} queued, {}", one_line(&check.name), seconds(check.milliseconds / 1000))
        } else if !red.is_empty() {
            let excused = if self.excuses.is_empty() { "" } else { " (excused)" };
            format!("{} failed{excused}", in_a_row(red.iter().map(|check| &check.name)))
        } else if self.owed || self.skipped {
            "checks owed".to_owned()
        } else if let Some(check) = self.checks.iter().find(|check| check.is_red) {
            format!("{} failed when last run", one_line(&check.name))
        } else if self.checks.iter().any(|check| check.holds) {
            "passed".to_owned()
        } else {
            "idle".to_owned()
        }
    }
}

impl RunningCheck {
    fn progress(&self) -> String {
        let expected = self
            .expected_milliseconds
            .map(|time| format!(" of about {}", seconds(time.div_ceil(1000))));
        seconds(self.milliseconds / 1000) + &expected.unwrap_or_default()
    }
}

fn label(name: &str, dir: &str) -> String {
    one_line(&if dir == "." { name.to_owned() } else { format!("{name} (in {dir})") })
}

fn seconds(seconds: u64) -> String {
    describe_duration(Duration::from_secs(if seconds < 600 {
        seconds.max(1)
    } else {
        seconds / 60 * 60
    }))
}
