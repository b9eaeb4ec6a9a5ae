//! Only work that nobody stopped is carried on, and only once for each end (C).

use lastword_core::{AgentState, Command, Hold, Outcome, SendId, SendState, StopReason};

use super::step::{Step, send};

#[derive(Default)]
pub(super) struct CarryOn {
    /// A turn has failed or met a limit, or such a message is in doubt, and none has come since.
    has_unanswered_end: bool,
    /// A stop was recorded since the latest turn began.
    was_stopped: bool,
}

impl CarryOn {
    pub fn check(&mut self, step: &Step) {
        if matches!(step.own_command(), Some(Command::TurnStart(_))) {
            self.was_stopped = false;
        }
        self.was_stopped |= step.new_stops().any(|stop| stop.reason != StopReason::Evict);
        self.has_unanswered_end |= step
            .ended_turns()
            .any(|turn| matches!(turn.outcome, Outcome::Failed | Outcome::Limited));

        for message in step.after.sends.iter().filter(|message| says_to_carry_on(&message.send)) {
            match send(step.before, &message.send).map(|was| was.state) {
                None => {
                    step.require(self.has_unanswered_end, "one end is carried on once");
                    let is_held = matches!(step.after.hold, Some(Hold::Stopped | Hold::Closed));
                    step.require(!self.was_stopped && !is_held, "stopped work stays stopped");
                    let mut agents = step.before.agent.iter();
                    let is_settled = step.before.replaced.is_empty()
                        && agents.all(|it| matches!(it.state, AgentState::Live | AgentState::Gone));
                    step.require(is_settled, "no agent is left that could do the work too");
                    self.has_unanswered_end = false;
                }
                Some(was) => {
                    self.has_unanswered_end |=
                        was != SendState::InDoubt && message.state == SendState::InDoubt;
                }
            }
        }
    }
}

pub(super) fn says_to_carry_on(send: &SendId) -> bool {
    send.starts_with("lastword:carry-on-")
}
