//! S: stops, the interrupts that carry them to the agent, and the other ways to end an agent.

use super::queue::Unrun;
use super::{agents, background, briefing, carry_on, deadlines, holds, queue, tasks};
use crate::command::{Close, Evict, Quit, Stop, StopAnswer};
use crate::draft::{Draft, Scope};
use crate::event::{EndOrder, Fact};
use crate::ids::clip;
use crate::limits::MAX_ID_BYTES;
use crate::reply::{Reply, refuse};
use crate::session::{Claim, Claims, Cut, Interrupt, Rank, Role, Send, Timer};
use crate::{Answer, By, Hold, Session, SessionId, StopReason, StopReceipt};

/// A stop, before it is known whether it ends any work.
#[derive(Clone, Copy)]
struct Attempt<'c> {
    reason: StopReason,
    caller: Option<&'c SessionId>,
    /// It names the running turn, and so claims nothing else (S3).
    turn_only: bool,
    /// It is the idle sweep's, which lifts no hold (Q3).
    sweep: bool,
    /// It also has the background work ended (S11).
    bans_background: bool,
}

impl<'c> Attempt<'c> {
    fn new(reason: StopReason, caller: &'c Option<SessionId>) -> Self {
        Self {
            reason,
            caller: caller.as_ref(),
            turn_only: false,
            sweep: false,
            bans_background: false,
        }
    }

    /// C5: an eviction only frees the agent's resources.
    fn cancels_next_try(self) -> bool {
        self.reason != StopReason::Evict
    }
}

pub(crate) fn stop(s: &mut Scope, command: &Stop) -> Reply {
    // C5: a stop that was meant for the turn that has just been cut short ends what would follow it.
    let cut_short = s.next_try().map(|next| &next.turn).filter(|_| s.turn.is_none());
    let named = command.turn.as_ref().filter(|&turn| Some(turn) != cut_short);
    if named.is_some() && command.turn != s.turn_id() {
        return Ok(Answer::TooLate);
    }
    let reason = match command.by {
        By::Person => StopReason::UserStop,
        By::Orchestrator => StopReason::OrchestratorStop,
        By::Host => StopReason::HostStop,
    };
    let attempt = Attempt {
        turn_only: named.is_some(),
        bans_background: command.background,
        ..Attempt::new(reason, &command.caller)
    };
    // K3: a team's task ends with its leader, so no worker may be left running.
    let whole_tree = command.all || command.by == By::Person && s.leads_team_task();
    let answer = if whole_tree { make_in_tree(s, attempt) } else { make(s, attempt) };
    if command.by == By::Person && !s.busy_workers.is_empty() {
        carry_on::review_workers(s);
    }
    Ok(answer)
}

/// S10. It goes from the top down, so that each orchestrator is held before its workers' news can
/// wake it.
fn make_in_tree(s: &mut Scope, attempt: Attempt) -> Answer {
    let by_person = attempt.reason.by() == By::Person;
    let mut answer = make(s, attempt);
    let mut ended_an_agent = by_person && background::end_with_agent(s);
    s.draft.each(s.draft.descendants_of(&s.id), |worker| {
        if make(worker, Attempt { turn_only: false, ..attempt }) == Answer::Recorded {
            answer = Answer::Recorded;
        }
        ended_an_agent |= by_person && background::end_with_agent(worker);
    });
    if ended_an_agent { Answer::Recorded } else { answer }
}

pub(crate) fn close(s: &mut Scope, command: &Close) -> Reply {
    // K3: the workers are stopped and their agents ended, but only the leader is closed.
    let mut stopped_team = false;
    if s.leads_team_task() {
        let stop = Attempt::new(StopReason::UserStop, &command.caller);
        stopped_team = make_in_tree(s, stop) == Answer::Recorded;
        s.draft.each(s.draft.descendants_of(&s.id), |worker| {
            end_agent(worker, EndOrder::Stop(StopReason::UserClose));
        });
    }
    let answer = make(s, Attempt::new(StopReason::UserClose, &command.caller));
    if !s.closed {
        s.emit(Fact::Closed);
        carry_on::review_workers(s);
    }
    Ok(if stopped_team { Answer::Recorded } else { answer })
}

/// S11: it is the own orchestrator's stop, so that a worker is asked how far it got.
pub(super) fn time_out(s: &mut Scope) -> Answer {
    background::ban(s);
    let in_wrap_up_turn = s.turn.as_ref().is_some_and(|turn| turn.role != Role::Ordinary);
    if in_wrap_up_turn || s.duty.wrap_up.is_some() {
        return Answer::Idle;
    }
    let parent = s.parent.clone();
    make(s, Attempt::new(StopReason::Timeout, &parent))
}

pub(crate) fn evict(s: &mut Scope, command: &Evict) -> Reply {
    Ok(make(s, Attempt::new(StopReason::Evict, &command.caller)))
}

