//! Follows each message from its hand-over to the model, and checks that it was right to write it.

use lastword_core::{News, Notice, Outcome, SendId, SessionId, Settings};

use super::history::{Message, MessageKind, Report};
use super::{RealTurn, Stopper, Truth};
use crate::simulation::books::parent_of;
use crate::simulation::tally::Situation;

impl Truth {
    pub(super) fn handed_over(&mut self, session: &SessionId, send: &SendId) {
        let now = self.now;
        let history = self.of(session);
        assert!(!history.is_held_by_person, "{session} is restarted after a person's Stop");
        for earlier in &history.messages {
            assert!(earlier.send != *send, "{send} is handed to {session} twice");
            assert!(!earlier.is_due, "{} was handed to {session}, and not written", earlier.send);
        }
        history.agents_since_hand_over = 0;
        history.messages.push(Message {
            send: send.clone(),
            handed_over_at: now,
            is_due: true,
            written: None,
            taken_at: None,
        });
    }

    /// The host has written a message to the agent. Returns its place in the session's history.
    pub fn written(&mut self, session: &SessionId, text: &str) -> usize {
        let history = &self.sessions[session];
        let Some(message) = history.messages.last().filter(|message| message.is_due) else {
            panic!("{text:?} is written to {session} twice, or without a hand-over");
        };
        let settings = Settings::default();
        let kind = match history.texts.get(&message.send) {
            Some(sent) if **sent == *text => MessageKind::Ordinary,
            None if text == settings.silent_notice => MessageKind::WrapUp(Notice::Silent),
            None if text == settings.stopped_notice => MessageKind::WrapUp(Notice::Stopped),
            None if text == settings.carry_on_notice => MessageKind::CarryOn,
            None if text.starts_with("News of your workers") => MessageKind::Briefing,
            _ => panic!("{text:?} is written to {session} in place of {}", message.send),
        };
        if let MessageKind::WrapUp(notice) = kind {
            self.check_wrap_up_is_owed(session, notice);
        }
        if kind == MessageKind::CarryOn {
            self.check_carrying_on_is_right(session);
        }
        let messages = &mut self.of(session).messages;
        let message = messages.last_mut().unwrap();
        (message.is_due, message.written) = (false, Some((kind, text.into())));
        messages.len() - 1
    }

    /// The message that says to carry on is the session's last.
    fn check_carrying_on_is_right(&mut self, session: &SessionId) {
        let history = &self.sessions[session];
        let handed_over_at = history.messages.last().unwrap().handed_over_at;
        let failed = history.shown_turns.values().filter(|shown| {
            matches!(shown.outcome, Outcome::Failed | Outcome::Limited) && shown.by.is_none()
        });
        let Some(shown) = failed.max_by_key(|shown| history.turns_decided_at[&shown.turn]) else {
            panic!("{session} is told to carry on, and no turn was cut short");
        };
        let mut since = history.messages.iter().filter(|message| {
            message.taken_at.is_some()
                && message.handed_over_at > history.turns_decided_at[&shown.turn]
        });
        // A turn that a crash kept from the store may have had such a message.
        let is_stored = |message: &Message| {
            history.shown_turns.values().any(|turn| turn.sends.contains(&message.send))
        };
        assert!(!since.any(is_stored), "{session} carries on twice after {shown:?}");

        let is_it = |turn: &&RealTurn| {
            turn.session == *session
                && turn.booked.as_ref().is_some_and(|(id, _)| *id == shown.turn)
        };
        if let Some(turn) = self.turns.iter().find(is_it) {
            let mut stops =
                history.stops.iter().filter(|stop| stop.by != Stopper::HigherOrchestrator);
            let was_stopped = stops.any(|stop| {
                (turn.started_at..handed_over_at).contains(&stop.at)
                    && turn.booked.as_ref().unwrap().1 < stop.at
            });
            assert!(!was_stopped, "{session} carries on after a stop of {turn:?}");
        }
        self.tally.reach(match shown.outcome {
            Outcome::Limited => Situation::CarriedOnAfterLimit,
            _ => Situation::CarriedOnAfterFailure,
        });
    }

    /// The second promise's "at most one". The wrap-up is the session's last message.
    fn check_wrap_up_is_owed(&self, session: &SessionId, notice: Notice) {
        assert!(parent_of(session).is_some(), "{session} is no worker, and is asked to wrap up");
        let history = &self.sessions[session];
        let (_, earlier) = history.messages.split_last().unwrap();
        let last_taken = earlier.iter().rfind(|message| message.taken_at.is_some());
        let Some(last_taken) = last_taken else { panic!("{session} has had no work to wrap up") };

        if notice == Notice::Stopped {
            let was_stopped = history.stops.iter().any(|stop| stop.by == Stopper::OwnOrchestrator);
            let timed_out = self.tasks_over(session).any(|task| task.timed_out_at().is_some());
            assert!(was_stopped || timed_out, "{session} is told of a stop that nobody made");
        }
        if last_taken.is_wrap_up() {
            let last_turn = self.turns.iter().rfind(|turn| turn.session == *session).unwrap();
            let was_stopped_anew = notice == Notice::Stopped && !last_turn.is_wrap_up;
            assert!(was_stopped_anew, "{session} gets a second wrap-up");
        }
        let explains_rest = |report: &Report| {
            report.answers_messages == Some(earlier.len())
                && report.stored.is_some_and(|(state, _)| state.stands())
        };
        let has_explained = history.reports.last().is_some_and(explains_rest);
        assert!(!has_explained, "{session} is asked to wrap up, though it has reported");
    }

    pub fn take_message(&mut self, turn: usize, message: usize) {
        let turn = &mut self.turns[turn];
        let session = turn.session.clone();
        let message = &mut self.sessions.get_mut(&session).unwrap().messages[message];
        message.taken_at = Some(self.now);
        turn.is_wrap_up |= message.is_wrap_up();
        if let Some((MessageKind::Briefing, text)) = message.written.clone() {
            self.model_reads(&session, &text);
        }
    }

    /// The session's model has been given this text: a briefing, or a tool's reply.
    pub fn model_reads(&mut self, session: &SessionId, text: &str) {
        if text.starts_with("you have been stopped") {
            self.tally.reach(Situation::StoppedLeaderRefused);
        }
        let entries = self.sessions.get_mut(session).unwrap().entries.values_mut();
        for entry in entries.filter(|entry| !entry.was_told) {
            let name = &entry.view.worker[session.len() + 1..];
            let words = entry.view.text.as_deref().and_then(|words| words.lines().next());
            entry.was_told = text.contains(&format!("Worker {name} {}", entry.view.label))
                && words.is_none_or(|words| text.contains(words));
            if entry.was_told && entry.view.kind == News::Report {
                self.tally.reach(Situation::ReportReachedOrchestrator);
            }
        }
    }

    /// Returns the text of a report that the worker's agent is about to make.
    pub fn make_report(&mut self, worker: &SessionId, has_read_all: bool) -> String {
        let text = format!("report {}.", self.new_number());
        let history = self.of(worker);
        let written = history.messages.iter().rposition(|message| message.written.is_some());
        let answers_messages = written.map(|last| last + 1).filter(|_| has_read_all);
        history.reports.push(Report { text: text.clone(), answers_messages, stored: None });
        text
    }

    /// The host has died, and will write nothing more.
    pub fn lose_host(&mut self) {
        for message in self.sessions.values_mut().flat_map(|history| &mut history.messages) {
            if std::mem::take(&mut message.is_due) {
                self.tally.reach(Situation::HostCrashedBeforeWrite);
            }
        }
    }
}
