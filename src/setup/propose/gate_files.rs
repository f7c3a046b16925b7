//! The `files` of a package's gate: all but the packages that it cannot reach. A manifest does not
//! name all that a package reads, so its imports and paths count too.

use std::cell::{LazyCell, OnceCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::gates::ProposedGate;
use super::package::has_manifest;
use super::testing::TESTINGS;
use crate::base::formats::document::{entries, find, strings};
use crate::base::model::text::pattern;
use crate::base::shell::{fits, listed};
use crate::base::sys::fs;
use crate::project::catalog::ecosystems;
use crate::project::folder::Folder;
use crate::project::package_names::{self, normal};
use crate::project::{skip, tasks};

/// The ecosystems whose packages are known by a name.
const NAMED: &str = "javascript python rust php dart go";
/// Folders at the root that no package reads unless it names them.
const ASIDE: &str = "doc docs .github .claude .vscode";
const LARGEST_SOURCE: u64 = 1 << 20;

/// `files` are all of the project's.
pub fn add(gates: &mut [ProposedGate], root: &Path, files: &[PathBuf]) {
    let graph = LazyCell::new(|| PackageGraph::of(root, files));
    for gate in gates {
        if let Some(dir) = &gate.dir {
            gate.files = graph.files_for(&gate.run, &root.join(dir));
        }
    }
}

struct PackageGraph<'a> {
    root: &'a Path,
    files: &'a [PathBuf],
    /// The outermost packages below the root, and the folders that are `ASIDE`.
    parts: Vec<Part>,
    /// What the code outside them uses.
    shared: OnceCell<Mentions>,
}

struct Part {
    dir: PathBuf,
    ecosystems: BTreeSet<&'static str>,
    /// `None` if they cannot be read.
    names: Option<BTreeSet<String>>,
    mentions: OnceCell<Mentions>,
}

/// What some files refer to.
#[derive(Default)]
struct Mentions {
    names: BTreeSet<String>,
    paths: BTreeSet<PathBuf>,
    /// The quoted words of lines that put a path together.
    segments: BTreeSet<String>,
}

impl<'a> PackageGraph<'a> {
    fn of(root: &'a Path, files: &'a [PathBuf]) -> Self {
        let dirs = files.iter().flat_map(|file| fs::upward(file, root).skip(1));
        let mut parts = Vec::<Part>::new();
        for dir in BTreeSet::from_iter(dirs).into_iter().filter(|dir| *dir != root) {
            let folder = Folder::at(dir);
            let own = TESTINGS.iter().filter(|it| has_manifest(it, &folder));
            let ecosystems = BTreeSet::from_iter(own.map(|it| it.name));
            if ecosystems.is_empty() && !listed(ASIDE, &fs::relative(dir, root)) {
                continue;
            }
            let names = names_of(&folder, &ecosystems, root, files);
            match parts.last_mut().filter(|outer| dir.starts_with(&outer.dir)) {
                Some(outer) => {
                    outer.ecosystems.extend(ecosystems);
                    outer.names = outer.names.take().zip(names).map(|(one, other)| &one | &other);
                }
                None => parts.push(Part {
                    dir: dir.to_owned(),
                    ecosystems,
                    names,
                    mentions: <_>::default(),
                }),
            }
        }
        Self { root, files, parts, shared: OnceCell::new() }
    }

    /// The patterns for a gate. There are none if it is not known what the gate may read.
    fn files_for(&self, run: &str, dir: &Path) -> Vec<String> {
        let Some(used) = self.used_by(run, dir) else { return Vec::new() };
        let unused = self.parts.iter().filter(|part| !used.iter().any(|it| it.dir == part.dir));
        // A folder that holds only packages stands for all of them.
        let holds_only_parts = |dir: &&Path| {
            *dir != self.root
                && self.files.iter().all(|it| !it.starts_with(dir) || self.is_in_part(it))
        };
        let left_out =
            unused.filter_map(|it| it.dir.ancestors().take_while(holds_only_parts).last());
        let pattern = |dir: &Path| {
            let name = fs::relative(dir, self.root);
            format!("/{}/", pattern!(r"[\[\]{}*?\\]").replace_all(&name, r"\$0"))
        };
        let left_out = Vec::from_iter(
            BTreeSet::from_iter(left_out).into_iter().map(|it| format!("!{}", pattern(it))),
        );
        let is_prose = |path: &PathBuf| {
            path.parent() == Some(self.root) && path.extension().is_some_and(|it| it == "md")
        };
        let reads_prose = used.iter().any(|it| self.mentions_of(it).paths.iter().any(is_prose));
        let shared =
            ["/*"].into_iter().chain((!reads_prose).then_some("!/*.md")).map(str::to_owned);
        shared.chain(left_out).chain(used.iter().map(|it| pattern(&it.dir))).collect()
    }

