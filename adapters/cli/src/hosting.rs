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

pub fn open(store: &Location, gives_way: bool) -> Result<Host> {
    let mut options = Options::default();
    options.standby = if gives_way { LOCK_PATIENCE / 20 } else { LOCK_PATIENCE };
    options.socket_folder = Some(socket_folder(store)?);
    match Host::open_with(store, options).inspect(terminal::warn_of_torn_tail) {
        Err(Error::Locked { .. }) if !gives_way && control::is_listening(store) => {
            bail!(
                "a run is still going on, and has locked {store:?}; use `lastword send`, `attach` or `wait`"
            )
        }
        result => Ok(result?),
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
    options.socket_folder = socket_folder(store).ok();
    match Host::open_with(store, options).inspect(terminal::warn_of_torn_tail) {
        Err(Error::Locked { .. }) => Ok(None),
        result => result.map(Some),
    }
}
