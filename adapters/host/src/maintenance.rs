//! Checking, copying, compacting and salvaging a store.
//!
//! ```
//! use lastword::{Host, maintenance};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (store, copy) = (folder.path().join("store"), folder.path().join("copy"));
//! let host = Host::open(&store)?;
//! host.session("chat")?;
//!
//! maintenance::backup(&store, &copy, |_progress| {})?;
//! assert_eq!(maintenance::verify(&copy, |_progress| {})?.sessions, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::path::Path;
use std::time::SystemTime;

pub use lastword_store::maintenance::{Compacted, Loss, Progress, Salvaged, Verified};
use lastword_store::{FileOptions, maintenance};

use crate::location::{Place, disk};
use crate::{Error, Location, Retention};

/// Checks every record, and compares the snapshots with replay. It works beside a live host.
pub fn verify(
    store: impl Into<Location>,
    mut progress: impl FnMut(Progress),
) -> Result<Verified, Error> {
    store.into().archive()?.verify(&mut progress)
}

/// Makes a consistent copy in a new or empty folder. It works beside a live host, and holds every
/// command that was acknowledged before the call.
pub fn backup(
    store: impl Into<Location>,
    to: impl AsRef<Path>,
    mut progress: impl FnMut(Progress),
) -> Result<(), Error> {
    let (from, to) = (store.into(), to.as_ref());
    match from.folder() {
        Some(folder) => maintenance::backup(disk(folder)?, disk(to)?, &mut progress),
        None => {
            let (from, to) = (from.archive()?, Location::from(to).archive()?);
            lastword_store::copy(&*from, &*to, &mut progress).map(drop)
        }
    }
}

/// Copies a store into a new one, each in a folder or a database, and verifies the copy. No host
/// may have the original open, since what it wrote next would be left behind.
pub fn copy(
    from: impl Into<Location>,
    to: impl Into<Location>,
    mut progress: impl FnMut(Progress),
) -> Result<Verified, Error> {
    let (from, to) = (from.into().archive()?, to.into().archive()?);
    if from.is_in_use()? {
        return Err(Error::copy(
            from.name(),
            "a host has it open; end that host, or make a backup",
        ));
    }
    let end = from.end()?;
    let verified = lastword_store::copy(&*from, &*to, &mut progress)?;
    if from.is_in_use()? || from.end()? != end {
        let problem = "a host opened the original meanwhile; end it, delete this, and copy again";
        return Err(Error::copy(to.name(), problem));
    }
    Ok(verified)
}

/// Erases forgotten sessions from a folder, and drops the history that is past `retention`. No host
/// may have the store open.
pub fn compact(
    folder: impl AsRef<Path>,
    retention: Retention,
    mut progress: impl FnMut(Progress),
) -> Result<Compacted, Error> {
    let (options, now) = (FileOptions::keeping(retention), SystemTime::now().into());
    let compacted = maintenance::compact(disk(folder.as_ref())?, options, now, &mut progress)?;
    #[cfg(feature = "supervisor")]
    crate::supervisor::remove_spent_spools(&folder.as_ref().into(), folder.as_ref())?;
    Ok(compacted)
}

/// As [`compact`], for a store in a folder or in a database. A database keeps the old versions of
/// its rows in its files until `VACUUM FULL`, and in its own log and backups for longer.
pub fn compact_store(
    store: impl Into<Location>,
    retention: Retention,
    progress: impl FnMut(Progress),
) -> Result<Compacted, Error> {
    match store.into().0 {
        Place::Folder(folder) => compact(folder, retention, progress),
        #[cfg(feature = "postgres")]
        Place::Postgres(address) => {
            let crate::Options { lease, patience, standby, .. } = crate::Options::default();
            let terms = lastword_postgres::Terms { lease, patience, standby };
            lastword_postgres::compact(&address, terms, retention, &mut { progress })
        }
    }
}

/// Writes all that can be read of a damaged store into a new or empty folder, and lists the rest.
/// The original is only read.
pub fn salvage(
    folder: impl AsRef<Path>,
    to: impl AsRef<Path>,
    mut progress: impl FnMut(Progress),
) -> Result<Salvaged, Error> {
    maintenance::salvage(
        disk(folder.as_ref())?,
        disk(to.as_ref())?,
        SystemTime::now().into(),
        &mut progress,
    )
}
