//! Gives a checkout the folders that lie around the work tree, so that `../shared` still leads
//! somewhere. Yarn's Plug'n'Play reaches even its global cache by such a path.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use super::place::make_way;
use crate::sys::fs::{self, children, link, remove};

/// Paths on Windows are short.
const LEVELS: usize = if cfg!(windows) { 2 } else { usize::MAX };
const NEIGHBOURS_IN_A_FOLDER: usize = 5_000;

/// Repeats the folders above `home` under `top`, with links for all else that they hold. Returns
/// the counterpart of `home`.
pub fn surround(home: &Path, top: &Path) -> io::Result<PathBuf> {
    let mut way: Vec<_> = home
        .ancestors()
        .filter_map(|dir| Some((dir.parent()?, dir.file_name()?)))
        .take(LEVELS)
        .collect();
    way.reverse();
    let state = fs::resolve(crate::state::dir());
    let mut here = top.to_owned();
    for (original, next) in way {
        let inner = make_way(&here, next.as_ref())?;
        // A repository around the work tree must not be taken for the checkout's.
        let wanted = children(original).filter(|path| *path != state && !path.ends_with(".git"));
        let mut wanted: BTreeSet<_> = wanted.take(NEIGHBOURS_IN_A_FOLDER).collect();
        wanted.remove(&original.join(next));
        for present in children(&here).filter(|path| *path != inner) {
            if !present.read_link().is_ok_and(|target| wanted.remove(&target)) {
                remove(&present);
            }
        }
        for neighbour in wanted {
            let _ = link(&neighbour, &here.join(neighbour.file_name().unwrap_or_default()));
        }
        here = inner;
    }
    fs::create_private_dir(&here)?;
    Ok(here)
}
