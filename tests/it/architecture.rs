//! The source is held to the shape that `docs/development/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::support::repository;

type Module = Vec<String>;

/// Each source file by its module's path, without its unit tests and comments.
fn sources() -> BTreeMap<Module, String> {
    let (root, comment) = (repository("src"), Regex::new(r"(?m)^\s*//.*").unwrap());
    let files = ignore::Walk::new(&root).map(|entry| entry.unwrap().into_path());
    let files = files.filter(|path| path.extension().is_some_and(|end| end == "rs"));
    let read = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&root).unwrap().with_extension("");
        let module = name.iter().map(|part| part.to_str().unwrap().to_owned());
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        (module.filter(|part| part != "mod").collect(), comment.replace_all(code, "").into_owned())
    };
    let is_product = |(module, _): &(Module, String)| {
        !["tests", "fuzz", "lib", "main"].iter().any(|name| module.iter().any(|part| part == name))
    };
    files.map(read).filter(is_product).collect()
}

/// The modules that a file names through `crate::` or `super::`.
fn imports(module: &Module, code: &str, all: &BTreeMap<Module, String>) -> BTreeSet<Module> {
    let path = Regex::new(r"\b((?:crate|super)(?:::\w+)*)(?:::\{([^;]*)\})?").unwrap();
    let mut found = BTreeSet::new();
    for named in path.captures_iter(code) {
        let members = named.get(2).map_or("", |members| members.as_str()).split(',');
        for member in members {
            let mut target = module.clone();
            for part in named[1].split("::").chain(member.trim().split("::")) {
                match part {
                    "crate" => target.clear(),
                    "super" => drop(target.pop()),
                    _ => target.push(part.to_owned()),
                }
            }
            while !all.contains_key(&target) && target.pop().is_some() {}
            found.extend(Some(target).filter(|it| !it.is_empty() && it != module));
        }
    }
    found
}

#[test]
fn imports_follow_the_layers() {
    let page = std::fs::read_to_string(repository("docs/development/architecture.md")).unwrap();
    let table = page.split("\n## ").find(|section| section.starts_with("Layers")).unwrap();
    let rows = table.lines().filter_map(|line| line.strip_prefix("| `")?.split("` |").next());
    let layers: Vec<Vec<&str>> = rows.map(|row| row.split("`, `").collect()).collect();
    let layer = |module: &Module| {
        let row = layers.iter().position(|names| names.contains(&&*module[0]));
        row.unwrap_or_else(|| panic!("{module:?} is in no layer"))
    };
    let (all, mut upward) = (sources(), Vec::new());
    for (module, code) in &all {
        let others = imports(module, code, &all).into_iter().filter(|it| it[0] != module[0]);
        let above = others.filter(|other| layer(other) <= layer(module));
        upward.extend(above.map(|other| format!("{} uses {}", module.join("/"), other[0])));
    }
    assert_eq!(upward, [""; 0]);
}

/// A module and the files inside it belong together, so only the imports of others count.
#[test]
fn no_files_import_each_other_in_a_circle() {
    let all = sources();
    let of_others = |(module, code): (&Module, &String)| {
        let mut used = imports(module, code, &all);
        used.retain(|other| !module.starts_with(other) && !other.starts_with(module));
        (module.join("/"), used.iter().map(|other| other.join("/")).collect())
    };
    let mut left: BTreeMap<String, BTreeSet<String>> = all.iter().map(of_others).collect();
    // Starting a child and ending them all at a signal share one lock, and so know each other.
    left.remove("base/sys/shutdown");
    assert!(left["cli/check"].contains("checks"));
    let is_outside_circles = |left: &BTreeMap<String, BTreeSet<String>>, name: &String| {
        !left[name].iter().any(|used| left.contains_key(used))
            || !left.values().any(|used| used.contains(name))
    };
    while let Some(name) = left.keys().find(|name| is_outside_circles(&left, name)).cloned() {
        left.remove(&name);
    }
    assert_eq!(Vec::from_iter(left.into_keys()), [""; 0]);
}
