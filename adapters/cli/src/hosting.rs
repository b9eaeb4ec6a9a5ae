//! Opens a store to run agents in it, or to settle those of a dead host.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use lastword::{Clock, Error, Host, Location, Options};

use crate::{control, stores, terminal};

/// `status` holds the lock of a dead host's store while it ends what that host left, which can
/// take two graces of 2 s.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);
const LONGEST_NAME: usize = 250;

/// Where a run on this machine listens. No session's folder has an `@` in its name.
pub fn socket_folder(store: &Location) -> Result<PathBuf> {
    if let Some(folder) = store.folder() {
        return Ok(std::path::absolute(folder)?);
    }
    let name = stores::folder_name(&store.to_string());
    Ok(stores::root()?.join(format!("@{}", &name[name.len().saturating_sub(LONGEST_NAME)..])))
}

pub fn open(store: &Location) -> Result<Host> {
    let mut options = Options::default();
    (options.standby, options.socket_folder) = (LOCK_PATIENCE, Some(socket_folder(store)?));
    match Host::open_with(store, options) {
        Err(error @ Error::Locked { .. }) if control::is_listening(store) => {
            bail!("{error}. `lastword send` talks to a session that is running")
        }
        result => Ok(result.inspect(terminal::warn_of_torn_tail)?),
    }
}

/// No deadline fires. `None` if a host has it, even one that is connecting again.
pub fn take_over(store: &Location) -> Result<Option<Host>, Error> {
    take_over_within(store, Duration::ZERO)
}

/// As [`take_over`], and it waits for a run that is just ending.
pub fn take_over_soon(store: &Location) -> Result<Option<Host>, Error> {
    take_over_within(store, LOCK_PATIENCE / 2)
}

fn take_over_within(store: &Location, patience: Duration) -> Result<Option<Host>, Error> {
    if store.folder().is_none() && store.is_in_use()? {
        return Ok(None);
    }
    let mut options = Options::default();
    (options.clock, options.standby) = (Clock::Manual, patience);
    match Host::open_with(store, options) {
        Err(Error::Locked { .. }) => Ok(None),
        result => result.inspect(terminal::warn_of_torn_tail).map(Some),
    }
}
