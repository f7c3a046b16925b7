//! Which of the modules that a Python text imports are the project's own, since those sort apart.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::tools::Tool;

/// Such a tool lists a folder among its `config-files`.
pub fn matter_to(tool: &Tool) -> bool {
    tool.spec.config_files.iter().any(|name| name.ends_with('/'))
}

/// For each of the dotted names, what there is at its path in each of the folders.
pub fn found_for(names: &str, folders: &[PathBuf]) -> String {
    let mut found = String::new();
    for name in names.split_whitespace() {
        for path in folders.iter().map(|folder| folder.join(name.replace('.', "/"))) {
            let is_module = |extension| path.with_extension(extension).is_file();
            let is_there = path.parent().is_some_and(|package| package.is_dir())
                && (path.is_dir() || is_module("py") || is_module("pyi"));
            found.push(if is_there { '1' } else { '0' });
        }
    }
    found
}

pub fn dotted_imports(text: &str) -> BTreeSet<&str> {
    let (mut names, mut is_continued) = (BTreeSet::new(), false);
    for line in text.lines() {
        let is_import = is_continued || line.contains("import ") || line.starts_with("from ");
        if is_import {
            let words = line.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
            names.extend(words.filter(|word| word.find('.').is_some_and(|dot| dot > 0)));
        }
        is_continued = is_import && line.ends_with('\\');
    }
    names
}
