//! W11: an orchestrator is sent its digest as a message, and has read it once a turn has had that.

mod text;

use std::sync::Arc;

use super::{queue, stops, wrap_up};
use crate::draft::Scope;
use crate::erasure::BRIEFING_PREFIX;
use crate::event::Fact;
use crate::reply::{Reply, refuse};
use crate::session::{Briefing, Ending};
use crate::{Answer, BriefingState, By, End, SendId, SendState, Session};
pub use text::DigestText;

pub(crate) fn request(s: &mut Scope) -> Reply {
    if !s.wake_is_listed() {
        refuse!(Held, "session {:?} has no `wake` listed; brief it when it has", s.id);
    }
    if s.briefing_state().is_some_and(|state| state != BriefingState::Unheard) {
        return Ok(Answer::Duplicate);
    }
    set(s, Some(Briefing { state: BriefingState::Wanted, send: None, cursor: None }));
    Ok(Answer::Ok)
}

/// Takes the briefing one stage on, if the session has come to stand so that it can.
pub(crate) fn advance(s: &mut Scope) {
    let Some(state) = s.briefing_state() else { return };
    match (state, s.briefing_send_state()) {
        (BriefingState::Wanted | BriefingState::Unheard, _) if !s.has_news() => set(s, None),
        // Waiting for its rest makes one message of all the news that comes meanwhile.
        (BriefingState::Wanted, _) if s.paused_try().is_some() => {}
        (BriefingState::Wanted, _) if !s.has_work() && s.next_in_queue().is_none() => send(s),
        (BriefingState::Wanted, _) => {}
        (BriefingState::Sent, Some(SendState::Pending)) if !s.has_news() => withdraw(s),
        (BriefingState::Sent, Some(SendState::Pending | SendState::HandedOver)) => {}
        (BriefingState::Sent, Some(SendState::Accepted)) => {}
        (BriefingState::InTurn, _) if s.turn.is_some() => {}
        (BriefingState::Sent | BriefingState::InTurn, _) => {
            set_state(s, BriefingState::Unheard);
            advance(s);
        }
        // The same briefing would most likely fail in the same way, until something else happens.
        (BriefingState::Unheard, _) => {
            let told = s.briefing.as_ref().and_then(|briefing| briefing.cursor);
            if s.digest.last_cursor() > told || s.has_open_send() {
                finish(s);
            }
        }
    }
}

fn send(s: &mut Scope) {
    let (draft, labels) = (&*s.draft, &s.draft.settings.labels);
    let Some(DigestText { text, cursor }) = s.digest_text(labels, |id| draft.peek(id)) else {
        return;
    };
    let send = SendId::from(format!("{BRIEFING_PREFIX}{}", s.ordinal));
    let text = Some(text.into());
    s.emit(Fact::Sent { send: send.clone(), by: By::Host, queued: false, text, notice: None });
    stops::set_resumable(s, false);
    wrap_up::send_made(s);
    wrap_up::send_made_while_lost(s);
    set(s, Some(Briefing { state: BriefingState::Sent, send: Some(send), cursor: Some(cursor) }));
}

pub(super) fn send_entered_turn(s: &mut Scope, send: &SendId) {
    if s.briefing.as_ref().is_some_and(|briefing| briefing.send.as_ref() == Some(send)) {
        set_state(s, BriefingState::InTurn);
    }
}

/// Only the turn's end shows that the model had the briefing: some agents' turns begin as soon as
/// the message is written.
pub(super) fn turn_ended(s: &mut Scope, ending: Ending) {
    let was_heard = matches!(
        ending,
        Ending::Said(End::Completed | End::MaxTurns | End::CutShort | End::Cancelled)
    );
    let in_turn = s.briefing.as_ref().filter(|briefing| briefing.state == BriefingState::InTurn);
    let Some(cursor) = in_turn.and_then(|briefing| briefing.cursor) else { return };
    if was_heard {
        s.emit(Fact::DigestRead { cursor });
        finish(s);
    } else if ending != Ending::Superseded {
        set_state(s, BriefingState::Unheard);
    }
}

/// At a quit or a relaunch, drops a briefing that no agent has. Otherwise a program that only
/// settles the store would leave a message waiting.
pub(super) fn leave_to_next_host(s: &mut Scope) {
    match (s.briefing_state(), s.briefing_send_state()) {
        (Some(BriefingState::Wanted), _) => finish(s),
        (Some(BriefingState::Sent), Some(SendState::Pending)) => withdraw(s),
        _ => {}
    }
}

/// A briefing that no agent has may quote a worker that is being forgotten, so it is made anew.
pub(super) fn rewrite_if_unsent(s: &mut Scope) {
    if s.briefing_send_state() == Some(SendState::Pending) {
        withdraw(s);
    }
}

fn withdraw(s: &mut Scope) {
    if let Some(send) = s.briefing.as_ref().and_then(|briefing| briefing.send.clone()) {
        queue::take_back(s, send);
    }
    finish(s);
}

/// A `wake` that stays listed gets a new id, so that the host asks for another briefing.
fn finish(s: &mut Scope) {
    set(s, None);
    if s.wake_is_listed() {
        s.emit(Fact::WakeRelisted);
    }
}

fn set_state(s: &mut Scope, state: BriefingState) {
    let briefing = s.briefing.as_deref().map(|briefing| Briefing { state, ..briefing.clone() });
    set(s, briefing);
}

fn set(s: &mut Scope, briefing: Option<Briefing>) {
    s.emit(Fact::BriefingSet { briefing: briefing.map(Arc::new) });
}

impl Session {
    fn briefing_state(&self) -> Option<BriefingState> {
        self.briefing.as_ref().map(|briefing| briefing.state)
    }

    fn briefing_send_state(&self) -> Option<SendState> {
        let send = self.briefing.as_ref()?.send.as_ref()?;
        self.find_send(send).map(|send| send.state)
    }

    pub(super) fn is_being_briefed(&self) -> bool {
        matches!(self.briefing_state(), Some(BriefingState::Sent | BriefingState::InTurn))
    }

    /// Whether it has news that a briefing has yet to try to tell it.
    pub(super) fn has_news_due(&self) -> bool {
        self.has_news() && self.briefing_state() != Some(BriefingState::Unheard)
    }
}
