//! Q1, Q3 and Q4: which sends are due, and what keeps the queue back.

use crate::draft::Scope;
use crate::event::Fact;
use crate::ids::Ordinal;
use crate::session::Send;
use crate::{By, Hold, SendState, Session};

/// In the order in which a view shows them.
const HOLDS: [Hold; 6] =
    [Hold::Closed, Hold::Stopped, Hold::Paused, Hold::Limit, Hold::Failed, Hold::Asking];

impl Session {
    /// Q1: the sends for which `deliver` is listed, oldest first.
    pub(crate) fn due_sends(&self) -> impl Iterator<Item = &Send> {
        self.ready_sends().filter(|_| !self.quit)
    }

    /// The sends that are due, or would be if the host had not quit.
    pub(crate) fn ready_sends(&self) -> impl Iterator<Item = &Send> {
        let agent_in_the_way = self.present_agent().is_some()
            && self.serving_agent().is_none_or(|agent| agent.outdated);
        let open = !self.closed && !agent_in_the_way && !self.has_claimed_work();
        let pending = self.open_sends().filter(move |it| open && it.state == SendState::Pending);
        pending.chain((open && !self.has_work()).then(|| self.next_in_queue()).flatten())
    }

    /// The first queued send that no hold keeps back.
    pub(super) fn next_in_queue(&self) -> Option<&Send> {
        let is_held = HOLDS.into_iter().any(|hold| hold != Hold::Stopped && self.is_under(hold));
        // C3: the work that was cut short comes first.
        if is_held || self.paused_try().is_some() {
            return None;
        }
        self.first_queued_past_stop()
    }

    fn first_queued_past_stop(&self) -> Option<&Send> {
        let stopped = self.holds.stopped;
        self.sends.queued_after(stopped).find(|send| stopped.is_none() || self.passes_stop(send))
    }

    pub(crate) fn shown_hold(&self) -> Option<Hold> {
        self.holds().next()
    }

    pub(crate) fn holds(&self) -> impl Iterator<Item = Hold> {
        HOLDS.into_iter().filter(|hold| self.is_under(*hold))
    }

    pub(super) fn is_under(&self, hold: Hold) -> bool {
        match hold {
            Hold::Closed => self.closed,
            Hold::Stopped => self.holds.stopped.is_some(),
            Hold::Paused => self.paused,
            Hold::Limit => self.holds.limit.is_some(),
            Hold::Failed => self.holds.failed.is_some(),
            Hold::Asking => self.waits.iter().any(|wait| wait.kind.is_prompt()),
        }
    }

    /// The holds under which lastword itself starts no turn: no wrap-up (W3) and no wake (W8).
    pub(super) fn must_be_left_alone(&self) -> bool {
        let holds = [Hold::Closed, Hold::Stopped, Hold::Paused, Hold::Limit];
        holds.into_iter().any(|hold| self.is_under(hold))
    }

    /// S4: whether the hold of an earlier Stop is lifted, or lets a queued send pass.
    pub(super) fn can_restart_despite_stop(&self) -> bool {
        self.holds.stopped.is_none() || self.first_queued_past_stop().is_some()
    }

    /// Q3: only a person can speak after a person's Stop.
    fn passes_stop(&self, send: &Send) -> bool {
        send.by == By::Person && made_after(self.holds.stopped, send)
    }
}

fn made_after(hold: Option<Ordinal>, send: &Send) -> bool {
    hold.is_some_and(|since| send.made_at > since)
}

pub(super) fn lift(s: &mut Scope, hold: Hold) {
    if s.is_under(hold) {
        s.emit(Fact::HoldLifted { hold });
    }
}

/// Q3 and Q4: the agent has taken a send, which lifts the holds that it was made in spite of.
pub(super) fn lift_for(s: &mut Scope, send: &Send) {
    if s.passes_stop(send) {
        lift(s, Hold::Stopped);
    }
    if made_after(s.holds.failed, send) {
        lift(s, Hold::Failed);
    }
    if made_after(s.holds.limit, send) {
        lift(s, Hold::Limit);
    }
}

/// Q4.
pub(super) fn after_failure(s: &mut Scope) {
    if !s.is_under(Hold::Stopped) {
        s.emit(Fact::HoldSet { hold: Hold::Failed, until: None });
    }
}
