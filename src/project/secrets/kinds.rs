//! What a file's name says about secrets in it. The names are in the catalogue.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::model::secret::{secret_in, secrets_in};
use crate::project::catalog::ecosystems::{self, Section};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Example,
    Variables,
    PrivateKey,
    KeyOrCertificate,
    Store,
}

const TABLES: [(Kind, &str); 5] = [
    (Kind::Example, "secret-examples"),
    (Kind::Variables, "variable-files"),
    (Kind::PrivateKey, "private-keys"),
    (Kind::KeyOrCertificate, "keys-or-certificates"),
    (Kind::Store, "secret-stores"),
];

/// One pattern of the catalogue.
struct Name {
    kind: Kind,
    section: &'static Section,
    pattern: &'static str,
    /// Its last part, before and after any `*`.
    start: &'static str,
    end: Option<&'static str>,
}

/// Split once, since a walk asks about every file of a project.
static NAMES: LazyLock<Vec<Name>> = LazyLock::new(|| {
    let mut names = Vec::new();
    for (kind, table) in TABLES {
        for section in ecosystems::sections(table) {
            names.extend(section.files.iter().map(|pattern| {
                let (start, end) = halves(pattern.rsplit('/').next().unwrap_or(pattern));
                Name { kind, section, pattern, start, end }
            }));
        }
    }
    names
});

impl Kind {
    pub fn of(path: &Path) -> Option<Self> {
        name_of(path).map(|name| name.kind)
    }

    pub fn patterns(self) -> impl Iterator<Item = &'static str> {
        NAMES.iter().filter(move |name| name.kind == self).map(|name| name.pattern)
    }
}

/// Whether a file of this name has a kind in some folder.
pub fn may_have_kind(name: &OsStr) -> bool {
    NAMES.iter().any(|it| it.kind != Kind::Example && fits((it.start, it.end), name))
}

/// The secrets that are found in a file's text.
pub fn secrets_of<'a>(path: &Path, text: &'a str) -> Vec<&'a str> {
    #[derive(Deserialize)]
    struct Store {
        secret: Option<String>,
    }
    let mut found = secrets_in(text);
    // The one table with no pattern is too long to parse for nothing.
    let section = name_of(path).map(|name| name.section).filter(|it| it.has_key("secret"));
    if let Some(pattern) = section.and_then(|section| section.parse::<Store>().secret) {
        let pattern = regex::Regex::new(&pattern).expect("a test compiles every pattern");
        let values = pattern.captures_iter(text).filter_map(|found| found.get(1));
        found.extend(values.filter_map(|value| secret_in("password", value.as_str())));
    }
    found
}

fn name_of(path: &Path) -> Option<&'static Name> {
    let file = path.file_name()?;
    NAMES.iter().find(|name| {
        let mut folders = path.iter().rev().skip(1);
        let is_next = |part| folders.next().is_some_and(|folder| fits(halves(part), folder));
        fits((name.start, name.end), file) && name.pattern.rsplit('/').skip(1).all(is_next)
    })
}

fn halves(part: &str) -> (&str, Option<&str>) {
    part.split_once('*').map_or((part, None), |(start, end)| (start, Some(end)))
}

/// Case is ignored, as it is by the file systems of macOS and Windows.
fn fits((start, end): (&str, Option<&str>), name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    let Some(end) = end else { return name.eq_ignore_ascii_case(start.as_bytes()) };
    name.len() > start.len() + end.len()
        && name[name.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
        && name[..start.len()].eq_ignore_ascii_case(start.as_bytes())
}

#[cfg(test)]
#[test]
fn every_name_in_the_catalogue_has_its_kind_and_can_be_read() {
    for name in &*NAMES {
        let path = Path::new("/").join(name.pattern.replace('*', "x"));
        assert!(Kind::of(&path) == Some(name.kind), "{}", name.pattern);
        assert!(secrets_of(&path, "").is_empty());
    }
}
