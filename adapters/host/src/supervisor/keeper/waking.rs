//! The effect `wake`: a team's orchestrator is sent its digest.

use super::Keeper;
use crate::command::{DigestRead, Withdraw};
use crate::supervisor::Activity;
use crate::supervisor::recorder::may_pass;
use crate::supervisor::role::Role;
use crate::supervisor::team::briefing::{self, Briefing};
use crate::*;

impl Keeper {
    pub(super) fn wake(&mut self, view: &View) {
        match Role::of(&self.shared, view).is_ok_and(|role| role.seat.is_some()) {
            true => self.woken = true,
            false => self.tell(Activity::Wake),
        }
    }

    /// It waits for the orchestrator to be at rest, so that news which comes meanwhile is one message.
    pub(super) fn brief(&mut self) {
        if !self.woken || self.is_quitting() {
            return;
        }
        let has =
            |view: &View, is: fn(&Action) -> bool| view.effects.iter().any(|it| is(&it.action));
        let Some(view) =
            self.view().filter(|view| has(view, |it| matches!(it, Action::Wake { .. })))
        else {
            self.woken = false;
            return;
        };
        let is_at_rest = !view.working && !has(&view, |it| matches!(it, Action::Deliver { .. }));
        if is_at_rest && briefing::is_due(&view) {
            let failure = self.send_digest(&view).err().filter(|error| !may_pass(error));
            self.woken = failure.is_none();
            self.complain(failure);
        }
    }

    fn send_digest(&self, view: &View) -> Result<(), Error> {
        let Some(message) = Briefing::of(&self.host, view).and_then(|it| it.message(view)) else {
            return Ok(());
        };
        // Queued, it stays behind a person's Stop that comes at this moment. But the hold `failed`,
        // which lets a wake through, would keep it back too.
        let (send, queued) = (message.send.clone(), view.hold != Some(Hold::Failed));
        self.host.call(message.queue(queued))?;
        if !queued && self.host.view(&self.session)?.hold == Some(Hold::Stopped) {
            // This is refused if the Stop came after the message, and has ended it.
            let _ = self.host.call(Withdraw::new(&self.session, send));
        }
        Ok(())
    }

    /// The agent has ended a turn, or calls a tool. Only this shows that it has heard a briefing in
    /// that turn: some agents' turns begin as soon as the message is written.
    pub(super) fn settle_briefing(&mut self, was_heard: bool) {
        let Some(send) = self.process.as_ref().and_then(|it| it.briefing.clone()) else { return };
        let sends = self.view().map(|view| view.sends).unwrap_or_default();
        if sends.iter().any(|it| it.send == send && it.state == SendState::Delivered) {
            self.process.iter_mut().for_each(|it| it.briefing = None);
            if let Some(cursor) = briefing::cursor_of(&send).filter(|_| was_heard) {
                self.record(DigestRead::new(&self.session, cursor));
            }
        }
    }
}
