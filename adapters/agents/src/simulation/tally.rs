//! What runs have reached. A check that no run reaches proves nothing.

use std::collections::BTreeMap;
use std::ops::AddAssign;

macro_rules! situations {
    ($($name:ident,)*) => {
        /// Something that the simulation is meant to bring about.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Situation {
            $($name,)*
        }

        impl Situation {
            pub const ALL: &[Self] = &[$(Self::$name,)*];
        }
    };
}

situations! {
    ClaudeTurn,
    CodexTurn,
    AcpTurn,
    SelfOpenedTurn,
    MessageJoinedTurn,
    PromptAllowed,
    PromptDenied,
    PromptWithdrawn,

    WorkerStarted,
    WorkerSentTo,
    WorkerStopped,
    WorkerDismissed,
    DigestRead,
    StoppedLeaderRefused,
    ReportReachedOrchestrator,
    WrapUpAfterSilence,
    WrapUpAfterStop,
    WrapUpAfterRelaunch,
    WrapUpUnanswered,

    TaskCompleted,
    TaskDone,
    TaskStopped,
    TaskTimedOut,
    TaskNotRun,

    StopOfWholeTeam,
    StopBeforeTurnBegan,
    StopEndedTurnByInterrupt,
    StopEndedTurnBySignal,
    StopOutlivedHost,
    TurnCompletedDespiteStop,
    SignalAnsweredWithoutStop,
    VerdictLostInCrash,

    InterruptIgnored,
    AgentDiedInTurn,
    SpawnFailed,
    StartUpHung,
    ConversationLost,
    TransportCut,
    ProbeUnanswered,
    OrphanEnded,
    DiskRefusedDriver,
    ClockSteppedBack,
    ClockSteppedForward,
    HostCrashed,
    HostCrashedBeforeWrite,
    HostQuit,

    TurnOutlivedHost,
    HolderKeptVerdict,
    HolderCarriedOutStop,
    NoHostCameInTime,
    HostCrashedWhileAttaching,
    CommandRepeatedByNextHost,
    CarriedOnAfterFailure,
    CarriedOnAfterLimit,
}

/// The sum of some runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// The inputs that drivers took, apart from completions, and the outputs that they gave.
    pub driver_steps: u64,
    pub reached: BTreeMap<Situation, u64>,
}

impl Tally {
    pub(super) fn reach(&mut self, situation: Situation) {
        *self.reached.entry(situation).or_default() += 1;
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.driver_steps += other.driver_steps;
        for (situation, count) in other.reached {
            *self.reached.entry(situation).or_default() += count;
        }
    }
}
