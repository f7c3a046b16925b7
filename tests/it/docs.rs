//! The docs' examples are run, and their lists are held to the code.

use std::path::PathBuf;

use regex::Regex;
use serde_json::{Value, json};

use crate::stop::calculator;
use crate::support::{Answer, EDITGATE, Sandbox, assert_has, finish, repository};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = ignore::Walk::new(repository("docs")).map(|entry| entry.unwrap().into_path());
    let all = docs.chain(["README.md", "CHANGELOG.md"].map(repository));
    let pages = all.filter(|path| path.extension().is_some_and(|end| end == "md"));
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// The fenced blocks with exactly this info string.
fn blocks<'a>(page: &'a str, info: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    fenced.filter(|(first, _)| *first == info).map(|(_, body)| body).collect()
}

/// As GitHub makes them from the headings.
fn anchors(page: &str) -> impl Iterator<Item = String> {
    page.lines().filter(|line| line.starts_with('#')).map(|line| {
        let title = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        title.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    })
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
#[ignore = "needs real tools"]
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

/// What editgate says about an agent's command, which runs unless it is refused.
fn said_about(project: &Sandbox, command: &str) -> String {
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": command } });
    let Answer(before) = project.hook("PreToolUse", call.clone());
    if let Some(refusal) = before["hookSpecificOutput"]["permissionDecisionReason"].as_str() {
        return refusal.to_owned();
    }
    let ran = project.shell(command);
    assert_eq!(ran.code, 0, "{command}: {ran:?}");
    project.hook("PostToolUse", call).for_agent().to_owned()
}

#[test]
#[ignore = "needs real tools"]
fn the_guides_sessions_print_what_it_shows() {
    let project = calculator("");
    std::fs::remove_file(project.path("formatters.toml")).unwrap();
    project.write("pyproject.toml", "[tool.ruff]\n[tool.pytest.ini_options]\n");
    project.commit();
    let guide = std::fs::read_to_string(repository("docs/guide.md")).unwrap().replace('\r', "");
    let sessions = blocks(&guide, "console").concat();
    let prompt = Regex::new(r"(?m)^(agent)?\$ (.*)\n").unwrap();
    let steps: Vec<_> =
        prompt.captures_iter(&sessions).zip(prompt.split(&sessions).skip(1)).collect();
    assert!(steps.len() > 10);
    let mut is_in_turn = false;
    for (step, shown) in steps {
        let (is_agents, line) = (step.get(1).is_some(), &step[2]);
        if is_agents && !is_in_turn {
            project.prompt();
        }
        is_in_turn = is_agents;
        let printed = if is_agents {
            said_about(&project, line)
        } else {
            let ran = project.shell(line);
            assert!(ran.code < 2, "{line}: {ran:?}");
            ran.stdout
        };
        let parts: Vec<_> = shown.trim().split('…').map(|it| regex::escape(it.trim())).collect();
        let shown = Regex::new(&format!("(?s)^{}$", parts.join(".*"))).unwrap();
        assert!(shown.is_match(printed.trim()), "{line}:\n{printed}");
    }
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
fn every_link_leads_somewhere_and_every_page_is_listed() {
    let pages = pages();
    let [readme, contributing] = ["README.md", "docs/development/contributing.md"]
        .map(|path| std::fs::read_to_string(repository(path)).unwrap());
    for (path, page) in &pages {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.contains([':', '?'])) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor =
                || anchors(&std::fs::read_to_string(&file).unwrap()).any(|it| it == anchor);
            assert!(
                file.exists() && (anchor.is_empty() || has_anchor()),
                "{}: {target}",
                path.display()
            );
        }
        let name = path.file_name().unwrap().to_str().unwrap();
        if name == "contributing.md" {
            assert_has(&readme, "(docs/development/contributing.md)");
        } else if path.starts_with(repository("docs/development")) {
            assert_has(&contributing, &format!("]({name})"));
        } else if path.starts_with(repository("docs")) {
            assert_has(&readme, &format!("(docs/{name})"));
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
    let manual = pages().into_iter().filter(|(path, _)| path.starts_with(repository("docs")));
    let all: String = manual.map(|(_, page)| page).collect();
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
