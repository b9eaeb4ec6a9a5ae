//! The writer thread on the real file system, with its background threads.

use std::io::{BufRead, BufReader, ErrorKind};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::{env, fs, thread};

use lastword_store::maintenance::{backup, verify};
use lastword_store::{Clock, Folder, Writer};

use super::*;

fn folder(path: &Path) -> Arc<Folder> {
    Arc::new(Folder::new(path))
}

/// It rolls, takes snapshots and drops history all the time.
fn restless_writer(path: &Path) -> Result<Writer, Error> {
    let (mut options, mut replay) =
        (FileOptions { background: true, ..small_files() }, Replay::default());
    (options.max_segment_bytes, options.snapshot_after_bytes) = (16 << 10, 16 << 10);
    options.retention.max_bytes = Some(128 << 10);
    let log = FileLog::open(folder(path), options, &mut replay)?;
    Writer::spawn(Engine::new(log, replay, Settings::default()), Clock::System)
}

/// Gives two sessions the same number, atomically.
fn set_pair(writer: &Writer, pair: usize, number: u64) -> Result<(), Error> {
    let set = |side| {
        let session = format!("{side}{pair}");
        [Open::new(&*session).into(), Annotate::new(session, format!("{number:200}")).into()]
    };
    writer.submit_unit([set("a"), set("b")].concat()).wait().map(drop)
}

fn read_pair(state: &State, pair: usize) -> u64 {
    let number = count(state, &format!("a{pair}"));
    assert_eq!(number, count(state, &format!("b{pair}")), "half of a unit is stored");
    number
}

fn read(path: &Path) -> State {
    FileLog::read::<Replay>(folder(path)).unwrap().state
}

#[test]
fn the_lock_admits_one_writer_and_is_free_at_once_although_children_are_being_spawned() {
    let (dir, done) = (tempfile::tempdir().unwrap(), AtomicBool::new(false));
    let open = || FileLog::open(folder(dir.path()), small_files(), &mut Replay::default());
    let first = open().unwrap();
    assert!(matches!(open(), Err(Error::Locked { .. })));
    drop(first);
    let failures = thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(SeqCst) {
                Command::new(env::current_exe().unwrap()).arg("--list").output().unwrap();
            }
        });
        let failures = (0..300).filter(|_| open().is_err()).count();
        done.store(true, SeqCst);
        failures
    });
    assert_eq!(failures, 0);
}

#[cfg(unix)]
#[test]
fn the_folder_and_its_files_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let dir = tempfile::tempdir().unwrap();
    let (store, copy) = (dir.path().join("new/store"), dir.path().join("copy"));
    let writer = restless_writer(&store).unwrap();
    (1..100).for_each(|number| set_pair(&writer, 0, number).unwrap());
    drop(writer);
    backup(folder(&store), folder(&copy), &mut drop).unwrap();
    for path in [store, copy] {
        let files = fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path());
        let mut modes = files.chain([path]).map(|it| it.metadata().unwrap().permissions().mode());
        assert!(modes.all(|mode| mode & 0o077 == 0));
    }
}

#[test]
fn reading_verifying_and_copying_beside_a_live_writer_see_all_that_was_acknowledged() {
    let dir = tempfile::tempdir().unwrap();
    let (store, acknowledged) = (dir.path().join("store"), AtomicU64::new(0));
    let writer = restless_writer(&store).unwrap();
    thread::scope(|scope| {
        let reader = scope.spawn(|| {
            for round in 0..25 {
                let (at_least, copy) =
                    (acknowledged.load(SeqCst), dir.path().join(round.to_string()));
                verify(folder(&store), &mut drop).unwrap();
                backup(folder(&store), folder(&copy), &mut drop).unwrap();
                assert_eq!(verify(folder(&copy), &mut drop).unwrap().torn_bytes, 0);
                assert!(
                    read_pair(&read(&store), 0) >= at_least
                        && read_pair(&read(&copy), 0) >= at_least
                );
            }
        });
        for number in (1..).take_while(|_| !reader.is_finished()) {
            set_pair(&writer, 0, number).unwrap();
            acknowledged.store(number, SeqCst);
        }
    });
}

