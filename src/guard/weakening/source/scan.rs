//! Lists the tests and the marks in one text.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use regex::{Captures, Match, Regex};

use super::languages::{DIRECTIVE, LANGUAGES};
use crate::guard::weakening::lexer::{self, LineStarts, Span};
use crate::guard::weakening::{fits_any, is_test_file};

/// How much of a line identifies it, and how much of a test is compared, in bytes and lines.
const LINE_LIMIT: usize = 300;
const BODY_LIMIT: usize = 200;

#[derive(Default)]
pub struct Scan {
    pub tests: Vec<Test>,
    pub marks: Vec<Mark>,
    /// Every place that a mark could be in.
    pub places: HashSet<String>,
}

pub struct Test {
    pub name: String,
    /// The words of its body, by which it is known under another name.
    pub words: BTreeSet<String>,
    /// From its first decorator to its last line.
    lines: std::ops::RangeInclusive<usize>,
}

pub struct Mark {
    /// As written, with its rules.
    pub shown: String,
    pub name: String,
    /// Empty for all.
    pub rules: BTreeSet<String>,
    pub line: usize,
    pub skips: bool,
    /// The name of the test that it skips, or else the code that it applies to.
    pub place: String,
    pub is_on_test: bool,
}

/// Only the patterns of the languages that a turn touched are ever compiled.
fn patterns(language: usize) -> &'static [Option<Regex>; 3] {
    static COMPILED: [OnceLock<[Option<Regex>; 3]>; LANGUAGES.len()] =
        [const { OnceLock::new() }; LANGUAGES.len()];
    let found = &LANGUAGES[language];
    COMPILED[language].get_or_init(|| {
        [found.test, found.skip, found.suppression].map(|p| (!p.is_empty()).then(|| compile(p)))
    })
}

/// Unicode word boundaries would make every search of a text with an accent in it slow.
fn compile(pattern: &str) -> Regex {
    let pattern = pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[[:word:]]");
    Regex::new(&pattern).expect("a test compiles every pattern")
}

pub fn scan(path: &Path, text: &str) -> Scan {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let Some(index) = LANGUAGES.iter().position(|one| fits_any(one.extensions, &extension)) else {
        return Scan::default();
    };
    let (language, [test, skip, suppression]) = (&LANGUAGES[index], patterns(index));
    let spans = lexer::spans(text, &language.syntax);
    let hidden =
        |span: &Span| if span.is_comment { span.whole.clone() } else { span.inner.clone() };
    let code = lexer::blanked(text, spans.iter().map(hidden));
    let comments = spans.iter().filter(|span| span.is_comment);
    let with_strings = lexer::blanked(text, comments.clone().map(hidden));
    let file = File {
        text,
        starts: LineStarts::of(text),
        code: code.lines().collect(),
        with_strings: with_strings.lines().collect(),
    };

    let is_run = match language.test_files {
        "" => is_test_file(path),
        names => fits_any(names, &path.file_name().unwrap_or_default().to_string_lossy()),
    };
    let found = test.iter().filter(|_| is_run).flat_map(|test| test.captures_iter(&code));
    let tests: Vec<Test> = found.filter_map(|found| file.test(&found)).collect();

    let mut marks = Vec::new();
    for found in skip.iter().flat_map(|skip| skip.captures_iter(&code)) {
        let whole = group(&found).unwrap_or(found.get_match());
        let mut mark = file.mark(whole.start(), whole.as_str(), whole.as_str(), "");
        let owner = tests.get(tests.partition_point(|test| *test.lines.end() < mark.line));
        if let Some(test) = owner.filter(|test| test.lines.contains(&mark.line)) {
            (mark.place, mark.is_on_test) = (test.name.clone(), true);
        }
        marks.push(Mark { skips: true, ..mark });
    }
    for found in suppression.iter().flat_map(|suppression| suppression.captures_iter(&code)) {
        let whole = found.get_match();
        let rules = group(&found).map_or(whole.end()..whole.end(), |rules| rules.range());
        let [shown, name, rules] = [whole.range(), whole.start()..rules.start, rules]
            .map(|range| with_strings.get(range).unwrap_or_default());
        marks.push(file.mark(whole.start(), shown, name, rules));
    }
    static DIRECTIVES: LazyLock<Regex> = LazyLock::new(|| compile(DIRECTIVE));
    for comment in comments {
        for found in DIRECTIVES.captures_iter(&text[comment.inner.clone()]) {
            let (_, [name, rules]) = found.extract();
            // Where a directive takes no rules, the words after it are a remark.
            let takes_rules = rules.starts_with([':', '=', '[', '(']) || name.contains("-disable");
            let rules = if takes_rules && rules.trim() != "--" && !name.starts_with("@ts") {
                rules
            } else {
                ""
            };
            marks.push(file.mark(comment.whole.start, &format!("{name}{rules}"), name, rules));
        }
    }
    let names = tests.iter().map(|test| test.name.clone());
    let places = file.with_strings.iter().map(|line| squeezed(line)).chain(names).collect();
    Scan { tests, marks, places }
}

