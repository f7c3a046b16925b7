//! The formatters that treefmt and Spotless drive, each as the command that does the same.

use super::commit_hooks::across_folders;
use super::programs::TaskSource;
use super::task::{GIVEN_FILES, ProjectTask};
use crate::base::formats::document::{entries, mentions, strings};
use crate::project::folder::Folder;

/// A step's name in Gradle and Maven, its program, and the option for each setting of the step.
type SpotlessStep = (&'static str, &'static str, &'static [(&'static str, &'static str)]);
const SPOTLESS_STEPS: [SpotlessStep; 5] = [
    ("googleJavaFormat", "google-java-format", &[("aosp", "--aosp")]),
    ("palantirJavaFormat", "palantir-java-format", &[]),
    ("ktlint", "ktlint", &[]),
    ("ktfmt", "ktfmt", &[("kotlinlang", "--kotlinlang-style"), ("google", "--google-style")]),
    ("scalafmt", "scalafmt", &[]),
];

pub fn in_folder(folder: &Folder) -> Vec<ProjectTask> {
    let builds = ["build.gradle.kts", "build.gradle", "pom.xml"].into_iter();
    let with_spotless = builds.filter(|file| folder.contains(file, "spotless"));
    treefmt(folder).into_iter().chain(with_spotless.map(|file| spotless(folder, file))).collect()
}

fn treefmt(folder: &Folder) -> Vec<ProjectTask> {
    let Some(file) = ["treefmt.toml", ".treefmt.toml"].into_iter().find(|name| folder.has(name))
    else {
        return Vec::new();
    };
    let document = folder.readable(file);
    let task = |(name, formatter): (&str, &serde_json::Value)| {
        let words = strings(&formatter["command"]).chain(strings(&formatter["options"]));
        let mut task = ProjectTask::new(TaskSource::Treefmt, folder, file, name);
        task.lines.push(format!("{} {GIVEN_FILES}", shlex::try_join(words).ok()?));
        task.given.globs = strings(&formatter["includes"]).flat_map(across_folders).collect();
        let excluded = [formatter, &document, &document["global"]].map(|it| &it["excludes"]);
        task.given.excluded_globs =
            excluded.into_iter().flat_map(strings).flat_map(across_folders).collect();
        Some(task)
    };
    entries(&document["formatter"]).filter_map(task).collect()
}

fn spotless(folder: &Folder, file: &str) -> ProjectTask {
    let text = folder.text(file).unwrap_or_default();
    let text = &text[text.find("spotless").unwrap_or_default()..];
    let mut task = ProjectTask::new(TaskSource::Spotless, folder, file, "spotless");
    for (step, program, options) in SPOTLESS_STEPS.iter().filter(|(step, ..)| mentions(text, step))
    {
        let settings = step_settings(text, step).to_lowercase();
        let given = options.iter().filter(|(setting, _)| settings.contains(setting));
        let mut words: Vec<&str> = [*program].into_iter().chain(given.map(|it| it.1)).collect();
        // The program reflows unless told otherwise, and Spotless only when told to.
        let reflows = ["reflowlongstrings(", "reflowlongstrings>true"];
        if *step == "googleJavaFormat" && !reflows.iter().any(|it| settings.contains(it)) {
            words.push("--skip-reflowing-long-strings");
        }
        task.lines.push(words.join(" "));
    }
    let exclusions = text.lines().filter(|line| {
        ["targetExclude", "<exclude>"].iter().any(|start| line.trim_start().starts_with(start))
    });
    let globs = exclusions.flat_map(|line| line.split(['"', '\'', '<', '>']));
    task.given.excluded_globs = globs.filter(|it| it.contains('*')).map(str::to_owned).collect();
    task.lines.iter_mut().for_each(|line| line.extend([" ", GIVEN_FILES]));
    task
}

/// The inside of the step's element in Maven, or the calls chained to it in Gradle.
fn step_settings<'a>(text: &'a str, step: &str) -> &'a str {
    let from = |start: &str| text.split_once(start).map(|(_, rest)| rest);
    let in_element = || Some(from(&format!("<{step}>"))?.split_once(&format!("</{step}>"))?.0);
    in_element().unwrap_or_else(|| {
        let rest = from(&format!("{step}(")).unwrap_or_default();
        let is_end = |at: &usize| !rest[*at..].trim_start().starts_with('.');
        &rest[..rest.match_indices('\n').map(|(at, _)| at).find(is_end).unwrap_or(rest.len())]
    })
}
