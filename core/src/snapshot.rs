//! The state in the form in which it is stored.
//!
//! A session is stored as the fields that format 1 had, and then a list of additions. So a new field
//! of a session is a new kind of addition, and a snapshot of format 1 is one without those lists.

mod additions;

use std::sync::Arc;

use rpds::RedBlackTreeSetSync;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::event::UsedKey;
use crate::ids::Ordinal;
use crate::session::{
    Agent, Digest, Duty, Holds, PastSend, Sends, Stop, Timer, Turn, Wait, Window,
};
use crate::state::{Shared, in_order};
use crate::{Data, Filing, Group, Session, SessionId, State, Timestamp};
pub(crate) use additions::Addition;

/// A [`State`] without its indexes: serialize it, and turn it back with `into`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    shared: Arc<Shared>,
    /// Sorted by whoever stores it, and not by the writer that takes it.
    #[serde(serialize_with = "serialize_in_order")]
    sessions: Vec<Arc<Session>>,
}

impl Snapshot {
    /// Reads a snapshot of format 1. An encoding that names its fields, as JSON does, needs no such
    /// help: plain `deserialize` reads every format.
    pub fn deserialize_format_1<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct FormatOne {
            shared: Arc<Shared>,
            sessions: Vec<StoredSession<()>>,
        }
        let FormatOne { shared, sessions } = FormatOne::deserialize(input)?;
        let sessions = sessions.into_iter().map(|stored| Arc::new(stored.split().0)).collect();
        Ok(Self { shared, sessions })
    }
}

impl State {
    /// The state in a form that can be stored. This copies one pointer for each session.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            shared: self.shared.clone(),
            sessions: self.sessions.values().cloned().collect(),
        }
    }
}

impl From<Snapshot> for State {
    fn from(snapshot: Snapshot) -> Self {
        let mut state = Self::default();
        state.shared = snapshot.shared;
        snapshot.sessions.into_iter().for_each(|session| state.put(session));
        state
    }
}

fn serialize_in_order<S: Serializer>(all: &[Arc<Session>], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(in_order(all.iter()))
}

impl Serialize for Session {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        StoredSession::of(self.clone(), Addition::all_of(self)).serialize(out)
    }
}

impl<'de> Deserialize<'de> for Session {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let (mut session, additions) = StoredSession::<Vec<Addition>>::deserialize(input)?.split();
        for addition in additions {
            addition.restore(&mut session);
        }
        Ok(session)
    }
}

/// Defines the stored fields once, for both directions. `timers` stands apart, since a session has
/// more of them than format 1 had.
macro_rules! stored_session {
    ($($before:ident: $before_type:ty,)* ; $($after:ident: $after_type:ty,)*) => {
        #[derive(Serialize, Deserialize)]
        #[serde(rename = "Session")]
        struct StoredSession<Additions: Default> {
            $($before: $before_type,)*
            timers: [Option<Timestamp>; Timer::IN_FORMAT_1],
            $($after: $after_type,)*
            #[serde(default)]
            additions: Additions,
        }

        impl<Additions: Default> StoredSession<Additions> {
            fn of(session: Session, additions: Additions) -> Self {
                Self {
                    $($before: session.$before,)*
                    timers: std::array::from_fn(|place| session.timers[place]),
                    $($after: session.$after,)*
                    additions,
                }
            }

            fn split(self) -> (Session, Additions) {
                let rest = Session::new(self.id.clone(), None, self.ordinal);
                let session = Session {
                    $($before: self.$before,)*
                    timers: std::array::from_fn(|place| self.timers.get(place).copied().flatten()),
                    $($after: self.$after,)*
                    ..rest
                };
                (session, self.additions)
            }
        }
    };
}

stored_session! {
    id: SessionId,
    parent: Option<SessionId>,
    groups: Arc<[Group]>,
    ordinal: Ordinal,
    closed: bool,
    paused: bool,
    resumable: bool,
    filing: Filing,
    data: Option<Data>,
    keys: Window<UsedKey>,
    ;
    agent: Option<Agent>,
    replaced: Window<Agent>,
    false_starts: u8,
    turn: Option<Turn>,
    past_turns: Window<Turn>,
    stopped_before_turn: bool,
    sends: Sends,
    past_sends: Window<PastSend>,
    holds: Holds,
    stops: Window<Stop>,
    waits: Vec<Wait>,
    duty: Duty,
    busy_workers: RedBlackTreeSetSync<SessionId>,
    digest: Digest,
    wake_listed_at: Ordinal,
}
