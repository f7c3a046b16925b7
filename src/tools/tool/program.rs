//! Chooses how a built-in tool is started, where an ecosystem has ways besides `PATH`.

use std::path::PathBuf;
use std::sync::Arc;

use crate::project::catalog::ecosystems::{ECOSYSTEMS, PackageLauncher, ProgramPlaces};
use crate::project::environment::Environment;
use crate::project::folder::Folder;
use crate::project::memo::Memo;
use crate::project::tasks;

/// The major versions that are looked for in a name such as `clang-format-21`.
const VERSIONS: std::ops::RangeInclusive<u32> = 7..=40;

/// A program such as `bin/rubocop`, which the project keeps among its scripts.
pub fn among_scripts(name: &str, folders: &[Arc<Folder>]) -> Option<PathBuf> {
    let paths = places().flat_map(|places| places.project_programs);
    let mut paths = paths.filter(|path| path.rsplit('/').next() == Some(name));
    paths.find_map(|path| {
        let mut holders = folders.iter().filter(|folder| folder.has(path));
        holders.find_map(|folder| which::which(folder.path.join(path)).ok())
    })
}

/// A launcher such as `bundle exec`, and the folder whose file lists the tool for it.
pub fn launcher_for(
    name: &str,
    folders: &[Arc<Folder>],
) -> Option<(&'static PackageLauncher, PathBuf)> {
    static LISTS: Memo<(PathBuf, String), bool> = Memo::new();
    let in_folder = |folder: &Arc<Folder>, places: &'static ProgramPlaces| {
        let renamed = places.packages.iter().find(|(program, _)| *program == name);
        let package = renamed.map_or(name, |(_, package)| package);
        let lists = |launcher: &&PackageLauncher| {
            let Some(text) = folder.text(launcher.file) else { return false };
            LISTS.get(&(folder.path.join(launcher.file), name.to_owned()), || {
                let pattern = launcher.lists.replace("{program}", &regex::escape(name));
                let pattern = pattern.replace("{package}", &regex::escape(package));
                text.contains(package)
                    && regex::Regex::new(&pattern).is_ok_and(|it| it.is_match(&format!("{text}\n")))
            })
        };
        Some((places.launchers.iter().find(lists)?, folder.path.clone()))
    };
    folders.iter().find_map(|folder| places().find_map(|places| in_folder(folder, places)))
}

/// The program with a version in its name that the project's tasks or CI run. Failing that, and if
/// there is none with the plain name, the newest that is installed.
pub fn versioned(
    name: &str,
    folders: &[Arc<Folder>],
    environment: &Environment,
) -> Option<PathBuf> {
    if !places().any(|places| places.versioned.contains(&name)) {
        return None;
    }
    let start = format!("{name}-");
    let of_ci = folders.last().map(|root| tasks::of_ci_mentioning(root, &start));
    let lists = folders.iter().map(|folder| tasks::in_folder(folder));
    let lists: Vec<_> = lists.chain(of_ci.into_iter().flatten()).collect();
    let lines = lists.iter().flat_map(|tasks| tasks.iter()).flat_map(|task| &task.lines);
    let mut named = lines
        .flat_map(|line| line.split(&start).skip(1))
        .filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok());
    let find = |version: u32| environment.find(&format!("{start}{version}"));
    named
        .find_map(find)
        .or_else(|| environment.find(name))
        .or_else(|| VERSIONS.rev().find_map(find))
}

fn places() -> impl Iterator<Item = &'static ProgramPlaces> {
    ECOSYSTEMS.iter().map(|ecosystem| &ecosystem.programs)
}
