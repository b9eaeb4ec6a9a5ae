//! A store of format 1 in a database, which this release carries on. These tests need a server:
//! `.ci/postgres cargo test --test upgrade -- --ignored`.
#![allow(clippy::unwrap_used, reason = "a test's helpers")]

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use ::postgres::{Client, NoTls};
use lastword_core::command::{Annotate, JoinTeam, Open, SetConversation, StartTask, TimeOut};
use lastword_core::{By, Request, Settings, State};
use lastword_postgres::{Address, Database, PostgresArchive, PostgresLog, Terms};
use lastword_store::simulation::SimDisk;
use lastword_store::{Archive, Engine, FileArchive, Retention, copy};

const SNAPSHOT_HEADER_BYTES: usize = 56;
const OF_STORE: &str = "store = (SELECT id FROM lastword.stores WHERE name = $1)";

/// A golden store of format 1, in the rows that the first release would have written.
struct OldStore {
    name: String,
    address: Address,
    client: Client,
    state: State,
}

impl OldStore {
    /// `form` is `whole` or `compacted`.
    fn new(form: &str, name: &str) -> Self {
        let url = env::var("LASTWORD_TEST_POSTGRES").unwrap();
        let name = format!("{name}-{form}-{}", std::process::id());
        let address = Database::parse(&url).unwrap().store(&name).unwrap();
        let files = golden_files(form);
        let folder = FileArchive::new(Arc::new(SimDisk::with_files(files.clone())));
        copy(&folder, &PostgresArchive::new(address.clone()), &mut drop).unwrap();

        // A copy keeps the bytes of records, but writes snapshots in today's format.
        let mut client = Client::connect(&url, NoTls).unwrap();
        let sql = format!(
            "UPDATE lastword.snapshots SET format = 1, checksum = $3, body = $4
            WHERE {OF_STORE} AND position = $2"
        );
        for (file, bytes) in &files {
            let Some(position) = file.strip_suffix(".snapshot") else { continue };
            let position: i64 = position.parse().unwrap();
            let body = &bytes[SNAPSHOT_HEADER_BYTES..];
            let checksum = i64::from(crc32fast::hash(&[&position.to_le_bytes(), body].concat()));
            assert_eq!(client.execute(&sql, &[&name, &position, &checksum, &body]).unwrap(), 1);
        }
        Self { name, address, client, state: folder.replay().unwrap().state }
    }

    /// Dropping the engine without `close` is like a kill.
    fn open(&self) -> Engine {
        let minute = Duration::from_secs(60);
        let terms = Terms { lease: minute, patience: minute, standby: minute };
        // This makes a snapshot due after 64 KiB.
        let mut retention = Retention::default();
        retention.max_bytes = Some(0);
        let (log, replay) =
            PostgresLog::open(&self.address, terms, retention, &false.into()).unwrap();
        assert!(log.unusable_snapshots().is_empty(), "{:?}", log.unusable_snapshots());
        Engine::new(log, replay, Settings::default())
    }

    /// Oldest first.
    fn snapshot_formats(&mut self) -> Vec<i32> {
        let sql =
            format!("SELECT format FROM lastword.snapshots WHERE {OF_STORE} ORDER BY position");
        self.client.query(&sql, &[&self.name]).unwrap().iter().map(|row| row.get(0)).collect()
    }

    /// Returns how many snapshots were compared with replay.
    fn verify(&self) -> u64 {
        PostgresArchive::new(self.address.clone()).verify(&mut drop).unwrap().snapshots_compared
    }
}

fn golden_files(form: &str) -> BTreeMap<String, Vec<u8>> {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../store/tests/golden/1");
    let file = |entry: fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())
    };
    fs::read_dir(golden.join(form)).unwrap().map(Result::unwrap).map(file).collect()
}

/// Facts of format 2 about an old session and a new one, and enough bytes for a snapshot.
fn units() -> [Vec<Request>; 3] {
    let note = || Request::from(Annotate::new("o", "x".repeat(40_000)));
    let conversation = SetConversation::new("late", "c1", "claude");
    [
        vec![conversation.into(), JoinTeam::new("late", "claude").into()],
        vec![Open::new("new").into(), StartTask::new("new", "m", By::Person).into()],
        vec![TimeOut::new("new").into(), note(), note()],
    ]
}

/// CI skips tests by this name where there is no server.
mod postgres {
    use super::{OldStore, units};

    /// Each form, and how many of its two snapshots replay can reach.
    const FORMS: [(&str, u64); 2] = [("whole", 2), ("compacted", 1)];

    #[test]
    #[ignore = "needs PostgreSQL"]
    fn a_store_of_format_1_opens_whole_and_equals_its_replay() {
        for (form, compared) in FORMS {
            let mut store = OldStore::new(form, "opened");
            assert_eq!(store.verify(), compared);
            let engine = store.open();
            assert_eq!(*engine.state(), store.state);
            engine.close();
            assert_eq!(store.snapshot_formats(), [1, 1]);
        }
    }

    #[test]
    #[ignore = "needs PostgreSQL"]
    fn one_that_is_carried_on_opens_whole_after_a_kill_before_or_after_each_commit() {
        let now = 1_800_000_000_000.into();
        for (form, compared) in FORMS {
            let mut store = OldStore::new(form, "killed");
            for unit in units() {
                for commits in [false, true] {
                    let mut engine = store.open();
                    assert_eq!(*engine.state(), store.state);
                    engine.submit(now, &unit).unwrap();
                    if commits {
                        engine.commit().unwrap();
                        store.state = engine.state().clone();
                    }
                }
                store.verify();
            }

            // The first snapshot of format 2 has one of format 1 as its fallback.
            let mut engine = store.open();
            engine.tidy(now);
            engine.close();
            assert_eq!(store.snapshot_formats(), [1, 2]);
            assert_eq!(store.verify(), compared);
            assert_eq!(*store.open().state(), store.state);
        }
    }
}
