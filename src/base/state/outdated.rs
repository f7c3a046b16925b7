//! Removes what earlier releases stored and this one does not, which may hold copies of secret files.

use std::path::Path;

use crate::base::model::Deadline;
use crate::base::sys::fs::{self, children};

/// What the deadline cuts off is left for the next call.
pub fn remove(deadline: Deadline) {
    let conversations = children(&super::area("conversations")).flat_map(|dir| children(&dir));
    let edited = conversations.map(|conversation| conversation.join("files"));
    let areas = ["texts", "reports", "checkouts", "orders"].map(super::area);
    for path in edited.chain(areas).chain([super::dir().join("recorders")]) {
        remove_tree(&path, deadline);
    }
}

/// Follows no link. It changes the mode of no file, since one may be a hard link into a work tree.
fn remove_tree(path: &Path, deadline: Deadline) {
    let Ok(metadata) = path.symlink_metadata() else { return };
    if !metadata.is_dir() {
        return fs::remove(path);
    }
    // Go's module cache, for one, has read-only folders.
    #[cfg(unix)]
    let _ = std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700));
    // A folder's own files first: secret ones lie near the top, and the bulk far below.
    let (folders, files): (Vec<_>, Vec<_>) = children(path).partition(|child| child.is_dir());
    for child in files.iter().chain(&folders).take_while(|_| !deadline.has_passed()) {
        remove_tree(child, deadline);
    }
    let _ = std::fs::remove_dir(path);
}
