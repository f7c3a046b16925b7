//! Splits a line from a project's own files, such as a gate or a recipe, and expands nothing.

use brush_parser::Token;

use super::args::listed;
use super::launchers::{is_assignment, launched};
use super::skim;
use crate::base::model::text::plain_lines;

/// One word, before expansion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypedWord {
    /// As it stands in the line, with its quotes, variables and wildcards.
    pub typed: String,
    /// Without its quotes.
    pub text: String,
}

impl TypedWord {
    pub fn typed(typed: &str) -> Self {
        // A substitution may hold spaces and quotes of its own, which are not this word's.
        let unquoted = shlex::split(typed).and_then(|parts| <[String; 1]>::try_from(parts).ok());
        Self { typed: typed.to_owned(), text: unquoted.map_or_else(|| typed.to_owned(), |[it]| it) }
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

    /// Whether the shell surely passes on its `text`, and nothing else.
    pub fn is_literal(&self) -> bool {
        !self.typed.contains(['$', '`', '*', '?', '[', '{', '~'])
    }

    /// Whether it holds `$(…)` or backquotes, which can give any number of words.
    pub fn substitutes(&self) -> bool {
        let (mut quote, mut previous) = (None, ' ');
        self.typed.chars().any(|next| {
            let before = std::mem::replace(&mut previous, next);
            match (quote, next) {
                (Some('\''), '\'') => quote = None,
                (Some('\''), _) => {}
                _ if before == '\\' => previous = ' ',
                (Some('"'), '"') => quote = None,
                (None, '"' | '\'') => quote = Some(next),
                _ => return next == '`' || (before, next) == ('$', '('),
            }
            false
        })
    }
}

impl AsRef<str> for TypedWord {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

/// The words as they were typed.
pub fn joined(words: &[TypedWord]) -> String {
    words.iter().map(|word| word.typed.as_str()).collect::<Vec<_>>().join(" ")
}

/// A line that gives the shell exactly these words.
pub fn quoted(words: &[String]) -> String {
    joined(&Vec::from_iter(words.iter().map(|word| TypedWord::literal(word))))
}

/// A command that runs a package script, written so that any words added to it reach the script.
pub fn taking_options(words: &[TypedWord]) -> String {
    let position = |text| words.iter().position(|word| word.text == text);
    let manager = words.iter().find(|word| !is_assignment(&word.text));
    match (manager.map_or("", |word| &word.text), position("test")) {
        _ if position("--").is_some() => joined(words),
        ("npm" | "composer", _) => joined(words) + " --",
        // Before version 10, `pnpm test` takes options for its own.
        ("pnpm", Some(at)) if position("run").or(position("run-script")).is_none() => {
            format!("{} run {}", joined(&words[..at]), joined(&words[at..]))
        }
        _ => joined(words),
    }
}

/// A program and its arguments, with any assignments before them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SimpleCommand {
    pub words: Vec<TypedWord>,
    /// Each as typed but without spaces, such as `2>&1` or `>log`.
    pub redirects: Vec<String>,
    /// It stands in or after a subshell, group, loop or condition, whose keywords are left out.
    pub is_nested: bool,
    pub then: Separator,
}

/// What joins a command to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Separator {
    /// It is the last one.
    #[default]
    End,
    /// `;` or a new line.
    Sequence,
    And,
    Or,
    Pipe,
    Background,
}

const KEYWORDS: &str = "if then elif else fi while until do done esac { } !";

