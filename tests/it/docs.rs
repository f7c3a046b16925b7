//! The docs' examples are run, and their lists are held to the code.

use std::path::PathBuf;

use serde_json::Value;

use crate::stop::calculator;
use crate::support::{EDITGATE, Sandbox, assert_has, finish, repository};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = std::fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let all = docs.chain(["README.md", "CHANGELOG.md"].map(repository));
    let pages = all.filter(|path| path.extension().is_some_and(|end| end == "md"));
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// The fenced blocks with exactly this info string.
fn blocks<'a>(page: &'a str, info: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    fenced.filter(|(first, _)| *first == info).map(|(_, body)| body).collect()
}

#[test]
fn every_configuration_is_valid() {
    let (project, mut examples) = (Sandbox::new(), 0);
    project.write("no.tool", "");
    for (path, page) in pages() {
        for block in blocks(&page, "toml") {
            project.write("formatters.toml", block);
            let ran = project.run(&["check", "--no-gates", "no.tool"]);
            assert_eq!(ran.code, 0, "{}: {ran:?}", path.display());
            examples += 1;
        }
    }
    assert!(examples > 5);
}

#[test]
fn every_command_works() {
    let mut examples = 0;
    for (path, page) in pages() {
        let lines = blocks(&page, "sh").into_iter().flat_map(str::lines);
        let lines: Vec<_> = lines.filter(|line| line.starts_with("editgate ")).collect();
        if lines.is_empty() {
            continue;
        }
        let project = calculator("");
        project.write("src/app.py", "x = 1\n");
        project.commit();
        if !lines.iter().any(|line| line.starts_with("editgate init")) {
            assert_eq!(project.run(&["init"]).code, 0);
        }
        for line in lines {
            // Following the log has no end of its own.
            let (limit, code) =
                if line.contains("--follow") { ("timeout 2 ", 124) } else { ("", 0) };
            let ran = project.shell(&format!("{limit}{line}"));
            assert_eq!(ran.code, code, "{}: {line}: {ran:?}", path.display());
            examples += 1;
        }
    }
    assert!(examples > 10);
}

#[test]
fn the_readme_shows_what_the_demo_prints() {
    let project = Sandbox::without_git();
    let ran = finish(project.command("sh").arg(repository("docs/demo")).arg(EDITGATE), b"");
    assert_eq!(ran.code, 0, "{ran:?}");
    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    for part in blocks(&readme, "text")[0].split('…') {
        assert_has(&ran.stdout, part);
    }
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let pages = pages();
    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    for (path, page) in &pages {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.contains([':', '?'])) {
            assert!(path.with_file_name(target).exists(), "{}: {target}", path.display());
        }
        if let Ok(name) = path.strip_prefix(repository("docs")) {
            assert_has(&readme, &format!("(docs/{})", name.display()));
        }
    }
}

#[test]
fn every_key_and_flag_is_described() {
    fn keys<'a>(schema: &'a Value, found: &mut Vec<&'a str>) {
        found.extend(schema["properties"].as_object().into_iter().flatten().map(|(key, _)| &**key));
        schema["$defs"].as_object().into_iter().flatten().for_each(|(_, inner)| keys(inner, found));
    }
    let project = Sandbox::without_git();
    let all: String = pages().into_iter().map(|(_, page)| page).collect();
    let words: Vec<_> = all.split(|c: char| !c.is_alphanumeric() && c != '-').collect();
    let schema: Value = serde_json::from_str(&project.run(&["schema"]).stdout).unwrap();
    let completions = project.run(&["completions", "bash"]).stdout;
    let options = completions.lines().filter_map(|line| line.trim().strip_prefix("opts=\""));
    let mut names: Vec<_> = options.flat_map(|line| line.split([' ', '"'])).collect();
    names.retain(|word| word.starts_with("--") && !["--help", "--version"].contains(word));
    keys(&schema, &mut names);
    assert!(names.contains(&"--no-gates") && names.contains(&"max-blocks"));
    names.retain(|name| !words.contains(name));
    assert_eq!(names, [""; 0]);
}

#[test]
fn imports_follow_the_layers_of_the_architecture() {
    let page = std::fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split("` |").next());
    let layers: Vec<Vec<&str>> = rows.take(7).map(|row| row.split("`, `").collect()).collect();
    let layer = |module: &str| layers.iter().position(|names| names.contains(&module));
    let import = regex::Regex::new(r"crate::(\{[^;]*|\w+)").unwrap();
    let mut upward = Vec::new();
    for module in layers.concat() {
        let entries = ignore::Walk::new(repository("src").join(module)).map(Result::unwrap);
        for file in entries.filter(|entry| entry.path().extension().is_some_and(|end| end == "rs"))
        {
            let source = std::fs::read_to_string(file.path()).unwrap();
            for path in import.captures_iter(&source) {
                let names =
                    path[1].split([',', '{', '}']).flat_map(|name| name.trim().split("::").next());
                let above =
                    names.filter(|name| layer(name).is_some_and(|at| Some(at) < layer(module)));
                upward.extend(above.map(|name| format!("{} uses {name}", file.path().display())));
            }
        }
    }
    assert_eq!(upward, [""; 0]);
}
