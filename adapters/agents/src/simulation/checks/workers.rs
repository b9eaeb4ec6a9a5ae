//! The second promise: a worker that went quiet is asked to wrap up, and its orchestrator is told.
//!
//! That it is asked only once is checked as each wrap-up is written.

use lastword_core::{Cause, Hold, News, Notice, SendState, View};

use crate::simulation::books::parent_of;
use crate::simulation::tally::Situation;
use crate::simulation::truth::{
    Ending, History, MINUTE, MessageKind, Millis, RealTurn, Stopper, Truth,
};
use crate::simulation::wire::Verdict;

/// A wrap-up is given up after two minutes. Probes back off, so an outage can cost twice its length.
const TOLERATED_OUTAGE: Millis = MINUTE / 2;

pub fn check(view: &View, truth: &Truth, reached: &mut Vec<Situation>) {
    let session = &view.session;
    let history = &truth.sessions[session];
    if history.is_dismissed {
        return;
    }
    for entry in history.entries.values().filter(|entry| entry.is_unread) {
        let was_tried = history.messages.iter().any(|message| {
            message.handed_over_at > entry.made_at && !history.texts.contains_key(&message.send)
        });
        // A timeout stops a briefing that is still pending, as it does any other send.
        let has_timed_out = truth
            .tasks_over(session)
            .any(|task| task.timed_out_at().is_some() && task.ended_at >= entry.made_at);
        let is_excused =
            was_tried || has_timed_out || is_kept_from_work(session, entry.made_at, truth);
        assert!(is_excused, "{session} is never briefed on {:?}", entry.view);
    }
    let Some(orchestrator) = parent_of(session) else { return };

    let last_turn = truth.turns.iter().rfind(|turn| turn.session == *session);
    if let Some(turn) = last_turn.filter(|turn| is_owed_wrap_up(turn, history)) {
        let is_excused = is_kept_from_work(session, turn.begun_at(), truth)
            || has_lost_message_since(turn, history)
            || truth.outage_since(turn.ended_at) > TOLERATED_OUTAGE
            || truth.clock_stepped_since(turn.begun_at())
            || is_reported_held(view, turn, &truth.sessions[orchestrator])
            // It waits for its own workers, or for a briefing on them.
            || view.busy && !history.entries.is_empty();
        assert!(is_excused, "{session} gets no wrap-up after {turn:?}");
    }
    check_orchestrator_has_news(view, last_turn, &truth.sessions[orchestrator], history);
    note_wrap_ups(session, truth, reached);
}

/// Whether the turn ended in silence or by its orchestrator's stop, with no wrap-up so far.
fn is_owed_wrap_up(turn: &RealTurn, history: &History) -> bool {
    let Some((id, _)) = turn.booked.as_ref().filter(|_| turn.end_is_known) else { return false };
    let was_stopped = history.shown_turns[id].cause == Some(Cause::Timeout)
        || history.stops.iter().any(|stop| turn.was_surely_hit_by(stop));
    let went_quiet = match turn.ending {
        Some(Ending::Said(Verdict::Completed)) => true,
        Some(Ending::Said(Verdict::Cancelled)) => was_stopped,
        _ => false,
    };
    let last_input = history.messages.iter().rfind(|message| message.taken_at.is_some()).unwrap();
    let has_reported = has_reported_since(last_input.handed_over_at.min(turn.started_at), history);
    went_quiet && !has_reported && !turn.is_wrap_up && !last_input.is_wrap_up()
}

/// More work for it is queued behind a failure, and its orchestrator is told so instead (W3, row 5).
fn is_reported_held(worker: &View, turn: &RealTurn, orchestrator: &History) -> bool {
    let mut news = orchestrator.entries.values().filter(|entry| entry.made_at >= turn.ended_at);
    worker.hold == Some(Hold::Failed)
        && worker.sends.iter().any(|send| send.state == SendState::Queued)
        && news.any(|entry| entry.view.worker == worker.session && entry.view.kind == News::Held)
}

fn has_reported_since(moment: Millis, history: &History) -> bool {
    history.reports.iter().any(|report| report.stored.is_some_and(|(_, at)| at > moment))
}

