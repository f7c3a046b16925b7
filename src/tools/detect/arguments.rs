//! Reads the command lines with which a project runs a tool, and keeps the options that set style.

use std::path::Path;

use crate::base::shell::{self, listed, option_name};
use crate::project::catalog::BuiltInTool;
use crate::project::catalog::{Role, ToolSpec};
use crate::project::tasks::GIVEN_FILES;

/// Options that make a tool write, only check, install, or report in another form. editgate's own
/// command decides all that.
const MODES: &str = "--write --in-place --inplace --overwrite --replace --apply --fix --fix-only \
    --no-fix --auto-correct --autocorrect --check --check-only --diff --list --list-different \
    --dry-run --Werror --verify --set-exit-if-changed --exit-zero --exit-code \
    --exit-non-zero-on-fix --exit-non-zero-on-format --fail-on-change --show-fixes --show-files \
    --show-source --statistics --count --pretty --color --colour --quiet --silent --verbose --cache \
    --install-types --non-interactive --recursive --all --staged --changed --watch --parallel \
    --ignore-unknown --no-error-on-unmatched-pattern --unsafe --unsafe-fixes --autocorrect-all \
    --auto-correct-all --experimental-cli --reformat --lint --outputjson -A -a -b -n -q -v -r -u -lw -wl -ir -ri";
const MODES_WITH_VALUE: &str = "--output-format --format --formatter --reporter --output \
    --output-file --out-format --log-level --loglevel --cache-location --cache-strategy --ext \
    --max-warnings --emit --manifest-path --junit-xml --html-report --txt-report \
    --cobertura-xml-report -f -o";

/// With these a program does not look at any code.
const OTHER_JOBS: &str = "--version --help --init --print-config --verifytypes --createstub";

/// The arguments that a command gives to this tool, if it runs it, and whether a launcher runs it in
/// another folder.
pub fn after_program<'a>(words: &'a [String], tool: &BuiltInTool) -> Option<(&'a [String], bool)> {
    words.iter().find(|word| word.contains(tool.program))?;
    let mut started = shell::launched(words).into_iter();
    let started = started.rfind(|it| it.program.eq_ignore_ascii_case(tool.program))?;
    let mut rest = &words[started.arguments..];
    if let Some(wanted) = tool.subcommand {
        let given;
        (given, rest) = rest.split_first()?;
        // The ids of its hooks name the subcommands that do the same job, such as `biome ci`.
        let is_alias = || tool.pre_commit.contains(&&*format!("{}-{given}", tool.program));
        (wanted == given || is_alias()).then_some(())?;
    }
    let is_other_job = rest.iter().any(|word| listed(OTHER_JOBS, word));
    (!is_other_job && chooses_job(rest, tool)).then_some((rest, started.is_elsewhere))
}

/// Without an option that chooses among its jobs, a program only reports.
fn chooses_job(words: &[String], tool: &BuiltInTool) -> bool {
    let is_chosen =
        |job: &BuiltInTool| job.evidence().chosen_by.iter().any(|it| words.contains(it));
    tool.evidence().chosen_by.is_empty()
        || is_chosen(tool)
        || tool.role == Role::Checker && !tool.siblings().any(is_chosen)
}

/// The options, and the paths or globs to run on.
pub fn split_operands(words: &[String], dir: &Path) -> (Vec<String>, Vec<String>) {
    let takes_path = |flag: &str| {
        let ends = ["config", "file", "path", "dir", "src", "exclude", "ignore", "skip", "glob"];
        let more = ["pattern", "plugin", "project", "package", "module", "-p", "-m", "-x"];
        !listed(MODES, flag) && ends.iter().chain(&more).any(|end| flag.ends_with(end))
    };
    let (mut options, mut operands) = (Vec::new(), Vec::new());
    for (index, word) in words.iter().enumerate() {
        let flag =
            words[..index].last().filter(|last| last.starts_with('-') && !last.contains('='));
        let is_setting_file = flag.is_some_and(|flag| flag == "-c") && dir.join(word).is_file();
        let is_path = word.contains(['*', '$', '/', '{']) || dir.join(word).exists();
        let is_value = flag.is_some_and(|flag| {
            takes_path(flag) || is_setting_file || !is_path && !listed(MODES, flag)
        }) && word != GIVEN_FILES;
        let list = if word.starts_with('-') || is_value { &mut options } else { &mut operands };
        list.push(word.clone());
    }
    (options, operands)
}

