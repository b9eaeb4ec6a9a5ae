//! A frame holds one record:
//!
//! ```text
//! length u32 | position u64 | place in its batch u32 | record's CRC u32 | header's CRC u32 | record
//! ```
//!
//! The header's CRC also covers the store's salt, the segment's number and the frame's offset, so
//! stale, misplaced and zeroed bytes never validate. It is separate from the record's, so that a
//! search for frames beyond a hole can try every offset cheaply.

use super::header::SegmentHeader;
use crate::Position;
use crate::fields::Fields;

pub(super) const HEADER_BYTES: usize = 24;
const CHECKED_BYTES: usize = HEADER_BYTES - 4;

pub(super) struct Frame<'a> {
    pub position: Position,
    /// Every record before this position was durable when the frame was written.
    pub batch_start: Position,
    pub record: &'a [u8],
}

pub(super) fn length_for(record: &[u8]) -> u64 {
    (HEADER_BYTES + record.len()) as u64
}

impl<'a> Frame<'a> {
    pub fn write(&self, segment: &SegmentHeader, offset: u64, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend((self.record.len() as u32).to_le_bytes());
        out.extend(self.position.to_le_bytes());
        out.extend(((self.position - self.batch_start) as u32).to_le_bytes());
        out.extend(crc32fast::hash(self.record).to_le_bytes());
        out.extend(header_checksum(segment, offset, &out[start..]).to_le_bytes());
        out.extend(self.record);
    }

    /// The frame at this offset of the segment's bytes, if a valid one is there.
    pub fn read(segment: &SegmentHeader, bytes: &'a [u8], offset: usize) -> Option<Self> {
        Self::read_first(segment, bytes.get(offset..)?, offset)
    }

    /// As [`Frame::read`], given only the bytes from that offset on.
    pub fn read_first(segment: &SegmentHeader, header: &'a [u8], offset: usize) -> Option<Self> {
        let mut fields = Fields(header);
        let (length, position, place) = (fields.u32()?, fields.u64()?, fields.u32()?);
        let (record_checksum, checksum) = (fields.u32()?, fields.u32()?);
        // This also rules out zeros, whatever their checksum happens to be.
        let batch_start = position.checked_sub(place.into()).filter(|&start| start > 0)?;
        let record = fields.bytes(length.try_into().ok()?)?;
        let valid = checksum == header_checksum(segment, offset as u64, &header[..CHECKED_BYTES])
            && record_checksum == crc32fast::hash(record);
        valid.then_some(Self { position, batch_start, record })
    }

    pub fn length(&self) -> usize {
        HEADER_BYTES + self.record.len()
    }
}

fn header_checksum(segment: &SegmentHeader, offset: u64, header: &[u8]) -> u32 {
    let mut bound = [0; 24 + CHECKED_BYTES];
    bound[..8].copy_from_slice(&segment.salt.to_le_bytes());
    bound[8..16].copy_from_slice(&segment.number.to_le_bytes());
    bound[16..24].copy_from_slice(&offset.to_le_bytes());
    bound[24..].copy_from_slice(header);
    crc32fast::hash(&bound)
}
