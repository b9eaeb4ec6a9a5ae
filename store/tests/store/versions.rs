//! What this release does with a newer one's events, and with the stores of every released format.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use lastword_store::maintenance::{compact, verify};
use lastword_store::simulation::{Records, kinds};
use lastword_store::{FORMAT_VERSION, Log};
use serde_json::{Value, json};

use super::*;

/// A record as the next format might write it, built from `docs/format.md` alone.
fn from_the_future(skippable: bool) -> Vec<u8> {
    let (version, body) = (FORMAT_VERSION + 1, b"\xf0an event of a new kind");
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
    assert!(matches!(compacted, Err(Error::NeedsNewer { version: 2, .. })));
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
    assert!(error.to_string().contains("format version 2"), "{error}");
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

fn golden(path: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden").join(path)
}

fn golden_store(path: &str) -> SimDisk {
    let files = fs::read_dir(golden(path)).unwrap().map(Result::unwrap);
    SimDisk::with_files(
        files.map(|it| (it.file_name().into_string().unwrap(), fs::read(it.path()).unwrap())),
    )
}

/// Later releases may add fields to a view.
fn includes(got: &Value, expected: &Value) -> bool {
    match (got, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(name, it)| includes(&got[name], it))
        }
        (Value::Array(got), Value::Array(expected)) => {
            got.len() == expected.len() && got.iter().zip(expected).all(|(a, b)| includes(a, b))
        }
        _ => got == expected,
    }
}

#[test]
fn the_golden_stores_of_format_1_open_whole() {
    let expected: Value =
        serde_json::from_slice(&fs::read(golden("1/views.json")).unwrap()).unwrap();
    let whole = golden_store("1/whole");
    let only_log = altered(&whole, |files| files.retain(|name, _| !name.ends_with(".snapshot")));
    assert_eq!(verify(shared(&whole), &mut drop).unwrap().snapshots_compared, 2);
    for disk in [whole, only_log, golden_store("1/compacted")] {
        let (engine, recovery) = open(&disk, small_files()).unwrap();
        let views = Vec::from_iter(engine.state().sessions().map(|it| it.view(&Labels::default())));
        assert!(includes(&json!(views), &expected), "{views:#?}");
        assert!(recovery.unusable_snapshots.is_empty() && recovery.torn_tail.is_none());
    }
}

#[test]
fn the_golden_stores_hold_every_kind_of_event_and_each_decodes_as_it_did() {
    let examples = kinds(&Records::of(&golden_store("1/whole")));
    let expected = fs::read_to_string(golden("1/events.jsonl")).unwrap();
    let expected = expected.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!(
        Vec::from_iter(examples.values().map(|event| json!(event))),
        Vec::from_iter(expected)
    );

    let schema = fs::read_to_string(golden("../../../docs/schema.txt")).unwrap();
    let listed = schema.lines().skip_while(|line| *line != "enum Fact").skip(1);
    let listed = listed.map_while(|line| line.split_whitespace().next()?.parse().ok());
    assert_eq!(BTreeSet::from_iter(listed), examples.into_keys().collect());
}
