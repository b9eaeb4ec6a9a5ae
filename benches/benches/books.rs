//! The rules alone, then the whole path to the disk and back.
#![allow(missing_docs, clippy::unwrap_used, reason = "a benchmark")]

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use lastword::{Host, Reader, Request};
use lastword_benches::{opening, turns};
use lastword_core::{Event, Settings, State, decide, evolve};

const CHATS: u64 = 1000;
const COMMANDS: usize = 12_000;

fn play(state: &mut State, requests: impl IntoIterator<Item = Request>) -> Vec<Event> {
    let (settings, mut log) = (Settings::default(), Vec::new());
    for (now, request) in (0..).zip(requests) {
        let events = decide(state, &settings, now.into(), &[request]).unwrap().events;
        events.iter().for_each(|event| evolve(state, event));
        log.extend(events);
    }
    log
}

fn pipeline(host: &Host, requests: impl IntoIterator<Item = Request>) {
    let tickets = Vec::from_iter(requests.into_iter().map(|request| host.submit(request)));
    tickets.into_iter().for_each(|ticket| _ = ticket.wait().unwrap());
}

fn rules(c: &mut Criterion) {
    let mut opened = State::default();
    play(&mut opened, opening(CHATS));
    let requests = Vec::from_iter(turns(CHATS).take(COMMANDS));
    let events = play(&mut opened.clone(), requests.clone());

    let mut group = c.benchmark_group("rules");
    group.throughput(Throughput::Elements(COMMANDS as u64));
    group.bench_function("decide and evolve", |b| {
        let run = |(mut state, requests)| (play(&mut state, requests), state);
        b.iter_batched(|| (opened.clone(), requests.clone()), run, BatchSize::LargeInput);
    });
    group.bench_function("evolve", |b| {
        let run = |state: &mut State| events.iter().for_each(|event| evolve(state, event));
        b.iter_batched_ref(|| opened.clone(), run, BatchSize::LargeInput);
    });
}

fn store(c: &mut Criterion) {
    // The system's temporary folder is often in memory, where a sync costs nothing.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (host, mut workload) = (Host::open(&folder).unwrap(), turns(CHATS));
    pipeline(&host, opening(CHATS).chain(workload.by_ref().take(COMMANDS)));

    let mut group = c.benchmark_group("store");
    group.throughput(Throughput::Elements(COMMANDS as u64));
    group.bench_function("replay", |b| b.iter(|| Reader::open(&folder).unwrap()));
    group.bench_function("pipelined", |b| {
        let next = || Vec::from_iter(workload.by_ref().take(COMMANDS));
        b.iter_batched(next, |requests| pipeline(&host, requests), BatchSize::PerIteration);
    });
    group.throughput(Throughput::Elements(1));
    group.bench_function("one submitter", |b| {
        b.iter(|| host.call(workload.next().unwrap()).unwrap())
    });
}

criterion_group!(benches, rules, store);
criterion_main!(benches);
