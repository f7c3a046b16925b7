//! Lends a checkout the installed npm packages, with the workspace's own taken from the checkout.

use std::io;
use std::path::Path;

use crate::base::sys::fs::{self, children, link, renew};
use crate::project::environment::copy::Treatment;
use crate::project::environment::relocation::Relocation;

/// The hidden folders in `node_modules` that a package manager fills.
const OF_MANAGERS: [&str; 6] = [".bin", ".pnpm", ".store", ".bun", ".deno", ".ignored"];

/// `is_suspect` says whether a folder that a generator filled may hold uncommitted work.
pub fn treatment(entry: &Path, is_suspect: impl Fn(&Path) -> bool) -> Treatment {
    let name = entry.file_name().unwrap_or_default().to_string_lossy();
    let is_in = |folder: &str| entry.parent().is_some_and(|parent| parent.ends_with(folder));
    match &*name {
        _ if is_in(".bin") => Treatment::Relocate,
        _ if !name.starts_with('.') || !is_in("node_modules") => Treatment::Copy,
        _ if name.starts_with(".vite") => Treatment::KeepOwn,
        ".cache" | ".tmp" => Treatment::KeepOwn,
        name if entry.is_dir() && !OF_MANAGERS.contains(&name) && is_suspect(entry) => {
            Treatment::LeaveOut
        }
        _ => Treatment::Relocate,
    }
}

/// With a link for each package, for commands that only read them.
pub fn link_each(
    relocation: &Relocation,
    modules: &Path,
    copy: &Path,
    treatment: &dyn Fn(&Path) -> Treatment,
) -> io::Result<()> {
    renew(copy)?;
    for entry in children(modules) {
        let name = entry.file_name().unwrap_or_default();
        let (text, target) = (name.to_string_lossy(), copy.join(name));
        if text.starts_with('@') || text == ".bin" {
            link_each(relocation, &entry, &target, treatment)?;
        } else if text.starts_with('.') && entry.is_file() {
            // The package manager's records, which it would rewrite through a link.
            std::fs::copy(&entry, target)?;
        } else if matches!(treatment(&entry), Treatment::Copy | Treatment::Relocate) {
            let resolved = fs::resolve(&entry);
            let is_own = resolved
                .strip_prefix(&relocation.from)
                .is_ok_and(|rest| !rest.iter().any(|part| part == "node_modules"));
            link(relocation.of(&resolved).filter(|_| is_own).as_ref().unwrap_or(&entry), &target)?;
        }
    }
    Ok(())
}
