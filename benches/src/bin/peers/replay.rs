//! Rebuilds one state from all of its events. SQLite has a row for each, and the same reducer.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use bincode::config::standard;
use lastword_benches::workload::opening;
use lastword_benches::{scratch_folder, without_snapshots};
use lastword_core::{Change, Event, SessionId, Settings, State, Timestamp, decide, evolve};
use lastword_store::{FileLog, Folder, Replay};

use crate::race::{Contestant, Round};
use crate::sqlite::connect;

struct Encoding {
    encode: fn(&Change) -> Result<Vec<u8>>,
    decode: fn(&[u8]) -> Result<Change>,
}

const BINCODE: Encoding = Encoding {
    encode: |change| Ok(bincode::serde::encode_to_vec(change, standard())?),
    decode: |body| Ok(bincode::serde::borrow_decode_from_slice(body, standard())?.0),
};

const JSON: Encoding = Encoding {
    encode: |change| Ok(serde_json::to_vec(change)?),
    decode: |body| Ok(serde_json::from_slice(body)?),
};

pub fn contestants(chats: u64, steps: u64) -> Result<Vec<Contestant<'static>>> {
    // With their own times, the commands make the same events everywhere.
    let requests = || opening(chats, steps).zip(1_800_000_000_000..).map(|(it, at)| it.at(at));
    let (mut live, mut events, settings) = (State::default(), Vec::new(), Settings::default());
    for request in requests() {
        for event in decide(&live, &settings, Timestamp::default(), &[request])?.events {
            evolve(&mut live, &event);
            events.push(event);
        }
    }
    let count = events.len() as f64;
    let timed = |name, replay: Box<dyn Fn() -> Result<State>>| {
        let live = live.clone();
        let round = move || {
            let began = Instant::now();
            let (state, took) = (replay()?, began.elapsed());
            ensure!(state == live, "{name} rebuilt another state");
            Ok(Round { rate: count / took.as_secs_f64(), latencies: Vec::new(), cost: None })
        };
        Contestant { name, round: Box::new(round) }
    };

    let folder = scratch_folder()?;
    without_snapshots(folder.path(), requests())?;
    let from_log = move || Ok(FileLog::read::<Replay>(Arc::new(Folder::new(&folder)))?.state);
    let mut field = vec![timed("lastword", Box::new(from_log))];
    for (name, encoding) in [("sqlite-bincode", BINCODE), ("sqlite-json", JSON)] {
        let folder = scratch_folder()?;
        write_table(folder.path(), &events, &encoding)?;
        field.push(timed(name, Box::new(move || read_table(folder.path(), &encoding))));
    }
    Ok(field)
}

fn write_table(folder: &Path, events: &[Event], encoding: &Encoding) -> Result<()> {
    let mut connection = connect(folder)?;
    let transaction = connection.transaction()?;
    transaction.execute("CREATE TABLE events (session, at, body)", [])?;
    for Event { session, at, change, .. } in events {
        let row = (session.as_deref(), at.get() as i64, (encoding.encode)(change)?);
        transaction.prepare_cached("INSERT INTO events VALUES (?, ?, ?)")?.execute(row)?;
    }
    Ok(transaction.commit()?)
}

fn read_table(folder: &Path, encoding: &Encoding) -> Result<State> {
    let (connection, mut state) = (connect(folder)?, State::default());
    let mut statement =
        connection.prepare("SELECT session, at, body FROM events ORDER BY rowid")?;
    let (mut rows, mut session) = (statement.query([])?, None::<SessionId>);
    while let Some(row) = rows.next()? {
        let name = row.get_ref(0)?.as_bytes_or_null()?;
        if session.as_ref().map(SessionId::as_bytes) != name {
            session = name.map(str::from_utf8).transpose()?.map(Into::into);
        }
        let at = Timestamp::from(row.get_ref(1)?.as_i64()? as u64);
        let change = (encoding.decode)(row.get_ref(2)?.as_blob()?)?;
        evolve(&mut state, &Event::new(session.clone(), at, change));
    }
    Ok(state)
}
