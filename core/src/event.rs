//! What happened, in the past tense, with whatever was decided inside (G3).
//!
//! These types are the stored format: a variant is stored by its index and its fields by their
//! order. Never reorder or change one; add a new variant at the end.

mod version;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::ids::{Ordinal, StopNumber};
use crate::session::{
    Basis, Briefing, Claim, Cut, Entry, NextTry, Obstacle, Owed, Prompt, Response, TaskTerms,
    Timer, Verdict, Wait,
};
use crate::*;

/// One fact about one session, or about the whole store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// The session whose history this belongs to.
    pub session: Option<SessionId>,
    /// The time of the command that caused it.
    pub at: Timestamp,
    /// What happened.
    pub change: Change,
}

impl Event {
    /// Puts an event together again, for a log that stores the parts separately.
    pub fn new(session: Option<SessionId>, at: Timestamp, change: Change) -> Self {
        Self { session, at, change }
    }

    /// The session that this event forgets, if it is that session's last.
    pub fn forgotten_session(&self) -> Option<&SessionId> {
        self.session.as_ref().filter(|_| matches!(self.change.0, Fact::Forgotten { .. }))
    }

    /// What a log need keep of this event, given which sessions are forgotten later on: nothing of
    /// theirs but their forgetting, and none of their words. Replay ends in the same state.
    pub fn without(&self, is_forgotten_later: impl Fn(&SessionId) -> bool) -> Option<Self> {
        if self.forgotten_session().is_none()
            && self.session.as_ref().is_some_and(&is_forgotten_later)
        {
            return None;
        }
        let mut kept = self.clone();
        if let Fact::DigestNoted { entry } = &mut kept.change.0
            && is_forgotten_later(&entry.worker)
        {
            entry.about.text = None;
        }
        Some(kept)
    }
}

/// The body of an [`Event`]. It is opaque: serialize it, and hand it back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Change(pub(crate) Fact);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fact {
    Opened { parent: Option<SessionId> },
    Regrouped { groups: Vec<Group> },
    Closed,
    Reopened,
    Forgotten { ordinal: Ordinal },
    Filed { filing: Filing },
    Annotated { data: Data },
    KeyUsed { used: UsedKey },
    TimerSet { timer: Timer, due: Option<Timestamp> },
    GroupPauseSet { group: Group, paused: bool },
    PauseSet { paused: bool },
    ResumableSet { resumable: bool },

    AgentStarted { agent: AgentNumber, process: Option<Data> },
    AgentDescribed { process: Data },
    AgentHeard,
    AgentLost,
    AgentOrphaned,
    AgentFound,
    AgentEndOrdered { why: EndOrder },
    AgentGone { agent: AgentNumber, found: Found, exited_at: Option<Timestamp> },
    FalseStartsCounted { count: u8 },

    Sent { send: SendId, by: By, queued: bool, text: Option<Text>, notice: Option<Notice> },
    SendRelisted { send: SendId },
    SendHandedOver { send: SendId },
    SendAccepted { send: SendId },
    SendEnded { send: SendId, state: SendState, detail: Option<Detail> },
    HoldSet { hold: Hold, until: Option<Timestamp> },
    HoldLifted { hold: Hold },

    TurnStarted { turn: TurnId, kind: TurnKind },
    TurnDecided { turn: TurnId, verdict: Verdict },
    TurnConfirmed,
    StoppedBeforeTurn,

    StopRecorded { reason: StopReason, turn: Option<TurnId>, caller: Option<SessionId> },
    TurnClaimed { claim: Claim },
    SendClaimed { send: SendId, claim: Claim },
    TurnDisowned { kept: Option<Claim> },
    InterruptListed { stop: StopNumber, turn: Option<TurnId> },
    InterruptAnswered { answer: StopReceipt },

    WaitBegan { wait: Wait },
    WaitEnded { wait: WaitId },
    Reported { state: ReportState },
    ReportLapsed,
    UserHoldSet { held: bool },
    Judged { turn: TurnId, row: u8 },
    JudgementOwed { owed: Option<Owed> },
    WrapUpIssued { send: SendId, basis: Basis },
    WrapUpGivenUp,
    WrapUpEnded { in_turn: bool },

    WorkerBusySet { worker: SessionId, busy: bool },
    DigestNoted { entry: Box<Entry> },
    DigestRead { cursor: Cursor },
    WakeRelisted,
    DigestThinned { dropped: Cursor, into: Cursor },
    WorkerForgotten { worker: SessionId },

    // Format 2.
    ScriptMarked,
    TeamJoined { team_agent: Text },
    AgentConfigured { config: Arc<AgentConfig> },
    ConversationSet { conversation: Option<Arc<Conversation>> },
    QuitSet { quit: bool },

    AgentActiveSet { active: bool },
    AgentDeathExplained { detail: Detail },
    BackgroundBanSet { banned: bool },
    BackgroundEndListed,
    WaitTiedToAgent { wait: WaitId },
    Asked { wait: WaitId, prompt: Arc<Prompt> },
    Responded { response: Arc<Response> },
    Attached { send: SendId, attachment: Attachment },
    BriefingSet { briefing: Option<Arc<Briefing>> },

    TaskStarted { terms: Box<TaskTerms> },
    TaskCut { cut: Cut, unfinished: bool },
    TaskReported { report: TaskReport },
    TaskEnded { outcome: TaskOutcome, detail: Option<Detail> },

    AgentToolsSet { listed: bool },
    AgentOutdated,
    SendAnnotated { send: SendId, data: Data },

    CarryOnSet { policy: CarryOnPolicy },
    CarryOnPlanned { next: Box<NextTry> },
    CarryOnSent { send: SendId },
    CarryOnBegan,
    CarryOnDeclined { turn: TurnId, why: Obstacle },
    CarryOnTriesReset,
    CarryOnBarSet { is_barred: bool },
    LastWordsKept { turn: TurnId, words: Text },
}

/// Why an agent is to be ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EndOrder {
    Stop(StopReason),
    InterruptFailed,
    InterruptIgnored,
    BackgroundWork,
    Cleared,
    Idle,
    Quit,
    Outdated,
    Signalled,
}

/// G6: the first answer to a command with a key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct UsedKey {
    /// The method, and for `forget` its session: the same key elsewhere is another command.
    pub scope: Key,
    pub key: Key,
    pub answer: Answer,
}
