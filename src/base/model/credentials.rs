//! Recognises credentials by their name, their place or their shape, and hides them in text.
//!
//! It reads the text once and compiles no pattern, since every hook runs it.

use std::ops::Range;

use super::text::clip;

pub const HIDDEN: &str = "[masked]";

/// A variable is named for a secret if one of its words ends in one of these.
const TELLING_ENDS: &str = "key keys secret secrets token tokens pass password passwd passphrase \
    pwd pw credential credentials auth authorization private salt dsn hook cookie";
/// A name that ends in one of these only describes a secret, as `PRIVATE_KEY_PATH` does.
const DESCRIBING_ENDS: &str = "path file dir name user username host domain region realm provider \
    backend model type mode method algorithm";

/// Telling names that are everyday words too, as in `sort --key=2`.
const EVERYDAY_NAMES: &str = "key keys auth hook private salt tokens";
/// The words that come before the credential in an `Authorization` header.
const SCHEMES: &str = "bearer basic token digest negotiate ntlm apikey bot";
const TOKEN_STARTS: &str = "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xox xapp- sk- sk_ rk_ \
    whsec_ AKIA ASIA AIza ya29. npm_ pypi- hf_ eyJ SG. dop_v1_ shpat_ tskey- hvs. dckr_pat_";
/// Webhook addresses, whose path is the credential.
const SECRET_PATHS: [&str; 2] = ["hooks.slack.com/services/", "discord.com/api/webhooks/"];

/// Programs, or subcommands, and their options that take a credential without saying so.
const OPTIONS: [(&str, &str); 9] = [
    ("curl", "-u -U --user --proxy-user -b --oauth2-bearer"),
    ("mysql mysqldump mysqladmin mysqlimport mariadb mariadb-dump 7z", "-p"),
    ("sshpass login mongo mongosh mongodump mongorestore", "-p"),
    ("redis-cli valkey-cli", "-a"),
    ("http xh", "-a --auth"),
    ("sqlcmd bcp zip unzip mosquitto_pub mosquitto_sub", "-P"),
    ("ldapsearch ldapadd ldapmodify", "-w"),
    ("secret", "-b --body --value"),
    ("openssl", "-k -passin -passout"),
];
/// With one of these in a line, what it echoes is a password.
const READERS: [&str; 4] = ["--password-stdin", "--with-token", "sudo -S", "secret set"];

/// `text` with its credentials masked. It is cut off somewhere after `limit` bytes of the result.
pub fn hide(text: &str, limit: usize) -> String {
    // Each word may look at all that follows it, so a huge text would take long.
    let window = clip(text, 2 * limit);
    let last_word = window.rfind(char::is_whitespace).filter(|_| window.len() < text.len());
    // A word that is cut in two may no longer look like a credential.
    let text = &*last_word
        .filter(|at| *at > limit)
        .map_or(window.clone(), |at| format!("{}…", &window[..at]).into());
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let mut word = Word { text, start: 0, name: "", previous: "", options: None };
    let (mut masked, mut at) = (String::new(), 0);
    while let Some(gap) = text[at..].find(is_in_word) {
        let (gap, rest) = text[at..].split_at(gap);
        masked.push_str(gap);
        if masked.len() > limit {
            return masked;
        }
        if ["&&", "; ", "| ", "\n"].iter().any(|end| gap.contains(end)) && !gap.contains('\\') {
            word.options = None;
        }
        let name = rest.split(|c| !is_in_word(c)).next().unwrap_or(rest);
        word = Word { start: at + gap.len(), name, previous: word.name, ..word };
        match word.credential().filter(|found| !found.is_empty()) {
            Some(found) => {
                masked.extend([&text[word.start..found.start], HIDDEN]);
                at = found.end;
            }
            None => {
                masked.push_str(name);
                at = word.end();
            }
        }
        if !gap.ends_with(['=', ':']) && !text[word.end()..].starts_with(':') {
            word.options = OPTIONS.iter().find(|it| listed(it.0, name)).or(word.options);
        }
    }
    masked + &text[at..]
}