    /// The gate's own part first, and then all that it reaches at any depth.
    fn used_by(&self, run: &str, dir: &Path) -> Option<Vec<&Part>> {
        let own =
            self.parts.iter().find(|it| dir.starts_with(&it.dir) && !it.ecosystems.is_empty())?;
        let stays = |it: &tasks::TaskStep| {
            it.is_dir_known && it.dir.starts_with(&own.dir) && !it.spans_packages()
        };
        tasks::steps_of_line(run, &[], dir, self.root).iter().all(stays).then_some(())?;
        let shared = self.shared.get_or_init(|| {
            let is_code = |file: &&PathBuf| {
                let extension = file.extension().unwrap_or_default().to_string_lossy();
                fits("py|go|php|dart|[jt]s|[jt]sx|[cm][jt]s", &extension)
                    && !file.to_string_lossy().contains("eslint")
                    && !self.is_in_part(file)
            };
            Mentions::in_files(self.files.iter().filter(is_code).cloned(), self.root, self.root)
        });
        let (mut used, mut next) = (vec![own], 0);
        while let Some(part) = used.get(next).copied() {
            let (own_names, mentions) = (part.names.as_ref()?, self.mentions_of(part));
            let is_wildcard = |path: &PathBuf| {
                let fixed: PathBuf =
                    path.iter().take_while(|it| !it.to_string_lossy().contains('*')).collect();
                fixed != *path
                    && self.parts.iter().any(|it| it.dir != fixed && it.dir.starts_with(&fixed))
            };
            (!mentions.paths.iter().any(is_wildcard)).then_some(())?;
            for other in &self.parts {
                let is_akin = !other.ecosystems.is_disjoint(&part.ecosystems);
                let names =
                    if is_akin { other.names.as_ref()? - own_names } else { BTreeSet::new() };
                let is_used = mentions.reach(&other.dir, &names)
                    || is_akin && shared.reach(&other.dir, &names);
                if is_used && !used.iter().any(|it| it.dir == other.dir) {
                    used.push(other);
                }
            }
            next += 1;
        }
        Some(used)
    }

    fn is_in_part(&self, path: &Path) -> bool {
        self.parts.iter().any(|part| path.starts_with(&part.dir))
    }

    fn mentions_of<'p>(&self, part: &'p Part) -> &'p Mentions {
        part.mentions.get_or_init(|| {
            // Unlike the project's list of files, this has the links.
            let mut walk = ignore::WalkBuilder::new(&part.dir);
            walk.hidden(false).ignore(false).filter_entry(|it| !skip::is_installed(it.path()));
            let files = walk.build().flatten().map(ignore::DirEntry::into_path);
            Mentions::in_files(files.filter(|_| !part.ecosystems.is_empty()), &part.dir, self.root)
        })
    }
}

