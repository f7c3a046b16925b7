//! Finds the values in secret files and in the environment, and hides them in text.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use super::files::{SecretFiles, content};
use super::kinds::secrets_of;
use super::listing;
use crate::base::model::credentials::{HIDDEN, is_ordinary, is_telling};
use crate::base::model::secret::{self, is_stand_in, password_in_url};
use crate::base::sys::fs::{self, upward};
use crate::project::Project;

/// A shorter value is masked only under a telling name, and only as a whole word.
const DISTINCTIVE_LENGTH: usize = 8;

/// The lengths between which a piece of a shortened value is recognised.
const FRAGMENT_LENGTH: usize = 10;
const FRAGMENT_LIMIT: usize = 256;

/// The values in a project's secret files.
#[derive(Clone, Debug, Default)]
pub struct Mask {
    /// None holds a line break.
    values: BTreeSet<String>,
}

impl Mask {
    /// Reads the project's secret files, with a fresh look at each of `dirs` and above them.
    pub fn around<'a>(project: &Project, dirs: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut starts: BTreeSet<&Path> = dirs.into_iter().collect();
        starts.insert(&project.root);
        let (mut seen, mut found) =
            (BTreeSet::new(), BTreeSet::from_iter(listing::in_project(project)));
        // The deepest first, since the most patterns apply there.
        for start in starts.into_iter().rev().map(fs::resolve) {
            let files = SecretFiles::at(project, &start);
            let configured = files.folders.iter().map(AsRef::as_ref);
            for dir in upward(&start, &project.root).chain(configured) {
                if seen.insert(dir.to_owned()) {
                    found.extend(files.in_folder(dir));
                }
            }
        }
        let (mut mask, mut by_folder) = (Self::default(), BTreeMap::new());
        for file in &found {
            let dir = file.parent().unwrap_or(file);
            let files = by_folder.entry(dir).or_insert_with(|| SecretFiles::at(project, dir));
            if files.is_store(file) || files.is_secret_unless_shared(file) {
                mask.learn_file(files, file, &content(file).unwrap_or_default());
            }
        }
        for (_, secret) in secret::in_environment() {
            secret.lines().for_each(|line| mask.add(line, true));
        }
        // A local password is often the project's name, which is in every path.
        let root = &project.root;
        mask.values.retain(|value| !root.ends_with(value) && !root.join(value).exists());
        mask
    }

    pub fn of(text: &str) -> Self {
        let mut mask = Self::default();
        mask.learn(text);
        mask
    }

    pub fn of_file(files: &SecretFiles, path: &Path, text: &str) -> Self {
        let mut mask = Self::default();
        mask.learn_file(files, path, text);
        mask
    }

    /// Works on any run of whole lines, so that a stream can be masked piece by piece.
    pub fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut found: Vec<Range<usize>> =
            self.values.iter().flat_map(|value| occurrences(value, text)).collect();
        found.extend(self.shortened(text));
        if found.is_empty() {
            return text.into();
        }
        found.sort_by_key(|range| range.start);
        let (mut masked, mut done) = (String::new(), 0);
        for range in found {
            if range.start >= done {
                masked.extend([&text[done..range.start], HIDDEN]);
            }
            done = done.max(range.end);
        }
        (masked + &text[done..]).into()
    }

    /// What is left of a value on each side of `...`, which is how pytest and others shorten it.
    fn shortened(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for (at, dots) in text.match_indices("...").chain(text.match_indices('…')) {
            let (before, end) = (&text[..at], at + dots.len());
            if before.ends_with('.') || text[end..].starts_with('.') {
                continue;
            }
            for value in &self.values {
                let lengths = || (FRAGMENT_LENGTH..value.len().min(FRAGMENT_LIMIT)).rev();
                let start =
                    lengths().find(|n| value.get(..*n).is_some_and(|it| before.ends_with(it)));
                let rest = lengths().find(|n| {
                    value.get(value.len() - n..).is_some_and(|it| text[end..].starts_with(it))
                });
                found.extend(start.map(|length| at - length..at));
                found.extend(rest.map(|length| end..end + length));
            }
        }
        found
    }

    fn learn_file(&mut self, files: &SecretFiles, path: &Path, text: &str) {
        let found = secrets_of(path, text);
        found.iter().flat_map(|it| it.split("\\n")).for_each(|part| self.add(part, true));
        // Most of a store is ordinary settings. The lines of a key have no names to go by.
        if !files.is_store(path) || text.contains("PRIVATE KEY-----") {
            self.learn(text);
        }
    }

    fn learn(&mut self, text: &str) {
        for line in text.lines().map(str::trim) {
            // An old secret is often kept in a comment.
            let uncommented = line.trim_start_matches(['#', ' ']);
            if line.len() >= 16 && line.trim_end_matches(['"', '\'']).bytes().all(is_base64) {
                let is_assignment = line.trim_end_matches(['=', '"', '\'']).contains('=');
                if !is_assignment && !is_name(line.trim_end_matches('=')) {
                    self.add(line.trim_end_matches(['"', '\'']), true);
                }
            }
            match assignment(uncommented) {
                Some((name, value)) => {
                    let telling = is_telling(name);
                    if telling || uncommented == line {
                        value.split("\\n").for_each(|part| self.add(part, telling));
                    }
                }
                None if uncommented == line && !line.contains([' ', '[']) => {
                    self.add(line, line.len() >= DISTINCTIVE_LENGTH)
                }
                None => {}
            }
        }
    }

    fn add(&mut self, value: &str, telling: bool) {
        if let Some(password) = password_in_url(value) {
            self.add(password, true);
        }
        if !is_trivial(value, telling) {
            self.values.extend(spellings(value));
        }
    }
}

