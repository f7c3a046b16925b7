//! Shows which files were written to over some time, even where their content came back.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::snapshot::Files;
use crate::base::model::Moment;
use crate::base::sys::{fs, parallel};

const FILES_IN_A_SHARE: usize = 2_000;

/// When each file last changed, and its size, in the order of the listing.
pub struct Stamps(Vec<Option<(Moment, u64)>>);

impl Stamps {
    pub fn of(root: &Path, files: &Files) -> Self {
        let paths = Vec::from_iter(files.keys());
        let shares = Vec::from_iter(paths.chunks(FILES_IN_A_SHARE));
        let stamp = |path: &&PathBuf| {
            // A submodule's folder changes with every file that a build puts there.
            let file = root.join(path).symlink_metadata().ok().filter(|file| !file.is_dir())?;
            Some((Moment::of_change(&file), file.len()))
        };
        let stamps = parallel::map(&shares, parallel::width_for(shares.len()), |share| {
            Vec::from_iter(share.iter().map(stamp))
        });
        Self(stamps.concat())
    }

    /// `files` is the listing that these stamps are of.
    pub fn touched_since(&self, root: &Path, files: &Files) -> BTreeSet<PathBuf> {
        let pairs = self.0.iter().zip(Self::of(root, files).0);
        let touched = files.keys().zip(pairs).filter(|(_, (then, now))| *then != now);
        touched.map(|(path, _)| path.clone()).collect()
    }

    pub fn digest(&self) -> String {
        fs::digest([serde_json::to_vec(&self.0).unwrap_or_default()])
    }
}
