use std::sync::Arc;

use lastword_core::{Settings, Snapshot, Timestamp};
use lastword_store::{Engine, Error, Log, Position, Replay};
use parking_lot::Mutex;

/// A log in memory. It shows which bytes lastword stores, so that its peers can be given the same.
#[derive(Clone, Default)]
pub struct Recorder(Arc<Mutex<Vec<Vec<u8>>>>);

impl Recorder {
    /// An engine that begins with no session, and writes here.
    pub fn engine(&self) -> Engine {
        Engine::new(self.clone(), Replay::default(), Settings::default())
    }

    /// The records since the last call.
    pub fn take(&self) -> Vec<Vec<u8>> {
        std::mem::take(&mut self.0.lock())
    }
}

impl Log for Recorder {
    fn append(&mut self, record: &[u8], _: Timestamp) -> Result<(), Error> {
        self.0.lock().push(record.into());
        Ok(())
    }

    fn sync(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn position(&self) -> Position {
        0
    }

    fn offer_snapshot(&mut self, _: &dyn Fn() -> Snapshot, _: Timestamp) -> Result<(), Error> {
        Ok(())
    }

    fn close(&mut self) {}
}
