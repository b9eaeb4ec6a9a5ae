//! What a command gets back: an answer, or a refusal.

use std::fmt;

use crate::ids::clip;
use crate::limits::MAX_DETAIL_BYTES;
use crate::words::words;

words! {
    /// How a command was taken.
    Answer {
        /// It was carried out.
        Ok,
        /// It repeats an earlier command, and changed nothing.
        Duplicate,
        /// The orchestrator's message waits, because a person stopped the worker.
        Queued,
        /// The stop ends work, and is on record.
        Recorded,
        /// An earlier stop has this work already.
        Already,
        /// There was no work to stop.
        Idle,
        /// The turn that the stop names is not the running one.
        TooLate,
    }

    /// Why a command was refused.
    Reason {
        /// No such session is open.
        UnknownSession,
        /// The session has no such send.
        UnknownSend,
        /// The session has no such turn.
        UnknownTurn,
        /// No agent with that number has started.
        UnknownAgent,
        /// That agent is gone, or another has taken its place.
        StaleAgent,
        /// The agent before is not proven gone.
        AgentUnsettled,
        /// No agent is live.
        NoAgent,
        /// The send is not listed for delivery, or a stop or a hold forbids the command.
        Held,
        /// The session is closed.
        Closed,
        /// Work is in the way.
        Busy,
        /// The command is past a limit.
        TooLarge,
        /// The command can never be right, whatever the state.
        Invalid,
        /// The agent does not wait for that prompt.
        UnknownPrompt,
    }
}

/// A command that the rules turned down. It changed nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The cause, for programs.
    pub reason: Reason,
    /// The cause and the way out, for people.
    pub message: String,
}

impl Refusal {
    /// A refusal for this reason.
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        // It can quote a name that is past every limit.
        Self { reason, message: clip(&message.into(), MAX_DETAIL_BYTES).into() }
    }

    /// The refusal for a session that is not in the store.
    pub fn unknown_session(session: &str) -> Self {
        let message = format!("session {session:?} does not exist; open it first");
        Self::new(Reason::UnknownSession, message)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

pub(crate) type Reply = Result<Answer, Refusal>;

/// Returns a refusal with this reason and a formatted message.
macro_rules! refuse {
    ($reason:ident, $($message:tt)*) => {
        return Err($crate::Refusal::new($crate::Reason::$reason, format!($($message)*)))
    };
}
pub(crate) use refuse;