/// As it is, in a JSON string, and in an address.
fn spellings(value: &str) -> [String; 3] {
    let in_address = |byte: u8| match byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let in_json = value.replace('\\', r"\\").replace('"', "\\\"");
    [value.to_owned(), in_json, value.bytes().map(in_address).collect()]
}

fn occurrences<'a>(value: &'a str, text: &'a str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(value).map(|(start, _)| start..start + value.len()).filter(|range| {
        value.len() >= DISTINCTIVE_LENGTH
            || !text[..range.start].ends_with(char::is_alphanumeric)
                && !text[range.end..].starts_with(char::is_alphanumeric)
    })
}

/// `NAME=value`, or a line of YAML, TOML or JSON.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once(['=', ':'])?;
    if name.trim().contains(' ') || value.starts_with("//") {
        return None;
    }
    let value = value.trim();
    let value = match value.chars().next() {
        Some(quote @ ('"' | '\'' | '`')) => {
            let inner = &value[1..];
            let mut ends = inner.match_indices(quote).map(|(end, _)| &inner[..end]);
            ends.find(|before| !before.ends_with('\\')).unwrap_or(inner)
        }
        _ => value.split(" #").next().unwrap_or(value).trim_end(),
    };
    Some((name, value))
}

/// Whether hiding the value would cost readable output and protect nothing.
fn is_trivial(value: &str, telling: bool) -> bool {
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit() || b".:-".contains(&byte));
    let is_local = ["localhost", "127.0.0.1", "0.0.0.0"].iter().any(|host| {
        value.split_once("://").map_or(value, |(_, rest)| rest).starts_with(host)
            && !value.contains(['@', '?'])
    });
    let is_reference = value.starts_with("${") && value.ends_with('}');
    if is_local || is_reference || is_stand_in(value) || value.starts_with("-----") {
        return true;
    }
    if telling {
        return value.len() < if is_number { 6 } else { 4 };
    }
    // Names, paths and addresses are words with a few kinds of marks between them.
    let mut words = value.split(|c: char| "_-./\\:@, ~".contains(c));
    value.len() < DISTINCTIVE_LENGTH || is_number || words.all(is_ordinary)
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)
}

fn is_name(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_uppercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_hidden_however_they_are_written() {
        let file = "export API_KEY=\"sk-live-12345\" # note\r\nDB=postgres://app:s3cr3t@db/app\n\
            PASSWORD = 'hunter2'\n# OLD_TOKEN=ghp_retired99\n  \"client_secret\": \"abc-def-ghi\",\n\
            PEM=\"-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\nc2Vjb25kIGxpbmUgb2Y=\"\n\
            HOOK=https://example.com/T000/B111\nSTRIPE=live_51Hx7Kq2mZ\nID=9f86d081884c7d659a2f";
        let mask = Mask::of(file);
        for value in [
            "sk-live-12345",
            "postgres://app:s3cr3t@db/app",
            "s3cr3t",
            "live_51Hx7Kq2mZ",
            "9f86d081884c7d659a2f",
            "hunter2",
            "ghp_retired99",
            "abc-def-ghi",
            "MIIEvQIBADANBgkqhkiG9w0B",
            "c2Vjb25kIGxpbmUgb2Y=",
            "https://example.com/T000/B111",
        ] {
            assert_eq!(mask.apply(&format!("got '{value}'!")), "got '[masked]'!");
        }
    }

    #[test]
    fn trivial_values_leave_output_readable() {
        let file = "DEBUG=true\nHOST=localhost\nPORT=3000\nNODE_ENV=development\nEMPTY=\n\
            URL=http://localhost:3000\nDB_PASSWORD=postgres\nDIR=./uploads\nTOKEN_TTL=3600\nKEY=pass\n\
            DB_NAME=shop_api\nSETTINGS=shop.settings.test\nREGION=eu-west-1\nAUTHOR=jane@example.com\n\
            SIGNING_KEY_PATH=certs/v2/dev.pem\nAUTH_PROVIDER=github\nAPI=https://api.example.com/v1";
        let output = "true localhost:3000 development http://localhost:3000 postgres ./uploads \
            3600 passed shop_api shop.settings.test eu-west-1 jane@example.com certs/v2/dev.pem \
            github https://api.example.com/v1";
        assert_eq!(Mask::of(file).apply(output), output);
    }

    #[test]
    fn overlapping_values_leave_no_part_behind() {
        let mask = Mask::of("A_KEY=abcd1234efgh\nB_KEY=1234efgh5678");
        assert_eq!(mask.apply("<abcd1234efgh5678>"), "<[masked]>");
    }

    #[test]
    fn any_file_gives_a_mask_that_works_line_by_line() {
        let parts = ["KEY", "=", ":", "\"", "'", "\\", "\n", "é", "#", " ", "://", "@", "a1b2c3d4"];
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..3000 {
            let text: String = (0..20).map(|_| parts[random.usize(..parts.len())]).collect();
            let mask = Mask::of(&text);
            let by_line: String = text.split_inclusive('\n').map(|line| mask.apply(line)).collect();
            assert_eq!(mask.apply(&text), by_line);
        }
    }
}
