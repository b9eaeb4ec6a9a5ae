//! Where a session stands in carrying on by itself. Events and snapshots store these shapes.

use serde::{Deserialize, Serialize};

use crate::{CarryOnPolicy, SendId, Setback, Timestamp, TurnId};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CarryOn {
    /// Its own. Without one, its orchestrator's holds.
    pub policy: Option<CarryOnPolicy>,
    /// The tries in a row after setbacks other than a limit.
    pub retries: u64,
    /// The tries in a row after a limit.
    pub limits: u64,
    /// It was stopped, and has had no new message or `resume` since.
    pub is_barred: bool,
    /// From the setback until the message has reached a turn.
    pub next: Option<NextTry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct NextTry {
    /// The turn that was cut short.
    pub turn: TurnId,
    pub setback: Setback,
    /// Counts from 1. Limits are counted apart from the other setbacks.
    pub number: u64,
    pub due: Timestamp,
    /// Its message, once the pause is over.
    pub send: Option<SendId>,
}

/// Why a session does not carry on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Obstacle {
    Stopped,
    TimedOut,
    /// The policy does not cover this setback.
    NotWanted,
    /// The failure is none that passes by itself.
    LastingFailure,
    OutOfTries,
    /// The turn was a wrap-up or a compaction.
    NotWork,
    OtherWork,
    Reported,
    Filed,
    AgentUnsettled,
    NoConversation,
    /// Its message was refused or taken back.
    Undelivered,
    /// Its task has ended, so nobody waits for the work and no timeout bounds it.
    TaskOver,
}
