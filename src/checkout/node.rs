//! Lends a checkout the installed npm packages, with the workspace's own taken from the checkout.

use std::io;
use std::path::Path;

use crate::environment::relocation::Relocation;
use crate::sys::fs::{self, children, link, renew};

pub fn mirror(relocation: &Relocation, modules: &Path, copy: &Path) -> io::Result<()> {
    renew(copy)?;
    for entry in children(modules) {
        let name = entry.file_name().unwrap_or_default();
        let (text, target) = (name.to_string_lossy(), copy.join(name));
        if text.starts_with('@') || text == ".bin" {
            mirror(relocation, &entry, &target)?;
        } else if text.starts_with('.') && entry.is_file() {
            // The package manager's records, which it would rewrite through a link.
            std::fs::copy(&entry, target)?;
        } else if !text.starts_with(".vite") && text != ".cache" && text != ".tmp" {
            let resolved = fs::resolve(&entry);
            let is_own = resolved
                .strip_prefix(&relocation.from)
                .is_ok_and(|rest| !rest.iter().any(|part| part == "node_modules"));
            link(relocation.of(&resolved).filter(|_| is_own).as_ref().unwrap_or(&entry), &target)?;
        }
    }
    Ok(())
}
