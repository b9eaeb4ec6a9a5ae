//! History keeps to its bounds, whatever the clock and the disk do.

use lastword_store::Disk;

use super::*;

fn has_first_segment(disk: &SimDisk) -> bool {
    disk.files().contains_key("0000000001.log")
}

#[test]
fn a_bound_by_size_holds_however_long_the_history() {
    let disk = counted_to(3000, keeping(Some(10_000), None));
    let kept: usize = disk.files().values().map(Vec::len).sum();
    // One more segment can be begun between two snapshots.
    assert!((8_000..13_000).contains(&kept), "{kept} bytes");
    assert_eq!(count_on(&disk), 3000);
}

#[test]
fn a_bound_by_age_holds_even_in_a_store_that_fills_no_segment() {
    let disk = SimDisk::new(0);
    let options = FileOptions {
        first_segment_bytes: 1 << 16,
        ..keeping(None, Some(Duration::from_secs(40)))
    };
    let (mut engine, _) = open(&disk, options).unwrap();
    run(&mut engine, 0, Open::new("c"));
    (1..=20).for_each(|n| run(&mut engine, n * 6000, Annotate::new("c", format!("<{n}>"))));
    let files = disk.files();
    let is_kept =
        |n: &u32| files.values().any(|it| String::from_utf8_lossy(it).contains(&format!("<{n}>")));
    assert_eq!(Vec::from_iter((1..=20).filter(is_kept)), Vec::from_iter(13..=20));
}

#[test]
fn a_clock_that_was_once_far_ahead_does_not_keep_history_for_ever() {
    let options = keeping(None, Some(Duration::from_secs(40)));
    let (disk, mut engine) = counting_to(0, FileOptions { first_segment_bytes: 4096, ..options });
    run(&mut engine, u64::MAX / 2, Annotate::new("c", "0"));
    (1..=20).for_each(|n| run(&mut engine, n * 6000, Annotate::new("c", n.to_string())));
    assert!(!has_first_segment(&disk));
}

#[test]
fn a_segment_whose_header_goes_bad_is_reported_and_dropped_in_its_turn() {
    let (disk, mut replay) = (counted_to(20, small_files()), Replay::default());
    let log = FileLog::open(shared(&disk), keeping(Some(10_000), None), &mut replay).unwrap();
    let failure = log.upkeep_failure();
    let mut engine = Engine::new(log, replay, Settings::default());
    disk.open("0000000001.log").unwrap().write_at(0, b"rot").unwrap();
    (21..=600).for_each(|n| run(&mut engine, 0, Annotate::new("c", n.to_string())));
    assert!(matches!(failure.take(), Some(Error::Damaged { .. })) && failure.take().is_none());
    assert!(!has_first_segment(&disk));
}

#[test]
fn a_full_disk_gets_room_from_the_history_that_the_present_snapshots_cover() {
    let disk = counted_to(600, small_files());
    let options = FileOptions { snapshot_after_bytes: u64::MAX, ..keeping(Some(0), None) };
    let (mut engine, _) = open(&disk, options).unwrap();
    // Enough for a manifest, but for no snapshot and no segment.
    disk.set_room(Some(60));
    let note = [Annotate::new("c", format!("{:2000}", 601)).into()];
    assert!(matches!(engine.submit(0.into(), &note), Err(Error::Io { .. })));
    engine.tidy(0.into());
    engine.submit(0.into(), &note).unwrap();
    engine.close();
    assert_eq!((count_on(&disk), verified(&disk).unwrap().snapshots), (601, 2));
}

#[test]
fn a_snapshot_that_finds_no_room_gets_it_from_history() {
    let disk = counted_to(600, small_files());
    let options = FileOptions { snapshot_after_bytes: 0, ..keeping(Some(0), None) };
    let (mut engine, _) = open(&disk, options).unwrap();
    engine.submit(0.into(), &[Annotate::new("c", format!("{:300}", 601)).into()]).unwrap();
    engine.commit().unwrap();
    disk.set_room(Some(60));
    engine.tidy(0.into());
    assert!(disk.files().contains_key("00000000000000000603.snapshot"));
}

#[test]
fn no_snapshot_is_taken_for_a_segment_that_could_not_be_ended() {
    let options = keeping(None, Some(Duration::from_secs(40)));
    let (disk, mut engine) = counting_to(1, FileOptions { first_segment_bytes: 4096, ..options });
    disk.set_room(Some(1000));
    run(&mut engine, 60_000, Annotate::new("c", "2"));
    assert_eq!(named(&disk.files(), ".snapshot"), [""; 0]);
}

#[test]
fn a_segment_that_cannot_be_zeroed_ahead_gives_its_room_back() {
    let options = FileOptions { background: true, ..without_snapshots() };
    let (disk, mut engine) = counting_to(0, options);
    disk.set_room(Some(100));
    (1..=6).for_each(|n| run(&mut engine, 0, Annotate::new("c", n.to_string())));
    drop(engine);
    assert_eq!(named(&disk.files(), ".tmp"), [""; 0]);
}
