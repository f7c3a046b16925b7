//! A secret variable expands to a mark with its name, and never to its value.

use super::word::{UNKNOWN, Word};
use crate::base::model::secret::{is_named_for_secret, secret_in};

/// Stands on each side of the name. It is for private use in Unicode.
pub const MARK: char = '\u{f8ff}';

/// The value of a variable that the line has not set.
pub fn inherited(name: &str) -> Word {
    match std::env::var(name) {
        Ok(value) if secret_in(name, &value).is_none() => Word::literal(value),
        Err(_) if name.contains(char::is_lowercase) || !is_named_for_secret(name) => {
            Word::unknown()
        }
        _ => Word::literal(marked(name)),
    }
}

pub fn marked(name: &str) -> String {
    format!("{UNKNOWN}{MARK}{name}{MARK}")
}

pub fn has_secret(word: &Word) -> bool {
    word.text.contains(MARK)
}

/// The variables whose marks are in these words.
pub fn secret_names(words: &[Word]) -> Vec<String> {
    let marked = words.iter().flat_map(|word| word.text.split(MARK).skip(1).step_by(2));
    let mut names: Vec<_> = marked.map(str::to_owned).collect();
    names.sort();
    names.dedup();
    names
}
