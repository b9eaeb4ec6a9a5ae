//! The results that are not the library's own types. Their doc comments go into the schema.

use std::collections::BTreeMap;

use lastword::{Answer, Hold, SessionId, UnsettledAgent, Update, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

/// The result of a command.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Answered {
    /// How it was taken.
    pub answer: Answer,
}

impl Answered {
    pub const OK: Self = Self { answer: Answer::Ok };
}

/// The result of several commands that were stored as one.
#[derive(Serialize, JsonSchema)]
pub struct AllAnswered {
    /// Always `ok`.
    pub answer: Answer,
    /// One for each command.
    pub answers: Vec<Answer>,
}

/// Sessions, in the order of their ids.
#[derive(Serialize, JsonSchema)]
pub struct SessionPage {
    /// The sessions.
    sessions: Vec<Summary>,
    /// What to give as `after` for the next page. None at the end.
    next: Option<SessionId>,
}

impl SessionPage {
    pub fn new(mut views: impl Iterator<Item = View>, limit: usize) -> Self {
        let sessions: Vec<_> = views.by_ref().take(limit).map(Summary::from).collect();
        let next = views.next().and(sessions.last()).map(|last| last.session.clone());
        Self { sessions, next }
    }
}

/// What a list shows of a session. The fields are its view's.
#[derive(Serialize, JsonSchema)]
struct Summary {
    session: SessionId,
    parent: Option<SessionId>,
    label: Option<String>,
    working: bool,
    hold: Option<Hold>,
    resumable: bool,
}

impl From<View> for Summary {
    fn from(View { session, parent, label, working, hold, resumable, .. }: View) -> Self {
        Self { session, parent, label, working, hold, resumable }
    }
}

/// The agents that a relaunch needs evidence about.
#[derive(Serialize, JsonSchema)]
pub struct UnsettledAgents {
    /// The agents.
    #[serde(serialize_with = "serialize_agents")]
    pub agents: Vec<UnsettledAgent>,
}

fn serialize_agents<S: Serializer>(agents: &[UnsettledAgent], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(agents.iter().map(|agent| with_data(json!(agent), ["/process"])))
}

/// What this release is, and what it can do.
#[derive(Serialize, JsonSchema)]
pub struct Hello {
    /// Always `lastword`.
    pub name: &'static str,
    /// The release.
    pub version: &'static str,
    /// Grows when a method's meaning changes.
    pub protocol: u32,
    /// The newest stored format that it reads.
    pub format: u16,
    /// Each method, with the names of its parameters.
    pub methods: BTreeMap<&'static str, Vec<&'static str>>,
}

/// A view as the protocol gives it.
pub fn view_json(view: &View) -> Value {
    let replaced = (0..view.replaced.len()).map(|place| format!("/replaced/{place}/process"));
    with_data(json!(view), replaced.chain(["/data".into(), "/agent/process".into()]))
}

/// The parameters of `changed`.
pub fn update_json(update: &Update) -> Value {
    json!({"session": update.session, "view": update.view.as_ref().map(view_json)})
}

/// The rules keep the host's own data as text. This makes it JSON again, at each pointer.
pub fn with_data(mut json: Value, pointers: impl IntoIterator<Item: AsRef<str>>) -> Value {
    for pointer in pointers {
        if let Some(field) = json.pointer_mut(pointer.as_ref())
            && let Some(Ok(parsed)) = field.as_str().map(serde_json::from_str)
        {
            *field = parsed;
        }
    }
    json
}
