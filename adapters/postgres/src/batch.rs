//! One row of `batches`: records with consecutive positions, each after its length as a u32.

use lastword_store::Position;

#[derive(Debug)]
pub(crate) struct Batch {
    pub first: Position,
    count: u64,
    pub bytes: Vec<u8>,
}

impl Batch {
    pub fn starting_at(first: Position) -> Self {
        Self { first, count: 0, bytes: Vec::new() }
    }

    pub fn push(&mut self, record: &[u8]) {
        self.bytes.extend((record.len() as u32).to_le_bytes());
        self.bytes.extend(record);
        self.count += 1;
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn last(&self) -> Position {
        self.first + self.count - 1
    }

    /// Returns the records so far, and begins the batch that follows them.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::starting_at(self.last() + 1))
    }

    pub fn checksum(&self) -> i64 {
        checksum(self.first, &self.bytes)
    }
}

/// It covers the position too, so that bytes in the wrong row never validate.
pub(crate) fn checksum(position: Position, bytes: &[u8]) -> i64 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&position.to_le_bytes());
    hasher.update(bytes);
    hasher.finalize().into()
}

/// The records in a row's bytes, unless one is cut short.
pub(crate) fn records(mut bytes: &[u8]) -> Option<Vec<&[u8]>> {
    let mut records = Vec::new();
    while !bytes.is_empty() {
        let (length, rest) = bytes.split_first_chunk()?;
        let (record, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        records.push(record);
        bytes = rest;
    }
    Some(records)
}
