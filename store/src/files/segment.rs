//! The segment that is being written. It notices if its file is no longer the store's.

use std::io::{self, ErrorKind};

use super::header::SegmentHeader;
use super::store_folder::{StoreFolder, displaced};
use crate::DiskFile;

/// How much of what it last wrote it reads back. That covers a small record with its checksums.
const WITNESS_BYTES: usize = 256;

pub(super) struct Segment {
    pub header: SegmentHeader,
    name: String,
    file: Box<dyn DiskFile>,
    /// Where the batch will go.
    pub end: u64,
    /// The last bytes before `end`.
    witness: Vec<u8>,
}

impl Segment {
    /// `written` is all that the file has so far.
    pub fn new(header: SegmentHeader, file: Box<dyn DiskFile>, written: &[u8]) -> Self {
        let (name, witness) = (header.name(), last_bytes(written).into());
        Self { header, name, file, end: written.len() as u64, witness }
    }

    /// Fails if another copy has been written over the file, which keeps its name and its inode.
    pub fn require_own_contents(&mut self) -> io::Result<()> {
        let (found, length) = (&mut [0; WITNESS_BYTES], self.witness.len());
        match self.file.read_at(self.end - length as u64, &mut found[..length]) {
            Ok(()) if found[..length] == self.witness => Ok(()),
            Err(error) if error.kind() != ErrorKind::UnexpectedEof => Err(error),
            _ => Err(displaced()),
        }
    }

    /// Fails if the next host would not find this file.
    pub fn require_own_name(&self, folder: &StoreFolder) -> io::Result<()> {
        if self.file.is_named(&self.name)? { folder.require_lock() } else { Err(displaced()) }
    }

    pub fn write_durably(&mut self, batch: &[u8]) -> io::Result<()> {
        self.file.write_at(self.end, batch)?;
        self.file.sync()
    }

    pub fn note_written(&mut self, batch: &[u8]) {
        self.end += batch.len() as u64;
        self.witness.clear();
        self.witness.extend(last_bytes(batch));
    }
}

fn last_bytes(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.len().saturating_sub(WITNESS_BYTES)..]
}
