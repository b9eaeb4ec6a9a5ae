//! What a supervised session shows as it works.

use serde::{Deserialize, Serialize};

use crate::agents::update::{PlanEntry, ToolCall, Usage};
use crate::view::{PromptView, TurnView};
use crate::{SendId, SessionId, TurnId, WaitId};

/// One thing that a session's agent has done. Events are not stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Event {
    /// The session.
    pub session: SessionId,
    /// The turn that was running.
    pub turn: Option<TurnId>,
    /// Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder
    /// has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it.
    pub sequence: u64,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What an [`Event`] says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum EventKind {
    /// A turn has begun, opened by these messages. With none, the agent opened it itself.
    #[non_exhaustive]
    TurnStarted { sends: Vec<SendId> },
    /// The agent said this. Pieces join up without separators.
    #[non_exhaustive]
    Text { text: String },
    /// The model thought this. Pieces join up without separators.
    #[non_exhaustive]
    Thought { text: String },
    /// A tool call has begun or changed. It replaces the earlier one with the same id.
    #[non_exhaustive]
    ToolCall { call: Box<ToolCall> },
    /// The agent's whole plan, as it stands now.
    #[non_exhaustive]
    Plan { entries: Vec<PlanEntry> },
    /// The agent has used its model.
    #[non_exhaustive]
    Usage { usage: Usage },
    /// A retry, a warning, or why an agent died. It ends nothing.
    #[non_exhaustive]
    Notice { text: String },
    /// The agent waits for a response.
    #[non_exhaustive]
    Prompt { prompt: PromptView },
    /// That prompt needs no response any more: it was answered, or the agent gave it up.
    #[non_exhaustive]
    PromptWithdrawn { id: WaitId },
    /// The turn has its outcome. `answer` is what the agent said after its last tool call.
    #[non_exhaustive]
    TurnEnded { end: Box<TurnView>, answer: String },
    /// A message waits until the host describes the session's agent.
    #[non_exhaustive]
    AgentNeeded { reason: String },
    /// A line that the agent wrote, or was given. Only a feed that asks for `frames` gets these.
    #[non_exhaustive]
    Frame { from_agent: bool, line: String },
    /// This many events came and went before the feed was first read.
    #[non_exhaustive]
    Missed { count: u64 },
    /// For the packages' adapters: the host's client of the Claude Agent SDK is to be started.
    #[non_exhaustive]
    ClientNeeded { socket: String },
}

impl EventKind {
    /// Whether it has a sequence number of its own.
    pub(super) fn is_counted(&self) -> bool {
        !matches!(self, Self::Frame { .. } | Self::AgentNeeded { .. } | Self::ClientNeeded { .. })
    }

    /// About how much memory the event takes.
    pub(super) fn bytes(&self) -> usize {
        let own = match self {
            Self::Text { text } | Self::Thought { text } | Self::Notice { text } => text.len(),
            Self::Frame { line, .. } => line.len(),
            other => serde_json::to_vec(other).map_or(0, |json| json.len()),
        };
        size_of::<Event>() + own
    }
}

/// Which events a feed gives. The default is all sessions', without the frames.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct EventFilter {
    /// Only this session's.
    pub session: Option<SessionId>,
    /// With `session`, only those for this message. The feed ends when the message has its result.
    pub send: Option<SendId>,
    /// Also the lines to and from the agent, which can hold the secrets of MCP servers.
    #[serde(default)]
    pub frames: bool,
    /// Only `agent_needed` and `client_needed`.
    #[serde(default)]
    pub needs_only: bool,
}

impl EventFilter {
    /// `audience` has the messages that the event is for.
    pub(super) fn admits(&self, kind: &EventKind, audience: &[SendId]) -> bool {
        let is_wanted = match kind {
            EventKind::AgentNeeded { .. } => true,
            EventKind::ClientNeeded { .. } => self.needs_only,
            EventKind::Frame { .. } => self.frames,
            _ => !self.needs_only,
        };
        is_wanted && self.send.as_ref().is_none_or(|send| audience.contains(send))
    }
}
