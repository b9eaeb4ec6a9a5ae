//! Files that are deleted or replaced under a writer, and a disk that is full.

use lastword_core::command::{AgentStarted, Close, Forget, Stop, TurnEnd, TurnStart, Wait};
use lastword_core::{By, End, WaitKind};
use lastword_store::maintenance::compact;

use super::*;

fn attempt(engine: &mut Engine, request: impl Into<Request>) -> Result<(), Error> {
    engine.submit(0.into(), &[request.into()]).and(engine.commit()).map(drop)
}

#[test]
fn a_writer_acknowledges_nothing_once_its_files_are_not_the_stores() {
    let older = |count| counted_to(count, small_files()).files();
    let accidents: [&dyn Fn(&SimDisk); 6] = [
        &|disk| disk.displace(|_| true, false),
        &|disk| disk.displace(|_| true, true),
        &|disk| disk.displace(|name| name == "lock", false),
        &|disk| disk.displace(|name| name.ends_with(".log"), true),
        &|disk| disk.displace(|name| name == "manifest", false),
        &|disk| disk.overwrite(older(1)),
    ];
    for (number, accident) in accidents.iter().enumerate() {
        // One that is answered from memory needs the check as much as one that writes.
        for request in [Request::from(Annotate::new("c", "99")), Stop::new("c", By::Person).into()]
        {
            let (disk, mut engine) = counting_to(30, small_files());
            accident(&disk);
            let before = disk.files();
            let error = attempt(&mut engine, request).unwrap_err().to_string();
            assert!(error.contains("deleted, moved or replaced"), "{number}: {error}");
            engine.close();
            assert!(disk.files() == before, "it wrote after accident {number}");
        }
    }
}

#[test]
fn closing_spares_a_store_that_was_restored_over_this_one() {
    let (disk, mut engine) = counting_to(1, small_files());
    let backup = disk.files();
    run(&mut engine, 0, Annotate::new("c", "2"));
    disk.overwrite(backup.clone());
    engine.close();
    assert!(disk.files() == backup);
    disk.restart();
    assert_eq!(count_on(&disk), 1);
}

#[test]
fn a_full_disk_still_takes_a_stop_and_the_turns_end() {
    let (disk, mut engine) =
        counting_to(1, FileOptions { background: false, ..FileOptions::default() });
    run(&mut engine, 0, AgentStarted::new("c", 1));
    run(&mut engine, 0, TurnStart::new("c", 1, "t"));
    disk.set_room(Some(0));
    assert!((0..10_000).any(|n| attempt(&mut engine, Annotate::new("c", n.to_string())).is_err()));
    let mut waits = (0..).map(|n| Wait::new("c", "w", WaitKind::Shell).until(n + 1));
    let taken =
        waits.by_ref().take_while(|wait| attempt(&mut engine, wait.clone()).is_ok()).count();
    assert!(taken > 50, "only {taken} of an agent's facts were taken");

    attempt(&mut engine, Stop::new("c", By::Person)).unwrap();
    attempt(&mut engine, TurnEnd::new("c", 1, "t", End::Cancelled)).unwrap();
    drop(engine);
    disk.cut_power();
    let reopened = open(&disk, small_files()).unwrap().0;
    let label = reopened.state().session("c").unwrap().view(&Labels::default()).label;
    assert_eq!(label.as_deref(), Some("Interrupted after 0s"));
}

#[test]
fn compact_frees_a_full_disk() {
    let sizes = FileOptions {
        max_segment_bytes: 32 << 10,
        snapshot_after_bytes: 32 << 10,
        ..small_files()
    };
    let size = |disk: &SimDisk| disk.files().values().map(Vec::len).sum::<usize>();
    for forgets in [true, false] {
        let (disk, mut engine) = counting_to(1, sizes.clone());
        run(&mut engine, 0, Open::new("x"));
        (0..300).for_each(|n| run(&mut engine, 0, Annotate::new("x", format!("{n:1000}"))));
        let mut options = sizes.clone();
        if forgets {
            run(&mut engine, 0, Close::new("x"));
            run(&mut engine, 0, Forget::new("x"));
        } else {
            options.retention.max_bytes = Some(0);
        }
        engine.close();
        let before = size(&disk);
        disk.set_room(Some(0));
        compact(shared(&disk), options, 0.into(), &mut drop).unwrap();
        assert!(size(&disk) < before / 4, "{} of {before} bytes are left", size(&disk));
        verified(&disk).unwrap();
        assert!(disk.files().contains_key("ballast"), "the next compaction needs it too");
        assert_eq!(count_on(&disk), 1);
    }
}
