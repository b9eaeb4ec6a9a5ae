//! The live state is the replayed state: from the start, from a snapshot at any point, and under
//! other settings.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use arbitrary::{Result, Unstructured};
use bincode::config::standard;
use lastword_core::{Event, Labels, Settings, Snapshot, State, Timestamp};

use super::{SimDisk, later, open, small_files, unit};
use crate::record::{self, Stored};
use crate::{FileLog, Position, Replay, Replayer, Unreadable, maintenance};

/// Runs commands through the engine, the encoding and the log until the input runs out, and
/// returns how many units were taken.
pub fn live_equals_replay(u: &mut Unstructured) -> Result<u64> {
    let disk = SimDisk::new(0);
    let live_settings = if u.arbitrary()? { settings(u)? } else { Settings::default() };
    let (other_settings, cut) = (settings(u)?, u.int_in_range(0..=255)?);
    let mut engine = open(&disk, small_files(), live_settings).unwrap();
    let (mut now, mut taken) = (Timestamp::default(), 0);
    while !u.is_empty() {
        now = later(u, now)?;
        taken += u64::from(engine.submit(now, &unit(u, engine.state(), now)?).is_ok());
        if u.arbitrary()? {
            engine.commit().unwrap();
            engine.tidy(now);
        }
    }
    engine.commit().unwrap();
    let live = engine.state().clone();
    drop(engine);

    // This compares each snapshot on the disk with replay from the start.
    let verified = maintenance::verify(Arc::new(disk.clone()), &mut drop).unwrap();
    assert_eq!(verified.snapshots, verified.snapshots_compared);
    assert_same(open(&disk, small_files(), other_settings).unwrap().state(), &live);

    let Records(records) = Records::of(&disk);
    let cut = records.len() * cut / 255;
    let (mut whole, mut resumed) = (Replay::default(), Replay::default());
    records[..cut].iter().for_each(|record| whole.record(0, record).unwrap());
    resumed.start_from(whole.position, stored_and_loaded(&whole.state));
    for replay in [&mut whole, &mut resumed] {
        records[cut..].iter().for_each(|record| replay.record(0, record).unwrap());
        assert_same(&replay.state, &live);
    }
    Ok(taken)
}

fn assert_same(replayed: &State, live: &State) {
    assert_eq!(replayed, live);
    let views = |state: &State| {
        Vec::from_iter(state.sessions().map(|session| session.view(&Labels::default())))
    };
    assert_eq!(views(replayed), views(live));
}

fn stored_and_loaded(state: &State) -> Snapshot {
    let bytes = bincode::serde::encode_to_vec(state.snapshot(), standard()).unwrap();
    bincode::serde::decode_from_slice(&bytes, standard()).unwrap().0
}

fn settings(u: &mut Unstructured) -> Result<Settings> {
    let mut settings = Settings::default();
    let lengths = [Duration::ZERO, Duration::from_secs(1), Duration::from_secs(99), Duration::MAX];
    for length in [
        &mut settings.interrupt_grace,
        &mut settings.idle_sweep,
        &mut settings.wrap_up_start,
        &mut settings.after_last_wait,
        &mut settings.long_wait,
        &mut settings.stall,
    ] {
        *length = *u.choose(&lengths)?;
    }
    settings.silent_notice = format!("Report, {}.", u.arbitrary::<u8>()?);
    Ok(settings)
}

/// A log's records, as they are stored.
#[derive(Debug, Default)]
pub struct Records(pub Vec<Vec<u8>>);

impl Records {
    /// All of them, from a store that has dropped none.
    pub fn of(disk: &SimDisk) -> Self {
        let log = disk.files().into_iter().filter(|(name, _)| !name.ends_with(".snapshot"));
        FileLog::read(Arc::new(SimDisk::with_files(log))).unwrap()
    }
}

/// The last event of each kind, by the kind's number.
pub fn kinds(records: &Records) -> BTreeMap<u8, Event> {
    let mut examples = BTreeMap::new();
    let mut keep = |stored| {
        if let Stored::Known(event) = stored {
            let body = bincode::serde::encode_to_vec(&event.change, standard()).unwrap();
            examples.insert(body[0], event);
        }
    };
    records.0.iter().for_each(|record| record::decode(record, &mut keep).unwrap());
    examples
}

impl Replayer for Records {
    fn start_from(&mut self, _: Position, _: Snapshot) {}

    fn record(&mut self, _: Position, record: &[u8]) -> Result<(), Unreadable> {
        self.0.push(record.to_vec());
        Ok(())
    }
}
