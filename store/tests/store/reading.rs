//! Reading a part of the history: backwards, past indexed segments, and on from the last end.

use std::ops::ControlFlow;

use lastword_core::command::{Annotate, Close, Forget, Open, SendMessage};
use lastword_core::{By, SessionId};
use lastword_store::maintenance::compact;
use lastword_store::simulation::{SimDisk, small_files};
use lastword_store::{Archive, Engine, FileArchive, FileOptions};

use crate::{
    altered, counted_to, counting_to, flipped, named, open, run, shared, without_snapshots,
};

const MIB: u64 = 1 << 20;

fn large_files() -> FileOptions {
    FileOptions {
        first_segment_bytes: MIB,
        max_segment_bytes: MIB,
        snapshot_after_bytes: MIB / 2,
        ..small_files()
    }
}

/// Of its five segments or more, only the first and the third have events of `rare`.
fn indexed(options: FileOptions) -> (SimDisk, Engine) {
    let disk = SimDisk::new(0);
    let (mut engine, _) = open(&disk, options).unwrap();
    ["rare", "busy"].into_iter().for_each(|session| run(&mut engine, 0, Open::new(session)));
    for n in 0..80 {
        run(
            &mut engine,
            n,
            Annotate::new(if n == 40 { "rare" } else { "busy" }, format!("{n:60000}")),
        );
    }
    (disk, engine)
}

/// The positions of the records that hold these sessions' events, and how many records were looked at.
fn read(archive: &dyn Archive, after: u64, sessions: &[SessionId]) -> (Vec<u64>, usize) {
    let (mut positions, mut seen) = (Vec::new(), 0);
    let mut visit = |position, events: Vec<_>, _| {
        seen += 1;
        positions.extend((!events.is_empty()).then_some(position));
        ControlFlow::Continue(())
    };
    archive.events(after, sessions, &mut visit).unwrap();
    (positions, seen)
}

fn read_rare(disk: &SimDisk) -> (Vec<u64>, usize) {
    read(&FileArchive::new(shared(disk)), 0, &["rare".into()])
}

#[test]
fn backwards_gives_the_same_records_from_any_position() {
    let archive: &dyn Archive = &FileArchive::new(shared(&counted_to(60, without_snapshots())));
    for last in (0..64).chain([u64::MAX]) {
        let mut read = Vec::new();
        let mut visit = |position, events: Vec<lastword_core::Event>, _| {
            read.extend(events.iter().map(|event| (position, event.at.get())));
            ControlFlow::Continue(())
        };
        assert_eq!(archive.events_backwards(last, &[], &mut visit).unwrap(), 1);
        assert!(
            read.into_iter().eq((1..=last.min(61)).rev().map(|at| (at, 1000 * (at - 1)))),
            "{last}"
        );
    }
}

#[test]
fn an_index_spares_the_reading_of_a_segment_only_if_it_is_sound_and_its_own() {
    let (disk, _engine) = indexed(large_files());
    let (positions, seen) = read_rare(&disk);
    assert!(positions == [1, 43] && seen < 60, "{positions:?} among {seen}");

    let [first, second] = [1, 2].map(|number| format!("{number:010}.log.index"));
    let length = disk.files()[&first].len();
    let mut spoiled =
        Vec::from_iter([0, 30, length - 8, length - 1].map(|at| flipped(&disk, &first, at)));
    spoiled.push(altered(&disk, |files| drop(files.insert(first.clone(), files[&second].clone()))));
    spoiled.push(altered(&disk, |files| drop(files.insert(first.clone(), Vec::new()))));
    spoiled.iter().for_each(|disk| assert_eq!(read_rare(disk), (vec![1, 43], seen)));
    assert_eq!(
        read_rare(&altered(&disk, |files| files.retain(|name, _| !name.ends_with(".index")))),
        (vec![1, 43], 82)
    );
}

#[test]
fn indexes_go_with_their_segments_and_compacting_makes_them_anew() {
    let mut options = large_files();
    options.retention.max_bytes = Some(3 * MIB);
    let files = indexed(options).0.files();
    assert!(!files.contains_key("0000000001.log") && !named(&files, ".index").is_empty());
    assert!(
        named(&files, ".index")
            .iter()
            .all(|name| files.contains_key(name.trim_end_matches(".index")))
    );

    let (disk, mut engine) = indexed(large_files());
    run(&mut engine, 0, Close::new("rare"));
    run(&mut engine, 0, Forget::new("rare"));
    engine.close();
    compact(shared(&disk), large_files(), 0.into(), &mut drop).unwrap();
    let (files, sum) = (disk.files(), crc32fast::hash(b"rare").to_le_bytes());
    assert!(files.contains_key("0000000002.log.index"));
    assert!(
        ["0000000001.log.index", "0000000003.log.index"]
            .iter()
            .flat_map(|it| files.get(*it))
            .all(|it| it[72..].chunks(4).all(|it| it != sum))
    );
}

#[test]
fn a_follower_gets_each_record_once_whatever_its_size() {
    let (disk, mut engine) =
        counting_to(0, FileOptions { first_segment_bytes: 4 * MIB, ..large_files() });
    let follower = FileArchive::new(shared(&disk));
    let mut after = read(&follower, 0, &[]).0[0];
    for size in [0, 1, 900, 960, 1000, 40_000, 2 * MIB as usize, 1, 3 * MIB as usize, 1] {
        let send = SendMessage::new("c", after.to_string(), By::Person);
        run(&mut engine, 0, send.text("x".repeat(size)));
        assert_eq!(read(&follower, after, &[]).0, [after + 1], "{size}");
        after += 1;
        assert_eq!(read(&follower, after, &[]).1, 0);
    }
}
