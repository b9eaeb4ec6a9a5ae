//! Each stage of a command's way to the disk and back.
#![allow(missing_docs, clippy::unwrap_used, reason = "a benchmark")]

use std::sync::Arc;
use std::time::Duration;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use lastword::command::{Evidence, Relaunch};
use lastword::{Found, Reader, Request};
use lastword_benches::workload::{CHATS, TURN, WARM, chat, commands, opening};
use lastword_benches::{Recorder, scratch_folder, without_snapshots};
use lastword_core::{Event, Settings, State, Timestamp, decide, evolve};
use lastword_store::{FileLog, FileOptions, Folder, Log, Replay};

const COMMANDS: u64 = CHATS * TURN;

fn play(state: &mut State, requests: impl IntoIterator<Item = Request>) -> Vec<Event> {
    let (settings, mut log) = (Settings::default(), Vec::new());
    for (now, request) in (0..).zip(requests) {
        let events = decide(state, &settings, now.into(), &[request]).unwrap().events;
        events.iter().for_each(|event| evolve(state, event));
        log.extend(events);
    }
    log
}

fn rules(c: &mut Criterion) {
    let (mut warm, settings, now) = (State::default(), Settings::default(), Timestamp::default());
    play(&mut warm, opening(CHATS, WARM));
    let requests = Vec::from_iter(commands(CHATS, WARM).take(COMMANDS as usize));
    let events = play(&mut warm.clone(), requests.clone());

    let mut group = c.benchmark_group("rules");
    group.throughput(Throughput::Elements(CHATS));
    group.bench_function("decide", |b| {
        let next_of_each_chat = || requests[..CHATS as usize].chunks(1);
        b.iter(|| next_of_each_chat().for_each(|it| _ = decide(&warm, &settings, now, it).unwrap()))
    });
    group.bench_function("relaunch", |b| {
        let evidence = (0..CHATS).map(|number| Evidence::new(chat(number), 1, Found::Absent));
        let relaunch = [Relaunch::new().evidence(Vec::from_iter(evidence)).into()];
        b.iter(|| decide(&warm, &settings, now, &relaunch).unwrap())
    });
    group.throughput(Throughput::Elements(events.len() as u64));
    group.bench_function("evolve", |b| {
        let run = |state: &mut State| events.iter().for_each(|event| evolve(state, event));
        b.iter_batched_ref(|| warm.clone(), run, BatchSize::LargeInput);
    });
    group.bench_function("encode bodies", |b| {
        let (mut bytes, encoding) = (Vec::new(), bincode::config::standard());
        b.iter(|| {
            bytes.clear();
            for Event { change, .. } in &events {
                bincode::serde::encode_into_std_write(change, &mut bytes, encoding).unwrap();
            }
        })
    });
}

fn store(c: &mut Criterion) {
    let (recorder, now) = (Recorder::default(), Timestamp::default());
    let mut engine = recorder.engine();
    opening(CHATS, TURN).for_each(|request| _ = engine.submit(now, &[request]).unwrap());
    let records = recorder.take();

    let mut group = c.benchmark_group("store");
    // Short, since each round of appending takes a megabyte of disk.
    group.warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    group.sample_size(10).throughput(Throughput::Elements(records.len() as u64));
    group.bench_function("append and sync", |b| {
        let folder = scratch_folder().unwrap();
        let disk = Arc::new(Folder::new(&folder));
        let mut log = FileLog::open(disk, FileOptions::default(), &mut Replay::default()).unwrap();
        b.iter(|| {
            records.iter().for_each(|record| log.append(record, now).unwrap());
            log.sync().unwrap();
        })
    });

    let folder = scratch_folder().unwrap();
    without_snapshots(folder.path(), opening(CHATS, WARM)).unwrap();
    group.throughput(Throughput::Elements(opening(CHATS, WARM).count() as u64));
    group.bench_function("replay", |b| b.iter(|| Reader::open(&folder).unwrap()));

    // A host that finds this much log takes a snapshot at once.
    drop(lastword::Host::open(&folder).unwrap());
    let mut files = folder.path().read_dir().unwrap().flatten();
    assert!(files.any(|it| it.path().extension().is_some_and(|it| it == "snapshot")));
    group.throughput(Throughput::Elements(CHATS));
    group.bench_function("open from a snapshot", |b| b.iter(|| Reader::open(&folder).unwrap()));
}

criterion_group!(benches, rules, store);
criterion_main!(benches);
