//! Tells whether the packages and programs that a command runs with have changed, from the names and
//! times of a few folders' entries.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Environment, python};
use crate::base::model::Moment;
use crate::base::sys::fs::{self, children, upward};

/// The files in which other managers record what they have installed.
const RECORDS: [&str; 4] =
    [".pnp.cjs", "vendor/composer/installed.json", "vendor/modules.txt", "vendor/bundle"];

#[derive(Clone, Debug, Default)]
pub struct Installation {
    pub digest: String,
    /// When a package last changed. `None` if no folder of packages is known.
    pub changed: Option<Moment>,
}

impl Environment {
    /// `programs` are the names that the command starts, which stand for its toolchain.
    pub fn installation<'a>(
        &self,
        root: &Path,
        programs: impl Iterator<Item = &'a str>,
    ) -> Installation {
        let programs: BTreeSet<_> = programs.filter_map(|name| self.find(name)).collect();
        let bins = || {
            self.bins()
                .iter()
                .map(PathBuf::as_path)
                .chain(programs.iter().filter_map(|it| it.parent()))
        };
        let sites: BTreeSet<_> =
            bins().filter_map(python::around).flat_map(python::site_folders).collect();
        let (mut entries, mut names) = (BTreeSet::new(), BTreeSet::new());
        for entry in
            sites.iter().flat_map(|site| children(site)).filter(|it| !it.ends_with("__pycache__"))
        {
            // A package's own folder changes whenever Python compiles something in it.
            let is_record = entry.extension().is_some_and(|end| end != "libs");
            if is_record { &mut entries } else { &mut names }.insert(entry);
        }
        for folder in upward(&self.dir, root) {
            entries.extend(RECORDS.map(|name| folder.join(name)));
        }
        entries.extend(self.node_modules(root).iter().flat_map(|folder| node_packages(folder)));

        let changed_at =
            |path: &PathBuf| path.symlink_metadata().ok().as_ref().map(Moment::of_change);
        let times: Vec<_> =
            entries.iter().filter_map(|path| Some((path, changed_at(path)?))).collect();
        let version =
            |path: &PathBuf| path.metadata().ok().map(|it| (it.len(), it.modified().ok()));
        let versions: Vec<_> =
            programs.iter().map(|path| (path.file_name(), version(path))).collect();
        Installation {
            digest: fs::digest([format!("{times:?} {names:?} {versions:?}")]),
            changed: times.iter().map(|(_, at)| *at).max(),
        }
    }

    /// Why Node would load another work tree's copy of a package of this workspace, and what mends that.
    pub fn foreign_packages(&self, root: &Path) -> Option<String> {
        let (own, others): (Vec<_>, Vec<_>) =
            self.node_modules(root).into_iter().partition(|it| it.starts_with(root));
        let is_foreign = |modules: &Path, package: &PathBuf| {
            let (source, name) = (fs::resolve(package), package.strip_prefix(modules).ok()?);
            let inside = source
                .strip_prefix(modules.parent()?)
                .ok()
                .filter(|_| !source.starts_with(root))?;
            let is_workspace =
                root.join(inside).is_dir() && !inside.iter().any(|it| it == "node_modules");
            (is_workspace && !own.iter().any(|it| it.join(name).exists())).then(|| name.to_owned())
        };
        let name = others.iter().find_map(|modules| {
            node_packages(modules)
                .iter()
                .filter(|it| it.is_symlink())
                .find_map(|it| is_foreign(modules, it))
        })?;
        let manager = self.manager(super::Provision::Node).map_or("npm", |it| &it.spec.name);
        Some(format!(
            "the work tree {} has no packages of its own, so Node loads {} from another work tree. Run `{} install` there.",
            root.display(),
            name.display(),
            manager.to_lowercase()
        ))
    }

    /// Those that Node searches from the folder, which goes on above the work tree.
    fn node_modules(&self, root: &Path) -> BTreeSet<PathBuf> {
        let above = self.dir.ancestors().filter(|dir| dir.starts_with(root) || self.is_borrowed);
        above.map(|dir| dir.join("node_modules")).filter(|it| it.is_dir()).collect()
    }
}

/// With the managers' own records, and what generators put there, but without caches.
fn node_packages(modules: &Path) -> Vec<PathBuf> {
    let with_inner =
        |entry: PathBuf| match &*entry.file_name().unwrap_or_default().to_string_lossy() {
            ".cache" | ".tmp" => Vec::new(),
            name if name.starts_with(".vite") => Vec::new(),
            ".prisma" => children(&entry).flat_map(|client| children(&client)).collect(),
            name if name.starts_with('@') => children(&entry).collect(),
            _ => vec![entry],
        };
    children(modules).flat_map(with_inner).collect()
}
