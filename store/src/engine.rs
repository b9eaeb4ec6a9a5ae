//! The state, the log and the batch between them. It has no thread and no clock.

use std::sync::Arc;

use lastword_core::{Answer, Request, SessionId, Settings, State, Timestamp, decide, evolve};

use crate::{Error, Log, Position, Replayer, Unreadable, record};

/// Rebuilds the state from a log's records.
#[derive(Debug, Default)]
pub struct Replay {
    /// What the records so far add up to.
    pub state: State,
    /// Events of a newer release that this one passed over.
    pub skipped: u64,
}

impl Replayer for Replay {
    fn record(&mut self, _: Position, record: &[u8]) -> Result<(), Unreadable> {
        self.skipped += record::decode(record, |event| evolve(&mut self.state, &event))?;
        Ok(())
    }
}

/// Decides commands and stores their events, a batch at a time.
pub struct Engine {
    state: State,
    settings: Settings,
    log: Box<dyn Log>,
    record: Vec<u8>,
    changed: Vec<SessionId>,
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
            self.log.append(&self.record).inspect_err(|error| self.note(error))?;
        }
        for event in decision.events {
            evolve(&mut self.state, &event);
            if event.session.as_ref() != self.changed.last() {
                self.changed.extend(event.session);
            }
        }
        Ok(decision.answers)
    }

    /// Makes the batch durable, and returns the sessions that it changed. An error takes the place
    /// of every result in the batch.
    pub fn commit(&mut self) -> Result<Vec<SessionId>, Error> {
        if self.poison.is_none() {
            let _ = self.log.sync().inspect_err(|error| self.note(error));
        }
        let mut changed = std::mem::take(&mut self.changed);
        match self.poison.clone() {
            Some(cause) if std::mem::take(&mut self.batch_is_in_doubt) => {
                Err(Error::OutcomeUnknown(cause))
            }
            Some(cause) => Err(Error::Poisoned(cause)),
            None => {
                changed.sort_unstable();
                changed.dedup();
                Ok(changed)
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
