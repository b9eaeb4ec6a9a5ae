//! The stores that each format's release wrote, which every later one must read as it did.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use lastword_core::Labels;
use lastword_store::FORMAT_VERSION;
use lastword_store::simulation::{Records, SimDisk, kinds, small_files};
use serde_json::{Value, json};

use super::{altered, open, verified};

fn path(version: u16, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/golden/{version}/{name}"))
}

fn text(version: u16, name: &str) -> String {
    fs::read_to_string(path(version, name)).unwrap()
}

/// `form` is `whole` or `compacted`.
pub fn store(version: u16, form: &str) -> SimDisk {
    let entries = fs::read_dir(path(version, form)).unwrap().map(Result::unwrap);
    let file = |entry: fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())
    };
    SimDisk::with_files(entries.map(file))
}

/// Later releases may add fields to a view.
fn includes(got: &Value, expected: &Value) -> bool {
    match (got, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(name, field)| includes(&got[name], field))
        }
        (Value::Array(got), Value::Array(expected)) => {
            got.len() == expected.len() && got.iter().zip(expected).all(|(a, b)| includes(a, b))
        }
        _ => got == expected,
    }
}

#[test]
fn each_opens_whole_from_its_log_or_from_its_snapshots() {
    for version in 1..=FORMAT_VERSION {
        let expected: Value = serde_json::from_str(&text(version, "views.json")).unwrap();
        let whole = store(version, "whole");
        assert_eq!(verified(&whole).unwrap().snapshots_compared, 2);
        let log = altered(&whole, |files| files.retain(|name, _| !name.ends_with(".snapshot")));
        let (replayed, _) = open(&log, small_files()).unwrap();
        let sessions = replayed.state().sessions();
        let views = Vec::from_iter(sessions.map(|session| session.view(&Labels::default())));
        assert!(includes(&json!(views), &expected), "format {version} gives {views:#?}");

        for disk in [whole, store(version, "compacted")] {
            let (engine, recovery) = open(&disk, small_files()).unwrap();
            assert_eq!(engine.state(), replayed.state());
            assert!(recovery.unusable_snapshots.is_empty() && recovery.torn_tail.is_none());
        }
    }
}

#[test]
fn each_holds_every_kind_of_event_of_its_format_and_each_decodes_as_it_did() {
    for version in 1..=FORMAT_VERSION {
        let examples = kinds(&Records::of(&store(version, "whole")));
        let expected = text(version, "events.jsonl");
        let expected = expected.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        assert_eq!(
            Vec::from_iter(examples.values().map(|event| json!(event))),
            Vec::from_iter(expected)
        );

        let schema = text(version, "schema.txt");
        let listed = schema.lines().skip_while(|line| *line != "enum Fact").skip(1);
        let listed = listed.map_while(|line| line.split_whitespace().next()?.parse().ok());
        assert_eq!(BTreeSet::from_iter(listed), examples.into_keys().collect());
    }
}

#[test]
fn the_latest_has_the_schema_of_today() {
    let today = include_str!("../../../docs/schema.txt");
    let is_same = text(FORMAT_VERSION, "schema.txt").lines().eq(today.lines());
    assert!(is_same, "the format has changed; see \"Changing the format\" in docs/format.md");
}
