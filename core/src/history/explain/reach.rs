//! How far back an explanation reaches, so that older history need not be read.

use super::{Explainer, Stored};
use crate::Event;
use crate::event::Fact;

impl Explainer<'_> {
    /// Takes the events of the record before those taken so far. Says whether nothing older can
    /// change the explanation of this turn, or of the latest, apart from its `whole_history`.
    #[doc(hidden)]
    pub fn take_earlier(&mut self, position: u64, events: Vec<Event>, turn: Option<&str>) -> bool {
        for event in events.into_iter().rev() {
            if self.matters(&event) && !self.is_whole() {
                self.history.push_front(Stored { position, event });
            }
        }
        if self.history.len() < self.next_look {
            return self.is_whole();
        }
        // A look goes through all of the history, so they come at growing intervals.
        self.next_look = self.history.len() + self.history.len() / 8 + 1;
        self.is_whole() || self.covers(turn).is_some()
    }

    /// None as soon as something that the explanation may cite is missing.
    fn covers(&self, turn: Option<&str>) -> Option<()> {
        let (session, all) = (self.session, self.history.len());
        session.holds().try_for_each(|hold| self.setting_of(hold).map(drop))?;
        if turn.is_none() && session.task.is_some() {
            self.last_before(all, |it| matches!(it, Fact::TaskStarted { .. }))?;
        }
        if turn.is_none() && session.stopped_before_turn {
            let stopped = self.last_before(all, |it| matches!(it, Fact::StoppedBeforeTurn))?;
            self.last_before(stopped, |it| matches!(it, Fact::StopRecorded { .. }))?;
        }
        let Some(name) = turn.or(session.latest_turn().map(|it| &*it.id)) else { return Some(()) };
        let start = self.subject(name).ok()?.start?;
        let before = self.last_before(start, |it| matches!(it, Fact::TurnStarted { .. }))?;

        let stops = self.facts(0).filter(|(_, it)| matches!(it, Fact::StopRecorded { .. })).count();
        let last_unread_stop = session.latest_stop().get().saturating_sub(stops as u64);
        let reaches_further = |(_, fact): (usize, &Fact)| match fact {
            Fact::TurnClaimed { claim } | Fact::SendClaimed { claim, .. } => {
                claim.stop.get() <= last_unread_stop
            }
            // These rows of W3 rest on a mark (4), a hold (5), a wait (7) or a wrap-up (9) of any age.
            Fact::Judged { turn, row: 4 | 5 | 7 | 9, .. } => **turn == *name,
            _ => false,
        };
        (!self.facts(before).any(reaches_further)).then_some(())
    }
}
