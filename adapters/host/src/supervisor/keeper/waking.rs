//! The effect `wake`: a team's orchestrator is sent its digest.

use super::Keeper;
use crate::command::{DigestRead, Withdraw};
use crate::supervisor::Activity;
use crate::supervisor::recorder::may_pass;
use crate::supervisor::role::Role;
use crate::supervisor::team::briefing::{Briefing, missed};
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
        if !view.working && !has(&view, |it| matches!(it, Action::Deliver { .. })) {
            let failure = self.send_digest(&view).err();
            self.woken = failure.as_ref().is_some_and(may_pass);
            self.complain(failure.filter(|_| !self.woken));
        }
    }

    fn send_digest(&self, view: &View) -> Result<(), Error> {
        let briefing = Briefing::of(view, missed(view));
        let read = briefing.cursor.map(|cursor| DigestRead::new(&self.session, cursor).into());
        // Queued, it stays behind a person's Stop that comes at this moment. But the hold `failed`,
        // which lets a wake through, would keep it back too.
        let message = briefing.message(view).queue(view.hold != Some(Hold::Failed));
        let (send, queued) = (message.send.clone(), message.queue);
        self.host.submit_all([message.into()].into_iter().chain(read)).wait()?;
        if !queued && self.host.view(&self.session)?.hold == Some(Hold::Stopped) {
            // This is refused if the Stop came after the message, and has ended it.
            let _ = self.host.call(Withdraw::new(&self.session, send));
        }
        Ok(())
    }

    /// Once the orchestrator works again, it gets the news that a crash or a stop kept from it.
    pub(super) fn queue_missed_news(&mut self) {
        if self.process.as_ref().is_some_and(|process| process.role.seat.is_some())
            && let Some(view) = self.view()
            && let Some(text) = missed(&view)
        {
            self.record(
                Briefing { text: text.to_string(), cursor: None }.message(&view).queue(true),
            );
        }
    }
}
