//! The results that are not the library's own types. Their doc comments go into the schema.

use std::collections::BTreeMap;

use lastword::history::TurnPage;
use lastword::{Answer, Hold, SessionId, TaskOutcome, Timestamp, UnsettledAgent, Update, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use crate::view_json::ViewJson;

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
    data: Option<Value>,
    opened_at: Option<Timestamp>,
    active_at: Option<Timestamp>,
    /// That of its latest task. None if it has had none, or that is still open.
    task_outcome: Option<TaskOutcome>,
}

impl From<View> for Summary {
    fn from(view: View) -> Self {
        let View { session, parent, label, working, hold, resumable, opened_at, active_at, .. } =
            view;
        let data =
            view.data.map(|data| serde_json::from_str(&data).unwrap_or_else(|_| json!(data)));
        let task_outcome = view.task.and_then(|task| task.outcome);
        Self {
            session,
            parent,
            label,
            working,
            hold,
            resumable,
            data,
            opened_at,
            active_at,
            task_outcome,
        }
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

/// Any result or notification. The frequent ones are written without building a [`Value`] first.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Payload {
    Answer(Answered),
    View(Box<ViewJson>),
    /// The parameters of `changed`.
    Update {
        session: SessionId,
        view: Option<Box<ViewJson>>,
    },
    Other(Value),
}

impl From<Update> for Payload {
    fn from(update: Update) -> Self {
        Self::Update { session: update.session, view: update.view.map(|it| Box::new(it.into())) }
    }
}

impl From<Value> for Payload {
    fn from(json: Value) -> Self {
        Self::Other(json)
    }
}

pub fn turns_json(page: &TurnPage) -> Value {
    with_data(json!(page), ["/turns/*/messages/*/data"])
}

/// The parameters of `event`.
pub fn event_json(event: &lastword::supervisor::Event) -> Value {
    with_data(json!(event), ["/prompt/input"])
}

/// The rules keep the host's own data as text. This makes it JSON again, at each pointer. In those,
/// `*` stands for every item of a list.
pub fn with_data<'p>(mut json: Value, pointers: impl IntoIterator<Item = &'p str>) -> Value {
    pointers.into_iter().for_each(|pointer| parse_at(&mut json, pointer));
    json
}

fn parse_at(json: &mut Value, pointer: &str) {
    if let Some((list, rest)) = pointer.split_once("/*") {
        let items = json.pointer_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        items.for_each(|item| parse_at(item, rest));
    } else if let Some(field) = json.pointer_mut(pointer)
        && let Some(Ok(parsed)) = field.as_str().map(serde_json::from_str)
    {
        *field = parsed;
    }
}
