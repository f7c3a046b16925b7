//! The packages and programs that a folder declares.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use crate::base::formats::document::{entries, find, strings};
use crate::project::folder::{Folder, Unreadable};
use crate::project::tasks::MISE_FILES;

pub struct Dependency {
    /// Relative to the folder.
    pub file: String,
    /// As written, such as `^3.1.0` or `==24.2`.
    pub requirement: String,
    /// The product itself may need it, as a code generator needs a formatter.
    pub at_run_time: bool,
}

pub type Declared = Result<Arc<BTreeMap<String, Dependency>>, Unreadable>;

pub fn npm(folder: &Folder) -> Declared {
    folder.remember("npm dependencies", || {
        let mut found = Collector::default();
        let manifest = folder.document("package.json")?.unwrap_or_default();
        for key in ["devDependencies", "dependencies", "optionalDependencies"] {
            for (name, requirement) in entries(&manifest[key]) {
                let requirement = requirement.as_str().unwrap_or_default();
                found.add("package.json", name.to_owned(), requirement, key != "devDependencies");
            }
        }
        Ok(Arc::new(found.0))
    })
}

pub fn python(folder: &Folder) -> Declared {
    folder.remember("python dependencies", || {
        let mut found = Collector::default();
        for (file, key, at_run_time) in PYTHON_LISTS {
            if let Some(document) = folder.document(file)? {
                for list in expand(&document, key) {
                    found.add_list(file, list, at_run_time);
                }
            }
        }
        let is_list = |name: &&str| name.ends_with(".txt") || name.ends_with(".in");
        let beside = folder.names().filter(is_list).filter(|name| name.contains("requirements"));
        let mut files: Vec<String> = beside.map(str::to_owned).collect();
        if folder.has("requirements") {
            let inner = Folder::at(&folder.path.join("requirements"));
            files.extend(inner.names().filter(is_list).map(|name| format!("requirements/{name}")));
        }
        for file in files {
            for line in direct_requirements(&folder.text(&file).unwrap_or_default()) {
                found.add_requirement(&file, line, false);
            }
        }
        Ok(Arc::new(found.0))
    })
}

/// The file in which mise or asdf is told to provide this program, as `shfmt` or `npm:prettier`.
pub fn pinned_in(folder: &Folder, program: &str) -> Option<&'static str> {
    let is_it = |name: &str| name.rsplit([':', '/']).next() == Some(program);
    let lists = |file: &&str| {
        folder.contains(file, program)
            && entries(&folder.readable(file)["tools"]).any(|(name, _)| is_it(name))
    };
    MISE_FILES.into_iter().find(lists).or_else(|| {
        let text = folder.text(".tool-versions")?;
        let mut names = text.lines().filter_map(|line| line.split_whitespace().next());
        names.any(is_it).then_some(".tool-versions")
    })
}

/// File, key (with `*` for any name), and whether the list is needed at run time.
const PYTHON_LISTS: [(&str, &str, bool); 17] = [
    ("pyproject.toml", "dependency-groups.*", false),
    ("pyproject.toml", "project.optional-dependencies.*", false),
    ("pyproject.toml", "tool.uv.dev-dependencies", false),
    ("pyproject.toml", "tool.rye.dev-dependencies", false),
    ("pyproject.toml", "tool.pdm.dev-dependencies.*", false),
    ("pyproject.toml", "tool.poetry.dev-dependencies", false),
    ("pyproject.toml", "tool.poetry.group.*.dependencies", false),
    ("pyproject.toml", "tool.hatch.envs.*.dependencies", false),
    ("pyproject.toml", "tool.hatch.envs.*.extra-dependencies", false),
    ("pyproject.toml", "tool.pixi.feature.*.dependencies", false),
    ("Pipfile", "dev-packages", false),
    ("setup.cfg", "options.extras_require.*", false),
    ("tox.ini", "*.deps", false),
    ("pyproject.toml", "project.dependencies", true),
    ("pyproject.toml", "tool.poetry.dependencies", true),
    ("Pipfile", "packages", true),
    ("setup.cfg", "options.install_requires", true),
];

fn expand<'a>(value: &'a Value, key: &str) -> Vec<&'a Value> {
    let follow = |value, key: &str| match key.trim_matches('.') {
        "" => Some(value),
        key => find(value, key),
    };
    let Some((before, after)) = key.split_once('*') else {
        return follow(value, key).into_iter().collect();
    };
    let tables = follow(value, before).and_then(Value::as_object).into_iter().flatten();
    tables.filter_map(|(_, table)| follow(table, after)).collect()
}

/// In a compiled list, a package that only another package asked for is no choice of the project's.
fn direct_requirements(text: &str) -> Vec<&str> {
    let mut entries: Vec<(&str, String)> = Vec::new();
    for line in text.lines() {
        if line.starts_with(char::is_alphanumeric) {
            entries.push((line, String::new()));
        }
        if let (Some((_, origin)), Some((_, comment))) = (entries.last_mut(), line.split_once(" #"))
        {
            origin.push_str(comment);
        }
    }
    let is_direct = |origin: &str| {
        !origin.starts_with(" via") || origin.contains(" -r ") || origin.contains('(')
    };
    entries.into_iter().filter(|(_, origin)| is_direct(origin)).map(|(line, _)| line).collect()
}

/// The name by which an index knows a Python package.
pub fn normal_name(name: &str) -> String {
    name.to_ascii_lowercase().replace(['_', '.'], "-")
}

#[derive(Default)]
struct Collector(BTreeMap<String, Dependency>);

impl Collector {
    fn add(&mut self, file: &str, name: String, requirement: &str, at_run_time: bool) {
        let (file, requirement) = (file.to_owned(), requirement.trim().to_owned());
        let new = Dependency { file, requirement, at_run_time };
        match self.0.get(&name) {
            Some(old) if !old.requirement.is_empty() && !old.at_run_time => {}
            _ => drop(self.0.insert(name, new)),
        }
    }

    fn add_list(&mut self, file: &str, list: &Value, at_run_time: bool) {
        for (name, value) in entries(list) {
            let requirement = value.get("version").unwrap_or(value).as_str().unwrap_or_default();
            self.add(file, normal_name(name), requirement, at_run_time);
        }
        for line in strings(list).flat_map(str::lines) {
            self.add_requirement(file, line, at_run_time);
        }
    }

    /// A line such as `Black[jupyter]==24.2 ; python_version > "3.8"`.
    fn add_requirement(&mut self, file: &str, line: &str, at_run_time: bool) {
        let line = line.trim().split([';', '#', '\\']).next().unwrap_or_default();
        let end = line.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
        let (name, rest) = line.split_at(end.unwrap_or(line.len()));
        self.add(file, normal_name(name), rest.rsplit(']').next().unwrap_or(rest), at_run_time);
    }
}
