//! The events that a host may want to act on, in types that later releases keep.

use serde::Serialize;

use crate::event::Fact;
use crate::*;

/// What an event says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of the commands and the view")]
pub enum Happening {
    /// The session was created, or opened again.
    #[non_exhaustive]
    Opened {},
    /// A person closed it.
    #[non_exhaustive]
    Closed {},
    /// It was dropped for good.
    #[non_exhaustive]
    Forgotten {},
    /// A process began to serve it.
    #[non_exhaustive]
    AgentStarted { agent: AgentNumber },
    /// The host lost contact with its agent.
    #[non_exhaustive]
    AgentLost {},
    /// An agent was proven gone.
    #[non_exhaustive]
    AgentGone { agent: AgentNumber },
    /// A message was sent.
    #[non_exhaustive]
    Sent { send: SendId, by: By, queued: bool, text: Option<Text> },
    /// A message came to its end.
    #[non_exhaustive]
    SendEnded { send: SendId, state: SendState, detail: Option<Detail> },
    /// The queue was held.
    #[non_exhaustive]
    HoldSet { hold: Hold },
    /// That hold was lifted.
    #[non_exhaustive]
    HoldLifted { hold: Hold },
    /// A turn began.
    #[non_exhaustive]
    TurnStarted { turn: TurnId },
    /// A turn got its outcome. One that is unconfirmed can get another.
    #[non_exhaustive]
    TurnEnded {
        turn: TurnId,
        outcome: Outcome,
        by: Option<By>,
        cause: Option<Cause>,
        detail: Option<Detail>,
        ended_at: Timestamp,
    },
    /// A stop was recorded.
    #[non_exhaustive]
    Stopped { reason: StopReason, turn: Option<TurnId> },
    /// The session began to wait for something.
    #[non_exhaustive]
    WaitBegan { wait: WaitId, wait_kind: WaitKind },
    /// That wait was over.
    #[non_exhaustive]
    WaitEnded { wait: WaitId },
    /// The agent asked a person.
    #[non_exhaustive]
    Asked { prompt: WaitId, tool: Text },
    /// A person answered.
    #[non_exhaustive]
    Responded { prompt: WaitId, answer: PromptAnswer, words: Vec<Text> },
    /// An orchestrator got news of a worker, such as a report.
    #[non_exhaustive]
    News { worker: SessionId, news: News, state: Option<ReportState>, text: Option<Text> },
    /// A worker was asked to report.
    #[non_exhaustive]
    WrapUpIssued { send: SendId },
    /// A task began.
    #[non_exhaustive]
    TaskStarted { send: SendId },
    /// It got its outcome.
    #[non_exhaustive]
    TaskEnded { outcome: TaskOutcome, detail: Option<Detail> },
    /// Bookkeeping. A later release may give some of it a kind of its own.
    #[non_exhaustive]
    Other {},
}

impl Happening {
    pub(super) fn of(fact: &Fact) -> Self {
        match fact.clone() {
            Fact::Opened { .. } | Fact::Reopened => Self::Opened {},
            Fact::Closed => Self::Closed {},
            Fact::Forgotten { .. } => Self::Forgotten {},
            Fact::AgentStarted { agent, .. } => Self::AgentStarted { agent },
            Fact::AgentLost | Fact::AgentOrphaned => Self::AgentLost {},
            Fact::AgentGone { agent, .. } => Self::AgentGone { agent },
            Fact::Sent { send, by, queued, text, .. } => Self::Sent { send, by, queued, text },
            Fact::SendEnded { send, state, detail } => Self::SendEnded { send, state, detail },
            Fact::HoldSet { hold, .. } => Self::HoldSet { hold },
            Fact::HoldLifted { hold } => Self::HoldLifted { hold },
            Fact::TurnStarted { turn, .. } => Self::TurnStarted { turn },
            Fact::TurnDecided { turn, verdict } => {
                let session::Verdict { outcome, by, cause, detail, ended_at, .. } = verdict;
                Self::TurnEnded { turn, outcome, by, cause, detail, ended_at }
            }
            Fact::StopRecorded { reason, turn, .. } => Self::Stopped { reason, turn },
            Fact::WaitBegan { wait } => Self::WaitBegan { wait: wait.id, wait_kind: wait.kind },
            Fact::WaitEnded { wait } => Self::WaitEnded { wait },
            Fact::Asked { wait, prompt } => Self::Asked { prompt: wait, tool: prompt.tool.clone() },
            Fact::Responded { response } => {
                let session::Response { wait, answer, words, .. } = (*response).clone();
                Self::Responded { prompt: wait, answer, words }
            }
            Fact::DigestNoted { entry } => {
                let session::Entry { worker, kind, about, .. } = *entry;
                Self::News { worker, news: kind, state: about.state, text: about.text }
            }
            Fact::WrapUpIssued { send, .. } => Self::WrapUpIssued { send },
            Fact::TaskStarted { terms } => Self::TaskStarted { send: terms.send },
            Fact::TaskEnded { outcome, detail } => Self::TaskEnded { outcome, detail },
            _ => Self::Other {},
        }
    }
}
