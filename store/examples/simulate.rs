//! Runs the crash simulation at length: `simulate CRASHES [FIRST_SEED]`.
#![allow(clippy::print_stdout, reason = "a command")]

use lastword_store::simulation::{SimDisk, Tally, seeded, survive_crashes};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut numbers = std::env::args().skip(1).map(|argument| argument.parse::<u64>());
    let crashes = numbers.next().ok_or("usage: simulate CRASHES [FIRST_SEED]")??;
    let first = numbers.next().transpose()?.unwrap_or_default();
    let (mut tally, mut seed) = (Tally::default(), first);
    while tally.crashes < crashes {
        tally += seeded(seed, 2000, |u| survive_crashes(u, &SimDisk::new(seed)));
        seed += 1;
    }
    println!("seeds {first}..{seed}: {tally:#?}");
    Ok(())
}
