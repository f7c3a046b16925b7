//! Tells a command that keeps watching from one that ends by itself.

use crate::base::formats::document::mentions;

fn has_watch_flag(line: &str) -> bool {
    let words =
        ["--watch", "--watchAll", "--watch=true", "--ui", "watch", "nodemon", "ptw", "watchexec"];
    line.split_whitespace().any(|word| words.contains(&word))
}

pub fn is_watching(line: &str) -> bool {
    let runs_once = ["vitest run", "--run", "=false", "--no-watch", "CI="]
        .iter()
        .any(|mark| line.contains(mark));
    let watches_by_default = ["vitest", "react-scripts test", "craco test", "ng test"];
    has_watch_flag(line)
        || !runs_once && watches_by_default.iter().any(|runner| mentions(line, runner))
}

/// An argument reaches only the last command of a script.
pub fn flag_to_run_once(line: &str) -> Option<&'static str> {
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
