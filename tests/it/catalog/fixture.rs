//! A tool's fixture, whose keys docs/development/adding.md explains, and the project that it describes.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::support::{Sandbox, is_heavy, link, repository, toolbox};

/// The project is one package of a repository, so a tool that starts in the wrong folder fails.
pub const PACKAGE: &str = "packages/app";

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Fixture {
    #[serde(default)]
    sets: Vec<String>,
    pub path: String,
    #[serde(default)]
    comment: String,
    excluded: Option<String>,
    not_included: Option<String>,
    pub passed_over: Option<String>,
    pub own_command: Option<String>,
    pub messy: Option<String>,
    pub clean: Option<String>,
    pub unfinished: Option<String>,
    pub broken: Option<Sample>,
    pub flawed: Option<Sample>,
    pub files: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    pub text: String,
    /// Lines and rules.
    pub findings: Vec<(u64, String)>,
}

impl Fixture {
    pub fn of(name: &str) -> Self {
        let path = format!("fixtures/tools/{name}.toml");
        let text = std::fs::read_to_string(repository(&path));
        let text = text.unwrap_or_else(|error| panic!("{path}: {error}"));
        toml::from_str(&text).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn is_heavy(&self) -> bool {
        self.sets.iter().any(|set| is_heavy(set))
    }

    /// The paths that the tool's configuration keeps it from.
    pub fn left_out(&self) -> impl Iterator<Item = String> {
        self.excluded.iter().chain(&self.not_included).map(|path| place(path))
    }

    pub fn with_comment(&self, text: &str, comment: &str) -> String {
        format!("{text}{}\n", self.comment.replace("{}", comment))
    }

    pub fn write_files(&self, sandbox: &Sandbox) {
        self.files.iter().for_each(|(path, text)| sandbox.write(&place(path), text));
    }

    /// An empty repository with the fixture's programs installed.
    pub fn sandbox(&self) -> Sandbox {
        sandbox_with(&self.sets)
    }
}

/// An empty repository with these toolbox sets installed.
pub fn sandbox_with(sets: &[String]) -> Sandbox {
    let mut sandbox = Sandbox::new().waiting_for_linters().with_env("EDITGATE_WORKERS", "0");
    for set in sets {
        let dir = toolbox(set);
        for (packages, bin) in [("node_modules", ".bin"), (".venv", "bin")] {
            if dir.join(packages).exists() {
                link(&dir.join(packages), &sandbox.path(packages));
                sandbox = sandbox.with_path(&dir.join(packages).join(bin));
            }
        }
        if set == "go" {
            sandbox = sandbox.with_go();
        } else if dir.join("conda-meta").exists() {
            // What activating the environment would set, which its launchers rely on.
            sandbox = sandbox.with_path(&dir.join("bin")).with_env("CONDA_PREFIX", &dir);
            sandbox = sandbox.with_env("JAVA_HOME", dir.join("lib/jvm"));
            sandbox = sandbox.with_path(&dir.join("lib/dotnet"));
        }
    }
    sandbox
}

/// A fixture's path as seen from the repository's root.
pub fn place(path: &str) -> String {
    path.strip_prefix('/').map_or_else(|| format!("{PACKAGE}/{path}"), str::to_owned)
}
