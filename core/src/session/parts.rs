//! The records inside a session. Events and snapshots store them as they are, so their shapes are
//! part of the format. A field that is skipped came after format 1: it is set by a fact of its own,
//! and a snapshot keeps it as an addition.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Window;
use crate::ids::{Ordinal, StopNumber};
use crate::*;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Agent {
    pub number: AgentNumber,
    pub process: Option<Data>,
    pub contact: Contact,
    pub last_heard: Timestamp,
    pub was_handed_a_send: bool,
    pub ending: bool,
    pub host_quit: bool,
    /// The latest one. It outlives its work, since the answer can follow the turn's end.
    pub interrupt: Option<Interrupt>,
    /// An agent has one effect at a time: `interrupt`, `end_agent` or `probe`.
    pub effect_listed_at: Ordinal,
    /// It has said that it has more to do.
    #[serde(skip)]
    pub active: bool,
    /// It was given lastword's tools, and has worked without listing them.
    #[serde(skip)]
    pub lacks_tools: bool,
    /// Why it died.
    #[serde(skip)]
    pub detail: Option<Detail>,
    /// Its background work is ended as it appears (S11).
    #[serde(skip)]
    pub background_banned: bool,
    #[serde(skip)]
    pub background_end_listed_at: Ordinal,
    /// It was started in a way that no longer holds (Q7).
    #[serde(skip)]
    pub outdated: bool,
    /// The latest responses to its prompts, for a host that finds one stored and not passed on.
    #[serde(skip)]
    pub responses: Window<Arc<Response>>,
}

/// What the events of format 1 imply, and its snapshots left out. A session that was restored from
/// such a snapshot lacks it, so no rule reads it and comparisons pass over it.
#[derive(Clone, Debug, Default)]
pub(crate) struct ForViews<T>(pub T);

impl<T> PartialEq for ForViews<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for ForViews<T> {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Contact {
    Live,
    /// Stops after this one were made while it was lost (T4).
    Lost {
        after: StopNumber,
    },
    Orphaned,
    Gone,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Interrupt {
    pub stop: StopNumber,
    pub turn: Option<TurnId>,
    pub answered: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub id: TurnId,
    pub agent: AgentNumber,
    pub kind: TurnKind,
    pub started_at: Timestamp,
    pub claims: Claims,
    /// The agent has answered an interrupt with "not running" (S6).
    pub disowned: bool,
    pub reported: Reported,
    pub role: Role,
    /// None while it runs.
    pub verdict: Option<Verdict>,
    /// Those that opened or joined it, up to a window's worth.
    #[serde(skip)]
    pub sends: ForViews<Window<SendId>>,
}

/// The weightiest report made during a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reported {
    Nothing,
    Progress,
    Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Ordinary,
    WrapUp,
    /// A wrap-up that began after the digest had said `silent` (W5).
    LateWrapUp,
}

/// The rows of the table of turn ends, and T7.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    Said(End),
    Superseded,
    Gone { host_quit: bool },
    Lost,
}

/// A turn's outcome, with its basis (G3).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub outcome: Outcome,
    pub by: Option<By>,
    pub cause: Option<Cause>,
    pub ending: Ending,
    /// The stop that held the turn, whether or not it decided the end.
    pub claimed_by: Option<StopNumber>,
    pub ended_at: Timestamp,
    pub detail: Option<Detail>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Send {
    pub id: SendId,
    pub by: By,
    pub state: SendState,
    pub text: Option<Text>,
    pub notice: Option<Notice>,
    pub detail: Option<Detail>,
    pub claims: Claims,
    pub made_at: Ordinal,
    pub listed_at: Ordinal,
    #[serde(skip)]
    pub attachments: Vec<Attachment>,
    #[serde(skip)]
    pub data: Option<Data>,
}

impl Send {
    pub fn bytes(&self) -> usize {
        message_bytes(&self.text, &self.attachments, &self.data)
    }

    pub fn is_with_agent(&self) -> bool {
        matches!(self.state, SendState::HandedOver | SendState::Accepted)
    }

    pub fn is_before_hand_over(&self) -> bool {
        matches!(self.state, SendState::Queued | SendState::Pending)
    }
}

pub(crate) fn message_bytes(
    text: &Option<Text>,
    attachments: &[Attachment],
    data: &Option<Data>,
) -> usize {
    let attached = attachments.iter().map(|attachment| &attachment.data);
    text.iter().chain(attached).map(|text| text.len()).chain(data.as_deref().map(str::len)).sum()
}

/// What is kept of a send that has ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PastSend {
    pub id: SendId,
    pub by: By,
    pub state: SendState,
    pub notice: Option<Notice>,
    pub made_at: Ordinal,
    /// Unless it was delivered, its text and its detail, so that a host can offer to send it again.
    pub undelivered: Option<Arc<Undelivered>>,
    #[serde(skip)]
    pub data: Option<Data>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Undelivered {
    pub text: Option<Text>,
    pub detail: Option<Detail>,
    #[serde(skip)]
    pub attachments: Vec<Attachment>,
}

