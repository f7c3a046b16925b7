//! Reads the formats that go line by line: INI, ignore files, Makefiles, git hooks and conftest.py.

use std::collections::BTreeMap;

use super::read::Node;
use crate::weakening::fits_any;
use crate::weakening::lexer::{self, PYTHON};

/// What in a pytest hook's body can take a test out of the run, or change its result.
const HOOK_EFFECTS: &str = "*skip* *xfail* *deselect* *items[:]=* *.remove(* *.pop(* \
    *.clear(* *delitems* *returnTrue* *return[]* *.outcome='* *.exitstatus=* *force_result*";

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

pub fn ini(text: &str) -> Node {
    let mut sections = vec![("", 1, Vec::<(String, Vec<Node>)>::new())];
    let mut key_indent = None;
    for (number, line) in lines(text, &['#', ';']) {
        let value = |text: &str| Node::Text(text.trim().to_owned(), number);
        let content = without_comment(line);
        let Some((_, _, entries)) = sections.last_mut() else { break };
        if key_indent.is_some_and(|key_indent| indent(line) > key_indent)
            && let Some((_, values)) = entries.last_mut()
        {
            values.push(value(content));
        } else if let Some(name) = content.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'))
        {
            sections.push((name, number, Vec::new()));
            key_indent = None;
        } else if let Some((key, text)) = content.split_once(['=', ':']) {
            entries.push((key.trim().to_owned(), vec![value(text)]));
            key_indent = Some(indent(line));
        }
    }
    let section = |(name, line, entries): (&str, usize, Vec<(String, Vec<Node>)>)| {
        let heading = (String::new(), Node::Text(String::new(), line));
        let entries = entries.into_iter().map(|(key, values)| (key, Node::List(values)));
        let table = Node::Table([heading].into_iter().chain(entries).collect());
        let (outer, inner) = match name.strip_prefix("mypy-") {
            Some(modules) => ("mypy", format!("[{modules}]")),
            None => name.split_once(':').map_or((name, String::new()), |(a, b)| (a, b.to_owned())),
        };
        (outer.to_owned(), Node::Table(vec![(inner, table)]))
    };
    Node::Table(sections.into_iter().map(section).collect())
}

pub fn ignore_file(text: &str) -> Node {
    let entry = |(number, line): (usize, &str)| {
        let key = if line.starts_with('!') { "exception" } else { "ignore" };
        (key.to_owned(), Node::Text(line.to_owned(), number))
    };
    Node::Table(lines(text, &['#']).map(entry).collect())
}

pub fn git_hook(text: &str) -> Node {
    let step = |(number, line)| Node::Text(without_comment(line).to_owned(), number);
    Node::Table(vec![("script".to_owned(), Node::List(lines(text, &['#']).map(step).collect()))])
}

/// Each target's prerequisites and recipe, as the steps of one command. Justfiles read alike.
pub fn makefile(text: &str) -> Node {
    let mut variables = BTreeMap::<&str, String>::new();
    let mut rules: Vec<(&str, Vec<(usize, String)>)> = Vec::new();
    let mut joined: Vec<(usize, String)> = Vec::new();
    for (number, line) in lines(text, &['#']) {
        match joined.last_mut().filter(|(_, last)| last.ends_with('\\')) {
            Some((_, last)) => last.replace_range(last.len() - 1.., line),
            None => joined.push((number, line.to_owned())),
        }
    }
    for (number, line) in &joined {
        let content = without_comment(line);
        let assignment = content.split_once('=').map(|(name, value)| {
            (name.trim_end_matches([':', '?', '+', ' ', '\t']), name.ends_with('+'), value.trim())
        });
        if indent(line) > 0 {
            rules
                .last_mut()
                .into_iter()
                .for_each(|(_, steps)| steps.push((*number, content.into())));
        } else if let Some((name, appends, value)) = assignment.filter(|a| !a.0.contains(':')) {
            let known = variables.entry(name.trim_start_matches("export ")).or_default();
            known.truncate(if appends { known.len() } else { 0 });
            known.extend([if known.is_empty() { "" } else { " " }, value]);
        } else if let Some((targets, rest)) = content.split_once(':') {
            let (needs, recipe) = rest.split_once(';').unwrap_or((rest, ""));
            let steps = needs.split_whitespace().chain([recipe]);
            rules.push((targets, steps.map(|step| (*number, step.to_owned())).collect()));
        }
    }
    let mut entries = Vec::new();
    for (targets, steps) in &rules {
        for target in targets.split_whitespace().take(8) {
            let steps =
                steps.iter().map(|(line, step)| Node::Text(expanded(step, &variables), *line));
            entries.push((target.to_owned(), Node::List(steps.collect())));
        }
    }
    Node::Table(entries)
}

/// With the file's own variables filled in, two levels deep.
fn expanded(step: &str, variables: &BTreeMap<&str, String>) -> String {
    const LONGEST_STEP: usize = 2000;
    let once = |step: &str| {
        let mut parts = step.split('$');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let reference =
                part.strip_prefix(['(', '{']).and_then(|rest| rest.split_once([')', '}']));
            match reference.and_then(|(name, rest)| Some((variables.get(name)?, rest))) {
                Some((value, rest)) if text.len() + value.len() < LONGEST_STEP => {
                    text.extend([value, rest]);
                }
                _ => text.extend(["$", part]),
            }
        }
        text
    };
    once(&once(step))
}

/// The paths in `collect_ignore`, and the code of each hook that can drop a test or its failure.
pub fn conftest(text: &str) -> Node {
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
