//! The built-in languages, tools and ecosystems. They are data: `languages.toml`, and one file each
//! in `tools/` and `ecosystems/`.

pub mod ecosystems;
pub mod evidence;
mod spec;

use std::path::Path;
use std::sync::{Arc, OnceLock};

pub use spec::{CommandLine, Role, Scope, ToolOutput, ToolSpec, WorkerKind};

include!(concat!(env!("OUT_DIR"), "/catalog.rs"));

#[derive(Debug)]
pub struct Language {
    pub name: &'static str,
    /// In lower case, without the dot.
    pub extensions: &'static [&'static str],
    /// Whole file names.
    pub names: &'static [&'static str],
    /// Programs in a shebang, without their version.
    pub interpreters: &'static [&'static str],
}

#[derive(Debug)]
pub struct Entry {
    pub name: &'static str,
    pub languages: &'static [&'static str],
    text: &'static str,
}

impl Entry {
    /// Parsed once, since a command asks again for each file.
    pub fn spec(&self) -> &'static Arc<ToolSpec> {
        static SPECS: [OnceLock<Arc<ToolSpec>>; TOOLS.len()] = [const { OnceLock::new() }; _];
        let index = TOOLS.iter().take_while(|tool| tool.name != self.name).count();
        let parse = || toml::from_str(self.text).expect("a test parses every entry");
        SPECS[index].get_or_init(|| Arc::new(parse()))
    }

    /// The entry's keys, for a user's own keys to be laid over.
    pub fn table(&self) -> toml::Table {
        self.text.parse().expect("the build parses every entry")
    }
}

pub fn tool(name: &str) -> Option<&'static Entry> {
    TOOLS.iter().find(|tool| tool.name == name)
}

pub fn language(name: &str) -> Option<&'static Language> {
    LANGUAGES.iter().find(|language| language.name == name)
}

/// The language that a file's name or extension stands for.
pub fn language_by_name(path: &Path) -> Option<&'static Language> {
    let name = path.file_name()?.to_string_lossy();
    LANGUAGES.iter().find(|language| language.names.contains(&&*name)).or_else(|| {
        let extension = path.extension()?.to_string_lossy().to_ascii_lowercase();
        LANGUAGES.iter().find(|language| language.extensions.contains(&&*extension))
    })
}

/// The language of a script that starts like `#!/usr/bin/env -S python3.12 -u`.
pub fn language_by_shebang(first_line: &str) -> Option<&'static Language> {
    let program = first_line
        .strip_prefix("#!")?
        .split_whitespace()
        .map(|word| word.rsplit('/').next().unwrap_or(word))
        .find(|word| *word != "env" && !word.starts_with('-') && !word.contains('='))?
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    LANGUAGES.iter().find(|language| language.interpreters.contains(&program))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_is_valid_and_has_only_known_keys() {
        for entry in TOOLS {
            let deserializer = toml::Deserializer::parse(entry.text).unwrap();
            let unknown = |key: serde_ignored::Path| panic!("{}: unknown key {key}", entry.name);
            let spec: ToolSpec = serde_ignored::deserialize(deserializer, unknown).unwrap();
            assert_eq!(spec.validate(), Ok(()), "{}", entry.name);
            for name in entry.languages {
                assert!(language(name).is_some(), "{}: unknown language {name}", entry.name);
            }
        }
    }

    #[test]
    fn a_shebang_names_its_language() {
        let name = |line| language_by_shebang(line).map(|language| language.name);
        assert_eq!(name("#!/usr/bin/env -S PYTHONUTF8=1 python3.12 -u\r"), Some("python"));
        assert_eq!(name("#! /bin/sh -e"), Some("shell"));
        assert_eq!(name("#!/usr/bin/awk -f"), None);
        assert_eq!(name("python"), None);
    }
}
