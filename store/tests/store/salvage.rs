//! Salvage saves all that can be read, and lists all that it can prove lost.

use lastword_store::maintenance::{Salvaged, salvage};
use lastword_store::simulation::Records;

use super::*;

const NOW: u64 = 1_000_000;

fn salvaged(damaged: &SimDisk) -> (SimDisk, Salvaged) {
    let (before, saved) = (damaged.files(), SimDisk::new(0));
    let report = salvage(shared(damaged), shared(&saved), NOW.into(), &mut drop).unwrap();
    assert_eq!(damaged.files(), before);
    saved.cut_power();
    verified(&saved).unwrap();
    (saved, report)
}

fn losses(report: &Salvaged) -> Vec<String> {
    let name = |path: &std::path::Path| path.file_name().unwrap().to_owned();
    report
        .losses
        .iter()
        .map(|it| format!("{:?} {} {:?}", name(&it.file), it.offset, it.records))
        .collect()
}

#[test]
fn salvage_of_a_sound_store_loses_nothing() {
    let disk = counted_to(300, small_files());
    let (saved, report) = salvaged(&disk);
    assert_eq!((losses(&report), report.from_snapshot), (vec![], None));
    assert_eq!(Records::of(&saved).0, Records::of(&disk).0);
}

#[test]
fn salvage_saves_what_follows_the_damage_and_lists_the_loss() {
    let disk = counted_to(40, without_snapshots());
    let (saved, report) = salvaged(&flipped(&disk, "0000000002.log", 60));
    assert_eq!(losses(&report), [r#""0000000002.log" 56 Some(11..=11)"#]);
    assert_eq!((count_on(&saved), report.records), (40, 41));

    let (_, report) = salvaged(&altered(&disk, |files| _ = files.remove("0000000002.log")));
    assert_eq!(losses(&report), [r#""0000000002.log" 0 Some(11..=31)"#]);

    let (saved, report) = salvaged(&altered(&disk, |files| _ = files.remove("0000000003.log")));
    assert_eq!(
        (losses(&report), count_on(&saved)),
        (vec![r#""0000000003.log" 0 None"#.into()], 30)
    );
}

#[test]
fn salvage_needs_neither_the_manifest_nor_a_segments_header() {
    let damaged = flipped(&counted_to(40, without_snapshots()), "0000000001.log", 20);
    let (saved, report) = salvaged(&altered(&damaged, |files| _ = files.remove("manifest")));
    assert_eq!((losses(&report), count_on(&saved)), (vec![], 40));
}

#[test]
fn salvage_names_a_session_whose_opening_is_lost_unless_a_snapshot_has_it() {
    let (_, report) =
        salvaged(&flipped(&counted_to(40, without_snapshots()), "0000000001.log", 60));
    assert_eq!((report.sessions, report.lost_sessions), (0, vec!["c".into()]));

    let (saved, report) = salvaged(&flipped(&counted_to(300, small_files()), "0000000001.log", 60));
    assert_eq!((count_on(&saved), report.losses.len(), report.lost_sessions), (300, 1, vec![]));
    assert!(report.from_snapshot.is_some());
}

#[test]
fn salvage_does_not_count_dropped_history_as_lost() {
    let mut options = small_files();
    options.retention.max_bytes = Some(0);
    let (saved, report) = salvaged(&counted_to(300, options));
    assert_eq!((losses(&report), count_on(&saved)), (vec![], 300));
}

#[test]
fn salvage_lists_a_loss_that_only_the_next_segments_header_proves() {
    let (disk, engine) = counting_to(40, without_snapshots());
    drop(engine);
    let damaged = zeroed_from(&zeroed_from(&disk, "0000000002.log", 56), "0000000003.log", 56);
    assert_eq!(losses(&salvaged(&damaged).1), [r#""0000000002.log" 56 Some(11..=31)"#]);
}

#[test]
fn salvage_lists_a_zeroed_ending_that_a_close_or_a_snapshot_proves() {
    let closed = zeroed_from(&counted_to(40, without_snapshots()), "0000000003.log", 56);
    assert_eq!(losses(&salvaged(&closed).1), [r#""0000000003.log" 56 None"#]);

    let (disk, engine) = counting_to(45, small_files());
    drop(engine);
    assert_eq!(salvaged(&zeroed_from(&disk, "0000000003.log", 56)).1.losses.len(), 1);
}

#[test]
fn salvage_does_not_take_lost_segments_for_dropped_ones_past_its_snapshot() {
    let disk = counted_to(300, small_files());
    let (older, last) = (named(&disk.files(), ".snapshot").remove(0), named(&disk.files(), ".log"));
    let kept = [&older, last.last().unwrap()];
    let damaged = altered(&disk, |files| files.retain(|name, _| kept.contains(&name)));
    assert_eq!(salvaged(&damaged).1.losses.len(), 1);
}

#[test]
fn salvage_goes_by_the_salt_that_most_files_have() {
    for last in [2, 40] {
        let (disk, twin) = (counted_to(last, small_files()), counted_to(1, small_files()));
        let damaged = altered(&disk, |files| files.extend(twin.files().remove_entry("manifest")));
        let (saved, report) = salvaged(&damaged);
        assert_eq!((losses(&report), count_on(&saved)), (vec![], last));
    }
}

#[test]
fn salvage_dates_no_segment_by_a_time_that_a_client_gave() {
    let (disk, mut engine) = counting_to(0, without_snapshots());
    run(&mut engine, u64::MAX, Annotate::new("c", "1".repeat(65_536)));
    let files = salvaged(&disk).0.files();
    // The last number of a segment's header.
    assert_eq!(files["0000000002.log"][44..52], NOW.to_le_bytes());
}
