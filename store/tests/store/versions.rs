//! What this release does with a newer one's events.

use lastword_store::maintenance::{compact, verify};
use lastword_store::simulation::Records;
use lastword_store::{FORMAT_VERSION, Log};

use super::*;

const NEXT_VERSION: u16 = FORMAT_VERSION + 1;

/// A record as the next format might write it, built from `docs/format.md` alone.
fn from_the_future(skippable: bool) -> Vec<u8> {
    let (version, body) = (NEXT_VERSION, b"\xf0an event of a new kind");
    let lengths = [&1u16.to_le_bytes()[..], &(body.len() as u32).to_le_bytes()].concat();
    [&version.to_le_bytes()[..], &[skippable.into()], &lengths, &[0; 8], b"c", body].concat()
}

fn after_a_newer_release(record: &[u8]) -> SimDisk {
    let disk = counted_to(1, small_files());
    let mut log = FileLog::open(shared(&disk), small_files(), &mut Replay::default()).unwrap();
    log.append(record, 0.into()).unwrap();
    log.close();
    disk
}

#[test]
fn skippable_events_are_worked_past_and_all_kept_for_the_newer_release() {
    let (event, mut options) = (from_the_future(true), small_files());
    let disk = after_a_newer_release(&event);
    options.retention.max_bytes = Some(0);
    let (mut engine, _) = open(&disk, options.clone()).unwrap();
    (2..=300).for_each(|n| run(&mut engine, 0, Annotate::new("c", n.to_string())));
    engine.close();

    let compacted = compact(shared(&disk), options, 0.into(), &mut drop);
    assert!(matches!(compacted, Err(Error::NeedsNewer { version: NEXT_VERSION, .. })));
    assert_eq!((count_on(&disk), verify(shared(&disk), &mut drop).unwrap().skipped), (300, 1));
    // No snapshot stands between the newer release and its event.
    let Records(replayed) = FileLog::read(shared(&disk)).unwrap();
    assert!(replayed.contains(&event));
}

#[test]
fn an_event_that_may_not_be_skipped_refuses_the_open_and_names_the_version() {
    let disk = after_a_newer_release(&from_the_future(false));
    let before = disk.files();
    let error = open(&disk, small_files()).err().unwrap();
    assert!(error.to_string().contains(&format!("format version {NEXT_VERSION}")), "{error}");
    assert_eq!(disk.files(), before);
}

#[test]
fn a_newer_releases_snapshot_is_passed_over() {
    let disk = altered(&counted_to(300, small_files()), |files| {
        for (_, bytes) in files.iter_mut().filter(|(name, _)| name.ends_with(".snapshot")) {
            bytes[8] += 1;
            let checksum = crc32fast::hash(&bytes[..52]);
            bytes[52..56].copy_from_slice(&checksum.to_le_bytes());
        }
    });
    let (engine, recovery) = open(&disk, small_files()).unwrap();
    assert_eq!(count(engine.state(), "c"), 300);
    assert!(matches!(recovery.unusable_snapshots[..], [Error::NeedsNewer { .. }, _]));
    assert_eq!(verify(shared(&disk), &mut drop).unwrap().skipped, 2);
}
