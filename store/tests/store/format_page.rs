//! Reads real stores by `docs/format.md`, with none of the store's own parsing. The names of the
//! files, the magic bytes, and the order and size of all fields come from the page.

mod body;
mod page;
mod schemas;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::sync::Arc;

use lastword_core::command::{Annotate, Open};
use lastword_core::{Event, Request, Settings, Timestamp, decide, plausible_request};
use lastword_store::simulation::{seeded, small_files};
use lastword_store::{Engine, FORMAT_VERSION, FileLog, FileOptions, Folder, Replay};
use serde_json::{Value, json};

use super::{Files, keeping, named};
use body::{Decoder, SCHEMA};
use page::{Fields, Layout, little_endian, quoted};

const START: u64 = 1_700_000_000_000;

/// A closed store, and what went into it.
struct Written {
    files: Files,
    /// The first has position 1.
    records: Vec<Record>,
    /// The ids of the sessions after each batch, by its last position.
    sessions: BTreeMap<u64, Vec<String>>,
}

#[derive(Debug, PartialEq)]
struct Record {
    place: u64,
    /// The session, the time and the kind of each.
    events: Vec<(String, u64, String)>,
}

fn write(options: FileOptions) -> Written {
    let (folder, mut replay) = (tempfile::tempdir().unwrap(), Replay::default());
    let log = FileLog::open(Arc::new(Folder::new(folder.path())), options, &mut replay).unwrap();
    let mut engine = Engine::new(log, replay, Settings::default());
    let (mut records, mut sessions) = (Vec::new(), BTreeMap::new());
    for batch in 0..60 {
        let (now, mut place) = (Timestamp::from(START + batch), 0);
        for seed in 8 * batch..8 * (batch + 1) {
            let unit: Vec<Request> = match seed {
                // Its length takes the u32 form of a number, and it needs a segment of its own.
                0 => vec![Open::new("c").into(), Annotate::new("c", "x".repeat(1 << 16)).into()],
                1 => vec![Annotate::new("c", "x".repeat(300)).into()],
                _ => vec![seeded(seed, 64, |u| plausible_request(u, engine.state(), now))],
            };
            let Ok(decision) = decide(engine.state(), &Settings::default(), now, &unit) else {
                assert!(seed > 1, "the long texts were refused");
                continue;
            };
            let events = Vec::from_iter(decision.events.iter().map(outline));
            let durable = engine.position();
            engine.submit(now, &unit).unwrap();
            // Beginning a segment syncs, and so begins a batch.
            if engine.position() != durable {
                place = 0;
            }
            if !events.is_empty() {
                records.push(Record { place, events });
                place += 1;
            }
        }
        engine.commit().unwrap();
        engine.tidy(now);
        let ids = engine.state().sessions().map(|session| session.id().to_string());
        sessions.insert(engine.position(), ids.collect());
    }
    engine.close();
    records.push(Record { place: 0, events: Vec::new() });

    let entries = fs::read_dir(&folder).unwrap().map(Result::unwrap);
    let file = |entry: fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())
    };
    Written { files: entries.map(file).collect(), records, sessions }
}

fn outline(event: &Event) -> (String, u64, String) {
    let kind = match json!(event.change) {
        Value::Object(fact) => fact.keys().next().unwrap().clone(),
        name => name.as_str().unwrap().into(),
    };
    (event.session.as_deref().unwrap_or_default().into(), event.at.get(), kind)
}

fn checksum(bytes: &[u8]) -> u64 {
    crc32fast::hash(bytes).into()
}

/// The name of the file with this number, after the page's example.
fn file_name(number: u64, extension: &str) -> String {
    let rows = page::table("File");
    let example = rows.iter().find_map(|row| quoted(row[0]).strip_suffix(extension)).unwrap();
    format!("{number:0digits$}{extension}", digits = example.len())
}

/// The numbers of a header by their names, and its version under `version`.
type Header = HashMap<&'static str, u64>;

/// Takes the header off the start of a manifest, a segment or a snapshot.
fn read_header(file: &str, rest: &mut &[u8]) -> Header {
    let [layout] = Layout::under("Headers");
    let fields = layout.read(rest);
    let magic = str::from_utf8(fields.bytes("magic")).unwrap();
    let row = page::table("Magic").into_iter().find(|row| quoted(row[0]) == magic);
    let row = row.unwrap_or_else(|| panic!("the page lacks the magic {magic:?}"));
    let names = Vec::from_iter(row[1].split(';').map(quoted));
    assert_eq!(names.len() as u64, fields.number("count"), "the numbers of a {file}: {names:?}");
    assert_eq!(row[0], format!("`{magic}` ({file}, {} bytes)", fields.all.len()));

    let checked = &fields.all[..fields.all.len() - fields.bytes("checksum").len()];
    assert_eq!(fields.number("checksum"), checksum(checked));
    assert!((1..=FORMAT_VERSION.into()).contains(&fields.number("version")));
    let numbers = fields.bytes("count ×");
    let numbers = numbers.chunks(numbers.len() / names.len()).map(little_endian);
    names.into_iter().zip(numbers).chain([("version", fields.number("version"))]).collect()
}