/// S7.
pub(crate) fn clear(s: &mut Scope) -> Reply {
    if s.has_work() {
        refuse!(Busy, "session {:?} is working; stop it, or wait for its turn to end", s.id);
    }
    end_agent(s, EndOrder::Cleared);
    Ok(Answer::Ok)
}

/// S8.
pub(crate) fn quit(draft: &mut Draft, command: &Quit) -> Reply {
    // The others have nothing that could come to be listed, unless one of their workers has.
    let is_astir = |session: &Session| {
        let has_duties = session.is_busy() || session.has_news() || session.open_task().is_some();
        has_duties || !session.sends.is_empty() || session.present_agent().is_some()
    };
    let mut affected = draft.all(is_astir);
    if let Some(own) = &command.session {
        let is_below = |session| draft.ancestors_of(session).any(|above| above.id == *own);
        affected.retain(|id| id == own || draft.peek(id).is_some_and(is_below));
    }
    let parents = affected.iter().filter_map(|id| draft.peek(id)?.parent.clone());
    affected.extend(Vec::from_iter(parents));
    affected.sort_unstable();
    affected.dedup();

    // First, while it still shows how much each task had left to do.
    draft.each(affected.clone(), |s| {
        if s.open_task().is_some() && !carry_on::outlasts_quit(s) {
            tasks::cut(s, Cut::Quit);
        }
    });
    draft.each(affected, |s| {
        briefing::leave_to_next_host(s);
        set_quit(s, true);
        if s.work().any(|claims| claims.strongest().is_none()) {
            set_resumable(s, true);
        }
        if s.live_agent().is_some_and(|agent| !agent.host_quit) {
            s.emit(Fact::AgentEndOrdered { why: EndOrder::Quit });
        }
    });
    Ok(Answer::Ok)
}

/// S9: the session has been quiet for too long.
pub(super) fn sweep(s: &mut Scope) {
    if s.has_open_send() {
        make(s, Attempt { sweep: true, ..Attempt::new(StopReason::HostStop, &None) });
    } else {
        end_agent(s, EndOrder::Idle);
    }
}

fn make(s: &mut Scope, attempt: Attempt) -> Answer {
    if attempt.reason.by() == By::Person {
        tasks::cut(s, Cut::PersonsStop);
    }
    if attempt.bans_background {
        background::ban(s);
    }
    let answer = if s.has_work() { stop_work(s, attempt) } else { stop_at_rest(s, attempt) };
    if attempt.cancels_next_try() {
        carry_on::cancel(s, attempt.reason);
    }
    if !attempt.reason.interrupts() {
        end_agent(s, EndOrder::Stop(attempt.reason));
    }
    answer
}

/// S1 to S5.
fn stop_work(s: &mut Scope, attempt: Attempt) -> Answer {
    let claim = claim_for(s, attempt);
    let turn_claims = s.turn.as_ref().map(|turn| &turn.claims);
    if attempt.reason.by() == By::Host && turn_claims.and_then(Claims::strongest).is_some() {
        return Answer::Already;
    }
    let gains_turn = turn_claims.is_some_and(|claims| claims.admit(&claim));
    let gained = s.open_sends().filter(|send| !attempt.turn_only && send.claims.admit(&claim));
    let (with_agent, pending): (Vec<_>, Vec<_>) = gained.cloned().partition(Send::is_with_agent);
    let agent_has_some = gains_turn || !with_agent.is_empty();
    // With no new claim to make, a Stop must still hold back what would run after this work.
    let renews_hold = attempt.reason == StopReason::UserStop && s.can_restart_despite_stop();
    if !agent_has_some && pending.is_empty() && !renews_hold {
        return Answer::Already;
    }

    record(s, attempt);
    if gains_turn {
        s.emit(Fact::TurnClaimed { claim });
    }
    for send in with_agent {
        s.emit(Fact::SendClaimed { send: send.id, claim });
    }
    let stopped: Vec<_> = pending.iter().map(|send| Unrun::stopped(send, claim)).collect();
    queue::end_unrun(s, &stopped);
    if agent_has_some {
        interrupt_for(s, claim);
    }
    Answer::Recorded
}

/// S1 and S10: with no work, a person can still stop what would soon become work.
fn stop_at_rest(s: &mut Scope, attempt: Attempt) -> Answer {
    let by_person = attempt.reason.by() == By::Person;
    let message_due = by_person && s.next_in_queue().is_some()
        || attempt.cancels_next_try() && s.paused_try().is_some();
    let in_background = attempt.reason == StopReason::UserStop
        && (s.has_background_work() || !s.busy_workers.is_empty() || s.has_news());
    if !message_due && !in_background {
        return Answer::Idle;
    }
    let ends_agent = s.has_background_work() && s.present_agent().is_some_and(|it| !it.ending);
    if !message_due && !ends_agent && s.holds.stopped.is_some() {
        return Answer::Already;
    }
    record(s, attempt);
    if by_person {
        background::end_with_agent(s);
    }
    Answer::Recorded
}

