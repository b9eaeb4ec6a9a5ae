//! What a supervisor tells its host.

use super::event::EventKind;
use crate::WaitId;
use crate::agents::update::Update;
use crate::agents::{Prompt, driver};

/// What a supervised session wants its host to know.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Activity {
    /// The agent said this. Pieces join up without separators.
    Text(String),
    /// Whether the agent has more to do. While it has, another turn may follow the one that ended.
    Active(bool),
    /// The agent waits for [`respond`](super::Supervisor::respond). Nothing is granted without it.
    Prompt(Prompt),
    /// This prompt needs no response any more.
    PromptWithdrawn(WaitId),
    /// The effect `wake`: this orchestrator's digest has unread entries. One that leads a
    /// [`Team`](super::Team) is sent them instead.
    Wake,
    /// Something went wrong that no view shows, such as the last words of an agent that crashed.
    Trouble(String),
    /// The agent retries, or something deserves a warning. It ends nothing.
    Notice(String),
    /// The agent thinks, uses a tool, plans or counts its tokens.
    Update(Update),
}

impl Activity {
    pub(super) fn of(activity: driver::Activity) -> Self {
        match activity {
            driver::Activity::Text(words) => Self::Text(words),
            driver::Activity::Active(active) => Self::Active(active),
            driver::Activity::Prompt(prompt) => Self::Prompt(prompt),
            driver::Activity::PromptWithdrawn(prompt) => Self::PromptWithdrawn(prompt),
            driver::Activity::Wake => Self::Wake,
            driver::Activity::Trouble(problem) => Self::Trouble(problem),
            driver::Activity::Notice(words) => Self::Notice(words),
            driver::Activity::Update(update) => Self::Update(update),
        }
    }

    /// What an observer gets of an event that came while there was no host.
    pub(super) fn of_missed(kind: &EventKind) -> Option<Self> {
        Some(match kind.clone() {
            EventKind::Text { text } => Self::Text(text),
            EventKind::Notice { text } => Self::Notice(text),
            EventKind::Thought { text } => Self::Update(Update::Thought(text)),
            EventKind::ToolCall { call } => Self::Update(Update::ToolCall(call)),
            EventKind::Plan { entries } => Self::Update(Update::Plan(entries)),
            EventKind::Usage { usage } => Self::Update(Update::Usage(usage)),
            _ => return None,
        })
    }

    /// Prompts have none, since their events are read from the books.
    pub(super) fn to_event(&self) -> Option<EventKind> {
        Some(match self.clone() {
            Self::Text(text) => EventKind::Text { text },
            Self::Notice(text) | Self::Trouble(text) => EventKind::Notice { text },
            Self::Update(Update::Thought(text)) => EventKind::Thought { text },
            Self::Update(Update::ToolCall(call)) => EventKind::ToolCall { call },
            Self::Update(Update::Plan(entries)) => EventKind::Plan { entries },
            Self::Update(Update::Usage(usage)) => EventKind::Usage { usage },
            Self::Update(Update::ClientNeeded(socket)) => EventKind::ClientNeeded { socket },
            _ => return None,
        })
    }
}
