//! Verify, backup and compact, and what holds of any copy.

use lastword_core::command::{Close, Forget};
use lastword_store::maintenance::{backup, compact, salvage};
use lastword_store::simulation::{Fault, Records};
use lastword_store::{Archive, FileArchive};

use super::*;

#[test]
fn verify_counts_a_sound_store_and_shows_its_progress() {
    let (disk, mut steps) = (counted_to(300, small_files()), Vec::new());
    let it = verify(shared(&disk), &mut |step| steps.push((step.done, step.total))).unwrap();
    assert_eq!((it.records, it.sessions, it.snapshots, it.snapshots_compared), (302, 1, 2, 2));
    assert_eq!(steps, Vec::from_iter((1..=it.segments).map(|done| (done, it.segments))));
}

#[test]
fn an_archive_ends_where_its_replay_does_at_every_step_and_after_a_close() {
    let (disk, mut engine) = counting_to(0, keeping(Some(0), None));
    let archive = FileArchive::new(shared(&disk));
    for n in 1..=100 {
        run(&mut engine, 0, Annotate::new("c", n.to_string()));
        assert_eq!(archive.end().unwrap(), n + 1);
    }
    engine.close();
    assert_eq!((archive.end().unwrap(), archive.replay().unwrap().position), (102, 102));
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
fn a_copy_goes_only_into_an_empty_folder_and_a_damaged_store_leaves_none() {
    let (disk, other) = (counted_to(40, without_snapshots()), counted_to(1, small_files()));
    let before = other.files();
    assert!(matches!(
        backup(shared(&disk), shared(&other), &mut drop),
        Err(Error::NotEmpty { .. })
    ));
    assert!(matches!(
        salvage(shared(&disk), shared(&other), 0.into(), &mut drop),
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
    assert!(damaged.files() == before, "it changed a damaged store");
}

#[test]
fn compact_reports_and_keeps_a_tail_that_it_cuts_itself() {
    let disk = counted_to(2, small_files());
    let torn = flipped(&disk, "0000000001.log", used(&disk.files()["0000000001.log"]) + 9);
    let report = compact(shared(&torn), small_files(), 0.into(), &mut drop).unwrap();
    assert_eq!(named(&torn.files(), ".torn").len(), 1);
    assert!(
        report.recovery.torn_tail.unwrap().saved_to.ends_with(&named(&torn.files(), ".torn")[0])
    );

    compact(shared(&torn), small_files(), 0.into(), &mut drop).unwrap();
    assert_eq!(named(&torn.files(), ".torn").len(), 0);
}

#[test]
fn a_copy_that_fails_at_any_step_is_removed_and_one_that_is_killed_never_passes_for_whole() {
    let disk = counted_to(3000, without_snapshots());
    let small = counted_to(100, small_files());
    type Copier<'a> = &'a dyn Fn(&SimDisk) -> Result<(), Error>;
    let copiers: [(u64, Copier); 2] = [
        (3000, &|to| salvage(shared(&disk), shared(to), 0.into(), &mut drop).map(drop)),
        (100, &|to| backup(shared(&small), shared(to), &mut drop)),
    ];
    for (whole, copy) in copiers {
        for step in 0.. {
            let (failed, killed) = (SimDisk::new(0), SimDisk::new(step.into()));
            failed.fail_after(step, Fault::Transient);
            killed.fail_after(step, Fault::Crash);
            if copy(&killed).is_ok() && !killed.is_dead() {
                break;
            }
            killed.cut_power();
            match verified(&killed) {
                Ok(_) => assert_eq!(count_on(&killed), whole, "step {step}"),
                Err(Error::NoStore { .. }) => {}
                Err(_) => {
                    assert!(open(&killed, small_files()).is_err(), "step {step}");
                    assert!(
                        salvage(shared(&killed), shared(&SimDisk::new(0)), 0.into(), &mut drop)
                            .is_err()
                    );
                }
            }
            // It can do without some steps, such as making the ballast.
            match copy(&failed) {
                Ok(_) => assert_eq!(count_on(&failed), whole, "step {step}"),
                Err(_) => assert_eq!(named(&failed.files(), ""), [""; 0], "step {step}"),
            }
        }
    }
}

#[test]
fn damage_to_the_last_batch_of_a_live_stores_backup_is_not_taken_for_a_tear() {
    let ((disk, _engine), copy) = (counting_to(2, small_files()), SimDisk::new(0));
    backup(shared(&disk), shared(&copy), &mut drop).unwrap();
    let last_byte = used(&disk.files()["0000000001.log"]) - 1;
    assert_eq!(refusal(&flipped(&copy, "0000000001.log", last_byte)).0, "0000000001.log");
}

#[test]
fn backup_does_not_let_another_stores_snapshots_stand_in_for_dropped_history() {
    let mut options = small_files();
    options.retention.max_bytes = Some(0);
    let (disk, twin) = (counted_to(300, options.clone()), counted_to(300, options));
    let foreign = twin.files().into_iter().filter(|(name, _)| name.ends_with(".snapshot"));
    let mixed = altered(&disk, |files| files.extend(foreign));
    let result = backup(shared(&mixed), shared(&SimDisk::new(0)), &mut drop);
    assert!(matches!(result, Err(Error::Damaged { .. })));
}
