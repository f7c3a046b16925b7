//! One linear pass before the parser: bounds size and nesting, and lifts out here-documents.
//!
//! brush-parser takes exponential time on deep nesting, and inside `$(…)` it reads a
//! here-document as code. So each one becomes a here-string that holds only its number.

use super::args::listed;
use super::script::UnreadCause;

const CODE_LIMIT: usize = 64 << 10;
pub const DEPTH_LIMIT: usize = 16;

/// The parser tries a bracket or brace within a word in many ways, so it counts as several levels.
const BRACKET_DEPTH: usize = 3;

/// Starts the number of a lifted here-document.
pub const DOCUMENT_MARK: char = '\u{1}';

#[derive(Clone, Default)]
pub struct HereDocument {
    pub text: String,
    pub expands: bool,
}

type Skimmed<T = ()> = Result<T, UnreadCause>;

/// The text for the parser. Its here-documents are added to `documents`.
pub fn commands(text: &str, documents: &mut Vec<HereDocument>) -> Skimmed<String> {
    let mut skimmer = Skimmer::new(text, documents);
    skimmer.code(Within::Nothing, 0)?;
    let code = skimmer.finish();
    if code.len() > CODE_LIMIT { Err(UnreadCause::TooLong) } else { Ok(code) }
}

/// The same for the body of a here-document that expands.
pub fn document(text: &str, documents: &mut Vec<HereDocument>) -> Skimmed<String> {
    let mut skimmer = Skimmer::new(text, documents);
    skimmer.quoted(None, 0)?;
    Ok(skimmer.finish())
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Nothing,
    Parentheses,
    Arithmetic,
}

/// A here-document whose body starts on the next line.
struct Pending {
    number: usize,
    tag: String,
    strips_tabs: bool,
}

struct Skimmer<'a> {
    text: &'a str,
    at: usize,
    /// `text[..copied]` has gone into `code`.
    copied: usize,
    code: String,
    pending: Vec<Pending>,
    documents: &'a mut Vec<HereDocument>,
}

impl<'a> Skimmer<'a> {
    fn new(text: &'a str, documents: &'a mut Vec<HereDocument>) -> Self {
        Self { text, at: 0, copied: 0, code: String::new(), pending: Vec::new(), documents }
    }

    fn finish(self) -> String {
        self.code + &self.text[self.copied..]
    }

    fn code(&mut self, within: Within, depth: usize) -> Skimmed {
        let (mut blocks, mut cases, mut prefixes, mut brackets) = (0, 0, 0, 0);
        let (mut starts_word, mut starts_command) = (true, true);
        loop {
            let depth = depth + blocks + prefixes + brackets * BRACKET_DEPTH;
            if depth > DEPTH_LIMIT {
                return Err(UnreadCause::TooDeep);
            }
            if starts_word && let Some(word) = self.plain_word() {
                match word {
                    "if" | "for" | "while" | "until" | "case" | "{" if starts_command => {
                        blocks += 1
                    }
                    "fi" | "done" | "esac" | "}" if starts_command => blocks -= blocks.min(1),
                    _ => {}
                }
                match word {
                    "case" if starts_command => cases += 1,
                    "esac" if starts_command => cases -= cases.min(1),
                    _ => {}
                }
                prefixes = if matches!(word, "!" | "coproc") { prefixes + 1 } else { 0 };
                starts_command = word == "{"
                    || starts_command
                        && listed("if then elif else while until do ! time coproc", word);
                self.at += word.len();
            }
            let Some(byte) = self.next() else {
                return if within == Within::Nothing {
                    Ok(())
                } else {
                    Err(UnreadCause::Malformed)
                };
            };
            match byte {
                b'#' if starts_word && within != Within::Arithmetic => {
                    self.at += self.rest().iter().take_while(|byte| **byte != b'\n').count();
                }
                b'\n' => self.lift_bodies(within),
                b'<' if within != Within::Arithmetic && self.eat(b'<') && !self.eat(b'<') => {
                    self.lift_tag()?;
                }
                b'(' if within == Within::Arithmetic => self.code(within, depth + 1)?,
                b'(' => self.parentheses(depth)?,
                b')' if cases == 0 && within != Within::Nothing => return Ok(()),
                b'[' | b'{' => brackets += 1,
                b']' | b'}' => brackets -= brackets.min(1),
                _ => self.quoting(byte, depth)?,
            }
            starts_word = ends_word(byte);
            starts_command = b";&|()\n".contains(&byte) || starts_command && starts_word;
            if starts_word {
                brackets = 0;
            }
        }
    }

    fn parentheses(&mut self, depth: usize) -> Skimmed {
        let doubled = self.rest().starts_with(b"(");
        self.code(if doubled { Within::Arithmetic } else { Within::Parentheses }, depth + 1)
    }

