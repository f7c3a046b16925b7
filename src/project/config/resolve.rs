//! Checks a raw configuration's names and patterns, so that nothing below has to.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::error::{ConfigError, locate, unknown};
use super::gate::{FILES_WORD, has_files_as_words};
use super::parse::{Parsed, Source, table_of};
use super::raw::{EditSettings, LanguageSettings, Occasion, RawGate, ToolLists};
use super::{Config, Gate, ListedLanguage, Override, Patterns};
use crate::base::sys::fs;
use crate::project::catalog::{self, Role, Scope, ToolSpec};

pub fn resolve(dir: &Path, sources: &[Source], (raw, errors): Parsed) -> Config {
    let mut resolver =
        Resolver { dir, sources, errors, tools: BTreeMap::new(), broken_tools: Vec::new() };
    resolver.define_tools(raw.tool);
    let languages: Vec<ListedLanguage> =
        raw.lang.into_iter().map(|(name, settings)| resolver.language(name, settings)).collect();

    let mut overrides = Vec::new();
    for (index, raw) in raw.r#override.into_iter().enumerate() {
        let index = index.to_string();
        if raw.paths.is_empty() {
            resolver.report(&["override", &index], "an override needs `paths`".to_owned());
        }
        let paths = resolver.patterns(&["override", &index, "paths"], raw.paths);
        let mut lists = BTreeMap::new();
        for (name, tools) in raw.lang {
            let keys = ["override", &index, "lang", &name];
            let own = languages.iter().map(|language| language.name.as_str());
            let mut valid = own.chain(catalog::LANGUAGES.iter().map(|language| language.name));
            if !valid.clone().any(|other| other == name) {
                resolver.report(&keys, unknown("language", &name, &mut valid));
            }
            let tools = resolver.tool_lists(&keys, tools);
            lists.insert(name, tools);
        }
        overrides.push(Override { paths, languages: lists });
    }
    for (index, ban) in raw.guard.ban.iter().enumerate() {
        let fault = match shlex::split(&ban.command) {
            Some(words) if words.is_empty() => "a ban needs a `command`",
            Some(_) if !ban.command.contains(['|', ';', '&', '*']) => continue,
            _ => "a ban is one program and its leading words, such as \"pip install\"",
        };
        resolver.report(&["guard", "ban", &index.to_string()], fault.to_owned());
    }
    resolver.patterns(&["guard", "secret-files"], raw.guard.secret_files.clone());

    Config {
        dir: dir.to_owned(),
        local_keys: sources.get(1..).map(outer_keys).unwrap_or_default(),
        exclude: resolver.patterns(&["exclude"], raw.exclude),
        detect: raw.detect.unwrap_or(true),
        edit: with_wait_from_environment(raw.edit),
        stop: raw.stop,
        guard: raw.guard,
        notify: raw.notify,
        context: raw.context,
        gates: resolver.gates(raw.gate),
        languages,
        overrides,
        tools: resolver.tools,
        errors: resolver.errors,
    }
}

/// Each section's keys, such as `stop.wait` and `gate.tests`.
fn outer_keys(sources: &[Source]) -> Vec<String> {
    let keys = |(name, value): (String, toml::Value)| match value.as_table() {
        Some(section) => section.keys().map(|key| format!("{name}.{key}")).collect(),
        None => vec![name],
    };
    table_of(sources).into_iter().flat_map(keys).collect()
}

/// How long a linter is worth waiting for depends on the machine, as in CI, more than on the project.
fn with_wait_from_environment(edit: EditSettings) -> EditSettings {
    let written = std::env::var("EDITGATE_EDIT_WAIT").ok();
    let wait = written.and_then(|text| toml::Value::String(text).try_into().ok());
    EditSettings { wait: wait.unwrap_or(edit.wait), ..edit }
}

struct Resolver<'a> {
    dir: &'a Path,
    sources: &'a [Source],
    errors: Vec<ConfigError>,
    tools: BTreeMap<String, Arc<ToolSpec>>,
    broken_tools: Vec<String>,
}

