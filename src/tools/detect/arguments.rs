//! Reads the command lines with which a project runs a tool, and keeps the options that set rules.

use std::path::Path;

use crate::base::shell::{self, listed, option_name};
use crate::project::catalog::{self, BuiltInTool, Role, ToolSpec};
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
    --auto-correct-all --experimental-cli --reformat --lint --outputjson --write-changes \
    --fix-dry-run --fix-layout --fix-suggestions --fix-dangerously --safe-autocorrect --allow-dirty \
    --allow-staged --allow-no-vcs --add-noqa --auto-gen-config --generate-baseline --writebaseline \
    --update-baseline --suppress-all --prune-suppressions --json --enable-colors \
    -A -a -b -n -q -v -r -u -lw -wl -ir -ri";
const MODES_WITH_VALUE: &str = "--output-format --format --formatter --reporter --output \
    --output-file --out-format --log-level --loglevel --cache-location --cache-strategy --ext \
    --max-warnings --emit --manifest-path --junit-xml --html-report --txt-report \
    --cobertura-xml-report --message-format --error-format --fix-type --suppress-rule --target -f -o";
/// What `-f` is given, where it stands for `--format`.
const FORMATS: &str = "json unix gcc tty text txt stylish compact parsable colored github checkstyle \
    junit sarif xml diff";

/// An option whose name ends so is followed by its value, even if that is a path.
const PATH_OPTION_ENDS: &str = "config configuration conf settings options standard profile rules \
    baseline location list words file path dir src exclude ignore skip glob pattern plugin project \
    package module tags -p -m -x";
const SETTINGS_EXTENSIONS: &str = "json jsonc toml yaml yml ini cfg conf xml neon dist txt yapf";

/// With these a program does not look at any code.
const OTHER_JOBS: &str = "--version --help --init --print-config --verifytypes --createstub";

/// The arguments that a command gives to this tool, if it runs it, and whether a launcher runs it in
/// another folder.
pub fn after_program(words: &[String], tool: &BuiltInTool) -> Option<(Vec<String>, bool)> {
    let arguments_of = |program: &str| {
        words.iter().find(|word| word.contains(program))?;
        let mut started = shell::launched(words).into_iter();
        let started = started.rfind(|it| it.program.eq_ignore_ascii_case(program))?;
        Some((&words[started.arguments..], started.is_elsewhere))
    };
    let (rest, is_elsewhere) = match (arguments_of(tool.program), tool.started_by) {
        (Some((rest, is_elsewhere)), _) => match tool.subcommand {
            Some(wanted) => {
                // The ids of its hooks name the subcommands that do the same job, such as `biome ci`.
                let is_alias =
                    |it: &str| tool.pre_commit.contains(&&*format!("{}-{it}", tool.program));
                (without_subcommand(rest, |it| it == wanted || is_alias(it))?, is_elsewhere)
            }
            None => (rest.to_vec(), is_elsewhere),
        },
        (None, [program, subcommand]) => {
            let (rest, is_elsewhere) = arguments_of(program)?;
            let is_nightly = rest.first().is_some_and(|word| word.starts_with("+nightly"));
            let rest = without_subcommand(rest, |it| it == *subcommand)?;
            let passed = rest.splitn(2, |word| word == "--").nth(1).unwrap_or_default();
            let has_say = is_nightly || !usable(passed, tool.spec()).is_empty();
            has_say.then(|| (passed.to_vec(), is_elsewhere))?
        }
        _ => return None,
    };
    let is_other_job = rest.iter().any(|word| listed(OTHER_JOBS, word));
    (!is_other_job && chooses_job(&rest, tool)).then(|| (spelt_out(&rest, tool), is_elsewhere))
}

/// `None` if the subcommand is another. Options may come before it, as in `ruff --config x check`.
fn without_subcommand(words: &[String], is_it: impl Fn(&str) -> bool) -> Option<Vec<String>> {
    // rustup takes a toolchain there.
    let words = &words[usize::from(words.first()?.starts_with('+'))..];
    let at = words.iter().position(|word| is_it(word))?;
    let is_option = |index: usize| {
        words[index].starts_with('-') || words[..index].last().is_some_and(|it| takes_path(it))
    };
    (0..at).all(is_option).then(|| [&words[..at], &words[at + 1..]].concat())
}

