//! Expands words as the shell would: braces, `~`, variables, substitutions and quotes.

use brush_parser::ParserOptions;
use brush_parser::word::{
    self, BraceExpressionMember, BraceExpressionOrText, Parameter, ParameterExpr, SpecialParameter,
    TildeExpr, WordPiece, WordPieceWithSource,
};

use super::filters::HARMLESS_LENGTH;
use super::glob;
use super::marks::has_secret;
use super::script::UnreadCause;
use super::skim::{self, DOCUMENT_MARK};
use super::walk::Walker;
use super::word::Word;

/// How many words one brace expression is followed into.
const BRACE_LIMIT: usize = 256;

/// The words that one written word has given so far.
#[derive(Default)]
struct Fields {
    done: Vec<Word>,
    open: Option<Word>,
}

impl Fields {
    fn push(&mut self, part: &Word) {
        self.open.get_or_insert_default().push(part);
    }

    fn push_each(&mut self, parts: &[Word]) {
        for (index, part) in parts.iter().enumerate() {
            if index > 0 {
                self.done.extend(self.open.take());
            }
            self.push(part);
        }
    }

    fn finish(mut self) -> Vec<Word> {
        self.done.extend(self.open);
        self.done
    }
}

impl Walker {
    /// The arguments that a written word gives.
    pub fn expand(&mut self, written: &str) -> Vec<Word> {
        let braces = (written.contains('{') && written.contains(','))
            .then(|| word::parse_brace_expansions(written, &ParserOptions::default()).ok()?);
        match braces.flatten() {
            Some(parts) => {
                alternatives(&parts).iter().flat_map(|it| self.fields(it, true)).collect()
            }
            None => self.fields(written, true),
        }
    }

    /// The value of an assignment, which is not split.
    pub fn expand_whole(&mut self, written: &str) -> Word {
        match <[Word; 1]>::try_from(self.fields(written, false)) {
            Ok([word]) => word,
            Err(words) => Word::literal(Word::join(&words, " ")),
        }
    }

    /// The text of a here-string, or of the here-document that `skim` put in its place.
    pub fn here_text(&mut self, written: &str) -> Word {
        let number = written.strip_prefix(DOCUMENT_MARK).and_then(|it| it.parse::<usize>().ok());
        let Some(document) = number.and_then(|number| self.documents.get(number)).cloned() else {
            return Word::literal(self.expand_whole(written).text + "\n");
        };
        if !self.spend(document.text.len()) {
            return Word::unknown();
        }
        if !document.expands || !document.text.contains(['$', '`']) {
            return Word::literal(document.text);
        }
        let pieces = skim::document(&document.text, &mut self.documents).and_then(|text| {
            word::parse_heredoc(&text, &ParserOptions::default())
                .map_err(|_| UnreadCause::Malformed)
        });
        let mut fields = Fields::default();
        match pieces {
            Ok(pieces) => self.pieces(&pieces, false, &mut fields),
            Err(cause) => fields.push_each(&self.give_up(&document.text, cause)),
        }
        Word::literal(Word::join(&fields.finish(), " "))
    }

    fn fields(&mut self, written: &str, splits: bool) -> Vec<Word> {
        if !self.spend(written.len()) {
            return vec![Word::unknown()];
        }
        if !written.contains(['$', '`', '"', '\'', '\\', '~']) {
            return vec![if splits { Word::unquoted(written) } else { Word::literal(written) }];
        }
        let Ok(pieces) = word::parse(written, &ParserOptions::default()) else {
            return self.give_up(written, UnreadCause::Malformed);
        };
        let mut fields = Fields::default();
        self.pieces(&pieces, splits, &mut fields);
        fields.finish()
    }