/// The arguments that can be added to the tool's own command.
pub fn usable(words: &[String], spec: &ToolSpec) -> Vec<String> {
    let is_value = |word: &&String| !word.starts_with('-');
    let own = &spec.command.0;
    let mut words = words.iter().take_while(|word| *word != "--").peekable();
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        let flag = option_name(word);
        let values: Vec<&String> = std::iter::from_fn(|| words.next_if(is_value)).collect();
        let is_mode = match flag {
            // With a number these set a width; alone they write or list.
            "-l" | "-w" | "-i" => flag == word && !values.iter().any(|v| v.parse::<u32>().is_ok()),
            // A checker's configuration; a fixer's check or diff.
            "-c" | "-d" => spec.role != Role::Checker || values.is_empty(),
            // Go's programs write long options with one dash.
            _ => [flag, &format!("-{flag}")]
                .iter()
                .any(|flag| listed(MODES, flag) || listed(MODES_WITH_VALUE, flag)),
        };
        let needs_shell =
            values.iter().chain([&word]).any(|it| it.contains('$') || it.contains("{{"));
        let is_repeat = own.iter().any(|own| option_name(own) == flag);
        // The files that editgate names take the place of modules.
        let is_own_choice = is_mode || spec.evidence.module_options.iter().any(|it| it == flag);
        if flag.len() > 1 && flag.starts_with('-') && !is_own_choice && !is_repeat && !needs_shell {
            kept.extend([word].into_iter().chain(values).cloned());
        }
    }
    kept
}

/// For a tool that runs in another folder than `dir`, where the arguments were meant to be read.
pub fn anchor(word: String, dir: &Path) -> String {
    let (flag, value) = word.split_at(word.find('=').map_or(0, |at| at + 1));
    let path = dir.join(value);
    if path.is_file() { format!("{flag}{}", path.display()) } else { word }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::catalog;

    fn kept(tool: &str, line: &str) -> Option<String> {
        let entry = catalog::tool(tool)?;
        let commands = shell::commands(line);
        let (words, _) = commands.iter().find_map(|words| after_program(words, entry))?;
        let options = split_operands(words, Path::new(env!("CARGO_MANIFEST_DIR"))).0;
        Some(usable(&options, entry.spec()).join(" "))
    }

    #[test]
    fn only_options_that_set_style_are_kept() {
        let cases = [
            ("black", "uv run --frozen black --check --diff -l 100 -S src", Some("-l 100 -S")),
            ("black", "python -m black --config Cargo.toml .", Some("--config Cargo.toml")),
            ("prettier", "npx prettier@3 -w -l --no-semi '**/*.ts'", Some("--no-semi")),
            ("prettier", "prettier -c Cargo.toml --log-level warn", Some("")),
            ("ruff-check", "ruff check --force-exclude --output-format full", Some("")),
            ("ruff-check", "sh -c 'cd a && ruff check --fix --select I'", Some("--select I")),
            ("ruff-check", "ruff format", None),
            ("black", "echo black", None),
            ("black", "uv run --with black pytest", None),
            ("black", "$(BIN)black -l $(WIDTH) -S . >log; true", Some("-S")),
        ];
        for (tool, line, expected) in cases {
            assert_eq!(kept(tool, line).as_deref(), expected, "{line}");
        }
    }

    #[test]
    fn no_line_yields_an_option_that_writes() {
        let parts = ["--write", "-w", "-c", "--", "=", "'", "é", "2", "&&", "sh", "", "--a=", "."];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let words: Vec<_> = (0..6).map(|_| parts[random.usize(..parts.len())]).collect();
            let kept = kept("prettier", &format!("prettier {}", words.join(" ")));
            assert!(!kept.unwrap_or_default().split(' ').any(|word| word == "--write"));
        }
    }
}
