//! W3 to W5 and W7: what a worker's orchestrator learns of its rest, and when it is asked to report.

use super::queue::{RESERVED, Unrun};
use super::{deadlines, digest, queue};
use crate::draft::Scope;
use crate::event::Fact;
use crate::session::{
    About, Basis, Claim, Ending, Owed, Rank, Reported, Role, Send, Timer, Turn, Verdict, WrapUp,
};
use crate::*;

#[derive(Clone, Copy, PartialEq)]
enum Ruling {
    Nothing,
    Tell(News),
    JudgeNextEnd,
    Waiting,
    WrapUp,
}

/// What rows 1 to 3 look at. They apply only at the moment when the turn ends.
struct JustEnded<'t> {
    turn: &'t Turn,
    verdict: &'t Verdict,
    claim: Option<Claim>,
}

/// W3: the first row that applies, and what it says. Without `end`, it starts from row 4.
fn table(s: &Session, end: Option<&JustEnded>, basis: &Basis) -> (u8, Ruling) {
    use Ruling::*;
    if let Some(JustEnded { turn, verdict, claim }) = end {
        let its_report_stands = turn.reported == Reported::Standing && s.duty.report_stands;
        let answered_wrap_up = basis.reported && basis.role != Role::Ordinary && !was_sent_more(s);
        let cut_by_another = match claim {
            Some(claim) => claim.rank != Rank::OwnOrchestrator,
            None => verdict.outcome == Outcome::Interrupted,
        };
        let agent_gone = matches!(verdict.ending, Ending::Gone { .. });

        match verdict.outcome {
            // C6 has told the orchestrator.
            Outcome::Failed | Outcome::Limited if s.paused_try().is_some() => return (1, Nothing),
            Outcome::Failed => return (1, Tell(News::Failed)),
            Outcome::Limited => return (1, Tell(News::Limited)),
            Outcome::Unconfirmed => return (1, Tell(News::Unconfirmed)),
            _ if its_report_stands || answered_wrap_up => return (2, Nothing),
            _ if cut_by_another || agent_gone => return (3, Tell(News::Interrupted)),
            _ => {}
        }
    }

    let queue_is_stuck = !s.sends.is_empty() && !s.has_open_send() && s.next_in_queue().is_none();
    match basis.role {
        _ if s.filing != Filing::Active || s.duty.report_stands => (4, Nothing),
        _ if s.must_be_left_alone() || s.duty.user_held || queue_is_stuck => (5, Tell(News::Held)),
        _ if !s.sends.is_empty() => (6, JudgeNextEnd),
        _ if s.has_waits() => (7, Waiting),
        _ if basis.reported => (8, Tell(News::Idle)),
        Role::WrapUp => (9, Tell(News::Silent)),
        Role::LateWrapUp => (9, Nothing),
        // W4: it opened this turn itself, and has been asked already.
        Role::Ordinary if basis.notice == Notice::Silent && last_input_was_wrap_up(s) => {
            (9, Tell(News::Silent))
        }
        Role::Ordinary => (10, WrapUp),
    }
}

/// Whether another send has followed the wrap-up, into its turn or to an end without one.
fn was_sent_more(s: &Session) -> bool {
    let last = s.past_sends.iter().rfind(|send| send.state != SendState::Withdrawn);
    last.is_some_and(|send| send.notice.is_none())
}

fn last_input_was_wrap_up(s: &Session) -> bool {
    let last = s.past_sends.iter().rfind(|send| send.state == SendState::Delivered);
    last.is_some_and(|send| send.notice.is_some())
}

/// W3 and W10. Says whether the digest got an entry.
pub(super) fn judge_turn(
    s: &mut Scope,
    turn: &Turn,
    verdict: &Verdict,
    claim: Option<Claim>,
) -> bool {
    if !s.is_worker() || verdict.ending == Ending::Superseded {
        return false;
    }
    match turn.kind {
        TurnKind::Work => {
            judge(s, Some(&JustEnded { turn, verdict, claim }), Basis::of(turn, verdict, claim))
        }
        TurnKind::Compaction => compaction_ended(s, turn, verdict),
    }
}

/// W3: a compaction's end is not judged, so the turn that it cut off is judged after it.
pub(super) fn superseded_by_compaction(s: &mut Scope, turn: &Turn) {
    let verdict = s.find_turn(&turn.id).and_then(|ended| ended.verdict.as_ref());
    if let Some(verdict) = verdict.filter(|_| s.is_worker() && turn.kind == TurnKind::Work) {
        let basis = Basis::of(turn, verdict, turn.claims.strongest());
        owe(s, Some(Owed::UntilAtRest(basis)));
    }
}

