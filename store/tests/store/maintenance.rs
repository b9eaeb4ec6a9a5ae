//! Verify, salvage, backup and compact.

use lastword_core::command::{Close, Forget};
use lastword_store::maintenance::{Salvaged, Verified, backup, compact, salvage, verify};
use lastword_store::simulation::Records;

use super::*;

fn verified(disk: &SimDisk) -> Result<Verified, Error> {
    verify(shared(disk), &mut drop)
}

fn salvaged(wreck: &SimDisk) -> (SimDisk, Salvaged) {
    let (before, saved) = (wreck.files(), SimDisk::new(0));
    let report = salvage(shared(wreck), shared(&saved), &mut drop).unwrap();
    assert_eq!(wreck.files(), before);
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

fn flipped(disk: &SimDisk, name: &str, place: usize) -> SimDisk {
    altered(disk, |files| files.get_mut(name).unwrap()[place] ^= 1)
}

#[test]
fn verify_counts_a_sound_store_and_shows_its_progress() {
    let (disk, mut steps) = (counted_to(300, small_files()), Vec::new());
    let it = verify(shared(&disk), &mut |step| steps.push((step.done, step.total))).unwrap();
    assert_eq!((it.records, it.sessions, it.snapshots, it.snapshots_compared), (302, 1, 2, 2));
    assert_eq!(steps, Vec::from_iter((1..=it.segments).map(|done| (done, it.segments))));
}

#[test]
fn verify_finds_damage_in_history_that_opening_does_not_read() {
    let damaged = flipped(&counted_to(300, small_files()), "0000000002.log", 60);
    assert_eq!(count_on(&damaged), 300);
    assert!(matches!(verified(&damaged), Err(Error::Damaged { offset: 56, .. })));
}

#[test]
fn verify_finds_a_snapshot_that_differs_from_replay() {
    let disk = counted_to(100, without_snapshots());
    let log = FileLog::open(shared(&disk), small_files(), &mut Replay::default()).unwrap();
    Engine::new(log, Replay::default(), Settings::default()).tidy(0.into());
    assert!(verified(&disk).unwrap_err().to_string().contains("differs from replay"));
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
    let wreck = flipped(&counted_to(40, without_snapshots()), "0000000001.log", 20);
    let (saved, report) = salvaged(&altered(&wreck, |files| _ = files.remove("manifest")));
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
fn a_copy_goes_only_into_an_empty_folder_and_a_damaged_store_leaves_none() {
    let (disk, other) = (counted_to(40, without_snapshots()), counted_to(1, small_files()));
    let before = other.files();
    assert!(matches!(
        backup(shared(&disk), shared(&other), &mut drop),
        Err(Error::NotEmpty { .. })
    ));
    assert!(matches!(
        salvage(shared(&disk), shared(&other), &mut drop),
        Err(Error::NotEmpty { .. })
    ));
    assert_eq!(other.files(), before);

    let (damaged, copy) = (flipped(&disk, "0000000002.log", 60), SimDisk::new(0));
    assert!(matches!(
        backup(shared(&damaged), shared(&copy), &mut drop),
        Err(Error::Damaged { .. })
    ));
    assert_eq!(copy.files(), Files::new());
}

#[test]
fn compact_erases_a_forgotten_session_and_keeps_its_namesake_and_all_other_history() {
    let disk = counted_to(100, small_files());
    let (mut engine, _) = open(&disk, small_files()).unwrap();
    run(&mut engine, 0, Open::new("x"));
    (0..100).for_each(|_| run(&mut engine, 0, Annotate::new("x", "SECRET")));
    run(&mut engine, 0, Close::new("x"));
    let again = [Forget::new("x").into(), Open::new("x").into(), Annotate::new("x", "7").into()];
    engine.submit(0.into(), &again).unwrap();
    engine.close();
    let before = Records::of(&disk).0;

    let report = compact(shared(&disk), small_files(), 0.into(), &mut drop).unwrap();
    assert_eq!((report.erased_events, report.dropped_segments), (102, 0));
    assert!(disk.files().values().all(|bytes| !String::from_utf8_lossy(bytes).contains("SECRET")));
    assert_eq!(Records::of(&disk).0[..101], before[..101]);
    assert_eq!(count(open(&disk, small_files()).unwrap().0.state(), "x"), 7);
    assert_eq!(verified(&disk).unwrap().snapshots_compared, 2);
}

#[test]
fn compact_creates_no_store_and_writes_over_no_damage() {
    let nothing = SimDisk::new(0);
    let result = compact(shared(&nothing), small_files(), 0.into(), &mut drop);
    assert!(matches!(result, Err(Error::NoStore { .. })) && nothing.files().is_empty());

    let damaged = flipped(&counted_to(300, small_files()), "0000000002.log", 60);
    let before = damaged.files();
    let result = compact(shared(&damaged), small_files(), 0.into(), &mut drop);
    assert!(matches!(result, Err(Error::Damaged { .. })));
    assert_eq!(damaged.files()["0000000002.log"], before["0000000002.log"]);
}
