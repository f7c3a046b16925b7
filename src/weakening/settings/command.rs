//! Whether a new command line checks less than the old one. Only plain tightening passes.

use std::collections::BTreeSet;

use crate::weakening::{fits, fits_any};

/// Options that change how a check runs or reports, and not what passes.
const HARMLESS: &str = "-q -qq -v -vv -vvv -s -x -l -ra -rA -rf* -rs* -rx* -n=* -j* --quiet --verbose \
    --silent --*color* --tb=* --durations=* --reporter* --cov-report* --junit* --output-format=* \
    --cache* --no-cache --runInBand --maxWorkers=* --maxfail=* --bail* --*fail-fast --run --ci \
    --watch*=false --import-mode=* --showlocals --no-header --pretty --log-* --capture=* --dist=* \
    --show-* --locked --frozen -count=* --numprocesses=* --exitfirst --basetemp=*";
const STRICT: &str = "--strict* --cov --cov=* --cov-branch --coverage -cover* -race --all* --workspace \
    --check --noEmit -D* --deny=* -Werror* -W=error* --doctest-modules --report-unused-* --tests \
    --extend-select=* --disallow-* --warn-* --exit-non-zero-on-fix --set-exit-if-changed --";
/// Options that leave tests out.
const DESELECTING: &str = "-k=* -m=* --deselect* --ignore* --skip* -skip* -run* -short -t=* --grep* \
    --exclude* --testPath* --testNamePattern* --co --collect-only --lf --last-failed --no-run \
    --onlyChanged --changed* --passWithNoTests";
const LAX: &str = "--exit-zero --no-strict* --no-cov --extend-ignore* --disable* --allow* -A* --reruns* \
    --retry* --skipLibCheck --no-error-on-* -W=ignore* --update* -u -p=no:* -o --override-ini* \
    -c --config* --select* --noconftest --setup-* --fixtures --help --version";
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
/// Ways to start one of the package's scripts.
const SCRIPT_RUNNERS: [&str; 7] =
    ["npm run", "pnpm run", "yarn run", "bun run", "npm", "pnpm", "yarn"];
/// Without a path, these look at the whole project.
const FINDS_ITS_FILES: &str = "pytest jest vitest eslint ruff";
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
    !old.is_empty()
        && (escapes || old.iter().any(|old| !new.iter().any(|new| keeps(old, new, &|_| false))))
}

/// The same for options alone, where having none is a state like any other. The program stays the
/// same, so a long option that is not known here is taken to be harmless.
pub fn options_loosen(before: &[&str], after: &[&str]) -> bool {
    let [old, new] = [before, after].map(|options| words(&format!("tool {}", options.join(" "))));
    let is_unknown = |word: &str| {
        let name = word.split('=').next().unwrap_or(word);
        word.starts_with("--")
            && [STRICT, DESELECTING, LAX].iter().all(|known| !fits_any(known, word))
            && [FLOORS, CEILINGS].iter().all(|known| !fits_any(known, name))
    };
    old.len() + new.len() > WORD_LIMIT || !keeps(&old, &new, &is_unknown)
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
    let script = SCRIPT_RUNNERS.iter().find_map(launched).map(|script| format!("run {script}"));
    let step = script.as_deref().unwrap_or(step);
    let split =
        shlex::split(step).unwrap_or_else(|| step.split_whitespace().map(Into::into).collect());
    let mut split = split.into_iter().peekable();
    let joined = || {
        let word = split.next()?;
        let takes_value = !word.contains('=') && fits_any(VALUED, &word);
        let value = split.next_if(|value| takes_value && !value.starts_with('-'));
        Some(value.map_or_else(|| word.clone(), |value| format!("{word}={value}")))
    };
    std::iter::from_fn(joined).flat_map(|word| alternatives(&word, 2)).collect()
}

/// `*.{js,ts}` is `*.js` and `*.ts`. Only the first few groups are taken apart.
fn alternatives(word: &str, groups: usize) -> Vec<String> {
    let parts = word.split_once('{').and_then(|(start, rest)| Some((start, rest.split_once('}')?)));
    match parts {
        Some((start, (choices, end)))
            if groups > 0 && choices.contains(',') && word.len() < 200 =>
        {
            let words = choices.split(',').map(|choice| format!("{start}{choice}{end}"));
            words.flat_map(|word| alternatives(&word, groups - 1)).collect()
        }
        _ => vec![word.to_owned()],
    }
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
fn keeps(old: &Step, new: &Step, is_neutral: &dyn Fn(&str) -> bool) -> bool {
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
    let is_harmless = |word: &str| fits_any(HARMLESS, word) || is_neutral(word);
    // One more path after a path widens the check; a first path narrows it.
    let is_path =
        |word: &String| !word.starts_with(['-', '|', '&', '>']) && !fits_any(SUBCOMMANDS, word);
    let had_paths = old.last().is_some_and(is_path) && old.len() > 1 && old[0] != "run";
    let has_all_paths = new.iter().any(|word| word == ".")
        || fits_any(FINDS_ITS_FILES, &new[0]) && !new[1..].iter().any(is_path);
    let may_go = |word: &String| {
        is_harmless(word) || is_lax(word) || is_limit_kept(word) || has_all_paths && is_path(word)
    };
    let may_come = |word: &String| {
        is_harmless(word)
            || word == "."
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