/// With the tool's short options in their long form, which means the same in every tool.
pub fn spelt_out(words: &[String], tool: &BuiltInTool) -> Vec<String> {
    let evidence = tool.evidence();
    let (mut words, mut spelt) = (words.iter().peekable(), Vec::new());
    while let Some(word) = words.next() {
        let (short, attached) = word.split_at_checked(2).unwrap_or((word, ""));
        match evidence.short_options.get(short) {
            _ if word == "--" && words.peek().is_some_and(|next| next.starts_with('-')) => {
                // Otherwise it was for a launcher, as in `npm exec eslint -- -c x`.
                if evidence.passes_options_on {
                    spelt.extend([word].into_iter().chain(words.by_ref()).cloned());
                }
            }
            Some(long) if long.ends_with('=') => {
                let next = words.next_if(|_| attached.is_empty()).map_or("", String::as_str);
                spelt.push(format!("{long}{}{next}", attached.trim_start_matches('=')));
            }
            Some(long) if attached.is_empty() => spelt.push(long.clone()),
            _ => spelt.push(word.clone()),
        }
    }
    spelt
}

/// Without an option that chooses among its jobs, a program only reports.
fn chooses_job(words: &[String], tool: &BuiltInTool) -> bool {
    let is_chosen =
        |job: &BuiltInTool| job.evidence().chosen_by.iter().any(|it| words.contains(it));
    tool.evidence().chosen_by.is_empty()
        || is_chosen(tool)
        || tool.role == Role::Checker && !tool.siblings().any(is_chosen)
}

fn takes_path(flag: &str) -> bool {
    flag.starts_with('-')
        && !flag.starts_with("--no-")
        && !listed(MODES, flag)
        && PATH_OPTION_ENDS.split(' ').any(|end| flag.ends_with(end))
}

/// The options, and the paths or globs to run on.
pub fn split_operands(
    words: &[String],
    dir: &Path,
    tool: &BuiltInTool,
) -> (Vec<String>, Vec<String>) {
    let (own, evidence) = (&tool.spec().command.0, tool.evidence());
    let stands_alone = |flag: &str| {
        let ends_option = |next: &String| next.starts_with('-') || next == "{args}";
        own.windows(2).any(|pair| pair[0] == flag && ends_option(&pair[1]))
            || evidence.short_options.values().any(|long| long == flag)
            || listed(MODES, flag)
    };
    let has_value =
        |flag: &str| evidence.short_options.values().any(|it| it.strip_suffix('=') == Some(flag));
    // A formatter of many languages may read any file, through a plugin.
    let is_settings = |path: &Path| {
        path.extension().is_some_and(|it| listed(SETTINGS_EXTENSIONS, &it.to_string_lossy()))
            && (tool.role == Role::Checker || tool.languages.len() <= 2)
            && catalog::language_by_name(path).is_none_or(|it| !tool.languages.contains(&it.name))
    };
    let words: Vec<String> = words.iter().map(|word| without_folder_variable(word, dir)).collect();
    let (mut options, mut operands) = (Vec::new(), Vec::new());
    let mut is_passed_on = false;
    for (index, word) in words.iter().enumerate() {
        let flag = words[..index].last();
        let flag = flag.filter(|it| it.starts_with('-') && !it.contains('=') && *it != "--");
        is_passed_on |= evidence.passes_options_on && word == "--";
        let path = dir.join(word);
        let is_path = word.contains(['*', '$', '/', '{']) || path.exists();
        let is_value = flag.filter(|flag| !stands_alone(flag)).is_some_and(|flag| {
            !is_path
                || takes_path(flag)
                || has_value(flag)
                || evidence.chooses_packages && !word.contains('$')
                || path.is_file() && (flag == "-c" || is_settings(&path))
        });
        let is_option = word.starts_with('-') || (is_value || is_passed_on) && word != GIVEN_FILES;
        (if is_option { &mut options } else { &mut operands }).push(word.clone());
    }
    (options, operands)
}

/// `$ROOT/lint.json` is `lint.json`, if there is such a file here.
fn without_folder_variable(word: &str, dir: &Path) -> String {
    let (flag, value) = word.split_at(word.find('=').map_or(0, |at| at + 1));
    let rest = value.strip_prefix('$').and_then(|value| Some(value.split_once('/')?.1));
    let rest = rest.filter(|rest| dir.join(rest).is_file());
    rest.map_or_else(|| word.to_owned(), |rest| format!("{flag}{rest}"))
}

/// The arguments that can be added to the tool's own command.
pub fn usable(words: &[String], spec: &ToolSpec) -> Vec<String> {
    let mut parts = words.splitn(2, |word| word == "--");
    let mut kept = Vec::new();
    for option in with_values(parts.next().unwrap_or_default()) {
        let flag = option_name(&option[0]);
        let is_default = spec.evidence.default_options.iter().any(|it| option_name(it) == flag);
        let is_repeat = spec.command.0.iter().any(|own| option_name(own) == flag);
        // The files that editgate names take the place of modules.
        let is_module = spec.evidence.module_options.iter().any(|it| it == flag);
        if is_default || !is_mode(option, spec) && !is_module && !is_repeat {
            kept.extend_from_slice(option);
        }
    }
    let passed_on = parts.next().filter(|_| spec.evidence.passes_options_on).unwrap_or_default();
    let passed_on: Vec<String> = with_values(passed_on).flatten().cloned().collect();
    if !passed_on.is_empty() {
        kept.extend(
            [vec!["--".to_owned()], passed_on, spec.evidence.also_passed_on.clone()].concat(),
        );
    }
    kept
}

