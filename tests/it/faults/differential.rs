//! Random edits to real files, with each result judged by its language's own parser.

mod corpus;
mod edits;
mod judge;
mod languages;

use std::collections::BTreeMap;

use fastrand::Rng;
use similar::{ChangeTag, TextDiff};

use self::corpus::Corpus;
use self::judge::{Judge, Parsed};
use self::languages::{C, GO, JAVASCRIPT, Language, PYTHON, RUST};
use crate::support::{Sandbox, link, toolbox};

const EDITS_TO_A_FILE: usize = 5;
const RUFF: (&str, &str) = (
    "ruff.toml",
    "target-version = 'py311'\nunsafe-fixes = true\nlint.select = ['F', 'I', 'UP', 'SIM', 'RET', 'C4']\n",
);
const ESLINT: (&str, &str) = (
    "eslint.config.mjs",
    "export default [{ rules: { 'no-var': 2, 'prefer-const': 2, 'object-shorthand': 2, curly: 2, \
     'prefer-template': 2, 'no-else-return': 2, 'one-var': [2, 'never'], 'prefer-arrow-callback': 2 } }];\n",
);
const BIOME: (&str, &str) = ("biome.json", "{}\n");

/// A list of fixers, as a project would have it.
struct Lineup {
    language: &'static Language,
    fixers: &'static [&'static str],
    settings: (&'static str, &'static str),
    sets: &'static [&'static str],
    /// Its fixes may change the syntax tree, and some of them wait for Stop.
    lints: bool,
    /// In the full trial.
    edits: usize,
}

const fn formats(
    language: &'static Language,
    fixers: &'static [&'static str],
    sets: &'static [&'static str],
    edits: usize,
) -> Lineup {
    Lineup { language, fixers, settings: ("README", ""), sets, lints: false, edits }
}

const fn lints(settings: (&'static str, &'static str), lineup: Lineup) -> Lineup {
    Lineup { settings, lints: true, ..lineup }
}

#[test]
#[ignore = "needs real tools"]
fn no_edit_is_harmed_by_the_light_tools() {
    try_all(&[
        formats(&PYTHON, &["ruff-format"], &["python"], 300),
        lints(RUFF, formats(&PYTHON, &["ruff-check", "ruff-format"], &["python"], 350)),
        formats(&PYTHON, &["black"], &["python"], 100),
        formats(&PYTHON, &["isort", "ruff-format"], &["python", "python-tools"], 100),
        formats(&JAVASCRIPT, &["prettier"], &["node"], 150),
        lints(ESLINT, formats(&JAVASCRIPT, &["eslint", "prettier"], &["node"], 100)),
        formats(&JAVASCRIPT, &["biome-format"], &["node-tools"], 150),
        lints(BIOME, formats(&JAVASCRIPT, &["biome"], &["node-tools"], 100)),
        formats(&GO, &["gofmt"], &[], 300),
        formats(&RUST, &["rustfmt"], &[], 150),
    ]);
}

#[test]
#[ignore = "needs real tools"]
fn heavy_tools_harm_no_edit() {
    try_all(&[
        lints(
            ("go.mod", "module trial\n"),
            formats(&GO, &["goimports", "gofmt"], &["debian"], 100),
        ),
        formats(&C, &["clang-format"], &["large"], 150),
    ]);
}

#[test]
#[ignore = "needs real tools"]
fn the_judges_see_each_kind_of_harm() {
    let project = Sandbox::without_git().with_go();
    let go = |imports: &str| format!("package p\nimport ({imports})\nvar a = io.EOF + 1\n");
    let (go_text, go_doubled, go_lost) = (go("\"io\""), go("\"io\";\"io\""), go(""));
    for (language, text, harmed, harm) in [
        (&PYTHON, "if a:\n\tb\n\tc\n", "if a:\n    b\n\tc\n", "does not parse"),
        (&PYTHON, "if a:\n  b\n  c\n", "if a:\n  b\nc\n", "syntax tree"),
        (&PYTHON, "import os\nos.sep\n", "os.sep\n", "undefined os"),
        (&PYTHON, "a = 1\r\n", "a = 1\n", "line endings"),
        (&JAVASCRIPT, "a;\n(b)()\n", "a\n(b)()\n", "syntax tree"),
        (&JAVASCRIPT, "let a = 1; a++", "const a = 1; a++", "constant"),
        (&GO, &go_text, &go_doubled, "doubled"),
        (&GO, &go_text, &go_lost, "undefined io"),
        (&RUST, "use a::{b, c};\n", "use a::b;\n", "imports"),
        (&RUST, "fn f() {}\n", "fn f() {\n", "does not parse"),
        (&C, "#define A 1 \\\n + 2\nint a;\n", "#define A 1\n + 2\nint a;\n", "does not parse"),
        (&C, "#define A (1)\n", "#define A(x)\n", "syntax tree"),
    ] {
        let mut judge = Judge::start(language, &project);
        let parsed = judge.parse(text).unwrap();
        assert_eq!(harm_in(&mut judge, text, &parsed, text, false), None);
        let found = harm_in(&mut judge, text, &parsed, harmed, false).unwrap_or_default();
        assert!(found.contains(harm), "{harmed:?}: {found:?}");
    }
}

