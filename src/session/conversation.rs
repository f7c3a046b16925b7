//! The folder that holds what one conversation did in one repository.

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::base::sys::fs::{children, digest, open_private, path_bytes};

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Conversation {
    pub dir: PathBuf,
}

impl Conversation {
    /// `repository` is a project's identity. Nothing is created until something is stored.
    pub fn of(id: &str, repository: &Path) -> Self {
        Self { dir: Self::all_in(repository).join(&digest([id])[..20]) }
    }

    /// Unique within the repository, and fit for a file's name.
    pub fn name(&self) -> String {
        self.dir.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Every conversation in a repository.
    pub fn all(repository: &Path) -> impl Iterator<Item = Self> + use<> {
        Self::listed(&Self::all_in(repository))
    }

    fn listed(dir: &Path) -> impl Iterator<Item = Self> + use<> {
        children(dir).map(|dir| Self { dir })
    }

    fn all_in(repository: &Path) -> PathBuf {
        crate::base::state::area("conversations").join(&digest([path_bytes(repository)])[..20])
    }

    /// The other conversations in the same repository.
    pub fn others(&self) -> impl Iterator<Item = Self> {
        Self::listed(self.dir.parent().unwrap_or(&self.dir)).filter(|other| other.dir != self.dir)
    }

    /// True once for each topic, however many hooks ask at once. `None` if nothing can be stored.
    pub fn first_time(&self, topic: &str) -> Option<bool> {
        let mark = self.dir.join("told").join(digest([topic]));
        match open_private(&mark, OpenOptions::new().write(true).create_new(true)) {
            Ok(_) => Some(true),
            Err(error) => (error.kind() == ErrorKind::AlreadyExists).then_some(false),
        }
    }
}
