//! The terms in which the catalogue says how a setting weakens, and the look-up of a key in them.

use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::leaf::plain_key;
use crate::base::formats::lexer::SyntaxName;
use crate::guard::weakening::names::{file_name, fits};
use crate::project::catalog::ecosystems;

/// A `[[settings]]`. Its `files` are in lower case, each with `#` and its section's keys if any.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolRules {
    #[serde(rename = "files")]
    _files: IgnoredAny,
    pub name: String,
    /// For files whose extension does not tell.
    pub format: Option<Format>,
    pub syntax: SyntaxName,
    /// For the format `code`: regular expressions whose groups are a key and, if any, its value.
    pub extract: Vec<String>,
    traits: Vec<Trait>,
    /// Keys of things that may be added, such as gates, and that may not be removed.
    entries: String,
    /// Patterns for the last keys of a setting, each with `=` and the default if that matters.
    /// `*` is any part of a key, `**` any number of keys. The first match wins.
    rules: Vec<(Weakens, String)>,
    /// The tool whose rules it shares.
    like: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Toml,
    Yaml,
    Xml,
    /// JSON with comments, or the object literals of JavaScript.
    Script,
    /// A client's JSON, of whose hooks only editgate's count.
    Wiring,
    Ini,
    Ignore,
    Recipes,
    GitHook,
    Conftest,
    /// A program, such as a Gradle script, in which only some statements are known.
    Code,
    /// The whole text is the one setting `text`.
    Whole,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trait {
    /// What it leaves out are tests.
    RunsTests,
    /// It is a formatter, so a change to any of its settings changes what passes.
    Formats,
    /// A nearer file adds to those above it, instead of replacing them.
    AddsUp,
    /// Even its first settings are compared, with having none.
    NeverFirst,
    /// It starts editgate, and is guarded outside the project too.
    Wiring,
}

/// When a change to a setting weakens a check.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Weakens {
    Never,
    /// A list of exemptions gains an item, or such a switch is turned on.
    Growing,
    /// Like `Growing`, for regular expressions, which may hold spaces and commas.
    Patterns,
    /// A list of demands loses an item.
    Shrinking,
    /// Like `Shrinking`, for a list that is detected while it is absent, so that `[]` is a loss.
    Emptying,
    /// Like `Shrinking`, for a list that means everything while it is absent or holds its default.
    Narrowing,
    /// A switch is turned off.
    Off,
    /// Like `Off`, for a switch that `strict` turns on.
    OffUnlessStrict,
    Rising,
    Falling,
    /// A severity falls.
    Milder,
    /// Like `Milder`, for a rule, whose severity without the setting depends on presets.
    MilderRule,
    /// A command line changes, other than by plain tightening.
    Command,
    /// Like `Command`, for options alone, which can also weaken by being set for the first time.
    Options,
    /// The line that starts editgate changes, other than by naming the client or giving more time.
    OwnHook,
    /// Python's warning filters lose an `error`, or gain anything else.
    Filters,
    /// Code that exempts is added or changed.
    Code,
    /// Code that checks is changed or removed.
    Frozen,
    Always,
}

/// The words that most tools use alike. A tool's own rules come first.
const COMMON: [(Weakens, &str); 4] = [
    (Weakens::Never, "$schema *gitignore useignorefile forceexclude skipcovered skipempty"),
    (Weakens::Off, "disallow* strict* enabled=true"),
    (
        Weakens::Growing,
        "*ignore*.** *exclude*.** exclusions.** skip*.** omit disable*.** allow*.** suppress*.** \
         passwithnotests",
    ),
    (Weakens::Rising, "max*"),
];

/// Whether some tool reads settings from a file of this name. Nothing is parsed to find out.
pub fn is_known(path: &Path) -> bool {
    let path = lower_case(path);
    let mut all = ecosystems::sections("settings").chain(ecosystems::sections("ci"));
    all.any(|section| keys_in(section, &path).is_some())
}

pub fn is_ci(path: &Path) -> bool {
    let path = lower_case(path);
    ecosystems::sections("ci").any(|section| keys_in(section, &path).is_some())
}

