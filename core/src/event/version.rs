//! Which format an event needs. A log marks each event with it, so that an earlier release says
//! "this needs a newer version" and never takes a new kind of event, or a new word, for damage.

use super::{EndOrder, Event, Fact};
use crate::session::{Ending, Owed, Timer};
use crate::{Cause, End, News, StopReason};

impl Event {
    /// The earliest version of the stored format that can express this event.
    pub fn format_version(&self) -> u16 {
        if self.change.0.needs_format_2() { 2 } else { 1 }
    }
}

impl Fact {
    /// The match names every kind, so that a new one cannot be left out.
    fn needs_format_2(&self) -> bool {
        use Fact::*;
        let is_timeout = |reason: &StopReason| *reason == StopReason::Timeout;
        let by_timeout = |cause: &Option<Cause>| *cause == Some(Cause::Timeout);
        match self {
            ScriptMarked | TeamJoined { .. } | AgentConfigured { .. } => true,
            ConversationSet { .. } | QuitSet { .. } | AgentActiveSet { .. } => true,
            AgentDeathExplained { .. } | BackgroundBanSet { .. } | BackgroundEndListed => true,
            WaitTiedToAgent { .. } | Asked { .. } | Responded { .. } | Attached { .. } => true,
            BriefingSet { .. } | TaskStarted { .. } | TaskCut { .. } => true,
            TaskReported { .. } | TaskEnded { .. } | AgentToolsSet { .. } => true,
            AgentOutdated | SendAnnotated { .. } | CarryOnSet { .. } => true,
            CarryOnPlanned { .. } | CarryOnSent { .. } | CarryOnBegan => true,
            CarryOnDeclined { .. } | CarryOnTriesReset | CarryOnBarSet { .. } => true,
            LastWordsKept { .. } => true,

            TimerSet { timer, .. } => *timer as usize >= Timer::IN_FORMAT_1,
            StopRecorded { reason, .. } => is_timeout(reason),
            AgentEndOrdered { why } => {
                matches!(
                    why,
                    EndOrder::Stop(StopReason::Timeout) | EndOrder::Outdated | EndOrder::Signalled
                )
            }
            TurnClaimed { claim } | SendClaimed { claim, .. } => is_timeout(&claim.reason),
            TurnDisowned { kept } => kept.is_some_and(|claim| is_timeout(&claim.reason)),
            TurnDecided { verdict, .. } => {
                by_timeout(&verdict.cause) || verdict.ending == Ending::Said(End::CutShort)
            }
            WrapUpIssued { basis, .. } => by_timeout(&basis.cause),
            DigestNoted { entry } => by_timeout(&entry.about.cause) || entry.kind == News::Retrying,
            JudgementOwed { owed } => match owed {
                Some(Owed::UntilAtRest(basis) | Owed::UntilWaitsEnd(basis)) => {
                    by_timeout(&basis.cause)
                }
                Some(Owed::Entry(news, about)) => {
                    by_timeout(&about.cause) || *news == News::Retrying
                }
                None => false,
            },

            Opened { .. } | Regrouped { .. } | Closed | Reopened | Forgotten { .. } => false,
            Filed { .. } | Annotated { .. } | KeyUsed { .. } | GroupPauseSet { .. } => false,
            PauseSet { .. } | ResumableSet { .. } | AgentStarted { .. } => false,
            AgentDescribed { .. } | AgentHeard | AgentLost | AgentOrphaned | AgentFound => false,
            AgentGone { .. } | FalseStartsCounted { .. } | Sent { .. } => false,
            SendRelisted { .. } | SendHandedOver { .. } | SendAccepted { .. } => false,
            SendEnded { .. } | HoldSet { .. } | HoldLifted { .. } | TurnStarted { .. } => false,
            TurnConfirmed | StoppedBeforeTurn | InterruptListed { .. } => false,
            InterruptAnswered { .. } | WaitBegan { .. } | WaitEnded { .. } => false,
            Reported { .. } | ReportLapsed | UserHoldSet { .. } | Judged { .. } => false,
            WrapUpGivenUp | WrapUpEnded { .. } | WorkerBusySet { .. } => false,
            DigestRead { .. } | WakeRelisted | DigestThinned { .. } => false,
            WorkerForgotten { .. } => false,
        }
    }
}
