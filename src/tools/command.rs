//! Fills in the placeholders of a tool's command. Each path stays one argument.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::Tool;
use super::outcome::Task;
use crate::base::formats::document::strings;
use crate::base::state;
use crate::base::sys::fs::{self, upward};
use crate::base::sys::process::{Job, withheld_variables};
use crate::project::Folder;

const CACHE_PATH: &str = "{cache-path}";

/// The arguments with which the tool does this task on this file.
pub fn for_task(tool: &Tool, file: &Path, task: Task) -> Vec<OsString> {
    let spec = &tool.spec;
    let command = if only_reports(tool, task) { &spec.check_command } else { &spec.command };
    arguments(tool, &command.0, &[file], task == Task::Fix { hold: true })
}

pub fn only_reports(tool: &Tool, task: Task) -> bool {
    task == Task::Check && !tool.spec.check_command.0.is_empty()
}

/// The arguments of `command`, which is one of the tool's own, for these files.
///
/// With `hold`, the tool is asked not to apply the fixes of its unfinished rules.
pub fn arguments(tool: &Tool, command: &[String], files: &[&Path], hold: bool) -> Vec<OsString> {
    let held = tool.spec.hold_args.iter().filter(|_| hold).flat_map(|word| {
        if word.contains("{rule}") {
            tool.spec.unfinished_rules.iter().map(|rule| word.replace("{rule}", rule)).collect()
        } else {
            vec![word.clone()]
        }
    });
    let mut extra: Vec<String> = tool.spec.args.iter().cloned().chain(held).collect();
    // Options for a compiler behind the tool come after the files.
    let inner = extra.iter().position(|it| tool.spec.evidence.passes_options_on && it == "--");
    let mut inner = extra.split_off(inner.unwrap_or(extra.len()));
    let mut words = Vec::new();
    for word in command.iter().skip(1) {
        if word == "{args}" { words.append(&mut extra) } else { words.push(word.clone()) }
    }
    words.append(&mut extra);
    words.append(&mut inner);
    words.iter().flat_map(|word| expand(tool, word, files)).collect()
}

fn expand(tool: &Tool, word: &str, files: &[&Path]) -> Vec<OsString> {
    let fill = |placeholder: &str, value: &OsStr| {
        word.split(placeholder).map(OsStr::new).collect::<Vec<_>>().join(value)
    };
    if !word.contains('{') {
        vec![word.into()]
    } else if word == "{files}" {
        files.iter().map(|file| name_for(tool, file)).collect()
    } else if word.contains("{file}") {
        files.iter().map(|file| fill("{file}", &name_for(tool, file))).collect()
    } else if word.contains("{extension}") {
        let extension = files.first().and_then(|file| file.extension());
        extension.iter().map(|found| fill("{extension}", &found.to_ascii_lowercase())).collect()
    } else if word.contains("{unused-path}") {
        vec![fill("{unused-path}", state::area("unused").as_os_str())]
    } else if word.contains(CACHE_PATH) {
        vec![fill(CACHE_PATH, cache_path(tool).as_os_str())]
    } else if word.contains("{rust-edition}") {
        let edition = files.first().and_then(|file| rust_edition(file, &tool.root));
        edition.iter().map(|edition| fill("{rust-edition}", edition.as_ref())).collect()
    } else if word.contains("{go-formatters}") {
        go_formatters(tool).iter().map(|list| fill("{go-formatters}", list.as_ref())).collect()
    } else {
        vec![word.into()]
    }
}

fn cache_path(tool: &Tool) -> PathBuf {
    let command = tool.spec.command.0.join("\0");
    let area = state::area("tool-caches");
    // A tool that then cannot write its cache says so itself.
    let _ = fs::create_private_dir(&area);
    area.join(fs::digest([command.as_bytes(), fs::path_bytes(&tool.dir)]))
}

fn name_for(tool: &Tool, file: &Path) -> OsString {
    let relative = file.strip_prefix(&tool.dir).ok().filter(|_| tool.spec.relative_paths);
    // A leading `-` would make an option of the name, and `@` a file of options.
    let is_safe = |path: &&Path| !matches!(fs::path_bytes(path), [b'-' | b'@', ..]);
    relative.filter(is_safe).unwrap_or(file).into()
}

/// The edition that `cargo fmt` would pass for this file.
fn rust_edition(file: &Path, root: &Path) -> Option<String> {
    let folders = upward(file.parent()?, root).map(Folder::at);
    let mut manifests =
        folders.map(|it| it.readable("Cargo.toml")).filter(|it| !it.is_null()).peekable();
    let package = &manifests.peek()?["package"];
    if package.is_object() && !package["edition"].is_object() {
        return package["edition"].as_str().map(str::to_owned);
    }
    manifests.find_map(|it| it["workspace"]["package"]["edition"].as_str().map(str::to_owned))
}

/// The formatters that golangci-lint has enabled beside goimports, if that is one of them.
fn go_formatters(tool: &Tool) -> Option<String> {
    let names = ["json", "toml", "yaml", "yml"].map(|kind| format!(".golangci.{kind}"));
    let mut folders = upward(&tool.dir, &tool.root).map(Folder::at);
    let settings = folders.find_map(|it| Some(it.readable(names.iter().find(|n| it.has(n))?)))?;
    let (imports, others): (Vec<_>, Vec<_>) =
        strings(&settings["formatters"]["enable"]).partition(|name| *name == "goimports");
    imports.first().map(|_| if others.is_empty() { "gofmt".to_owned() } else { others.join(",") })
}

/// The process for a tool, in its folder and with its variables.
pub fn job(tool: &Tool, program: &Path, arguments: &[OsString]) -> Job {
    let job = tool.environment().apply(Job::new(program, &tool.dir).args(arguments));
    variables(tool).fold(job, |job, (name, value)| job.env(name, value))
}

/// Every variable that `job` gives the tool.
pub fn all_variables(tool: &Tool) -> BTreeMap<OsString, OsString> {
    let is_passed = |(name, _): &(OsString, _)| withheld_variables().all(|other| name != other);
    let inherited = std::env::vars_os().filter(is_passed).chain([("NO_COLOR".into(), "1".into())]);
    let own = variables(tool).map(|(name, value)| (name.into(), value));
    inherited.chain(tool.environment().variables()).chain(own).collect()
}

pub fn variables(tool: &Tool) -> impl Iterator<Item = (&String, OsString)> {
    tool.spec.env.iter().map(|(name, value)| {
        (name, if value == CACHE_PATH { cache_path(tool).into() } else { value.into() })
    })
}
