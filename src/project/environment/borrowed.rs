//! The environment of a tree that uses another's installed packages, and must still load its own
//! code. Each function also returns why it may not.

use std::path::{Path, PathBuf};

use super::installed::Installed;
use super::manager::expand;
use super::relocation::Relocation;
use super::{builds, mirror, node, python};
use crate::base::sys::fs;

/// Inherited variables that lead to a project's code or builds.
const PATHS: [&str; 4] = ["PYTHONPATH", "NODE_PATH", "UV_PROJECT_ENVIRONMENT", "CARGO_TARGET_DIR"];
/// Without these, a manager that a gate starts would install into the borrowed packages.
const NO_INSTALLS: [(&str, &str); 5] = [
    ("UV_NO_SYNC", "1"),
    ("PIXI_FROZEN", "true"),
    ("PIXI_NO_INSTALL", "true"),
    // pnpm reads the first up to version 10, and the second from 11.
    ("npm_config_verify_deps_before_run", "false"),
    ("pnpm_config_verify_deps_before_run", "false"),
];

pub fn by_checkout(
    mut lent: Installed,
    relocation: &Relocation,
    dir: &Path,
) -> (Installed, Option<String>) {
    // Any variable that names the work tree would lead a command there. A home folder that is a
    // repository holds far more than the project.
    let is_home = std::env::home_dir().is_some_and(|home| home.starts_with(&relocation.from));
    for (name, value) in std::env::vars_os().filter(|_| !is_home) {
        let names_tree = value.to_str().is_some_and(|text| relocation.in_text(text).is_some());
        if names_tree && name != "PATH" && name != "EDITGATE_STATE_DIR" {
            lent.variables.others.entry(name).or_insert(value);
        }
    }
    let leak = relocate(&mut lent, relocation, true);
    for name in builds::shared(&lent.variables, &relocation.to, dir) {
        let own = relocation.store().map(|store| (name.clone(), store.join(name).into()));
        lent.variables.others.extend(own);
    }
    lent.variables.others.extend(NO_INSTALLS.map(|(name, value)| (name.into(), value.into())));
    redirect_managers(&mut lent, relocation);
    lent.add_plug_n_play(&relocation.to, dir);
    (lent, leak)
}

fn redirect_managers(lent: &mut Installed, relocation: &Relocation) {
    let prefix = lent.variables.bins.iter().find_map(|bin| python::around(bin));
    let mirror = prefix.filter(|it| it.starts_with(relocation.to.join(".git"))).map(Path::to_owned);
    let mut above = relocation.to.ancestors().zip(relocation.from.ancestors());
    let top = above.find(|(own, lenders)| own.file_name() != lenders.file_name());
    // What a manager refuses in the work tree, it must also refuse here.
    let top = top.map(|(own, _)| own).filter(|_| lent.failure.is_none());
    for (name, written) in lent.managers.iter().flat_map(|manager| &manager.spec.in_checkout) {
        let value = match written.as_str() {
            "{checkout}" => top.and_then(|top| {
                let others = lent.variables.get(name);
                let others = others.iter().flat_map(std::env::split_paths);
                std::env::join_paths(others.chain([top.to_owned()])).ok()
            }),
            _ => expand(written, mirror.as_deref()).map(Into::into),
        };
        lent.variables.others.extend(value.map(|value| (name.into(), value)));
    }
}

/// What the linked work tree has installed comes first, and the main one's fills the gaps.
pub fn by_linked(relocation: &Relocation, dir: &Path) -> (Installed, Option<String>) {
    let own = Installed::at(&relocation.to, dir);
    let mut all = Installed::at(&relocation.from, &relocation.back(dir));
    let is_empty = |bin: &PathBuf| python::around(bin).is_some_and(python::is_empty);
    let (empty, mut bins): (Vec<_>, Vec<_>) = own.variables.bins.into_iter().partition(is_empty);
    let has_launchers = |bins: &[PathBuf]| bins.iter().any(|bin| node::is_launcher(bin));
    let yarn = (has_launchers(&all.variables.bins) && !has_launchers(&bins)).then(|| {
        "Yarn's packages come from the main work tree; run `yarn install` in this one".to_owned()
    });

    // mise trusts each work tree separately, so only the main one may have its toolchains.
    if !own.chosen.is_empty() {
        all.variables.outside = own.variables.outside;
    }
    all.variables.others.extend(own.variables.others);
    let leak = relocate(&mut all, relocation, false);
    bins.append(&mut all.variables.bins);
    bins.extend(empty);
    all.variables.bins = bins;
    all.chosen.extend(own.chosen);
    all.managers = own.managers;
    all.failure = all.failure.or(yarn);
    (all, leak)
}

/// Makes all that leads to the lender's code lead to the borrower's. `has_copies` says that the
/// borrower has been given the lender's ignored folders.
fn relocate(lent: &mut Installed, relocation: &Relocation, has_copies: bool) -> Option<String> {
    let mut leak = None;
    let variables = &mut lent.variables;
    for name in PATHS.into_iter().chain(["VIRTUAL_ENV"]) {
        variables.others.extend(variables.get(name).map(|value| (name.into(), value)));
    }
    let own: Vec<_> = variables.bins.iter().chain(&lent.chosen).cloned().collect();
    let folders = variables.bins.iter_mut().chain(&mut variables.outside).chain(&mut lent.chosen);
    let mut moved_environments = Vec::new();
    for bin in folders.filter(|bin| bin.is_absolute()) {
        let resolved = bin.parent().map_or_else(|| bin.clone(), fs::resolve);
        let counterpart =
            relocation.of(bin).or_else(|| Some(relocation.of(&resolved)?.join(bin.file_name()?)));
        let original = python::around(bin).map(Path::to_owned);
        // A linked work tree has its own copy of a folder of scripts, and not of what was installed.
        let is_script_folder = original.is_none() && !bin.ends_with(".bin");
        if let Some(counterpart) =
            counterpart.filter(|it| (has_copies || is_script_folder) && it.is_dir())
        {
            *bin = counterpart;
        } else if let Some(original) = &original {
            match mirror::lend(relocation, original, own.contains(bin)) {
                Ok(mirror) => *bin = mirror.join(python::PROGRAMS),
                Err(error) => leak = Some(format!("{error:#}")),
            }
        }
        moved_environments.extend(original.zip(bin.parent().map(Path::to_owned)));
    }
    for (name, value) in &mut variables.others {
        let is_in = |(original, _): &&(PathBuf, _)| Path::new(value).starts_with(original);
        let moved = match moved_environments.iter().find(is_in) {
            Some((_, mirror)) if name == "VIRTUAL_ENV" => Some(mirror.into()),
            // A mirror lacks the libraries and headers that such a variable may be for.
            Some(_) if name != "UV_PROJECT_ENVIRONMENT" => None,
            _ => value.to_str().and_then(|text| relocation.in_text(text)).map(Into::into),
        };
        *value = moved.unwrap_or(std::mem::take(value));
    }
    leak
}
