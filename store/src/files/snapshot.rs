//! Snapshots: the state at one position, so that opening need not replay what came before.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use bincode::config::standard;
use lastword_core::{Snapshot, Timestamp};
use parking_lot::Mutex;

use super::header::{Manifest, SnapshotHeader, snapshot_name, snapshot_position};
use super::retention::Retention;
use super::store_folder::StoreFolder;
use crate::{DiskFile, Error, Position};

const WRITE_BYTES: usize = 256 << 10;

/// The last record that a snapshot includes, and the segment in which the log goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub segment: u64,
    pub position: Position,
}

/// A snapshot that is on the disk.
#[derive(Clone, Copy, Debug)]
pub(super) struct Taken {
    pub place: Place,
    pub bytes: u64,
}

/// When the next snapshot is due, and the thread that writes it.
pub(super) struct Snapshots {
    latest: Option<Taken>,
    /// Of log, since the latest attempt.
    pub bytes_since: u64,
    writing: Option<JoinHandle<Option<Taken>>>,
}

impl Snapshots {
    pub fn new(latest: Option<Taken>, bytes_since: u64) -> Self {
        Self { latest, bytes_since, writing: None }
    }

    pub fn is_busy(&mut self) -> bool {
        if self.writing.as_ref().is_some_and(JoinHandle::is_finished) {
            self.finish();
        }
        self.writing.is_some()
    }

    pub fn is_due(&self, at_least: u64) -> bool {
        self.bytes_since >= at_least.max(self.latest.map_or(0, |latest| latest.bytes))
    }

    /// A snapshot that fails is tried again when the next is due.
    pub fn begin(&mut self, job: Job, background: bool) {
        self.bytes_since = 0;
        let fallback = self.latest;
        let run = move || {
            let taken = job.write().ok()?;
            let _ = job.drop_superseded(fallback);
            Some(taken)
        };
        match background {
            true => {
                self.writing =
                    thread::Builder::new().name("lastword-snapshot".into()).spawn(run).ok()
            }
            false => self.latest = run().or(fallback),
        }
    }

    /// Takes a snapshot now, and says what went wrong.
    pub fn take(&mut self, job: &Job) -> Result<(), Error> {
        self.finish();
        let fallback = self.latest.replace(job.write()?);
        self.bytes_since = 0;
        job.drop_superseded(fallback)
    }

    fn finish(&mut self) {
        self.latest = self.writing.take().and_then(|it| it.join().ok()?).or(self.latest);
    }
}

impl Drop for Snapshots {
    /// The thread must not outlive the lock.
    fn drop(&mut self) {
        self.finish();
    }
}

pub(super) struct Job {
    pub folder: StoreFolder,
    pub manifest: Arc<Mutex<Manifest>>,
    pub retention: Retention,
    pub now: Timestamp,
    pub place: Place,
    pub snapshot: Snapshot,
}

impl Job {
    fn write(&self) -> Result<Taken, Error> {
        let (Place { segment, position }, salt) = (self.place, self.manifest.lock().salt);
        let (name, mut length) = (snapshot_name(position), 0);
        self.folder.stage_with(&name, |file| {
            let body = Body { file, length: 0, checksum: crc32fast::Hasher::new() };
            let mut out = BufWriter::with_capacity(WRITE_BYTES, body);
            let encoded =
                bincode::serde::encode_into_std_write(&self.snapshot, &mut out, standard());
            encoded.map_err(|error| match error {
                bincode::error::EncodeError::Io { inner, .. } => inner,
                other => io::Error::other(other),
            })?;
            let body = out.into_inner()?;
            length = body.length;
            let checksum = body.checksum.finalize().into();
            body.file
                .write_at(0, &SnapshotHeader { salt, segment, position, length, checksum }.encode())
        })?;
        self.folder.publish(&name)?;
        Ok(Taken { place: self.place, bytes: length })
    }

    /// Keeps this snapshot and one fallback, with every segment that the fallback needs. Without a
    /// fallback, that is all of them.
    fn drop_superseded(&self, fallback: Option<Taken>) -> Result<(), Error> {
        let Some(Taken { place: fallback, .. }) = fallback else { return Ok(()) };
        let kept = [fallback.position, self.place.position];
        // These two may become the only copies, so both are read back.
        let manifest = *self.manifest.lock();
        for position in kept {
            load(&self.folder, &manifest, position)?;
        }
        self.folder.remove_all(|name| {
            let abandoned = name.strip_suffix(".tmp").and_then(snapshot_position).is_some();
            abandoned || snapshot_position(name).is_some_and(|it| !kept.contains(&it))
        })?;
        self.retention.apply(&self.folder, &self.manifest, fallback.segment, self.now)
    }
}

/// The part of the file after its header.
struct Body<'f> {
    file: &'f mut dyn DiskFile,
    length: u64,
    checksum: crc32fast::Hasher,
}

impl Write for Body<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write_at(SnapshotHeader::BYTES + self.length, bytes)?;
        self.length += bytes.len() as u64;
        self.checksum.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Reads a snapshot from which this manifest's log can be continued.
pub(super) fn load(
    folder: &StoreFolder,
    manifest: &Manifest,
    position: Position,
) -> Result<(Taken, Snapshot), Error> {
    let (header, snapshot) = decode(folder, position, &read(folder, position)?)?;
    if header.salt != manifest.salt || !(manifest.first..=manifest.last).contains(&header.segment) {
        return Err(folder.damaged(&snapshot_name(position), 0, "it does not belong to this log"));
    }
    let place = Place { segment: header.segment, position };
    Ok((Taken { place, bytes: header.length }, snapshot))
}

pub(super) fn read(folder: &StoreFolder, position: Position) -> Result<Vec<u8>, Error> {
    let name = snapshot_name(position);
    folder.read(&name, u64::MAX)?.ok_or_else(|| folder.damaged(&name, 0, "the file is missing"))
}

pub(super) fn decode(
    folder: &StoreFolder,
    position: Position,
    bytes: &[u8],
) -> Result<(SnapshotHeader, Snapshot), Error> {
    let name = snapshot_name(position);
    let header = SnapshotHeader::decode(bytes).map_err(|why| folder.unreadable(&name, 0, why))?;
    let body = bytes.get(SnapshotHeader::BYTES as usize..).unwrap_or_default();
    let damaged = |problem: &str| folder.damaged(&name, SnapshotHeader::BYTES, problem);
    let found = (position, body.len() as u64, crc32fast::hash(body).into());
    if (header.position, header.length, header.checksum) != found {
        return Err(damaged("its contents do not match its header"));
    }
    // Borrowing allocates nothing on a length's say-so, so no limit is needed, and no state that
    // could be written is too large to read.
    match bincode::serde::borrow_decode_from_slice(body, standard()) {
        Ok((snapshot, used)) if used == body.len() => Ok((header, snapshot)),
        _ => Err(damaged("it does not decode")),
    }
}
