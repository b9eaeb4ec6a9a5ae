//! The production engine on a simulated disk, and what must hold of it. Tests drive these checks
//! from a seed and fuzzers from their input, so either reproduces any failure.
#![allow(clippy::panic, clippy::unwrap_used, reason = "a failed check is a panic")]

mod crashes;
mod disk;
mod file;
mod replay;

pub use crashes::{Tally, survive_crashes};
pub use disk::{Fault, SimDisk, SyncSite};
pub use replay::{Records, kinds, live_equals_replay};

use std::sync::Arc;
use std::time::Duration;

use arbitrary::{Result, Unstructured};
use lastword_core::{Request, Settings, State, Timestamp, plausible_request};

use crate::{Engine, Error, FileLog, FileOptions, Replay, Retention};

/// Runs a check on this many bytes that follow from the seed. A panic names the seed.
pub fn seeded<T>(seed: u64, bytes: usize, check: impl FnOnce(&mut Unstructured) -> Result<T>) -> T {
    let mut input = vec![0; bytes];
    fastrand::Rng::with_seed(seed).fill(&mut input);
    let run = std::panic::AssertUnwindSafe(|| check(&mut Unstructured::new(&input)));
    std::panic::catch_unwind(run).unwrap_or_else(|_| panic!("seed {seed} fails")).unwrap()
}

/// Sizes at which a few dozen commands roll segments and take snapshots, all on one thread.
pub fn small_files() -> FileOptions {
    FileOptions {
        first_segment_bytes: 512,
        max_segment_bytes: 2048,
        snapshot_after_bytes: 2048,
        reserve_bytes: 256,
        retention: Retention::default(),
        background: false,
    }
}

/// Opens the engine on a simulated disk.
pub fn open(disk: &SimDisk, options: FileOptions, settings: Settings) -> Result<Engine, Error> {
    let mut replay = Replay::default();
    let log = FileLog::open(Arc::new(disk.clone()), options, &mut replay)?;
    // Only damage spoils a snapshot, and no crash is damage.
    let mut unusable = log.recovery().unusable_snapshots.iter();
    assert!(unusable.all(|error| matches!(error, Error::Io { .. })), "{:?}", log.recovery());
    Ok(Engine::new(log, replay, settings))
}

/// Moves the clock: mostly a little, sometimes past a deadline, and now and then absurdly.
pub fn later(u: &mut Unstructured, now: Timestamp) -> Result<Timestamp> {
    Ok(match u.int_in_range(0..=63)? {
        0..=47 => now + Duration::from_millis(u.int_in_range(0..=255)?),
        48..=55 => now + Duration::from_secs(u.int_in_range(0..=150)?),
        56..=60 => now + Duration::from_secs(1800),
        61..=62 => now.get().saturating_sub(u.int_in_range(0..=60_000)?).into(),
        _ if u.ratio(1, 8)? => u.arbitrary::<u64>()?.into(),
        _ => (now.get() % (1 << 40)).into(),
    })
}

/// One command, or now and then an atomic unit of two.
fn unit(u: &mut Unstructured, state: &State, now: Timestamp) -> Result<Vec<Request>> {
    let count = if u.int_in_range(0..=7)? == 7 { 2 } else { 1 };
    (0..count).map(|_| plausible_request(u, state, now)).collect()
}
