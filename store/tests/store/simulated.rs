//! Short seeded forms of the long checks.

use std::collections::BTreeSet;
use std::panic::catch_unwind;

use lastword_store::simulation::{
    SimDisk, SyncSite, Tally, live_equals_replay, seeded, survive_crashes,
};

fn simulate(seed: u64, without: Option<SyncSite>) -> (Tally, BTreeSet<SyncSite>) {
    let disk = SimDisk::new(seed);
    without.into_iter().for_each(|site| disk.ignore_sync(site));
    (seeded(seed, 2000, |u| survive_crashes(u, &disk)), disk.sync_sites())
}

#[test]
fn live_state_equals_replayed_state() {
    let taken: u64 = (0..100).map(|seed| seeded(seed, 3000, live_equals_replay)).sum();
    assert!(taken > 10_000, "only {taken} commands were taken");
}

#[test]
fn every_acknowledged_command_survives_every_kind_of_crash() {
    let mut it = Tally::default();
    (0..100).for_each(|seed| it += simulate(seed, None).0);
    let faults = [
        it.power_cuts,
        it.during_recovery,
        it.during_snapshot,
        it.during_compaction,
        it.failed_batches,
        it.disk_full,
    ];
    assert!(faults.iter().all(|&count| count >= 20), "{it:?}");
}

#[test]
fn a_seed_gives_the_same_run_again() {
    assert_eq!(simulate(7, None), simulate(7, None));
}

#[test]
fn the_simulation_fails_without_any_one_sync() {
    let sites: BTreeSet<_> = (0..5).flat_map(|seed| simulate(seed, None).1).collect();
    assert_eq!(sites.len(), 9, "a sync was added or removed: {sites:?}");
    for site in sites {
        let noticed = (0..2000).any(|seed| catch_unwind(|| simulate(seed, Some(site))).is_err());
        assert!(noticed, "nothing needs the sync at {site:?}");
    }
}
