//! The state, the log and the batch between them. It has no thread and no clock.

use std::sync::Arc;

use lastword_core::{
    Answer, Decider, Request, SessionId, Settings, Snapshot, State, Timestamp, Urgency, evolve,
};

use crate::record::{self, Stored};
use crate::{Error, Log, Position, Replayer, Unreadable};

/// Rebuilds the state from a log's records.
#[derive(Debug, Default)]
pub struct Replay {
    /// What the records so far add up to.
    pub state: State,
    /// The last record that the state includes.
    pub position: Position,
    /// Events of a newer release that this one passed over.
    pub skipped: u64,
    /// The newest format version among those.
    pub(crate) newest_skipped: u16,
}

impl Replayer for Replay {
    fn start_from(&mut self, position: Position, snapshot: Snapshot) {
        (self.position, self.state) = (position, snapshot.into());
    }

    fn record(&mut self, position: Position, record: &[u8]) -> Result<(), Unreadable> {
        self.position = position;
        record::decode(record, |stored| match stored {
            Stored::Known(event) => evolve(&mut self.state, &event),
            Stored::Skipped { version } => {
                self.skipped += 1;
                self.newest_skipped = self.newest_skipped.max(version);
            }
        })
    }
}

/// Decides commands and stores their events, a batch at a time.
pub struct Engine {
    state: State,
    settings: Settings,
    log: Box<dyn Log>,
    decider: Decider,
    record: Vec<u8>,
    changed: Vec<SessionId>,
    /// A snapshot would leave them out, and the newer release would never see them again.
    has_skipped_events: bool,
    /// The failure after which the state is ahead of the log.
    poison: Option<Arc<Error>>,
    batch_is_in_doubt: bool,
    /// Something was submitted since the last commit, whether or not it made events.
    has_results: bool,
}

impl Engine {
    /// Carries on from a log and the replay of it.
    pub fn new(log: impl Log + 'static, replay: Replay, settings: Settings) -> Self {
        Self {
            state: replay.state,
            settings,
            log: Box::new(log),
            decider: Decider::default(),
            record: Vec::new(),
            changed: Vec::new(),
            has_skipped_events: replay.skipped > 0,
            poison: None,
            batch_is_in_doubt: false,
            has_results: false,
        }
    }

    /// Adds one atomic unit to the batch. Neither its result nor the state may be shown to anyone
    /// until [`Engine::commit`] has succeeded (G1).
    pub fn submit(&mut self, now: Timestamp, requests: &[Request]) -> Result<Vec<Answer>, Error> {
        self.carry_out(now, requests).map(Vec::from)
    }

    /// As [`Engine::submit`], for a unit of one.
    pub fn submit_one(&mut self, now: Timestamp, request: &Request) -> Result<Answer, Error> {
        self.carry_out(now, std::slice::from_ref(request)).map(|answers| answers[0])
    }

    fn carry_out(&mut self, now: Timestamp, requests: &[Request]) -> Result<&[Answer], Error> {
        if let Some(cause) = &self.poison {
            return Err(Error::after(cause));
        }
        self.has_results = true;
        let events = self.decider.decide(&self.state, &self.settings, now, requests).inspect_err(
            |refusal| tracing::debug!(reason = %refusal.reason, "refused a command"),
        )?;
        if !events.is_empty() {
            record::encode(events, &mut self.record)?;
            if let Err(error) = self.log.append_as(Urgency::of(requests), &self.record, now) {
                match error {
                    Error::OutcomeUnknown(_) => self.poison(error.clone()),
                    _ => tracing::warn!(%error, "could not store a command"),
                }
                return Err(error);
            }
        }
        for id in events.iter().flat_map(|event| &event.session) {
            if Some(id) != self.changed.last() {
                self.changed.push(id.clone());
            }
        }
        Ok(self.decider.apply(&mut self.state))
    }

    /// Makes the batch durable, and returns the sessions that it changed, some more than once. An
    /// error takes the place of every result in the batch.
    pub fn commit(&mut self) -> Result<Vec<SessionId>, Error> {
        if std::mem::take(&mut self.has_results)
            && self.poison.is_none()
            && let Err(error) = self.log.sync()
        {
            self.poison(error);
        }
        let changed = std::mem::take(&mut self.changed);
        match self.poison.clone() {
            Some(cause) if std::mem::take(&mut self.batch_is_in_doubt) => {
                Err(Error::OutcomeUnknown(cause))
            }
            Some(cause) => Err(Error::after(&cause)),
            None => Ok(changed),
        }
    }

    /// Lets the log take a snapshot and drop old history. Call it straight after a commit.
    pub fn tidy(&mut self, now: Timestamp) {
        if self.poison.is_none() && !self.has_skipped_events {
            let offered = self.log.offer_snapshot(&|| self.state.snapshot(), now);
            // No command is in doubt: the batch before was committed.
            if let Err(Error::OutcomeUnknown(cause)) = offered {
                self.poison = Some(cause);
            }
        }
    }

    /// The state, with the batch so far in it.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// The position of the last record that is durable.
    pub fn position(&self) -> Position {
        self.log.position()
    }

    /// Whether a failed write has ended this engine's use.
    pub fn is_poisoned(&self) -> bool {
        self.poison.is_some()
    }

    /// Records a clean close, and releases the log. Merely dropping an engine is like a crash.
    pub fn close(mut self) {
        if self.poison.is_none() {
            self.log.close();
        }
    }

    fn poison(&mut self, error: Error) {
        tracing::error!(%error, "the store takes no more commands");
        (self.poison, self.batch_is_in_doubt) = match error {
            Error::OutcomeUnknown(cause) => (Some(cause), true),
            certain => (Some(Arc::new(certain)), false),
        };
    }
}
