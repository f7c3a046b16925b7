//! The `*** Begin Patch` format, in which OpenAI's models edit several files at once.

use std::path::Path;

use super::fields::before_creation;
use crate::base::model::{Change, Earlier, FileEdit, Replacement};

/// Each hunk becomes a replacement of whole lines, its context included.
pub fn edits(patch: &str, cwd: &Path, has_run: bool) -> Vec<FileEdit> {
    let mut edits: Vec<FileEdit> = Vec::new();
    for line in patch.lines() {
        // Inside an update, an indented header is a line of context.
        let in_update = edits.last().is_some_and(|edit| matches!(edit.change, Change::Replace(_)));
        let marker = if in_update { line.trim_end() } else { line.trim() };
        if marker == "*** End Patch" {
            break;
        } else if let Some(edit) = header(marker, cwd, has_run) {
            edits.push(edit);
        } else if let Some(edit) = edits.last_mut() {
            extend(edit, line, cwd);
        }
    }
    for edit in &mut edits {
        if let Change::Replace(hunks) = &mut edit.change {
            hunks.retain(|hunk| hunk.old != hunk.new);
        }
    }
    edits
}

fn header(line: &str, cwd: &Path, has_run: bool) -> Option<FileEdit> {
    let (action, name) = line.strip_prefix("*** ")?.split_once(" File: ")?;
    let path = cwd.join(name);
    let (before, change) = match action {
        "Add" => (before_creation(&path, has_run), Change::Write(String::new())),
        "Update" => (Earlier::Unknown, Change::Replace(vec![empty_hunk()])),
        "Delete" => (Earlier::Unknown, Change::Delete),
        _ => return None,
    };
    Some(FileEdit { path, moved_from: None, before, change })
}

fn extend(edit: &mut FileEdit, line: &str, cwd: &Path) {
    if let Some(target) = line.strip_prefix("*** Move to: ") {
        edit.moved_from = Some(std::mem::replace(&mut edit.path, cwd.join(target.trim_end())));
        return;
    }
    // An empty line stands for an empty line of context.
    let (sign, rest) = line.split_at_checked(1).unwrap_or((" ", line));
    match (&mut edit.change, sign) {
        (Change::Write(text), "+") => text.extend([rest, "\n"]),
        (Change::Replace(hunks), "@") => hunks.push(empty_hunk()),
        (Change::Replace(hunks), " " | "-" | "+") => {
            let Some(hunk) = hunks.last_mut() else { return };
            if sign != "+" {
                hunk.old.extend([rest, "\n"]);
            }
            if sign != "-" {
                hunk.new.extend([rest, "\n"]);
            }
        }
        _ => {}
    }
}

fn empty_hunk() -> Replacement {
    Replacement { old: String::new(), new: String::new(), all: false }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_adds_updates_moves_and_deletes() {
        let patch = "*** Begin Patch\n*** Add File: a b.py\n+x=1\n+\n*** Update File: old.py\n\
                     *** Move to: src/new.py\n@@ def f():\n one\n\n-two\n+2\n@@\n *** Delete File: kept\n\
                     +last\n*** End of File\n*** Delete File: gone.py\n*** End Patch\n";
        let hunk =
            |old: &str, new: &str| Replacement { old: old.into(), new: new.into(), all: false };
        let cwd = Path::new("/p");
        for patch in [patch.to_owned(), patch.replace('\n', "\r\n")] {
            let [added, moved, deleted] = &edits(&patch, cwd, true)[..] else { panic!() };
            assert_eq!((&added.path, &added.before), (&cwd.join("a b.py"), &Earlier::New));
            assert_eq!(added.change, Change::Write("x=1\n\n".into()));
            assert_eq!(moved.path, cwd.join("src/new.py"));
            assert_eq!(moved.moved_from, Some(cwd.join("old.py")));
            let kept = hunk("*** Delete File: kept\n", "*** Delete File: kept\nlast\n");
            assert_eq!(
                moved.change,
                Change::Replace(vec![hunk("one\n\ntwo\n", "one\n\n2\n"), kept])
            );
            assert_eq!((&deleted.path, &deleted.change), (&cwd.join("gone.py"), &Change::Delete));
        }
    }

    #[test]
    fn any_text_gives_at_most_one_edit_for_each_header() {
        let pieces = [
            "*** Add File: ",
            "*** Update File: ",
            "*** Delete File: ",
            "*** Move to: ",
            "@@",
            "+",
            "-",
            " ",
            "é",
            "\n",
            "\n",
            "\r\n",
            "*** End Patch",
        ];
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..5000 {
            let patch: String =
                (0..random.usize(..30)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(edits(&patch, Path::new("/p"), true).len() <= patch.matches(" File: ").count());
        }
    }
}
