//! The next segment, zeroed ahead of time. A sync into written space is faster than one that grows
//! the file, and a full disk shows here, before a command has changed anything.

use std::io;
use std::thread::{self, JoinHandle};

use super::header::SegmentHeader;
use super::store_folder::StoreFolder;
use crate::{DiskFile, Error};

const NAME: &str = "spare.tmp";
static ZEROS: [u8; 64 << 10] = [0; 64 << 10];

#[derive(Default)]
pub(super) struct Spare {
    zeroing: Option<JoinHandle<Option<Zeroed>>>,
}

struct Zeroed {
    file: Box<dyn DiskFile>,
    size: u64,
}

impl Spare {
    /// Begins to zero a file on another thread. If that fails, `install` tries again, and says why.
    pub fn prepare(&mut self, folder: &StoreFolder, size: u64) {
        if self.zeroing.is_none() {
            let folder = folder.clone();
            let zero = move || {
                let zeroed = Zeroed::create(&folder).and_then(|empty| empty.fill(size, &[]));
                zeroed.map_err(|cause| folder.abandon(NAME, cause)).ok()
            };
            self.zeroing = thread::Builder::new().name("lastword-spare".into()).spawn(zero).ok();
        }
    }

    /// Makes the segment with this header, durable under its name.
    pub fn install(
        &mut self,
        folder: &StoreFolder,
        header: &SegmentHeader,
    ) -> Result<Box<dyn DiskFile>, Error> {
        let prepared = self.zeroing.take().and_then(|zeroing| zeroing.join().ok()?);
        let zeroed = prepared.map_or_else(|| Zeroed::create(folder), Ok);
        let filled = zeroed.and_then(|zeroed| zeroed.fill(header.size, &header.encode()));
        let Zeroed { file, .. } = filled.map_err(|cause| folder.abandon(NAME, cause))?;
        folder.rename(NAME, &header.name())?;
        Ok(file)
    }
}

/// Room on the disk that a compaction can take back when there is no other.
pub(super) const BALLAST: &str = "ballast";

/// Makes the ballast if it is missing. Without it, only compacting a full disk is harder.
pub(super) fn keep_ballast(folder: &StoreFolder, bytes: u64) {
    if folder.disk.read_start(BALLAST, 0).is_ok_and(|(_, length)| length >= bytes) {
        return;
    }
    let filled =
        folder.create(BALLAST).and_then(|mut file| file.write_at(0, &vec![0; bytes as usize]));
    let _ = filled.map_err(|cause| folder.abandon(BALLAST, cause));
}

impl Drop for Spare {
    /// The thread must not outlive the lock.
    fn drop(&mut self) {
        if let Some(zeroing) = self.zeroing.take() {
            let _ = zeroing.join();
        }
    }
}

impl Zeroed {
    fn create(folder: &StoreFolder) -> io::Result<Self> {
        Ok(Self { file: folder.create(NAME)?, size: 0 })
    }

    /// Makes it durable at this size, with these bytes at its start.
    fn fill(mut self, size: u64, start: &[u8]) -> io::Result<Self> {
        while self.size < size {
            let step = (size - self.size).min(ZEROS.len() as u64);
            self.file.write_at(self.size, &ZEROS[..step as usize])?;
            self.size += step;
        }
        self.file.write_at(0, start)?;
        self.file.sync()?;
        Ok(self)
    }
}
