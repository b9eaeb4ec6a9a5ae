//! The log as a folder of pre-zeroed segment files. `docs/format.md` gives the layout.

mod frame;
mod header;
mod recover;
mod scan;
mod spare;
mod store_folder;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use crate::{Disk, DiskFile, Error, Log, Position, Replayer};
use frame::Frame;
use header::{Manifest, SegmentHeader};
pub use recover::TornTail;
use spare::Spare;
use store_folder::{Lock, StoreFolder};

/// How a [`FileLog`] sizes and prepares its segments.
#[derive(Clone, Debug)]
pub struct FileOptions {
    /// The first segment's size. Each later one is twice the one before, so small stores stay small.
    pub first_segment_bytes: u64,
    /// Where the doubling ends. Only a record that needs more gets a larger segment.
    pub max_segment_bytes: u64,
    /// Whether the next segment is zeroed on a thread of its own.
    pub background: bool,
}

impl Default for FileOptions {
    fn default() -> Self {
        Self { first_segment_bytes: 64 << 10, max_segment_bytes: 4 << 20, background: true }
    }
}

/// The default [`Log`].
pub struct FileLog {
    folder: StoreFolder,
    options: FileOptions,
    manifest: Manifest,
    segment: Segment,
    /// Frames that are not yet written.
    batch: Vec<u8>,
    /// The position of the batch's first frame: all before it are durable.
    batch_start: Position,
    next: Position,
    ends_with_close: bool,
    torn_tail: Option<TornTail>,
    spare: Spare,
    /// Last, so that it is released after everything else has let go of the folder.
    _lock: Lock,
}

/// The segment that is being written.
struct Segment {
    header: SegmentHeader,
    file: Box<dyn DiskFile>,
    /// Where the batch will go.
    end: u64,
}

impl FileLog {
    /// Locks the folder, replays its log and repairs a torn tail. An empty folder gets a new log.
    /// Nothing is changed until every record has been read.
    pub fn open(
        disk: Arc<dyn Disk>,
        options: FileOptions,
        replayer: &mut dyn Replayer,
    ) -> Result<Self, Error> {
        let folder = StoreFolder::new(disk);
        let lock = folder.lock()?;
        let manifest = match scan::manifest(&folder)? {
            Some(manifest) => manifest,
            None => create(&folder, &options)?,
        };
        let tail = scan::log(&folder, &manifest, replayer, scan::Writer::Absent)?;
        let (next, ends_with_close) = (tail.next, tail.ends_with_close);
        let (segment, torn_tail) = recover::repair(&folder, tail)?;
        Ok(Self {
            spare: Spare::default(),
            folder,
            options,
            manifest,
            segment,
            batch: Vec::new(),
            batch_start: next,
            next,
            ends_with_close,
            torn_tail,
            _lock: lock,
        })
    }

    /// Replays a log without its lock, and changes nothing. A writer may be at work on it.
    pub fn read(disk: Arc<dyn Disk>, replayer: &mut dyn Replayer) -> Result<(), Error> {
        let folder = StoreFolder::new(disk);
        let manifest = scan::manifest(&folder)?.ok_or_else(|| folder.no_store())?;
        scan::log(&folder, &manifest, replayer, scan::Writer::MayBeLive).map(drop)
    }

    /// What opening cut from the end of the log.
    pub fn torn_tail(&self) -> Option<&TornTail> {
        self.torn_tail.as_ref()
    }

    fn room(&self) -> u64 {
        self.segment.header.size - self.segment.end - self.batch.len() as u64
    }

    fn next_segment_bytes(&self) -> u64 {
        self.segment.header.size.saturating_mul(2).min(self.options.max_segment_bytes)
    }

    /// Moves on to a segment with room for this many bytes. The manifest's rename commits that.
    fn roll(&mut self, needed: u64) -> Result<(), Error> {
        self.sync()?;
        let size = self.next_segment_bytes().max(SegmentHeader::BYTES + needed);
        let manifest = Manifest { last: self.manifest.last + 1, ..self.manifest };
        let header =
            SegmentHeader { salt: manifest.salt, number: manifest.last, first: self.next, size };
        let file = self.spare.install(&self.folder, &header)?;
        self.folder.stage(Manifest::NAME, &manifest.encode())?;
        self.folder.publish(Manifest::NAME).map_err(Error::outcome_unknown)?;
        self.manifest = manifest;
        self.segment = Segment { header, file, end: SegmentHeader::BYTES };
        Ok(())
    }
}

impl Log for FileLog {
    fn append(&mut self, record: &[u8]) -> Result<(), Error> {
        let needed = frame::length_for(record);
        if needed > self.room() {
            self.roll(needed)?;
        }
        let offset = self.segment.end + self.batch.len() as u64;
        let frame = Frame { position: self.next, batch_start: self.batch_start, record };
        frame.write(&self.segment.header, offset, &mut self.batch);
        self.next += 1;
        self.ends_with_close = record.is_empty();
        if self.options.background && self.room() < self.segment.header.size / 2 {
            self.spare.prepare(&self.folder, self.next_segment_bytes());
        }
        Ok(())
    }

    fn sync(&mut self) -> Result<(), Error> {
        if self.batch.is_empty() {
            return Ok(());
        }
        let Segment { header, file, end } = &mut self.segment;
        let written = file.write_at(*end, &self.batch).and_then(|()| file.sync());
        written
            .map_err(|cause| self.folder.io("write", &header.name(), cause).outcome_unknown())?;
        *end += self.batch.len() as u64;
        self.batch.clear();
        self.batch_start = self.next;
        Ok(())
    }

    /// An empty record in a batch of its own: damage to the batch before it cannot pass for a tear.
    fn close(&mut self) {
        if !self.ends_with_close {
            // Without the mark, the next open merely knows less.
            let _ = self.sync().and_then(|()| self.append(&[])).and_then(|()| self.sync());
        }
    }
}

fn create(folder: &StoreFolder, options: &FileOptions) -> Result<Manifest, Error> {
    let manifest = Manifest { salt: RandomState::new().hash_one(()), first: 1, last: 1 };
    let size = options.first_segment_bytes.max(SegmentHeader::BYTES);
    let header = SegmentHeader { salt: manifest.salt, number: 1, first: 1, size };
    Spare::default().install(folder, &header)?;
    folder.stage(Manifest::NAME, &manifest.encode())?;
    folder.publish(Manifest::NAME)?;
    Ok(manifest)
}
