//! Sixteen hooks at once, with a second writer, and processes killed at random moments.

mod background;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::support::{EDITGATE, Sandbox, eventually};

const HOOKS: usize = 16;
const CONFIG: &str = r#"
[edit]
lines = "all"
timeout = "2m"
[lang.go]
fix = ["gofmt"]
[lang.python]
fix = ["ruff-format"]
[lang.javascript]
fix = ["prettier"]
[lang.text]
extensions = ["txt"]
fix = ["on-a-copy"]
[tool.on-a-copy]
command = ["sed", "-i", "s/ *= */ = /", "{file}"]
[[override]]
paths = ["black/"]
lang.python = { fix = ["black"] }
"#;
const KINDS: [&str; 8] = ["a.go", "a.py", "a.js", "a.txt", "b.go", "b.py", "black/a.py", "b.txt"];

#[derive(Default)]
struct Counts(Mutex<BTreeMap<&'static str, usize>>);

impl Counts {
    fn add(&self, what: &'static str, number: usize) {
        *self.0.lock().unwrap().entry(what).or_default() += number;
    }
}

#[test]
#[ignore = "needs real tools"]
fn no_edit_is_lost_and_nothing_is_left_behind() {
    let project = Sandbox::new().with_python().with_node("node").with_go().with_config(CONFIG);
    project.commit();
    let counts = Counts::default();
    std::thread::scope(|scope| {
        for lane in 0..HOOKS {
            let (project, counts) = (&project, &counts);
            let path = KINDS[lane % KINDS.len()].replace('.', &format!("{lane}."));
            scope.spawn(move || {
                let mut random = Rng::with_seed(lane as u64);
                let mut usual = Duration::from_millis(50);
                for round in 0..super::size(160, 10_000) / HOOKS {
                    edit(project, &path, round, &mut random, &mut usual, counts);
                }
            });
        }
    });

    project.agent_writes("next.txt", "a=1\n");
    project.run(&["worker", "stop"]);
    eventually(|| processes_in(&project).is_empty());
    counts.add("processes left", processes_in(&project).len());
    let litter = project.shell("find . -name '.editgate-*'").stdout;
    counts.add("temporary files left", litter.lines().count());
    let locks = fs::read_dir(project.state.join("v1/locks")).unwrap().flatten();
    let held = locks.filter(|lock| fs::File::open(lock.path()).unwrap().try_lock().is_err());
    counts.add("locks held", held.count());

    let counts = counts.0.into_inner().unwrap();
    println!("{counts:#?}");
    assert!(counts["edits formatted"] > 0 && counts["saves meanwhile"] > 0);
    let faults =
        ["files damaged", "saves lost", "processes left", "temporary files left", "locks held"];
    assert_eq!(faults.map(|fault| counts[fault]), [0; 5], "{counts:#?}");
}

#[test]
fn a_copy_that_a_tool_writes_again_after_its_removal_is_removed_again() {
    let kills_once =
        r#"["sh", "-c", "! mkdir ../once || { echo $0 >../copy; kill -KILL $PPID; }","#;
    let project =
        Sandbox::new().with_config(&CONFIG.replace(r#"["sed", "-i", "s/ *= */ = /","#, kills_once));
    project.write("a.txt", "a=1\n");
    project.command(EDITGATE).args(["fix", "a.txt"]).output().unwrap();
    let copy = project.read("../copy").trim_end().to_owned();
    for text in ["b = 1\n", "b = 2\n"] {
        project.write(&copy, "a = 1\n");
        project.agent_writes("b.txt", text);
        assert!(!project.path(&copy).exists());
    }
}

fn edit(
    project: &Sandbox,
    path: &str,
    round: usize,
    random: &mut Rng,
    usual: &mut Duration,
    counts: &Counts,
) {
    let written = source(path, 2 * round);
    let event = project.event("PostToolUse", project.write_as_agent(path, &written));
    let mut command = project.command(EDITGATE);
    let mut hook = command.arg("hook").stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
    let started = Instant::now();

    let (saves, kills) = (random.bool(), random.usize(..3) == 0);
    let mut latest = written.clone();
    if saves {
        std::thread::sleep(usual.mul_f64(random.f64()));
        latest = save(project, path, source(path, 2 * round + 1), random);
        counts.add("saves meanwhile", 1);
    }
    if kills {
        std::thread::sleep(usual.mul_f64(random.f64()).saturating_sub(started.elapsed()));
        let (what, victims) = match random.usize(..30) {
            0 => ("workers killed", workers(project)),
            1..15 => ("tools killed", children(hook.id())),
            _ => (
                "hooks killed",
                Vec::from_iter(hook.try_wait().unwrap().is_none().then(|| hook.id())),
            ),
        };
        let signal = if random.bool() { "KILL" } else { "TERM" };
        if let Some(victim) = random.choice(victims) {
            counts.add(
                what,
                usize::from(project.shell(&format!("kill -{signal} {victim}")).code == 0),
            );
        }
    }
    hook.wait().unwrap();
    if !saves && !kills {
        *usual = started.elapsed();
    }

    let now = project.read(path);
    let is_lost = gist(&now) != gist(&latest) && gist(&now) == gist(&written);
    counts.add("edits", 1);
    counts.add("edits formatted", usize::from(now.contains(" = ")));
    counts.add("saves lost", usize::from(is_lost));
    counts.add("files damaged", usize::from(gist(&now) != gist(&latest) && !is_lost));
}

/// Unformatted code in which every line names its version, so that a splice shows.
fn source(path: &str, version: usize) -> String {
    let (head, keyword) = if path.ends_with(".go") { ("package a\n", "var ") } else { ("", "") };
    let lines = (0..200).map(|line| format!("{keyword}v{line}={version}\n"));
    head.to_owned() + &lines.collect::<String>()
}

fn gist(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace() && *c != ';').collect()
}

/// Saves in one of the ways that editors do: in place, in place by parts, or by a rename.
fn save(project: &Sandbox, path: &str, text: String, random: &mut Rng) -> String {
    let path = project.path(path);
    match random.usize(..3) {
        0 => fs::write(path, &text).unwrap(),
        1 => {
            let (mut file, parts) =
                (fs::File::create(path).unwrap(), text.split_at(text.len() / 2));
            file.write_all(parts.0.as_bytes()).unwrap();
            std::thread::sleep(Duration::from_millis(random.u64(..20)));
            file.write_all(parts.1.as_bytes()).unwrap();
        }
        _ => {
            let new = project.outside.join(path.file_name().unwrap());
            fs::write(&new, &text).unwrap();
            fs::rename(new, path).unwrap();
        }
    }
    text
}

fn children(parent: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
    let lists = threads.flat_map(|thread| fs::read_to_string(thread.path().join("children")));
    lists.collect::<String>().split_whitespace().flat_map(str::parse).collect()
}

fn workers(project: &Sandbox) -> Vec<u32> {
    let status = project.run(&["worker", "status"]).stdout;
    status.lines().filter_map(|row| row.split_whitespace().nth(1)?.parse().ok()).collect()
}

fn processes_in(project: &Sandbox) -> Vec<u32> {
    let is_inside = |process: &fs::DirEntry| {
        process.path().join("cwd").read_link().is_ok_and(|dir| dir.starts_with(&project.outside))
    };
    let inside = fs::read_dir("/proc").unwrap().flatten().filter(is_inside);
    inside.filter_map(|process| process.file_name().to_str()?.parse().ok()).collect()
}
