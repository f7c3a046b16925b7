//! Turns the text of a `formatters.toml` into its raw form, noting unknown keys.

use std::path::PathBuf;

use serde_json::Value;

use super::error::{ConfigError, MAY_BE_TOO_OLD, locate, unknown};
use super::raw::RawConfig;
use super::written::lay_over;

const VERSION: u32 = 1;

pub struct Source {
    pub path: PathBuf,
    pub text: String,
}

impl Source {
    pub fn new(path: PathBuf, text: &str) -> Self {
        // The parser keeps a carriage return in a multi-line string, where a shell would trip on it.
        Self { path, text: text.replace("\r\n", "\n") }
    }
}

/// The configuration, and the mistakes that leave the rest of it usable.
pub type Parsed = (RawConfig, Vec<ConfigError>);

/// Each source lies over those before it.
pub fn table_of(sources: &[Source]) -> toml::Table {
    let mut all = toml::Table::new();
    sources.iter().flat_map(|source| source.text.parse()).for_each(|own| lay_over(&mut all, own));
    all
}

/// Each file is parsed by itself first, so that a mistake is shown where it was made.
pub fn parse_layered(sources: &[Source; 2]) -> Result<Parsed, ConfigError> {
    let errors = [parse(&sources[0])?.1, parse(&sources[1])?.1].concat();
    let raw = table_of(sources).try_into().map_err(|error: toml::de::Error| {
        ConfigError::in_file(&sources[1].path, error.message().to_owned())
    })?;
    Ok((raw, errors))
}

/// `Err` means that nothing in the file can be relied on.
pub fn parse(Source { path, text }: &Source) -> Result<Parsed, ConfigError> {
    let mut ignored = Vec::new();
    let parsed = toml::Deserializer::parse(text).and_then(|deserializer| {
        serde_ignored::deserialize::<_, _, RawConfig>(deserializer, |key| {
            ignored.push(keys_of(&key))
        })
    });
    // A newer format may well not parse, and then its version is the cause to name.
    let version = match &parsed {
        Ok(raw) => raw.version.map(i64::from),
        Err(_) => {
            text.parse::<toml::Table>().ok().and_then(|table| table.get("version")?.as_integer())
        }
    };
    if let Some(version) = version.filter(|version| *version != i64::from(VERSION)) {
        let message = if version > VERSION.into() {
            format!(
                "version {version} is newer than this editgate, which is too old to read it; upgrade editgate"
            )
        } else {
            format!("there is no version {version}; write `version = {VERSION}`")
        };
        return Err(ConfigError::at(path, text, locate(text, &["version"]), message));
    }
    let raw = parsed.map_err(|error| {
        let mut message = error.message().trim().to_owned();
        if message.starts_with("unknown variant") {
            message = format!("{message} ({MAY_BE_TOO_OLD})");
        }
        ConfigError::at(path, text, error.span(), message)
    })?;

    let schema = if ignored.is_empty() { Value::Null } else { schema() };
    // Each costs a search of the file, and a few are enough to show what went wrong.
    let errors = ignored.iter().take(20).filter_map(|keys| {
        let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
        let (key, table) = keys.split_last()?;
        let message = unknown("key", key, valid_keys(&schema, table));
        Some(ConfigError::at(path, text, locate(text, &keys), message))
    });
    Ok((raw, errors.collect()))
}

/// The JSON Schema of `formatters.toml`.
pub fn schema() -> Value {
    schemars::schema_for!(RawConfig).to_value()
}

fn keys_of(path: &serde_ignored::Path) -> Vec<String> {
    use serde_ignored::Path::{Map, NewtypeStruct, NewtypeVariant, Root, Seq, Some};
    match path {
        Root => Vec::new(),
        Seq { parent, index } => [keys_of(parent), vec![index.to_string()]].concat(),
        Map { parent, key } => [keys_of(parent), vec![key.clone()]].concat(),
        Some { parent } | NewtypeStruct { parent } | NewtypeVariant { parent } => keys_of(parent),
    }
}

fn valid_keys<'a>(schema: &'a Value, table: &[&str]) -> impl Iterator<Item = &'a str> + use<'a> {
    let node = table.iter().fold(schema, |node, key| {
        let candidates = [&node["properties"][key], &node["additionalProperties"], &node["items"]];
        let inner = candidates.into_iter().find(|inner| inner.is_object()).unwrap_or(&Value::Null);
        inner["$ref"].as_str().and_then(|target| schema.pointer(&target[1..])).unwrap_or(inner)
    });
    node["properties"].as_object().into_iter().flat_map(|keys| keys.keys().map(String::as_str))
}