/// The frames of a segment, up to where only zeros follow.
fn read_frames<'a>(segment: &Header, mut rest: &'a [u8]) -> Vec<Fields<'a>> {
    let [layout, checked] = Layout::under("Frames");
    let mut frames = Vec::new();
    while rest.iter().any(|&byte| byte != 0) {
        let offset = segment["file_length"] - rest.len() as u64;
        let frame = layout.read(&mut rest);
        let checked = checked.write(&[
            ("salt", &segment["salt"].to_le_bytes()),
            ("number", &segment["number"].to_le_bytes()),
            ("offset", &offset.to_le_bytes()),
            ("frame_start", frame.all),
        ]);
        assert_eq!(frame.number("header_checksum"), checksum(&checked));
        assert_eq!(frame.number("record_checksum"), checksum(frame.bytes("record")));
        frames.push(frame);
    }
    frames
}

/// The segments that the manifest lists, as each one's header and its records by position.
fn read_log(files: &Files, manifest: &Header) -> Vec<(Header, BTreeMap<u64, Record>)> {
    let ([layout], decoder) = (Layout::under("Records"), Decoder::new(SCHEMA));
    let format_1 = Decoder::new(schemas::FORMAT_1);
    let fact = page::word_after("An event's body is a");
    let read_record = |frame: &Fields| {
        let (mut rest, mut events) = (frame.bytes("record"), Vec::new());
        while !rest.is_empty() {
            let event = layout.read(&mut rest);
            assert!(event.number("flags") <= 1);
            let session = str::from_utf8(event.bytes("session")).unwrap();
            let body = decoder.decode(&fact, event.bytes("body")).unwrap();
            let is_of_format_1 = format_1.decode(&fact, event.bytes("body")).is_some();
            assert_eq!(event.number("version"), if is_of_format_1 { 1 } else { 2 }, "{body}");
            events.push((session.into(), event.number("at"), body[0].as_str().unwrap().into()));
        }
        (frame.number("position"), Record { place: frame.number("place"), events })
    };
    let read_segment = |number| {
        let file = &files[&file_name(number, ".log")];
        let mut rest = &file[..];
        let header = read_header("segment", &mut rest);
        assert_eq!(
            (header["salt"], header["number"], header["file_length"]),
            (manifest["salt"], number, file.len() as u64)
        );
        let records = read_frames(&header, rest).iter().map(read_record).collect();
        (header, records)
    };
    (manifest["first_segment"]..=manifest["last_segment"]).map(read_segment).collect()
}

/// Compares all that the page finds in the files with what was written. Returns the manifest.
fn check(Written { files, records, sessions }: &Written) -> Header {
    let mut rest = &files["manifest"][..];
    let manifest = read_header("manifest", &mut rest);
    assert!(rest.is_empty());
    assert_eq!(manifest["closed_at"], records.len() as u64);

    let log = read_log(files, &manifest);
    assert!(log.len() > 1 && log.len() == named(files, ".log").len());
    let mut next = log[0].0["first_position"];
    for (header, found) in &log {
        assert_eq!(header["first_position"], next);
        let first_event = records[next as usize - 1].events.first();
        let first_time = first_event.map_or(START + 59, |(_, at, _)| *at);
        assert_eq!(header["begun_at"], if header["number"] == 1 { 0 } else { first_time });
        for (&position, record) in found {
            assert_eq!((position, record), (next, &records[next as usize - 1]));
            next += 1;
        }
    }
    assert_eq!(next - 1, manifest["closed_at"]);

    let snapshots = named(files, ".snapshot");
    assert!(!snapshots.is_empty());
    for name in snapshots {
        let mut body = &files[&name][..];
        let header = read_header("snapshot", &mut body);
        let position = header["position"];
        assert_eq!(name, file_name(position, ".snapshot"));
        assert_eq!((header["salt"], header["version"]), (manifest["salt"], FORMAT_VERSION.into()));
        assert_eq!(header["body_length"], body.len() as u64);
        assert_eq!(header["body_checksum"], checksum(body));
        let (_, in_segment) = &log[(header["segment"] - manifest["first_segment"]) as usize];
        assert!(in_segment.contains_key(&position));

        let state = Decoder::new(SCHEMA).decode(&page::word_after("and a snapshot's a"), body);
        let state = state.unwrap();
        let ids = state["sessions"].as_array().unwrap().iter().map(|session| &session["id"]);
        assert_eq!(json!(Vec::from_iter(ids)), json!(sessions[&position]));
    }

    let listed = Vec::from_iter(page::table("File").into_iter().map(|row| quoted(row[0])));
    for name in files.keys().filter(|name| !name.starts_with('0')) {
        assert!(listed.contains(&name.as_str()), "the page does not list the file {name}");
    }
    manifest
}

#[test]
fn the_page_describes_the_version_that_is_written() {
    assert_eq!(page::word_after("# The format Version"), FORMAT_VERSION.to_string());
}

#[test]
fn a_store_with_all_its_history_reads_as_the_page_says() {
    assert_eq!(check(&write(small_files()))["first_segment"], 1);
}

#[test]
fn a_store_that_dropped_history_reads_as_the_page_says() {
    assert!(check(&write(keeping(Some(0), None)))["first_segment"] > 1);
}
