//! Lists the tests and the marks in one text.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use regex::{Captures, Match};

use super::languages::{DIRECTIVE, rules_for};
use crate::base::formats::lexer::{self, LineStarts, Span};
use crate::guard::weakening::names::{fits_any, is_test_file};

/// How much of a line identifies it, and how much of a test is compared, in bytes and lines.
const LINE_LIMIT: usize = 300;
const BODY_LIMIT: usize = 200;
/// A shorter line, such as `)` or `else:`, identifies no place.
const SHORTEST_PLACE: usize = 8;

/// Words in a skip's condition that show it to be about the platform.
const PLATFORMS: &str = "*platform* win *_win is_win* *windows* goos goarch version_info pypy which \
    miri unix *linux* *macos* darwin target_*";

#[derive(Default)]
pub struct Scan {
    pub tests: Vec<Test>,
    pub marks: Vec<Mark>,
    /// What a mark can be on: the names of the tests, and each line that occurs only once.
    pub places: HashSet<String>,
    /// The text without its comments, and that without the content of strings too.
    pub with_strings: String,
    pub code: String,
}

pub struct Test {
    pub name: String,
    /// The words of its body, by which it is known under another name.
    pub words: BTreeSet<String>,
    /// Those of its name, in lower case.
    pub name_words: BTreeSet<String>,
    /// The words of its body that its name has too, which are taken for what it tests.
    pub subjects: BTreeSet<String>,
    /// The other words of its body, in order.
    pub shape: Vec<String>,
    /// The words of its decorators, such as a table of cases.
    pub heading: BTreeSet<String>,
    /// From its first decorator to its last line.
    pub lines: std::ops::RangeInclusive<usize>,
    /// The line that has its name.
    pub named: usize,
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
    /// The name of the test that it is in or on.
    pub test: Option<String>,
    /// New tests often have such a mark for a good reason.
    pub is_routine: bool,
}

pub fn scan(path: &Path, text: &str) -> Scan {
    let Some(language) = rules_for(path) else { return Scan::default() };
    let spans = lexer::spans(text, &language.syntax.syntax());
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

    let is_run = match &*language.test_files {
        "" => is_test_file(path),
        names => fits_any(names, &path.file_name().unwrap_or_default().to_string_lossy()),
    };
    let found = language.test.all_in(&code).take_while(|_| is_run);
    let tests: Vec<Test> = found.filter_map(|found| file.test(&found)).collect();

    let mut marks = Vec::new();
    let holds_tests = !tests.is_empty() || is_test_file(path);
    let in_code =
        language.skip.all_in(&code).filter(|_| holds_tests || !language.skips_only_in_tests);
    for found in in_code.chain(language.skip_in_text.all_in(text).filter(|_| holds_tests)) {
        let whole = group(&found).unwrap_or(found.get_match());
        let name = whole.as_str();
        let end = if name.starts_with('#') && !name.ends_with(']') { "]" } else { "" };
        let mut mark = file.mark(whole.start(), &format!("{name}{end}"), name, "");
        mark.is_routine = fits_any("*should_panic *.todo *importorskip", name)
            || file.is_about_platform(mark.line);
        marks.push(Mark { skips: true, ..mark });
    }
    for found in language.suppression.all_in(&code) {
        let whole = found.get_match();
        let rules = group(&found).map_or(whole.end()..whole.end(), |rules| rules.range());
        let [shown, name, rules] = [whole.range(), whole.start()..rules.start, rules]
            .map(|range| with_strings.get(range).unwrap_or_default());
        marks.push(file.mark(whole.start(), shown, name, rules));
    }
    for comment in comments {
        for found in DIRECTIVE.all_in(&text[comment.inner.clone()]) {
            let (_, [name, rules]) = found.extract();
            // Where a directive takes no rules, the words after it are a remark.
            let takes_rules = rules.starts_with([':', '=', '[', '(']) || name.contains("-disable");
            let has_rules = takes_rules && rules.trim() != "--" && !name.starts_with("@ts");
            let rules = if has_rules { rules } else { "" };
            let mark = file.mark(comment.whole.start, &format!("{name}{rules}"), name, rules);
            // In a test, this one asserts that some code does not compile.
            marks.push(Mark { is_routine: name == "@ts-expect-error", ..mark });
        }
    }
    for mark in &mut marks {
        let next = tests.get(tests.partition_point(|test| *test.lines.end() < mark.line));
        if let Some(test) = next.filter(|test| test.lines.contains(&mark.line)) {
            mark.test = Some(test.name.clone());
            if mark.skips {
                mark.place.clone_from(&test.name);
            }
        }
    }
    let names = tests.iter().map(|test| test.name.clone());
    let mut times = HashMap::<String, usize>::new();
    file.with_strings.iter().for_each(|line| *times.entry(squeezed(line)).or_default() += 1);
    times.retain(|line, times| *times == 1 && line.len() >= SHORTEST_PLACE);
    let places = times.into_keys().chain(names).collect();
    Scan { tests, marks, places, with_strings, code }
}

