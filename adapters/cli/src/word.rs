//! A path or an argument, kept as JSON.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use serde::{Deserialize, Serialize};

/// A string, or its bytes if it is not UTF-8.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Word {
    Text(String),
    #[cfg(unix)]
    Bytes(Vec<u8>),
    /// Windows has no bytes for such a name, only its 16-bit units.
    #[cfg(windows)]
    Units(OsString),
}

impl Word {
    pub fn new(word: impl AsRef<OsStr>) -> Self {
        match word.as_ref().to_owned().into_string() {
            Ok(text) => Self::Text(text),
            #[cfg(unix)]
            Err(other) => Self::Bytes(std::os::unix::ffi::OsStringExt::into_vec(other)),
            #[cfg(windows)]
            Err(other) => Self::Units(other),
        }
    }

    pub fn as_path(&self) -> &Path {
        Path::new::<OsStr>(match self {
            Self::Text(text) => text.as_ref(),
            #[cfg(unix)]
            Self::Bytes(bytes) => std::os::unix::ffi::OsStrExt::from_bytes(bytes),
            #[cfg(windows)]
            Self::Units(units) => units,
        })
    }
}

impl From<&Word> for OsString {
    fn from(word: &Word) -> Self {
        word.as_path().into()
    }
}
