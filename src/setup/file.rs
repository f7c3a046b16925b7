//! A planned change to one of the person's files. Nothing is written until all of them are planned.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use crate::base::state::scratch::Scratch;
use crate::base::sys::fs;
use crate::base::sys::replace::{Replaced, replace};

pub struct Rewrite {
    pub path: PathBuf,
    /// `None` stands for no file, here and in `after`.
    pub before: Option<String>,
    pub after: Option<String>,
    pub(super) executable: bool,
    /// Nothing of the earlier text is kept.
    pub(super) is_all_ours: bool,
    /// A file to rename first, and its new name.
    pub moving: Option<(PathBuf, PathBuf)>,
}

/// The exact text, with any byte-order mark, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    let text = match fs::read_bounded(path, fs::TEXT_LIMIT) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => Err(error.into()),
        Ok(bytes) => String::from_utf8(bytes).map_err(|_| anyhow!("it is not UTF-8")),
    };
    text.map(Some).with_context(|| format!("{} cannot be read", path.display()))
}

pub fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

impl Rewrite {
    pub(super) fn new(path: &Path, before: Option<String>, after: Option<String>) -> Self {
        Self {
            path: path.to_owned(),
            before,
            after,
            executable: false,
            is_all_ours: false,
            moving: None,
        }
    }

    /// Writes `text` only if there is no such file.
    pub(super) fn of_missing(path: &Path, text: &str) -> Result<Self> {
        let before = read(path)?;
        Ok(Self::new(path, before.clone(), before.or_else(|| Some(text.to_owned()))))
    }

    pub fn changes_something(&self) -> bool {
        self.before != self.after
    }

    pub fn apply(&self) -> Result<()> {
        self.write().with_context(|| format!("{} could not be changed", self.path.display()))
    }

    fn write(&self) -> Result<()> {
        let dir = self.path.parent().unwrap_or(&self.path);
        if let Some((from, to)) = &self.moving {
            std::fs::rename(from, to)?;
        }
        match (&self.before, &self.after) {
            (before, after) if before == after => {}
            (_, None) if self.moving.is_some() => {}
            (_, None) => {
                std::fs::remove_file(&self.path)?;
                // Each fails, as it should, unless the folder is empty now.
                for dir in dir
                    .ancestors()
                    .take(if dir.ends_with("hooks") || dir.ends_with("plugins") { 2 } else { 1 })
                {
                    let _ = std::fs::remove_dir(dir);
                }
            }
            (Some(before), Some(after)) if !has_hard_links(&self.path) => {
                let real = fs::resolve(&self.path);
                let spare = Scratch::beside(&real);
                let outcome = replace(&real, before.as_bytes(), after.as_bytes(), &spare.path)?;
                ensure!(
                    outcome == Replaced::Done,
                    "something else changed it meanwhile; try again"
                );
            }
            (_, Some(after)) => {
                std::fs::create_dir_all(dir)?;
                std::fs::write(&self.path, after)?;
            }
        }
        #[cfg(unix)]
        if self.executable {
            use std::os::unix::fs::PermissionsExt;
            let mode = self.path.metadata()?.permissions().mode();
            std::fs::set_permissions(&self.path, PermissionsExt::from_mode(mode | 0o111))?;
        }
        Ok(())
    }
}

#[cfg(unix)]
fn has_hard_links(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| std::os::unix::fs::MetadataExt::nlink(&metadata) > 1)
}

#[cfg(not(unix))]
fn has_hard_links(_: &Path) -> bool {
    false
}
