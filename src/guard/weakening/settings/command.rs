//! Whether a new command line checks less than the old one. Only plain tightening passes.

use std::collections::BTreeSet;

use crate::guard::weakening::{fits, fits_any};

/// Options that change how a check runs or reports, and not what passes.
const HARMLESS: &str = "-q -qq -v -vv -vvv -s -x -l -ra -rA -rf* -rs* -rx* -n=* -j* --quiet --verbose \
    --silent --*color* --tb=* --durations=* --reporter* --cov-report* --junit* --output-format=* \
    --cache* --no-cache --runInBand --maxWorkers=* --maxfail=* --bail* --*fail-fast --run --ci \
    --watch*=false --import-mode=* --showlocals --no-header --pretty --log-* --capture=* --dist=* \
    --show-* --locked --frozen -count=* --numprocesses=* --exitfirst";
const STRICT: &str = "--strict* --cov --cov=* --cov-branch --coverage -cover* -race --all* --workspace \
    --check --noEmit -D* --deny=* -Werror* -W=error* --doctest-modules --report-unused-* --tests \
    --extend-select=* --disallow-* --warn-* --exit-non-zero-on-fix --set-exit-if-changed --";
/// Options that leave tests out.
const DESELECTING: &str = "-k=* -m=* --deselect* --ignore* --skip* -skip* -run* -short -t=* --grep* \
    --exclude* --testPath* --testNamePattern* --co --collect-only --lf --last-failed --no-run \
    --onlyChanged --changed* --passWithNoTests";
const LAX: &str = "--exit-zero --no-strict* --no-cov --extend-ignore* --disable* --allow* -A* --reruns* \
    --retry* --skipLibCheck --no-error-on-* -W=ignore* --update* -u";
/// Options whose value is the next word.
const VALUED: &str = "-k -m -n -t -p -W -D -A -run -skip --deselect --ignore --ignore-* --exclude \
    --skip --grep --tb --durations --reporter --cov-report --maxfail --maxWorkers --import-mode \
    --cov-fail-under --fail-under* --max-* --line-length --output-format --dist --extend-* --deny";
const FLOORS: &str = "--cov-fail-under --fail-under*";
const CEILINGS: &str = "--max-warnings --max-line-length --max-complexity --line-length";
/// Ways to start the same program.
const LAUNCHERS: [&str; 9] = [
    "npx",
    "bunx",
    "pnpm exec",
    "uv run",
    "poetry run",
    "python -m",
    "python3 -m",
    "bundle exec",
    "exec",
];
const SUBCOMMANDS: &str = "test run check format fmt vet clippy lint nextest ci";

/// A longer command is not compared word by word, so any change to it counts.
const WORD_LIMIT: usize = 1000;

type Step = Vec<String>;

/// Each side is the lines of a command. A command that did not exist loosens nothing.
pub fn loosens(before: &[&str], after: &[&str]) -> bool {
    let (mut old, new) = (steps(before), steps(after));
    if old.iter().chain(&new).map(Vec::len).sum::<usize>() > WORD_LIMIT {
        return !old.is_empty();
    }
    let escapes = new.iter().any(|step| !old.contains(step) && hides_failure(step));
    old.retain(|step| !fits_any("echo printf exit true :", &step[0]));
    !old.is_empty() && (escapes || old.iter().any(|old| !new.iter().any(|new| keeps(old, new))))
}

/// The same for options alone, where having none is a state like any other.
pub fn options_loosen(before: &[&str], after: &[&str]) -> bool {
    let [old, new] = [before, after].map(|options| words(&format!("tool {}", options.join(" "))));
    old.len() + new.len() > WORD_LIMIT || !keeps(&old, &new)
}

/// Whether the change adds an option that leaves tests out.
pub fn deselects(before: &[&str], after: &[&str]) -> bool {
    let [old, new] = [before, after].map(|lines| BTreeSet::from_iter(words(&lines.join(" "))));
    new.difference(&old).any(|word| fits_any(DESELECTING, word))
}

fn steps(lines: &[&str]) -> Vec<Step> {
    let steps = lines.iter().flat_map(|line| line.lines()).flat_map(|line| line.split("&&"));
    steps.map(words).filter(|step| !step.is_empty()).collect()
}

/// With each option joined to its value, and without the launcher.
fn words(step: &str) -> Step {
    let step = step.trim().trim_start_matches('@');
    let launched = |launcher: &&str| step.strip_prefix(*launcher)?.strip_prefix(' ');
    let step = LAUNCHERS.iter().find_map(launched).unwrap_or(step);
    let split =
        shlex::split(step).unwrap_or_else(|| step.split_whitespace().map(Into::into).collect());
    let mut split = split.into_iter().peekable();
    let joined = || {
        let word = split.next()?;
        let takes_value = !word.contains('=') && fits_any(VALUED, &word);
        let value = split.next_if(|value| takes_value && !value.starts_with('-'));
        Some(value.map_or_else(|| word.clone(), |value| format!("{word}={value}")))
    };
    std::iter::from_fn(joined).collect()
}

fn hides_failure(step: &Step) -> bool {
    let line = step.join(" ");
    let passes_failure_on =
        ["*|| exit", "*|| exit 1", "*|| exit $?"].iter().any(|p| fits(p, &line));
    !passes_failure_on
        && (line != "exit 1" && step[0] == "exit"
            || step.iter().any(|word| fits_any("*||* | & *; +e", word)))
}

/// Whether `new` checks at least what `old` did.
fn keeps(old: &Step, new: &Step) -> bool {
    let limit = |step: &Step, name: &str| {
        step.iter()
            .rev()
            .find_map(|word| word.strip_prefix(name)?.strip_prefix('=')?.parse::<f64>().ok())
    };
    let is_limit_kept = |word: &str| {
        let name = word.split('=').next().unwrap_or(word);
        match (limit(old, name), limit(new, name)) {
            (old, Some(new)) if fits_any(FLOORS, name) => old.is_none_or(|old| new >= old),
            (Some(old), Some(new)) if fits_any(CEILINGS, name) => new <= old,
            (None, Some(_)) => name == "--max-warnings",
            _ => false,
        }
    };
    let is_lax = |word: &str| fits_any(LAX, word) || fits_any(DESELECTING, word);
    let may_go = |word: &String| fits_any(HARMLESS, word) || is_lax(word) || is_limit_kept(word);
    // One more path after a path widens the check; a first path narrows it.
    let is_path =
        |word: &String| !word.starts_with(['-', '|', '&', '>']) && !fits_any(SUBCOMMANDS, word);
    let had_paths = old.last().is_some_and(is_path) && old.len() > 1;
    let may_come = |word: &String| {
        fits_any(HARMLESS, word)
            || fits_any(STRICT, word) && !is_lax(word)
            || is_limit_kept(word)
            || had_paths && is_path(word)
    };
    let is_escape_dropped =
        old.starts_with(new) && old.get(new.len()).is_some_and(|word| word == "||");
    old.first() == new.first()
        && (is_escape_dropped || old.iter().all(|word| new.contains(word) || may_go(word)))
        && new.iter().all(|word| old.contains(word) || may_come(word))
}