/// One word of a text, which may be a credential or announce one.
struct Word<'a> {
    text: &'a str,
    start: usize,
    name: &'a str,
    previous: &'a str,
    /// Its command's entry in `OPTIONS`.
    options: Option<&'static (&'static str, &'static str)>,
}

impl Word<'_> {
    fn end(&self) -> usize {
        self.start + self.name.len()
    }

    fn credential(&self) -> Option<Range<usize>> {
        (self.by_shape().or_else(|| self.in_address()))
            .or_else(|| self.by_program())
            .or_else(|| self.assigned())
            .or_else(|| self.following())
    }

    fn by_shape(&self) -> Option<Range<usize>> {
        let (Self { text, start, name, .. }, end) = (self, self.end());
        if name.starts_with("KEY-----") && self.previous == "PRIVATE" {
            let after = text[end..].split_once("PRIVATE KEY-----").map_or("", |(_, after)| after);
            return Some(start + "KEY-----".len()..text.len() - after.len());
        }
        if let Some(path) = SECRET_PATHS.iter().find(|path| text[*start..].starts_with(**path)) {
            return Some(self.value(start + path.len()));
        }
        is_token(name).then_some(*start..end)
    }

    /// The password before the host, or a token in the user's place.
    fn in_address(&self) -> Option<Range<usize>> {
        let rest = &self.text[self.end()..];
        let word = |text: &str| text.find(char::is_whitespace).unwrap_or(text.len());
        // Go's driver for MySQL has no scheme.
        if let Some(rest) = rest.strip_prefix(':').filter(|rest| !rest.starts_with("//")) {
            return Some(self.end() + 1..self.end() + 1 + rest[..word(rest)].find("@tcp(")?);
        }
        let (start, rest) = (self.end() + "://".len(), rest.strip_prefix("://")?);
        let address = rest[..word(rest)].split("\",").next()?;
        let authority = address.split('/').next()?;
        // A password may have a slash, but then what follows the colon is no port.
        let is_cut = authority.rsplit_once(':').is_some_and(|(_, port)| {
            port.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(char::is_alphabetic)
        });
        let login = &address[..authority.rfind('@').or(address.find('@').filter(|_| is_cut))?];
        let is_web = self.name.ends_with("http") || self.name.ends_with("https");
        let hidden = match login.split_once(':') {
            Some((user, password)) if !looks_random(user) && !password.is_empty() => password,
            None if !is_web && !looks_random(login) => return None,
            _ => login,
        };
        (!is_reference(hidden)).then(|| start + login.len() - hidden.len()..start + login.len())
    }

    fn by_program(&self) -> Option<Range<usize>> {
        let (programs, options) = self.options.filter(|_| self.name.starts_with('-'))?;
        let is_mysql = programs.starts_with("mysql");
        // Short options can be joined, as in `curl -su`.
        let ends_cluster = |option: &str| {
            option.len() == 2
                && self.name.len() < 7
                && self.name[1..].bytes().all(|it| it.is_ascii_alphabetic())
                && self.name.ends_with(&option[1..])
        };
        let is_apart = !is_mysql && self.text[self.end()..].starts_with([' ', '=']);
        let start = if is_apart && options.split(' ').any(|it| it == self.name || ends_cluster(it))
        {
            self.after_spaces(self.end() + 1)
        } else {
            let short = options.split(' ').find(|it| it.len() == 2 && self.name.starts_with(it));
            self.start + short?.len()
        };
        let mut value = self.value(start);
        let typed = &self.text[value.clone()];
        let is_ports = typed.contains(':') && !typed.contains(char::is_alphabetic);
        if let Some((user, password)) = typed.split_once(':').filter(|_| *programs == "curl")
            && is_ordinary(user)
            && !password.is_empty()
        {
            value.start += user.len() + 1;
        }
        (!is_ports && !is_reference(&self.text[value.clone()])).then_some(value)
    }

    /// `NAME=value`, `Name: value` and their forms in JSON, PowerShell and other languages.
    fn assigned(&self) -> Option<Range<usize>> {
        let Self { text, start, name, previous, .. } = *self;
        let rest = text[self.end()..].trim_start_matches(['\\', '"', '\'', ']']);
        let is_closed = text.len() - rest.len() > self.end();
        let rest = rest.trim_start_matches(' ');
        let sign = ["==", "::", "://", ":=", "=>", "=", ":"]
            .into_iter()
            .find(|it| rest.starts_with(it))?;
        let before = &text[..start];
        if listed("== :: ://", sign)
            || sign != "=" && before.ends_with(['$', '{']) && !is_closed && !rest.starts_with(": ")
            || !is_telling(name)
        {
            return None;
        }
        let after_sign = text.len() - rest.len() + sign.len();
        // After `NAME= ` comes a command, not a value.
        let is_tight = sign == "=" && text[self.end()..].starts_with('=');
        let mut from = if is_tight { after_sign } else { self.after_spaces(after_sign) };
        let scheme = text[from..].split_once(' ').filter(|(word, _)| is_scheme(word));
        from += scheme.map_or(0, |(word, _)| word.len() + 1);

        let quote = before.chars().next_back().filter(|it| "\"'".contains(*it) && !is_closed);
        let is_header = sign == ":" && before.trim_end_matches([' ', '\t']).ends_with('\n');
        let value = match quote.or(is_header.then_some('\n')) {
            Some(close) => from..closing(text, from, close).unwrap_or(text.len()),
            None => self.value(from),
        };
        // As in `npm run token:refresh`, `auth.py:12` and `git commit -m "token: renew it"`.
        let may_be_other = sign == ":"
            && !is_closed
            && (listed("-m -am --message --title", previous)
                || from == after_sign
                    && (name.contains('.')
                        || quote.is_none() && !name.contains(char::is_uppercase)));
        self.credential_in(value, scheme.is_some() || !may_be_other && !is_everyday(name))
    }

    /// `--token value`, `Bearer value`, `set NAME value` and SQL's `PASSWORD 'value'`.
    fn following(&self) -> Option<Range<usize>> {
        let Self { text, name, previous, .. } = *self;
        let from = Some(self.after_spaces(self.end())).filter(|from| *from > self.end())?;
        let is = |word: &str, other: &str| word.eq_ignore_ascii_case(other);
        let is_piped = || {
            let line = text[from..].lines().next().and_then(|line| line.split_once('|'));
            line.is_some_and(|(_, reader)| READERS.iter().any(|it| reader.contains(it)))
        };
        let is_sure = if listed("echo printf", name)
            || listed("echo printf", previous) && listed("-n s", name)
        {
            if !is_piped() || text[from..].starts_with('-') {
                return None;
            }
            let length = text[from..].find('|')?;
            return self
                .credential_in(from..from + text[from..from + length].trim_end().len(), true);
        } else if name == "Bearer" || is(name, "by") && is(previous, "identified") {
            true
        } else if name.starts_with("--no-") || name.starts_with("--ask-") || !is_telling(name) {
            return None;
        } else if name.starts_with('-') || listed("set setx setenv", previous) {
            !is_everyday(name)
        } else if is(name, "password") && text[from..].starts_with('\'') {
            true
        } else {
            // In `grep token FILE` nothing says that a credential follows, except its looks.
            let value = self.value(from);
            let typed = &text[value.clone()];
            return (typed.len() >= 12 && !typed.contains(['/', '.', '=', ':']))
                .then(|| self.credential_in(value, false))?;
        };
        (!text[from..].starts_with('-')).then(|| self.credential_in(self.value(from), is_sure))?
    }

    /// Unless it `is_sure` to be a credential, a value has to look like one.
    fn credential_in(&self, value: Range<usize>, is_sure: bool) -> Option<Range<usize>> {
        let typed = &self.text[value.clone()];
        let bare = typed.trim_matches(['"', '\'', '\\']);
        let is_path = ["/", "./", "../", "~/"].iter().any(|start| bare.starts_with(start));
        let is_trivial = bare.is_empty() || listed("true false null 0 1 { [", bare);
        (!is_trivial && !is_reference(typed) && (is_sure && !is_path || looks_random(bare)))
            .then_some(value)
    }

    fn after_spaces(&self, at: usize) -> usize {
        let rest = self.text[at..].trim_start_matches([' ', '\t']);
        self.text.len() - rest.strip_prefix("\\\n").map_or(rest, str::trim_start).len()
    }

    /// One word for a shell, or one string of JSON.
    fn value(&self, start: usize) -> Range<usize> {
        let (text, mut at) = (self.text, start);
        if let Some(inner) = text[start..].strip_prefix("\\\"") {
            return start..inner.find("\\\"").map_or(text.len(), |length| start + length + 4);
        }
        let mut ends_here = ";&|<>)";
        while let Some(next) = text[at..].chars().next() {
            let rest = &text[at + next.len_utf8()..];
            at += match next {
                _ if next.is_whitespace() || ends_here.contains(next) => break,
                '\\' => 1 + rest.chars().next().map_or(0, char::len_utf8),
                // Any other quote closes one that was opened before the name.
                '"' | '\'' if at == start || rest.starts_with(char::is_alphanumeric) => {
                    ends_here = ";&|<>),}]";
                    closing(text, at + 1, next).map_or(text.len(), |end| end + 1) - at
                }
                '"' | '\'' => break,
                _ => next.len_utf8(),
            };
        }
        start..at
    }
}

