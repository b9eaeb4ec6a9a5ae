//! Snapshots are a cache, until retention makes them the only copy.

use lastword_store::simulation::Records;

use super::*;

fn spoil(disk: &SimDisk, snapshots: &[String]) -> SimDisk {
    altered(disk, |files| snapshots.iter().for_each(|name| files.get_mut(name).unwrap()[60] ^= 1))
}

#[test]
fn opening_replays_no_more_records_when_the_history_grows() {
    for history in [300, 3000] {
        let Records(replayed) = FileLog::read(shared(&counted_to(history, small_files()))).unwrap();
        assert!(replayed.len() < 50, "{} of {history}", replayed.len());
    }
}

#[test]
fn all_history_is_kept_by_default_with_two_snapshots() {
    let disk = counted_to(300, small_files());
    assert_eq!(Records::of(&disk).0.len(), 302);
    assert_eq!(named(&disk.files(), ".snapshot").len(), 2);
}

#[test]
fn a_bad_snapshot_gives_way_to_the_older_one_or_to_replay_and_is_reported() {
    let disk = counted_to(300, small_files());
    let snapshots = named(&disk.files(), ".snapshot");
    for bad in [&snapshots[1..], &snapshots[..]] {
        let (engine, recovery) = open(&spoil(&disk, bad), small_files()).unwrap();
        assert_eq!(
            (count(engine.state(), "c"), recovery.unusable_snapshots.len()),
            (300, bad.len())
        );
    }
}

#[test]
fn a_log_that_ends_before_its_snapshot_is_refused() {
    let disk = counted_to(300, small_files());
    compact(&disk);
    let last = named(&disk.files(), ".log").pop().unwrap();
    assert_eq!(
        refusal(&altered(&disk, |files| files.get_mut(&last).unwrap()[56..].fill(0))).0,
        last
    );
}

fn compact(disk: &SimDisk) {
    lastword_store::maintenance::compact(shared(disk), small_files(), 0.into(), &mut drop).unwrap();
}

#[test]
fn with_history_dropped_one_bad_snapshot_is_survived_and_two_are_refused() {
    let disk = counted_to(300, keeping(Some(0), None));
    let snapshots = named(&disk.files(), ".snapshot");
    assert_eq!(count_on(&spoil(&disk, &snapshots[1..])), 300);
    assert_eq!(refusal(&spoil(&disk, &snapshots)).0, snapshots[1]);
    let without = altered(&disk, |files| files.retain(|name, _| !snapshots.contains(name)));
    assert_eq!(refusal(&without).0, named(&disk.files(), ".log")[0]);
}