/// Whether a file serves other ends too, so that its existence configures no tool.
pub fn is_shared(path: &Path) -> bool {
    ecosystems::sections("shared-settings")
        .flat_map(|it| it.files)
        .any(|it| fits(it, &file_name(path)))
}

/// The tools that read this file, each with the keys that lead to its section.
pub fn places(path: &Path) -> impl Iterator<Item = (&'static ToolRules, &'static str)> {
    static ALL: LazyLock<Vec<OnceLock<ToolRules>>> =
        LazyLock::new(|| ecosystems::sections("settings").map(|_| OnceLock::new()).collect());
    let path = lower_case(path);
    ecosystems::sections("settings").zip(&*ALL).filter_map(move |(section, tool)| {
        let keys = keys_in(section, &path)?;
        Some((tool.get_or_init(|| ToolRules::of(section)), keys))
    })
}

fn lower_case(path: &Path) -> Vec<String> {
    path.iter().map(|part| part.to_string_lossy().to_lowercase()).collect()
}

fn keys_in(section: &ecosystems::Section, path: &[String]) -> Option<&'static str> {
    section.files.iter().find_map(|place| {
        let (file, keys) = place.split_once('#').unwrap_or((place, ""));
        let mut parts = path.iter().rev();
        file.rsplit('/').all(|part| parts.next().is_some_and(|it| fits(part, it))).then_some(keys)
    })
}

impl ToolRules {
    fn of(section: &ecosystems::Section) -> Self {
        let mut tool: Self = section.parse();
        if let Some(like) = &tool.like {
            let mut all = ecosystems::sections("settings").map(|section| section.parse::<Self>());
            tool.rules = all.find(|it| it.name == *like).expect("a test reads every tool").rules;
        }
        tool
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    pub fn adds_up(&self) -> bool {
        self.has(Trait::AddsUp) || self.has(Trait::Wiring)
    }

    /// How the setting with these plain keys weakens, and its default.
    pub fn rule(&self, keys: &[String]) -> (Weakens, Option<&str>) {
        let keys: Vec<&str> =
            keys.iter().map(String::as_str).filter(|key| !key.starts_with('[')).collect();
        for (weakens, patterns) in
            self.rules.iter().map(|(how, keys)| (*how, &**keys)).chain(COMMON)
        {
            for pattern in patterns.split_ascii_whitespace() {
                let (written, default) = pattern.split_once('=').unzip();
                let pattern: Vec<_> =
                    written.unwrap_or(pattern).split('.').map(plain_key).collect();
                if (0..keys.len()).any(|start| fits_keys(&pattern, &keys[start..])) {
                    return (weakens, default);
                }
            }
        }
        (if self.has(Trait::Formats) { Weakens::Always } else { Weakens::Never }, None)
    }

    /// How many of these plain keys name the entry that the setting is part of.
    pub fn entry_length(&self, keys: &[String]) -> Option<usize> {
        let length = self.entries.split_terminator('.').count();
        let is_entry = self.entries.split('.').zip(keys).all(|(pattern, key)| fits(pattern, key));
        // A switch beside the entries is not one of them.
        (length > 0 && keys.len() > length && is_entry).then_some(length)
    }
}

fn fits_keys(pattern: &[String], keys: &[&str]) -> bool {
    match (pattern, keys) {
        ([first, rest @ ..], _) if first == "**" => {
            (0..=keys.len()).any(|skipped| fits_keys(rest, &keys[skipped..]))
        }
        ([first, rest @ ..], [key, keys @ ..]) => fits(first, key) && fits_keys(rest, keys),
        _ => pattern.is_empty() && keys.is_empty(),
    }
}

#[cfg(test)]
#[test]
fn every_tool_in_the_catalogue_can_be_read() {
    for section in ecosystems::sections("settings") {
        let tool = ToolRules::of(section);
        assert!(!tool.name.is_empty(), "{section:?}");
        let mut files = section.files.iter().filter_map(|it| it.split('#').next());
        assert!(files.all(|it| it == it.to_lowercase()));
        for pattern in &tool.extract {
            assert!(regex::Regex::new(pattern).unwrap().captures_len() > 1, "{pattern}");
        }
    }
}
