//! Q: a send's way from the queue into a turn, and what follows when it never gets there.

use super::{agents, background, briefing, carry_on, digest, holds, stalls, stops, teams, wrap_up};
use crate::command::{HandOver, SendAnswer, SendMessage, StartFailed, Withdraw};
use crate::draft::Scope;
use crate::event::Fact;
use crate::limits::{MAX_ATTACHMENTS, MAX_WAITING_BYTES, MAX_WAITING_SENDS};
use crate::reply::{Reply, refuse};
use crate::session::{About, Agent, Claim, Contact, Owed, Send, message_bytes};
use crate::*;

/// Ids that begin with this are lastword's to choose.
pub(super) const RESERVED: &str = "lastword:";
/// Q6.
const MAX_FALSE_STARTS: u8 = 3;

pub(crate) fn send(s: &mut Scope, command: &SendMessage) -> Reply {
    let SendMessage { session, send, by, text, data, queue, written, attachments } =
        command.clone();
    if s.find_send(&send).is_some() {
        return Ok(Answer::Duplicate);
    }
    if s.closed {
        refuse!(Closed, "session {session:?} is closed; open it again first");
    }
    if send.as_bytes().starts_with(RESERVED.as_bytes()) {
        refuse!(Invalid, "send ids that begin with {RESERVED:?} are reserved; choose another");
    }
    if s.sends.len() >= MAX_WAITING_SENDS {
        refuse!(TooLarge, "{MAX_WAITING_SENDS} sends wait in session {session:?}; withdraw some");
    }
    if attachments.len() > MAX_ATTACHMENTS {
        refuse!(TooLarge, "a message has at most {MAX_ATTACHMENTS} attachments; send several");
    }
    if s.sends.bytes() + message_bytes(&text, &attachments, &data) > MAX_WAITING_BYTES {
        refuse!(
            TooLarge,
            "over {MAX_WAITING_BYTES} bytes would wait in {session:?}; withdraw some"
        );
    }
    if written && s.present_agent().is_none() {
        refuse!(NoAgent, "session {session:?} has no agent that could have the message; start one");
    }
    let is_order = by == By::Orchestrator && s.is_worker() && !written;
    if is_order {
        teams::require_orchestrator_not_stopped(s)?;
    }

    // Q3: an orchestrator cannot undo a person's Stop.
    let overruled = is_order && s.is_under(Hold::Stopped);
    s.emit(Fact::Sent { send: send.clone(), by, queued: queue || overruled, text, notice: None });
    for attachment in attachments {
        s.emit(Fact::Attached { send: send.clone(), attachment });
    }
    if let Some(data) = data {
        s.emit(Fact::SendAnnotated { send: send.clone(), data });
    }
    stops::set_resumable(s, false);
    stops::set_quit(s, false);
    carry_on::reset_tries(s);
    carry_on::set_barred(s, false);
    // W2: a person who writes to a worker has taken it over.
    if by == By::Person && s.is_worker() && !s.duty.user_held {
        s.emit(Fact::UserHoldSet { held: true });
    }
    wrap_up::send_made(s);
    if written {
        give_to_agent(s, send);
    } else if !overruled {
        wrap_up::send_made_while_lost(s);
    }
    Ok(if overruled { Answer::Queued } else { Answer::Ok })
}

/// Q2.
pub(crate) fn hand_over(s: &mut Scope, command: &HandOver) -> Reply {
    let Send { id, state, .. } = find(s, &command.send)?;
    if !s.due_sends().any(|due| due.id == id) {
        refuse!(Held, "send {id:?} is {state}, and not listed for delivery; do not write it");
    }
    if s.live_agent().is_none() {
        refuse!(NoAgent, "session {:?} has no live agent; start one first", s.id);
    }
    give_to_agent(s, id);
    Ok(Answer::Ok)
}

fn give_to_agent(s: &mut Scope, send: SendId) {
    if s.duty.wrap_up.as_ref().is_none_or(|wrap_up| wrap_up.send != send) {
        background::allow(s);
    }
    s.emit(Fact::SendHandedOver { send });
    if s.turn.is_none() {
        stalls::watch(s);
    }
    lapse_report(s);
}

/// W1: a report explains no rest that follows further input.
pub(super) fn lapse_report(s: &mut Scope) {
    if s.duty.report_stands {
        s.emit(Fact::ReportLapsed);
    }
}