impl From<&PastSend> for Send {
    fn from(past: &PastSend) -> Self {
        let PastSend { id, by, state, notice, made_at, undelivered, data } = past.clone();
        let Undelivered { text, detail, attachments } =
            undelivered.as_deref().cloned().unwrap_or_default();
        let (claims, listed_at) = (Claims::default(), made_at);
        Self { id, by, state, text, notice, detail, claims, made_at, listed_at, attachments, data }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stop {
    pub number: StopNumber,
    pub reason: StopReason,
    pub turn: Option<TurnId>,
    pub at: Timestamp,
    pub caller: Option<Arc<SessionId>>,
    pub answer: Option<StopReceipt>,
}

/// S4, lowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rank {
    Other,
    OwnOrchestrator,
    Person,
}

/// "If this ends, it ended because of me."
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub stop: StopNumber,
    pub reason: StopReason,
    pub rank: Rank,
    pub at: Timestamp,
}

/// The claims on one turn or send. One that yielded is kept, and counts again if evidence voids
/// the one above it (T4).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Claims(pub Vec<Claim>);

/// When each hold was set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Holds {
    pub stopped: Option<Ordinal>,
    pub failed: Option<Ordinal>,
    pub limit: Option<Ordinal>,
    pub limit_resets_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Wait {
    pub id: WaitId,
    pub kind: WaitKind,
    pub until: Option<Timestamp>,
    /// It ends with the agent although its kind does not.
    #[serde(skip)]
    pub tied_to_agent: bool,
    #[serde(skip)]
    pub prompt: Option<Arc<Prompt>>,
}

impl Wait {
    pub fn new(id: WaitId, kind: WaitKind, until: Option<Timestamp>) -> Self {
        Self { id, kind, until, tied_to_agent: false, prompt: None }
    }

    /// Whether it is something in the agent's process that can open a turn by itself.
    pub fn is_background_work(&self) -> bool {
        self.kind.is_background_work() || self.tied_to_agent
    }

    pub fn ends_with_agent(&self) -> bool {
        self.is_background_work() || self.kind.is_prompt()
    }
}

/// What an agent has asked of a person.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Prompt {
    pub tool: Text,
    pub input: Option<Json>,
    pub questions: Vec<PromptQuestion>,
    pub warning: Option<Text>,
    pub can_allow_always: bool,
    pub can_change_input: bool,
}

/// What a person has said to a prompt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Response {
    pub wait: WaitId,
    pub answer: PromptAnswer,
    pub words: Vec<Text>,
    pub input: Option<Json>,
    pub choices: Vec<Vec<Text>>,
}

/// The telling of an orchestrator's digest to its agent (W11).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Briefing {
    pub state: BriefingState,
    /// Its message, once it is sent.
    pub send: Option<SendId>,
    /// The last entry in that message.
    pub cursor: Option<Cursor>,
}

/// Where a worker stands with its orchestrator.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Duty {
    pub report_stands: bool,
    pub user_held: bool,
    pub owed: Option<Owed>,
    /// Until it is in a turn, or over.
    pub wrap_up: Option<WrapUp>,
}

/// A judgement that was put off.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Owed {
    /// For a send or a compaction, which may or may not lead to another judged end (W7).
    UntilAtRest(Basis),
    /// The worker is waiting (W6).
    UntilWaitsEnd(Basis),
    /// A send ended without a turn, while other work was open that may not reach a judged end (W7).
    Entry(News, About),
}

/// What rows 4 to 10 of W3 need to know of a turn. It may outlive the turn's window.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Basis {
    pub turn: TurnId,
    pub by: Option<By>,
    pub cause: Option<Cause>,
    pub reported: bool,
    pub role: Role,
    pub notice: Notice,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct WrapUp {
    pub send: SendId,
    pub basis: Basis,
    /// The digest has said `silent` of it.
    pub given_up: bool,
}

impl WrapUp {
    pub fn role(&self) -> Role {
        if self.given_up { Role::LateWrapUp } else { Role::WrapUp }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub cursor: Cursor,
    pub worker: SessionId,
    pub kind: News,
    pub about: About,
    /// Earlier entries that it stands for, which a full digest dropped.
    pub omitted: u64,
}

/// The particulars of a digest entry.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct About {
    pub turn: Option<TurnId>,
    pub by: Option<By>,
    pub cause: Option<Cause>,
    pub state: Option<ReportState>,
    pub text: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Timer {
    InterruptGrace,
    IdleSweep,
    WrapUpStart,
    AfterLastWait,
    LongWait,
    Stall,
    TaskTimeout,
    TaskGrace,
    TaskContact,
    TaskNextTurn,
    MissingEnd,
}

impl Timer {
    pub const IN_FORMAT_1: usize = 6;
    pub const ALL: [Self; 11] = [
        Self::InterruptGrace,
        Self::IdleSweep,
        Self::WrapUpStart,
        Self::AfterLastWait,
        Self::LongWait,
        Self::Stall,
        Self::TaskTimeout,
        Self::TaskGrace,
        Self::TaskContact,
        Self::TaskNextTurn,
        Self::MissingEnd,
    ];
}
