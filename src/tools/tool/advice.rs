//! Says how to get a missing tool with the manager that the project uses.

use std::sync::Arc;

use crate::project::environment::{Environment, Provision};
use crate::project::folder::Folder;
use crate::tools::detect::dependencies;

/// How the catalogue's advice starts where it is for a package, and whose package that is.
const COMMANDS: [(&str, Provision); 3] = [
    ("npm install --save-dev ", Provision::Node),
    ("uv add --dev ", Provision::Python),
    ("pip install ", Provision::Python),
];

/// `general` is the catalogue's advice. `None` if the project gives no reason for other advice.
pub fn for_project(
    program: &str,
    general: &str,
    folders: &[Arc<Folder>],
    environment: &Environment,
) -> Option<String> {
    let toolchains = environment.manager(Provision::Toolchains);
    let pins_it = toolchains.filter(|manager| {
        let text = Folder::at(&manager.dir).text(manager.file).unwrap_or_default();
        // Such as `ruff = "0.6"`, `"npm:prettier" = "3"` or `ruff 0.6.9`.
        let mut keys = text.lines().filter_map(|line| line.trim().split([' ', '=']).next());
        keys.any(|key| key.trim_matches(['"', '\'']).rsplit([':', '/']).next() == Some(program))
    });
    if let Some(manager) = pins_it {
        return Some(manager.install_advice());
    }
    let mut ways = general.split(", or ").filter_map(|way| {
        COMMANDS.iter().find_map(|(start, kind)| Some((way.strip_prefix(start)?, *kind)))
    });
    ways.find_map(|(packages, kind)| {
        let manager = environment.manager(kind)?;
        let package = packages.split(' ').next()?;
        let is_declared = |folder: &Arc<Folder>| {
            let read =
                if kind == Provision::Node { dependencies::npm } else { dependencies::python };
            read(folder).is_ok_and(|declared| declared.contains_key(package))
        };
        if folders.iter().any(is_declared) {
            return Some(manager.install_advice());
        }
        Some(manager.add_advice(packages))
    })
}
