use std::sync::Arc;

use parking_lot::Mutex;

use crate::Error;

/// The latest failure to take a snapshot or to drop history. No command fails by one, so this is
/// the only place where it shows. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct UpkeepFailure(Arc<Mutex<Option<Error>>>);

impl UpkeepFailure {
    /// The failure, if there has been one since the last call.
    pub fn take(&self) -> Option<Error> {
        self.0.lock().take()
    }

    /// Keeps the error, if there is one.
    pub fn note<T>(&self, result: Result<T, Error>) -> Option<T> {
        let result = result.inspect_err(|error| tracing::warn!(%error, "upkeep failed"));
        result.map_err(|error| *self.0.lock() = Some(error)).ok()
    }
}