/// Each option with its values, unless only a shell could tell what they are.
fn with_values(words: &[String]) -> impl Iterator<Item = &[String]> {
    let needs_shell = |word: &String| word.contains('$') || word.contains("{{");
    words.chunk_by(|_, next| !next.starts_with('-')).filter(move |option| {
        option[0].len() > 1 && option[0].starts_with('-') && !option.iter().any(needs_shell)
    })
}

fn is_mode(option: &[String], spec: &ToolSpec) -> bool {
    let (word, values) = (&option[0], &option[1..]);
    match option_name(word) {
        // With a number these set a width; alone they write or list.
        flag @ ("-l" | "-w" | "-i") => {
            flag == word && !values.iter().any(|it| it.parse::<u32>().is_ok())
        }
        // A checker's configuration; a fixer's check or diff.
        "-c" | "-d" => spec.role != Role::Checker || values.is_empty() && !word.contains('='),
        // Any other limit is for the whole project, and says nothing of one file.
        "--max-warnings" => !word.ends_with("=0") && values != ["0"],
        "--all" => !spec.evidence.chooses_packages,
        flag if flag.starts_with("--output.") => true,
        flag if flag.strip_prefix("-f").is_some_and(|rest| listed(FORMATS, rest)) => true,
        // Go's programs write long options with one dash.
        flag => [flag, &format!("-{flag}")]
            .iter()
            .any(|flag| listed(MODES, flag) || listed(MODES_WITH_VALUE, flag)),
    }
}

/// For a tool that runs in another folder than `dir`, where the arguments were meant to be read.
pub fn anchored(words: &[String], dir: &Path) -> Vec<String> {
    let anchor = |(index, word): (usize, &String)| {
        let is_short = word.starts_with('-') && !word.starts_with("--");
        let at = word.find('=').map_or(if is_short { 2 } else { 0 }, |at| at + 1);
        let (flag, value) = word.split_at_checked(at).unwrap_or((word, ""));
        let name =
            if at == 0 { words[..index].last().map_or("", |it| it) } else { option_name(flag) };
        // After any other option, the name of a folder is a pattern or a package.
        let takes_folder = ["path", "dir", "config"].iter().any(|end| name.ends_with(end));
        let path = dir.join(value);
        match !value.is_empty() && (path.is_file() || takes_folder && path.is_dir()) {
            true => format!("{flag}{}", path.display()),
            false => word.clone(),
        }
    };
    words.iter().enumerate().map(anchor).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(tool: &str, line: &str) -> Option<String> {
        let entry = catalog::tool(tool)?;
        let commands = shell::commands(line);
        let (words, _) = commands.iter().find_map(|words| after_program(words, entry))?;
        let options = split_operands(&words, Path::new(env!("CARGO_MANIFEST_DIR")), entry).0;
        Some(usable(&options, entry.spec()).join(" "))
    }

    #[test]
    fn only_options_that_set_rules_are_kept() {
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
            (
                "oxlint",
                "oxlint -c ruff.toml -A no-var src",
                Some("--config=ruff.toml --allow=no-var"),
            ),
            ("oxlint", "oxlint -cruff.toml -funix --fix-suggestions", Some("--config=ruff.toml")),
            ("eslint", "npm exec eslint -- -c=$PWD/ruff.toml .", Some("--config=ruff.toml")),
            ("eslint", "eslint --max-warnings 0 --prune-suppressions .", Some("--max-warnings 0")),
            ("eslint", "eslint --max-warnings=20 --no-ignore src", Some("--no-ignore")),
            ("rubocop", "rubocop -A -r rubocop-rake src", Some("--require=rubocop-rake")),
            ("ruff-check", "ruff --config ruff.toml check src", Some("--config ruff.toml")),
            ("ruff-check", "ruff -q format check", None),
            ("yapf", "yapf -i --style ruff.toml -r src", Some("--style ruff.toml")),
            ("typos", "typos --write-changes", Some("")),
            (
                "shellcheck",
                "shellcheck -x tests/run -oall",
                Some("--external-sources --enable=all"),
            ),
            ("uncrustify", "uncrustify -c ruff.toml --replace", Some("-c ruff.toml")),
            ("rustfmt", "cargo fmt --all -- --check --config a=b", Some("--config a=b")),
            ("rustfmt", "cargo fmt --all -- --check", None),
            (
                "clippy",
                "cargo +beta clippy --fix --allow-dirty --all --features docs -- -A a -D $B",
                Some("--all --features docs -- -A a --cap-lints=warn"),
            ),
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
