//! A worker is asked once (W3, W4), and nobody else is asked (W10).

use lastword_core::{Command, Notice, TurnKind};

use super::step::{Step, send};

#[derive(Default)]
pub(super) struct WrapUps {
    /// No work turn has started since a wrap-up opened or joined a turn.
    was_asked: bool,
    /// No other message has reached a turn since a wrap-up did.
    has_no_new_input: bool,
}

impl WrapUps {
    pub fn check(&mut self, step: &Step) {
        if matches!(step.own_command(), Some(Command::TurnStart(it)) if it.kind == TurnKind::Work) {
            self.was_asked = false;
        }
        let is_asked = step.sends_entering_turn().any(|send| send.notice.is_some());
        self.was_asked |= is_asked;
        self.has_no_new_input |= is_asked;
        self.has_no_new_input &= step.sends_entering_turn().all(|send| send.notice.is_some());

        let new_sends =
            step.after.sends.iter().filter(|new| send(step.before, &new.send).is_none());
        for notice in new_sends.filter_map(|new| new.notice) {
            let is_earned = notice == Notice::Stopped || !self.has_no_new_input;
            step.require(is_earned, "only new input or a stop earns a second wrap-up");
            step.require(!self.was_asked, "no wrap-up follows a wrap-up turn");
            step.require(step.after.parent.is_some(), "only a worker is asked to wrap up");
        }
    }
}
