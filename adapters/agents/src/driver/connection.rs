//! What a driver knows of the agent to which it has a link.

use std::collections::BTreeMap;
use std::time::Duration;

use lastword_core::{AgentNumber, Cursor, Timestamp, WaitId};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::interface::{EndCause, Plan, Seat};
use crate::{Prompt, Translator};

const SILENCE: Duration = Duration::from_secs(5);

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Connection {
    pub number: AgentNumber,
    #[serde(with = "super::checkpoint::translator")]
    pub translator: Box<dyn Translator>,
    /// None if someone else started it.
    pub plan: Option<Plan<()>>,
    pub seat: Option<Seat>,
    pub tools: Vec<Value>,
    /// Unknown until it has listed them, or has done some work without that.
    pub tools_listed: Option<bool>,
    pub start_up: StartUp,
    /// The uptime of its last line, or of the last time that its translator was told of a silence.
    #[serde(skip)]
    pub silent_since: Duration,
    pub open_prompts: BTreeMap<WaitId, Prompt>,
    /// The last entry that `read_digest` has shown in this turn, until the model proves to have it.
    pub shown_cursor: Option<Cursor>,
    /// The rules or the host wanted it ended.
    pub end_was_ordered: bool,
    /// Why and when its end began, once it has.
    pub ending: Option<(EndCause, Timestamp)>,
    /// Its host died, and its holder closed its input.
    pub is_input_closed: bool,
    /// Nothing that is written reaches it, which the link's inputs may have yet to tell.
    #[serde(skip)]
    pub is_out_of_reach: bool,
    /// How many of the link's inputs have been acted on.
    pub inputs_taken: u64,
    pub keys_used: u64,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum StartUp {
    /// It is given up at this uptime.
    Until(Duration),
    Ready,
    ConversationLost,
    Unusable(String),
}

impl Connection {
    pub fn observed(number: AgentNumber, translator: Box<dyn Translator>) -> Self {
        Self {
            number,
            translator,
            plan: None,
            seat: None,
            tools: Vec::new(),
            tools_listed: None,
            start_up: StartUp::Ready,
            silent_since: Duration::ZERO,
            open_prompts: BTreeMap::new(),
            shown_cursor: None,
            end_was_ordered: false,
            ending: None,
            is_input_closed: false,
            is_out_of_reach: false,
            inputs_taken: 0,
            keys_used: 0,
        }
    }

    pub fn is_remote(&self) -> bool {
        self.plan.as_ref().is_some_and(|plan| plan.is_remote)
    }

    pub fn is_held(&self) -> bool {
        self.plan.as_ref().is_some_and(|plan| plan.is_held)
    }

    pub fn is_ending(&self) -> bool {
        self.end_was_ordered || self.ending.is_some() || self.is_out_of_reach
    }

    pub fn takes_message(&self) -> bool {
        self.start_up == StartUp::Ready && !self.is_ending() && self.translator.takes_message()
    }

    pub fn start_deadline(&self) -> Option<Duration> {
        match self.start_up {
            StartUp::Until(deadline) if !self.is_ending() => Some(deadline),
            _ => None,
        }
    }

    pub fn silence_deadline(&self) -> Option<Duration> {
        (self.translator.minds_silence() && !self.is_ending()).then(|| self.silent_since + SILENCE)
    }

    /// When it exited, if it did so by itself.
    pub fn exited_at(&self) -> Option<Timestamp> {
        self.ending.filter(|(cause, _)| *cause == EndCause::Exited).map(|(_, at)| at)
    }

    /// Whether it was ended on purpose, so that its death needs no explanation.
    pub fn was_ended_on_order(&self) -> bool {
        match self.ending {
            Some((EndCause::Asked, _)) => self.end_was_ordered && !self.is_input_closed,
            Some((cause, _)) => cause == EndCause::StopWithoutHost,
            None => false,
        }
    }
}
