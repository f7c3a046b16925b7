//! Proposes one test command for each package that no other package's command covers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{ProposedGate, scripts};
use crate::plan::detect::dependencies;
use crate::plan::detect::document::{mentions, strings};
use crate::plan::detect::folder::Folder;
use crate::plan::{Project, skip};
use crate::sys::fs;

/// Nobody wants to be asked more questions than this.
const GATE_LIMIT: usize = 12;
/// Packages in these folders are there to be shown or run by hand.
const SIDE_FOLDERS: &str = "example examples sample samples demo demos doc docs bench benches \
    benchmark benchmarks fuzz template templates playground e2e test tests testing";
const PYTHON_MANIFESTS: [&str; 6] =
    ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py"];
const PYTHON_LOCKS: [(&str, &str); 4] = [
    ("uv.lock", "uv run "),
    ("poetry.lock", "poetry run "),
    ("pdm.lock", "pdm run "),
    ("Pipfile.lock", "pipenv run "),
];
const PYTEST_SETTINGS: [&str; 3] =
    ["pyproject.toml#tool.pytest", "setup.cfg#tool:pytest", "tox.ini#pytest"];

struct Found {
    kind: &'static str,
    dir: PathBuf,
    run: String,
}

/// A folder that may be a package.
struct Candidate<'a> {
    /// Itself, and then those above it.
    folders: Vec<Arc<Folder>>,
    files: &'a [&'a PathBuf],
    /// The gates of the folders before it, which include all above it.
    found: &'a [Found],
}

/// The gates, and notes for the person. `files` come shallowest first.
pub fn propose(project: &Project, files: &[PathBuf]) -> (Vec<ProposedGate>, Vec<String>) {
    let files: Vec<_> =
        files.iter().filter(|file| skip::under_detection(project, file).is_none()).collect();
    let is_aside = |dir: &Path| {
        project.show(dir).split('/').any(|name| {
            let is_hidden = name.starts_with('.') && name != ".";
            is_hidden || SIDE_FOLDERS.split(' ').any(|side| side == name.trim_start_matches('_'))
        })
    };
    let dirs: BTreeSet<&Path> =
        files.iter().filter_map(|file| file.parent()).chain([&*project.root]).collect();
    let mut found: Vec<Found> = Vec::new();
    for dir in dirs.into_iter().filter(|dir| !is_aside(dir)) {
        let folders = fs::upward(dir, &project.root).map(Folder::at).collect();
        let gates = Candidate { folders, files: &files, found: &found }.gates();
        found.extend(gates.into_iter().map(|(kind, run)| Found { kind, dir: dir.to_owned(), run }));
    }

    found.sort_by_key(|gate| gate.dir.components().count());
    let more = found.len().saturating_sub(GATE_LIMIT);
    found.truncate(GATE_LIMIT);
    let note = format!(
        "More packages have tests of their own ({more}). Add their gates to formatters.toml."
    );
    let gates = found.iter().map(|gate| {
        let dir = (gate.dir != project.root).then(|| project.show(&gate.dir));
        let base =
            dir.as_deref().unwrap_or("tests").replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let is_alone = found.iter().filter(|other| other.dir == gate.dir).count() == 1;
        let name = if is_alone { base } else { format!("{base}-{}", gate.kind) };
        ProposedGate { name, run: gate.run.clone(), dir }
    });
    (gates.collect(), (more > 0).then_some(note).into_iter().collect())
}

