//! What all translators share.

use std::time::Duration;

use lastword_core::command::{Heartbeat, SendAnswer, SendMessage, StopAnswer};
use lastword_core::{
    AgentNumber, By, Command, Detail, Receipt, SendId, SessionId, StopReceipt, Timestamp, TurnId,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::update::Update;
use crate::{Launch, Step};

const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);

/// Collects the steps of one call.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Out {
    pub session: SessionId,
    pub agent: AgentNumber,
    pub steps: Vec<Step>,
    /// Ends each id, so that a second translator for the same agent repeats none.
    id_suffix: String,
    requests: u64,
    turns: u64,
    overheard: u64,
    is_mid_line: bool,
    last_heartbeat: Option<Timestamp>,
}

impl Out {
    pub fn new(launch: &Launch) -> Self {
        let (session, agent) = (launch.session.clone(), launch.agent);
        let mixed = launch.seed.to_le_bytes().chunks(6).fold(0, |mixed, bytes| {
            mixed ^ bytes.iter().fold(0_u64, |number, &byte| number << 8 | u64::from(byte))
        });
        let needs_suffix = !launch.is_sole_translator && launch.seed != 0;
        Self {
            id_suffix: if needs_suffix { format!("-{mixed:012x}") } else { String::new() },
            session,
            agent,
            steps: Vec::new(),
            requests: 0,
            turns: 0,
            overheard: 0,
            is_mid_line: false,
            last_heartbeat: None,
        }
    }

    pub fn submit(&mut self, command: impl Into<Command>) {
        self.steps.push(Step::Submit(command.into()));
    }

    pub fn sign_of_life(&mut self, now: Timestamp) {
        let recent = |last: Timestamp| last <= now && now < last + HEARTBEAT_INTERVAL;
        if !self.last_heartbeat.is_some_and(recent) {
            self.last_heartbeat = Some(now);
            self.submit(Heartbeat::new(&self.session, self.agent));
        }
    }

    pub fn say(&mut self, words: &str) {
        if !words.is_empty() {
            self.is_mid_line = !words.ends_with('\n');
            self.steps.push(Step::Text(words.into()));
        }
    }

    pub fn update(&mut self, update: Update) {
        self.steps.push(Step::Update(update));
    }

    pub fn think(&mut self, words: &str) {
        if !words.is_empty() {
            self.update(Update::Thought(words.into()));
        }
    }

    pub fn notice(&mut self, words: &str) {
        if !words.trim().is_empty() {
            self.steps.push(Step::Notice(words.trim().into()));
        }
    }

    pub fn end_line(&mut self) {
        if self.is_mid_line {
            self.say("\n");
        }
    }

    pub fn answer_send(&mut self, send: &SendId, receipt: Receipt, detail: Option<Detail>) {
        let mut answer = SendAnswer::new(&self.session, self.agent, send, receipt);
        answer.detail = detail;
        self.submit(answer);
    }

    pub fn answer_stop(&mut self, receipt: StopReceipt, turn: Option<TurnId>) {
        let mut answer = StopAnswer::new(&self.session, self.agent, receipt);
        answer.turn = turn;
        self.submit(answer);
    }

    /// Books a message that the host has written itself.
    pub fn overheard_message(&mut self) -> SendId {
        self.overheard += 1;
        let send = SendId::from(self.id("m", self.overheard));
        self.submit(SendMessage::new(&self.session, &send, By::Person).written(true));
        send
    }

    /// An id that no turn of the session has had, whatever ids the agent uses.
    pub fn next_turn(&mut self) -> TurnId {
        self.turns += 1;
        self.id("t", self.turns).into()
    }

    /// The id of this translator's `count`th thing of some kind.
    pub fn id(&self, prefix: &str, count: u64) -> String {
        format!("{prefix}{}.{count}{}", self.agent, self.id_suffix)
    }

    pub fn write(&mut self, frame: &Value) {
        self.steps.push(Step::Write(frame.to_string()));
    }

    /// Counts the requests that are written to the agent, from 1.
    pub fn next_request(&mut self) -> u64 {
        self.requests += 1;
        self.requests
    }

    pub fn take(&mut self) -> Vec<Step> {
        std::mem::take(&mut self.steps)
    }
}

/// A field that is missing, or of another type, reads as empty.
pub(crate) fn text(field: &Value) -> &str {
    field.as_str().unwrap_or_default()
}

pub(crate) fn list(field: &Value) -> &[Value] {
    field.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn owned(field: &Value) -> Option<String> {
    field.as_str().map(String::from)
}
