//! A part of a record that may be large. It is stored apart if so, and read only when it is needed,
//! so that every hook can afford to read the record.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::sys::fs;

const LARGEST_IN_A_RECORD: usize = 2 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Large {
    Json(String),
    /// The digest that names its file.
    Apart(String),
}

impl Large {
    /// `None` if it cannot be stored.
    pub fn keep(value: &impl Serialize) -> Option<Self> {
        let json = serde_json::to_string(value).ok()?;
        if json.len() <= LARGEST_IN_A_RECORD {
            return Some(Self::Json(json));
        }
        let name = fs::digest([&json]);
        fs::write_transient(&super::area("large").join(&name), json.as_bytes()).ok()?;
        super::prune::after_writing(json.len());
        Some(Self::Apart(name))
    }

    /// `None` if it has been pruned.
    pub fn get<Value: DeserializeOwned>(&self) -> Option<Value> {
        match self {
            Self::Json(json) => serde_json::from_str(json).ok(),
            Self::Apart(name) => super::load(&super::area("large").join(name)),
        }
    }
}
