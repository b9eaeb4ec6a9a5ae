//! A worker is asked once (W3, W4), and nobody else is asked (W10).

use lastword_core::{Command, TurnKind};

use super::step::{Step, send};

#[derive(Default)]
pub(super) struct WrapUps {
    /// No work turn has started since a wrap-up opened or joined a turn.
    was_asked: bool,
}

impl WrapUps {
    pub fn check(&mut self, step: &Step) {
        if matches!(step.own_command(), Some(Command::TurnStart(it)) if it.kind == TurnKind::Work) {
            self.was_asked = false;
        }
        self.was_asked |= step.sends_entering_turn().any(|it| it.notice.is_some());

        let mut wrap_ups = step.after.sends.iter().filter(|it| it.notice.is_some());
        if wrap_ups.any(|it| send(step.before, &it.send).is_none()) {
            step.require(!self.was_asked, "no wrap-up follows a wrap-up turn");
            step.require(step.after.parent.is_some(), "only a worker is asked to wrap up");
        }
    }
}
