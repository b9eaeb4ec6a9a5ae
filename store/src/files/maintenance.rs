//! Checking, copying, compacting and salvaging a whole store.

mod backup;
mod compact;
mod copy;
mod damaged_store;
mod import;
mod salvage;
mod verify;

pub use backup::backup;
pub use compact::{Compacted, compact};
pub(super) use import::import;
pub use salvage::{Loss, Salvaged, salvage};
pub use verify::{Verified, verify};

use lastword_core::Snapshot;

use super::FileLog;
use crate::{Error, Log, Position};

/// How far an operation has come, in segments or like stretches of the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Those that it is through with.
    pub done: u64,
    /// All that it will go through.
    pub total: u64,
}

impl Progress {
    /// The report that is due after this one of the records `first..=last`, if any.
    #[doc(hidden)]
    pub fn after(position: Position, first: Position, last: Position) -> Option<Self> {
        const STRIDE: u64 = 16 << 10;
        let [done, total] = [position, last].map(|end| end + 1 - first);
        (done.is_multiple_of(STRIDE) || done == total)
            .then(|| Self { done: done.div_ceil(STRIDE), total: total.div_ceil(STRIDE) })
    }
}

impl FileLog {
    /// Begins a new segment with a snapshot and its fallback, so that nothing older is needed.
    fn rebase(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.seal()?;
        for _ in 0..2 {
            // A snapshot is named by its position, so each needs its own.
            self.append(&[], self.now)?;
            self.sync()?;
            self.upkeep_job().take_snapshot(&mut self.upkeep, snapshot)?;
        }
        Ok(())
    }
}
