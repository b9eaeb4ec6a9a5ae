//! Everything that a host can tell lastword.
//!
//! `new` takes what a command requires, and a method of the same name sets each of the rest:
//! `Stop::new("chat", By::Person).turn("t1")`.

mod bounds;
mod define;

use serde::{Deserialize, Serialize};

use crate::*;
pub(crate) use bounds::Bounded;
use define::commands;

/// A command, with its time and retry key.
///
/// ```
/// use lastword_core::command::Stop;
/// use lastword_core::{By, Request};
///
/// let request = Request::new(Stop::new("chat", By::Person).turn("t1")).key("press-1");
/// assert_eq!(request.command.method(), "stop");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// What is asked.
    pub command: Command,
    /// When it happened, if not now.
    pub at: Option<Timestamp>,
    /// A repeat of the same method on the same session with this key gets the first answer (G6).
    pub key: Option<Key>,
}

impl Request {
    /// The command, dated now and with no key.
    pub fn new(command: impl Into<Command>) -> Self {
        Self { command: command.into(), at: None, key: None }
    }

    /// Dates the command.
    #[must_use]
    pub fn at(self, at: impl Into<Timestamp>) -> Self {
        Self { at: Some(at.into()), ..self }
    }

    /// Makes the command safe to retry.
    #[must_use]
    pub fn key(self, key: impl Into<Key>) -> Self {
        Self { key: Some(key.into()), ..self }
    }
}

impl From<Command> for Request {
    fn from(command: Command) -> Self {
        Self::new(command)
    }
}

commands! {
    /// Stops a session's work. It is recorded before the agent hears of it (S1).
    Stop = "stop" (
        /// The session.
        session: SessionId,
        /// Who stops it.
        by: By,
    ) [
        /// Stops only this turn, and only if it still runs (S3).
        turn: TurnId,
        /// Who asks. An orchestrator gives its own session's id.
        caller: SessionId,
    ] {
        /// Stops every descendant too (S10).
        all: bool,
    };

    /// A person closes the session: its work is stopped and its agent ended (S7).
    Close = "close" (
        /// The session.
        session: SessionId,
    ) [
        /// Who asks.
        caller: SessionId,
    ];

    /// The host ends the session's agent to get its resources back (S7).
    Evict = "evict" (
        /// The session.
        session: SessionId,
    ) [
        /// Who asks.
        caller: SessionId,
    ];

    /// The agent ended a turn (T1).
    TurnEnd = "turn_end" (
        /// The session.
        session: SessionId,
        /// The agent that says so.
        agent: AgentNumber,
        /// The turn.
        turn: TurnId,
        /// The agent's own account.
        end: End,
    ) [
        /// When a usage limit is over.
        resets_at: Timestamp,
        /// What went wrong.
        detail: Detail,
    ];

    /// The host has started again, and settles what its last run left (G4).
    Relaunch = "relaunch" () {
        /// What it found. Every other agent that is not gone becomes lost.
        evidence: Vec<Evidence>,
    };

    /// Creates a session, or opens a closed one again.
    Open = "open" (
        /// The session.
        session: SessionId,
    ) [
        /// Makes it a worker of this session, for good.
        parent: SessionId,
        /// Replaces the groups that it belongs to.
        groups: Vec<Group>,
    ];

    /// A process now serves the session (G5).
    AgentStarted = "agent_started" (
        /// The session.
        session: SessionId,
        /// A number above that of every earlier agent.
        agent: AgentNumber,
    ) [
        /// Identifies the process for later probes.
        process: Data,
    ] {
        /// Takes the place of an agent that is not proven gone.
        replace: bool,
    };

    /// Replaces an agent's `process`, for a host that records an agent before it spawns it.
    AgentProcess = "agent_process" (
        /// The session.
        session: SessionId,
        /// The agent.
        agent: AgentNumber,
        /// Identifies the process for later probes.
        process: Data,
    );

    /// No agent could be started: the sends listed for delivery are refused (Q6).
    StartFailed = "start_failed" (
        /// The session.
        session: SessionId,
    ) [
        /// What went wrong.
        detail: Detail,
    ];

    /// A sign of life.
    Heartbeat = "heartbeat" (
        /// The session.
        session: SessionId,
        /// The agent.
        agent: AgentNumber,
    );

    /// What the host saw of an agent's process, or found by a probe (T3).
    Evidence = "evidence" (
        /// The session.
        session: SessionId,
        /// The agent.
        agent: AgentNumber,
        /// What the host knows.
        found: Found,
    ) [
        /// When the process exited. An exit before a stop voids that stop's claim (T4).
        exited_at: Timestamp,
    ];

    /// A message for the agent.
    SendMessage = "send" (
        /// The session.
        session: SessionId,
        /// A new id for it.
        send: SendId,
        /// Who sends it.
        by: By,
    ) [
        /// What `deliver` will carry.
        text: Text,
    ] {
        /// Waits until the session is at rest.
        queue: bool,
    };

    /// The host is about to write a message to the agent. If this is refused, it must not (Q2).
    HandOver = "hand_over" (
        /// The session.
        session: SessionId,
        /// The message.
        send: SendId,
    );

    /// What the agent did with a message.
    SendAnswer = "send_answer" (
        /// The session.
        session: SessionId,
        /// The agent that says so.
        agent: AgentNumber,
        /// The message.
        send: SendId,
        /// What it did.
        answer: Receipt,
    ) [
        /// Why it refused.
        detail: Detail,
    ];

    /// Takes back a queued or pending message (Q5).
    Withdraw = "withdraw" (
        /// The session.
        session: SessionId,
        /// The message.
        send: SendId,
    );

    /// The agent began a turn.
    TurnStart = "turn_start" (
        /// The session.
        session: SessionId,
        /// The agent that says so.
        agent: AgentNumber,
        /// A new id for the turn.
        turn: TurnId,
    ) {
        /// The messages that opened it. None, if the agent opened it itself.
        sends: Vec<SendId>,
        /// What it is for.
        kind: TurnKind,
    };

    /// What the agent said to an interrupt (S6).
    StopAnswer = "stop_answer" (
        /// The session.
        session: SessionId,
        /// The agent that says so.
        agent: AgentNumber,
        /// What it said.
        answer: StopReceipt,
    ) [
        /// The turn that the interrupt named.
        turn: TurnId,
    ];

    /// Ends the agent of a session at rest, and is refused if there is work (S7).
    Clear = "clear" (
        /// The session.
        session: SessionId,
    );

    /// Lifts the holds `stopped`, `failed` and `limit`, so that the queue moves again.
    Resume = "resume" (
        /// The session.
        session: SessionId,
    );

    /// The host is about to exit: every live agent is ended, and no stop is recorded (S8).
    Quit = "quit" ();

    /// Acts on the deadlines that have passed.
    Tick = "tick" ();

    /// The machine slept: every running deadline starts anew (G7).
    Woke = "woke" ();

    /// A worker tells its orchestrator how its task stands (W1).
    Report = "report" (
        /// The worker.
        session: SessionId,
        /// How the task stands.
        state: ReportState,
        /// The worker's words.
        text: Text,
    );

    /// The session waits for something, so its rest needs no explanation yet (W6).
    Wait = "wait" (
        /// The session.
        session: SessionId,
        /// An id for the wait. An open wait with this id is replaced.
        wait: WaitId,
        /// What it waits for.
        kind: WaitKind,
    ) [
        /// When the wait is expected to be over.
        until: Timestamp,
    ];

    /// A wait is over. Ending one that is not open does no harm.
    WaitEnd = "wait_end" (
        /// The session.
        session: SessionId,
        /// The wait.
        wait: WaitId,
    );

    /// Holds the queues, wrap-ups and wakes of a group's sessions.
    Pause = "pause" (
        /// The group.
        group: Group,
    );

    /// Ends a group's pause.
    Unpause = "unpause" (
        /// The group.
        group: Group,
    );

    /// Files the session.
    Mark = "mark" (
        /// The session.
        session: SessionId,
        /// How it is filed.
        state: Filing,
    );

    /// An orchestrator has read its digest (W8).
    DigestRead = "digest_read" (
        /// The orchestrator.
        session: SessionId,
        /// The last entry that it read.
        cursor: Cursor,
    );

    /// Keeps data of the host's with the session, such as the agent's conversation id.
    Annotate = "annotate" (
        /// The session.
        session: SessionId,
        /// Replaces what was kept before.
        data: Data,
    );

    /// Drops a closed session for good, once its agent is gone and its workers are forgotten.
    Forget = "forget" (
        /// The session.
        session: SessionId,
    );
}