/// The names by which other packages can know the one in this folder.
fn names_of(
    folder: &Folder,
    ecosystems: &BTreeSet<&str>,
    root: &Path,
    files: &[PathBuf],
) -> Option<BTreeSet<String>> {
    let (top, place) = (Folder::at(root), fs::relative(&folder.path, root));
    // Only running these would tell what they declare.
    let has_aliases = |name: &str| {
        name.contains(".config.")
            && ["alias", "moduleNameMapper"].iter().any(|it| top.contains(name, it))
    };
    if folder.has("setup.py") || ecosystems.contains("javascript") && top.names().any(has_aliases) {
        return None;
    }
    let mut names = vec![place.clone(), place.rsplit('/').next()?.to_owned()];
    ecosystems.iter().all(|it| listed(NAMED, it)).then_some(())?;
    names.extend(package_names::declared_in(folder).ok()?);
    let python = files.iter().filter(|it| it.extension().is_some_and(|it| it == "py"));
    for file in python.filter_map(|it| it.strip_prefix(&folder.path).ok()) {
        let first = file.strip_prefix("src").unwrap_or(file).iter().next().map(Path::new);
        names.extend(first.and_then(Path::file_stem).map(|it| it.to_string_lossy().into_owned()));
    }
    for file in top.names().filter(|it| fits("[tj]sconfig*.json|Cargo.toml|deno.json*", it)) {
        let settings = top.document(file).ok()??;
        let tables = ["compilerOptions.paths", "workspace.dependencies", "imports"]
            .map(|key| find(&settings, key));
        let aliases = tables.into_iter().flatten().flat_map(entries);
        let is_here = |to: &str| {
            let fixed = to.trim_start_matches("./").split('*').next().unwrap_or_default();
            fixed.starts_with(&place) || to.contains('*') && place.starts_with(fixed)
        };
        let leads_here =
            aliases.filter(|(_, to)| strings(to.get("path").unwrap_or(to)).any(is_here));
        names.extend(leads_here.map(|(alias, _)| alias.trim_end_matches(['/', '*']).to_owned()));
    }
    Some(names.iter().map(|name| normal(name)).collect())
}

impl Mentions {
    fn in_files(files: impl Iterator<Item = PathBuf>, package: &Path, root: &Path) -> Self {
        let mut all = Self::default();
        for file in files {
            if file.is_symlink() {
                all.paths.insert(fs::resolve(&file));
            } else if !ecosystems::is_lockfile(&file)
                && file.extension().is_none_or(|it| it != "md")
                && let Ok(bytes) = fs::read_bounded(&file, LARGEST_SOURCE)
                && let Ok(text) = String::from_utf8(bytes)
            {
                all.add(&file, &text, package, root);
            }
        }
        all
    }

    fn add(&mut self, file: &Path, text: &str, package: &Path, root: &Path) {
        let is_manifest = ecosystems::is_manifest(file);
        for line in text.lines() {
            let lists_names = is_manifest || fits("import *|from *", line.trim_start());
            let builds_path = pattern!(r#"["']\.\.["'/]|parent|dirname|(?i:root)"#).is_match(line);
            for found in pattern!(r"[A-Za-z0-9_@~#./*-]+").find_iter(line) {
                let (word, before) = (found.as_str(), &line[..found.start()]);
                let is_quoted = before.ends_with(['"', '\'', '`']) || before.ends_with("package:");
                if lists_names || is_quoted {
                    self.names.insert(normal(
                        word.split_at(word.rfind('@').filter(|at| *at > 0).unwrap_or(word.len())).0,
                    ));
                }
                if builds_path && (is_quoted || word.starts_with('/')) {
                    self.segments.extend(word.split('/').map(str::to_owned));
                }
                if word.contains("../") {
                    let bases = file.parent().into_iter().chain([package]);
                    let paths =
                        bases.map(|base| fs::resolve(&base.join(word.trim_start_matches('/'))));
                    self.paths.extend(paths.filter(|it| it.starts_with(root)));
                } else if word.trim_matches('/').contains('/') && root.join(word).is_file() {
                    self.paths.insert(root.join(word));
                }
            }
        }
    }

    fn reach(&self, dir: &Path, names: &BTreeSet<String>) -> bool {
        let is_named = |name: &String| {
            let mut alike = self.names.range(name.clone()..).take_while(|it| it.starts_with(name));
            alike.any(|it| it.len() == name.len() || it[name.len()..].starts_with('/'))
        };
        names.iter().any(is_named)
            || self.paths.iter().any(|path| path.starts_with(dir))
            || dir.file_name().is_some_and(|name| self.segments.contains(&*name.to_string_lossy()))
    }
}
