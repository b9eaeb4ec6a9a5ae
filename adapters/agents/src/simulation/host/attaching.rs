//! A new host takes up the agents that holders have kept, and can die at any step of that.

use lastword_core::{AgentState, Outcome, SendState, SessionId};

use super::pump::Pump;
use crate::driver::Context;
use crate::simulation::tally::Situation;
use crate::simulation::truth::{Ending, MINUTE, Stopper};
use crate::simulation::world::World;

impl World<'_> {
    /// Returns the sessions whose agents work on, unless the host has died meanwhile.
    pub(super) fn attach_to_holders(&mut self) -> Option<Vec<SessionId>> {
        let mut working_on = Vec::new();
        for view in self.books.views() {
            let agent = view.agent.as_ref().filter(|agent| agent.state != AgentState::Gone);
            let index = agent.and_then(|agent| self.find_agent(agent.process.as_ref()));
            let Some(index) = index.filter(|&index| self.agents[index].holder.is_some()) else {
                continue;
            };
            let session = view.session;
            self.check_stop_was_carried_out(&session);
            let Some((checkpoint, takes_input)) = self.agents[index].attach() else {
                self.agents[index].lose_link();
                continue;
            };

            let is_unwritten = |send: &_| {
                view.sends.iter().any(|it| it.send == *send && it.state == SendState::HandedOver)
            };
            if let Some(last) = self.truth.of(&session).messages.last_mut() {
                last.is_due = last.written.is_none() && is_unwritten(&last.send);
            }
            let pump = Pump::restored(&session, index, (&checkpoint, takes_input), self);
            self.host().pumps.insert(session.clone(), pump);
            while self
                .host
                .as_ref()?
                .pumps
                .get(&session)
                .is_some_and(|pump| pump.is_busy(&self.agents))
            {
                if self.dice.fault(60) {
                    self.truth.tally.reach(Situation::HostCrashedWhileAttaching);
                    return None;
                }
                self.truth.now += 1;
                self.pump(&session);
            }
            self.check_caught_up(&session, takes_input);
            working_on.extend(takes_input.then_some(session));
        }
        Some(working_on)
    }

    /// The store does this before it answers.
    pub(super) fn tell_holder_of_stop(&mut self, session: &SessionId) {
        let books = self.books.session(session).unwrap();
        let (stop @ (_, true), Some(index)) =
            (books.outstanding_stop(), self.find_agent(books.agent_process()))
        else {
            return;
        };
        if let Some(holder) = &mut self.agents[index].holder {
            holder.stop = stop;
        }
    }

    /// A Stop wins, even if no host comes.
    fn check_stop_was_carried_out(&self, session: &SessionId) {
        let running = self
            .truth
            .turns
            .iter()
            .filter(|turn| turn.session == *session && turn.ending.is_none());
        for turn in running {
            let stops = self.truth.sessions[session].stops.iter();
            let mut old = stops
                .filter(|stop| stop.by == Stopper::Person && stop.at + 4 * MINUTE < self.truth.now);
            assert!(!old.any(|stop| turn.was_surely_hit_by(stop)), "{turn:?} outlasts its Stop");
        }
    }

    /// The third promise: the books have all that happened while there was no host.
    fn check_caught_up(&mut self, session: &SessionId, takes_input: bool) {
        let view = self.books.view(session).unwrap();
        let was_due = self.truth.of(session).messages.last_mut().filter(|last| last.is_due);
        if let Some(message) = was_due {
            let state = view.sends.iter().find(|send| send.send == message.send).unwrap().state;
            assert!(!takes_input || state == SendState::Stopped, "{message:?} is never written");
            message.is_due = false;
        }
        let agent = view.agent.as_ref().unwrap().number;
        let Some(turn) =
            self.truth.turns.iter().rfind(|turn| turn.session == *session && turn.agent == agent)
        else {
            return;
        };
        let shown = view
            .turns
            .iter()
            .find(|shown| turn.booked.as_ref().is_some_and(|(id, _)| *id == shown.turn));
        let situation = match turn.ending {
            None if takes_input => {
                assert_eq!(shown.map(|shown| shown.outcome), Some(Outcome::Running), "{turn:?}");
                Situation::TurnOutlivedHost
            }
            Some(Ending::Said(_)) => {
                assert!(shown.is_some(), "the holder's {turn:?} is not stored");
                Situation::HolderKeptVerdict
            }
            _ => return,
        };
        self.truth.tally.reach(situation);
    }
}
