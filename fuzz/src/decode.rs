//! Any bytes as a store. Checksums would stop nearly all random input at the door, so it comes in
//! layers, each of which gets further in.

use std::collections::BTreeMap;
use std::sync::Arc;

use arbitrary::{Result, Unstructured};
use bincode::config::standard;
use lastword_core::{Labels, Settings, State, Timestamp, plausible_request};
use lastword_store::maintenance::{backup, compact, salvage, verify};
use lastword_store::simulation::{Records, SimDisk, later, open, small_files};
use lastword_store::{Engine, Error, FileLog, Log, Replay, Replayer};

use crate::mutate::mutate;
use crate::no_log;

type Files = BTreeMap<String, Vec<u8>>;

/// What became of one input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fate {
    /// How its bytes were made.
    pub layer: &'static str,
    /// They gave a state.
    pub opened: bool,
}

/// Makes a store of the input, and runs all that reads a store on it.
pub fn decode(u: &mut Unstructured) -> Result<Fate> {
    let layer = u.int_in_range(0..=7)?;
    // Set aside first, or the store would use the input up.
    let afterwards = &mut Unstructured::new(u.bytes(u.len() / 4)?);
    let harm = &mut Unstructured::new(u.bytes(u.len() / 8)?);
    let disk = SimDisk::new(0);
    let mut engine = open(&disk, small_files(), Settings::default()).unwrap();
    if layer > 0 {
        work(u, &mut engine)?;
    }
    let snapshot = engine.state().snapshot();
    let is_closed = harm.arbitrary()?;
    if is_closed {
        engine.close();
    }

    let (layer, opened) = match layer {
        0 => ("raw files", examine(afterwards, &raw_files(u, disk.files())?)?),
        1..=3 => {
            let files = damaged(harm, disk.files())?;
            // Only the manifest says where a log ended.
            if is_closed && files.get("manifest") == disk.files().get("manifest") {
                assert_no_silent_loss(&files, &snapshot.into());
            }
            ("damaged files", examine(afterwards, &files)?)
        }
        4..=6 => ("forged records", examine(afterwards, &forged(harm, Records::of(&disk).0)?)?),
        _ => {
            let bytes = bincode::serde::encode_to_vec(snapshot, standard()).unwrap();
            // Few changes leave it a snapshot at all, so each is tried on its own.
            let mut opened = false;
            for _ in 0..8 {
                let mut forged = bytes.clone();
                mutate(harm, &mut forged)?;
                opened = resume(&mut again(afterwards), &forged)?;
            }
            ("forged snapshot", opened)
        }
    };
    Ok(Fate { layer, opened })
}

/// Submits commands, and draws the views, until the input runs out.
fn work(u: &mut Unstructured, engine: &mut Engine) -> Result<()> {
    let (mut now, labels) = (Timestamp::default(), Labels::default());
    engine.state().sessions().for_each(|it| drop(it.view(&labels)));
    while !u.is_empty() {
        now = later(u, now)?;
        let request = plausible_request(u, engine.state(), now)?;
        let result = engine.submit(now, &[request]);
        assert!(matches!(result, Ok(_) | Err(Error::Refused(_))), "{result:?}");
        for id in engine.commit().unwrap() {
            drop(engine.state().session(&id).map(|it| it.view(&labels)));
        }
        engine.tidy(now);
    }
    Ok(())
}

/// The rest of the input, without using it up.
fn again<'i>(u: &Unstructured<'i>) -> Unstructured<'i> {
    Unstructured::new(u.peek_bytes(u.len()).unwrap())
}

/// Any bytes, under the names that a store has.
fn raw_files(u: &mut Unstructured, empty_store: Files) -> Result<Files> {
    let mut files = Files::new();
    for (name, valid) in empty_store {
        let mut bytes = valid[..u.int_in_range(0..=valid.len())?].to_vec();
        bytes.extend(u.arbitrary::<&[u8]>()?);
        files.extend(u.ratio(7, 8)?.then_some((name, bytes)));
    }
    Ok(files)
}

fn damaged(u: &mut Unstructured, mut files: Files) -> Result<Files> {
    let names: Vec<_> = files.keys().cloned().collect();
    for _ in 0..u.int_in_range(1..=3)? {
        let (one, other) = (u.choose(&names)?, u.choose(&names)?);
        let Some(mut bytes) = files.remove(one) else { continue };
        match u.int_in_range(0..=7)? {
            0..=4 => mutate(u, &mut bytes)?,
            5 => continue,
            6 => bytes = files.get(other).cloned().unwrap_or_default(),
            _ => files.get_mut(other).into_iter().for_each(|it| std::mem::swap(it, &mut bytes)),
        }
        files.insert(one.clone(), bytes);
    }
    Ok(files)
}

