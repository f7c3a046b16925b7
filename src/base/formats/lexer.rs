//! Tells code from strings and comments, well enough for any text and without a grammar.

use std::ops::Range;

/// How far to look for the end of what may be a regular expression.
const REGEX_LIMIT: usize = 400;

pub struct Syntax {
    pub line_comments: &'static [&'static str],
    pub block_comments: bool,
    /// Tried in order.
    pub quotes: &'static [Quote],
    pub regex_literals: bool,
}

#[derive(Clone, Copy)]
pub enum Quote {
    /// Has backslash escapes, and ends on its own line or else is no string.
    Line(&'static str),
    /// Has backslash escapes.
    Long(&'static str),
    /// The opening and the closing.
    Raw(&'static str, &'static str),
}

pub const JAVASCRIPT: Syntax = Syntax {
    line_comments: &["//"],
    block_comments: true,
    quotes: &[Quote::Line("\""), Quote::Line("'"), Quote::Long("`")],
    regex_literals: true,
};

pub const PYTHON: Syntax = Syntax {
    line_comments: &["#"],
    block_comments: false,
    quotes: &[Quote::Long("\"\"\""), Quote::Long("'''"), Quote::Line("\""), Quote::Line("'")],
    regex_literals: false,
};

pub struct Span {
    pub is_comment: bool,
    pub whole: Range<usize>,
    /// Without the delimiters.
    pub inner: Range<usize>,
}

/// The strings and comments of `text`, in order.
pub fn spans(text: &str, syntax: &Syntax) -> Vec<Span> {
    let bytes = text.as_bytes();
    let mut spans = Vec::new();
    let (mut at, mut previous) = (0, b'\n');
    while let Some(&byte) = bytes.get(at) {
        let may_open = byte.is_ascii_punctuation() || byte == b'r';
        let span =
            may_open.then(|| comment(bytes, at, syntax).or_else(|| string(bytes, at, syntax)));
        let is_regex = syntax.regex_literals && byte == b'/' && b"(,=:[!&|?;\n".contains(&previous);
        match span.flatten().or_else(|| is_regex.then(|| regex(bytes, at))?) {
            Some(span) => {
                at = span.whole.end;
                previous = if span.is_comment { previous } else { b'"' };
                spans.push(span);
            }
            None => {
                at += if byte == b'\\' { 2 } else { 1 };
                previous = if byte.is_ascii_whitespace() { previous } else { byte };
            }
        }
    }
    spans
}

/// `text` with each byte of these ranges, except newlines, turned into a space.
pub fn blanked(text: &str, ranges: impl Iterator<Item = Range<usize>>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for range in ranges {
        bytes[range].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn comment(bytes: &[u8], at: usize, syntax: &Syntax) -> Option<Span> {
    let opens = |open: &&str| bytes[at..].starts_with(open.as_bytes());
    // `$#` and `${#name}` in a shell.
    let is_variable = bytes[at] == b'#' && at > 0 && b"${".contains(&bytes[at - 1]);
    let (open, close) = match syntax.line_comments.iter().copied().find(opens) {
        Some(open) if !is_variable => (open, "\n"),
        _ if syntax.block_comments && opens(&"/*") => ("/*", "*/"),
        _ => return None,
    };
    Some(Span { is_comment: true, ..delimited(bytes, at, open, close, false) })
}

fn string(bytes: &[u8], at: usize, syntax: &Syntax) -> Option<Span> {
    let opens = |open: &str| bytes[at..].starts_with(open.as_bytes());
    syntax.quotes.iter().find_map(|quote| match *quote {
        Quote::Long(mark) if opens(mark) => Some(delimited(bytes, at, mark, mark, true)),
        Quote::Raw(open, close) if opens(open) => Some(delimited(bytes, at, open, close, false)),
        Quote::Line(mark) if opens(mark) => {
            let end = find(bytes, at + 1, true, |rest| rest[0] == bytes[at] || rest[0] == b'\n');
            let span = Span { is_comment: false, whole: at..end + 1, inner: at + 1..end };
            (bytes.get(end) == Some(&bytes[at])).then_some(span)
        }
        _ => None,
    })
}

fn delimited(bytes: &[u8], at: usize, open: &str, close: &str, escapes: bool) -> Span {
    let start = at + open.len();
    let end = find(bytes, start, escapes, |rest| rest.starts_with(close.as_bytes()));
    Span { is_comment: false, whole: at..(end + close.len()).min(bytes.len()), inner: start..end }
}

fn regex(bytes: &[u8], at: usize) -> Option<Span> {
    let near = &bytes[..(at + REGEX_LIMIT).min(bytes.len())];
    let mut in_class = false;
    let end = find(near, at + 1, true, |rest| {
        in_class = rest[0] == b'[' || in_class && rest[0] != b']';
        rest[0] == b'\n' || rest[0] == b'/' && !in_class
    });
    let span = Span { is_comment: false, whole: at..end + 1, inner: at + 1..end };
    (near.get(end) == Some(&b'/')).then_some(span)
}

/// The first offset from `at` where `is_end` holds, or else the length.
fn find(
    bytes: &[u8],
    mut at: usize,
    escapes: bool,
    mut is_end: impl FnMut(&[u8]) -> bool,
) -> usize {
    while at < bytes.len() && !is_end(&bytes[at..]) {
        at += if escapes && bytes[at] == b'\\' { 2 } else { 1 };
    }
    at.min(bytes.len())
}

/// Turns offsets in a text into line numbers.
pub struct LineStarts(Vec<usize>);

impl LineStarts {
    pub fn of(text: &str) -> Self {
        Self([0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect())
    }

    /// Counted from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.0.partition_point(|start| *start <= offset)
    }
}

/// The name of a syntax in the catalogue.
#[derive(Clone, Copy, Default, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SyntaxName {
    #[default]
    C,
    Dart,
    Go,
    Hash,
    JavaScript,
    Python,
    Rust,
}

impl SyntaxName {
    pub fn syntax(self) -> Syntax {
        use Quote::{Line, Long, Raw};
        let c_like = |quotes| Syntax { quotes, regex_literals: false, ..JAVASCRIPT };
        match self {
            Self::C => c_like(&[Raw("\"\"\"", "\"\"\""), Line("\""), Line("'")]),
            Self::Dart => c_like(PYTHON.quotes),
            Self::Go => c_like(&[Raw("`", "`"), Line("\""), Line("'")]),
            Self::Hash => Syntax { quotes: &[Line("\""), Line("'")], ..PYTHON },
            Self::JavaScript => JAVASCRIPT,
            Self::Python => PYTHON,
            Self::Rust => c_like(&[
                Raw("r###\"", "\"###"),
                Raw("r##\"", "\"##"),
                Raw("r#\"", "\"#"),
                Raw("r\"", "\""),
                // The one character literal that could be taken for the start of a string.
                Raw("'\"", "'"),
                Long("\""),
            ]),
        }
    }
}
