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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
        /// Ends the background work of each session that it stops, which would put off a wrap-up (S11).
        background: bool,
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
        /// The agent's answer, if no host was there to show it (T12).
        last_words: Text,
    ] {
        /// The agent said this after the host had signalled it or closed its input (T9).
        signalled: bool,
        /// The failure is one that passes by itself, such as an overloaded API (C2).
        transient: bool,
    };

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
    ] {
        /// It stands for a script that directs workers, and will have no agent.
        script: bool,
    };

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
        /// Why it died, such as its exit status and its last error output (T10).
        detail: Detail,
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
        /// The host's own data, which the view keeps with the message. No agent gets it.
        data: Data,
    ] {
        /// Waits until the session is at rest.
        queue: bool,
        /// The agent has it already, so it is never listed for delivery (Q2).
        written: bool,
        /// What goes with the text.
        attachments: Vec<Attachment>,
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
    Quit = "quit" () [
        /// The host ran only this session and those below it, so the others are left alone.
        session: SessionId,
    ];

    /// Acts on the deadlines that have passed.
    Tick = "tick" ();

    /// The machine slept: every running deadline starts anew (G7).
    Woke = "woke" () [
        /// Only this session's, after commands that were dated in the past.
        session: SessionId,
    ];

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
    ] {
        /// It lives in the agent's process and ends with it, whatever its kind.
        ends_with_agent: bool,
    };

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

    /// Keeps data of the host's with the session, such as a title. lastword never changes it.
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

    /// Sends a message, and follows it to an outcome that the view's `task` then shows (K1).
    StartTask = "start_task" (
        /// The session.
        session: SessionId,
        /// A new id for the message.
        send: SendId,
        /// Who sends it.
        by: By,
    ) [
        /// What `deliver` will carry.
        text: Text,
        /// How long the task may take before its work is stopped.
        timeout_ms: u64,
        /// How long after the timeout its agents are ended, and how long a lost one is waited for.
        /// The default is a minute.
        grace_ms: u64,
        /// How long a turn may show no progress before it is stopped as by the timeout (W9).
        stall_ms: u64,
    ] {
        /// The task includes the session's workers, and theirs.
        team: bool,
        /// A person wrote the text, although an orchestrator sends it, so it is not `verbatim` (Q2).
        typed: bool,
    };

    /// The session's time is up: its background work is ended, and its work stopped (S11).
    TimeOut = "time_out" (
        /// The session.
        session: SessionId,
    );

    /// Has the orchestrator sent its digest as a message. It is refused unless `wake` is listed (W11).
    Brief = "brief" (
        /// The orchestrator.
        session: SessionId,
    );

    /// Makes a worker a member of its orchestrator's team (W12).
    JoinTeam = "join_team" (
        /// The worker.
        session: SessionId,
        /// Which of the team's agents serves it.
        team_agent: Text,
    ) [
        /// Refuses the command if the team has this many other workers that are not archived.
        max_workers: u64,
    ];

    /// Keeps how the session's agent is started. It is refused for another kind of agent than the
    /// one that has the session's conversation (Q7).
    ConfigureAgent = "configure_agent" (
        /// The session.
        session: SessionId,
        /// What the agent speaks, such as `claude`, `codex` or `acp`.
        protocol: Text,
        /// Its program.
        program: Text,
    ) [
        /// The folder that it works in.
        folder: Text,
        /// All that the host needs in order to start it again, without any secret.
        description: Json,
    ] {
        /// A live agent gets no further message, and is ended once it has no work, so that the next
        /// message gets one that is started in the new way.
        restart: bool,
        /// The arguments that the host gives it.
        arguments: Vec<Text>,
        /// The names of the environment variables that the host sets, without their values.
        variables: Vec<Text>,
    };

    /// Keeps the id by which a new agent can resume the session's conversation (Q7).
    SetConversation = "set_conversation" (
        /// The session.
        session: SessionId,
        /// The agent's own id for it.
        conversation: Text,
        /// The protocol of that agent.
        protocol: Text,
    ) [
        /// Where it takes place.
        folder: Text,
    ];

    /// A new agent could not find the conversation that it was to resume (Q7).
    ConversationLost = "conversation_lost" (
        /// The session.
        session: SessionId,
    ) [
        /// The folder from which the agent looked for it.
        folder: Text,
    ];

    /// The agent says whether it has more to do, and so may open another turn (K2, T11).
    AgentActive = "agent_active" (
        /// The session.
        session: SessionId,
        /// The agent that says so.
        agent: AgentNumber,
        /// Whether it has.
        active: bool,
    );

    /// Says whether an agent that was given lastword's tools has listed them. If not, that is the
    /// reason given when it does not report (W13).
    AgentTools = "agent_tools" (
        /// The session.
        session: SessionId,
        /// The agent.
        agent: AgentNumber,
        /// Whether it has.
        listed: bool,
    );

    /// The agent waits for a person's permission or answers. This opens a wait (Q8).
    Ask = "ask" (
        /// The session.
        session: SessionId,
        /// The agent that asks.
        agent: AgentNumber,
        /// An id for the prompt, and for its wait.
        prompt: WaitId,
        /// The tool that the agent wants to use.
        tool: Text,
    ) [
        /// What it would give the tool.
        input: Json,
        /// What the agent wants the person to know before they answer.
        warning: Text,
    ] {
        /// None, if the agent only wants permission.
        questions: Vec<PromptQuestion>,
        /// The agent takes the answer `allow_always`.
        can_allow_always: bool,
        /// The agent takes a changed `input`.
        can_change_input: bool,
    };

    /// Records a person's answer to an open prompt, and ends its wait (Q8).
    Respond = "respond" (
        /// The session.
        session: SessionId,
        /// The prompt.
        prompt: WaitId,
        /// What the person says.
        answer: PromptAnswer,
    ) [
        /// With `allow`, what the tool gets in place of the prompt's own input.
        input: Json,
    ] {
        /// The reason for a denial, or one answer for each question.
        words: Vec<Text>,
        /// If a question has several answers, each question's as a list.
        choices: Vec<Vec<Text>>,
    };

    /// Says when the session and its workers carry on by themselves. By default they never do (C1).
    CarryOn = "carry_on" (
        /// The session.
        session: SessionId,
    ) {
        /// How many times in a row, after a crash, a quit or a passing API failure.
        retries: u64,
        /// Also once a usage limit is over.
        after_limit: bool,
    };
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
            | Self::StartTask(StartTask { session, .. })
            | Self::TimeOut(TimeOut { session })
            | Self::Brief(Brief { session })
            | Self::JoinTeam(JoinTeam { session, .. })
            | Self::ConfigureAgent(ConfigureAgent { session, .. })
            | Self::SetConversation(SetConversation { session, .. })
            | Self::ConversationLost(ConversationLost { session, .. })
            | Self::AgentActive(AgentActive { session, .. })
            | Self::AgentTools(AgentTools { session, .. })
            | Self::Ask(Ask { session, .. })
            | Self::Respond(Respond { session, .. })
            | Self::CarryOn(CarryOn { session, .. })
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