impl Command {
    /// The session that the command is for, unless it is for the whole store.
    pub fn session(&self) -> Option<&SessionId> {
        match self {
            Self::Stop(Stop { session, .. })
            | Self::Close(Close { session, .. })
            | Self::Evict(Evict { session, .. })
            | Self::TurnEnd(TurnEnd { session, .. })
            | Self::Open(Open { session, .. })
            | Self::AgentStarted(AgentStarted { session, .. })
            | Self::AgentProcess(AgentProcess { session, .. })
            | Self::StartFailed(StartFailed { session, .. })
            | Self::Heartbeat(Heartbeat { session, .. })
            | Self::Evidence(Evidence { session, .. })
            | Self::SendMessage(SendMessage { session, .. })
            | Self::HandOver(HandOver { session, .. })
            | Self::SendAnswer(SendAnswer { session, .. })
            | Self::Withdraw(Withdraw { session, .. })
            | Self::TurnStart(TurnStart { session, .. })
            | Self::StopAnswer(StopAnswer { session, .. })
            | Self::Clear(Clear { session })
            | Self::Resume(Resume { session })
            | Self::Report(Report { session, .. })
            | Self::Wait(Wait { session, .. })
            | Self::WaitEnd(WaitEnd { session, .. })
            | Self::Mark(Mark { session, .. })
            | Self::DigestRead(DigestRead { session, .. })
            | Self::Annotate(Annotate { session, .. })
            | Self::Forget(Forget { session }) => Some(session),
            Self::Relaunch(_)
            | Self::Quit(_)
            | Self::Tick(_)
            | Self::Woke(_)
            | Self::Pause(_)
            | Self::Unpause(_) => None,
        }
    }
}
