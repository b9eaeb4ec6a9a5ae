//! Stored events in plain words, and explanations made of them. Nothing here decides again (G3).

mod explain;
mod happening;
mod sentences;
mod turns;

use serde::Serialize;

use crate::event::Fact;
use crate::words::words;
use crate::{Change, Event, SessionId, Timestamp};
pub use explain::{Explainer, Explanation, Finding, Statement};
pub use happening::Happening;
pub use turns::{PageStart, PastTurn, TurnPage, TurnReader};

words! {
    /// What an event is about.
    Topic {
        /// A session was opened, filed, annotated, closed or forgotten.
        Session,
        /// An agent started, was lost, was to be ended, or is gone.
        Agent,
        /// A message was sent, handed over, or came to its end.
        Message,
        /// A queue was held, or let go.
        Hold,
        /// A turn started, or got its outcome.
        Turn,
        /// A stop, its claims and its interrupt.
        Stop,
        /// A wait began or ended.
        Wait,
        /// A worker reported, or its orchestrator got news of it.
        Report,
        /// A worker's rest was judged, or it was asked to report.
        WrapUp,
        /// Signs of life, timers, retry keys and other bookkeeping.
        Routine,
        /// A task started, was cut short, or got its outcome.
        Task,
    }
}

impl Topic {
    /// Every topic.
    pub const ALL: &[Self] = {
        use Topic::*;
        &[Session, Agent, Message, Hold, Turn, Stop, Wait, Report, WrapUp, Routine, Task]
    };
}

/// One stored event, for people and for programs.
///
/// ```
/// use lastword_core::command::Open;
/// use lastword_core::history::HistoryEntry;
/// use lastword_core::{Settings, State, decide};
///
/// let decision = decide(&State::default(), &Settings::default(), 0.into(), &[Open::new("chat").into()])?;
/// let entry = HistoryEntry::new(1, decision.events[0].clone());
/// assert_eq!(entry.text, "The session was opened.");
/// # Ok::<(), lastword_core::Refusal>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct HistoryEntry {
    /// Its place in the log. The events of one command share it.
    pub position: u64,
    /// The time of the command that caused it.
    pub at: Timestamp,
    /// The session whose history it is in, unless it is about the whole store.
    pub session: Option<SessionId>,
    /// What it is about.
    pub topic: Topic,
    /// What happened, in a sentence whose wording may change. It quotes the start of long texts.
    pub text: String,
    /// What happened, for programs.
    pub what: Happening,
    /// What was stored, whole. A kind of event never changes its shape, but kinds are added.
    pub event: Change,
}

impl HistoryEntry {
    /// Words the event that is stored at this position.
    pub fn new(position: u64, event: Event) -> Self {
        let (topic, text) = (event.topic(), sentences::of(&event.change.0));
        let Event { session, at, change } = event;
        Self { position, at, session, topic, text, what: Happening::of(&change.0), event: change }
    }
}

impl Event {
    /// What it is about.
    pub fn topic(&self) -> Topic {
        use Fact::*;
        match self.change.0 {
            Opened { .. } | Regrouped { .. } | Closed | Reopened | Forgotten { .. } => {
                Topic::Session
            }
            Filed { .. } | Annotated { .. } | ResumableSet { .. } => Topic::Session,
            AgentStarted { .. } | AgentLost | AgentOrphaned | AgentFound => Topic::Agent,
            AgentEndOrdered { .. } | AgentGone { .. } => Topic::Agent,
            Sent { .. } | SendHandedOver { .. } | SendAccepted { .. } | SendEnded { .. } => {
                Topic::Message
            }
            HoldSet { .. } | HoldLifted { .. } | GroupPauseSet { .. } | PauseSet { .. } => {
                Topic::Hold
            }
            TurnStarted { .. } | TurnDecided { .. } | TurnConfirmed => Topic::Turn,
            StopRecorded { .. } | TurnClaimed { .. } | SendClaimed { .. } => Topic::Stop,
            TurnDisowned { .. } | InterruptListed { .. } | InterruptAnswered { .. } => Topic::Stop,
            StoppedBeforeTurn => Topic::Stop,
            WaitBegan { .. } | WaitEnded { .. } => Topic::Wait,
            Reported { .. } | ReportLapsed | DigestNoted { .. } | DigestRead { .. } => {
                Topic::Report
            }
            UserHoldSet { .. } | Judged { .. } | WrapUpIssued { .. } => Topic::WrapUp,
            WrapUpGivenUp | WrapUpEnded { .. } => Topic::WrapUp,
            KeyUsed { .. } | TimerSet { .. } | AgentDescribed { .. } | AgentHeard => Topic::Routine,
            FalseStartsCounted { .. } | SendRelisted { .. } | JudgementOwed { .. } => {
                Topic::Routine
            }
            WorkerBusySet { .. } | WakeRelisted | DigestThinned { .. } => Topic::Routine,
            WorkerForgotten { .. } => Topic::Routine,

            ScriptMarked | TeamJoined { .. } | ConversationSet { .. } => Topic::Session,
            AgentDeathExplained { .. } => Topic::Agent,
            Attached { .. } | SendAnnotated { .. } => Topic::Message,
            Asked { .. } | Responded { .. } => Topic::Wait,
            TaskStarted { .. } | TaskCut { .. } | TaskEnded { .. } => Topic::Task,
            AgentConfigured { .. } | QuitSet { .. } | AgentActiveSet { .. } => Topic::Routine,
            AgentToolsSet { .. } | AgentOutdated => Topic::Routine,
            BackgroundEndListed | WaitTiedToAgent { .. } | BriefingSet { .. } => Topic::Routine,
            BackgroundBanSet { .. } | TaskReported { .. } => Topic::Routine,
            CarryOnSet { .. } => Topic::Session,
            CarryOnPlanned { .. } | CarryOnSent { .. } | CarryOnDeclined { .. } => Topic::Message,
            CarryOnBegan | CarryOnTriesReset | CarryOnBarSet { .. } => Topic::Routine,
            LastWordsKept { .. } => Topic::Turn,
        }
    }
}
