//! The layout of a Python environment, whether virtual or conda's.

use std::path::{Path, PathBuf};

use crate::base::sys::fs::children;

/// The folder of an environment that holds its programs.
pub const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

pub fn is_environment(dir: &Path) -> bool {
    is_virtual(dir) || dir.join("conda-meta").is_dir()
}

pub fn is_virtual(dir: &Path) -> bool {
    dir.join("pyvenv.cfg").is_file()
}

/// Whether it holds no package but those that come with a new environment.
pub fn is_empty(environment: &Path) -> bool {
    let is_installed = |entry: PathBuf| {
        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        let seeds = ["_", "pip", "pkg_resources", "setuptools", "wheel", "distutils-"];
        name.starts_with("__editable__") || !seeds.iter().any(|seed| name.starts_with(seed))
    };
    is_virtual(environment)
        && !site_folders(environment).iter().flat_map(|site| children(site)).any(is_installed)
}

pub fn program_folders(environment: &Path) -> Vec<PathBuf> {
    let mut folders = vec![environment.join(PROGRAMS)];
    if cfg!(windows) && !is_virtual(environment) {
        folders.extend([environment.to_owned(), environment.join(r"Library\bin")]);
    }
    folders
}

/// The environment whose programs are in this folder.
pub fn around(bin: &Path) -> Option<&Path> {
    bin.parent().filter(|prefix| bin.ends_with(PROGRAMS) && is_environment(prefix))
}

/// Its `site-packages` folders.
pub fn site_folders(environment: &Path) -> Vec<PathBuf> {
    let names: &[&str] = if cfg!(windows) { &["Lib"] } else { &["lib", "lib64"] };
    let libraries =
        names.iter().map(|name| environment.join(name)).filter(|library| !library.is_symlink());
    let versions: Vec<_> = if cfg!(windows) {
        libraries.collect()
    } else {
        let is_python = |dir: &PathBuf| {
            dir.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"py"))
        };
        libraries.flat_map(|dir| children(&dir)).filter(is_python).collect()
    };
    let real = versions.into_iter().filter(|dir| !dir.is_symlink());
    real.map(|dir| dir.join("site-packages")).filter(|site| site.is_dir()).collect()
}
