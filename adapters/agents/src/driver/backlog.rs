//! Gets a session's facts into the store in order, even if the disk is full for a while.

use std::collections::VecDeque;
use std::time::Duration;

use lastword_core::{Command, Request};

use super::interface::{StoreFailure, Stored};

/// Facts that may wait for room. Past this the oldest are dropped, as a crash would drop them.
const MAX_FACTS: usize = 4096;
const RETRY: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct Backlog {
    facts: VecDeque<Request>,
    /// Nothing is tried before this, unless a new fact comes.
    retry_at: Option<Duration>,
    /// Why the latest attempt failed, until one succeeds.
    failure: Option<String>,
    /// The store takes no more commands, and the facts are kept for the next host.
    is_for_next_host: bool,
}

impl Backlog {
    pub fn push(&mut self, fact: Request) {
        // A sign of life is not worth its room behind other facts.
        if self.facts.is_empty() || !matches!(fact.command, Command::Heartbeat(_)) {
            self.facts.push_back(fact);
            self.facts.drain(..self.facts.len().saturating_sub(MAX_FACTS));
        }
        self.retry_at = None;
    }

    /// The fact to store now. It stays first until its result is noted.
    pub fn next(&mut self, uptime: Duration) -> Option<Request> {
        self.retry_at.take_if(|due| *due <= uptime);
        self.facts.front().filter(|_| self.retry_at.is_none() && !self.is_for_next_host).cloned()
    }

    /// Returns the problem with which a spell of failures begins. `is_held` says that a holder
    /// keeps the facts for the next host.
    pub fn note_result(
        &mut self,
        result: Stored,
        uptime: Duration,
        is_held: bool,
    ) -> Option<String> {
        let problem = match result {
            // The rules know better than the agent, which may have been replaced, for instance.
            Ok(_) | Err(StoreFailure::Refused(_)) => {
                self.facts.pop_front();
                self.failure = None;
                return None;
            }
            Err(StoreFailure::Transient(problem)) => {
                // The store keeps room for the facts that may come behind it, but not for this.
                if matches!(
                    self.facts.front(),
                    Some(Request { command: Command::Heartbeat(_), .. })
                ) {
                    self.facts.pop_front();
                }
                self.pause(uptime);
                problem
            }
            Err(StoreFailure::Fatal(problem)) => {
                self.is_for_next_host = is_held;
                self.facts.retain(|_| is_held);
                problem
            }
        };
        self.failure.replace(problem.clone()).is_none().then_some(problem)
    }

    /// The store could not take a command, so nothing more is tried for a moment.
    pub fn pause(&mut self, uptime: Duration) {
        self.retry_at = Some(uptime + RETRY);
    }

    pub fn facts(&self) -> &VecDeque<Request> {
        &self.facts
    }

    pub fn retry_at(&self) -> Option<Duration> {
        self.retry_at
    }

    /// Whether a command that is submitted now would overtake a fact, or most likely fail.
    pub fn is_behind(&self) -> bool {
        !self.facts.is_empty() || self.retry_at.is_some()
    }

    /// Why facts are waiting, if any are.
    pub fn obstacle(&self) -> Option<&str> {
        self.failure.as_deref().filter(|_| !self.facts.is_empty())
    }
}
