//! The built-in languages, tools and ecosystems. They are data: `languages.toml`, and one file each
//! in `tools/` and `ecosystems/`.

pub mod ecosystems;
pub mod evidence;
mod leftovers;
mod spec;

use std::path::Path;
use std::sync::{Arc, OnceLock};

pub use leftovers::Leftover;
pub use spec::*;

use crate::base::sys::fs;

include!(concat!(env!("OUT_DIR"), "/catalog.rs"));

/// Extensions that make `Dockerfile.EXTENSION` a template for one, or a file about one.
const COMPANIONS: [&str; 8] =
    ["dockerignore", "in", "template", "tmpl", "tpl", "erb", "txt", "patch"];

#[derive(Debug)]
pub struct Language {
    pub name: &'static str,
    /// In lower case, without the dot.
    pub extensions: &'static [&'static str],
    /// Whole file names.
    pub names: &'static [&'static str],
    /// Names with a `*`, for files whose extension is no language's.
    patterns: &'static [&'static str],
    /// Programs in a shebang, without their version.
    pub interpreters: &'static [&'static str],
    shared_extension: Option<SharedExtension>,
    /// Indentation has no meaning in it, so a part of a file may be indented anew.
    pub free_form: bool,
}

/// An extension that another language has too. A formatter would ruin that language's files.
#[derive(Debug)]
struct SharedExtension {
    name: &'static str,
    /// A file is in this language if one of its lines starts with one of these.
    line_starts: &'static [&'static str],
}

impl SharedExtension {
    fn is_shown_by(&self, path: &Path) -> bool {
        let shows = |line: &str| self.line_starts.iter().any(|start| line.starts_with(start));
        path.is_file() && fs::read_text(path).is_ok_and(|text| text.lines().any(shows))
    }
}

/// An entry of `tools/`. What detection asks of every tool is indexed at compile time, so that only
/// the entries in use are parsed.
#[derive(Debug)]
pub struct BuiltInTool {
    pub name: &'static str,
    pub program: &'static str,
    pub subcommand: Option<&'static str>,
    pub role: Role,
    pub languages: &'static [&'static str],
    /// Whether the tests run the real program. Entries in `never-run/` only follow its documentation.
    pub is_proven: bool,
    /// Whether its findings can name a notebook's cell.
    names_cells: bool,
    // These are the fields of the same names in its `Evidence`.
    pub files: &'static [&'static str],
    pub sections: &'static [&'static str],
    pub unless: &'static [&'static str],
    pub npm: &'static [&'static str],
    pub pypi: &'static [&'static str],
    pub pre_commit: &'static [&'static str],
    pub hook_args: &'static [&'static str],
    pub started_by: &'static [&'static str],
    pub reads_any_text: bool,
    text: &'static str,
}

impl BuiltInTool {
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

    /// This parses the entry, so ask only of a tool that is in use.
    pub fn evidence(&self) -> &'static evidence::Evidence {
        &self.spec().evidence
    }

    /// The other entries that run the same program.
    pub fn siblings(&self) -> impl Iterator<Item = &'static Self> {
        TOOLS.iter().filter(|other| other.program == self.program && other.name != self.name)
    }

    /// A linter, or the entry that does all of a program's jobs if linting is one of them.
    pub fn lints(&self) -> bool {
        self.role == Role::Linter
            || self.name == self.program && self.siblings().any(|part| part.role == Role::Linter)
    }

    /// Any other program would take a notebook's JSON for source code.
    pub fn reads_notebooks(&self) -> bool {
        self.names_cells || self.siblings().any(|sibling| sibling.names_cells)
    }
}

pub fn tool(name: &str) -> Option<&'static BuiltInTool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

/// Whether the tool is a built-in one that reads any text, such as a spelling checker.
pub fn is_for_any_text(name: &str) -> bool {
    tool(name).is_some_and(|tool| tool.reads_any_text)
}

pub fn language(name: &str) -> Option<&'static Language> {
    LANGUAGES.iter().find(|language| language.name == name)
}

/// The language that a file's name or extension stands for. Where two languages have the same
/// extension, the file's text decides.
pub fn language_by_name(path: &Path) -> Option<&'static Language> {
    let name = path.file_name()?.to_string_lossy();
    LANGUAGES.iter().find(|language| language.names.contains(&&*name)).or_else(|| {
        let extension = path.extension()?.to_string_lossy().to_ascii_lowercase();
        let by_extension = |language: &&Language| {
            let shared = language.shared_extension.as_ref();
            language.extensions.contains(&&*extension)
                || shared.is_some_and(|it| it.name == extension && it.is_shown_by(path))
        };
        let by_pattern = |language: &&Language| {
            language.patterns.iter().any(|pattern| ecosystems::ends_like(path, pattern))
                && !COMPANIONS.contains(&&*extension)
        };
        LANGUAGES.iter().find(by_extension).or_else(|| LANGUAGES.iter().find(by_pattern))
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
    fn a_name_that_is_open_to_doubt_is_settled() {
        let dir = tempfile::tempdir().unwrap();
        let cases = [
            ("a.m", "// Mine\n#import <Foundation/Foundation.h>\n", Some("cpp")),
            ("b.m", "function y = f(x)\n  y = x';\nend\n", None),
            ("a.t", "use Test::More;\n", Some("perl")),
            ("b.t", "  $ echo use strict\n", None),
            ("Dockerfile.prod", "", Some("dockerfile")),
            ("Dockerfile.md", "", Some("markdown")),
            ("Dockerfile.dockerignore", "", None),
            ("a.tftest.hcl", "", Some("terraform")),
            ("a.hcl", "", None),
        ];
        for (name, text, expected) in cases {
            let path = dir.path().join(name);
            std::fs::write(&path, text).unwrap();
            assert_eq!(language_by_name(&path).map(|language| language.name), expected, "{name}");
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
