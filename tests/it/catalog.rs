//! Every catalogue entry is proven against its real program, from `fixtures/tools/<name>.toml`,
//! unless it is marked as never run.

pub mod fixture;
mod proof;
mod quirks;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Mutex;
use std::{env, fs, panic, thread};

use fixture::{Fixture, place};
use serde_json::Value;

use crate::ecosystems::with_only;
use crate::support::{Sandbox, assert_has, repository};

#[test]
#[ignore = "needs real tools"]
fn light_tools_do_what_their_entries_say() {
    prove_all(|fixture| !fixture.is_heavy());
}

#[test]
#[ignore = "needs real tools"]
fn heavy_tools_do_what_their_entries_say() {
    prove_all(Fixture::is_heavy);
}

/// `EDITGATE_TEST_TOOLS=biome,isort` proves only those.
fn prove_all(is_wanted: fn(&Fixture) -> bool) {
    let mut entries = catalogue();
    entries.retain(is_proven);
    if let Ok(only) = env::var("EDITGATE_TEST_TOOLS") {
        entries.retain(|entry| only.split(',').any(|name| entry["name"] == name));
        assert_eq!(entries.len(), only.split(',').count(), "an unknown tool is in {only}");
    }
    let (queue, failed) = (Mutex::new(entries.iter()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    let work = || {
        while let Some(entry) = next() {
            let fixture = Fixture::of(name(entry));
            let prove = || proof::prove(entry, &fixture);
            if is_wanted(&fixture) && panic::catch_unwind(prove).is_err() {
                failed.lock().unwrap().push(name(entry));
            }
        }
    };
    thread::scope(|scope| {
        scope.spawn(work);
        work();
    });
    assert_eq!(failed.into_inner().unwrap(), [""; 0], "these entries are not proven");
}

#[test]
fn each_tool_is_detected_with_its_evidence_and_not_without() {
    let mut wrong = Vec::new();
    for entry in catalogue() {
        let (fixture, sandbox) = (Fixture::of(name(&entry)), with_only(Sandbox::new(), &[]));
        let path = place(&fixture.path);
        let is_chosen = || {
            let ran = sandbox.run(&["explain", &path, "--format", "json"]);
            let plan: Value = serde_json::from_str(&ran.stdout).unwrap();
            let list = if entry["role"] == "checker" { "check" } else { "fix" };
            plan[list].as_array().unwrap().contains(&entry["name"])
        };
        sandbox.write(&path, "\n");
        let without = is_chosen();
        fixture.write_files(&sandbox);
        if without || !is_chosen() {
            wrong.push(name(&entry).to_owned());
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn entries_and_fixtures_come_in_pairs() {
    let files = fs::read_dir(repository("fixtures/tools")).unwrap().flatten();
    let fixtures: BTreeSet<_> = files.map(|file| file.file_name().into_string().unwrap()).collect();
    let entries = catalogue().iter().map(|entry| format!("{}.toml", name(entry))).collect();
    assert_eq!(fixtures, entries);
}

#[test]
fn the_catalogue_is_wide_and_each_entry_is_described() {
    let entries = catalogue();
    let languages: BTreeSet<_> = entries.iter().flat_map(languages).collect();
    assert!(entries.iter().filter(|entry| is_proven(entry)).count() >= 90 && languages.len() >= 40);
    let text = Sandbox::without_git().run(&["tools"]).stdout;
    for entry in &entries {
        assert!(entry["description"] != "" && entry["install"] != "", "{entry}");
        let line = text.lines().find(|line| line.starts_with(&format!("{} ", name(entry))));
        assert_has(line.unwrap(), entry["description"].as_str().unwrap());
        assert_eq!(line.unwrap().ends_with("(never run)"), !is_proven(entry), "{entry}");
    }
}

/// `EDITGATE_UPDATE_DOCS=1` rewrites the list.
#[test]
fn the_manual_lists_the_catalogue() {
    let entries = catalogue();
    let mut list = "| Language | Fixers | Checkers | Project checkers |\n".to_owned();
    list += "| --- | --- | --- | --- |\n";
    for language in entries.iter().flat_map(languages).collect::<BTreeSet<_>>() {
        let mut columns: [Vec<String>; 3] = Default::default();
        for entry in entries.iter().filter(|entry| languages(entry).any(|it| it == language)) {
            let column = match (entry["role"].as_str(), entry["scope"].as_str()) {
                (_, Some("project")) => 2,
                (Some("checker"), _) => 1,
                _ => 0,
            };
            let mark = if is_proven(entry) { "" } else { "†" };
            columns[column].push(format!("`{}`{mark}", name(entry)));
        }
        writeln!(list, "| {language} | {} |", columns.map(|it| it.join(", ")).join(" | ")).unwrap();
    }
    let path = repository("docs/tools.md");
    let page = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let (start, end) = ("<!-- generated -->\n\n", "\n<!-- end of generated -->");
    let (before, after) = (page.split_once(start).unwrap().0, page.split_once(end).unwrap().1);
    let current = format!("{before}{start}{list}{end}{after}");
    if env::var_os("EDITGATE_UPDATE_DOCS").is_some() {
        fs::write(path, current).unwrap();
    } else {
        assert!(page == current, "docs/tools.md is stale; run this with EDITGATE_UPDATE_DOCS=1");
    }
}

fn catalogue() -> Vec<Value> {
    serde_json::from_str(&Sandbox::without_git().run(&["tools", "--format", "json"]).stdout)
        .unwrap()
}

fn name(entry: &Value) -> &str {
    entry["name"].as_str().unwrap()
}

fn is_proven(entry: &Value) -> bool {
    entry["proven"].as_bool().unwrap()
}

fn languages(entry: &Value) -> impl Iterator<Item = &str> {
    entry["languages"].as_array().unwrap().iter().filter_map(Value::as_str)
}
