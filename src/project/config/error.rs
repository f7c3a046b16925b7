//! What is wrong with a `formatters.toml`, and where.

use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use toml::de::{DeTable, DeValue};

use crate::base::sys::fs::relative;

/// For a word that a teammate's newer editgate may know.
pub(super) const MAY_BE_TOO_OLD: &str = concat!(
    "if it is right, editgate ",
    env!("CARGO_PKG_VERSION"),
    " is too old for this file; upgrade it"
);

#[derive(Clone, Debug, Default)]
pub struct ConfigError {
    pub path: PathBuf,
    pub message: String,
    /// Counted from 1; 0 when the error is with the whole file.
    line: usize,
    line_text: String,
    span_in_line: Range<usize>,
}

impl ConfigError {
    pub(super) fn in_file(path: &Path, message: String) -> Self {
        Self { path: path.to_owned(), message, ..Self::default() }
    }

    pub(super) fn at(path: &Path, text: &str, span: Option<Range<usize>>, message: String) -> Self {
        let Some((span, before)) =
            span.and_then(|span| Some((span.clone(), text.get(..span.start)?)))
        else {
            return Self::in_file(path, message);
        };
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let line_text = text[line_start..].lines().next().unwrap_or_default().to_owned();
        let within = |offset: usize| (offset - line_start).min(line_text.len());
        Self {
            line: before.matches('\n').count() + 1,
            span_in_line: within(span.start)..within(span.end),
            line_text,
            ..Self::in_file(path, message)
        }
    }

    /// One line: `formatters.toml:12: unknown tool "pretier"; did you mean "prettier"?`
    pub fn summary(&self, root: &Path) -> String {
        match self.line {
            0 => format!("{}: {}", relative(&self.path, root), self.message),
            line => format!("{}:{line}: {}", relative(&self.path, root), self.message),
        }
    }

    /// The summary, then the line with a caret under the fault.
    pub fn with_caret(&self, root: &Path) -> String {
        let snippet = Snippet::source(&self.line_text)
            .line_start(self.line)
            .annotation(AnnotationKind::Primary.span(self.span_in_line.clone()));
        let title = Level::ERROR.no_name().primary_title(self.summary(root));
        Renderer::plain().render(&[title.elements((self.line > 0).then_some(snippet))])
    }
}

/// Where a dotted path of keys and list positions is written, or the nearest thing above it.
pub(super) fn locate(text: &str, keys: &[&str]) -> Option<Range<usize>> {
    let document = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let (mut value, mut span) = (&document, None);
    for key in keys {
        let found = match value {
            DeValue::Table(table) => table.get_key_value(*key).map(|(name, it)| (name.span(), it)),
            DeValue::Array(list) => {
                key.parse().ok().and_then(|at: usize| list.get(at)).map(|it| (it.span(), it))
            }
            _ => None,
        };
        let Some((place, inner)) = found else { break };
        (value, span) = (inner.get_ref(), Some(place));
    }
    span
}

/// `unknown tool "pretier"; did you mean "prettier"?`
pub(super) fn unknown<'a>(
    kind: &str,
    name: &str,
    valid: impl IntoIterator<Item = &'a str>,
) -> String {
    let likeness = |other: &str| strsim::jaro_winkler(&name.to_lowercase(), other);
    let nearest = valid.into_iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other)));
    let guess = nearest.map(|it| format!("; did you mean {it:?}?")).unwrap_or_default();
    // Gates are named by the person, so no release adds one.
    let is_slip = kind == "gate"
        || nearest.is_some_and(|it| strsim::osa_distance(&name.to_lowercase(), it) <= 1);
    let age = if is_slip { String::new() } else { format!(" ({MAY_BE_TOO_OLD})") };
    format!("unknown {kind} {name:?}{guess}{age}")
}
