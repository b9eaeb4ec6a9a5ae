//! An orchestrator always learns why its worker went quiet (W).

use std::collections::BTreeSet;

use lastword_core::view::TurnView;
use lastword_core::*;

use super::step::{Step, is_over, is_settled, is_with_agent, open_turn, send, turn};

#[derive(Default)]
pub(super) struct Told {
    /// The end that the parent has heard nothing of since.
    untold: Option<String>,
    said_waiting: bool,
    report_stands: bool,
    reported_in: BTreeSet<TurnId>,
    /// The wrap-up that the agent still holds, of which the digest has said `silent` (W5).
    overdue: Option<SendId>,
    /// The turns that such a wrap-up opened or joined.
    late_turns: BTreeSet<TurnId>,
}

impl Told {
    pub fn check(&mut self, step: &Step) {
        if step.before.parent.is_none() {
            return;
        }
        let news: Vec<_> = step.news().iter().map(|entry| entry.kind).collect();
        self.follow_reports(step, &news);
        self.follow_sends(step);
        self.follow_turns(step, &news);
        self.follow_overdue_wrap_up(step, &news);

        self.said_waiting |= news.contains(&News::Waiting);
        // C6: news of a pause promises more news.
        let last = news.iter().rfind(|kind| !matches!(kind, News::Waiting | News::Stalled));
        let is_told = last.is_some_and(|kind| *kind != News::Retrying);
        // Row 4: the orchestrator has put the worker aside, or has its last word.
        if is_told || step.after.filing != Filing::Active || self.report_stands {
            self.untold = None;
        }
        // W1: a report made in a turn covers no send that has yet to open one.
        let has_turn_ended = open_turn(step.before)
            .is_some_and(|was| turn(step.after, &was.turn).is_some_and(is_settled));
        let has_more = step.after.sends.iter().any(is_with_agent)
            || step.sends_entering_turn().next().is_some();
        self.report_stands &= !(has_turn_ended && has_more);
    }

    /// For when no effect and no deadline is left.
    pub fn check_at_rest(&self, view: &View) {
        let Some(end) = &self.untold else { return };
        // C3: a group's pause keeps the next try back, and the parent knows that one is due.
        if view.next_try.is_some() && view.hold == Some(Hold::Paused) {
            return;
        }
        // W6: its waits may never end, and the parent knows of them.
        assert!(view.busy && self.said_waiting, "broken: its parent is told of {end}\n{view:?}");
    }

    /// Nothing can be said of a session that is forgotten, so it has to be said by then.
    pub fn check_forgotten(&self, step: &Step) {
        step.require(self.untold.is_none(), "its parent is told before it is forgotten");
    }

    fn note(&mut self, end: String) {
        (self.untold, self.said_waiting) = (Some(end), false);
    }

    /// W1.
    fn follow_reports(&mut self, step: &Step, news: &[News]) {
        if let Some(Command::Report(report)) = step.own_command() {
            step.require(news.contains(&News::Report), "a report reaches the parent at once");
            self.report_stands |= report.state != ReportState::Progress;
            self.reported_in.extend(open_turn(step.before).map(|it| it.turn.clone()));
        }
        self.reported_in.retain(|id| turn(step.after, id).is_some());

        // A send that the agent speaks of has been handed over, whether or not the host said so.
        let named = match step.own_command() {
            Some(Command::HandOver(it)) => std::slice::from_ref(&it.send),
            Some(Command::SendAnswer(it)) => std::slice::from_ref(&it.send),
            Some(Command::TurnStart(it)) => &it.sends,
            _ => &[],
        };
        let mut named = named.iter().filter_map(|id| send(step.before, id));
        self.report_stands &= !named.any(|it| !is_with_agent(it) && !is_over(it));
        self.report_stands &= !match step.own_command() {
            Some(Command::SendMessage(message)) => message.written,
            Some(Command::SendAnswer(_)) => step.sends_entering_turn().next().is_some(),
            _ => false,
        };
    }

    /// W7. A wrap-up is no new debt: the turn that earned it is still untold.
    fn follow_sends(&mut self, step: &Step) {
        for it in step.after.sends.iter().filter(|it| it.notice.is_none()) {
            let never_ran =
                matches!(it.state, SendState::Stopped | SendState::Refused | SendState::InDoubt);
            if never_ran && send(step.before, &it.send).is_some_and(|was| !is_over(was)) {
                self.note(format!("send {}", it.send));
            }
        }
    }

    /// W3.
    fn follow_turns(&mut self, step: &Step, news: &[News]) {
        let started = match step.own_command() {
            Some(Command::TurnStart(it)) => Some(&it.turn),
            _ => None,
        };
        // A compaction is not judged.
        for it in step.ended_turns().filter(|it| it.kind == TurnKind::Work) {
            let row_one = match it.outcome {
                Outcome::Failed => Some(News::Failed),
                Outcome::Limited => Some(News::Limited),
                Outcome::Unconfirmed => Some(News::Unconfirmed),
                _ => None,
            };
            if let Some(kind) = row_one {
                let is_told = news.contains(&kind) || news.contains(&News::Retrying);
                step.require(is_told, "row 1 reaches the parent at once");
            }
            // Nor is a turn that T7 ends.
            if started.is_some_and(|new| *new != it.turn) || self.is_explained(it) {
                self.untold = None;
            } else {
                self.note(format!("turn {}", it.turn));
            }
        }
    }

    /// Row 2: it answered the wrap-up. Row 9: W5 has already said `silent`.
    fn is_explained(&self, turn: &TurnView) -> bool {
        turn.wrap_up && self.reported_in.contains(&turn.turn)
            || self.late_turns.contains(&turn.turn)
    }

    fn follow_overdue_wrap_up(&mut self, step: &Step, news: &[News]) {
        if step.sends_entering_turn().any(|it| Some(&it.send) == self.overdue.as_ref()) {
            self.late_turns.extend(step.after.turns.last().map(|it| it.turn.clone()));
        }
        self.late_turns.retain(|id| turn(step.after, id).is_some());

        // W5 says `silent` once, so what was put off for this wrap-up ends with it.
        if self.overdue.as_ref().is_some_and(|id| send(step.after, id).is_none_or(is_over)) {
            self.untold = None;
        }

        let held = step.after.sends.iter().find(|it| it.notice.is_some() && is_with_agent(it));
        if held.is_none() || news.contains(&News::Silent) {
            self.overdue = held.map(|it| it.send.clone());
        }
    }
}