fn group<'a>(found: &Captures<'a>) -> Option<Match<'a>> {
    found.iter().skip(1).flatten().next()
}

/// Alike however the text is spaced or quoted.
fn squeezed(text: &str) -> String {
    let start = text.trim_start().chars().take(LINE_LIMIT);
    start.filter(|c| !c.is_whitespace() && !"\"'`;,".contains(*c)).collect()
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_-/@*".contains(c));
    words.filter(|word| !word.is_empty()).map(str::to_owned)
}

struct File<'a> {
    text: &'a str,
    starts: LineStarts,
    /// The lines without comments and the content of strings.
    code: Vec<&'a str>,
    with_strings: Vec<&'a str>,
}

impl File<'_> {
    fn test(&self, found: &Captures) -> Option<Test> {
        let name = group(found)?;
        let whole = found.get_match();
        let start = whole.start() + whole.as_str().find(char::is_alphabetic)?;
        let (first, named) = (self.starts.line(start) - 1, self.starts.line(name.end()) - 1);
        let indent =
            |line: &str| line.bytes().take(LINE_LIMIT).take_while(u8::is_ascii_whitespace).count();
        let depth = indent(self.code.get(first)?);
        let is_inside = |line: &&&str| {
            let content = line.trim_start();
            content.is_empty() || indent(line) > depth || content.starts_with([')', '{', '"', '`'])
        };
        let body = self.code.iter().skip(named + 1).take(BODY_LIMIT).take_while(is_inside).count();

        // Decorators above it belong to it, with the lines that they are spread over.
        let mut top = first;
        let mut in_call = false;
        for (index, line) in self.code[..first].iter().enumerate().rev().take(BODY_LIMIT) {
            let content = line.trim_start();
            if indent(line) == depth && content.starts_with(['@', '#', '[']) {
                (top, in_call) = (index, false);
            } else if content.starts_with(')') || in_call && indent(line) > depth {
                in_call = true;
            } else {
                break;
            }
        }
        let rest: String = self.text.get(name.end()..)?.chars().take(LINE_LIMIT).collect();
        let lines = self.with_strings.iter().skip(named + 1).take(body).copied();
        let lines = lines.map(|line| line.get(..LINE_LIMIT).unwrap_or(line));
        Some(Test {
            name: self.text.get(name.range())?.to_owned(),
            words: rest.lines().take(1).chain(lines).flat_map(words).collect(),
            lines: top + 1..=named + 1 + body,
        })
    }

    fn mark(&self, offset: usize, shown: &str, name: &str, rules: &str) -> Mark {
        let line = self.starts.line(offset);
        // A mark on a line of its own applies to the code that follows.
        let is_code = |line: &&&str| {
            !line.trim_start().is_empty() && !line.trim_start().starts_with(['@', '#'])
        };
        let code = self.with_strings.iter().skip(line - 1).take(BODY_LIMIT).find(is_code);
        Mark {
            shown: shown.to_owned(),
            name: squeezed(name).to_lowercase(),
            rules: words(rules.split("reason").next().unwrap_or(rules)).collect(),
            line,
            skips: false,
            place: code.map(|code| squeezed(code)).unwrap_or_default(),
            is_on_test: false,
        }
    }
}
