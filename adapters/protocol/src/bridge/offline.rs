//! Reading a store and looking after it, for a binding. Each call takes a thread.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use lastword::history::Topic;
use lastword::maintenance::{self, Loss};
use lastword::{Error, Location, Reader, Retention, SessionId, Timestamp, TurnId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::callbacks::{Reply, ReplyGuard};
use super::spawn;
use crate::failure::Failure;
use crate::methods::{page_size, query};
use crate::options::location;
use crate::params::typed;
use crate::results::{SessionPage, turns_json};
use crate::view_json;

/// A store as it was at one moment. It is opened by the call `open`.
#[derive(Default)]
pub struct ReaderBridge(Arc<OnceLock<Reader>>);

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all = "snake_case", deny_unknown_fields)]
enum Read {
    Open {
        data: String,
        store: Option<String>,
    },
    View {
        session: SessionId,
    },
    Sessions {
        after: Option<SessionId>,
        limit: Option<usize>,
    },
    Turns {
        session: SessionId,
        before: Option<TurnId>,
        limit: Option<usize>,
    },
    Explain {
        session: SessionId,
        turn: Option<TurnId>,
    },
    History {
        session: Option<SessionId>,
        topics: Option<Vec<Topic>>,
        since: Option<Timestamp>,
        until: Option<Timestamp>,
        after: Option<u64>,
        limit: Option<usize>,
    },
}

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all = "snake_case", deny_unknown_fields)]
enum Upkeep {
    Verify { data: String, store: Option<String> },
    Backup { data: String, store: Option<String>, to: PathBuf },
    Copy { data: String, store: Option<String>, to: String, to_store: Option<String> },
    Compact { data: String, store: Option<String>, keep_bytes: Option<u64>, keep_ms: Option<u64> },
    Salvage { data: PathBuf, to: PathBuf },
}

/// What a sound store holds.
#[derive(Serialize, JsonSchema)]
pub struct Verified {
    /// Records whose checksums hold and whose events decode.
    records: u64,
    /// Sessions at the end of the log.
    sessions: u64,
    /// Snapshots and events of a newer release, which this one cannot check.
    skipped: u64,
    /// Bytes of an unfinished write at the end of the log. The next open cuts them.
    torn_bytes: u64,
}

/// What a compaction did.
#[derive(Serialize, JsonSchema)]
pub struct Compacted {
    /// Events of forgotten sessions that it erased, or took the text out of.
    erased_events: u64,
    /// Segments of old history that it dropped.
    dropped_segments: u64,
}

/// What a salvage saved, and what it could not.
#[derive(Serialize, JsonSchema)]
pub struct Salvaged {
    /// Records copied.
    records: u64,
    /// Sessions in the new store.
    sessions: u64,
    /// The position up to which the state is whole, thanks to a snapshot.
    from_snapshot: Option<u64>,
    /// Where each stretch that could not be read begins, as a file and an offset.
    losses: Vec<String>,
    /// Sessions whose opening was lost.
    lost_sessions: Vec<SessionId>,
}

impl ReaderBridge {
    /// Takes `{"method": …, "params": …}`.
    pub fn call(&self, json: String, reply: Reply) {
        let slot = self.0.clone();
        in_background(json, reply, move |call| read(&slot, call));
    }
}

/// Takes `{"method": …, "params": …}`.
pub fn maintain(json: String, reply: Reply) {
    in_background(json, reply, look_after);
}

fn in_background<Call: for<'j> Deserialize<'j>>(
    json: String,
    reply: Reply,
    work: impl FnOnce(Call) -> Result<Value, Error> + Send + 'static,
) {
    let reply = ReplyGuard::new(reply);
    let _ = spawn("lastword-read", move || {
        let call = typed(&json).map_err(Failure::invalid_request);
        reply.give(call.and_then(|call| Ok(work(call)?)));
    });
}

fn read(slot: &OnceLock<Reader>, call: Read) -> Result<Value, Error> {
    let reader = || slot.get().ok_or(Error::Closed);
    Ok(match call {
        Read::Open { data, store } => {
            let _ = slot.set(Reader::open(location(data, store.as_deref())?)?);
            Value::Null
        }
        Read::View { session } => view_json(&reader()?.view(&session)?),
        Read::Sessions { after, limit } => {
            let views = reader()?.views().skip_while(|view| Some(&view.session) <= after.as_ref());
            json!(SessionPage::new(views, page_size(limit)))
        }
        Read::Turns { session, before, limit } => {
            turns_json(&reader()?.turns(&session, before.as_deref(), page_size(limit))?)
        }
        Read::Explain { session, turn } => json!(reader()?.explain(&session, turn.as_deref())?),
        Read::History { session, topics, since, until, after, limit } => {
            json!(reader()?.history(&query(session, topics, (since, until), after, limit))?)
        }
    })
}

fn look_after(call: Upkeep) -> Result<Value, Error> {
    let at = |data, store: Option<String>| -> Result<Location, Error> {
        location(data, store.as_deref())
    };
    let verified = |maintenance::Verified { records, sessions, skipped, torn_bytes, .. }| {
        json!(Verified { records, sessions, skipped, torn_bytes })
    };
    Ok(match call {
        Upkeep::Verify { data, store } => verified(maintenance::verify(at(data, store)?, drop)?),
        Upkeep::Backup { data, store, to } => {
            json!(maintenance::backup(at(data, store)?, to, drop)?)
        }
        Upkeep::Copy { data, store, to, to_store } => {
            verified(maintenance::copy(at(data, store)?, at(to, to_store)?, drop)?)
        }
        Upkeep::Compact { data, store, keep_bytes, keep_ms } => {
            let mut retention = Retention::default();
            (retention.max_bytes, retention.max_age) =
                (keep_bytes, keep_ms.map(Duration::from_millis));
            let maintenance::Compacted { erased_events, dropped_segments, .. } =
                maintenance::compact_store(at(data, store)?, retention, drop)?;
            json!(Compacted { erased_events, dropped_segments })
        }
        Upkeep::Salvage { data, to } => {
            let maintenance::Salvaged {
                records,
                sessions,
                from_snapshot,
                losses,
                lost_sessions,
                ..
            } = maintenance::salvage(data, to, drop)?;
            let place = |Loss { file, offset, .. }: &Loss| format!("{}:{offset}", file.display());
            let losses = losses.iter().map(place).collect();
            json!(Salvaged { records, sessions, from_snapshot, losses, lost_sessions })
        }
    })
}
