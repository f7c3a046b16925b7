//! Fills in the placeholders of a tool's command. Each path stays one argument.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use crate::plan::Tool;
use crate::state;
use crate::sys::fs::{self, upward};
use crate::sys::process::Job;
use crate::sys::programs;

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
    let mut words = Vec::new();
    for word in command.iter().skip(1) {
        if word == "{args}" { words.append(&mut extra) } else { words.push(word.clone()) }
    }
    words.append(&mut extra);
    words.iter().flat_map(|word| expand(tool, word, files)).collect()
}

fn expand(tool: &Tool, word: &str, files: &[&Path]) -> Vec<OsString> {
    let fill = |placeholder: &str, value: &OsStr| {
        word.split(placeholder).map(OsStr::new).collect::<Vec<_>>().join(value)
    };
    if word == "{files}" {
        files.iter().map(|file| name_for(tool, file)).collect()
    } else if word.contains("{file}") {
        files.iter().map(|file| fill("{file}", &name_for(tool, file))).collect()
    } else if word.contains("{unused-path}") {
        vec![fill("{unused-path}", state::area("unused").as_os_str())]
    } else if word.contains("{cache-file}") {
        let name = fs::digest([tool.name.as_bytes(), fs::path_bytes(&tool.dir)]);
        let area = state::area("tool-caches");
        // A tool that then cannot write its cache says so itself.
        let _ = fs::create_private_dir(&area);
        vec![fill("{cache-file}", area.join(name).as_os_str())]
    } else if word.contains("{rust-edition}") {
        let edition = files.first().and_then(|file| rust_edition(file, &tool.root));
        edition.iter().map(|edition| fill("{rust-edition}", edition.as_ref())).collect()
    } else {
        vec![word.into()]
    }
}

fn name_for(tool: &Tool, file: &Path) -> OsString {
    let relative = file.strip_prefix(&tool.dir).ok().filter(|_| tool.spec.relative_paths);
    // A leading `-` would make an option of the name, and `@` a file of options.
    let is_safe = |path: &&Path| !matches!(fs::path_bytes(path), [b'-' | b'@', ..]);
    relative.filter(is_safe).unwrap_or(file).into()
}

/// The edition that `cargo fmt` would pass for this file.
fn rust_edition(file: &Path, root: &Path) -> Option<String> {
    let read =
        |dir: &Path| fs::read_text(&dir.join("Cargo.toml")).ok()?.parse::<toml::Table>().ok();
    let mut manifests = upward(file.parent()?, root).filter_map(read).map(toml::Value::Table);
    let nearest = manifests.next()?;
    let own = nearest.get("package").and_then(|package| package.get("edition"));
    if nearest.get("package").is_some() && own.is_none_or(toml::Value::is_str) {
        return Some(own?.as_str()?.to_owned());
    }
    std::iter::once(nearest).chain(manifests).find_map(|manifest| {
        Some(manifest.get("workspace")?.get("package")?.get("edition")?.as_str()?.to_owned())
    })
}

/// The process for a tool, in its folder and with its variables.
pub fn job(tool: &Tool, program: &Path, arguments: &[OsString]) -> Job {
    let mut job = Job::new(program, &tool.dir).args(arguments);
    if !tool.bins.is_empty() {
        job = job.env("PATH", programs::search_path(&tool.bins));
    }
    tool.spec.env.iter().fold(job, |job, (name, value)| job.env(name, value))
}
