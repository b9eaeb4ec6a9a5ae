//! C: work that nobody stopped goes on by itself, after a pause.

use std::time::Duration;

use super::queue::{self, RESERVED};
use super::{digest, stops, tasks, wrap_up};
use crate::command;
use crate::draft::{Draft, Scope};
use crate::event::Fact;
use crate::reply::Reply;
use crate::session::{About, Cut, Ending, NextTry, Obstacle, Owed, Role, Turn, Verdict};
use crate::{
    Answer, By, CarryOnPolicy, Cause, End, Filing, News, Outcome, SendId, SendState, Session,
    Setback, StopReason, Text, Timestamp, TurnId, TurnKind,
};

/// A pause doubles with each try, up to this many times.
const MAX_DOUBLINGS: u64 = 6;
const PREFIX: &str = "lastword:carry-on-";

/// C1.
pub(crate) fn set_policy(s: &mut Scope, command: &command::CarryOn) -> Reply {
    let policy = CarryOnPolicy { retries: command.retries, after_limit: command.after_limit };
    let own = s.carry_on.as_ref().and_then(|carry_on| carry_on.policy);
    // A worker's own policy overrides its orchestrator's, even if that has none yet.
    let has_leader = s.draft.ancestors_of(s).any(|above| !above.is_script);
    if own.or((!has_leader).then(CarryOnPolicy::default)) != Some(policy) {
        s.emit(Fact::CarryOnSet { policy });
        review_workers(s);
    }
    Ok(Answer::Ok)
}

/// C1: a worker with no policy of its own has its orchestrator's.
fn policy_of(s: &Scope) -> CarryOnPolicy {
    policy_in(s.draft, s)
}

fn policy_in(draft: &Draft, session: &Session) -> CarryOnPolicy {
    let mut upwards = [session].into_iter().chain(draft.ancestors_of(session));
    upwards.find_map(|session| session.carry_on.as_ref()?.policy).unwrap_or_default()
}

/// What a turn's end says beyond its verdict.
#[derive(Clone, Copy, Default)]
pub(super) struct Outlook {
    pub resets_at: Option<Timestamp>,
    pub is_transient: bool,
}

/// C2: the session's current turn has ended. Says whether it will carry on.
pub(super) fn turn_ended(s: &mut Scope, turn: &Turn, verdict: &Verdict, outlook: Outlook) -> bool {
    // Otherwise a briefing that always fails would earn new tries from each one that follows it.
    let last_input = s.past_sends.iter().rfind(|send| send.state == SendState::Delivered);
    let may_be_in_circle =
        s.has_news() && last_input.is_some_and(|send| send.id.starts_with(PREFIX));
    if verdict.outcome == Outcome::Completed && !may_be_in_circle {
        reset_tries(s);
    }
    let is_unfinished = matches!(verdict.outcome, Outcome::Failed | Outcome::Limited);
    if !is_unfinished || policy_of(s) == CarryOnPolicy::default() {
        return false;
    }
    // A stop counts even if it came too late to claim the turn (T4).
    let was_stopped = !turn.claims.0.is_empty()
        || turn.disowned
        || s.stops.iter().any(|stop| stop.turn.as_ref() == Some(&turn.id));
    let setback = match verdict.ending {
        _ if was_stopped => Err(Obstacle::Stopped),
        _ if turn.kind != TurnKind::Work || turn.role != Role::Ordinary => Err(Obstacle::NotWork),
        Ending::Said(End::UsageLimit) => Ok(Setback::Limit),
        Ending::Said(_) if outlook.is_transient => Ok(Setback::ApiFailure),
        Ending::Gone { host_quit: true } => Ok(Setback::Quit),
        Ending::Gone { host_quit: false } => Ok(Setback::Crash),
        _ => Err(Obstacle::LastingFailure),
    };
    let next = setback.and_then(|setback| next_try(s, &turn.id, setback, outlook.resets_at));
    plan(s, &turn.id, next, verdict.detail.as_deref())
}

/// C3.
fn next_try(
    s: &Scope,
    turn: &TurnId,
    setback: Setback,
    resets_at: Option<Timestamp>,
) -> Result<NextTry, Obstacle> {
    obstacle(s, setback, None).map_or(Ok(()), Err)?;
    let (so_far, settings) = (s.carry_on.as_deref().cloned().unwrap_or_default(), s.draft.settings);
    let (tries, first_pause) = match (setback, resets_at) {
        // The pause only matters if the limit is met again although it should be over.
        (Setback::Limit, Some(_)) => (so_far.limits, settings.retry_pause),
        (Setback::Limit, None) => (so_far.limits, settings.limit_pause),
        _ if so_far.retries >= policy_of(s).retries => return Err(Obstacle::OutOfTries),
        _ => (so_far.retries, settings.retry_pause),
    };
    let after_pause = s.now() + first_pause.saturating_mul(1 << tries.min(MAX_DOUBLINGS));
    let due = after_pause.max(resets_at.filter(|_| setback == Setback::Limit).unwrap_or_default());
    Ok(NextTry { turn: turn.clone(), setback, number: tries.saturating_add(1), due, send: None })
}

