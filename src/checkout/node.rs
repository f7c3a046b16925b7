//! Lends a checkout the installed npm packages, with the workspace's own taken from the checkout.

use std::io;
use std::path::{Path, PathBuf};

use super::{Move, link, renew};
use crate::sys::fs;

pub fn link_modules(moved: &Move, packages: &[PathBuf]) -> io::Result<()> {
    let installed =
        packages.iter().map(|dir| dir.join("node_modules")).filter(|modules| modules.is_dir());
    for modules in installed {
        if let Some(mirror) = moved.of(&modules) {
            mirror_folder(moved, &modules, &mirror)?;
        }
    }
    Ok(())
}

fn mirror_folder(moved: &Move, modules: &Path, mirror: &Path) -> io::Result<()> {
    renew(mirror)?;
    for entry in modules.read_dir()? {
        let (entry, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
        let text = name.to_string_lossy();
        if text.starts_with('@') || text == ".bin" {
            mirror_folder(moved, &entry, &mirror.join(&name))?;
        } else if !text.starts_with(".vite") && text != ".cache" && text != ".tmp" {
            let target = fs::resolve(&entry);
            let is_own = target
                .strip_prefix(moved.from)
                .is_ok_and(|rest| !rest.iter().any(|part| part == "node_modules"));
            link(&moved.of(&target).filter(|_| is_own).unwrap_or(entry), &mirror.join(&name))?;
        }
    }
    Ok(())
}
