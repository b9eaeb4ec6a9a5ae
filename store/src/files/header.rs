//! The manifest and a segment's header. Both are one sealed block:
//!
//! ```text
//! magic [8] | version u16 | count u16 | count numbers, each u64 | CRC-32 of all that, u32
//! ```

use crate::fields::Fields;
use crate::{FORMAT_VERSION, Position, Unreadable};

/// Says which segments make up the log, so that a missing one is noticed even if it is the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Manifest {
    /// Random, and in every checksum: another store's bytes never validate.
    pub salt: u64,
    pub first: u64,
    pub last: u64,
}

impl Manifest {
    pub const NAME: &str = "manifest";
    const MAGIC: &[u8; 8] = b"lastword";

    pub fn encode(&self) -> Vec<u8> {
        seal(Self::MAGIC, &[self.salt, self.first, self.last])
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Unreadable> {
        let [salt, first, last] = unseal(Self::MAGIC, bytes)?;
        if first > last {
            return Err(Unreadable::Malformed("it lists no segment".into()));
        }
        Ok(Self { salt, first, last })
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
}

impl SegmentHeader {
    pub const BYTES: u64 = 48;
    const MAGIC: &[u8; 8] = b"lw-segmt";

    pub fn encode(&self) -> Vec<u8> {
        seal(Self::MAGIC, &[self.salt, self.number, self.first, self.size])
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Unreadable> {
        let [salt, number, first, size] = unseal(Self::MAGIC, bytes)?;
        Ok(Self { salt, number, first, size })
    }

    pub fn name(&self) -> String {
        segment_name(self.number)
    }
}

pub(super) fn segment_name(number: u64) -> String {
    format!("{number:010}.log")
}

pub(super) fn segment_number(name: &str) -> Option<u64> {
    name.strip_suffix(".log")?.parse().ok().filter(|&number| segment_name(number) == name)
}

fn seal(magic: &[u8; 8], numbers: &[u64]) -> Vec<u8> {
    let mut block = magic.to_vec();
    block.extend(FORMAT_VERSION.to_le_bytes());
    block.extend((numbers.len() as u16).to_le_bytes());
    block.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
    block.extend(crc32fast::hash(&block).to_le_bytes());
    block
}

/// The checksum comes before the version, so that a flipped bit is not taken for a newer release.
fn unseal<const N: usize>(magic: &[u8; 8], bytes: &[u8]) -> Result<[u64; N], Unreadable> {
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
    Ok(numbers)
}
