//! Hosts that write numbered notes as fast as they can, and the check of what became of those.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::server::Server;
use crate::serve::{lines, open, parse, request};
use crate::support::{signal, wait_for};

const IN_FLIGHT: u64 = 32;

/// A `lastword serve` under load. It opens the session of its name, and annotates that.
pub struct Owner {
    name: String,
    child: Child,
    tally: Arc<Mutex<Tally>>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub name: String,
    pub acknowledged: u64,
    /// The first error.
    pub failure: Option<Value>,
    is_stopping: bool,
}

impl Owner {
    pub fn start(server: &Server, url: &str, name: &str, more: &[&str]) -> Self {
        let mut command =
            server.user.command(&[&["serve", "--data", url, "--store=s"], more].concat());
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let tally = Arc::new(Mutex::new(Tally { name: name.into(), ..Tally::default() }));
        let (shared, session) = (tally.clone(), name.to_owned());
        let load = move || {
            let mut replies = BufReader::new(output).lines().map_while(Result::ok);
            let note = |n| request("annotate", json!({"session": session, "data": {"note": n}}));
            input.write_all(lines([open(&session)]).as_bytes()).ok()?;
            replies.next()?;
            input.write_all(lines((0..IN_FLIGHT).map(note)).as_bytes()).ok()?;
            for n in IN_FLIGHT.. {
                let reply: Value = serde_json::from_str(&replies.next()?).ok()?;
                let mut tally = shared.lock();
                tally.failure = reply.get("error").cloned();
                tally.acknowledged += u64::from(tally.failure.is_none());
                if tally.failure.is_some() || tally.is_stopping {
                    break;
                }
                drop(tally);
                input.write_all(lines([note(n)]).as_bytes()).ok()?;
            }
            drop(input);
            replies.last().map(drop)
        };
        Self { name: name.into(), child, tally, thread: Some(thread::spawn(move || _ = load())) }
    }

    pub fn acknowledged(&self) -> u64 {
        self.tally.lock().acknowledged
    }

    /// Waits for more notes than can have been in flight.
    #[track_caller]
    pub fn goes_on(&self) {
        let enough = self.acknowledged() + 4 * IN_FLIGHT;
        wait_for(&format!("{} to write", self.name), || {
            assert_eq!(self.tally.lock().failure, None);
            (self.acknowledged() >= enough).then_some(())
        });
    }

    pub fn signal(&self, which: Signal) {
        signal(self.child.id(), which);
    }

    #[track_caller]
    pub fn fails(self) -> Tally {
        wait_for("a failure", || self.tally.lock().failure.clone());
        self.finish()
    }

    pub fn finish(mut self) -> Tally {
        self.tally.lock().is_stopping = true;
        self.thread.take().unwrap().join().unwrap();
        self.tally.lock().clone()
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The log holds each owner's notes in turn, each once, with all that was acknowledged and nothing
/// that was said not to be stored.
#[track_caller]
pub fn assert_nothing_lost_or_doubled(server: &Server, owners: &[Tally]) {
    server.call("verify", &[]).exits(0);
    let log = parse(&server.call("log", &["--json"]).exits(0).out);
    let notes = log.as_array().unwrap().iter().filter_map(|it| {
        Some((it["session"].as_str()?, it["event"]["annotated"]["data"].as_str()?))
    });
    let notes = Vec::from_iter(notes);
    let tenures = Vec::from_iter(notes.chunk_by(|a, b| a.0 == b.0));
    assert!(
        tenures.iter().map(|it| it[0].0).eq(owners.iter().map(|it| &it.name)),
        "writers overlap"
    );
    for (stored, owner) in tenures.iter().zip(owners) {
        let is_next = |(n, (_, data)): (usize, &(&str, &str))| parse(data)[0]["note"] == n;
        assert!(
            stored.iter().enumerate().all(is_next),
            "a note of {} is missing or doubled",
            owner.name
        );
        let is_certain =
            owner.failure.as_ref().is_some_and(|it| it["data"]["reason"] != "outcome_unknown");
        let beyond = (stored.len() as u64).checked_sub(owner.acknowledged);
        assert!(
            beyond.is_some_and(|it| it == 0 || !is_certain),
            "{} stored, {owner:?}",
            stored.len()
        );
    }
}
