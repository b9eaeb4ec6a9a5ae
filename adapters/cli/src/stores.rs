//! Where stores live when `--data` names none, and how one is taken over from a dead host.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use anyhow::{Context, Result, ensure};
use lastword::limits::MAX_ID_BYTES;
use lastword::{Clock, Error, Host, Options};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::run::SCRIPT_SUFFIX;
use crate::terminal;

/// Dots are encoded too, so that no name can be `..`.
const NOT_IN_FOLDER_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
/// It leaves room for the suffix of a worker's script.
const MAX_NAME_BYTES: usize = MAX_ID_BYTES - SCRIPT_SUFFIX.len();
const MAX_FOLDER_NAME_BYTES: usize = 255;
/// `status` holds the lock of a dead host's store while it ends the agent, which can take 2 s.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);

pub fn root() -> Result<PathBuf> {
    let state = dirs::state_dir().or_else(dirs::data_local_dir);
    Ok(state.context("this user has no state folder; name one with --data")?.join("lastword"))
}

/// The store that a session is in.
pub fn of_session(data: Option<PathBuf>, session: &str) -> Result<PathBuf> {
    ensure!(!session.is_empty(), "a session's name cannot be empty");
    ensure!(session.len() <= MAX_NAME_BYTES, "this session's name is too long; shorten it");
    if let Some(data) = data {
        return Ok(data);
    }
    let name = utf8_percent_encode(session, NOT_IN_FOLDER_NAMES).to_string();
    ensure!(name.len() <= MAX_FOLDER_NAME_BYTES, "this session's name is too long; shorten it");
    Ok(root()?.join(name))
}

/// As [`of_session`], for one that may be a team's worker, and so in its leader's store.
pub fn holding(data: Option<PathBuf>, session: &str) -> Result<PathBuf> {
    let leaders = session.rmatch_indices('/').map(|(end, _)| &session[..end]);
    let mut stores = [session].into_iter().chain(leaders).map(|it| of_session(data.clone(), it));
    stores.find(|it| it.as_ref().is_ok_and(|it| it.is_dir())).unwrap_or(of_session(data, session))
}

/// Every session's own store.
pub fn all() -> Result<Vec<PathBuf>> {
    let root = root()?;
    let entries = match fs::read_dir(&root) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.with_context(|| format!("cannot list {root:?}"))?,
    };
    let mut folders: Vec<_> =
        entries.flatten().map(|it| it.path()).filter(|it| it.is_dir()).collect();
    folders.sort();
    Ok(folders)
}

/// Opens a store to run agents in it.
pub fn open(folder: &Path) -> Result<Host, Error> {
    let deadline = Instant::now() + LOCK_PATIENCE;
    loop {
        match Host::open(folder) {
            Err(Error::Locked { .. }) if Instant::now() < deadline => {
                thread::sleep(Duration::from_millis(20));
            }
            result => return result.inspect(terminal::warn_of_torn_tail),
        }
    }
}

/// Opens a store only to settle it: no deadline fires. `None` if a live host has it.
pub fn take_over(folder: &Path) -> Result<Option<Host>, Error> {
    let mut options = Options::default();
    options.clock = Clock::Manual;
    match Host::open_with(folder, options) {
        Err(Error::Locked { .. }) => Ok(None),
        result => result.inspect(terminal::warn_of_torn_tail).map(Some),
    }
}
