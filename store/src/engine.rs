//! The state, the log and the batch between them. It has no thread and no clock.

use std::sync::Arc;

use lastword_core::{
    Answer, Request, SessionId, Settings, Snapshot, State, Timestamp, decide, evolve,
};

use crate::record::{self, Stored};
use crate::{Error, Log, Position, Replayer, Unreadable};

/// Rebuilds the state from a log's records.
#[derive(Debug, Default)]
pub struct Replay {
    /// What the records so far add up to.
    pub state: State,
    /// Events of a newer release that this one passed over.
    pub skipped: u64,
    /// The newest format version among those.
    pub(crate) newest_skipped: u16,
}

impl Replayer for Replay {
    fn start_from(&mut self, snapshot: Snapshot) {
        self.state = snapshot.into();
    }

    fn record(&mut self, _: Position, record: &[u8]) -> Result<(), Unreadable> {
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
    record: Vec<u8>,
    changed: Vec<SessionId>,
    /// A snapshot would leave them out, and the newer release would never see them again.
    has_skipped_events: bool,
    /// The failure after which the state is ahead of the log.
    poison: Option<Arc<Error>>,
    batch_is_in_doubt: bool,
}

impl Engine {
    /// Carries on from a log and the replay of it.
    pub fn new(log: impl Log + 'static, replay: Replay, settings: Settings) -> Self {
        Self {
            state: replay.state,
            settings,
            log: Box::new(log),
            record: Vec::new(),
            changed: Vec::new(),
            has_skipped_events: replay.skipped > 0,
            poison: None,
            batch_is_in_doubt: false,
        }
    }

    /// Adds one atomic unit to the batch. Neither its result nor the state may be shown to anyone
    /// until [`Engine::commit`] has succeeded (G1).
    pub fn submit(&mut self, now: Timestamp, requests: &[Request]) -> Result<Vec<Answer>, Error> {
        if let Some(cause) = &self.poison {
            return Err(Error::Poisoned(cause.clone()));
        }
        let decision = decide(&self.state, &self.settings, now, requests)?;
        if !decision.events.is_empty() {
            record::encode(&decision.events, &mut self.record)?;
            self.log.append(&self.record, now).inspect_err(|error| self.note(error))?;
        }
        for id in decision.events.iter().flat_map(|event| &event.session) {
            if Some(id) != self.changed.last() {
                self.changed.push(id.clone());
            }
        }
        Ok(decision.apply(&mut self.state))
    }

    /// Makes the batch durable, and returns the sessions that it changed, some more than once. An
    /// error takes the place of every result in the batch.
    pub fn commit(&mut self) -> Result<Vec<SessionId>, Error> {
        if self.poison.is_none() {
            let _ = self.log.sync().inspect_err(|error| self.note(error));
        }
        let changed = std::mem::take(&mut self.changed);
        match self.poison.clone() {
            Some(cause) if std::mem::take(&mut self.batch_is_in_doubt) => {
                Err(Error::OutcomeUnknown(cause))
            }
            Some(cause) => Err(Error::Poisoned(cause)),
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

    fn note(&mut self, error: &Error) {
        if let Error::OutcomeUnknown(cause) = error {
            self.poison = Some(cause.clone());
            self.batch_is_in_doubt = true;
        }
    }
}
