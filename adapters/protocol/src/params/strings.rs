//! Looks at a JSON string that may be huge, or hold half of a surrogate pair, without keeping it.

use std::fmt;

use serde::de::{Deserializer, Visitor};

/// A surrogate is encoded as three bytes that are not UTF-8, and this is the first.
const SURROGATE_LEAD: u8 = 0xed;

/// Its length once decoded, or `None` if the JSON is no string.
pub fn length(json: &str) -> Option<usize> {
    look(json, <[u8]>::len)
}

/// Up to this many of its bytes, with U+FFFD for each lone surrogate.
pub fn lossy_start(json: &str, bytes: usize) -> Option<String> {
    look(json, |all| {
        let chunks = all[..all.len().min(bytes)].utf8_chunks();
        let mark = |invalid: &[u8]| if invalid == [SURROGATE_LEAD] { "\u{fffd}" } else { "" };
        chunks.flat_map(|chunk| [chunk.valid(), mark(chunk.invalid())]).collect()
    })
}

/// Asked for bytes, the parser lets lone surrogates through.
fn look<T>(json: &str, at: impl FnOnce(&[u8]) -> T) -> Option<T> {
    struct Bytes<F>(F);
    impl<T, F: FnOnce(&[u8]) -> T> Visitor<'_> for Bytes<F> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<T, E> {
            Ok(self.0(bytes))
        }
    }
    serde_json::Deserializer::from_str(json).deserialize_bytes(Bytes(at)).ok()
}
