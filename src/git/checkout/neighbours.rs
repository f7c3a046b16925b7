//! Gives a checkout the folders that lie around the work tree, so that `../shared` still leads
//! somewhere. Yarn's Plug'n'Play reaches even its global cache by such a path.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use super::place::make_way;
use super::products;
use crate::base::sys::fs::{self, children, remove, true_link};

/// Paths on Windows are short.
const LEVELS: usize = if cfg!(windows) { 2 } else { usize::MAX };
const NEIGHBOURS_IN_A_FOLDER: usize = 5_000;
/// Where no link can be made, files of settings are copied: up to these sizes each, and in all.
const LARGEST_COPY: u64 = 256 << 10;
const COPIED_IN_ALL: u64 = 8 << 20;

/// Repeats the folders above `home` under `top`, with links for all else that they hold except
/// builds. Returns the counterpart of `home`, and each `node_modules` above it with the place for its
/// own.
pub fn surround(home: &Path, top: &Path) -> io::Result<(PathBuf, Vec<(PathBuf, PathBuf)>)> {
    let mut way: Vec<_> = home
        .ancestors()
        .filter_map(|dir| Some((dir.parent()?, dir.file_name()?)))
        .take(LEVELS)
        .collect();
    way.reverse();
    let state = fs::resolve(crate::base::state::dir());
    let mut room = COPIED_IN_ALL;
    let (mut here, mut packages) = (top.to_owned(), Vec::new());
    for (original, next) in way {
        let inner = make_way(&here, next.as_ref())?;
        // A repository around the work tree must not be taken for the checkout's.
        let wanted = children(original).filter(|path| *path != state && !path.ends_with(".git"));
        let mut wanted: BTreeSet<_> = wanted.take(NEIGHBOURS_IN_A_FOLDER).collect();
        wanted.remove(&original.join(next));
        wanted.retain(|path| !products::is_build_beside(path));
        let own_packages = wanted.take(&original.join("node_modules")).filter(|it| it.is_dir());
        let own_packages = own_packages.map(|path| (path, here.join("node_modules")));
        let is_kept =
            |path: &PathBuf| *path == inner || own_packages.iter().any(|it| it.1 == *path);
        for present in children(&here).filter(|path| !is_kept(path)) {
            if !present.read_link().is_ok_and(|target| wanted.remove(&target)) {
                remove(&present);
            }
        }
        for neighbour in wanted {
            let counterpart = here.join(neighbour.file_name().unwrap_or_default());
            if true_link(&neighbour, &counterpart).is_ok() || counterpart.symlink_metadata().is_ok()
            {
                continue;
            }
            let size = neighbour.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
            if let Some(size) = size.filter(|size| *size <= LARGEST_COPY.min(room)) {
                room -= size;
                let _ = std::fs::copy(&neighbour, counterpart);
            }
        }
        packages.extend(own_packages);
        here = inner;
    }
    fs::create_private_dir(&here)?;
    Ok((here, packages))
}
