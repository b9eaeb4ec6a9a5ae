//! What the supervisor remembers of a session. It is kept in the annotation, a key for each note.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::command::Annotate;
use crate::{Data, SessionId, View};

pub(super) trait Note: Serialize + DeserializeOwned {
    const KEY: &str;

    fn of(view: &View) -> Option<Self> {
        serde_json::from_value(annotation(view.data.as_ref()).remove(Self::KEY)?).ok()
    }

    /// `kept` is the session's annotation so far.
    fn store(note: Option<Self>, session: &SessionId, kept: Option<&Data>) -> Annotate {
        let mut annotation = annotation(kept);
        annotation.insert(Self::KEY.into(), json!(note));
        Annotate::new(session, Value::from(annotation).to_string())
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Conversation {
    pub id: String,
    pub protocol: String,
    /// Some agents find a conversation only from the folder where it took place.
    pub folder: String,
}

impl Note for Conversation {
    const KEY: &str = "conversation";
}

/// An orchestrator started this session through its tools.
#[derive(Serialize, Deserialize)]
pub(super) struct Membership {
    /// Which of the team's agents it asked for.
    pub agent: String,
}

impl Note for Membership {
    const KEY: &str = "team";
}

/// The host's own data is kept: beside ours if it is a JSON object, or else under `data`.
fn annotation(data: Option<&Data>) -> Map<String, Value> {
    let Some(data) = data else { return Map::new() };
    serde_json::from_str(data).unwrap_or_else(|_| Map::from_iter([("data".into(), json!(data))]))
}