pub(crate) fn answer(s: &mut Scope, command: &SendAnswer) -> Reply {
    agents::hear(s, command.agent)?;
    let Some(send) = named_by_agent(s, &command.send)? else { return Ok(Answer::Ok) };
    match command.answer {
        Receipt::Accepted => {
            s.emit(Fact::SendAccepted { send: send.id.clone() });
            holds::lift_for(s, &send);
        }
        Receipt::Joined if s.turn.is_none() => {
            refuse!(UnknownTurn, "no turn runs for send {:?} to join; start one with it", send.id);
        }
        Receipt::Joined => {
            lapse_report(s);
            enter_turn(s, &send.id)?;
        }
        // T6.
        Receipt::Refused => match send.claims.strongest() {
            Some(claim) => end_unrun(s, &[Unrun::stopped(&send, claim)]),
            None => end_unrun(s, &[Unrun::refused(&send, Cause::Agent, &command.detail)]),
        },
    }
    Ok(Answer::Ok)
}

/// The send has opened or joined the running turn.
pub(super) fn enter_turn(s: &mut Scope, id: &SendId) -> Result<(), Refusal> {
    if let Some(send) = named_by_agent(s, id)? {
        s.emit(Fact::SendEnded { send: id.clone(), state: SendState::Delivered, detail: None });
        holds::lift_for(s, &send);
        stops::inherit(s, &send.claims);
        wrap_up::send_entered_turn(s, &send);
        briefing::send_entered_turn(s, id);
    }
    Ok(())
}

/// A send that the agent speaks of, unless it is over. If the host skipped `hand_over`, the agent
/// has the send all the same, and must not get it again.
fn named_by_agent(s: &mut Scope, id: &SendId) -> Result<Option<Send>, Refusal> {
    let send = find(s, id)?;
    if send.is_before_hand_over() {
        give_to_agent(s, id.clone());
    }
    Ok((send.is_before_hand_over() || send.is_with_agent()).then_some(send))
}

/// Q5.
pub(crate) fn withdraw(s: &mut Scope, command: &Withdraw) -> Reply {
    let send = find(s, &command.send)?;
    if !send.is_before_hand_over() {
        let (id, state) = (send.id, send.state);
        refuse!(Busy, "send {id:?} is {state}; only a queued or pending one can be withdrawn");
    }
    match send.notice {
        Some(_) => wrap_up::give_up(s),
        None => take_back(s, send.id),
    }
    Ok(Answer::Ok)
}

pub(super) fn take_back(s: &mut Scope, send: SendId) {
    s.emit(Fact::SendEnded { send, state: SendState::Withdrawn, detail: None });
}

pub(crate) fn resume(s: &mut Scope) -> Reply {
    for hold in [Hold::Stopped, Hold::Failed, Hold::Limit] {
        holds::lift(s, hold);
    }
    stops::set_resumable(s, false);
    carry_on::set_barred(s, false);
    carry_on::hasten(s);
    Ok(Answer::Ok)
}

/// Q6.
pub(crate) fn start_failed(s: &mut Scope, command: &StartFailed) -> Reply {
    refuse_due(s, &command.detail);
    Ok(Answer::Ok)
}

/// Q6: an agent is gone.
pub(super) fn count_false_start(s: &mut Scope, gone: &Agent) {
    let asked = gone.ending || gone.contact == Contact::Orphaned;
    let count = if asked || gone.was_handed_a_send { 0 } else { s.false_starts.saturating_add(1) };
    set_false_starts(s, count);
    if count >= MAX_FALSE_STARTS {
        refuse_due(s, &Some(format!("{count} agents in a row died as they started").into()));
    }
}

pub(super) fn refuse_due(s: &mut Scope, detail: &Option<Detail>) {
    let due: Vec<_> = s.due_sends().map(|it| Unrun::refused(it, Cause::Crash, detail)).collect();
    if !due.is_empty() {
        // The next message deserves as many tries.
        set_false_starts(s, 0);
    }
    end_unrun(s, &due);
}

pub(super) fn set_false_starts(s: &mut Scope, count: u8) {
    if s.false_starts != count {
        s.emit(Fact::FalseStartsCounted { count });
    }
}

fn find(s: &Session, id: &SendId) -> Result<Send, Refusal> {
    match s.find_send(id) {
        Some(send) => Ok(send),
        None => refuse!(UnknownSend, "session {:?} has no send {id:?}; send it first", s.id),
    }
}

/// A send that ends without a turn, and why.
pub(super) struct Unrun {
    send: SendId,
    /// It is an orchestrator's, and no agent had it.
    is_unwritten_order: bool,
    is_wrap_up: bool,
    pub state: SendState,
    claim: Option<Claim>,
    cause: Cause,
    detail: Option<Detail>,
}