fn claim_for(s: &Scope, attempt: Attempt) -> Claim {
    let from_parent = s.is_worker() && attempt.caller == s.parent.as_ref();
    let rank = match attempt.reason.by() {
        By::Person => Rank::Person,
        By::Orchestrator if from_parent => Rank::OwnOrchestrator,
        By::Orchestrator | By::Host => Rank::Other,
    };
    let stop = s.latest_stop().next();
    Claim { stop, reason: attempt.reason, rank, at: s.now() }
}

fn record(s: &mut Scope, attempt: Attempt) {
    let (reason, caller) = (attempt.reason, attempt.caller.map(|it| clip(it, MAX_ID_BYTES).into()));
    s.emit(Fact::StopRecorded { reason, turn: s.turn_id(), caller });
    if attempt.cancels_next_try() {
        carry_on::set_barred(s, true);
    }
    // Q3: no orchestrator can undo a person's Stop, not even by a stop of its own.
    match reason.by() {
        By::Person => s.emit(Fact::HoldSet { hold: Hold::Stopped, until: None }),
        By::Host if !attempt.sweep => holds::lift(s, Hold::Stopped),
        By::Host | By::Orchestrator => {}
    }
}

/// S2: the running turn takes over the claims on a send that opened or joined it.
pub(super) fn inherit(s: &mut Scope, claims: &Claims) {
    for &claim in &claims.0 {
        if s.turn.as_ref().is_some_and(|turn| turn.claims.admit(&claim)) {
            s.emit(Fact::TurnClaimed { claim });
        }
    }
    let holder = s.turn.as_ref().and_then(|turn| turn.claims.strongest());
    if let Some(claim) = holder.filter(|_| claims.strongest().is_some()) {
        interrupt_for(s, claim);
    }
}

/// S5. The other stops end the agent instead.
fn interrupt_for(s: &mut Scope, claim: Claim) {
    if claim.reason.interrupts() {
        s.emit(Fact::InterruptListed { stop: claim.stop, turn: s.turn_id() });
        // A turn's start that waited for room on the disk is dated before the stop that it inherits.
        let stopped_at = claim.at.min(s.draft.clock);
        deadlines::start_from(s, Timer::InterruptGrace, s.now().max(stopped_at));
    }
}

/// S6.
pub(crate) fn answer(s: &mut Scope, command: &StopAnswer) -> Reply {
    agents::hear(s, command.agent)?;
    let latest = s.agent.as_ref().and_then(|agent| agent.interrupt.as_ref());
    if latest.is_none_or(|interrupt| interrupt.turn != command.turn) {
        return Ok(Answer::Ok);
    }
    s.emit(Fact::InterruptAnswered { answer: command.answer });

    let named = s.turn.as_ref().filter(|turn| command.turn.as_ref() == Some(&turn.id));
    let failed = match (command.answer, named) {
        (StopReceipt::Taken, _) | (StopReceipt::NotRunning, None) => false,
        (StopReceipt::Failed, _) => true,
        (StopReceipt::NotRunning, Some(turn)) if turn.disowned => true,
        (StopReceipt::NotRunning, Some(turn)) => {
            // A close ends the process whatever the agent says, so its claim stays.
            s.emit(Fact::TurnDisowned { kept: turn.claims.close() });
            false
        }
    };
    if failed && s.has_claimed_work() {
        end_agent(s, EndOrder::InterruptFailed);
    }
    Ok(Answer::Ok)
}

/// Says whether the agent is newly ended. A lost one is ended if it is found again.
pub(super) fn end_agent(s: &mut Scope, why: EndOrder) -> bool {
    let is_new = s.present_agent().is_some_and(|agent| !agent.ending);
    if is_new {
        s.emit(Fact::AgentEndOrdered { why });
    }
    is_new
}

pub(super) fn set_quit(s: &mut Scope, quit: bool) {
    if s.quit != quit {
        s.emit(Fact::QuitSet { quit });
    }
}

pub(super) fn set_resumable(s: &mut Scope, resumable: bool) {
    if s.resumable != resumable {
        s.emit(Fact::ResumableSet { resumable });
    }
}

impl Session {
    /// Whether the agent has work that must end, or must end itself, with a number that grows with
    /// each event. Of two such answers, the one with the higher number holds.
    #[doc(hidden)]
    pub fn outstanding_stop(&self) -> (u64, bool) {
        let is_outstanding = self.present_agent().is_some_and(|agent| {
            let has_banned_work = agent.background_banned && self.has_background_work();
            agent.ending || has_banned_work || self.has_claimed_work()
        });
        (self.ordinal.get(), is_outstanding)
    }

    /// S5: the latest interrupt, until it is answered or the claimed work ends.
    pub(crate) fn owed_interrupt(&self) -> Option<&Interrupt> {
        let latest = self.agent.as_ref()?.interrupt.as_ref()?;
        (!latest.answered && self.has_claimed_work()).then_some(latest)
    }
}
