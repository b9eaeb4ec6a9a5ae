//! A snapshot's bytes, wherever they are kept.

use std::io::{self, Write};

use bincode::config::standard;
use bincode::error::EncodeError;
use bincode::serde::borrow_decode_from_slice;
use lastword_core::Snapshot;
use serde::Deserialize;

/// Writes the snapshot.
pub fn encode(snapshot: &Snapshot, out: &mut impl Write) -> io::Result<()> {
    match bincode::serde::encode_into_std_write(snapshot, out, standard()) {
        Ok(_) => Ok(()),
        Err(EncodeError::Io { inner, .. }) => Err(inner),
        Err(other) => Err(io::Error::other(other)),
    }
}

/// Reads a snapshot of this format version that takes exactly these bytes.
pub fn decode(version: u16, bytes: &[u8]) -> Option<Snapshot> {
    // Borrowing allocates nothing on a length's say-so, so no limit is needed, and no state that
    // could be written is too large to read.
    let (snapshot, used) = match version {
        1 => borrow_decode_from_slice(bytes, standard()).map(|(FormatOne(old), used)| (old, used)),
        _ => borrow_decode_from_slice(bytes, standard()),
    }
    .ok()?;
    (used == bytes.len()).then_some(snapshot)
}

#[derive(Deserialize)]
struct FormatOne(#[serde(deserialize_with = "Snapshot::deserialize_format_1")] Snapshot);
