//! Finds the test command among a package's own scripts and recipes. It must end by itself.

use std::sync::Arc;

use crate::plan::detect::document::mentions;
use crate::plan::detect::folder::Folder;

const SCRIPT_NAMES: [&str; 6] = ["test", "test:ci", "test:run", "test:unit", "test:spec", "tests"];
const LOCKFILES: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("pnpm-workspace.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
];

/// The command for the `package.json` in the first of these folders; the rest are above it.
pub fn of_package(folders: &[Arc<Folder>]) -> Option<String> {
    let manifest = folders.first()?.readable("package.json");
    let script = |name: &str| manifest["scripts"][name].as_str();
    let mut scripts: Vec<_> =
        SCRIPT_NAMES.iter().filter_map(|name| Some((*name, script(name)?))).collect();
    scripts.retain(|(_, line)| !is_placeholder(line) && !drives_browser(line));
    // A script that runs every `test:*` also lints and builds; the tests alone come first.
    scripts.sort_by_key(|(_, line)| line.contains("test:*") || line.contains("test:.*"));
    let watches = |line: &str| {
        let mut called = line.split_whitespace().filter_map(script);
        is_watching(line) || called.any(is_watching)
    };
    let (name, flag) = match scripts.iter().find(|(_, line)| !watches(line)) {
        Some((name, _)) => (*name, None),
        None => {
            scripts.iter().find_map(|(name, line)| Some((*name, Some(flag_to_run_once(line)?))))?
        }
    };
    let manager = package_manager(folders);
    // `bun test` is bun's own runner, not the script.
    let run = if name == "test" && manager != "bun" { "" } else { " run" };
    let separator = if manager == "npm" { " --" } else { "" };
    let flag = flag.map(|flag| format!("{separator} {flag}")).unwrap_or_default();
    Some(format!("{manager}{run} {name}{flag}"))
}

pub fn of_deno(folder: &Folder) -> Option<String> {
    let ends = |name| {
        let manifest = folder.readable(name);
        manifest["tasks"]["test"].as_str().is_some_and(|line| !is_watching(line))
    };
    ["deno.json", "deno.jsonc"].into_iter().any(ends).then(|| "deno task test".to_owned())
}

/// `just test` or `make test`, and the text of the file that defines it.
pub fn of_recipes(folder: &Folder) -> Option<(String, Arc<str>)> {
    let files = [
        ("just", ["justfile", "Justfile", ".justfile"]),
        ("make", ["GNUmakefile", "makefile", "Makefile"]),
    ];
    files.into_iter().find_map(|(program, names)| {
        let text = names.into_iter().find_map(|name| folder.text(name))?;
        let target = ["test", "tests"].into_iter().find(|target| {
            let mut lines = text.lines().skip_while(|line| !defines(line, target, program));
            let is_defined = lines.next().is_some();
            is_defined
                && !lines.take_while(|line| line.starts_with([' ', '\t'])).any(has_watch_flag)
        })?;
        Some((format!("{program} {target}"), text))
    })
}

fn defines(line: &str, target: &str, program: &str) -> bool {
    let Some((head, rest)) = line.split_once(':') else { return false };
    let mut words = head.trim_start_matches('@').split(' ').filter(|word| !word.is_empty());
    let is_optional = |word: &str| program == "make" || word.starts_with('*') || word.contains('=');
    !line.starts_with(' ')
        && !rest.starts_with('=')
        && words.next() == Some(target)
        && words.all(is_optional)
}

fn package_manager(folders: &[Arc<Folder>]) -> &'static str {
    let named_in = |folder: &Arc<Folder>| {
        let manifest = folder.readable("package.json");
        let declared = manifest["packageManager"].as_str().and_then(|text| text.split('@').next());
        let by_name = LOCKFILES.iter().find(|(_, manager)| Some(*manager) == declared);
        by_name.or_else(|| LOCKFILES.iter().find(|(name, _)| folder.has(name)))
    };
    folders.iter().find_map(named_in).map_or("npm", |(_, manager)| manager)
}

fn is_placeholder(line: &str) -> bool {
    let does_nothing = |part: &str| {
        part.split_whitespace()
            .next()
            .is_none_or(|word| ["echo", "exit", "true", "false", ":"].contains(&word))
    };
    line.split(['&', ';', '|']).all(does_nothing)
}

/// Such tests need the application running, and take minutes.
fn drives_browser(line: &str) -> bool {
    ["playwright test", "cypress"].iter().any(|runner| mentions(line, runner))
}

/// Whether a workspace's test script only runs those of its packages.
pub fn delegates(folder: &Folder) -> bool {
    let manifest = folder.readable("package.json");
    let words: Vec<&str> =
        manifest["scripts"]["test"].as_str().unwrap_or_default().split(' ').collect();
    let marks = ["-r", "--recursive", "--filter", "--workspaces", "workspaces", "workspace"];
    LOCKFILES.iter().any(|(_, manager)| *manager == words[0])
        && !words.contains(&"&&")
        && words.iter().any(|word| marks.contains(word))
}

fn has_watch_flag(line: &str) -> bool {
    let words =
        ["--watch", "--watchAll", "--watch=true", "--ui", "watch", "nodemon", "ptw", "watchexec"];
    line.split_whitespace().any(|word| words.contains(&word))
}

fn is_watching(line: &str) -> bool {
    let runs_once = ["vitest run", "--run", "=false", "--no-watch", "CI="]
        .iter()
        .any(|mark| line.contains(mark));
    let watches_by_default = ["vitest", "react-scripts test", "craco test", "ng test"];
    has_watch_flag(line)
        || !runs_once && watches_by_default.iter().any(|runner| mentions(line, runner))
}

/// An argument reaches only the last command of a script.
fn flag_to_run_once(line: &str) -> Option<&'static str> {
    let (earlier, last) = line.rsplit_once("&&").unwrap_or(("", line));
    let has = |word| mentions(last, word);
    if is_watching(earlier) {
        None
    } else if has("vitest") {
        (!has_watch_flag(last)).then_some("--run")
    } else if has("ng test") || has("jest") && has("--watch") {
        Some("--watch=false")
    } else {
        (has("jest") || has("react-scripts") || has("craco")).then_some("--watchAll=false")
    }
}
