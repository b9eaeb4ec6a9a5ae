//! The vocabulary that commands, events and views share.
//!
//! Events store a variant by its index: add new ones at the end.

macro_rules! words {
    ($($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $word:ident,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$note])* $word,)*
        }

        /// The word as the protocol spells it.
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }
    )*};
}
pub(crate) use words;

words! {
    /// Who sent a message or made a stop.
    By {
        /// A human being.
        Person,
        /// An agent or a script that directs workers.
        Orchestrator,
        /// The program that embeds lastword.
        Host,
    }

    /// What the host knows of an agent's process.
    Found {
        /// The host saw it exit.
        Exited,
        /// A probe shows that it no longer exists.
        Absent,
        /// The host is in contact with it again.
        Alive,
        /// It runs, but is out of reach for good.
        Orphaned,
        /// There is no contact and no proof.
        Unknown,
    }

    /// How much is known of an agent.
    AgentState {
        /// The host is in contact with it.
        Live,
        /// There is no contact and no proof.
        Lost,
        /// It runs, but is out of reach for good.
        Orphaned,
        /// It is proven to have ended.
        Gone,
    }

    /// What an agent did with a message.
    Receipt {
        /// It will run the message.
        Accepted,
        /// The message became part of the running turn.
        Joined,
        /// The message will never run.
        Refused,
    }

    /// Where a message stands.
    SendState {
        /// It waits until the session is at rest.
        Queued,
        /// It waits only for the host to hand it over.
        Pending,
        /// The host is writing it to the agent, or has.
        HandedOver,
        /// The agent will run it.
        Accepted,
        /// It opened or joined a turn.
        Delivered,
        /// The agent would not run it, or no agent could be started.
        Refused,
        /// A stop ended it before it ran.
        Stopped,
        /// It was taken back before its hand-over.
        Withdrawn,
        /// Its agent ended, and nobody knows whether it ran.
        InDoubt,
    }

    /// What a turn is for.
    #[derive(Default)]
    TurnKind {
        /// Ordinary work.
        #[default]
        Work,
        /// The agent condenses its conversation.
        Compaction,
    }

    /// The agent's own account of a turn's end.
    End {
        /// It finished.
        Completed,
        /// It used up its steps.
        MaxTurns,
        /// It met an error.
        Failed,
        /// It met a usage limit.
        UsageLimit,
        /// It was cancelled.
        Cancelled,
        /// It ended, and the agent does not say how.
        NoVerdict,
        /// The agent ended it before the model had finished, as when a hook says so.
        CutShort,
    }

    /// What became of a turn.
    Outcome {
        /// It has not ended.
        Running,
        /// The agent finished it.
        Completed,
        /// It was cut short.
        Interrupted,
        /// It met an error, or its agent died.
        Failed,
        /// It met a usage limit.
        Limited,
        /// Its agent is lost. Later evidence revises this.
        Unconfirmed,
    }

    /// Why a stop was made.
    StopReason {
        /// A person pressed Stop.
        UserStop,
        /// A person closed the session.
        UserClose,
        /// An orchestrator stopped it.
        OrchestratorStop,
        /// The host stopped it.
        HostStop,
        /// The host wanted the agent's resources back.
        Evict,
        /// The time for the work ran out.
        Timeout,
    }

    /// Why a turn ended: a stop's reason, or what happened without one.
    Cause {
        /// A person pressed Stop.
        UserStop,
        /// A person closed the session.
        UserClose,
        /// An orchestrator stopped it.
        OrchestratorStop,
        /// The host stopped it.
        HostStop,
        /// The host wanted the agent's resources back.
        Evict,
        /// The agent ended it.
        Agent,
        /// The agent's process died.
        Crash,
        /// The host was quitting.
        Quit,
        /// Another turn started over it.
        Superseded,
        /// The time for the work ran out.
        Timeout,
    }

    /// What an agent said to an interrupt.
    StopReceipt {
        /// It will end the work.
        Taken,
        /// It runs no such work.
        NotRunning,
        /// The interrupt did not reach it, or it refused.
        Failed,
    }

    /// What keeps a session's queue back.
    Hold {
        /// The session is closed.
        Closed,
        /// A person stopped it.
        Stopped,
        /// One of its groups is paused.
        Paused,
        /// It met a usage limit.
        Limit,
        /// A turn or a send failed.
        Failed,
        /// A question or an approval is open.
        Asking,
    }

    /// What a worker says of its task.
    ReportState {
        /// It is under way.
        Progress,
        /// It is finished.
        Done,
        /// It cannot go on.
        Blocked,
        /// It needs an answer.
        Question,
    }

    /// What a session waits for.
    WaitKind {
        /// A timer.
        ScheduledWake,
        /// News of a pull request.
        PrMonitor,
        /// A review.
        ReviewMonitor,
        /// A CI run.
        RunMonitor,
        /// A merge that happens once checks pass.
        MergeWhenReady,
        /// Other work.
        Dependency,
        /// A background command. It ends with the agent.
        Shell,
        /// A background subagent. It ends with the agent.
        Subagent,
        /// A background workflow. It ends with the agent.
        Workflow,
        /// A person's answer. It ends with the agent.
        Question,
        /// A person's permission. It ends with the agent.
        Approval,
    }

    /// How a session is filed. Only an active worker is asked to wrap up.
    #[derive(Default)]
    Filing {
        /// In use.
        #[default]
        Active,
        /// Set aside.
        Parked,
        /// Finished.
        Completed,
        /// Put away.
        Archived,
    }

    /// Which notice a wrap-up carries.
    Notice {
        /// The worker ended its turn with no report.
        Silent,
        /// Its own orchestrator stopped it.
        Stopped,
    }

    /// What a digest entry tells an orchestrator of its worker.
    News {
        /// It reported.
        Report,
        /// Its turn or its message failed.
        Failed,
        /// It met a usage limit.
        Limited,
        /// Contact with its agent is lost.
        Unconfirmed,
        /// Its turn or its message was cut short.
        Interrupted,
        /// It is at rest, and may not be asked to report.
        Held,
        /// It came to rest with no final report: after reporting progress, or after a compaction.
        Idle,
        /// It was asked to report, and did not.
        Silent,
        /// It has waited for a long time.
        Waiting,
        /// Its turn has long shown no sign of life.
        Stalled,
        /// Its turn was cut short, and it will carry on after a pause.
        Retrying,
    }

    /// What cut a turn short that its session carries on from.
    Setback {
        /// The agent's process died, or its host did.
        Crash,
        /// The host quit.
        Quit,
        /// The model's API failed in a way that passes.
        ApiFailure,
        /// The turn met a usage limit.
        Limit,
    }

    /// The mark to draw beside a turn's label.
    Tone {
        /// Quiet: the turn was interrupted.
        Muted,
        /// Alarming: the turn failed.
        Red,
    }

    /// What became of a task.
    TaskOutcome {
        /// Its last turn completed, and the session is no worker.
        Completed,
        /// The worker reported `done`.
        Done,
        /// The worker reported `blocked`.
        Blocked,
        /// The worker reported a `question`.
        Question,
        /// The worker's last turn completed, with no final report.
        NoReport,
        /// Its message was refused, or no agent could be started.
        NotRun,
        /// Its last turn failed.
        Failed,
        /// Its last turn met a usage limit.
        Limited,
        /// There is no proof of how it ended.
        Unconfirmed,
        /// Its last turn was interrupted, by neither a person nor the timeout.
        Interrupted,
        /// Its time ran out.
        TimedOut,
        /// A person stopped it.
        Stopped,
        /// The host quit.
        Quit,
        /// The agent ended its last turn before the model had finished.
        CutShort,
    }

    /// Where an orchestrator's briefing stands.
    BriefingState {
        /// It is sent once the orchestrator is at rest.
        Wanted,
        /// It is on its way to a turn.
        Sent,
        /// It has opened or joined the running turn.
        InTurn,
        /// No turn had it to its end. Its entries are still unread.
        Unheard,
    }

    /// What a person says to a prompt.
    PromptAnswer {
        /// The agent may use the tool, this once.
        Allow,
        /// It may not.
        Deny,
        /// The person has answered its questions.
        Answers,
        /// The agent may use the tool, and need not ask about such a use again.
        AllowAlways,
    }
}

