//! Gives a runner's gate the options with which the project runs it, such as Rust's features.

use std::cmp::Reverse;

use super::known_runs::is_side_suite;
use super::package::Package;
use crate::base::shell::{self, TypedWord, any_fits, fits, option_name};
use crate::project::tasks::TaskStep;

const TEST_PATHS: &str = "{tests}";

/// An option's position in `wider` or `narrower`, and its words.
type KeptOption = (usize, Vec<String>);

pub fn with_options(package: &Package, command: &str, known: &[TaskStep]) -> String {
    let options = &package.testing.options;
    if !shell::commands(command).iter().any(|words| any_fits(&options.of, words)) {
        return command.to_owned();
    }
    let is_comparable = |step: &&TaskStep| {
        step.is_dir_known
            && step.dir == package.here().path
            && !any_fits(&options.not_of, &step.words)
            && !step.words.iter().any(|word| is_side_suite(word) && !word.starts_with("--ignore"))
    };
    let runs: Vec<&[String]> = (known.iter().filter(is_comparable))
        .filter_map(|step| options.of.iter().find_map(|runner| runner.arguments(&step.words)))
        .collect();

    let is_sure = |(_, words): &KeptOption| {
        !options.doubtful.iter().any(|it| it.option == words[0] && package.has_any(&it.when))
    };
    let wider = runs.iter().map(|run| kept(package, &options.wider, run));
    let wider = wider.map(|all| all.into_iter().filter(is_sure).collect::<Vec<_>>());
    let widest = wider.filter(|all| !all.is_empty()).max_by_key(|all| {
        let length: usize = all.iter().flat_map(|(_, words)| words).map(String::len).sum();
        (Reverse(all.iter().map(|(rank, _)| *rank).min()), length)
    });
    let narrower: Vec<_> = runs.iter().map(|run| kept(package, &options.narrower, run)).collect();
    let is_in_all = |option: &&KeptOption| narrower.iter().all(|run| run.contains(option));
    let agreed = narrower.first().into_iter().flatten().filter(is_in_all);

    let added = widest.iter().flatten().chain(agreed).flat_map(|(_, words)| words);
    let added = added.map(|word| TypedWord::literal(word).typed);
    // Go takes no option after its list of packages.
    let (start, end) = command.split_at(command.find(" ./...").unwrap_or(command.len()));
    [start.to_owned()].into_iter().chain(added).collect::<Vec<_>>().join(" ") + end
}

fn kept(package: &Package, wanted: &[String], arguments: &[String]) -> Vec<KeptOption> {
    let holds_tests = |word: &str| {
        let path = package.here().path.join(word);
        path != package.here().path && package.tests().iter().any(|test| test.starts_with(&path))
    };
    let mut all = Vec::new();
    let mut words = arguments.iter().take_while(|word| *word != "--");
    while let Some(word) = words.next() {
        let name = option_name(word);
        let is_it = |option: &String| match option.as_str() {
            TEST_PATHS => holds_tests(word),
            option => fits(option.trim_end_matches('='), name),
        };
        let Some(rank) = wanted.iter().position(is_it) else { continue };
        let value = (wanted[rank].ends_with('=') && name == word).then(|| words.next());
        let option: Vec<_> = [word].into_iter().chain(value.flatten()).cloned().collect();
        if !option.iter().any(|word| word.contains(['$', '`'])) {
            all.push((rank, option));
        }
    }
    all
}