/// `LASTWORD_TEST_KILLS` sets how many.
#[test]
fn sigkill_under_concurrent_load_loses_nothing_acknowledged() {
    const SUBMITTERS: usize = 8;
    const VICTIM: &str = "LASTWORD_TEST_VICTIM";
    if let Some(store) = env::var_os(VICTIM) {
        let writer = &restless_writer(store.as_ref()).unwrap();
        let state = &read(store.as_ref());
        return thread::scope(|scope| {
            for pair in 0..SUBMITTERS {
                scope.spawn(move || {
                    for number in read_pair(state, pair) + 1.. {
                        set_pair(writer, pair, number).unwrap();
                        println!("\nacknowledged {pair} {number} .");
                    }
                });
            }
        });
    }

    let kills = env::var("LASTWORD_TEST_KILLS").map_or(15, |it| it.parse().unwrap());
    let (dir, mut acknowledged) = (tempfile::tempdir().unwrap(), [0; SUBMITTERS]);
    for kill in 0..kills {
        let mut victim = Command::new(env::current_exe().unwrap());
        victim.args(["--nocapture", "sigkill_under_concurrent_load"]).env(VICTIM, dir.path());
        let mut victim = victim.stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(victim.stdout.take().unwrap()).lines().map(Result::unwrap);
        let replies = lines.filter_map(|line| {
            let (pair, number) =
                line.strip_prefix("acknowledged ")?.strip_suffix(" .")?.split_once(' ')?;
            Some((pair.parse::<usize>().unwrap(), number.parse().unwrap()))
        });
        for (seen, (pair, number)) in replies.enumerate() {
            acknowledged[pair] = number;
            if seen == kill * 37 % 200 {
                victim.kill().unwrap();
            }
        }
        assert_ne!(victim.wait().unwrap().code(), Some(101), "the victim failed by itself");

        let state = read(dir.path());
        for (pair, acknowledged) in acknowledged.iter_mut().enumerate() {
            let stored = read_pair(&state, pair);
            assert!(
                (*acknowledged..=*acknowledged + 1).contains(&stored),
                "{stored} after {acknowledged}"
            );
            *acknowledged = stored;
        }
    }
    verify(folder(dir.path()), &mut drop).unwrap();
    println!("{kills} kills, {} units stored", acknowledged.iter().sum::<u64>());
}

#[test]
#[ignore = "needs LASTWORD_TEST_SMALL_DISK: a folder on a file system of a few MiB, to be filled"]
fn a_full_disk_is_a_clear_error_and_work_goes_on_once_there_is_room() {
    let dir = tempfile::tempdir_in(env::var_os("LASTWORD_TEST_SMALL_DISK").unwrap()).unwrap();
    let (store, ballast) = (dir.path().join("store"), dir.path().join("ballast"));
    fs::write(&ballast, vec![1; 2 << 20]).unwrap();
    let open = || {
        let mut replay = Replay::default();
        let log = FileLog::open(folder(&store), FileOptions::default(), &mut replay).unwrap();
        Writer::spawn(Engine::new(log, replay, Settings::default()), Clock::System).unwrap()
    };

    let writer = open();
    let failure = |number| Some((number, set_pair(&writer, 0, number).err()?));
    let (refused, error) = (1..100_000).find_map(failure).unwrap();
    assert!(matches!(&error, Error::Io { cause, .. } if cause.kind() == ErrorKind::StorageFull));
    assert!(error.to_string().ends_with("make room on the disk and try again"), "{error}");
    drop(writer);

    // It opens while the disk is still full, and needs no reopening once there is room.
    let writer = open();
    assert_eq!(read_pair(&read(&store), 0), refused - 1);
    assert!(set_pair(&writer, 0, refused).is_err());
    fs::remove_file(ballast).unwrap();
    set_pair(&writer, 0, refused).unwrap();
    assert_eq!(read_pair(&read(&store), 0), refused);
    verify(folder(&store), &mut drop).unwrap();
}
