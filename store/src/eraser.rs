//! Takes forgotten sessions out of a log's records, in two passes over all of them.

use lastword_core::{Erasure, Event, State};

use crate::record::{self, Stored};
use crate::{Position, Unreadable};

/// A session's last event, which forgets it, stays. So replay gives the same state however far the
/// second pass gets.
#[derive(Debug, Default)]
pub struct Eraser {
    erasure: Erasure,
    /// Events that it has erased, or taken the text out of.
    pub erased_events: u64,
}

impl Eraser {
    /// Takes the next record of the first pass.
    pub fn note(&mut self, position: Position, record: &[u8]) -> Result<(), Unreadable> {
        let events = events(record)?;
        (0..).zip(&events).for_each(|(index, event)| self.erasure.note((position, index), event));
        Ok(())
    }

    /// What is left of a record. `end` is the state after the whole log.
    pub fn erase(
        &mut self,
        position: Position,
        record: &[u8],
        end: &State,
    ) -> Result<Vec<u8>, Unreadable> {
        let (mut kept, mut left_over) = (Vec::new(), Vec::new());
        for (index, event) in events(record)?.into_iter().enumerate() {
            let left = self.erasure.apply((position, index), &event, end);
            self.erased_events += u64::from(left.as_ref() != Some(&event));
            kept.extend(left);
        }
        record::encode(&kept, &mut left_over).map_err(|it| Unreadable::Malformed(it.message))?;
        Ok(left_over)
    }
}

fn events(record: &[u8]) -> Result<Vec<Event>, Unreadable> {
    let (mut events, mut skipped) = (Vec::new(), None);
    record::decode(record, |stored| match stored {
        Stored::Known(event) => events.push(event),
        Stored::Skipped { version } => skipped = Some(Unreadable::NeedsNewer(version)),
    })?;
    skipped.map_or(Ok(events), Err)
}
