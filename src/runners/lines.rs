//! Turns raw output into lines that can be read, and leaves out those that say nothing.

use std::borrow::Cow;

use super::run::pattern;
use crate::model::text;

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

/// Whether the line stands for output that was too long to keep.
pub fn marks_a_cut(line: &str) -> bool {
    line.starts_with('[') && line.ends_with(" left out]")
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