impl Resolver<'_> {
    fn report(&mut self, keys: &[&str], message: String) {
        let has_key = |source: &&Source| {
            let table = table_of(std::slice::from_ref(source));
            table.get(keys[0]).is_some_and(|section| {
                keys.get(1).is_none_or(|key| !section.is_table() || section.get(key).is_some())
            })
        };
        let source = self.sources.iter().skip(1).find(has_key).or(self.sources.first());
        if let Some(Source { path, text }) = source.filter(|_| self.errors.len() < 40) {
            self.errors.push(ConfigError::at(path, text, locate(text, keys), message));
        }
    }

    fn patterns(&mut self, keys: &[&str], lines: Vec<String>) -> Patterns {
        for (index, line) in lines.iter().enumerate() {
            if let Some(fault) = Patterns::fault_in(line) {
                self.report(&[keys, &[&index.to_string()]].concat(), fault);
            }
        }
        Patterns::new(self.dir, lines)
    }

    fn define_tools(&mut self, written: BTreeMap<String, ToolSpec>) {
        let changes_built_in = written.keys().any(|name| catalog::tool(name).is_some());
        let document = changes_built_in.then(|| table_of(self.sources));
        for (name, own) in written {
            let keys =
                document.as_ref().and_then(|document| document.get("tool")?.get(&name)?.as_table());
            let built_in =
                catalog::tool(&name).zip(keys).and_then(|(entry, keys)| overlay(entry, keys));
            let spec = built_in.unwrap_or(own);
            let fault = match spec.validate() {
                Ok(()) => {
                    self.tools.insert(name, Arc::new(spec));
                    continue;
                }
                Err(_) if spec.command.0.is_empty() && catalog::tool(&name).is_none() => {
                    let hint = unknown("tool", &name, catalog::TOOLS.iter().map(|tool| tool.name));
                    format!("{hint} A tool of your own needs a `command`.")
                }
                Err(fault) => format!("tool {name:?}: {fault}"),
            };
            self.report(&["tool", &name], fault);
            self.broken_tools.push(name);
        }
    }

    fn language(&mut self, name: String, settings: LanguageSettings) -> ListedLanguage {
        let keys = ["lang", name.as_str()];
        if catalog::language(&name).is_none()
            && settings.extensions.is_none()
            && settings.files.is_empty()
        {
            let hint =
                unknown("language", &name, catalog::LANGUAGES.iter().map(|language| language.name));
            self.report(
                &keys,
                format!("{hint} A language of your own needs `extensions` or `files`."),
            );
        }
        let suffix = |written: &String| {
            format!(".{}", written.trim().trim_start_matches(['*', '.']).to_lowercase())
        };
        ListedLanguage {
            suffixes: settings.extensions.map(|extensions| extensions.iter().map(suffix).collect()),
            files: self.patterns(&["lang", &name, "files"], settings.files),
            tools: self.tool_lists(&keys, ToolLists { fix: settings.fix, check: settings.check }),
            name,
        }
    }

    fn tool_lists(&mut self, keys: &[&str], lists: ToolLists) -> ToolLists {
        let mut usable = |list: &str, names: Vec<String>| {
            let mut kept = Vec::new();
            for (index, name) in names.into_iter().enumerate() {
                match self.fault_in_use(&name, list == "fix") {
                    Some(fault) => {
                        self.report(&[keys, &[list, &index.to_string()]].concat(), fault)
                    }
                    None if self.broken_tools.contains(&name) => {}
                    None => kept.push(name),
                }
            }
            kept
        };
        ToolLists {
            fix: lists.fix.map(|names| usable("fix", names)),
            check: lists.check.map(|names| usable("check", names)),
        }
    }

    fn fault_in_use(&self, name: &str, as_fixer: bool) -> Option<String> {
        let Some(spec) = self.tools.get(name) else {
            let known = catalog::tool(name).is_some()
                || self.broken_tools.iter().any(|other| other == name);
            let built_in = catalog::TOOLS.iter().map(|tool| tool.name);
            let valid = self.tools.keys().map(String::as_str).chain(built_in);
            return (!known).then(|| unknown("tool", name, valid));
        };
        let rewrites = as_fixer && spec.role != Role::Checker && spec.scope == Scope::File;
        let names_file =
            spec.command.0.iter().chain(&spec.args).any(|word| word.contains("{file}"));
        (rewrites && !spec.stdin && !names_file).then(|| {
            format!("fixer {name:?} is never given the file; put {{file}} in its command, or set `stdin = true`")
        })
    }

    fn gates(&mut self, written: BTreeMap<String, RawGate>) -> Vec<Gate> {
        let mut gates = Vec::new();
        for (name, raw) in written {
            let mut run = raw.run.unwrap_or_default();
            if run.trim().is_empty() {
                self.report(&["gate", &name], format!("gate {name:?} needs `run`, its shell line"));
            } else if !has_files_as_words(&run) {
                let fault = format!("{FILES_WORD} must be a word of its own, outside any quotes");
                self.report(&["gate", &name, "run"], fault);
                run.clear();
            }
            gates.push(Gate {
                run,
                home: self.dir.to_owned(),
                dir: raw
                    .dir
                    .map_or_else(|| self.dir.to_owned(), |dir| fs::resolve(&self.dir.join(dir))),
                files: raw.files.map(|lines| self.gate_files(&name, "files", lines)),
                writes: self.gate_files(&name, "writes", raw.writes),
                on: raw.on.unwrap_or_else(|| vec![Occasion::Stop, Occasion::Push]),
                timeout: raw.timeout.map(|limit| limit.0),
                cache: raw.cache.unwrap_or(true),
                after: raw.after,
                report: raw.report.map(Into::into).unwrap_or_default(),
                lock: raw.lock,
                isolated: raw.isolated || raw.early,
                early: raw.early,
                name,
            });
        }
        self.in_dependency_order(gates)
    }

    fn gate_files(&mut self, name: &str, key: &str, lines: Vec<String>) -> Vec<Patterns> {
        self.patterns(&["gate", name, key], lines.clone());
        let mut by_base = BTreeMap::<&Path, Vec<String>>::new();
        for line in lines {
            let (negation, mut pattern) = line.split_at(usize::from(line.starts_with('!')));
            let mut base = self.dir;
            while let Some(rest) = pattern.strip_prefix("../") {
                (base, pattern) = (base.parent().unwrap_or(base), rest);
            }
            let line = match pattern {
                _ if base == self.dir => line.clone(),
                "" => format!("{negation}/*"),
                _ => format!("{negation}/{pattern}"),
            };
            by_base.entry(base).or_default().push(line);
        }
        by_base.into_iter().map(|(base, lines)| Patterns::new(base, lines)).collect()
    }

    /// Drops the `after` entries that could never be met, so that every gate still runs.
    fn in_dependency_order(&mut self, mut waiting: Vec<Gate>) -> Vec<Gate> {
        let names: Vec<String> = waiting.iter().map(|gate| gate.name.clone()).collect();
        let mut ordered: Vec<Gate> = Vec::new();
        while !waiting.is_empty() {
            let is_placed = |name: &String| ordered.iter().any(|gate| gate.name == *name);
            let is_ready = |gate: &Gate| {
                gate.after.iter().all(|name| is_placed(name) || !names.contains(name))
            };
            let awaited_by = |at: usize| {
                waiting.iter().position(|it| waiting[at].after.contains(&it.name)).unwrap_or(at)
            };
            // If none is ready, this many steps end inside a circle, not at a gate that waits for one.
            let in_circle = || waiting.iter().fold(0, |at, _| awaited_by(at));
            let next = waiting.iter().position(is_ready).unwrap_or_else(in_circle);
            let mut gate = waiting.remove(next);
            for unmet in gate.after.extract_if(.., |name| !is_placed(name)).collect::<Vec<_>>() {
                let fault = if names.contains(&unmet) {
                    format!("gates {:?} and {unmet:?} wait for each other", gate.name)
                } else {
                    unknown("gate", &unmet, names.iter().map(String::as_str))
                };
                self.report(&["gate", &gate.name, "after"], fault);
            }
            ordered.push(gate);
        }
        ordered
    }
}

fn overlay(entry: &catalog::BuiltInTool, keys: &toml::Table) -> Option<ToolSpec> {
    let mut table = entry.table();
    if keys.contains_key("command") {
        // These repeat the built-in command's options, so they would disagree with the new one.
        table.remove("check-command");
        table.remove("screen-command");
    }
    table.extend(keys.clone());
    table.try_into().ok()
}
