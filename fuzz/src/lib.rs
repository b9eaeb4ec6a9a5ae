//! The checks behind the fuzz targets. Tests drive them from a seed and fuzzers from their input.
//!
//! ```text
//! cargo test -p lastword-fuzz
//! .ci/long fuzz
//! ```
#![allow(clippy::panic, clippy::unwrap_used, reason = "a failed check is a panic")]

mod decode;
mod invariants;
mod mutate;
mod no_log;
mod protocol;
mod translators;

pub use decode::{Fate, decode};
pub use invariants::invariants;
pub use lastword_agents::simulation::simulate as driver;
pub use lastword_store::simulation::live_equals_replay;
pub use protocol::protocol;
pub use translators::translators;

use arbitrary::{Result, Unstructured};
use lastword_store::simulation::{SimDisk, Tally, survive_crashes};

/// Runs a check on a fuzzer's input. An error only means that the input ran out.
pub fn run<T>(input: &[u8], check: impl FnOnce(&mut Unstructured) -> Result<T>) {
    let _ = check(&mut Unstructured::new(input));
}

/// Mixes commands with a simulated disk's faults. The input decides the disk's luck too.
pub fn recovery(u: &mut Unstructured) -> Result<Tally> {
    let disk = SimDisk::new(u.arbitrary()?);
    survive_crashes(u, &disk)
}
