//! Takes the targets out of a runner's arguments and puts others in, keeping the rest as typed.

#[derive(Clone, PartialEq)]
pub struct Word {
    /// As it stands in the shell line, with its quotes, variables and wildcards.
    pub typed: String,
    pub text: String,
}

impl Word {
    pub fn typed(typed: &str) -> Option<Self> {
        Some(Self { typed: typed.to_owned(), text: shlex::split(typed)?.concat() })
    }

    /// A word that the shell passes on exactly.
    pub fn literal(text: &str) -> Self {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "+-./:=_".contains(c);
        let typed = if !text.is_empty() && text.chars().all(is_plain) {
            text.to_owned()
        } else {
            format!("'{}'", text.replace('\'', r"'\''"))
        };
        Self { typed, text: text.to_owned() }
    }
}

/// A runner's flags, separated by spaces. The words after a flag that is not listed may be its
/// values, so they are kept: that can run more tests than needed, but never other ones.
pub struct Flags {
    pub switches: &'static str,
    pub with_value: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Flag,
    Value,
    Target,
    /// An unknown flag, or a word after one.
    Unclear,
}

#[derive(Clone)]
pub struct Arguments(Vec<(Word, Role)>);

impl Arguments {
    pub fn read(words: &[Word], flags: &Flags) -> Self {
        let is_switch = |flag: &str| flags.switches.split(' ').any(|known| known == flag);
        let has_value = |flag: &str| flags.with_value.split(' ').any(|known| known == flag);
        let mut next = Role::Target;
        let read = |word: &Word| {
            let text = word.text.as_str();
            let role;
            (role, next) = match next {
                Role::Value => (Role::Value, Role::Target),
                _ if text.starts_with('$') => (Role::Unclear, Role::Unclear),
                _ if !text.starts_with('-') => (next, next),
                _ if has_value(text) => (Role::Flag, Role::Value),
                _ if is_switch(text)
                    || text.contains('=')
                    || text.get(..2).is_some_and(has_value)
                    || text[1..].chars().all(|letter| is_switch(&format!("-{letter}"))) =>
                {
                    (Role::Flag, Role::Target)
                }
                _ => (Role::Unclear, Role::Unclear),
            };
            (word.clone(), role)
        };
        Self(words.iter().map(read).collect())
    }

    pub fn without_targets(mut self) -> Self {
        self.0.retain(|(_, role)| *role != Role::Target);
        self
    }

    /// Without this flag and its value.
    pub fn without(mut self, flag: &str) -> Self {
        let mut dropped = false;
        self.0.retain(|(word, role)| {
            dropped = if *role == Role::Value { dropped } else { names(word, flag) };
            !dropped
        });
        self
    }

    pub fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|(word, role)| *role != Role::Value && names(word, flag))
    }

    /// Whether a word that was kept may be a target.
    pub fn may_have_targets(&self) -> bool {
        self.0.iter().any(|(word, role)| *role == Role::Unclear && !word.text.starts_with('-'))
    }

    /// These arguments and more: at the end, unless an unknown flag there could swallow them.
    pub fn and<T: AsRef<str>>(self, more: impl IntoIterator<Item = T>) -> Vec<Word> {
        let more: Vec<Word> = more.into_iter().map(|text| Word::literal(text.as_ref())).collect();
        let swallows = self.0.last().is_some_and(|(_, role)| *role == Role::Unclear)
            && more.first().is_some_and(|word| !word.text.starts_with('-'));
        let own = self.0.into_iter().map(|(word, _)| word);
        if swallows { more.into_iter().chain(own).collect() } else { own.chain(more).collect() }
    }

    pub fn into_words(self) -> Vec<Word> {
        self.0.into_iter().map(|(word, _)| word).collect()
    }
}

fn names(word: &Word, flag: &str) -> bool {
    word.text.split('=').next() == Some(flag)
}
