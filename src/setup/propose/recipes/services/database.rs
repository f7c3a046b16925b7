//! Finds a database server that a project uses on a developer's machine.

use std::path::Path;

use crate::base::model::text::pattern;
use crate::project::folder::Folder;

const SETTINGS: [&str; 5] =
    [".env", ".env.local", ".env.development", ".env.example", ".env.sample"];
const COMPOSE_FILES: [&str; 4] =
    ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];
/// Django, Rails and Phoenix make a database of their own for the tests. So may a project's settings.
const TESTS_APART: [&str; 5] =
    ["manage.py", "config/database.yml", "config/test.exs", ".env.test", ".env.testing"];

/// Whether tests in `dir` could find it, with nothing to show that they have one of their own.
pub fn is_within_reach(dir: &Path, root: &Path) -> bool {
    let address =
        pattern!(r"(?m)^[^#\n]*\b(postgres(ql)?|mysql|mariadb|mongodb|mssql|sqlserver)(\+\w+)?://");
    let image = pattern!(
        r#"(?m)^\s*image:\s*["']?(\S+/)?(postgres|postgis|pgvector|mysql|mariadb|mongo|mssql)"#
    );
    let names_it = |folder: &Folder| {
        let texts = |names: &[&str]| Vec::from_iter(names.iter().filter_map(|it| folder.text(it)));
        texts(&SETTINGS).iter().any(|text| address.is_match(text))
            || texts(&COMPOSE_FILES).iter().any(|text| image.is_match(text))
    };
    let folders = Folder::upward(dir, root);
    folders.iter().any(|folder| names_it(folder))
        && !folders.iter().any(|folder| TESTS_APART.iter().any(|name| folder.has(name)))
}
