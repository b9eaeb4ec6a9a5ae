//! Small changes to valid bytes, which get further in than random ones.

use arbitrary::{Result, Unstructured};

pub(crate) fn mutate(u: &mut Unstructured, bytes: &mut Vec<u8>) -> Result<()> {
    let Some(last) = bytes.len().checked_sub(1) else { return Ok(()) };
    let at = u.int_in_range(0..=last)?;
    let end = bytes.len().min(at + u.int_in_range(1..=128)?);
    match u.int_in_range(0..=7)? {
        0..=1 => bytes[at] ^= 1 << u.int_in_range(0..=7)?,
        2..=3 => bytes[at] = u.arbitrary()?,
        4 => bytes[at..end].fill(0),
        5 => bytes.truncate(at),
        // In bincode, this is the largest number where a small one was.
        6 => drop(bytes.splice(at..=at, [253].into_iter().chain([255; 8]))),
        _ => drop(bytes.splice(at..end, u.arbitrary::<Vec<u8>>()?)),
    }
    Ok(())
}