/// A log that no release would write, with every checksum right.
fn forged(u: &mut Unstructured, mut records: Vec<Vec<u8>>) -> Result<Files> {
    for _ in 0..u.int_in_range(1..=6)? {
        let last = records.len().saturating_sub(1);
        let (one, other) = (u.int_in_range(0..=last)?, u.int_in_range(0..=last)?);
        match u.int_in_range(0..=15)? {
            kind if kind == 15 || records.is_empty() => records.insert(one, u.arbitrary()?),
            0..=4 => mutate(u, &mut records[one])?,
            5..=7 => drop(records.remove(one)),
            8..=10 => records.swap(one, other),
            11..=12 => records.insert(other, records[one].clone()),
            _ => rename_session(u, &mut records[one])?,
        }
    }
    let disk = SimDisk::new(0);
    let mut log =
        FileLog::open(Arc::new(disk.clone()), small_files(), &mut Replay::default()).unwrap();
    // The engine never appends an empty record.
    for record in records.iter().filter(|record| !record.is_empty()) {
        log.append(record, Timestamp::default()).unwrap();
        log.sync().unwrap();
    }
    Ok(disk.files())
}

/// Gives events to the wrong session, and so makes orphans and cycles of workers.
fn rename_session(u: &mut Unstructured, record: &mut [u8]) -> Result<()> {
    for at in 1..record.len() {
        if record[at - 1] == b's' && record[at].is_ascii_digit() {
            record[at] = u.int_in_range(b'0'..=b'3')?;
        }
    }
    Ok(())
}

/// Whatever opening or salvage gives without complaint is the whole state.
fn assert_no_silent_loss(files: &Files, whole: &State) {
    let (disk, saved) = (Arc::new(SimDisk::with_files(files.clone())), Arc::new(SimDisk::new(0)));
    if let Ok(read) = FileLog::read::<Replay>(disk.clone()) {
        assert_eq!(read.state, *whole, "opening is silent about a loss");
    }
    if salvage(disk, saved.clone(), Timestamp::default(), &mut drop).unwrap().losses.is_empty() {
        let read = FileLog::read::<Replay>(saved).unwrap();
        assert_eq!(read.state, *whole, "salvage is silent about a loss");
    }
}

/// Says whether the store opens.
fn examine(u: &mut Unstructured, files: &Files) -> Result<bool> {
    let fresh = || Arc::new(SimDisk::with_files(files.clone()));
    let empty = || Arc::new(SimDisk::new(0));
    let (disk, copy, saved) = (fresh(), empty(), empty());

    let read = FileLog::read::<Replay>(disk.clone());
    let verified = verify(disk.clone(), &mut drop);
    assert!(verified.is_err() || read.is_ok(), "it verifies, but cannot be read: {read:?}");
    if let (Ok(()), Ok(read)) = (backup(disk.clone(), copy.clone(), &mut drop), &read) {
        assert_eq!(FileLog::read::<Replay>(copy).unwrap().state, read.state, "the backup differs");
    }
    if salvage(disk.clone(), saved.clone(), Timestamp::default(), &mut drop).is_ok() {
        verify(saved.clone(), &mut drop).unwrap();
        work(&mut again(u), &mut engine(saved).unwrap())?;
    }
    assert!(disk.files() == *files, "reading changed the store");

    let compacted = fresh();
    if compact(compacted.clone(), small_files(), Timestamp::default(), &mut drop).is_ok() {
        verify(compacted, &mut drop).unwrap();
    }

    match engine(disk.clone()) {
        Ok(mut opened) => {
            work(u, &mut opened)?;
            let live = opened.state().clone();
            drop(opened);
            assert_eq!(*engine(disk).unwrap().state(), live, "new commands are lost");
            Ok(true)
        }
        Err(error) => {
            assert!(disk.files() == *files, "a refused open changed the store: {error}");
            Ok(false)
        }
    }
}

/// Unlike the simulation's, this passes over a damaged snapshot, as a host does.
fn engine(disk: Arc<SimDisk>) -> Result<Engine, Error> {
    let mut replay = Replay::default();
    let log = FileLog::open(disk, small_files(), &mut replay)?;
    Ok(Engine::new(log, replay, Settings::default()))
}

/// Says whether the bytes are a snapshot's body.
fn resume(u: &mut Unstructured, bytes: &[u8]) -> Result<bool> {
    let encoding = standard().with_limit::<{ 1 << 24 }>();
    let Ok((snapshot, _)) = bincode::serde::decode_from_slice(bytes, encoding) else {
        return Ok(false);
    };
    let mut replay = Replay::default();
    replay.start_from(0, snapshot);
    work(u, &mut no_log::engine(replay))?;
    Ok(true)
}
