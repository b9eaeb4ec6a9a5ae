//! A new store that is either finished, or gone, or marked as unfinished.

use std::sync::Arc;

use crate::Error;
use crate::files::header::{Manifest, segment_number, snapshot_position};
use crate::files::spare::BALLAST;
use crate::files::store_folder::{Lock, StoreFolder, UNFINISHED};

/// Has `fill` write a store into a folder that holds none. A copy that is cut short could
/// otherwise pass for a sound store with less in it.
pub(super) fn build<T>(
    to: &StoreFolder,
    fill: impl FnOnce(Arc<Lock>) -> Result<T, Error>,
) -> Result<T, Error> {
    // Before, so that no lock is left in a folder of other files, and after, when it cannot change.
    require_empty(to)?;
    let lock = Arc::new(to.lock()?);
    require_empty(to)?;

    let unmark = || to.remove_all(|name| name == UNFINISHED);
    let marked = to.sync_parents().and_then(|()| to.replace(UNFINISHED, &[]));
    let built =
        marked.and_then(|()| fill(lock.clone())).and_then(|filled| unmark().map(|()| filled));
    if built.is_err() {
        let _ = to.remove_all(|name| is_content(name) || name == "lock").and_then(|()| unmark());
    }
    built
}

/// Whether it names a file that a copy writes, apart from its lock and its mark.
pub(super) fn is_content(name: &str) -> bool {
    let is_numbered = segment_number(name).or(snapshot_position(name)).is_some();
    is_numbered || name == Manifest::NAME || name == BALLAST || name.ends_with(".tmp")
}

fn require_empty(folder: &StoreFolder) -> Result<(), Error> {
    match folder.list() {
        Ok(names) if names.iter().any(|name| name != "lock") => {
            Err(Error::NotEmpty { path: folder.disk.path().into() })
        }
        Ok(_) | Err(Error::NoStore { .. }) => Ok(()),
        Err(error) => Err(error),
    }
}
