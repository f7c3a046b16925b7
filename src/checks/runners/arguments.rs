//! Takes the targets out of a runner's arguments and puts others in, keeping the rest as typed.

use crate::base::shell::{TypedWord, listed, option_name};

/// A runner's flags, separated by spaces. The words after a flag that is not listed may be its
/// values, so they are kept: that can run more tests than needed, but never other ones.
pub struct Flags<'a> {
    pub switches: &'a str,
    pub with_value: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
enum WordUse {
    Flag,
    Value,
    Target,
    /// An unknown flag, or a word after one.
    Unclear,
}

#[derive(Clone)]
pub struct Arguments(Vec<(TypedWord, WordUse)>);

impl Arguments {
    pub fn read(words: &[TypedWord], flags: &Flags) -> Self {
        let is_switch = |flag: &str| listed(flags.switches, flag);
        let has_value = |flag: &str| listed(flags.with_value, flag);
        let mut next = WordUse::Target;
        let read = |word: &TypedWord| {
            let text = word.text.as_str();
            let role;
            (role, next) = match next {
                WordUse::Value => (WordUse::Value, WordUse::Target),
                _ if text.starts_with('$') => (WordUse::Unclear, WordUse::Unclear),
                _ if !text.starts_with('-') => (next, next),
                _ if has_value(text) => (WordUse::Flag, WordUse::Value),
                _ if is_switch(text)
                    || text.starts_with("--no-")
                    || text.contains('=')
                    || text.get(..2).is_some_and(has_value)
                    || text[1..].chars().all(|letter| is_switch(&format!("-{letter}"))) =>
                {
                    (WordUse::Flag, WordUse::Target)
                }
                _ => (WordUse::Unclear, WordUse::Unclear),
            };
            (word.clone(), role)
        };
        Self(words.iter().map(read).collect())
    }

    pub fn targets(&self) -> Vec<&str> {
        let targets = self.0.iter().filter(|(_, role)| *role == WordUse::Target);
        targets.map(|(word, _)| word.text.as_str()).collect()
    }

    pub fn without_targets(mut self) -> Self {
        self.0.retain(|(_, role)| *role != WordUse::Target);
        self
    }

    /// Without this flag and its value.
    pub fn without(mut self, flag: &str) -> Self {
        let mut dropped = false;
        self.0.retain(|(word, role)| {
            dropped =
                if *role == WordUse::Value { dropped } else { option_name(&word.text) == flag };
            !dropped
        });
        self
    }

    pub fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|(word, role)| *role != WordUse::Value && option_name(&word.text) == flag)
    }

    /// Whether a word that was kept may be a target.
    pub fn may_have_targets(&self) -> bool {
        self.0.iter().any(|(word, role)| *role == WordUse::Unclear && !word.text.starts_with('-'))
    }

    /// These arguments and more: at the end, unless an unknown flag there could swallow them.
    pub fn and<T: AsRef<str>>(self, more: impl IntoIterator<Item = T>) -> Vec<TypedWord> {
        let more: Vec<TypedWord> =
            more.into_iter().map(|text| TypedWord::literal(text.as_ref())).collect();
        let swallows = self.0.last().is_some_and(|(_, role)| *role == WordUse::Unclear)
            && more.first().is_some_and(|word| !word.text.starts_with('-'));
        let own = self.0.into_iter().map(|(word, _)| word);
        if swallows { more.into_iter().chain(own).collect() } else { own.chain(more).collect() }
    }

    pub fn into_words(self) -> Vec<TypedWord> {
        self.0.into_iter().map(|(word, _)| word).collect()
    }
}