/// The simple commands of a line, in order. `None` if it is malformed or past the parser's limits.
pub fn split(line: &str) -> Option<Vec<SimpleCommand>> {
    let line = plain_lines(line);
    let code = skim::commands(&line, &mut Vec::new()).ok()?;
    let mut tokens = brush_parser::tokenize_str(&code).ok()?.into_iter().peekable();
    let (mut all, mut open, mut is_nested) = (Vec::new(), SimpleCommand::default(), false);
    let mut descriptor = String::new();
    let is_redirect = |token: &Token| matches!(token, Token::Operator(operator, _) if operator.contains(['<', '>']));
    while let Some(token) = tokens.next() {
        let text = token.to_str();
        if is_redirect(&token) {
            let target = tokens.next_if(|next| matches!(next, Token::Word(..)));
            let target = target.as_ref().map_or("", Token::to_str);
            open.redirects.push(std::mem::take(&mut descriptor) + text + target);
        } else if let Token::Word(_, place) = &token {
            let touches =
                |next: &Token| is_redirect(next) && next.location().start.index == place.end.index;
            if text.bytes().all(|it| it.is_ascii_digit()) && tokens.peek().is_some_and(touches) {
                text.clone_into(&mut descriptor);
            } else if open.words.is_empty() && listed(KEYWORDS, text) {
                is_nested = true;
            } else {
                open.words.push(TypedWord::typed(text));
            }
        } else {
            is_nested |= listed("( )", text);
            let then = match text {
                "&&" => Separator::And,
                "||" => Separator::Or,
                "|" | "|&" => Separator::Pipe,
                "&" => Separator::Background,
                _ => Separator::Sequence,
            };
            let closed = std::mem::take(&mut open);
            if !closed.words.is_empty() {
                all.push(SimpleCommand { is_nested, then, ..closed });
            } else if let Some(last) = all.last_mut().filter(|it| it.then == Separator::Sequence) {
                // What follows a closing bracket or keyword.
                last.then = then;
            }
        }
    }
    all.extend((!open.words.is_empty()).then_some(SimpleCommand { is_nested, ..open }));
    if let Some(last) = all.last_mut().filter(|last| last.then == Separator::Sequence) {
        last.then = Separator::End;
    }
    Some(all)
}

/// The words of each simple command, with the commands of an `sh -c` in its place. A line that
/// cannot be read has none.
pub fn commands(line: &str) -> Vec<Vec<String>> {
    let of = |command: SimpleCommand| {
        let words: Vec<String> = command.words.into_iter().map(|word| word.text).collect();
        let shell = launched(&words).pop().filter(|it| listed("sh bash zsh dash", &it.program));
        let args = shell.map_or(&[][..], |shell| &words[shell.arguments..]);
        let gives_line =
            |flag: &str| flag.starts_with('-') && flag.ends_with('c') && flag.len() < 6;
        match args.windows(2).find(|pair| gives_line(&pair[0])) {
            Some(pair) => commands(&pair[1]),
            None => vec![words],
        }
    };
    split(line).unwrap_or_default().into_iter().flat_map(of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_a_line_and_keeps_what_was_typed() {
        let shown = |command: &SimpleCommand| {
            let words: Vec<_> = command.words.iter().map(|word| &*word.typed).collect();
            format!("{} [{}] {:?}", words.join(","), command.redirects.join(" "), command.then)
        };
        for (line, expected) in [
            (
                "cd a&&B='x y' t 2 2>&1 | tail\n",
                "cd,a [] And; B='x y',t,2 [2>&1] Pipe; tail [] End",
            ),
            ("a &&\r\n b \\\n c # d\ne >log;", "a [] And; b,c [] Sequence; e [>log] End"),
            ("(cd a; t) || true", "cd,a [] Sequence; t [] Or; true [] End"),
            ("if a; then b $(c d); fi &", "a [] Sequence; b,$(c d) [] Background"),
        ] {
            let commands: Vec<_> = split(line).unwrap().iter().map(shown).collect();
            assert_eq!(commands.join("; "), expected);
        }
        assert_eq!(split("echo 'open"), None);
        assert_eq!(
            commands("bash -ec 'a \"b c\"; d' && e"),
            [vec!["a", "b c"], vec!["d"], vec!["e"]]
        );
        for (typed, substitutes) in
            [("\"'$(a)\"", true), ("`a`", true), ("'$(a)'", false), (r"\$(a", false), ("$a", false)]
        {
            assert_eq!(TypedWord::typed(typed).substitutes(), substitutes, "{typed}");
        }
    }
}
