//! Reads a table of changes. `== title` starts a case and `@ path` a file, whose lines are marked as
//! in a diff. `! text` is what editgate must say; a case without one must pass.

use crate::support::repository;

#[derive(Default)]
pub struct Case {
    pub title: String,
    pub files: Vec<File>,
    pub expected: Vec<String>,
}

/// An empty text is a file that does not exist.
#[derive(Default)]
pub struct File {
    pub path: String,
    pub before: String,
    pub after: String,
}

pub fn read(name: &str) -> Vec<Case> {
    let table = std::fs::read_to_string(repository("tests/it/weakening").join(name)).unwrap();
    let mut cases = Vec::<Case>::new();
    for line in table.lines().filter(|line| !line.is_empty()) {
        if let Some(title) = line.strip_prefix("== ") {
            cases.push(Case { title: title.into(), ..Case::default() });
            continue;
        }
        let case = cases.last_mut().unwrap();
        match line.split_at(1) {
            ("@", path) => case.files.push(File { path: path.trim().into(), ..File::default() }),
            ("!", text) => case.expected.push(text.trim().into()),
            (mark @ (" " | "-" | "+"), text) => {
                let file = case.files.last_mut().unwrap();
                file.before.extend((mark != "+").then(|| format!("{text}\n")));
                file.after.extend((mark != "-").then(|| format!("{text}\n")));
            }
            _ => panic!("{name}: {line:?} has no mark"),
        }
    }
    assert!(!cases.is_empty());
    cases
}

/// The text as a Windows editor may save it.
pub fn saved_on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))
}