impl Candidate<'_> {
    /// A runner's own command comes before a recipe, which often installs or builds as well.
    fn gates(&self) -> Vec<(&'static str, String)> {
        if self.is_in_recipe_above() {
            return Vec::new();
        }
        let runners = [
            ("python", self.python()),
            ("js", self.node()),
            ("rust", self.cargo()),
            ("go", self.go()),
        ];
        let mut gates: Vec<_> =
            runners.into_iter().filter_map(|(kind, run)| Some((kind, run?))).collect();
        if gates.is_empty()
            && !self.found.iter().any(|gate| self.here().path.starts_with(&gate.dir))
        {
            gates.extend(scripts::of_recipes(self.here()).map(|(run, _)| ("recipe", run)));
        }
        gates
    }

    fn here(&self) -> &Folder {
        &self.folders[0]
    }

    /// The folders above that have a gate of this kind, nearest first.
    fn gated_above(&self, kind: &str) -> impl Iterator<Item = &Arc<Folder>> {
        let is_gated =
            move |dir: &Path| self.found.iter().any(|gate| gate.kind == kind && gate.dir == dir);
        self.folders[1..].iter().filter(move |folder| is_gated(&folder.path))
    }

    fn is_in_recipe_above(&self) -> bool {
        self.gated_above("recipe").any(|above| {
            let dir = fs::relative(&self.here().path, &above.path);
            scripts::of_recipes(above).is_some_and(|(_, text)| mentions(&text, &dir))
        })
    }

    /// The files below that no nearer manifest claims.
    fn own_files(&self, manifests: &[&str]) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().copied().filter(move |file| {
            let is_package = |folder: &Arc<Folder>| manifests.iter().any(|name| folder.has(name));
            let below = || Folder::above(file, &self.here().path);
            file.starts_with(&self.here().path) && !below().iter().rev().skip(1).any(is_package)
        })
    }

    fn cargo(&self) -> Option<String> {
        let manifest = self.here().document("Cargo.toml").ok()??;
        if manifest.get("workspace").is_some() {
            return Some("cargo test --workspace".to_owned());
        }
        let is_member = self.gated_above("rust").any(|above| {
            let manifest = above.readable("Cargo.toml");
            let excludes = |dir: &str| self.here().path.starts_with(above.path.join(dir));
            manifest
                .get("workspace")
                .is_some_and(|workspace| !strings(&workspace["exclude"]).any(excludes))
        });
        (!is_member).then(|| "cargo test".to_owned())
    }

    /// `./...` stops at a module's edge, in a workspace too, so each module has its own gate.
    fn go(&self) -> Option<String> {
        let is_test = |file: &PathBuf| file.to_string_lossy().ends_with("_test.go");
        let is_tested = || self.folders.len() == 1 || self.own_files(&["go.mod"]).any(is_test);
        (self.here().has("go.mod") && is_tested()).then(|| "go test ./...".to_owned())
    }

    fn node(&self) -> Option<String> {
        let is_workspace = |above: &Arc<Folder>| {
            above.has("pnpm-workspace.yaml")
                || above.readable("package.json").get("workspaces").is_some()
        };
        let is_tested_package = |file: &&PathBuf| {
            let is_below = file
                .parent()
                .and_then(Path::parent)
                .is_some_and(|dir| dir.starts_with(&self.here().path));
            is_below
                && file.ends_with("package.json")
                && scripts::of_package(&Folder::above(file, &self.here().path)).is_some()
        };
        if scripts::delegates(self.here()) && !self.files.iter().any(is_tested_package) {
            return None;
        }
        let run = scripts::of_package(&self.folders).or_else(|| scripts::of_deno(self.here()));
        run.filter(|_| !self.gated_above("js").any(is_workspace))
    }

    fn python(&self) -> Option<String> {
        let here = self.here();
        if self.folders.len() > 1 && !PYTHON_MANIFESTS.iter().any(|name| here.has(name)) {
            return None;
        }
        let holds = |setting: &str| here.has_setting(setting).unwrap_or(false);
        let is_configured = here.has("pytest.ini") || PYTEST_SETTINGS.into_iter().any(holds);
        let is_locked = PYTHON_LOCKS.iter().any(|(lock, _)| here.has(lock));
        if self.gated_above("python").next().is_some() && !is_configured && !is_locked {
            return None;
        }
        let declares_pytest = |folder: &Folder| {
            dependencies::python(folder).is_ok_and(|all| all.contains_key("pytest"))
        };
        let test = self.own_files(&PYTHON_MANIFESTS).find(|file| is_python_test(file));
        let has_none_below =
            || !self.files.iter().any(|file| file.starts_with(&here.path) && is_python_test(file));
        if test.is_none() && !is_configured && !(declares_pytest(here) && has_none_below()) {
            return None;
        }

        let uses_pytest =
            is_configured || self.folders.iter().any(|folder| declares_pytest(folder));
        let text = test.and_then(|test| fs::read_text(test).ok()).unwrap_or_default();
        let run = match test.and_then(|test| test.parent()) {
            _ if !uses_pytest && here.has("manage.py") => "python3 manage.py test".to_owned(),
            Some(dir)
                if !uses_pytest && mentions(&text, "unittest") && !mentions(&text, "pytest") =>
            {
                let start = fs::relative(dir, &here.path);
                let is_found = dir == here.path || dir.join("__init__.py").exists();
                let start = shlex::try_quote(&start).ok().filter(|_| !is_found);
                format!(
                    "python3 -m unittest discover{}",
                    start.map(|dir| format!(" -s {dir}")).unwrap_or_default()
                )
            }
            _ => "pytest -q".to_owned(),
        };
        let launcher = self.folders.iter().find_map(|folder| {
            let by_lock = PYTHON_LOCKS.iter().find(|(lock, _)| folder.has(lock));
            let is_poetry = || folder.has_setting("pyproject.toml#tool.poetry").unwrap_or(false);
            by_lock.map(|(_, launcher)| *launcher).or_else(|| is_poetry().then_some("poetry run "))
        });
        Some(format!("{}{run}", launcher.unwrap_or_default()))
    }
}

fn is_python_test(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("test_") && name.ends_with(".py")
        || name.ends_with("_test.py")
        || name == "tests.py"
}
