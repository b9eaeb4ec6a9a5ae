//! A short run of the driver's simulation. `.ci/long driver` runs it at length.

use lastword_agents::simulation::{Situation, Tally, seeded, simulate};

#[test]
fn both_promises_hold_in_every_situation() {
    let mut tally = Tally::default();
    for seed in 0..100 {
        tally += seeded(seed);
    }
    let missed: Vec<_> =
        Situation::ALL.iter().filter(|situation| !tally.reached.contains_key(situation)).collect();
    assert!(missed.is_empty(), "no seed reaches {missed:?}");
}

#[test]
fn a_seed_repeats_its_run() {
    assert_eq!(seeded(1), seeded(1));
    assert_ne!(seeded(1), seeded(2));
}

#[test]
fn any_input_is_a_run() {
    assert_eq!(simulate(&[]).driver_steps, 0);
    for byte in [0, 1, 127, 255] {
        simulate(&[byte; 500]);
    }
}
