//! An engine that stores nothing, for the checks that are not about the disk.

use lastword_core::{Settings, Snapshot, Timestamp};
use lastword_store::{Engine, Error, Log, Position, Replay};

pub(crate) fn engine(replay: Replay) -> Engine {
    Engine::new(NoLog, replay, Settings::default())
}

struct NoLog;

impl Log for NoLog {
    fn append(&mut self, _: &[u8], _: Timestamp) -> Result<(), Error> {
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
