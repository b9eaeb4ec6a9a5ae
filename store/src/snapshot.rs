//! A snapshot's bytes, wherever they are kept.

use std::io::{self, Write};

use bincode::config::standard;
use bincode::error::EncodeError;
use lastword_core::Snapshot;

/// Writes the snapshot.
pub fn encode(snapshot: &Snapshot, out: &mut impl Write) -> io::Result<()> {
    match bincode::serde::encode_into_std_write(snapshot, out, standard()) {
        Ok(_) => Ok(()),
        Err(EncodeError::Io { inner, .. }) => Err(inner),
        Err(other) => Err(io::Error::other(other)),
    }
}

/// Reads a snapshot that takes exactly these bytes.
pub fn decode(bytes: &[u8]) -> Option<Snapshot> {
    // Borrowing allocates nothing on a length's say-so, so no limit is needed, and no state that
    // could be written is too large to read.
    let (snapshot, used) = bincode::serde::borrow_decode_from_slice(bytes, standard()).ok()?;
    (used == bytes.len()).then_some(snapshot)
}
