//! Reads a file of any format into a flat list of settings, each with its line.

use std::path::Path;

use super::leaf::{Leaf, flattened};
use super::rules::{Format, ToolRules, places};
use super::script;
use crate::base::formats::lexer::{self, LineStarts, PYTHON};
use crate::base::formats::node::Node;
use crate::base::formats::recipes::{Dialect, Recipe, RecipeFile};
use crate::base::formats::{ini, xml, yaml};
use crate::guard::weakening::names::{file_name, fits_any};

/// What in a pytest hook's body can take a test out of the run, or change its result.
const HOOK_EFFECTS: &str = "*skip* *xfail* *deselect* *items[:]=* *.remove(* *.pop(* \
    *.clear(* *delitems* *returnTrue* *return[]* *.outcome='* *.exitstatus=* *force_result*";

const BY_EXTENSION: [(&str, Format); 6] = [
    ("*.toml", Format::Toml),
    ("*.yaml *.yml", Format::Yaml),
    ("*.json *.jsonc *.json5 *.js *.cjs *.mjs *.ts *.cts *.mts", Format::Script),
    ("*.ini *.cfg", Format::Ini),
    ("*.xml *.xml.dist *proj *.props *.runsettings", Format::Xml),
    ("*ignore", Format::Ignore),
];

pub fn settings(path: &Path, text: &str) -> Result<Vec<Leaf>, String> {
    let (name, tool) = (file_name(path), places(path).next().ok_or("no tool reads it")?.0);
    let by_extension = BY_EXTENSION.iter().find(|(names, _)| fits_any(names, &name)).map(|it| it.1);
    let own = tool.format.filter(|it| matches!(it, Format::Wiring | Format::Whole));
    let guess =
        if text.trim_start().starts_with(['{', '/']) { Format::Script } else { Format::Yaml };
    flattened(&match own.or(by_extension).or(tool.format).unwrap_or(guess) {
        Format::Toml => Node::of_toml(text)?,
        Format::Yaml => {
            Node::Table(yaml::documents(text)?.into_iter().map(|it| (String::new(), it)).collect())
        }
        Format::Xml => by_artifact(xml::parse(text)?),
        Format::Script => script::parse(text)?,
        Format::Wiring => script::wiring(text)?,
        Format::Ini => ini(text),
        Format::Ignore => ignore_file(text),
        Format::Recipes => recipes(text, Dialect::of(&name)),
        Format::GitHook => git_hook(text),
        Format::Conftest => conftest(text),
        Format::Code => code(text, tool),
        Format::Whole => Node::keyed("text", Node::Text(text.trim().into(), 1)),
    })
}

/// A Maven plugin has its `artifactId` for a key.
fn by_artifact(node: Node) -> Node {
    let Node::Table(entries) = node else { return node };
    let renamed = entries.into_iter().filter(|(key, _)| key != "artifactId").map(|(key, child)| {
        let id = child.all("artifactId").flat_map(|id| id.all("")).find_map(Node::text);
        (id.map_or(key, str::to_owned), by_artifact(child))
    });
    Node::Table(renamed.collect())
}