    /// Skips whatever quotation or expansion `byte` opens.
    fn quoting(&mut self, byte: u8, depth: usize) -> Skimmed {
        match byte {
            b'\'' => self.skip_to(b'\'', false),
            b'$' if self.eat(b'\'') => self.skip_to(b'\'', true),
            b'"' => self.quoted(Some(b'"'), depth + 1),
            _ => self.expansion(byte, depth),
        }
    }

    fn expansion(&mut self, byte: u8, depth: usize) -> Skimmed {
        match byte {
            b'\\' => drop(self.next()),
            b'`' => self.skip_to(b'`', true)?,
            b'$' if self.eat(b'(') => self.parentheses(depth)?,
            b'$' if self.eat(b'{') => self.bracketed(b'}', depth + BRACKET_DEPTH)?,
            b'$' if self.eat(b'[') => self.bracketed(b']', depth + BRACKET_DEPTH)?,
            _ => {}
        }
        Ok(())
    }

    fn quoted(&mut self, end: Option<u8>, depth: usize) -> Skimmed {
        loop {
            match self.next() {
                byte if byte == end => return Ok(()),
                Some(byte) => self.expansion(byte, depth)?,
                None => return Err(UnreadCause::Malformed),
            }
        }
    }

    fn bracketed(&mut self, end: u8, depth: usize) -> Skimmed {
        let mut open = 0;
        while depth + open * BRACKET_DEPTH <= DEPTH_LIMIT {
            match self.next().ok_or(UnreadCause::Malformed)? {
                byte if byte == end => return Ok(()),
                b'[' | b'(' => open += 1,
                b']' | b')' => open -= open.min(1),
                byte => self.quoting(byte, depth + open * BRACKET_DEPTH)?,
            }
        }
        Err(UnreadCause::TooDeep)
    }

    fn skip_to(&mut self, end: u8, escapes: bool) -> Skimmed {
        loop {
            match self.next().ok_or(UnreadCause::Malformed)? {
                byte if byte == end => return Ok(()),
                b'\\' if escapes => drop(self.next()),
                _ => {}
            }
        }
    }

    /// Just after `<<`.
    fn lift_tag(&mut self) -> Skimmed {
        let operator = self.at - 2;
        let strips_tabs = self.eat(b'-');
        while self.eat(b' ') || self.eat(b'\t') {}
        let start = self.at;
        while let Some(&byte) = self.rest().first().filter(|byte| !ends_word(**byte)) {
            self.at += 1;
            match byte {
                b'\'' | b'"' => self.skip_to(byte, false)?,
                b'\\' => drop(self.next()),
                _ => {}
            }
        }
        let written = &self.text[start..self.at];
        if written.is_empty() {
            return Err(UnreadCause::Malformed);
        }
        let (number, tag) = (self.documents.len(), written.replace(['\'', '"', '\\'], ""));
        self.documents.push(HereDocument { text: String::new(), expands: tag == written });
        self.pending.push(Pending { number, tag, strips_tabs });
        self.replace_from(operator, &format!("<<<{DOCUMENT_MARK}{number}"));
        Ok(())
    }

    /// At the start of a line. As in bash, the end of the text also ends a body.
    fn lift_bodies(&mut self, within: Within) {
        let start = self.at;
        for Pending { number, tag, strips_tabs } in std::mem::take(&mut self.pending) {
            for whole in self.text[self.at..].split_inclusive('\n') {
                let line = if strips_tabs { whole.trim_start_matches('\t') } else { whole };
                self.at += whole.len();
                match line.strip_prefix(&tag) {
                    Some("" | "\n") => break,
                    Some(rest) if rest.starts_with(')') && within == Within::Parentheses => {
                        self.at -= rest.len();
                        break;
                    }
                    _ => self.documents[number].text.push_str(line),
                }
            }
        }
        self.replace_from(start, "");
    }

    fn replace_from(&mut self, start: usize, replacement: &str) {
        self.code.extend([&self.text[self.copied..start], replacement]);
        self.copied = self.at;
    }

    /// The next word, if it could be a keyword.
    fn plain_word(&self) -> Option<&'a str> {
        let is_plain = |byte: &&u8| byte.is_ascii_lowercase() || b"{}!".contains(byte);
        let length = self.rest().iter().take(8).take_while(is_plain).count();
        let is_whole = length > 0 && self.rest().get(length).is_none_or(|byte| ends_word(*byte));
        is_whole.then(|| &self.text[self.at..self.at + length])
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn next(&mut self) -> Option<u8> {
        self.rest().first().copied().inspect(|_| self.at += 1)
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.rest().first() == Some(&byte) && self.next().is_some()
    }
}

fn ends_word(byte: u8) -> bool {
    b" \t\n;&|()<>".contains(&byte)
}