/// A message that never reaches a turn is news in itself, and takes the place of a wrap-up.
fn has_lost_message_since(turn: &RealTurn, history: &History) -> bool {
    let mut untaken = history.messages.iter().filter(|message| message.taken_at.is_none());
    untaken.any(|message| message.handed_over_at > turn.begun_at())
}

/// Whether lastword may have been right to start no turn of its own after this moment.
fn is_kept_from_work(session: &str, since: Millis, truth: &Truth) -> bool {
    let history = &truth.sessions[session];
    let own_turns = || truth.turns.iter().filter(|turn| *turn.session == *session);
    let last_end = own_turns().next_back().map_or(0, |turn| turn.ended_at);
    let is_stopped = history.stops.iter().any(|stop| match stop.by {
        Stopper::Person => stop.at > since.min(history.resumed_at),
        Stopper::HigherOrchestrator => stop.at > since,
        Stopper::OwnOrchestrator => stop.at > last_end,
    });
    let is_taken_over = history.person_has_written && parent_of(session).is_some();
    let is_limited = own_turns().any(|turn| turn.ending == Some(Ending::Said(Verdict::UsageLimit)));
    let is_evicted = truth
        .tasks_over(session)
        .any(|task| task.grace.passed_at.is_some() && task.ended_at >= since);
    let cannot_start = history.start_failed_at.is_some_and(|at| at >= since);
    is_stopped || is_taken_over || is_limited || is_evicted || cannot_start
}

fn check_orchestrator_has_news(
    worker: &View,
    last_turn: Option<&RealTurn>,
    orchestrator: &History,
    history: &History,
) {
    let session = &worker.session;
    let entries = || orchestrator.entries.values().filter(|entry| entry.view.worker == *session);
    let has_news_since = |moment| entries().any(|entry| entry.made_at >= moment);
    for report in history.reports.iter().filter(|report| report.stored.is_some()) {
        let is_news = entries().any(|entry| entry.view.text.as_deref() == Some(&report.text));
        assert!(is_news, "{session}'s {report:?} never reaches its orchestrator");
    }
    if let Some(ordered_at) = history.last_order_at {
        assert!(has_news_since(ordered_at), "{session}'s orchestrator hears nothing of its order");
    }
    if let Some(turn) = last_turn.filter(|turn| turn.booked.is_some()) {
        let last_input = history.messages.iter().rfind(|message| message.taken_at.is_some());
        let asked_at = last_input.unwrap().handed_over_at.min(turn.started_at);
        // A wrap-up that began late has had its one `silent` (W5).
        let was_given_up = turn.is_wrap_up
            && entries().any(|entry| entry.view.kind == News::Silent && entry.made_at >= asked_at);
        let is_told =
            has_reported_since(asked_at, history) || has_news_since(turn.ended_at) || was_given_up;
        assert!(is_told, "{session}'s orchestrator hears nothing of {turn:?}");
    }
}

fn note_wrap_ups(session: &str, truth: &Truth, reached: &mut Vec<Situation>) {
    let history = &truth.sessions[session];
    for message in history.messages.iter().filter(|message| message.taken_at.is_some()) {
        let Some((MessageKind::WrapUp(notice), _)) = message.written else { continue };
        reached.push(match notice {
            Notice::Stopped => Situation::WrapUpAfterStop,
            _ => Situation::WrapUpAfterSilence,
        });
        let mut turns = truth.turns.iter().filter(|turn| *turn.session == *session);
        let quiet = turns.rfind(|turn| turn.ended_at < message.handed_over_at).unwrap();
        let between = quiet.ended_at..message.handed_over_at;
        if truth.relaunched_at.iter().any(|at| between.contains(at)) {
            reached.push(Situation::WrapUpAfterRelaunch);
        }
    }
    let entries = truth.sessions[parent_of(session).unwrap()].entries.values();
    let silent =
        entries.filter(|entry| *entry.view.worker == *session && entry.view.kind == News::Silent);
    reached.extend(silent.map(|_| Situation::WrapUpUnanswered));
}
