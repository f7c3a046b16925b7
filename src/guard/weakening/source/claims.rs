//! Lists what a test demands: its assertions, its cases and the values that it expects.

use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;

use super::languages::{CodePattern, SourceRules};
use super::scan::{Scan, Test, words};
use crate::project::catalog::ecosystems;

/// The `[[expectation]]` of the catalogue, which describes its keys.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExpectationRules {
    assertion: CodePattern,
    matcher: CodePattern,
    table: CodePattern,
    value: CodePattern,
    helper: CodePattern,
    escape: CodePattern,
}

static RULES: LazyLock<ExpectationRules> =
    LazyLock::new(|| ecosystems::sections("expectation").next().expect("there is one").parse());

/// One statement of a test, over all its lines.
pub struct Claim {
    pub kind: ClaimKind,
    pub line: usize,
    pub text: String,
    /// Alike however it is laid out or quoted.
    pub terms: Vec<Term>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ClaimKind {
    Assertion,
    Table,
    Value,
    /// The opposite of a demand: a way to end the test early, or to swallow its failure.
    Escape,
}

pub struct Term {
    pub text: String,
    /// It is called, and is no part of the test framework.
    pub is_under_test: bool,
}

/// A file's lines, each without and with the content of its strings.
pub struct ClaimReader<'a> {
    language: &'a SourceRules,
    scan: &'a Scan,
    lines: Vec<(&'a str, &'a str)>,
}

impl<'a> ClaimReader<'a> {
    pub fn new(language: &'a SourceRules, scan: &'a Scan) -> Self {
        Self { language, scan, lines: scan.code.lines().zip(scan.with_strings.lines()).collect() }
    }

    pub fn of_file(&self) -> Vec<Claim> {
        self.within(Vec::from_iter(0..self.lines.len()), &[], None)
    }

    /// With those of the helpers and constants in its file that it uses.
    pub fn of_test(&self, test: &Test) -> Vec<Claim> {
        let is_outside =
            |at: &usize| self.scan.tests.iter().all(|it| !it.lines.contains(&(at + 1)));
        let outside: Vec<usize> = (0..self.lines.len()).filter(is_outside).collect();
        let is_used = |at: &&usize| {
            let name = name_in(&RULES.helper, self.lines[**at].0);
            name.is_some_and(|name| test.words.contains(name) || test.heading.contains(name))
        };
        let helpers = outside.iter().filter(is_used).flat_map(|at| self.statement(*at).skip(1));
        let own = test.lines.start() - 1..*test.lines.end().min(&self.lines.len());
        self.within(own.chain(helpers).collect(), &outside, Some(test.named - 1))
    }

    /// `heading` is the line that names the test. Lines count from 0 here.
    fn within(&self, own: Vec<usize>, shared: &[usize], heading: Option<usize>) -> Vec<Claim> {
        let stated = own.iter().filter_map(|&at| {
            let code = self.lines[at].0;
            let is_decorator = heading.is_some_and(|heading| own[0] <= at && at < heading);
            let asserts = || RULES.assertion.is_in(code) || self.language.assertion.is_in(code);
            let (kind, lines) = if RULES.table.is_in(code) || is_decorator && code.contains('(') {
                (ClaimKind::Table, self.statement(at))
            } else if Some(at) == heading {
                let is_whole_test = code.trim_end().ends_with([')', ';', '}']) && asserts();
                (is_whole_test.then_some(ClaimKind::Assertion)?, at..at + 1)
            } else if RULES.escape.is_in(code) {
                (ClaimKind::Escape, at..at + 1)
            } else {
                (asserts().then_some(ClaimKind::Assertion)?, self.statement(at))
            };
            Some(self.claim(kind, lines))
        });
        let mut claims: Vec<Claim> = stated.collect();
        let is_compared = |at: &&usize| {
            let mut terms = claims.iter().flat_map(|claim| &claim.terms);
            name_in(&RULES.value, self.lines[**at].0)
                .is_some_and(|it| terms.any(|term| term.text == it))
        };
        let values = own.iter().chain(shared).filter(is_compared);
        let values =
            Vec::from_iter(values.map(|at| self.claim(ClaimKind::Value, self.statement(*at))));
        claims.extend(values);
        claims
    }

    fn statement(&self, at: usize) -> Range<usize> {
        let indent = |line: &str| line.len() - line.trim_start().len();
        let goes_on = |(next, _): &&(&str, &str)| {
            next.trim().is_empty()
                || indent(next) > indent(self.lines[at].0)
                || next.trim_start().starts_with([')', ']', '"', '`'])
        };
        at..at + 1 + self.lines[at + 1..].iter().take_while(goes_on).count()
    }

    fn claim(&self, kind: ClaimKind, lines: Range<usize>) -> Claim {
        let all = &self.lines[lines.clone()];
        let text = Vec::from_iter(all.iter().map(|(_, text)| *text)).join(" ");
        let terms = all.iter().flat_map(|(code, text)| terms(code, text)).collect();
        Claim { kind, line: lines.start + 1, text, terms }
    }

    pub fn mentions(&self, name: &str) -> bool {
        words(&self.scan.code).any(|word| word == name)
    }
}

fn name_in<'a>(pattern: &'a CodePattern, code: &'a str) -> Option<&'a str> {
    Some(pattern.all_in(code).next()?.iter().skip(1).flatten().next()?.as_str())
}

/// The words and signs of a line, without those that a formatter may add or drop.
fn terms(code: &str, text: &str) -> Vec<Term> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut terms, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let term = &rest[..rest.find(|c| !is_word(c)).unwrap_or(rest.len()).max(first.len_utf8())];
        let is_code = code.get(at..).is_some_and(|code| code.starts_with(term));
        at += term.len();
        if !(first.is_whitespace() || is_code && "\"'`,;()".contains(first)) {
            let is_called = is_code && is_word(first) && text[at..].starts_with('(');
            let is_framework = || RULES.assertion.is_in(term) || RULES.matcher.is_in(term);
            terms.push(Term { text: term.to_owned(), is_under_test: is_called && !is_framework() });
        }
    }
    terms
}
