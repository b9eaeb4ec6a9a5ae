//! The store, on the simulated disk and the real one.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers")]

mod accidents;
mod damage;
mod format_page;
mod golden;
mod maintenance;
mod reading;
mod real_disk;
mod retention;
mod salvage;
mod simulated;
mod snapshots;
mod upgrade;
mod versions;
mod writer;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use lastword_core::command::{Annotate, Open};
use lastword_core::{Labels, Request, Settings, State};
use lastword_store::maintenance::{Verified, verify};
use lastword_store::simulation::{SimDisk, small_files};
use lastword_store::{Engine, Error, FileLog, FileOptions, Replay, Retention};

type Files = BTreeMap<String, Vec<u8>>;

fn open(disk: &SimDisk, options: FileOptions) -> Result<(Engine, lastword_store::Recovery), Error> {
    let mut replay = Replay::default();
    let log = FileLog::open(shared(disk), options, &mut replay)?;
    let recovery = log.recovery().clone();
    Ok((Engine::new(log, replay, Settings::default()), recovery))
}

fn shared(disk: &SimDisk) -> Arc<SimDisk> {
    Arc::new(disk.clone())
}

fn without_snapshots() -> FileOptions {
    FileOptions { snapshot_after_bytes: u64::MAX, reserve_bytes: 0, ..small_files() }
}

fn keeping(max_bytes: Option<u64>, max_age: Option<Duration>) -> FileOptions {
    let mut retention = Retention::default();
    (retention.max_bytes, retention.max_age) = (max_bytes, max_age);
    FileOptions { retention, ..small_files() }
}

/// Runs one command in a batch of its own, at this time.
fn run(engine: &mut Engine, now: u64, request: impl Into<Request>) {
    engine.submit(now.into(), &[request.into()]).unwrap();
    engine.commit().unwrap();
    engine.tidy(now.into());
}

/// A closed store, in which session `c` has been given each number up to this as its data.
fn counted_to(last: u64, options: FileOptions) -> SimDisk {
    let (disk, engine) = counting_to(last, options);
    engine.close();
    disk
}

/// The same, still open.
fn counting_to(last: u64, options: FileOptions) -> (SimDisk, Engine) {
    let disk = SimDisk::new(0);
    let (mut engine, _) = open(&disk, options).unwrap();
    run(&mut engine, 0, Open::new("c"));
    (1..=last).for_each(|n| run(&mut engine, n * 1000, Annotate::new("c", n.to_string())));
    (disk, engine)
}

fn count(state: &State, session: &str) -> u64 {
    let data = state.session(session).and_then(|it| it.view(&Labels::default()).data);
    data.map_or(0, |data| data.trim().parse().unwrap())
}

fn count_on(disk: &SimDisk) -> u64 {
    count(open(disk, without_snapshots()).unwrap().0.state(), "c")
}

fn named(files: &Files, ending: &str) -> Vec<String> {
    files.keys().filter(|name| name.ends_with(ending)).cloned().collect()
}

/// Those that a store cannot do without.
fn essential(disk: &SimDisk) -> Files {
    let mut files = disk.files();
    files.retain(|name, _| name != ".gitignore" && name != "ballast");
    files
}

fn altered(disk: &SimDisk, change: impl FnOnce(&mut Files)) -> SimDisk {
    let mut files = disk.files();
    change(&mut files);
    SimDisk::with_files(files)
}

fn flipped(disk: &SimDisk, name: &str, place: usize) -> SimDisk {
    altered(disk, |files| files.get_mut(name).unwrap()[place] ^= 1)
}

fn zeroed_from(disk: &SimDisk, name: &str, start: usize) -> SimDisk {
    altered(disk, |files| files.get_mut(name).unwrap()[start..].fill(0))
}

fn verified(disk: &SimDisk) -> Result<Verified, Error> {
    verify(shared(disk), &mut drop)
}

/// The offset after a file's last byte that is not zero.
fn used(bytes: &[u8]) -> usize {
    bytes.iter().rposition(|&byte| byte != 0).unwrap() + 1
}

/// The file and offset for which the open is refused. It must change nothing.
#[track_caller]
fn refusal(disk: &SimDisk) -> (String, usize) {
    let before = disk.files();
    let error = open(disk, without_snapshots()).err().unwrap();
    assert_eq!(disk.files(), before);
    let Error::Damaged { path, offset, .. } = error else { panic!("{error}") };
    (path.file_name().unwrap().to_str().unwrap().into(), offset as usize)
}