/// The lines that are neither blank nor a comment, each with its number.
fn lines<'a>(text: &'a str, comments: &'a [char]) -> impl Iterator<Item = (usize, &'a str)> {
    let numbered = (1..).zip(text.lines().map(str::trim_end));
    numbered.filter(move |(_, line)| !line.is_empty() && !line.trim_start().starts_with(comments))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn without_comment(line: &str) -> &str {
    line.split(" #").next().unwrap_or(line).trim()
}

fn ini(text: &str) -> Node {
    let entry = |ini::Line { number, section, key, value, .. }| {
        let (outer, inner) = match section.strip_prefix("mypy-") {
            Some(modules) => ("mypy", format!("[{modules}]")),
            None => {
                section.split_once(':').map_or((section, String::new()), |(a, b)| (a, b.into()))
            }
        };
        let value = Node::Text(without_comment(value).to_owned(), number);
        (outer.to_owned(), Node::keyed(&inner, Node::keyed(key.unwrap_or_default(), value)))
    };
    Node::Table(ini::lines(text).into_iter().map(entry).collect())
}

fn ignore_file(text: &str) -> Node {
    let entry = |(number, line): (usize, &str)| {
        let key = if line.starts_with('!') { "exception" } else { "ignore" };
        (key.to_owned(), Node::Text(line.to_owned(), number))
    };
    Node::Table(lines(text, &['#']).map(entry).collect())
}

fn git_hook(text: &str) -> Node {
    let step = |(number, line)| Node::Text(without_comment(line).to_owned(), number);
    Node::keyed("script", Node::List(lines(text, &['#']).map(step).collect()))
}

/// Each target's prerequisites and recipe, as the steps of one command.
fn recipes(text: &str, dialect: Dialect) -> Node {
    let file = RecipeFile::parse(text, dialect);
    let steps = |recipe: &Recipe| {
        let needs = recipe.needs.iter().map(|need| (recipe.line, need));
        let steps = needs.chain(recipe.commands.iter().map(|(line, step)| (*line, step)));
        Node::List(steps.map(|(line, step)| Node::Text(file.expand(step), line)).collect())
    };
    let targets =
        file.recipes.iter().flat_map(|it| it.targets.iter().take(8).map(move |name| (name, it)));
    Node::Table(targets.map(|(name, recipe)| (name.clone(), steps(recipe))).collect())
}

fn code(text: &str, tool: &ToolRules) -> Node {
    let comments = lexer::spans(text, &tool.syntax.syntax()).into_iter().filter(|it| it.is_comment);
    let (code, lines) = (lexer::blanked(text, comments.map(|it| it.whole)), LineStarts::of(text));
    let mut entries = Vec::new();
    for pattern in &tool.extract {
        let pattern = regex::Regex::new(pattern).expect("a test compiles every pattern");
        entries.extend(pattern.captures_iter(&code).map(|found| {
            let value =
                found.get(2).map_or("true", |it| it.as_str()).replace(['"', '\'', '[', ']'], "");
            let line = lines.line(found.get_match().end());
            (found[1].to_owned(), Node::Text(value.trim().to_owned(), line))
        }));
    }
    Node::Table(entries)
}

/// The paths in `collect_ignore`, and the code of each hook that can drop a test or its failure.
fn conftest(text: &str) -> Node {
    let spans = lexer::spans(text, &PYTHON);
    let is_prose = |span: &&lexer::Span| span.is_comment || span.whole.len() - span.inner.len() > 2;
    let code = lexer::blanked(text, spans.iter().filter(is_prose).map(|span| span.whole.clone()));
    let code: Vec<(usize, String)> =
        lines(&code, &[]).map(|(number, line)| (number, line.replace('"', "'"))).collect();
    let mut entries = Vec::new();
    let mut rest = code.as_slice();
    while let Some(((number, first), later)) = rest.split_first() {
        let statement = first.trim_start();
        let hook = statement.strip_prefix("def ").filter(|name| name.starts_with("pytest_"));
        if hook.is_none() && !statement.starts_with("collect_ignore") {
            rest = later;
            continue;
        }
        let is_inside = |(_, line): &&(usize, String)| {
            indent(line) > indent(first) || line.trim_start().starts_with([')', ']'])
        };
        let block;
        (block, rest) = rest.split_at(1 + later.iter().take_while(is_inside).count());
        let Some(name) = hook.and_then(|hook| hook.split('(').next()) else {
            for (number, line) in block {
                let paths = line.split('\'').skip(1).step_by(2);
                let entry =
                    |path: &str| ("collect_ignore".to_owned(), Node::Text(path.into(), *number));
                entries.extend(paths.map(entry));
            }
            continue;
        };
        let words = block.iter().flat_map(|(_, line)| line.split_whitespace());
        let body = words.collect::<String>().replace([','], "").replace("==", "≡");
        if name == "pytest_ignore_collect" || fits_any(HOOK_EFFECTS, &body) && !is_setup(name) {
            entries.push((name.to_owned(), Node::Text(body, *number)));
        }
    }
    Node::Table(entries)
}

/// These hooks only describe options, marks and reports, often in words such as "skip".
fn is_setup(hook: &str) -> bool {
    fits_any("pytest_addoption pytest_*configure pytest_report_header pytest_terminal_*", hook)
}