/// W7: the entry that a send's compaction owes tells how that went. Says whether it was made now.
fn compaction_ended(s: &mut Scope, turn: &Turn, verdict: &Verdict) -> bool {
    let Some(Owed::Entry(_, about)) = &s.duty.owed else { return false };
    if about.turn.as_ref() != Some(&turn.id) {
        return false;
    }
    let text = verdict.detail.as_deref().map(Text::from);
    let about = About { by: verdict.by, cause: verdict.cause, text, ..about.clone() };
    let news = match verdict.outcome {
        Outcome::Running | Outcome::Completed => return false,
        Outcome::Interrupted => News::Interrupted,
        Outcome::Failed => News::Failed,
        Outcome::Limited => News::Limited,
        Outcome::Unconfirmed => News::Unconfirmed,
    };
    if news != News::Unconfirmed {
        owe(s, None);
    }
    digest::tell(s, news, about);
    true
}

/// W5 and W6: the worker has explained itself. Progress says nothing of its rest, so it is judged.
pub(super) fn reported(s: &mut Scope, state: ReportState) {
    let withdrawn = withdraw(s);
    if s.waiting().is_some() {
        owe(s, None);
    }
    if let Some(basis) = withdrawn.filter(|_| !state.stands()) {
        judge(s, None, Basis { reported: true, ..basis });
    }
}

/// W6 and W7: a judgement that was put off is made from row 4.
pub(super) fn judge_again(s: &mut Scope) {
    let Some(owed) = s.duty.owed.clone() else { return };
    owe(s, None);
    match owed {
        Owed::UntilAtRest(basis) | Owed::UntilWaitsEnd(basis) => _ = judge(s, None, basis),
        Owed::Entry(news, about) => digest::tell(s, news, about),
    }
}

/// W7: the next end will not come.
pub(crate) fn judge_if_at_rest(s: &mut Scope) {
    let put_off = matches!(s.duty.owed, Some(Owed::UntilAtRest(_) | Owed::Entry(..)));
    if put_off && !s.has_work() && s.next_in_queue().is_none() {
        judge_again(s);
    }
}

fn judge(s: &mut Scope, end: Option<&JustEnded>, basis: Basis) -> bool {
    let (row, ruling) = table(s, end, &basis);
    s.emit(Fact::Judged { turn: basis.turn.clone(), row });
    match ruling {
        Ruling::Nothing => {}
        Ruling::Tell(news) => {
            let text = end.and_then(|end| end.verdict.detail.as_deref()).map(Text::from);
            let excuse = s.why_it_cannot_report().filter(|_| news == News::Silent);
            digest::tell(s, news, About { text: text.or(excuse.map(Text::from)), ..basis.about() });
        }
        Ruling::JudgeNextEnd => owe(s, Some(Owed::UntilAtRest(basis))),
        Ruling::Waiting => {
            owe(s, Some(Owed::UntilWaitsEnd(basis)));
            deadlines::start(s, Timer::LongWait);
        }
        Ruling::WrapUp => issue(s, basis),
    }
    matches!(ruling, Ruling::Tell(_))
}

/// Whether a turn that may earn a wrap-up is yet to be judged.
pub(super) fn is_put_off(s: &Session) -> bool {
    let may_earn_one = |basis: &Basis| basis.role == Role::Ordinary && !basis.reported;
    matches!(&s.duty.owed, Some(Owed::UntilAtRest(basis)) if may_earn_one(basis))
}

pub(super) fn owe(s: &mut Scope, owed: Option<Owed>) {
    if s.duty.owed != owed {
        s.emit(Fact::JudgementOwed { owed });
    }
}

/// W4.
fn issue(s: &mut Scope, basis: Basis) {
    let send = SendId::from(format!("{RESERVED}wrap-up-{}", s.ordinal));
    let (notice, text) = (basis.notice, s.draft.settings.notice_text(basis.notice).into());
    s.emit(Fact::Sent {
        send: send.clone(),
        by: By::Host,
        queued: false,
        text: Some(text),
        notice: Some(notice),
    });
    s.emit(Fact::WrapUpIssued { send, basis });
    deadlines::start(s, Timer::WrapUpStart);
}

