//! Copies a store record by record, so that either end can be a folder or a database.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::ControlFlow;

use lastword_core::Snapshot;

use super::Archive;
use crate::maintenance::{Progress, Verified};
use crate::{Error, Position, Replay};

/// A store's contents on their way into another store. Positions stay as they are.
pub struct Export<'a> {
    from: &'a dyn Archive,
    progress: &'a mut dyn FnMut(Progress),
    snapshots: Vec<(Position, Snapshot)>,
    /// The position of the first record.
    pub first: Position,
    /// The original's state, which also marks where the copy ends.
    end: Replay,
    digest: DefaultHasher,
}

/// The next part of an [`Export`].
pub enum Piece<'p> {
    /// The next record.
    Record(&'p [u8]),
    /// The state after the record at this position, which was the last piece or precedes the first.
    Snapshot(Position, &'p Snapshot),
}

impl Export<'_> {
    /// Gives every piece to `store`, in order.
    pub fn for_each_piece(
        &mut self,
        mut store: impl FnMut(Piece) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Self { from, progress, snapshots, first, end, digest } = self;
        let snapshot_at = |position| snapshots.iter().find(|(at, _)| *at == position);
        if let Some((at, snapshot)) = snapshot_at(*first - 1) {
            store(Piece::Snapshot(*at, snapshot))?;
        }
        let (mut next, mut stored) = (*first, Ok(()));
        from.records(*first - 1, &mut |position, record| {
            if position != next || position > end.position {
                return Ok(ControlFlow::Break(()));
            }
            next += 1;
            (position, record).hash(digest);
            stored = store(Piece::Record(record)).and_then(|()| {
                snapshot_at(position)
                    .map_or(Ok(()), |(_, state)| store(Piece::Snapshot(position, state)))
            });
            if let Some(due) = Progress::after(position, *first, end.position) {
                progress(due);
            }
            Ok(if stored.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        stored?;
        if next <= end.position {
            return Err(Error::copy(from.name(), "it dropped history meanwhile; copy it again"));
        }
        Ok(())
    }
}

/// Copies a store into a new one, then reads the copy back and compares it with what was read.
pub fn copy(
    from: &dyn Archive,
    to: &dyn Archive,
    progress: &mut dyn FnMut(Progress),
) -> Result<Verified, Error> {
    let frozen = from.frozen();
    let from = frozen.as_deref().unwrap_or(from);
    let snapshots = from.snapshots()?;
    let end = from.replay()?;
    let first = from.records(end.position, &mut |_, _| Ok(ControlFlow::Break(())))?;
    let snapshots = Vec::from_iter(snapshots.into_iter().filter(|(at, _)| *at + 1 >= first));
    if first > 1 && snapshots.is_empty() {
        return Err(Error::copy(from.name(), "it dropped history meanwhile; copy it again"));
    }
    let mut export = Export { from, progress, snapshots, first, end, digest: DefaultHasher::new() };
    to.import(&mut export)?;

    let (verified, mut digest) = (to.verify(&mut drop)?, DefaultHasher::new());
    to.records(0, &mut |position, record| {
        // A folder's copy ends with the mark of its close.
        if position <= export.end.position {
            (position, record).hash(&mut digest);
        }
        Ok(ControlFlow::Continue(()))
    })?;
    if digest.finish() != export.digest.finish() || to.replay()?.state != export.end.state {
        return Err(Error::copy(
            to.name(),
            "it differs from the original; delete it, and copy again",
        ));
    }
    Ok(verified)
}
