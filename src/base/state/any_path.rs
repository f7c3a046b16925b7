//! A path in a record. JSON has no string for a name that is not Unicode, so that is stored as bytes.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::sys::fs::{path_bytes, path_from_bytes};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct AnyPath(pub PathBuf);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<AnyPath> for Stored {
    fn from(path: AnyPath) -> Self {
        path.to_str()
            .map_or_else(|| Self::Bytes(path_bytes(&path).into()), |it| Self::Text(it.into()))
    }
}

impl From<Stored> for AnyPath {
    fn from(stored: Stored) -> Self {
        Self(match stored {
            Stored::Text(text) => text.into(),
            Stored::Bytes(bytes) => path_from_bytes(&bytes),
        })
    }
}

impl std::ops::Deref for AnyPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}