    fn pieces(&mut self, pieces: &[WordPieceWithSource], splits: bool, fields: &mut Fields) {
        for WordPieceWithSource { piece, .. } in pieces {
            match piece {
                WordPiece::Text(text) if splits => fields.push(&Word::unquoted(text)),
                WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => {
                    fields.push(&Word::literal(text));
                }
                WordPiece::AnsiCQuotedText(text) => fields.push(&Word::literal(unescape(text))),
                WordPiece::EscapeSequence(text) => fields.push(&Word::literal(&text[1..])),
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    fields.push(&Word::default());
                    self.pieces(inner, false, fields);
                }
                WordPiece::TildeExpansion(tilde) => fields.push_each(&self.tilde(tilde)),
                WordPiece::ParameterExpansion(expression) => {
                    let values = self.parameter_expression(expression);
                    self.insert(&values, splits, fields);
                }
                WordPiece::CommandSubstitution(text)
                | WordPiece::BackquotedCommandSubstitution(text) => {
                    let lines = self.in_subshell(|walker| walker.source(text, &[]));
                    self.insert(&lines, splits, fields);
                }
                WordPiece::ArithmeticExpression(arithmetic) => {
                    self.substitutions_in(&arithmetic.value);
                    fields.push(&Word::unknown());
                }
            }
        }
    }

    /// Follows the commands in text whose value does not matter.
    pub fn substitutions_in(&mut self, written: &str) {
        if written.contains("$(") || written.contains('`') {
            self.fields(written, false);
        }
    }

    fn insert(&mut self, values: &[Word], splits: bool, fields: &mut Fields) {
        if !self.spend_on(values) {
            fields.push(&Word::unknown());
        } else if splits {
            fields.push_each(&values.iter().flat_map(Word::fields).collect::<Vec<_>>());
        } else {
            fields.push_each(values);
        }
    }

    fn tilde(&self, tilde: &TildeExpr) -> Vec<Word> {
        match tilde {
            TildeExpr::Home => self.variable("HOME"),
            TildeExpr::WorkingDir => self.variable("PWD"),
            TildeExpr::UserHome(user) if *user == Word::join(&self.variable("USER"), "") => {
                self.variable("HOME")
            }
            TildeExpr::UserHome(user) => vec![Word::literal(format!("/home/{user}"))],
            _ => vec![Word::unknown()],
        }
    }

    fn parameter_expression(&mut self, expression: &ParameterExpr) -> Vec<Word> {
        use ParameterExpr as Expr;
        match expression {
            Expr::Parameter { parameter, indirect: false }
            | Expr::IndicateErrorIfNullOrUnset { parameter, .. } => self.parameter(parameter),
            Expr::Parameter { parameter, indirect: true } => self.referred_to(parameter),
            Expr::UseDefaultValues { parameter, indirect, default_value, .. }
            | Expr::AssignDefaultValues { parameter, indirect, default_value, .. } => {
                let values =
                    if *indirect { self.referred_to(parameter) } else { self.parameter(parameter) };
                let is_set =
                    values.iter().any(|it| it.is_known() && !it.text.is_empty() || has_secret(it));
                match default_value {
                    Some(default) if !is_set && !default.is_empty() => self.fields(default, false),
                    _ => values,
                }
            }
            Expr::RemoveSmallestSuffixPattern { parameter, pattern: Some(pattern), .. } => {
                let shorten = |word: Word| {
                    if word.glob.is_some() || word.found.is_some() || word.text.len() > 256 {
                        return Word::unknown();
                    }
                    let mut ends = word.text.char_indices().rev().map(|(end, _)| end);
                    let end = ends.find(|end| glob::matches(pattern, &word.text[*end..]));
                    Word::literal(&word.text[..end.unwrap_or(word.text.len())])
                };
                self.parameter(parameter).into_iter().map(shorten).collect()
            }
            Expr::Substring { length: Some(length), .. }
                if length.value.trim().parse().is_ok_and(|it: usize| it <= HARMLESS_LENGTH) =>
            {
                vec![Word::unknown()]
            }
            Expr::UseAlternativeValue { alternative_value: Some(value), .. } => {
                vec![
                    self.fields(value, false)
                        .into_iter()
                        .find(has_secret)
                        .unwrap_or_else(Word::unknown),
                ]
            }
            // A negative offset takes the last few characters.
            Expr::Substring { offset, .. } if offset.value.contains('-') => vec![Word::unknown()],
            // What these leave of a secret is a secret still.
            Expr::Substring { parameter, .. }
            | Expr::Transform { parameter, .. }
            | Expr::RemoveSmallestPrefixPattern { parameter, .. }
            | Expr::UppercasePattern { parameter, .. }
            | Expr::LowercasePattern { parameter, .. } => {
                vec![
                    self.parameter(parameter)
                        .into_iter()
                        .find(has_secret)
                        .unwrap_or_else(Word::unknown),
                ]
            }
            _ => vec![Word::unknown()],
        }
    }

    /// `${!name}`.
    fn referred_to(&self, parameter: &Parameter) -> Vec<Word> {
        self.variable_or_secret(&Word::join(&self.parameter(parameter), ""))
    }

    fn parameter(&self, parameter: &Parameter) -> Vec<Word> {
        match parameter {
            Parameter::Named(name) | Parameter::NamedWithAllIndices { name, .. } => {
                self.variable_or_secret(name)
            }
            Parameter::Special(SpecialParameter::AllPositionalParameters { .. }) => {
                self.scope.arguments.clone()
            }
            Parameter::Positional(number) => {
                let argument = self.scope.arguments.get((*number as usize).wrapping_sub(1));
                vec![argument.cloned().unwrap_or_else(Word::unknown)]
            }
            _ => vec![Word::unknown()],
        }
    }
}

fn alternatives(parts: &[BraceExpressionOrText]) -> Vec<String> {
    let of_member = |member: &BraceExpressionMember| match member {
        BraceExpressionMember::Child(parts) => alternatives(parts),
        BraceExpressionMember::NumberSequence { start, .. } => vec![start.to_string()],
        BraceExpressionMember::CharSequence { start, .. } => vec![start.to_string()],
    };
    parts.iter().fold(vec![String::new()], |starts, part| {
        let ends: Vec<String> = match part {
            BraceExpressionOrText::Text(text) => vec![text.clone()],
            BraceExpressionOrText::Expr(members) => members.iter().flat_map(of_member).collect(),
        };
        let joined =
            starts.iter().flat_map(|start| ends.iter().map(move |end| start.clone() + end));
        joined.take(BRACE_LIMIT).collect()
    })
}

/// The escapes of `$'…'` and `printf` that people use.
pub fn unescape(text: &str) -> String {
    let unescaped = |part: &str| part.replace("\\n", "\n").replace("\\t", "\t").replace("\\'", "'");
    text.split("\\\\").map(unescaped).collect::<Vec<_>>().join("\\")
}
