//! The peers that are logs. Each overwrites zeroed space, which syncs faster than a growing file.

use std::fs::File;
use std::io::{Seek, Write};

use anyhow::Result;
use lastword_benches::scratch_folder;
use okaywal::{Configuration, LogVoid, WriteAheadLog};
use parking_lot::Mutex;
use raft_engine::{Config, LogBatch, ReadableSize};
use tempfile::TempDir;

use crate::race::Store;
use crate::records::{Records, Row};

/// A write and a sync, and nothing else: what the disk allows one submitter.
pub struct RawSync<'r> {
    records: &'r Records,
    file: Mutex<(File, usize)>,
    _folder: TempDir,
}

impl<'r> RawSync<'r> {
    const BYTES: usize = 4 << 20;

    pub fn open(records: &'r Records) -> Result<Self> {
        let folder = scratch_folder()?;
        let mut file = File::create(folder.path().join("log"))?;
        // A page at a time: after larger writes Linux caches, and later rewrites, larger pieces.
        (0..Self::BYTES / 4096).try_for_each(|_| file.write_all(&[0; 4096]))?;
        file.sync_all()?;
        file.rewind()?;
        Ok(Self { records, file: Mutex::new((file, 0)), _folder: folder })
    }
}

impl<'r> Store for RawSync<'r> {
    type Item = Row<'r>;
    type Ticket = ();

    fn prepare(&self, chat: u64, step: u64) -> Result<Row<'r>> {
        Ok(self.records.row(chat, step))
    }

    fn submit(&self, row: Row) -> Result<()> {
        let (file, used) = &mut *self.file.lock();
        *used += row.bytes.len();
        if *used > Self::BYTES {
            file.rewind()?;
            *used = row.bytes.len();
        }
        file.write_all(row.bytes)?;
        Ok(file.sync_data()?)
    }
}

/// Its checkpoints store nothing, and let it use its files again.
pub struct Okaywal<'r> {
    records: &'r Records,
    log: WriteAheadLog,
    _folder: TempDir,
}

impl<'r> Okaywal<'r> {
    pub fn open(records: &'r Records) -> Result<Self> {
        let folder = scratch_folder()?;
        let configuration = Configuration::default_for(&folder)
            .preallocate_bytes(4 << 20)
            .checkpoint_after_bytes(3 << 20)
            .buffer_bytes(64 << 10);
        Ok(Self { records, log: configuration.open(LogVoid)?, _folder: folder })
    }
}

impl<'r> Store for Okaywal<'r> {
    type Item = Row<'r>;
    type Ticket = ();

    fn prepare(&self, chat: u64, step: u64) -> Result<Row<'r>> {
        Ok(self.records.row(chat, step))
    }

    fn submit(&self, row: Row) -> Result<()> {
        let mut entry = self.log.begin_entry()?;
        entry.write_chunk(row.bytes)?;
        Ok(entry.commit().map(drop)?)
    }
}

/// Each chat is a region with one key, so that its index stays small.
pub struct RaftEngine<'r> {
    records: &'r Records,
    engine: raft_engine::Engine,
    _folder: TempDir,
}

impl<'r> RaftEngine<'r> {
    pub fn open(records: &'r Records) -> Result<Self> {
        let folder = scratch_folder()?;
        let config = Config {
            dir: folder.path().display().to_string(),
            target_file_size: ReadableSize::mb(32),
            prefill_for_recycle: true,
            prefill_limit: Some(ReadableSize::mb(192)),
            ..Config::default()
        };
        Ok(Self { records, engine: raft_engine::Engine::open(config)?, _folder: folder })
    }
}

impl Store for RaftEngine<'_> {
    type Item = LogBatch;
    type Ticket = ();

    fn prepare(&self, chat: u64, step: u64) -> Result<LogBatch> {
        let mut batch = LogBatch::with_capacity(1);
        batch.put(chat, b"last".into(), self.records.row(chat, step).bytes.into())?;
        Ok(batch)
    }

    fn submit(&self, mut batch: LogBatch) -> Result<()> {
        Ok(self.engine.write(&mut batch, true).map(drop)?)
    }
}
