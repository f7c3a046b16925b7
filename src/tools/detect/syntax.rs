//! Whether a tool can read a file, as the project has set it up: a template or a framework's
//! component needs a plugin or a parser.

use std::sync::Arc;

use serde_json::Value;

use super::candidate::Candidate;
use super::reach;
use crate::base::formats::document::{entries, items, strings};
use crate::base::sys::fs;
use crate::project::catalog::BuiltInTool;
use crate::project::folder::Folder;
use crate::tools::file_plan::LeftOut;

/// prettier's own parsers for the languages that templates pass for.
const PLAIN_PARSERS: [&str; 8] =
    ["html", "yaml", "json", "jsonc", "json5", "css", "scss", "markdown"];

pub fn unless_template(candidate: &Candidate, tool: &BuiltInTool) -> Result<(), LeftOut> {
    match candidate.template_sign() {
        Some(sign) if !tool.evidence().reads_templates && !has_parser(candidate, tool) => {
            let reason = format!("{sign}, and the project gives {} no parser for it", tool.name);
            Err(LeftOut { is_for_template: true, ..LeftOut::new(tool.name, reason) })
        }
        _ => Ok(()),
    }
}

/// A plugin that is only installed changes nothing for `.html`: an override has to name its parser.
fn has_parser(candidate: &Candidate, tool: &BuiltInTool) -> bool {
    let Some((folder, settings)) = candidate.folders.iter().find_map(|folder| {
        let own = tool.files.iter().find(|name| folder.has(name));
        let in_manifest = || folder.readable("package.json").get(tool.name).cloned().map(Arc::new);
        Some((folder, own.map(|name| folder.settings(name)).or_else(in_manifest)?))
    }) else {
        return false;
    };
    let path = fs::relative(candidate.file, &folder.path);
    let matches = |globs: &Value| {
        strings(globs).any(|glob| {
            let start = if glob.contains('/') { "" } else { "**/" };
            let glob = format!("{start}{}", glob.trim_start_matches("./"));
            reach::matches_glob(&glob, &path) == Some(true)
        })
    };
    let overrides = items(&settings["overrides"])
        .filter(|entry| matches(&entry["files"]) && !matches(&entry["excludeFiles"]));
    let parser = overrides.filter_map(|entry| entry["options"]["parser"].as_str()).next_back();
    parser.or(settings["parser"].as_str()).is_some_and(|parser| !PLAIN_PARSERS.contains(&parser))
}

pub fn unless_without_plugin(candidate: &Candidate, tool: &BuiltInTool) -> Result<(), LeftOut> {
    let Some(plugins) = tool.evidence().plugins.get(candidate.language) else { return Ok(()) };
    let names_one = |folder: &Folder, file: &str| {
        // The older settings of ESLint write `plugin:vue/essential` for eslint-plugin-vue.
        let short = |plugin: &str| plugin.replace("eslint-plugin-", "plugin:");
        plugins.iter().any(|it| folder.contains(file, it) || folder.contains(file, &short(it)))
    };
    let shared_name = format!("{}-config", tool.program);
    let has_plugin = |folder: &Arc<Folder>| {
        let manifest = folder.readable("package.json");
        let lists = [&manifest["devDependencies"], &manifest["dependencies"]];
        let mut shared = lists.into_iter().flat_map(entries).map(|(name, _)| name);
        let brings_one = |name: &str| {
            let file = format!("node_modules/{name}/package.json");
            name.contains(&shared_name) && candidate.folders.iter().any(|it| names_one(it, &file))
        };
        tool.files.iter().chain(&["package.json"]).any(|file| names_one(folder, file))
            || shared.any(brings_one)
    };
    if candidate.folders.iter().any(has_plugin) {
        return Ok(());
    }
    let example = plugins.first().map_or("", String::as_str);
    let reason =
        format!("the project gives it no plugin for {}, such as {example}", candidate.language);
    Err(LeftOut::new(tool.name, reason))
}
