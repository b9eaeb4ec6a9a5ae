//! Q9: what became of a message.

use std::time::Duration;

use serde::Serialize;

use crate::session::Turn;
use crate::*;

/// What became of a message, and of the turn that it reached.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SendResult {
    /// The message.
    pub send: SendId,
    /// How it ended.
    pub state: SendState,
    /// The turn that it opened or joined, if it reached one.
    pub turn: Option<TurnId>,
    /// That turn's outcome, or the one that fits the message's own end. None if it was withdrawn.
    pub outcome: Option<Outcome>,
    /// How that reads.
    pub label: Option<String>,
    /// Whose stop decided the turn's end.
    pub by: Option<By>,
    /// Why the turn ended.
    pub cause: Option<Cause>,
    /// What went wrong.
    pub detail: Option<Detail>,
    /// The agent's last words in the turn. They are stored only if it ended with no host, so
    /// otherwise only the supervisor that ran the turn has them.
    pub answer: Option<String>,
}

impl Session {
    /// None while the message or its turn is open, and once either has left the window.
    pub fn result_of(&self, send: &str, labels: &Labels) -> Option<SendResult> {
        let (state, detail, turn) = match self.turn_of(send) {
            Some(turn) => (SendState::Delivered, None, Some(turn.view(labels))),
            None => self.find_send(&send.into()).map(|send| (send.state, send.detail, None))?,
        };
        let outcome = match (state, &turn) {
            (_, Some(turn)) if turn.outcome != Outcome::Running => Some(turn.outcome),
            (SendState::Stopped, _) => Some(Outcome::Interrupted),
            (SendState::Refused, _) => Some(Outcome::Failed),
            (SendState::InDoubt, _) => Some(Outcome::Unconfirmed),
            (SendState::Withdrawn, _) => None,
            _ => return None,
        };
        let label = outcome.map(|outcome| labels.turn(outcome, Duration::ZERO));
        let (turn, label, by, cause, detail) = match turn {
            Some(it) => (Some(it.turn), Some(it.label), it.by, it.cause, it.detail),
            None => (None, label, None, None, detail),
        };
        let send = send.into();
        let answer = turn.as_ref().and_then(|turn| self.last_words_in(turn)).map(Text::to_string);
        Some(SendResult { send, state, turn, outcome, label, by, cause, detail, answer })
    }

    /// Whether the message is yet to get its result. None if it is not in the window.
    #[doc(hidden)]
    pub fn awaits_result_of(&self, send: &str) -> Option<bool> {
        let is_open = self.sends.get(&send.into()).map(|_| true);
        let is_running = self.turn_of(send).map(|turn| turn.outcome() == Outcome::Running);
        let has_ended = || self.past_sends.iter().any(|past| *past.id == *send).then_some(false);
        is_open.or(is_running).or_else(has_ended)
    }

    pub(super) fn turn_of(&self, send: &str) -> Option<&Turn> {
        let mut turns = self.past_turns.iter().chain(&self.turn);
        turns.rfind(|turn| turn.sends.0.iter().any(|own| **own == *send))
    }
}
