//! A message that is followed to an outcome. Events and snapshots store these shapes.

use serde::{Deserialize, Serialize};

use crate::{Detail, SendId, TaskOutcome, TaskReport, TurnId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Task {
    pub terms: TaskTerms,
    /// What has cut it short so far.
    pub cuts: Vec<Cut>,
    /// It was cut short with more to come than the running turn, whose end then proves nothing.
    pub unfinished: bool,
    pub report: Option<TaskReport>,
    /// None while it is open.
    pub outcome: Option<TaskOutcome>,
    /// Why its message never ran.
    pub detail: Option<Detail>,
}

/// What is fixed when a task starts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TaskTerms {
    pub send: SendId,
    pub timeout_ms: Option<u64>,
    pub grace_ms: u64,
    pub stall_ms: Option<u64>,
    pub team: bool,
    /// Its message counts as a person's typing, whoever sent it.
    pub typed: bool,
    /// The latest turn that is none of the task's.
    pub turn_before: Option<TurnId>,
}

/// What can cut a task short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cut {
    PersonsStop,
    Timeout,
    GraceOver,
    Quit,
    /// What was left waited for agents that were out of contact for the whole grace.
    OutOfContact,
    Stall,
    /// A person's stop took the place of carrying on.
    NextTryStopped,
}

impl Task {
    pub fn new(terms: TaskTerms) -> Self {
        Self {
            terms,
            cuts: Vec::new(),
            unfinished: false,
            report: None,
            outcome: None,
            detail: None,
        }
    }

    pub fn was_cut_by(&self, cut: Cut) -> bool {
        self.cuts.contains(&cut)
    }
}
