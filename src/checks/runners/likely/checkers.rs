//! Tells the steps of a gate that only check the code from those that prepare something for tests.

use std::path::Path;

use crate::base::formats::json;
use crate::base::shell::{self, TypedWord, joined, listed};
use crate::base::sys::fs;
use crate::checks::runners::steps::{GateStep, Via};

/// A shell line for `dir` that is the `runner`'s step alone, if all before it are linters and type
/// checkers. The whole gate will run those, and a quick look at some tests should not wait for them.
pub fn without_checkers(steps: &[GateStep], runner: &GateStep, dir: &Path) -> Option<String> {
    let before: Vec<_> = steps.iter().take_while(|step| !std::ptr::eq(*step, runner)).collect();
    let line = joined(&runner.words);
    let stands_alone = !before.is_empty()
        // A package manager or make gives its commands variables that tests may read.
        && matches!(runner.via, Via::Line);
    let folder = TypedWord::literal(&format!("./{}", fs::relative(&runner.dir, dir))).typed;
    let line = if runner.dir == dir { line } else { format!("cd {folder} && {line}") };
    (stands_alone && runner.dir.starts_with(dir) && before.into_iter().all(only_checks))
        .then_some(line)
}

fn only_checks(step: &GateStep) -> bool {
    let has = |flag: &str| step.words.iter().any(|word| word.text == flag);
    let is_checker = shell::launched(&step.words).iter().any(|launched| {
        let subcommand = step.words.get(launched.arguments).map_or("", |word| &word.text);
        match (&*launched.program, subcommand) {
            ("ruff", "check") | ("go", "vet") | ("cargo", "clippy" | "check") => true,
            ("biome", "check" | "lint" | "ci") | ("golangci-lint", "run") => true,
            ("ruff", "format") | ("cargo", "fmt") | ("black" | "isort" | "prettier", _) => {
                has("--check")
            }
            ("tsc" | "tsgo" | "vue-tsc", _) => has("--noEmit") || is_set_not_to_emit(step),
            (program, _) => {
                listed("mypy pyright basedpyright flake8 pylint eslint oxlint", program)
            }
        }
    });
    is_checker && !has("--fix") && !has("--write")
}

fn is_set_not_to_emit(tsc: &GateStep) -> bool {
    let named = tsc.words.windows(2).find(|pair| listed("-p --project", &pair[0].text));
    let path = tsc.dir.join(named.map_or("tsconfig.json", |pair| &pair[1].text));
    let settings = fs::read_text(&path).ok().and_then(|text| json::value(&text).ok());
    settings.is_some_and(|settings| settings["compilerOptions"]["noEmit"] == true)
        && !tsc.words.iter().any(|word| listed("-b --build", &word.text))
}
