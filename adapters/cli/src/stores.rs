//! Which store a command means.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, anyhow, bail, ensure};
use lastword::limits::MAX_ID_BYTES;
use lastword::{Location, Reader, SCRIPT_SUFFIX};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

/// Dots are encoded too, so that no name can be `..`.
const NOT_IN_FOLDER_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
/// It leaves room for the suffix of a worker's script.
const MAX_NAME_BYTES: usize = MAX_ID_BYTES - SCRIPT_SUFFIX.len();
const MAX_FOLDER_NAME_BYTES: usize = 255;

/// A store that must be named.
#[derive(clap::Args)]
pub struct Named {
    /// The store's folder, or a PostgreSQL connection string
    #[arg(long, value_name = "DIR|URL", value_hint = clap::ValueHint::DirPath)]
    data: OsString,
    /// The store's name in that database
    #[arg(long, value_name = "NAME")]
    store: Option<String>,
}

/// A store that is a session's own unless it is named.
#[derive(Clone, Default, clap::Args, Serialize, Deserialize)]
pub struct Chosen {
    /// A store's folder or a PostgreSQL connection string, in place of each session's own store
    #[arg(long, value_name = "DIR|URL", value_hint = clap::ValueHint::DirPath)]
    data: Option<OsString>,
    /// The store's name in that database
    #[arg(long, value_name = "NAME", requires = "data")]
    store: Option<String>,
}

impl Named {
    pub fn location(&self) -> Result<Location> {
        locate(&self.data, self.store.as_deref(), "--store")
    }
}

/// `flag` is the option that names the store.
pub fn locate(data: &OsStr, store: Option<&str>, flag: &str) -> Result<Location> {
    match (connection_string(data), store) {
        (Some(connection), Some(store)) => Ok(Location::postgres(connection, store)?),
        (None, None) => Ok(data.into()),
        (Some(_), None) => bail!("a database holds many stores; name one with {flag}"),
        (None, Some(_)) => bail!("{flag} names a store in a database; leave it out for a folder"),
    }
}

fn connection_string(data: &OsStr) -> Option<&str> {
    data.to_str().filter(|text| Location::is_connection_string(text))
}

impl Chosen {
    pub fn named(&self) -> Result<Option<Location>> {
        self.data.as_ref().map(|data| locate(data, self.store.as_deref(), "--store")).transpose()
    }

    pub fn is_named(&self) -> bool {
        self.data.is_some()
    }

    pub fn is_whole_database(&self) -> bool {
        self.store.is_none() && self.data.as_deref().and_then(connection_string).is_some()
    }

    /// The store that a session is in.
    pub fn of_session(&self, session: &str) -> Result<Location> {
        ensure!(!session.is_empty(), "a session's name cannot be empty");
        ensure!(session.len() <= MAX_NAME_BYTES, "this session's name is too long; shorten it");
        if let Some(named) = self.named()? {
            return Ok(named);
        }
        ensure!(
            session.chars().count() <= MAX_FOLDER_NAME_BYTES,
            "this session's name is too long; shorten it to {MAX_FOLDER_NAME_BYTES} characters"
        );
        Ok(own_folder(&root()?, session, cfg!(any(target_os = "macos", windows))).into())
    }

    /// As [`Chosen::of_session`], for one that may be a team's worker, and so in its leader's store.
    pub fn holding(&self, session: &str) -> Result<Location> {
        if let Some(named) = self.named()? {
            return Ok(named);
        }
        let leaders = session.match_indices('/').map(|(end, _)| &session[..end]);
        let others = leaders.chain(session.strip_suffix(SCRIPT_SUFFIX));
        let mut stores = Vec::from_iter(others.chain([session]).flat_map(|it| self.of_session(it)));
        stores.retain(|store| store.folder().is_some_and(Path::is_dir));
        // A team's worker comes before a session that an earlier release gave the same name.
        let has_it =
            |store: &&Location| Reader::open(*store).is_ok_and(|it| it.view(session).is_ok());
        let found = stores.iter().filter(|_| stores.len() > 1).find(has_it).or(stores.last());
        found.cloned().ok_or_else(|| unknown(session))
    }

    /// A session's name with these options, for a command that a person can copy. A connection
    /// string can hold a password, and is left out.
    pub fn words_for(&self, session: &str) -> String {
        let data = self.data.as_ref().map(|data| match connection_string(data) {
            Some(_) => "URL".into(),
            None => data.to_string_lossy(),
        });
        let mut words = vec![session];
        words.extend(data.iter().flat_map(|data| ["--data", data]));
        words.extend(self.store.iter().flat_map(|store| ["--store", store]));
        crate::terminal::one_line(&shell_words::join(words))
    }

    /// The one that is named, or all of a database's, or every session's own.
    pub fn all(&self) -> Result<Vec<Location>> {
        if let (Some(all), None) = (self.data.as_deref().and_then(connection_string), &self.store) {
            return Ok(Location::all_in_postgres(all)?);
        }
        if let Some(named) = self.named()? {
            return Ok(vec![named]);
        }
        let root = root()?;
        let entries = match fs::read_dir(&root) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.with_context(|| format!("cannot list {root:?}"))?,
        };
        let mut folders: Vec<_> =
            entries.flatten().map(|it| it.path()).filter(|it| it.is_dir()).collect();
        folders.sort();
        Ok(folders.into_iter().map(Into::into).collect())
    }
}

/// Where names are compared without case, `Fix` must not get the store of `fix`, nor `con` a device.
fn own_folder(root: &Path, session: &str, ignores_case: bool) -> PathBuf {
    let mut name = folder_name(session);
    let is_device = |name: &str| {
        ["con", "prn", "aux", "nul"].contains(&name)
            || matches!(
                name.as_bytes(),
                [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
            )
    };
    let is_ambiguous =
        ignores_case && (session.contains(|it: char| it.is_ascii_uppercase()) || is_device(&name));
    // An earlier release may have made it under its plain name.
    let exists =
        || fs::read_dir(root).into_iter().flatten().flatten().any(|it| it.file_name() == *name);
    // Encoding makes up to twelve bytes of a character. No other folder has a `~` in its name.
    if name.len() > MAX_FOLDER_NAME_BYTES || is_ambiguous && !exists() {
        let checksum = format!("~{:08x}", crc32fast::hash(session.as_bytes()));
        name.truncate(MAX_FOLDER_NAME_BYTES - checksum.len());
        name += &checksum;
    }
    root.join(name)
}

pub fn folder_name(text: &str) -> String {
    utf8_percent_encode(text, NOT_IN_FOLDER_NAMES).to_string()
}

pub fn unknown(session: &str) -> anyhow::Error {
    anyhow!("there is no session {session:?}; `lastword status` lists them")
}

pub fn root() -> Result<PathBuf> {
    lastword_process::state_folder().context("this user has no state folder; name one with --data")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn where_case_is_ignored_names_get_folders_that_differ_without_it() {
        let root = tempfile::tempdir().unwrap();
        let name = |session| {
            own_folder(root.path(), session, true).file_name().unwrap().to_ascii_lowercase()
        };
        let names = ["fix", "Fix", "FIX", "con", "com1"].map(name);
        assert_eq!(std::collections::BTreeSet::from(names.clone()).len(), 5);
        assert!(names[0] == "fix" && names[3] != "con" && names[4] != "com1");

        fs::create_dir(root.path().join("Old")).unwrap();
        assert_eq!(own_folder(root.path(), "Old", true), root.path().join("Old"));
    }
}