impl StopReason {
    /// Who makes stops of this kind.
    pub fn by(self) -> By {
        match self {
            Self::UserStop | Self::UserClose => By::Person,
            Self::OrchestratorStop | Self::Timeout => By::Orchestrator,
            Self::HostStop | Self::Evict => By::Host,
        }
    }

    /// Whether the agent is asked to stop. The other stops end its process at once (S5, S7).
    pub(crate) fn interrupts(self) -> bool {
        matches!(self, Self::UserStop | Self::OrchestratorStop | Self::Timeout)
    }
}

impl From<StopReason> for Cause {
    fn from(reason: StopReason) -> Self {
        match reason {
            StopReason::UserStop => Self::UserStop,
            StopReason::UserClose => Self::UserClose,
            StopReason::OrchestratorStop => Self::OrchestratorStop,
            StopReason::HostStop => Self::HostStop,
            StopReason::Evict => Self::Evict,
            StopReason::Timeout => Self::Timeout,
        }
    }
}

impl ReportState {
    /// Whether such a report explains the worker's rest until it is given more to do (W1).
    pub fn stands(self) -> bool {
        self != Self::Progress
    }
}

impl WaitKind {
    pub(crate) fn is_background_work(self) -> bool {
        matches!(self, Self::Shell | Self::Subagent | Self::Workflow)
    }

    pub(crate) fn is_prompt(self) -> bool {
        matches!(self, Self::Question | Self::Approval)
    }
}
