//! Points in time that can be compared with the times of files.

use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// Microseconds on the wall clock, which is the one that files are stamped with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Moment(u64);

impl Moment {
    pub fn now() -> Self {
        Self::of(SystemTime::now())
    }

    fn of(time: SystemTime) -> Self {
        Self(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_micros() as u64)
    }

    /// When a file last changed. `tar` and `cp -p` set its modification time back, but not this.
    pub fn of_change(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            Self(
                metadata
                    .ctime()
                    .saturating_mul(1_000_000)
                    .saturating_add(metadata.ctime_nsec() / 1000) as u64,
            )
        }
        #[cfg(not(unix))]
        metadata.modified().ok().max(metadata.created().ok()).map_or(Self(0), Self::of)
    }

    /// When a file last changed, or the one that it links to.
    pub fn of_file(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::of_change)
    }

    pub fn elapsed(self) -> Duration {
        Duration::from_micros(Self::now().0.saturating_sub(self.0))
    }

    pub fn remaining(self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(Self::now().0))
    }

    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.as_micros().try_into().unwrap_or(u64::MAX)))
    }

    pub fn less(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(duration.as_micros().try_into().unwrap_or(u64::MAX)))
    }
}
