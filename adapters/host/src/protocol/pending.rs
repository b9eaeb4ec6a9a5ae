//! Begins a call, and words its result.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::Failure;
use super::request::{COMMON, Call, OTHER_METHODS, Read};
use crate::*;

/// Grows when a method's meaning changes. New methods and parameters show in `hello`'s list.
const PROTOCOL_VERSION: u32 = 1;

/// A call whose result has yet to be taken.
pub struct Pending(Kind);

enum Kind {
    Answer(Ticket<Answer>),
    Answers(Ticket<Vec<Answer>>),
    View(ViewTicket),
    /// It is made when it is taken, and so after every earlier call.
    Read(Read),
    Done,
}

/// The result of a command.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct Answered {
    /// How it was taken.
    answer: Answer,
}

/// The result of several commands that were stored as one.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct AllAnswered {
    /// Always `ok`.
    answer: Answer,
    /// One for each command.
    answers: Vec<Answer>,
}

/// Sessions, in the order of their ids.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct SessionPage {
    /// The sessions.
    sessions: Vec<Summary>,
    /// What to give as `after` for the next page. None at the end.
    next: Option<SessionId>,
}

/// What a list shows of a session. The fields are its view's.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Summary {
    session: SessionId,
    parent: Option<SessionId>,
    label: Option<String>,
    working: bool,
    hold: Option<Hold>,
    resumable: bool,
}

/// The agents that a relaunch needs evidence about.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct UnsettledAgents {
    /// The agents.
    agents: Vec<UnsettledAgent>,
}

/// What this release is, and what it can do.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct Hello {
    /// Always `lastword`.
    name: &'static str,
    /// The release.
    version: &'static str,
    /// Grows when a method's meaning changes.
    protocol: u32,
    /// The newest stored format that it reads.
    format: u16,
    /// Each method, with the names of its parameters.
    methods: BTreeMap<&'static str, Vec<&'static str>>,
}

impl Pending {
    /// The result of a call that only had to be noted.
    pub const DONE: Self = Self(Kind::Done);

    /// Blocks only while the writer's queue is full. Only a server can take a subscription.
    pub fn begin(host: &Host, call: Call) -> Result<Self, Failure> {
        Ok(Self(match call {
            Call::Command(request) => Kind::Answer(host.submit(request)),
            Call::Atomic(requests) => Kind::Answers(host.submit_all(requests)),
            Call::View(session) => Kind::View(host.submit_view(session)),
            Call::Read(read) => Kind::Read(read),
            Call::Subscription(_) => {
                return Err(Failure::invalid_request(
                    "iterate over `changes` or `effects` instead",
                ));
            }
        }))
    }

    pub fn is_ready(&self) -> bool {
        match &self.0 {
            Kind::Answer(ticket) => ticket.is_ready(),
            Kind::Answers(ticket) => ticket.is_ready(),
            Kind::View(ticket) => ticket.is_ready(),
            Kind::Read(_) | Kind::Done => !self.reads_the_log(),
        }
    }

    /// Whether its time grows with the store's history.
    pub(super) fn reads_the_log(&self) -> bool {
        matches!(self.0, Kind::Read(Read::History(_) | Read::Explain(..)))
    }

    pub fn wait(self, host: &Host) -> Result<Value, Failure> {
        Ok(match self.0 {
            Kind::Answer(ticket) => json!(Answered { answer: ticket.wait()? }),
            Kind::Answers(it) => json!(AllAnswered { answer: Answer::Ok, answers: it.wait()? }),
            Kind::View(ticket) => view_json(&ticket.wait()?),
            Kind::Read(Read::Sessions { after, limit }) => json!(sessions(host, after, limit)),
            Kind::Read(Read::History(query)) => json!(host.history(&query)?),
            Kind::Read(Read::Explain(session, turn)) => {
                json!(host.explain(&session, turn.as_deref())?)
            }
            Kind::Read(Read::UnsettledAgents) => unsettled_agents(host),
            Kind::Read(Read::Metrics) => json!(host.metrics()),
            Kind::Read(Read::Hello) => json!(hello()),
            Kind::Done => json!(Answered { answer: Answer::Ok }),
        })
    }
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

fn unsettled_agents(host: &Host) -> Value {
    let agents = host.unsettled_agents();
    let processes = (0..agents.len()).map(|place| format!("/agents/{place}/process"));
    with_data(json!(UnsettledAgents { agents }), processes)
}

/// Makes the host's own data JSON again, and not text.
fn with_data(mut json: Value, pointers: impl Iterator<Item = String>) -> Value {
    for pointer in pointers {
        if let Some(field) = json.pointer_mut(&pointer)
            && let Some(Ok(parsed)) = field.as_str().map(serde_json::from_str)
        {
            *field = parsed;
        }
    }
    json
}

fn sessions(host: &Host, after: Option<SessionId>, limit: usize) -> SessionPage {
    let mut views = host.views(after.as_deref());
    let summary = |View { session, parent, label, working, hold, resumable, .. }| Summary {
        session,
        parent,
        label,
        working,
        hold,
        resumable,
    };
    let sessions: Vec<_> = views.by_ref().take(limit).map(summary).collect();
    let next = views.next().and(sessions.last()).map(|last| last.session.clone());
    SessionPage { sessions, next }
}

fn hello() -> Hello {
    let commands = Command::METHODS.iter().map(|(name, own)| (*name, [own, COMMON].concat()));
    let others = OTHER_METHODS.iter().map(|(name, own)| (*name, own.to_vec()));
    Hello {
        name: "lastword",
        version: env!("CARGO_PKG_VERSION"),
        protocol: PROTOCOL_VERSION,
        format: FORMAT_VERSION,
        methods: commands.chain(others).collect(),
    }
}