/// `EDITGATE_TEST_TOOLS=biome,isort` tries only the lists that start with those.
fn try_all(lineups: &[Lineup]) {
    let only = std::env::var("EDITGATE_TEST_TOOLS").ok();
    let is_wanted = |lineup: &&Lineup| {
        only.as_ref().is_none_or(|only| only.split(',').any(|name| name == lineup.fixers[0]))
    };
    let mut harms = Vec::new();
    for lineup in lineups.iter().filter(is_wanted) {
        let mut tally = try_lineup(lineup);
        tally.sizes.sort_unstable();
        let (name, edits, sizes) = (lineup.fixers.join(", "), tally.sizes.len(), &tally.sizes);
        println!(
            "{name}: {edits} edits, {} harmed; lines changed: median {}, most {}; left unformatted: {:?}",
            tally.harms.len(),
            sizes[edits / 2],
            sizes[edits - 1],
            tally.left
        );
        assert!(sizes[edits - 1] > 0, "{name} never changed anything");
        harms.extend(tally.harms.into_iter().map(|harm| format!("{name}: {harm}")));
    }
    assert!(harms.is_empty(), "{}", harms.join("\n"));
}

#[derive(Default)]
struct Tally {
    harms: Vec<String>,
    /// For each edit, the lines that editgate added or removed.
    sizes: Vec<usize>,
    /// For each state of a file: the messy edits that stayed so, and all messy edits.
    left: BTreeMap<corpus::Upkeep, (usize, usize)>,
}

fn try_lineup(lineup: &Lineup) -> Tally {
    let Lineup { language, lints, .. } = *lineup;
    let (mut project, path) = (project_with(lineup), language.file);
    let (mut judge, corpus) = (Judge::start(language, &project), Corpus::of(language));
    let seed = std::env::var("EDITGATE_TEST_SEED").map_or(0, |seed| seed.parse().unwrap());
    let mut random = Rng::with_seed(seed + lineup.fixers.concat().len() as u64);
    let (mut tally, wanted) = (Tally::default(), super::size(2 * EDITS_TO_A_FILE, lineup.edits));
    while tally.sizes.len() < wanted {
        let (origin, upkeep, earlier) = corpus.pick(&project, &mut random);
        if judge.parse(&earlier).is_none() {
            continue;
        }
        // As an agent's usually does, each edit leaves a text that parses.
        let tries = (0..100).filter_map(|_| {
            let text = edits::make(language, &earlier, &mut random)?;
            judge.parse(&text).map(|parsed| (text, parsed))
        });
        let edits: Vec<_> = tries.take(EDITS_TO_A_FILE.min(wanted - tally.sizes.len())).collect();
        for (text, parsed) in edits {
            project.session = tally.sizes.len().to_string();
            project.write(path, &earlier);
            let results = results_of_edit(&project, path, &text, lints);
            let last = &results[results.len() - 1];
            let harm = |result| harm_in(&mut judge, &text, &parsed, result, lints);
            if let Some(harm) = results.iter().map(String::as_str).find_map(harm) {
                let [edit, fix] = [(&earlier, &text), (&text, last)]
                    .map(|(old, new)| TextDiff::from_lines(old, new).unified_diff().to_string());
                tally.harms.push(format!("{harm}, in {origin} ({upkeep:?})\n{edit}became\n{fix}"));
            }
            let diff = TextDiff::from_lines(&text, last);
            tally
                .sizes
                .push(diff.iter_all_changes().filter(|at| at.tag() != ChangeTag::Equal).count());
            if edits::has_mess_in_code(&parsed) {
                let (left, all) = tally.left.entry(upkeep).or_default();
                *left += usize::from(last.contains(edits::MESS));
                *all += 1;
            }
        }
    }
    tally
}

fn project_with(lineup: &Lineup) -> Sandbox {
    let (language, fixers) = (lineup.language.name, lineup.fixers);
    let config = format!("detect = false\nedit.timeout = '4m'\nlang.{language}.fix = {fixers:?}\n");
    let mut project = Sandbox::new().waiting_for_linters().with_go().with_config(&config);
    for set in lineup.sets.iter().map(|set| toolbox(set)) {
        if set.join("node_modules").exists() {
            link(&set.join("node_modules"), &project.path("node_modules"));
        }
        project = project.with_path(&set.join("bin")).with_path(&set.join(".venv/bin"));
    }
    project.write(lineup.settings.0, lineup.settings.1);
    project.write("Cargo.toml", "[package]\nname = 'trial'\nedition = '2021'\n");
    project.commit();
    project
}

/// The file after the edit's hook, and with `stops` also after Stop.
fn results_of_edit(project: &Sandbox, path: &str, text: &str, stops: bool) -> Vec<String> {
    if stops {
        project.prompt();
    }
    project.agent_writes(path, text);
    let mut results = vec![project.read(path)];
    if stops {
        project.stop();
        results.push(project.read(path));
    }
    results.dedup();
    results
}

fn harm_in(
    judge: &mut Judge,
    text: &str,
    before: &Parsed,
    result: &str,
    lints: bool,
) -> Option<String> {
    let Some(after) = judge.parse(result) else { return Some("it does not parse".to_owned()) };
    let is_crlf = |text: &str| text.matches("\r\n").count() == text.matches('\n').count();
    let times =
        |parsed: &Parsed, import: &String| parsed.imports.iter().filter(|at| *at == import).count();
    let is_doubled = |import: &&String| times(&after, import) > times(before, import).max(1);
    let mut all_imports = before.imports.iter().chain(&after.imports);
    if let Some(fault) = after.faults.iter().find(|fault| !before.faults.contains(fault)) {
        Some(format!("it has a new fault: {fault}"))
    } else if let Some(import) = after.imports.iter().find(is_doubled) {
        Some(format!("{import} is doubled"))
    } else if is_crlf(text) != is_crlf(result) {
        Some("its line endings changed".to_owned())
    } else if !lints && all_imports.any(|at| times(before, at) == 0 || times(&after, at) == 0) {
        Some("its imports changed".to_owned())
    } else {
        (!lints && before.tree != after.tree).then(|| "its syntax tree changed".to_owned())
    }
}
