//! What `init` adds to Claude Code's settings besides hooks: deny rules, and a lifted block limit.
//!
//! They look like the person's own, so a key of our own lists them. It travels with the file,
//! which lets anyone's `uninstall` remove exactly those.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::finder::FOLDER;
use super::handlers::SettingsFile;
use super::needs::WiringNeeds;
use crate::base::model::Agent;
use crate::hook::clients::{BLOCK_CAP_VARIABLE, deny_rule};

const RECORD: &str = "addedByEditgate";
/// Version 1 of the wiring has the list in a comment after one hook's command.
const RECORD_IN_COMMENT: &str = " # init also added ";

/// Makes `settings` hold what is needed, and nothing else of ours.
pub fn set(file: &SettingsFile, settings: &mut Value, needs: Option<&WiringNeeds>) -> Result<()> {
    let (permissions, env) = (&settings["permissions"], &settings["env"]);
    for (key, value) in [("permissions", permissions), ("env", env)] {
        ensure!(
            value.is_null() || value.is_object(),
            "{}: {key:?} must be an object",
            file.place_of(key)
        );
    }
    let rules = &permissions["deny"];
    ensure!(
        rules.is_null() || rules.is_array(),
        "{}: \"deny\" must be a list",
        file.place_of("deny")
    );

    let records = file.calls().into_iter().filter_map(|(handler, _)| {
        serde_json::from_str::<Vec<Value>>(handler.command.split_once(RECORD_IN_COMMENT)?.1).ok()
    });
    let was_added: Vec<Value> =
        records.chain(file.value[RECORD].as_array().cloned()).flatten().collect();
    let patterns = needs.iter().filter(|_| !is_sandboxed(file)).flat_map(|needs| &needs.secrets);
    let mut wanted: Vec<Value> = patterns.map(|pattern| deny_rule(pattern).into()).collect();
    // Hooks run this folder's script outside the sandbox, which protects only the client's own files.
    let is_confined = needs.is_some() && is_sandboxed(file);
    wanted.extend(is_confined.then(|| format!("Edit({FOLDER}/**)").into()));
    let mut added = set_rules(settings, &wanted, &was_added);

    let variable = json!(BLOCK_CAP_VARIABLE);
    let cap = &settings["env"][BLOCK_CAP_VARIABLE];
    let is_ours = cap == "0" && was_added.contains(&variable);
    if needs.is_some_and(|needs| needs.unlimited_blocks) && (is_ours || cap.is_null()) {
        settings["env"][BLOCK_CAP_VARIABLE] = "0".into();
        added.push(variable);
    } else if is_ours {
        remove(settings, "env", BLOCK_CAP_VARIABLE);
    }
    if !added.is_empty() {
        settings[RECORD] = added.into();
    } else if let Some(settings) = settings.as_object_mut() {
        settings.shift_remove(RECORD);
    }
    Ok(())
}

/// In the sandbox a deny rule binds every process, so the project's tests could not load `.env`.
pub fn is_sandboxed(file: &SettingsFile) -> bool {
    file.value["sandbox"]["enabled"] == true
}

pub fn denies_env_file(file: &SettingsFile) -> bool {
    file.value["permissions"]["deny"]
        .as_array()
        .is_some_and(|rules| rules.contains(&deny_rule(".env").into()))
}

/// Returns the rules that are now ours.
fn set_rules(settings: &mut Value, wanted: &[Value], was_added: &[Value]) -> Vec<Value> {
    let old = settings["permissions"]["deny"].as_array().cloned().unwrap_or_default();
    let is_theirs = |rule: &Value| old.contains(rule) && !was_added.contains(rule);
    let ours: Vec<Value> = wanted.iter().filter(|rule| !is_theirs(rule)).cloned().collect();
    // Our rules go first: an exception cancels the rules before it, and must not cancel the person's.
    if !old.iter().filter(|rule| !is_theirs(rule)).eq(&ours) {
        let rules: Vec<&Value> =
            ours.iter().chain(old.iter().filter(|rule| is_theirs(rule))).collect();
        match rules.is_empty() {
            true => remove(settings, "permissions", "deny"),
            false => settings["permissions"]["deny"] = json!(rules),
        }
    }
    ours
}

/// The section goes too, if that empties it.
fn remove(settings: &mut Value, section: &str, key: &str) {
    let Some(keys) = settings[section].as_object_mut() else { return };
    keys.shift_remove(key);
    if let (true, Some(settings)) = (keys.is_empty(), settings.as_object_mut()) {
        settings.shift_remove(section);
    }
}

/// Whether `init` would change any of this.
pub fn is_outdated(file: &SettingsFile, needs: &WiringNeeds) -> bool {
    let mut settings = file.value.clone();
    file.client.agent == Agent::Claude
        && set(file, &mut settings, Some(needs)).is_ok()
        && settings != file.value
}

pub fn enables_plugin(file: &SettingsFile) -> bool {
    let mut plugins = file.value["enabledPlugins"].as_object().into_iter().flatten();
    plugins.any(|(name, is_on)| name.starts_with("editgate@") && *is_on == true)
}

/// The `PATH` that these settings give to hooks.
pub fn search_path(file: &SettingsFile) -> Option<&str> {
    file.value["env"]["PATH"].as_str()
}
