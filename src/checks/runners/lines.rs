//! Turns raw output into lines that can be read, and leaves out those that say nothing.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::base::model::text::{self, pattern};

/// Each line costs memory however short it is, so past twice this many the middle is left out.
const KEPT_AT_EACH_END: usize = 50_000;

/// The output as a terminal would leave it: no colour, and only the last state of a progress bar.
pub fn as_displayed(output: &str) -> String {
    let middle = KEPT_AT_EACH_END..output.lines().count().saturating_sub(KEPT_AT_EACH_END);
    let mut displayed = String::with_capacity(output.len());
    for (at, line) in output.trim_start_matches('\u{feff}').lines().enumerate() {
        if !middle.contains(&at) {
            let line = line.trim_end().rsplit('\r').next().unwrap_or_default();
            displayed += text::plain(without_colour(line).trim_end()).as_ref();
            displayed.push('\n');
        } else if at == middle.start {
            displayed += &format!("[{} lines left out]\n", middle.len());
        }
    }
    displayed
}

fn without_colour(line: &str) -> Cow<'_, str> {
    if line.contains('\x1b') {
        anstream::adapter::strip_str(line).to_string().into()
    } else {
        line.into()
    }
}

/// A stretch of output. One that a tool such as turbo gathered behind a prefix has that `task`.
pub struct Passage {
    pub task: Option<String>,
    pub text: String,
}

/// The output of each task by itself, where a tool such as turbo mixes them behind prefixes. The
/// events of `go test -json` become the text that they carry.
pub fn untangled(output: String) -> Vec<Passage> {
    let prefixes = task_prefixes(&output);
    if prefixes.is_empty() && !output.contains(r#""Action":"output""#) {
        return vec![Passage { task: None, text: output }];
    }
    // A task's lines all go where its first one stood.
    let mut passages: Vec<Passage> = Vec::new();
    let mut places: HashMap<String, usize> = HashMap::new();
    for line in output.lines() {
        let prefixed = prefixes.iter().find_map(|prefix| {
            let rest = line.strip_prefix(prefix)?;
            let rest = rest.strip_prefix(' ').or(rest.is_empty().then_some(rest))?;
            Some(((*prefix).to_owned(), format!("{rest}\n")))
        });
        let Some((task, text)) = prefixed.or_else(|| go_event(line)) else {
            passages.push(Passage { task: None, text: format!("{line}\n") });
            continue;
        };
        let place = *places.entry(task.clone()).or_insert(passages.len());
        match passages.get_mut(place) {
            Some(passage) => passage.text += &text,
            None => passages.push(Passage { task: Some(task), text }),
        }
    }
    passages
}

/// Only prefixes that turbo, pnpm, concurrently or Compose announces, since much else looks alike.
fn task_prefixes(output: &str) -> Vec<&str> {
    const MOST_TASKS: usize = 200;
    let signs = [": cache ", "$ ", " exited with code "];
    let announcing = output.lines().filter(|line| signs.iter().any(|sign| line.contains(sign)));
    let prefix = |line| {
        let shape = pattern!(
            r"(?x)^(?:(\S+:\S+:)\ cache\ (?:miss|hit|bypass),
            |(\S+\ [^\s$]+)\$\ |(\[\S+\])\ .*\ exited\ with\ code\ |(\S+)\ exited\ with\ code\ )"
        );
        let found = shape.captures(line)?;
        let Some((name, mark)) = found.get(2).zip(Some(":")).or(found.get(4).zip(Some("|"))) else {
            return Some(found.get(1).or(found.get(3))?.as_str());
        };
        // pnpm and Compose announce a task in another form than its lines have.
        output.lines().find_map(|line| {
            let rest = line.strip_prefix(name.as_str())?.trim_start().strip_prefix(mark)?;
            Some(&line[..line.len() - rest.len()])
        })
    };
    announcing.take(MOST_TASKS).filter_map(prefix).collect()
}

/// One line of `go test -json`.
#[derive(Default, serde::Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct GoEvent {
    package: String,
    output: String,
}

/// The package of an event, and the text that it stands for.
fn go_event(line: &str) -> Option<(String, String)> {
    let is_event = line.starts_with('{') && line.contains(r#""Action":""#);
    let event: GoEvent = serde_json::from_str(is_event.then_some(line)?).ok()?;
    Some((event.package, event.output))
}

/// Whether the line stands for output that was too long to keep.
fn marks_a_cut(line: &str) -> bool {
    line.starts_with('[') && line.ends_with(" left out]")
}

/// Whether the line shows that the gate may fail for more than its failing tests.
pub fn hides_a_failure(line: &str) -> bool {
    marks_a_cut(line)
        || line.contains("overage")
            && pattern!("(?i)threshold|not reached|coverage failure|coverage enabled")
                .is_match(line)
}

/// Without blank lines and build progress, and with banners no wider than they need be.
pub fn without_noise(lines: &[&str]) -> String {
    let is_progress = |line: &str| {
        let verbs = ["Compiling ", "Downloaded ", "Downloading ", "Checking "];
        line.starts_with("  ") && verbs.iter().any(|verb| line.trim_start().starts_with(verb))
    };
    let is_noise =
        |line: &str| line.is_empty() || line.ends_with("[no test files]") || is_progress(line);
    let kept: Vec<&str> = lines.iter().copied().filter(|line| !is_noise(line)).collect();
    let banner = pattern!(r"(?m)^([!=_-]{3})[!=_-]{8,}( .* [!=_-]{3})[!=_-]{8,}$");
    banner.replace_all(&kept.join("\n"), "$1$2").into_owned()
}
