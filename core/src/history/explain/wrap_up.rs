//! Why a worker's turn did or did not earn a wrap-up.

use std::collections::HashMap;

use super::{Explainer, Notes, Subject};
use crate::event::Fact;
use crate::history::sentences::fate;
use crate::session::Ending;
use crate::*;

impl Explainer<'_> {
    pub(super) fn wrap_up(&self, turn: &Subject) -> Notes {
        let mut notes = Notes::default();
        let start = turn.start.unwrap_or_default();
        for (place, fact) in self.facts(start) {
            match fact {
                Fact::Judged { turn: id, row } if id == turn.id => {
                    notes.say("W3", format!("{} (row {row}).", ruling(*row)));
                    notes.cited.extend(self.grounds(*row, start, place));
                }
                Fact::WrapUpIssued { send, basis } if basis.turn == *turn.id => {
                    self.what_became_of(&mut notes, send, place);
                }
                Fact::DigestNoted { entry } if entry.about.turn.as_ref() == Some(turn.id) => {}
                _ => continue,
            }
            notes.cited.push(place);
        }
        if notes.statements.is_empty() {
            let why = match turn.verdict.map(|it| it.ending) {
                _ if turn.kind == TurnKind::Compaction => "A compaction is not judged.",
                None => "It has not ended, so it is not judged yet.",
                Some(Ending::Superseded) => "Another turn started over it, and is judged instead.",
                Some(_) => "Its judgement is in history that has been dropped.",
            };
            notes.say("W3", why);
        }
        notes
    }

    fn what_became_of(&self, notes: &mut Notes, wrap_up: &SendId, issued: usize) {
        for (place, fact) in self.facts(issued) {
            match fact {
                Fact::WrapUpGivenUp => {
                    notes.say("W5", "The wrap-up was overdue, so its orchestrator was told.");
                    notes.cited.push(place);
                }
                Fact::SendEnded { send, state: SendState::Delivered, .. } if send == wrap_up => {
                    let start =
                        self.last_before(place, |it| matches!(it, Fact::TurnStarted { .. }));
                    if let Some(Fact::TurnStarted { turn, .. }) =
                        start.map(|it| self.history[it].fact())
                    {
                        notes.say("W4", format!("The wrap-up ran in turn {turn:?}."));
                    }
                    return notes.cited.extend(start.into_iter().chain([place]));
                }
                Fact::SendEnded { send, state, .. } if send == wrap_up => {
                    notes.say("W5", format!("The wrap-up {}.", fate(*state)));
                    return notes.cited.extend(self.together_with(place, |_| true));
                }
                _ => {}
            }
        }
        if let Some(send) = self.session.find_send(wrap_up) {
            notes.say("W4", format!("The wrap-up {}.", fate(send.state)));
        }
    }

    /// The events behind a row's condition, as they stood at the judgement.
    fn grounds(&self, row: u8, start: usize, judged: usize) -> Vec<usize> {
        let mut in_force = HashMap::new();
        for (place, fact) in self.facts(0).take(judged) {
            let (about, is_on) = match (row, fact) {
                (2 | 8, Fact::Reported { .. }) => (Ground::Report, place > start),
                (9, Fact::WrapUpEnded { in_turn }) => (Ground::WrapUp, *in_turn),
                (4, Fact::Reported { state }) if state.stands() => (Ground::Report, true),
                (4, Fact::ReportLapsed) => (Ground::Report, false),
                (4, Fact::Filed { filing }) => (Ground::Filing, *filing != Filing::Active),
                (5, Fact::UserHoldSet { held }) => (Ground::Person, *held),
                (5, Fact::Closed) => (Ground::Hold(Hold::Closed), true),
                (5, Fact::Reopened) => (Ground::Hold(Hold::Closed), false),
                (5, Fact::PauseSet { paused }) => (Ground::Hold(Hold::Paused), *paused),
                (5, Fact::HoldSet { hold, .. }) => (Ground::Hold(*hold), true),
                (5, Fact::HoldLifted { hold }) => (Ground::Hold(*hold), false),
                (7, Fact::WaitBegan { wait }) => (Ground::Wait(&wait.id), true),
                (7, Fact::WaitEnded { wait }) => (Ground::Wait(wait), false),
                _ => continue,
            };
            in_force.insert(about, is_on.then_some(place));
        }
        in_force.into_values().flatten().collect()
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Ground<'h> {
    Report,
    WrapUp,
    Filing,
    Person,
    Hold(Hold),
    Wait(&'h WaitId),
}

/// The rows of W3.
fn ruling(row: u8) -> &'static str {
    match row {
        1 => {
            "No wrap-up: the turn failed, met a limit or is unconfirmed, and its orchestrator was \
             told so"
        }
        2 => "No wrap-up: it reported during the turn",
        3 => {
            "No wrap-up: something other than its own orchestrator's interrupt cut the turn short, \
             and its orchestrator was told so"
        }
        4 => "No wrap-up: it is filed away, or an earlier report still stands",
        5 => {
            "No wrap-up: it is closed, held or in a person's hands, so nothing may start a turn, and \
             its orchestrator was told so"
        }
        6 => "No wrap-up yet: it has another message, and the end of that turn is judged instead",
        7 => "No wrap-up yet: it waits for something, or for workers of its own",
        8 => "No wrap-up: it reported progress, and its orchestrator was told that it is at rest",
        9 => "No second wrap-up: it stayed silent when asked, and its orchestrator was told so",
        _ => {
            "It was asked to report: it came to rest with no report, and nothing else explains that"
        }
    }
}