impl Unrun {
    pub fn stopped(send: &Send, claim: Claim) -> Self {
        Self { claim: Some(claim), ..Self::new(send, SendState::Stopped, claim.reason.into()) }
    }

    pub fn in_doubt(send: &Send, cause: Cause, detail: Option<Detail>) -> Self {
        Self { detail, ..Self::new(send, SendState::InDoubt, cause) }
    }

    fn refused(send: &Send, cause: Cause, detail: &Option<Detail>) -> Self {
        let detail = detail.as_ref().map(Detail::clipped);
        Self { detail, ..Self::new(send, SendState::Refused, cause) }
    }

    fn new(send: &Send, state: SendState, cause: Cause) -> Self {
        let is_wrap_up = send.notice.is_some();
        Self {
            send: send.id.clone(),
            is_unwritten_order: send.by == By::Orchestrator && send.is_before_hand_over(),
            is_wrap_up,
            state,
            claim: None,
            cause,
            detail: None,
        }
    }

    pub fn about(&self) -> About {
        let by = self.claim.map(|claim| claim.reason.by());
        let text = self.detail.as_deref().map(Text::from);
        About { by, cause: Some(self.cause), text, ..About::default() }
    }
}

pub(super) fn end_unrun(s: &mut Scope, unrun: &[Unrun]) {
    record_unrun(s, unrun);
    after_unrun(s, unrun, false);
}

pub(super) fn record_unrun(s: &mut Scope, unrun: &[Unrun]) {
    for it in unrun {
        s.emit(Fact::SendEnded {
            send: it.send.clone(),
            state: it.state,
            detail: it.detail.clone(),
        });
        if it.claim.is_some_and(|claim| label_would_hide(s, claim)) {
            s.emit(Fact::StoppedBeforeTurn);
        }
        if it.is_wrap_up {
            wrap_up::never_ran(s, it);
        }
    }
}

/// T8: whether the latest turn's label would leave out this stop.
fn label_would_hide(s: &Session, claim: Claim) -> bool {
    let latest = s.past_turns.latest().and_then(|turn| turn.verdict.as_ref());
    let shown = latest.is_some_and(|it| it.by.is_some() && it.claimed_by == Some(claim.stop));
    s.turn.is_none() && !shown
}

/// Q4 and W7, after sends have ended without a turn. `told`: a turn that ended with them is in the
/// digest, and one entry is enough.
pub(super) fn after_unrun(s: &mut Scope, unrun: &[Unrun], told: bool) {
    if !s.has_work() && unrun.iter().any(|it| it.state != SendState::Stopped) {
        holds::after_failure(s);
    }
    // C3 says what follows a next try that is in doubt.
    let own_try = s.next_try().and_then(|next| next.send.as_ref());
    let is_news = |sent: &&Unrun| {
        !sent.is_wrap_up && (sent.state != SendState::InDoubt || own_try != Some(&sent.send))
    };
    let Some(last) = unrun.iter().rfind(is_news).filter(|_| s.is_worker()) else {
        return;
    };
    let news = if last.state == SendState::Stopped { News::Interrupted } else { News::Failed };
    let will_be_judged =
        s.duty.owed.is_some() || s.turn.as_ref().is_some_and(|turn| turn.kind == TurnKind::Work);
    if !s.has_work() {
        // A timeout spares a wrap-up (S11), and so also one that this send had put off.
        if last.cause != Cause::Timeout || !wrap_up::is_put_off(s) {
            wrap_up::owe(s, None);
        }
        if !told {
            digest::tell(s, news, last.about());
        }
    } else if !told && s.duty.report_stands && unrun.iter().any(|sent| sent.is_unwritten_order) {
        // The report will explain the turn's end, so no later entry would say what became of this.
        digest::tell(s, news, last.about());
    } else if !told && !will_be_judged && s.duty.wrap_up.is_none() {
        wrap_up::owe(s, Some(Owed::Entry(news, last.about())));
    }
}

impl Session {
    /// Q2: an orchestrator may be a model, and a briefing quotes what workers wrote.
    pub(crate) fn is_verbatim(&self, send: &Send) -> bool {
        let terms = self.task.as_ref().map(|task| &task.terms);
        let is_typed = terms.is_some_and(|terms| terms.typed && terms.send == send.id);
        send.id.starts_with(RESERVED) || send.by == By::Orchestrator && !is_typed
    }
}