/// W4: the turn that a wrap-up opens or joins is the wrap-up turn.
pub(super) fn send_entered_turn(s: &mut Scope, send: &Send) {
    let in_compaction = s.turn.as_ref().is_some_and(|turn| turn.kind == TurnKind::Compaction);
    if let Some(wrap_up) = s.duty.wrap_up.clone().filter(|wrap_up| wrap_up.send == send.id) {
        s.emit(Fact::WrapUpEnded { in_turn: true });
        // A compaction's end is not judged, so the turn before has to answer for the wrap-up.
        if in_compaction {
            owe(s, Some(Owed::UntilAtRest(Basis { role: wrap_up.role(), ..wrap_up.basis })));
        }
    } else if in_compaction && s.is_worker() && send.by != By::Person && s.duty.owed.is_none() {
        // W7: the orchestrator waits for news of its send, and no judged end will give it any.
        let about = About { turn: s.turn_id(), ..About::default() };
        owe(s, Some(Owed::Entry(News::Idle, about)));
    }
}

/// W5: the wrap-up is overdue, or the host took it back.
pub(super) fn give_up(s: &mut Scope) {
    let Some(wrap_up) = s.duty.wrap_up.clone() else { return };
    digest::tell(s, News::Silent, wrap_up.basis.about());
    if withdraw(s).is_none() {
        s.emit(Fact::WrapUpGivenUp);
    }
}

/// W5: the wrap-up was stopped or refused, or is in doubt.
pub(super) fn never_ran(s: &mut Scope, unrun: &Unrun) {
    let Some(WrapUp { basis, given_up, .. }) = s.duty.wrap_up.clone() else { return };
    s.emit(Fact::WrapUpEnded { in_turn: false });
    // A turn that ended meanwhile was waiting for this wrap-up, and must not earn a second.
    if s.sends.is_empty() {
        owe(s, None);
    }
    if unrun.state == SendState::Stopped {
        digest::tell(s, News::Interrupted, unrun.about());
    } else if !given_up {
        digest::tell(s, News::Silent, basis.about());
    }
}

/// W5: takes back a wrap-up that is not yet handed over, and returns what it was issued for.
pub(super) fn withdraw(s: &mut Scope) -> Option<Basis> {
    let WrapUp { send, basis, .. } = s.duty.wrap_up.clone()?;
    s.find_send(&send).filter(|send| send.is_before_hand_over())?;
    queue::take_back(s, send);
    s.emit(Fact::WrapUpEnded { in_turn: false });
    Some(basis)
}

/// W5 and W6: a send puts the judgement off, since its turn will be judged.
pub(super) fn send_made(s: &mut Scope) {
    if let Some(basis) = withdraw(s).or_else(|| s.waiting().cloned()) {
        owe(s, Some(Owed::UntilAtRest(basis)));
    }
}

/// W7: if the agent was lost with nothing to do, nobody has been told that it is.
pub(super) fn send_made_while_lost(s: &mut Scope) {
    let is_lost = s.present_agent().is_some() && s.live_agent().is_none();
    if is_lost && s.turn.is_none() && s.sends.len() == 1 {
        digest::tell(s, News::Unconfirmed, About::default());
    }
}

/// W5 and W6: a work turn will be judged in its own right. A compaction only delays.
pub(super) fn turn_started(s: &mut Scope, kind: TurnKind) {
    match (kind, withdraw(s)) {
        (TurnKind::Work, _) => owe(s, None),
        (TurnKind::Compaction, Some(basis)) => owe(s, Some(Owed::UntilAtRest(basis))),
        (TurnKind::Compaction, None) => {}
    }
}

impl Session {
    /// W13.
    pub(super) fn why_it_cannot_report(&self) -> Option<&'static str> {
        let lacks_tools = self.agent.as_ref().is_some_and(|agent| agent.lacks_tools);
        lacks_tools.then_some("the agent never listed lastword's tools, so it could not report")
    }
}

impl Basis {
    fn of(turn: &Turn, verdict: &Verdict, claim: Option<Claim>) -> Self {
        let by_own_orchestrator = claim.is_some_and(|claim| claim.rank == Rank::OwnOrchestrator);
        Self {
            turn: turn.id.clone(),
            by: verdict.by,
            cause: verdict.cause,
            reported: turn.reported != Reported::Nothing,
            role: turn.role,
            notice: if by_own_orchestrator { Notice::Stopped } else { Notice::Silent },
        }
    }

    pub(super) fn about(&self) -> About {
        About { turn: Some(self.turn.clone()), by: self.by, cause: self.cause, ..About::default() }
    }
}