/// Stores the next try, or why there is none. Says whether there is one.
fn plan(
    s: &mut Scope,
    turn: &TurnId,
    next: Result<NextTry, Obstacle>,
    detail: Option<&str>,
) -> bool {
    let next = match next {
        Ok(next) => next,
        Err(why) => {
            s.emit(Fact::CarryOnDeclined { turn: turn.clone(), why });
            return false;
        }
    };
    let pause = next.due.since(s.now()).saturating_add(Duration::from_millis(999));
    let when = format!("The next try is in {}.", s.draft.settings.labels.duration(pause));
    let text = Vec::from_iter(detail.into_iter().chain([&*when])).join("\n");
    let about = About { text: Some(text.into()), ..next.about() };
    s.emit(Fact::CarryOnPlanned { next: Box::new(next) });
    digest::tell(s, News::Retrying, about);
    true
}

/// C4: what keeps the session from carrying on, as things stand. `own` is the try's message.
fn obstacle(s: &Scope, setback: Setback, own: Option<&SendId>) -> Option<Obstacle> {
    let policy = policy_of(s);
    let is_wanted = if setback == Setback::Limit { policy.after_limit } else { policy.retries > 0 };
    let is_stopped = |session: &Session| session.closed || session.holds.stopped.is_some();
    let is_barred = s.carry_on.as_ref().is_some_and(|carry_on| carry_on.is_barred);
    let leads_team = |above: &&Session| above.task.as_ref().is_some_and(|task| task.terms.team);
    let is_cut_by = |cut| {
        let mut owners = s.draft.ancestors_of(s).filter(leads_team).chain([&**s]);
        owners.any(|owner| owner.has_only_task_cut_by(cut))
    };
    let has_other_work = s.open_sends().any(|send| Some(&send.id) != own)
        || s.turn.as_ref().is_some_and(|turn| turn.kind == TurnKind::Work);
    // A host that stores no agent keeps track of its conversations itself.
    let would_begin_anew =
        s.agent_config.is_some() && s.conversation.is_none() && s.serving_agent().is_none();

    Some(match () {
        _ if is_cut_by(Cut::Timeout) => Obstacle::TimedOut,
        _ if is_barred || is_stopped(s) || s.draft.ancestors_of(s).any(is_stopped) => {
            Obstacle::Stopped
        }
        _ if is_cut_by(Cut::OutOfContact) || is_cut_by(Cut::Quit) => Obstacle::TaskOver,
        _ if !is_wanted => Obstacle::NotWanted,
        _ if has_other_work => Obstacle::OtherWork,
        _ if s.duty.report_stands => Obstacle::Reported,
        _ if s.filing != Filing::Active => Obstacle::Filed,
        _ if s.replaced.len() > 0 => Obstacle::AgentUnsettled,
        _ if would_begin_anew => Obstacle::NoConversation,
        _ => return None,
    })
}

/// Drops the next try, or follows its message, if the session has come to stand so.
pub(crate) fn advance(s: &mut Scope) {
    let Some(next) = s.next_try().cloned() else { return };
    let state = next.send.as_ref().and_then(|send| s.find_send(send)).map(|send| send.state);
    match state {
        None | Some(SendState::Pending) => {
            if let Some(why) = obstacle(s, next.setback, next.send.as_ref()) {
                give_up(s, next, why);
            }
        }
        Some(SendState::HandedOver | SendState::Accepted) => {}
        Some(SendState::Delivered) => s.emit(Fact::CarryOnBegan),
        // Its agent died, which is another setback.
        Some(SendState::InDoubt) => {
            let again = next_try(s, &next.turn, Setback::Crash, None);
            if !plan(s, &next.turn, again, None) {
                digest::tell(s, News::Failed, next.about());
            }
        }
        Some(SendState::Withdrawn) => give_up(s, next, Obstacle::Undelivered),
        // W7 has told the orchestrator.
        Some(_) => s.emit(Fact::CarryOnDeclined { turn: next.turn, why: Obstacle::Undelivered }),
    }
}

/// Has the session's descendants look at their next tries again, after a change that bears on them.
pub(super) fn review_workers(s: &mut Scope) {
    let mut workers = s.draft.descendants_of(&s.id);
    workers.retain(|id| s.draft.peek(id).is_some_and(|worker| worker.next_try().is_some()));
    s.draft.each(workers, advance);
}

/// C4: after a stop, the turns that lastword itself opens are not carried on either.
pub(super) fn set_barred(s: &mut Scope, is_barred: bool) {
    let was_barred = s.carry_on.as_ref().is_some_and(|carry_on| carry_on.is_barred);
    if is_barred != was_barred && (was_barred || policy_of(s) != CarryOnPolicy::default()) {
        s.emit(Fact::CarryOnBarSet { is_barred });
    }
}

