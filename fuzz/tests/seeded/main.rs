//! A short seeded form of each fuzz target.
#![allow(clippy::unwrap_used, reason = "a failed check is a panic")]

mod corpus;
mod reach;
mod reading;

use std::collections::BTreeSet;

use lastword_fuzz::{decode, invariants, live_equals_replay, protocol, recovery, translators};
use lastword_store::simulation::seeded;

#[test]
fn live_state_equals_replayed_state() {
    let taken: u64 = (0..10).map(|seed| seeded(seed, 3000, live_equals_replay)).sum();
    assert!(taken > 1000, "only {taken} commands were taken");
}

#[test]
fn acknowledged_commands_survive_crashes() {
    let crashes: u64 = (0..10).map(|seed| seeded(seed, 2000, recovery).crashes).sum();
    assert!(crashes > 100, "only {crashes} crashes");
}

#[test]
fn the_invariants_hold() {
    let taken: u64 = (0..1000).map(|seed| seeded(seed, 3000, invariants)).sum();
    assert!(taken > 50_000, "only {taken} commands were taken");
}

#[test]
fn any_bytes_are_opened_or_refused() {
    let fates: BTreeSet<_> = (0..200).map(|seed| seeded(seed, 1500, decode)).collect();
    for layer in ["damaged files", "forged records", "forged snapshot"] {
        let ways = fates.iter().filter(|it| it.layer == layer).count();
        assert_eq!(ways, 2, "some {layer} should open, and some not: {fates:?}");
    }
    assert!(fates.iter().any(|it| it.layer == "raw files" && !it.opened));
}

#[test]
fn any_lines_get_the_replies_that_they_are_owed() {
    let outcomes = Vec::from_iter((0..100).flat_map(|seed| seeded(seed, 1500, protocol)));
    let results = outcomes.iter().filter(|it| *it == "result").count();
    assert!(results > outcomes.len() / 3, "only {results} of {} succeed", outcomes.len());
    for reason in
        ["parse_error", "invalid_request", "unknown_method", "invalid_params", "too_large"]
    {
        assert!(outcomes.iter().any(|it| it == reason), "nothing gets {reason}");
    }
}

#[test]
fn any_lines_are_translated() {
    let mut ended = [0; 3];
    for (which, turns) in (0..300).map(|seed| seeded(seed, 1500, translators)) {
        ended[which] += turns;
    }
    assert!(ended.iter().all(|turns| *turns > 50), "too few turns were reached: {ended:?}");
}
