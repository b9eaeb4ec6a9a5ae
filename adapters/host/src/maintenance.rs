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
use std::sync::Arc;
use std::time::SystemTime;

pub use lastword_store::maintenance::{Compacted, Loss, Progress, Salvaged, Verified};
use lastword_store::{FileOptions, Folder, maintenance};

use crate::{Error, Retention};

/// Checks every frame, and compares the snapshots with replay. It works beside a live host.
pub fn verify(
    folder: impl AsRef<Path>,
    mut progress: impl FnMut(Progress),
) -> Result<Verified, Error> {
    maintenance::verify(disk(folder), &mut progress)
}

/// Makes a consistent copy in a new or empty folder. It works beside a live host, and holds every
/// command that was acknowledged before the call.
pub fn backup(
    folder: impl AsRef<Path>,
    to: impl AsRef<Path>,
    mut progress: impl FnMut(Progress),
) -> Result<(), Error> {
    maintenance::backup(disk(folder), disk(to), &mut progress)
}

/// Erases forgotten sessions from the disk, and drops the history that is past `retention`. No host
/// may have the store open.
pub fn compact(
    folder: impl AsRef<Path>,
    retention: Retention,
    mut progress: impl FnMut(Progress),
) -> Result<Compacted, Error> {
    let (options, now) = (FileOptions::keeping(retention), SystemTime::now().into());
    maintenance::compact(disk(folder), options, now, &mut progress)
}

/// Writes all that can be read of a damaged store into a new or empty folder, and lists the rest.
/// The original is only read.
pub fn salvage(
    folder: impl AsRef<Path>,
    to: impl AsRef<Path>,
    mut progress: impl FnMut(Progress),
) -> Result<Salvaged, Error> {
    maintenance::salvage(disk(folder), disk(to), SystemTime::now().into(), &mut progress)
}

fn disk(folder: impl AsRef<Path>) -> Arc<Folder> {
    Arc::new(Folder::new(folder))
}
