//! The terms in which the tables say how a setting loosens, and the look-up of a key in them.

use super::read::plain_key;
use crate::weakening::fits;

pub struct Tool {
    pub name: &'static str,
    /// File names in lower case, each with `#` and the keys of its section if it has one.
    pub files: &'static str,
    pub traits: &'static [Trait],
    /// Keys of things that may be added, such as gates, and that may not be removed.
    pub entries: &'static str,
    /// Patterns for the last keys of a setting, each with `=` and the default if that matters.
    /// `*` is any part of a key, `**` any number of keys. The first match wins.
    pub rules: &'static [(Loosens, &'static str)],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trait {
    /// What it leaves out are tests.
    RunsTests,
    /// Any change of style changes what passes.
    Formats,
    /// A nearer file adds to those above it, instead of replacing them.
    AddsUp,
    /// There is no harmless first use of it.
    NeverFirst,
    /// It starts editgate, and is guarded outside the project too.
    Wiring,
}

/// When a change to a setting loosens a check.
#[derive(Clone, Copy, PartialEq)]
pub enum Loosens {
    Never,
    /// A list of exemptions gains an item, or such a switch is turned on.
    Growing,
    /// The same for a list of regular expressions, which may hold spaces and commas.
    Patterns,
    /// A list of demands loses an item.
    Shrinking,
    /// The same for a list that is detected while it is absent, so that an empty one is a loss.
    Emptying,
    /// The same for a list that means everything while it is absent or holds its default.
    Narrowing,
    /// A switch is turned off.
    Off,
    /// The same for a switch that `strict` turns on.
    OffUnlessStrict,
    Rising,
    Falling,
    /// A severity falls.
    Milder,
    /// The same for a rule, whose severity without the setting depends on presets.
    MilderRule,
    /// A command line changes, other than by plain tightening.
    Command,
    /// The same for the options of one, which loosen by being added too.
    Options,
    /// Python's warning filters lose an `error`, or gain anything else.
    Filters,
    /// Code that exempts is added or changed.
    Code,
    Always,
}

/// The words that most tools use alike. A tool's own rules come first.
const COMMON: [(Loosens, &str); 4] = [
    (Loosens::Never, "$schema *gitignore useignorefile forceexclude skipcovered skipempty"),
    (Loosens::Off, "disallow* strict* enabled=true"),
    (
        Loosens::Growing,
        "*ignore*.** *exclude*.** exclusions.** skip*.** omit disable*.** allow*.** suppress*.** \
         passwithnotests",
    ),
    (Loosens::Rising, "max*"),
];

impl Tool {
    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    pub fn adds_up(&self) -> bool {
        self.has(Trait::AddsUp) || self.has(Trait::Wiring)
    }

    /// How the setting with these plain keys loosens, and its default.
    pub fn rule(&self, keys: &[String]) -> (Loosens, Option<&'static str>) {
        let keys: Vec<&str> =
            keys.iter().map(String::as_str).filter(|key| !key.starts_with('[')).collect();
        for (loosens, patterns) in self.rules.iter().chain(&COMMON) {
            for pattern in patterns.split_ascii_whitespace() {
                let (pattern, default) = pattern
                    .split_once('=')
                    .map_or((pattern, None), |(key, value)| (key, Some(value)));
                let pattern: Vec<String> = pattern.split('.').map(plain_key).collect();
                if (0..keys.len()).any(|start| fits_keys(&pattern, &keys[start..])) {
                    return (*loosens, default);
                }
            }
        }
        (if self.has(Trait::Formats) { Loosens::Always } else { Loosens::Never }, None)
    }

    /// How many of these plain keys name the entry that the setting is part of.
    pub fn entry_length(&self, keys: &[String]) -> Option<usize> {
        let length = self.entries.split_terminator('.').count();
        let is_entry = self.entries.split('.').zip(keys).all(|(pattern, key)| fits(pattern, key));
        (length > 0 && keys.len() >= length && is_entry).then_some(length)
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
