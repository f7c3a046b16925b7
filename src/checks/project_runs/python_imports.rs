//! Which Python files import which, as far as their `import` statements show.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::base::model::text::pattern;
use crate::base::sys::{fs, parallel};
use crate::project::folder::Folder;

pub fn is_python(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "py" || extension == "pyi")
}

/// Those of `files` that import one of `changed`, directly or through others. A name may mean
/// several files, and then counts for all of them.
pub fn importers(root: &Path, changed: &[&Path], files: &[PathBuf]) -> BTreeSet<PathBuf> {
    let sources: Vec<&PathBuf> = files.iter().filter(|file| is_python(file)).collect();
    let read =
        |file: &&PathBuf| imports(&parts(root, file), &fs::read_text(file).unwrap_or_default());
    let imported = parallel::map(&sources, parallel::width_for(sources.len()), read);
    let mut by_module = HashMap::<&str, Vec<&Path>>::new();
    for (file, modules) in sources.iter().zip(&imported) {
        modules.iter().for_each(|module| by_module.entry(module).or_default().push(file));
    }
    let (mut found, mut open) = (BTreeSet::new(), changed.to_vec());
    while let Some(file) = open.pop() {
        for name in names(root, file) {
            let users = by_module.remove(&*name).into_iter().flatten();
            open.extend(users.filter(|user| found.insert(user.to_path_buf())));
        }
    }
    found
}

/// The name that a type checker gives the file: its path from the top of its package.
pub fn module_name(root: &Path, file: &Path) -> String {
    names(root, file).pop().unwrap_or_default()
}

/// Every name that can import the file, longest first. Any folder that is no package may be on
/// Python's path.
pub fn names(root: &Path, file: &Path) -> Vec<String> {
    let mut parts = parts(root, file);
    let folders = Folder::above(file, root);
    let is_package = |it: &&std::sync::Arc<Folder>| it.has("__init__.py") || it.has("__init__.pyi");
    let outside = parts.len().saturating_sub(1 + folders.iter().take_while(is_package).count());
    parts.pop_if(|last| last == "__init__");
    (0..=outside)
        .filter(|start| *start < parts.len())
        .map(|start| parts[start..].join("."))
        .collect()
}

pub fn parts(root: &Path, file: &Path) -> Vec<String> {
    fs::relative(&file.with_extension(""), root).split('/').map(str::to_owned).collect()
}

/// `own` is the importing file's path. A name after `from a import` may be a module too.
pub fn imports(own: &[String], text: &str) -> Vec<String> {
    let statements = pattern!(concat!(
        r"(?m)(?:^|[;:])[ \t]*(?:from[ \t]+(?<dots>\.*)(?<from>[\w.]*)[ \t]+)?import[ \t]*",
        r"(?<names>\([^)]*\)|(?:\\\r?\n|[^\n#;])+)"
    ));
    let mut modules = Vec::new();
    for statement in statements.captures_iter(text) {
        let part = |name| statement.name(name).map_or("", |found| found.as_str());
        let mut base: Vec<&str> = match part("dots").len() {
            0 => Vec::new(),
            up => own[..own.len().saturating_sub(up)].iter().map(String::as_str).collect(),
        };
        base.extend(part("from").split('.').filter(|name| !name.is_empty()));
        modules.push(base.join("."));
        let words = part("names").split(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
        let names = words.filter(|word| !word.is_empty());
        modules.extend(names.map(|name| [&base[..], &[name]].concat().join(".")));
    }
    modules
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_is_found_however_it_is_written() {
        let own = ["src", "shop", "api", "views"].map(str::to_owned);
        for (text, module) in [
            ("import os, shop.cart as cart\r\n", "shop.cart"),
            ("from shop import (\n    tax,  # one\n    cart,\n)\n", "shop.cart"),
            ("from shop import tax, \\\r\n    cart\n", "shop.cart"),
            ("if TYPE_CHECKING: from shop.cart import *\n", "shop.cart"),
            ("def f():\n\tfrom ..cart import total\n", "src.shop.cart"),
            ("from . import forms\n", "src.shop.api.forms"),
        ] {
            assert!(imports(&own, text).iter().any(|it| it == module), "{text}");
        }
    }
}
