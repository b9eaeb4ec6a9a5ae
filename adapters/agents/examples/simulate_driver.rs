//! Runs the driver's simulation at length, or prints each step of one run: a seed's or a fuzzer's.
#![allow(clippy::print_stdout, reason = "a command")]

use lastword_agents::simulation::{Tally, input_for, narrate, seeded};

const USAGE: &str = "usage: simulate_driver STEPS [FIRST_SEED] | --show SEED | --show-input FILE";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if let [flag, file] = &arguments[..]
        && flag == "--show-input"
    {
        narrate(&std::fs::read(file)?, |line| println!("{line}"));
        return Ok(());
    }
    let first_seed = arguments.get(1).map(|seed| seed.parse()).transpose()?.unwrap_or_default();
    let steps: u64 = match arguments.first().ok_or(USAGE)?.as_str() {
        "--show" => {
            narrate(&input_for(first_seed), |line| println!("{line}"));
            return Ok(());
        }
        steps => steps.parse()?,
    };
    let (mut tally, mut seed) = (Tally::default(), first_seed);
    while tally.driver_steps < steps {
        tally += seeded(seed);
        seed += 1;
    }
    println!("seeds {first_seed}..{seed}: {tally:#?}");
    Ok(())
}