/// C6: the orchestrator was told to expect more, so it must hear what came of that.
fn give_up(s: &mut Scope, next: NextTry, why: Obstacle) {
    s.emit(Fact::CarryOnDeclined { turn: next.turn.clone(), why });
    if let Some(send) = next.send.clone().filter(|send| s.open_sends().any(|open| open.id == *send))
    {
        queue::take_back(s, send);
    }
    let news = if next.setback == Setback::Limit { News::Limited } else { News::Failed };
    match why {
        Obstacle::Reported => {}
        // That work's end is judged in its place, if it comes to one.
        Obstacle::OtherWork if s.is_worker() && s.turn.is_none() => {
            wrap_up::owe(s, Some(Owed::Entry(news, next.about())));
        }
        Obstacle::OtherWork => {}
        _ => digest::tell(s, news, next.about()),
    }
}

/// C5: a stop ends the pause. It has dealt with the try's message as with any other.
pub(super) fn cancel(s: &mut Scope, reason: StopReason) {
    let Some(next) = s.next_try().cloned() else { return };
    let why = if reason == StopReason::Timeout { Obstacle::TimedOut } else { Obstacle::Stopped };
    s.emit(Fact::CarryOnDeclined { turn: next.turn.clone(), why });
    if reason.by() == By::Person {
        tasks::cut(s, Cut::NextTryStopped);
    }
    if next.send.is_none() {
        let about = About { by: Some(reason.by()), cause: Some(reason.into()), ..next.about() };
        digest::tell(s, News::Interrupted, about);
    }
}

/// C3: `resume` ends the pause now.
pub(super) fn hasten(s: &mut Scope) {
    if let Some(next) = s.paused_try().filter(|next| next.due > s.now()) {
        s.emit(Fact::CarryOnPlanned { next: Box::new(NextTry { due: s.now(), ..next.clone() }) });
    }
}

/// C3: the pause is over.
pub(super) fn send_if_due(s: &mut Scope) {
    advance(s);
    if s.next_try_fires_at().is_none_or(|due| due > s.now()) {
        return;
    }
    let send = SendId::from(format!("{PREFIX}{}", s.ordinal));
    let text = Some(Text::from(&*s.draft.settings.carry_on_notice));
    s.emit(Fact::Sent { send: send.clone(), by: By::Host, queued: false, text, notice: None });
    s.emit(Fact::CarryOnSent { send });
    stops::set_resumable(s, false);
    wrap_up::send_made(s);
}

/// C3: a turn that completes, or someone's new message, earns a full set of tries.
pub(super) fn reset_tries(s: &mut Scope) {
    if s.carry_on.as_ref().is_some_and(|so_far| so_far.retries > 0 || so_far.limits > 0) {
        s.emit(Fact::CarryOnTriesReset);
    }
}

/// C7: whether the session's task stays open, since its work will go on under the next host.
pub(super) fn outlasts_quit(s: &Scope) -> bool {
    tasks::any_member(s, |member| {
        let used = member.carry_on.as_ref().map_or(0, |carry_on| carry_on.retries);
        let is_plain_work = |turn: &Turn| {
            turn.claims.0.is_empty() && turn.kind == TurnKind::Work && turn.role == Role::Ordinary
        };
        member.next_try().is_some()
            || member.turn.as_ref().is_some_and(is_plain_work)
                && used < policy_in(s.draft, member).retries
    })
}

impl NextTry {
    fn about(&self) -> About {
        let cause = match self.setback {
            Setback::Crash => Cause::Crash,
            Setback::Quit => Cause::Quit,
            Setback::ApiFailure | Setback::Limit => Cause::Agent,
        };
        About { turn: Some(self.turn.clone()), cause: Some(cause), ..About::default() }
    }
}

impl Session {
    /// Whether its latest task was cut short so, and nobody has given it other work since.
    fn has_only_task_cut_by(&self, cut: Cut) -> bool {
        self.task.as_ref().filter(|task| task.was_cut_by(cut)).is_some_and(|task| {
            let past = self.past_sends.iter().map(|send| (send.made_at, &send.id));
            let waiting = self.sends.latest(|send| !send.id.starts_with(RESERVED));
            let sends = past.chain(waiting.map(|send| (send.made_at, &send.id)));
            let last = sends.filter(|(_, id)| !id.starts_with(RESERVED)).max();
            task.outcome.is_none() || last.is_none_or(|(_, id)| *id == task.terms.send)
        })
    }

    pub(crate) fn next_try(&self) -> Option<&NextTry> {
        self.carry_on.as_ref()?.next.as_ref()
    }

    /// The next try, for as long as its pause lasts.
    pub(crate) fn paused_try(&self) -> Option<&NextTry> {
        self.next_try().filter(|next| next.send.is_none())
    }

    /// When the pause ends, unless something keeps the message back for now.
    pub(super) fn next_try_fires_at(&self) -> Option<Timestamp> {
        let due = self.paused_try()?.due;
        let is_agent_settled = self.present_agent().is_none() || self.serving_agent().is_some();
        (is_agent_settled && !self.quit && !self.paused && !self.has_work()).then_some(due)
    }
}
