//! The driver, the translators and the rules, with scripted agents on a virtual clock.
//!
//! People and faults disturb a run for as long as its input lasts. The run then goes on until
//! everything is at rest, and what the rules recorded is compared with what really happened. Tests
//! make the input from a seed and fuzzers supply their own, so either reproduces any failure.
#![allow(clippy::panic, clippy::unwrap_used, reason = "a failed check is a panic")]

mod agent;
mod books;
mod checks;
mod dice;
mod disturbances;
mod host;
mod tally;
mod truth;
mod wire;
mod world;

pub use tally::{Situation, Tally};
use world::World;

const SEEDED_INPUT_BYTES: usize = 4096;

/// Runs the simulation that these bytes describe, and panics if a check fails.
pub fn simulate(input: &[u8]) -> Tally {
    World::new(input, None).run()
}

/// As [`simulate`], and describes each step.
pub fn narrate(input: &[u8], mut listener: impl FnMut(&str)) -> Tally {
    World::new(input, Some(&mut listener)).run()
}

/// Runs the simulation that follows from a seed. A panic names the seed.
pub fn seeded(seed: u64) -> Tally {
    let run = || simulate(&input_for(seed));
    std::panic::catch_unwind(run).unwrap_or_else(|_| panic!("seed {seed} fails"))
}

/// The input that [`seeded`] runs.
pub fn input_for(seed: u64) -> Vec<u8> {
    let mut input = vec![0; SEEDED_INPUT_BYTES];
    fastrand::Rng::with_seed(seed).fill(&mut input);
    input
}
