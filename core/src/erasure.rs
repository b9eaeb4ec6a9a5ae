//! What a log need not keep, once sessions are forgotten.

use std::collections::HashMap;

use crate::event::Fact;
use crate::{By, Event, SendId, SessionId, State};

/// How the ids of briefings begin, and how they did in format 1.
pub(crate) const BRIEFING_PREFIX: &str = "lastword:briefing-";
const FIRST_BRIEFING_PREFIX: &str = "digest-";

/// A record's position, and an event's place in that record.
type Place = (u64, usize);

/// Learns from one pass over a log what a second is to erase. A name can be used again, so what
/// counts is whether an event comes before the forgetting.
#[derive(Debug, Default)]
pub struct Erasure {
    forgotten: HashMap<SessionId, Place>,
    /// Where each orchestrator last had a worker forgotten.
    bereft: HashMap<SessionId, Place>,
}

impl Erasure {
    /// Takes the next event of the first pass.
    pub fn note(&mut self, place: Place, event: &Event) {
        let sessions = match event.change.0 {
            Fact::Forgotten { .. } => &mut self.forgotten,
            Fact::WorkerForgotten { .. } => &mut self.bereft,
            _ => return,
        };
        sessions.extend(event.session.clone().map(|session| (session, place)));
    }

    /// What is left of an event. Replay still ends in `end`, the state after the whole log.
    pub fn apply(&self, place: Place, event: &Event, end: &State) -> Option<Event> {
        let comes_before =
            |all: &HashMap<_, _>, id: &SessionId| all.get(id).is_some_and(|at| place < *at);
        let mut kept = event.without(|id| comes_before(&self.forgotten, id))?;
        // An orchestrator's briefings quote its workers, and its answers may.
        if let Some(session) = event.session.as_ref().filter(|id| comes_before(&self.bereft, id)) {
            let is_in_state = |send: &SendId| {
                end.session(session)
                    .and_then(|it| it.find_send(send))
                    .is_some_and(|it| it.text.is_some())
            };
            match &mut kept.change.0 {
                Fact::Sent { send, by: By::Host, text, .. }
                    if send.starts_with(BRIEFING_PREFIX)
                        || send.starts_with(FIRST_BRIEFING_PREFIX) && !is_in_state(send) =>
                {
                    *text = None;
                }
                Fact::LastWordsKept { words, .. } => *words = "".into(),
                _ => {}
            }
        }
        Some(kept)
    }
}
