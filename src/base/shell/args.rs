//! Options and operands, in every spelling that getopt and git accept.

use super::word::Word;

/// Whether `name` is in a list that is separated by spaces. `--r[ecursive]` there also stands for
/// each abbreviation down to `--r`.
pub fn listed(list: &str, name: &str) -> bool {
    if !list.contains(name) && !list.contains('[') {
        return false;
    }
    list.split(' ').any(|entry| match entry.strip_suffix(']').and_then(|it| it.split_once('[')) {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| end.starts_with(rest)),
        None => entry == name && !name.is_empty(),
    })
}

/// `--color` for `--color=never`.
pub fn option_name(word: &str) -> &str {
    word.split('=').next().unwrap_or(word)
}

/// The values of the listed options, each written with a space or with `=`. Unlike `ArgList`, this
/// needs to know nothing of the program's other options.
pub fn option_values<'a>(
    words: &'a [impl AsRef<str>],
    names: &str,
) -> impl Iterator<Item = &'a str> {
    words.iter().enumerate().filter_map(move |(at, word)| match word.as_ref().split_once('=') {
        Some((name, value)) => listed(names, name).then_some(value),
        None => words.get(at + 1).filter(|_| listed(names, word.as_ref())).map(AsRef::as_ref),
    })
}

#[derive(Debug, Default)]
pub struct ArgList<'a> {
    /// `-rf` is `-r` and `-f`.
    pub options: Vec<(String, Option<Word>)>,
    pub operands: Vec<&'a Word>,
    /// How many operands came before a `--`.
    pub separator: Option<usize>,
}

impl<'a> ArgList<'a> {
    /// Options may come anywhere. Those listed in `valued` take a value.
    pub fn parse(words: &'a [Word], valued: &str) -> Self {
        let mut args = Self::default();
        let mut rest = args.take_options(words, valued);
        while let (Some((operand, after)), None) = (rest.split_first(), args.separator) {
            args.operands.push(operand);
            rest = args.take_options(after, valued);
        }
        args.operands.extend(rest);
        args
    }

    /// The options before the first operand, and the words from there on.
    pub fn leading(words: &'a [Word], valued: &str) -> (Self, &'a [Word]) {
        let mut args = Self::default();
        let rest = args.take_options(words, valued);
        (args, rest)
    }

    fn take_options(&mut self, words: &'a [Word], valued: &str) -> &'a [Word] {
        let mut words = words.iter();
        let is_option = |word: &&Word| word.text.len() > 1 && word.text.starts_with('-');
        while let Some(word) = words.as_slice().first().filter(is_option) {
            words.next();
            if word.text == "--" {
                self.separator = Some(self.operands.len());
                break;
            }
            if word.text.starts_with("--") {
                self.options.push(match word.text.split_once('=') {
                    Some((name, value)) => (name.to_owned(), Some(Word::literal(value))),
                    None if listed(valued, &word.text) => {
                        (word.text.clone(), words.next().cloned())
                    }
                    None => (word.text.clone(), None),
                });
                continue;
            }
            for (at, letter) in word.text.char_indices().skip(1) {
                let name = format!("-{letter}");
                if listed(valued, &name) {
                    let value = match &word.text[at + letter.len_utf8()..] {
                        "" => words.next().cloned(),
                        attached => Some(Word::literal(attached)),
                    };
                    self.options.push((name, value));
                    break;
                }
                self.options.push((name, None));
            }
        }
        words.as_slice()
    }

    pub fn has(&self, names: &str) -> bool {
        self.count(names) > 0
    }

    pub fn count(&self, names: &str) -> usize {
        self.options.iter().filter(|(name, _)| listed(names, name)).count()
    }

    pub fn values<'b>(&'b self, names: &'b str) -> impl Iterator<Item = &'b Word> {
        let named = self.options.iter().filter(|(name, _)| listed(names, name));
        named.filter_map(|(_, value)| value.as_ref())
    }

    /// The text of an operand, or nothing.
    pub fn operand(&self, index: usize) -> &'a str {
        self.operands.get(index).map_or("", |word| &word.text)
    }
}
