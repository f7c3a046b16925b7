//! Finds the files that a change needs and git ignores. The tests pass here, and fail in a clone.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::context::RunContext;
use crate::base::model::Problem;
use crate::base::model::text::{one_line, pattern};
use crate::base::shell::{self, listed};
use crate::base::sys::fs;
use crate::git::tree::Changes;
use crate::project::secrets::unfit_to_store;
use crate::project::{catalog, skip, source};
use crate::session::unseen;

/// Code refers to a file with such a name by its folder.
const FOLDER_ENTRIES: &str = "index __init__ mod init";
/// These name a file without needing it.
const PROSE: &str = "md mdx rst txt adoc";

/// One for each ignored file that an agent wrote, and that a new line of the change refers to.
pub fn needed_and_ignored(context: &RunContext, changes: &Changes) -> Vec<Problem> {
    let home = context.home;
    let mut candidates = unseen::written_and_ignored(home, context.ends());
    let mut is_secret = unfit_to_store(home);
    candidates.retain(|path| {
        let file = home.root.join(path);
        let is_generated = matches!(source::read(&file), Err(source::SourceError::Skipped(_)));
        !is_secret(&file) && !is_generated && !path.ancestors().any(skip::is_installed)
    });
    if candidates.is_empty() {
        return Vec::new();
    }
    let with_new_lines = |path: &PathBuf| {
        let name = path.file_name()?.to_string_lossy();
        let is_prose = path.extension().is_some_and(|it| listed(PROSE, &it.to_string_lossy()));
        let text = fs::read_text(&changes.root.join(path)).ok();
        let text = text.filter(|_| !is_prose && !name.ends_with("ignore"))?;
        let before = changes.text_before(path).unwrap_or_default();
        let old: HashSet<&str> = before.lines().collect();
        let new: Vec<&str> = text.lines().filter(|line| !old.contains(line)).collect();
        Some((path.clone(), new.join("\n")))
    };
    let mut users: Vec<_> = changes.paths.iter().filter_map(with_new_lines).collect();
    users.retain(|(path, _)| !candidates.contains(path));
    let mut problems = Vec::new();
    while let Some((user, text)) = users.pop() {
        let is_needed = |file: &mut PathBuf| text.lines().any(|line| refers_to(line, file));
        for file in candidates.extract_if(.., is_needed) {
            let [name, user] = [&file, &user].map(|it| one_line(&home.show(&home.root.join(it))));
            let message = format!(
                "Git ignores {name}, which {user} needs, so a clone and CI will lack it. Run `git add -f {}`, or mend the rule that `git check-ignore -v` shows for it.",
                shell::quoted(std::slice::from_ref(&name))
            );
            problems.push(Problem::advice(format!("ignored {name}"), message));
            // What it needs in turn is lacking too.
            users.extend(fs::read_text(&home.root.join(&file)).ok().map(|text| (file, text)));
        }
    }
    problems
}

fn refers_to(line: &str, file: &Path) -> bool {
    let text =
        |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
    let (name, stem) = (text(file.file_name()), text(file.file_stem()));
    let has = |word: &str| {
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
        line.match_indices(word).any(|(at, _)| {
            !word.is_empty()
                && !line[..at].ends_with(is_in_word)
                && !line[at + word.len()..].starts_with(is_in_word)
        })
    };
    if pattern!(r"^\s*(#\s|//|\*|/\*)").is_match(line) {
        return false;
    }
    let Some(language) = catalog::language_by_name(file) else { return has(&name) };
    let by_folder = language.name == "go" || listed(FOLDER_ENTRIES, &stem);
    let module = if by_folder { text(file.parent().and_then(Path::file_name)) } else { stem };
    // In a list of imports, as in Go, a line has only the name.
    let imports = pattern!(
        r#"(?-u:\b)(import|from|require|require_relative|use|using|mod|include)(?-u:\b)|^\s*(\S+ )?"[^"]+/[^"]+"\s*$"#
    );
    // A class needs no import within its package.
    let is_class = module.starts_with(char::is_uppercase);
    has(&name) && !by_folder || has(&module) && (is_class || imports.is_match(line))
}

#[cfg(test)]
#[test]
fn a_line_refers_to_a_file_by_its_name_or_by_an_import() {
    for (line, file, expected) in [
        ("from shop.lib.maths import plus", "shop/lib/maths.py", true),
        ("from shop import lib", "shop/lib/__init__.py", true),
        ("} from '../build';", "src/build/index.ts", true),
        ("pub mod target;", "src/target/mod.rs", true),
        ("\t\"example.com/shop/out\"", "out/write.go", true),
        ("    return new Coverage();", "src/Coverage.java", true),
        ("rows = load(DATA / 'prices.csv')", "data/prices.csv", true),
        ("prices = load()", "data/prices.csv", false),
        ("check(total)", "tmp/check.py", false),
        ("import checker", "tmp/check.py", false),
        ("# Found with tmp/check.py", "tmp/check.py", false),
    ] {
        assert_eq!(refers_to(line, Path::new(file)), expected, "{line}");
    }
}