fn closing(text: &str, from: usize, quote: char) -> Option<usize> {
    let mut all = text[from..].match_indices(quote).map(|(length, _)| from + length);
    all.find(|at| !text[..*at].ends_with('\\'))
}

fn is_scheme(word: &str) -> bool {
    SCHEMES.split(' ').any(|scheme| scheme.eq_ignore_ascii_case(word))
}

pub(super) fn is_everyday(name: &str) -> bool {
    listed(EVERYDAY_NAMES, name.trim_start_matches('-')) || name.ends_with("_tokens")
}

/// `$NAME` or `$(command)`, which only says where the credential is.
fn is_reference(typed: &str) -> bool {
    typed.trim_matches('"').strip_prefix('$').is_some_and(|rest| {
        let name = rest.trim_start_matches("env:").trim_matches(['{', '}']);
        rest.starts_with('(') || name.split('_').all(is_ordinary)
    })
}

/// Whether a word has the shape of some service's token.
pub(super) fn is_token(word: &str) -> bool {
    word.len() >= 20 && TOKEN_STARTS.split(' ').any(|it| word.starts_with(it)) && looks_random(word)
}

pub(super) fn looks_random(text: &str) -> bool {
    !text.split(|c: char| !c.is_alphanumeric()).all(is_ordinary)
}

