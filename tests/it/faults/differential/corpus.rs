//! Real files from the installed toolchains, in the states in which projects keep them.

use std::path::PathBuf;

use fastrand::Rng;

use super::edits::import_lines;
use super::languages::Language;
use crate::support::{Sandbox, repository, toolbox};

/// Libraries that editgate is built from, whose sources cargo has therefore unpacked.
const CRATES: [&str; 6] = ["clap_builder", "ignore", "serde_json", "similar", "tempfile", "toml"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Upkeep {
    Formatted,
    AsFound,
    ImportsShuffled,
    /// Tabs for spaces, or spaces for tabs.
    Reindented,
}

pub struct Corpus {
    language: &'static Language,
    files: Vec<PathBuf>,
}

impl Corpus {
    pub fn of(language: &'static Language) -> Self {
        let walks = folders(language)
            .into_iter()
            .flat_map(|dir| ignore::WalkBuilder::new(dir).standard_filters(false).build());
        let is_wanted = |path: &PathBuf| {
            path.extension().is_some_and(|found| language.extensions.iter().any(|at| found == *at))
                && path.metadata().is_ok_and(|file| (600..7_000).contains(&file.len()))
        };
        let mut files: Vec<_> =
            walks.flatten().map(|at| at.into_path()).filter(is_wanted).collect();
        files.sort();
        assert!(files.len() > 20, "too few files of {}", language.name);
        Self { language, files }
    }

    /// A file's name, its state and its text. One in four has CRLF.
    pub fn pick(&self, project: &Sandbox, random: &mut Rng) -> (String, Upkeep, String) {
        use Upkeep::{AsFound, Formatted, ImportsShuffled, Reindented};
        let upkeep = random.choice([Formatted, AsFound, ImportsShuffled, Reindented]).unwrap();
        let (path, mut lines, imports) = loop {
            let path = random.choice(&self.files).unwrap();
            let text = std::fs::read_to_string(path).unwrap_or_default();
            let lines: Vec<_> = text.lines().map(str::to_owned).collect();
            let imports = import_lines(self.language, &lines);
            let is_by_hand = !text.to_lowercase().contains("generated")
                && lines.iter().all(|line| line.len() < 200);
            if is_by_hand && imports.len() > 1 {
                break (path, lines, imports);
            }
        };
        match upkeep {
            AsFound => {}
            Formatted => lines = self.formatted(project, &lines),
            Reindented => reindent(&mut lines),
            ImportsShuffled => {
                imports.iter().for_each(|at| lines.swap(*at, *random.choice(&imports).unwrap()));
            }
        }
        let ending = if random.u8(..4) == 0 { "\r\n" } else { "\n" };
        (path.display().to_string(), upkeep, lines.join(ending) + ending)
    }

    fn formatted(&self, project: &Sandbox, lines: &[String]) -> Vec<String> {
        let name = format!("new-{}", self.language.file);
        project.write(&name, lines.join("\n") + "\n");
        project.run(&["fix", &name]);
        let text = project.read(&name);
        std::fs::remove_file(project.path(&name)).unwrap();
        text.lines().map(str::to_owned).collect()
    }
}

fn reindent(lines: &mut [String]) {
    let width = |line: &String| line.len() - line.trim_start_matches(' ').len();
    let has_tabs = lines.iter().any(|line| line.starts_with('\t'));
    let spaces = " ".repeat(lines.iter().map(width).filter(|at| *at > 1).min().unwrap_or(4));
    let (old, new) = if has_tabs { ("\t", "    ") } else { (&*spaces, "\t") };
    for line in lines {
        let rest = line.trim_start_matches(old);
        *line = new.repeat((line.len() - rest.len()) / old.len()) + rest;
    }
}

fn folders(language: &Language) -> Vec<PathBuf> {
    match language.name {
        "python" => vec![toolbox("python").join(".venv/lib")],
        "javascript" => vec![toolbox("node").join("node_modules")],
        "go" => {
            let root = Sandbox::without_git().with_go().shell("go env GOROOT").stdout;
            let packages = ["archive", "encoding", "go", "log", "net", "os", "text"];
            packages.map(|name| PathBuf::from(root.trim()).join("src").join(name)).into()
        }
        "c" => vec![toolbox("large").join("include")],
        _ => crate_sources(),
    }
}

fn crate_sources() -> Vec<PathBuf> {
    let lock = std::fs::read_to_string(repository("Cargo.lock")).unwrap();
    let lock: toml::Table = lock.parse().unwrap();
    let home = PathBuf::from(&Sandbox::without_git().env[std::ffi::OsStr::new("CARGO_HOME")]);
    let registries: Vec<_> = home.join("registry/src").read_dir().unwrap().flatten().collect();
    let source = |package: &toml::Value| {
        let name = package["name"].as_str().filter(|name| CRATES.contains(name))?;
        let folder = format!("{name}-{}", package["version"].as_str()?);
        registries.iter().map(|registry| registry.path().join(&folder)).find(|dir| dir.exists())
    };
    lock["package"].as_array().unwrap().iter().filter_map(source).collect()
}
