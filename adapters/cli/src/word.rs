//! A path or an argument, kept as JSON.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// A string, or its bytes if it is not UTF-8.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Word {
    Text(String),
    Bytes(Vec<u8>),
}

impl Word {
    pub fn new(word: impl AsRef<OsStr>) -> Self {
        let word = word.as_ref();
        word.to_str()
            .map_or_else(|| Self::Bytes(word.as_bytes().into()), |it| Self::Text(it.into()))
    }

    pub fn as_path(&self) -> &Path {
        Path::new(match self {
            Self::Text(text) => text.as_ref(),
            Self::Bytes(bytes) => OsStr::from_bytes(bytes),
        })
    }
}

impl From<&Word> for OsString {
    fn from(word: &Word) -> Self {
        word.as_path().into()
    }
}
