//! The manifest, and the headers of segments and snapshots. Each is one sealed block:
//!
//! ```text
//! magic [8] | version u16 | count u16 | count numbers, each u64 | CRC-32 of all that, u32
//! ```

use std::io::ErrorKind;

use lastword_core::Timestamp;

use super::store_folder::StoreFolder;
use crate::fields::Fields;
use crate::{Error, FIRST_VERSION, FORMAT_VERSION, Position, Unreadable};

/// Says which segments make up the log, so that a missing one is noticed even if it is the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Manifest {
    /// Random, and in every checksum: another store's bytes never validate.
    pub salt: u64,
    pub first: u64,
    pub last: u64,
    /// The last record when the store was last closed or copied. The log cannot end before it.
    pub closed_at: Position,
}

impl Manifest {
    pub const NAME: &str = "manifest";
    const MAGIC: &[u8; 8] = b"lastword";

    pub fn of_only(segment: &SegmentHeader) -> Self {
        Self { salt: segment.salt, first: segment.number, last: segment.number, closed_at: 0 }
    }

    pub fn encode(&self) -> Vec<u8> {
        seal(Self::MAGIC, FIRST_VERSION, &[self.salt, self.first, self.last, self.closed_at])
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Unreadable> {
        let (_, [salt, first, last, closed_at]) = unseal(Self::MAGIC, bytes)?;
        if first == 0 || first > last || last == u64::MAX {
            return Err(Unreadable::Malformed("it lists no segment".into()));
        }
        Ok(Self { salt, first, last, closed_at })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SegmentHeader {
    pub salt: u64,
    pub number: u64,
    /// The position of its first record.
    pub first: Position,
    /// The file's length, which never changes.
    pub size: u64,
    /// Every record of an earlier segment is older than this.
    pub begun_at: Timestamp,
}

impl SegmentHeader {
    pub const BYTES: u64 = 56;
    const MAGIC: &[u8; 8] = b"lw-segmt";

    pub fn encode(&self) -> Vec<u8> {
        let Self { salt, number, first, size, begun_at } = *self;
        seal(Self::MAGIC, FIRST_VERSION, &[salt, number, first, size, begun_at.get()])
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Unreadable> {
        let (_, [salt, number, first, size, begun_at]) = unseal(Self::MAGIC, bytes)?;
        Ok(Self { salt, number, first, size, begun_at: begun_at.into() })
    }

    /// Reads it without the rest of its segment, and checks it as [`SegmentHeader::of_file`] does.
    pub fn read(folder: &StoreFolder, salt: u64, number: u64) -> Result<Self, Error> {
        let name = segment_name(number);
        match folder.disk.read_start(&name, Self::BYTES) {
            Ok((start, length)) => Self::of_file(folder, salt, number, &start, length),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Err(folder.missing(&name)),
            Err(cause) => Err(folder.io("read", &name, cause)),
        }
    }

    /// The header of a file with this start and length, if that is this store's whole segment.
    pub fn of_file(
        folder: &StoreFolder,
        salt: u64,
        number: u64,
        start: &[u8],
        length: u64,
    ) -> Result<Self, Error> {
        let name = segment_name(number);
        let header = Self::decode(start).map_err(|why| folder.unreadable(&name, 0, why))?;
        if !header.is_of(salt, number) {
            let problem = "it belongs to another store, or has been renamed";
            return Err(folder.damaged(&name, 0, problem));
        }
        if length != header.size {
            let problem = format!("the file should have {} bytes, not {length}", header.size);
            return Err(folder.damaged(&name, length.min(header.size), problem));
        }
        Ok(header)
    }

    pub fn is_of(&self, salt: u64, number: u64) -> bool {
        (self.salt, self.number) == (salt, number) && self.first > 0
    }

    pub fn name(&self) -> String {
        segment_name(self.number)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SnapshotHeader {
    /// That of the release which wrote it, since it may include any event that the release knew.
    pub version: u16,
    pub salt: u64,
    /// The segment that was being written.
    pub segment: u64,
    /// The last record that it includes.
    pub position: Position,
    /// Of the body.
    pub length: u64,
    pub checksum: u64,
}

impl SnapshotHeader {
    pub const BYTES: u64 = 56;
    const MAGIC: &[u8; 8] = b"lw-state";

    pub fn encode(&self) -> Vec<u8> {
        let Self { version, salt, segment, position, length, checksum } = *self;
        seal(Self::MAGIC, version, &[salt, segment, position, length, checksum])
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Unreadable> {
        let (version, [salt, segment, position, length, checksum]) = unseal(Self::MAGIC, bytes)?;
        Ok(Self { version, salt, segment, position, length, checksum })
    }

    /// Whether this manifest's log can be continued from it.
    pub fn belongs_to(&self, manifest: &Manifest) -> bool {
        self.salt == manifest.salt && (manifest.first..=manifest.last).contains(&self.segment)
    }
}

pub(super) fn snapshot_name(position: Position) -> String {
    format!("{position:020}.snapshot")
}

pub(super) fn snapshot_position(name: &str) -> Option<Position> {
    name.strip_suffix(".snapshot")?.parse().ok().filter(|&position| snapshot_name(position) == name)
}

pub(super) fn segment_name(number: u64) -> String {
    format!("{number:010}.log")
}

pub(super) fn segment_number(name: &str) -> Option<u64> {
    name.strip_suffix(".log")?.parse().ok().filter(|&number| segment_name(number) == name)
}

pub(super) fn seal(magic: &[u8; 8], version: u16, numbers: &[u64]) -> Vec<u8> {
    let mut block = magic.to_vec();
    block.extend(version.to_le_bytes());
    block.extend((numbers.len() as u16).to_le_bytes());
    block.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
    block.extend(crc32fast::hash(&block).to_le_bytes());
    block
}

/// The checksum comes before the version, so that a flipped bit is not taken for a newer release.
fn unseal<const N: usize>(magic: &[u8; 8], bytes: &[u8]) -> Result<(u16, [u64; N]), Unreadable> {
    let sealed = || {
        let mut fields = Fields(bytes);
        fields.bytes(magic.len()).filter(|found| found == magic)?;
        let (version, count) = (fields.u16()?, usize::from(fields.u16()?));
        let numbers = Fields(fields.bytes(8 * count)?);
        let checksum = crc32fast::hash(&bytes[..bytes.len() - fields.0.len()]);
        (fields.u32()? == checksum).then_some((version, numbers))
    };
    let malformed = || Unreadable::Malformed("its header is not valid".into());
    let (version, mut fields) = sealed().ok_or_else(malformed)?;
    if version > FORMAT_VERSION {
        return Err(Unreadable::NeedsNewer(version));
    }
    let mut numbers = [0; N];
    for number in &mut numbers {
        *number = fields.u64().ok_or_else(malformed)?;
    }
    Ok((version, numbers))
}
