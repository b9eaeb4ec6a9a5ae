use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use lastword_core::{SessionId, State, Timestamp, evolve};

use super::Progress;
use super::copy::build;
use super::damaged_store::DamagedStore;
use crate::files::store_folder::StoreFolder;
use crate::{Disk, Error, FileLog, FileOptions, Log, Replay, Retention};

/// What a salvage saved, and what it could not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Salvaged {
    /// Records copied.
    pub records: u64,
    /// Sessions in the new store.
    pub sessions: u64,
    /// The position of the snapshot that the new store starts from. The state up to there is whole,
    /// whatever was lost, but the history is not copied.
    pub from_snapshot: Option<u64>,
    /// What could not be read, in order.
    pub losses: Vec<Loss>,
    /// Sessions that later records speak of, but whose opening was lost.
    pub lost_sessions: Vec<SessionId>,
}

/// A stretch of the log that could not be read. Its commands may have been any session's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loss {
    /// The file in which it begins.
    pub file: PathBuf,
    /// Where in that file.
    pub offset: u64,
    /// The positions of its records. None at the end of the log, where nothing says how many
    /// there were, or whether any had been acknowledged.
    pub records: Option<RangeInclusive<u64>>,
}

/// Writes all that can be read of a damaged store into an empty folder. The original is only read.
/// To retention, the history in the new store dates from `now`.
pub fn salvage(
    from: Arc<dyn Disk>,
    to: Arc<dyn Disk>,
    now: Timestamp,
    progress: &mut dyn FnMut(Progress),
) -> Result<Salvaged, Error> {
    let damaged = DamagedStore::open(StoreFolder::new(from))?;
    let to = StoreFolder::new(to);
    build(&to, |lock| {
        // Its first segment has to go, or the snapshots could be passed over for an empty history.
        let retention = Retention { max_bytes: Some(0), max_age: None };
        let options = FileOptions { retention, background: false, ..FileOptions::default() };
        let mut log = FileLog::open_locked(to.clone(), lock, options, &mut Replay::default())?;
        log.now = now;
        save(&damaged, &mut log, progress)
    })
}

fn save(
    damaged: &DamagedStore,
    log: &mut FileLog,
    progress: &mut dyn FnMut(Progress),
) -> Result<Salvaged, Error> {
    let total = 2 * damaged.segments.len() as u64;
    let mut done = 0;
    let mut step = || {
        done += 1;
        progress(Progress { done, total });
    };

    let (mut losses, end) = damaged.walk(&mut step, |_, _, _| Ok(()))?;
    let first_gap = losses.first().and_then(|loss| loss.records.clone());
    let whole_until = first_gap.as_ref().map_or(end, |gap| *gap.start());
    let start = damaged.snapshot.as_ref().filter(|(position, _)| *position >= whole_until);
    // History that retention dropped is no loss, as long as a snapshot stands in for it.
    if let (Some((position, _)), Some(gap)) = (start, first_gap)
        && gap.end() <= position
        && Some(gap) == damaged.dropped()
    {
        losses.remove(0);
    }

    let (mut salvaged, mut state) = (Salvaged { losses, ..Salvaged::default() }, State::default());
    if let Some((position, snapshot)) = start {
        log.rebase(snapshot)?;
        (salvaged.from_snapshot, state) = (Some(*position), snapshot.clone().into());
    }

    let mut unknown = BTreeSet::new();
    damaged.walk(&mut step, |position, record, events| {
        if salvaged.from_snapshot.is_some_and(|included| position <= included) {
            return Ok(());
        }
        for event in events {
            evolve(&mut state, &event);
            match (event.forgotten_session(), &event.session) {
                (Some(id), _) => _ = unknown.remove(id),
                (None, Some(id)) if state.session(id).is_none() => {
                    unknown.insert(id.clone());
                }
                _ => {}
            }
        }
        salvaged.records += 1;
        log.append(record, log.now)
    })?;
    log.mark_close()?;
    salvaged.sessions = state.sessions().count() as u64;
    salvaged.lost_sessions = unknown.into_iter().collect();
    Ok(salvaged)
}