fn group<'a>(found: &Captures<'a>) -> Option<Match<'a>> {
    found.iter().skip(1).flatten().next()
}

/// Alike however the text is spaced or quoted.
fn squeezed(text: &str) -> String {
    let start = text.trim_start().chars().take(LINE_LIMIT);
    start.filter(|c| !c.is_whitespace() && !"\"'`;,".contains(*c)).collect()
}

pub fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_-/@*".contains(c));
    words.filter(|word| !word.is_empty()).map(str::to_owned)
}

/// `test_add_small`, `testAddSmall` and `add small` give the same.
fn name_words(name: &str) -> BTreeSet<String> {
    let mut spaced = String::new();
    for (character, previous) in name.chars().zip(" ".chars().chain(name.chars())) {
        spaced.extend((character.is_uppercase() && previous.is_lowercase()).then_some(' '));
        spaced.extend(character.to_lowercase());
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !["", "test", "should"].contains(word)).map(str::to_owned).collect()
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
        for (index, line) in self.code[..first].iter().enumerate().rev().take(BODY_LIMIT) {
            let content = line.trim_start();
            if indent(line) == depth && content.starts_with(['@', '#', '[']) {
                top = index;
            } else if !is_inside(&line) && !content.starts_with(']') {
                break;
            }
        }
        let words_in = |lines: std::ops::Range<usize>| {
            let lines = self.with_strings.get(lines).unwrap_or_default().iter();
            lines.flat_map(|line| words(line.get(..LINE_LIMIT).unwrap_or(line)))
        };
        let rest: String = self.text.get(name.end()..)?.chars().take(LINE_LIMIT).collect();
        let rest = rest.lines().take(1).flat_map(words);
        let all: Vec<String> = rest.chain(words_in(named + 1..named + 1 + body)).collect();

        let name = self.text.get(name.range())?;
        let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let name_letters = letters(name);
        let is_subject = |word: &String| word.len() > 2 && name_letters.contains(&letters(word));
        let (subjects, shape): (Vec<_>, _) = all.iter().cloned().partition(is_subject);
        Some(Test {
            name: name.to_owned(),
            name_words: name_words(name),
            words: all.into_iter().collect(),
            subjects: subjects.into_iter().collect(),
            shape,
            heading: words_in(top..named + 1).collect(),
            named: named + 1,
            lines: top + 1..=named + 1 + body,
        })
    }

    /// Looks at the statement on this line, and at an `if` just above it.
    fn is_about_platform(&self, line: usize) -> bool {
        let above = line.checked_sub(2).and_then(|index| self.code.get(index));
        let condition = above.filter(|above| above.trim_start().starts_with("if"));
        let mut open = None;
        let statement = self.code.iter().skip(line - 1).take(8).take_while(|line| {
            let is_inside = open != Some(0);
            let opened = open.unwrap_or(0) + line.matches('(').count();
            open = Some(opened.saturating_sub(line.matches(')').count()));
            is_inside
        });
        let mut lines = condition.into_iter().chain(statement).map(|line| line.to_lowercase());
        lines.any(|line| line.contains("os.name") || words(&line).any(|w| fits_any(PLATFORMS, &w)))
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
            test: None,
            is_routine: false,
        }
    }
}
