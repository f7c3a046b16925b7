//! The configuration files of one folder, as text: the team's, and the person's own over it.

use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::error::ConfigError;
use crate::base::sys::fs;

pub const FILE_NAME: &str = "formatters.toml";
pub const LOCAL_FILE_NAME: &str = "formatters.local.toml";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Written {
    pub team: Option<String>,
    pub local: Option<String>,
}

impl Written {
    pub fn read(dir: &Path) -> Result<Self, ConfigError> {
        let read = |name| match fs::read_text(&dir.join(name)) {
            Ok(text) => Ok(Some(text)),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            Err(error) => {
                Err(ConfigError::in_file(&dir.join(name), format!("cannot be read: {error}")))
            }
        };
        Ok(Self { team: read(FILE_NAME)?, local: read(LOCAL_FILE_NAME)? })
    }

    pub fn is_empty(&self) -> bool {
        self.team.is_none() && self.local.is_none()
    }

    /// The text of the file with this name, if it is one of the two.
    pub fn text_mut(&mut self, file: &Path) -> Option<&mut Option<String>> {
        match file.file_name()?.to_str()? {
            FILE_NAME => Some(&mut self.team),
            LOCAL_FILE_NAME => Some(&mut self.local),
            _ => None,
        }
    }
}

pub fn is_configuration(file: &Path) -> bool {
    file.ends_with(FILE_NAME) || file.ends_with(LOCAL_FILE_NAME)
}

/// Tables are merged key by key. Any other value, a list included, is replaced.
pub(super) fn lay_over(under: &mut toml::Table, over: toml::Table) {
    for (key, value) in over {
        match (under.get_mut(&key), value) {
            (Some(toml::Value::Table(under)), toml::Value::Table(over)) => lay_over(under, over),
            (_, value) => drop(under.insert(key, value)),
        }
    }
}