fn listed(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

/// Whether the word could be a name. Random text is long, or changes often between digits, small letters and capitals.
pub fn is_ordinary(word: &str) -> bool {
    let changes = |pair: &&[u8]| {
        pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
            || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
    };
    let changes = word.as_bytes().windows(2).filter(changes).count();
    word.chars().all(char::is_alphanumeric)
        && (word.len() < 6 || changes < 2 || changes * 4 < word.len())
        && word.len() < if word.contains(|c: char| c.is_ascii_digit()) { 16 } else { 24 }
}

pub fn is_telling(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let words = || name.split(|c: char| !c.is_ascii_alphabetic()).filter(|it| !it.is_empty());
    words().any(|word| TELLING_ENDS.split(' ').any(|end| word.ends_with(end)))
        && !words().next_back().is_some_and(|last| listed(DESCRIBING_ENDS, last))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_can_be_masked() {
        let parts = "token|KEY|=|:|://|@|/| |\n|\"|'|\\|é|-p|-u|--|mysql|curl|echo|$|Bearer|a1b2c3d4|\
            PRIVATE KEY-----|sudo -S|@tcp(|-";
        let parts: Vec<_> = parts.split('|').chain(["|"]).collect();
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..50_000 {
            let text = (0..random.usize(..14)).map(|_| parts[random.usize(..parts.len())]);
            hide(&text.collect::<String>(), 100);
        }
    }
}
