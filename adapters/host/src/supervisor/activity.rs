//! What a supervisor tells its host.

use crate::WaitId;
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
        }
    }
}
