//! What all translators share.

use std::time::Duration;

use lastword_core::command::Heartbeat;
use lastword_core::{AgentNumber, Command, SessionId, Timestamp};
use serde_json::Value;

use crate::{Launch, Step};

const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);

/// Collects the steps of one call.
#[derive(Debug)]
pub(crate) struct Out {
    pub session: SessionId,
    pub agent: AgentNumber,
    pub steps: Vec<Step>,
    requests: u64,
    last_heartbeat: Option<Timestamp>,
}

impl Out {
    pub fn new(launch: &Launch) -> Self {
        let (session, agent) = (launch.session.clone(), launch.agent);
        Self { session, agent, steps: Vec::new(), requests: 0, last_heartbeat: None }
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
            self.steps.push(Step::Text(words.into()));
        }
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
