//! Gets a keeper's facts into the store, in order, even if the disk is full for a while.

use std::collections::VecDeque;
use std::time::SystemTime;

use crate::{Command, Error, Host, Request};

/// Facts that may wait for room. Past this the oldest are dropped, as a crash would drop them.
const MAX_BACKLOG: usize = 4096;

#[derive(Default)]
pub(super) struct Recorder {
    backlog: VecDeque<Request>,
    failing: bool,
}

impl Recorder {
    /// Returns the error with which a spell of failures begins.
    pub fn record(&mut self, host: &Host, fact: Command) -> Option<Error> {
        if self.backlog.is_empty() || !matches!(fact, Command::Heartbeat(_)) {
            self.backlog.push_back(Request::new(fact).at(SystemTime::now()));
            self.backlog.drain(..self.backlog.len().saturating_sub(MAX_BACKLOG));
        }
        self.flush(host)
    }

    pub fn flush(&mut self, host: &Host) -> Option<Error> {
        while let Some(fact) = self.backlog.front() {
            match host.call(fact.clone()) {
                // The rules know better: the agent may have been replaced, for instance.
                Ok(_) | Err(Error::Refused(_)) => self.backlog.pop_front(),
                Err(error) => {
                    if !may_pass(&error) {
                        self.backlog.clear();
                    }
                    return (!std::mem::replace(&mut self.failing, true)).then_some(error);
                }
            };
            self.failing = false;
        }
        None
    }

    pub fn is_behind(&self) -> bool {
        !self.backlog.is_empty()
    }
}

/// Whether the same command may be stored later.
pub(super) fn may_pass(error: &Error) -> bool {
    matches!(error, Error::Io { .. })
}
