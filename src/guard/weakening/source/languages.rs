//! What the catalogue says a test, a skip mark and a suppression look like in each language.

use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::base::formats::lexer::SyntaxName;
use crate::guard::weakening::names::{file_name, fits};
use crate::project::catalog::ecosystems::{self, Section};

/// A `[[source]]`. Its patterns see code whose strings and comments are blank.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct SourceRules {
    #[serde(rename = "files")]
    _files: IgnoredAny,
    #[serde(rename = "extensions")]
    _extensions: IgnoredAny,
    pub syntax: SyntaxName,
    /// The names of files whose tests are run; empty for any that looks like a test file.
    pub test_files: String,
    /// The start of a test. The one group that takes part is its name.
    pub test: CodePattern,
    /// A mark that keeps tests from running or failing. Its group, if any, is the mark.
    pub skip: CodePattern,
    /// Outside files of tests, such marks mean something else.
    pub skips_only_in_tests: bool,
    /// A mark in a file of tests that is written inside a string or a comment.
    pub skip_in_text: CodePattern,
    /// Code that silences a check. Its group lists the rules.
    pub suppression: CodePattern,
    /// The start of an assertion that `[[expectation]]` does not know.
    pub assertion: CodePattern,
}

/// A regular expression in the catalogue, or none.
#[derive(Default, Deserialize)]
#[serde(try_from = "String")]
pub struct CodePattern(pub Option<Regex>);

impl TryFrom<String> for CodePattern {
    type Error = regex::Error;

    /// Unicode word boundaries would make every search of a text with an accent in it slow.
    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        let pattern = pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[[:word:]]");
        Ok(Self(Some(Regex::new(&pattern)?)))
    }
}

impl CodePattern {
    pub fn is_in(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|pattern| pattern.is_match(text))
    }

    pub fn all_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = regex::Captures<'a>> {
        self.0.iter().flat_map(move |pattern| pattern.captures_iter(text))
    }
}

/// A comment that silences a check, in any language: the directive, and then its rules.
pub static DIRECTIVE: LazyLock<CodePattern> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct SuppressingComment {
        pattern: String,
    }
    let all = ecosystems::sections("suppressing-comment").map(Section::parse::<SuppressingComment>);
    let directives = all.map(|comment| comment.pattern).collect::<Vec<_>>().join("|");
    let rules = r"(?: [:=\[(]?\s* [\w@/.*-]+ (?:\s*,\s*[\w@/.*-]+)* [\])]? )?";
    let pattern = format!(r"(?x) (?:^[\s*!]* | \#\s* | \s//\s*) ({directives}) ({rules})");
    pattern.try_into().expect("a test compiles it")
});

/// Whether the file is in a language whose marks are known.
pub fn is_known(path: &Path) -> bool {
    find(path).is_some()
}

/// Only the languages that a turn touched are ever parsed.
pub fn rules_for(path: &Path) -> Option<&'static SourceRules> {
    find(path).map(|(section, rules)| rules.get_or_init(|| section.parse()))
}

fn find(path: &Path) -> Option<&'static (&'static Section, OnceLock<SourceRules>)> {
    static ALL: LazyLock<Vec<(&Section, OnceLock<SourceRules>)>> =
        LazyLock::new(|| ecosystems::sections("source").map(|it| (it, OnceLock::new())).collect());
    let name = file_name(path);
    let extension = name.rsplit_once('.')?.1;
    ALL.iter().find(|(section, _)| {
        section.extensions.contains(&extension) || section.files.iter().any(|it| fits(it, &name))
    })
}

#[cfg(test)]
#[test]
fn every_language_with_tests_has_a_way_to_skip_them() {
    for section in ecosystems::sections("source") {
        let rules: SourceRules = section.parse();
        assert_eq!(rules.test.0.is_some(), rules.skip.0.is_some(), "{section:?}");
    }
    assert!(DIRECTIVE.is_in("noqa"));
}
