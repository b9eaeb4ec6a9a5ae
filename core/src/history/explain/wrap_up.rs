//! Why a worker's turn did or did not earn a wrap-up.

use std::collections::HashMap;

use super::{Explainer, Notes, Subject};
use crate::event::Fact;
use crate::history::sentences::fate;
use crate::session::{Ending, Owed};
use crate::*;

const TOLD: &str = ", and its orchestrator was told";

impl Explainer<'_> {
    pub(super) fn wrap_up(&self, turn: &Subject) -> Notes {
        let mut notes = Notes::default();
        let start = turn.start.unwrap_or_default();
        let is_judgement = |it: &Fact| matches!(it, Fact::Judged { turn: id, .. } if id == turn.id);
        let last = self.last_before(self.history.len(), is_judgement);
        for (place, fact) in self.facts(start) {
            match fact {
                Fact::Judged { row, .. } if is_judgement(fact) => {
                    let stands = Some(place) == last && turn.verdict.is_some();
                    self.judgement(&mut notes, turn, (place, *row), stands);
                }
                Fact::WrapUpIssued { send, basis } if basis.turn == *turn.id => {
                    self.what_became_of(&mut notes, send, place);
                }
                Fact::DigestNoted { entry } if entry.about.turn.as_ref() == Some(turn.id) => {}
                _ => continue,
            }
            notes.cited.push(place);
        }
        let unjudged = match turn.verdict.map(|it| it.ending) {
            _ if turn.kind == TurnKind::Compaction => "A compaction needs no report.",
            None => "It has not ended, so no report is due yet.",
            Some(Ending::Superseded) if last.is_none() => {
                "Another turn started over it. The report is due on that one, unless it is a compaction."
            }
            Some(_) if last.is_none() => "The decision is in history that has been dropped.",
            Some(_) => return notes,
        };
        notes.say("W3", unjudged);
        notes
    }

    fn judgement(
        &self,
        notes: &mut Notes,
        turn: &Subject,
        (place, row): (usize, u8),
        stands: bool,
    ) {
        let grounds = self.grounds(row, turn.start.unwrap_or_default(), place);
        let ruling = match (row, stands) {
            (10, true) => "It was asked to report",
            (10, false) => "At first it was asked to report",
            (_, true) => "No wrap-up followed",
            (_, false) => "At first no wrap-up followed",
        };
        notes.say("W3", format!("{ruling}: {} (row {row}).", self.reason(row, place, &grounds)));
        notes.cited.extend(grounds);
        if stands && matches!(row, 6 | 7) {
            let sequel = match &self.session.duty.owed {
                Some(Owed::UntilAtRest(it) | Owed::UntilWaitsEnd(it)) if it.turn == *turn.id => {
                    "Unless it reports or has another turn, this is decided again once that is over."
                }
                _ => "Since then a report, or later work, has taken this turn's place.",
            };
            notes.say(if row == 6 { "W7" } else { "W6" }, sequel);
        }
    }

    /// Which of a row's conditions held.
    fn reason(&self, row: u8, judged: usize, grounds: &[usize]) -> String {
        let decided = self.last_before(judged, |it| matches!(it, Fact::TurnDecided { .. }));
        let verdict = decided.and_then(|it| match self.fact(it) {
            Fact::TurnDecided { verdict, .. } => Some(verdict),
            _ => None,
        });
        let conditions = Vec::from_iter(grounds.iter().filter_map(|&it| condition(self.fact(it))));
        let or = |otherwise: &str| match conditions.is_empty() {
            true => otherwise.to_owned(),
            false => conditions.join(" and "),
        };
        match (row, verdict) {
            (1, Some(it)) => format!("the turn was recorded as {}{TOLD}", it.outcome),
            (2, _) => "it had reported during the turn".into(),
            (3, Some(it)) if matches!(it.ending, Ending::Gone { .. }) => {
                format!("its agent was gone{TOLD}")
            }
            (3, Some(it)) if it.claimed_by.is_some() => {
                format!("someone other than its own orchestrator had stopped it{TOLD}")
            }
            (1 | 3, _) => format!("the turn was cut short with no stop{TOLD}"),
            (4, _) => or("a report still stood"),
            (5, _) => or("all of its queued messages had to wait") + TOLD,
            (6, _) => "it had another message, on whose turn it was to report instead".into(),
            (7, _) => or("it had busy workers of its own, or unread news of them"),
            (8, _) => format!("it had reported progress{TOLD} that it is at rest"),
            (9, _) if self.has_had_turn_since(grounds, judged) => {
                format!("it had been asked already, and had had no message since{TOLD}")
            }
            (9, _) => format!("this was its wrap-up turn, in which it stayed silent{TOLD}"),
            _ => "it came to rest with no report, and nothing else explained that".into(),
        }
    }

    /// Whether a work turn began between the last of these places and the judgement.
    fn has_had_turn_since(&self, grounds: &[usize], judged: usize) -> bool {
        let is_work = |fact: &Fact| matches!(fact, Fact::TurnStarted { kind: TurnKind::Work, .. });
        grounds.last().is_some_and(|&asked| self.last_before(judged, is_work) > Some(asked))
    }

    fn what_became_of(&self, notes: &mut Notes, wrap_up: &SendId, issued: usize) {
        for (place, fact) in self.facts(issued) {
            match fact {
                Fact::WrapUpGivenUp => {
                    notes.say("W5", format!("The wrap-up was overdue{TOLD}."));
                    notes.cited.push(place);
                }
                Fact::SendEnded { send, state: SendState::Delivered, .. } if send == wrap_up => {
                    let start =
                        self.last_before(place, |it| matches!(it, Fact::TurnStarted { .. }));
                    if let Some(Fact::TurnStarted { turn, .. }) = start.map(|it| self.fact(it)) {
                        notes.say("W4", format!("The wrap-up ran in turn {turn:?}."));
                    }
                    return notes.cited.extend(start.into_iter().chain([place]));
                }
                Fact::SendEnded { send, state, .. } if send == wrap_up => {
                    let command = self.together_with(place, |_| true);
                    let cause = command.iter().find_map(|&it| cause_of_withdrawal(self.fact(it)));
                    let cause =
                        format!(", because {}", cause.unwrap_or("another message came first"));
                    let cause = if *state == SendState::Withdrawn { &cause } else { "" };
                    notes.say("W5", format!("The wrap-up {}{cause}.", fate(*state)));
                    return notes.cited.extend(command);
                }
                _ => {}
            }
        }
        if let Some(send) = self.session.find_send(wrap_up) {
            notes.say("W4", format!("The wrap-up {}.", fate(send.state)));
        }
    }

    /// The events behind a row's conditions, as they stood at the judgement.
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
                (5 | 7, Fact::WaitBegan { wait }) => {
                    (Ground::Wait(&wait.id), row == 7 || wait.kind.is_prompt())
                }
                (5 | 7, Fact::WaitEnded { wait }) => (Ground::Wait(wait), false),
                _ => continue,
            };
            in_force.insert(about, is_on.then_some(place));
        }
        let mut places = Vec::from_iter(in_force.into_values().flatten());
        places.sort_unstable();
        places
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

fn condition(ground: &Fact) -> Option<String> {
    Some(match ground {
        Fact::Reported { state } => format!("its report `{state}` still stood"),
        Fact::Filed { filing } => format!("it was marked {filing}"),
        Fact::UserHoldSet { .. } => "a person had written to it".into(),
        Fact::Closed => "it was closed".into(),
        Fact::PauseSet { .. } => "its group was paused".into(),
        Fact::HoldSet { hold, .. } => format!("its messages had to wait ({hold})"),
        Fact::WaitBegan { wait } => format!("its `{}` wait {:?} was open", wait.kind, wait.id),
        _ => return None,
    })
}

fn cause_of_withdrawal(beside: &Fact) -> Option<&'static str> {
    Some(match beside {
        Fact::PauseSet { .. } => "its group was paused",
        Fact::Filed { .. } => "the worker was filed away",
        Fact::Reported { .. } => "the worker reported",
        Fact::TurnStarted { .. } => "another turn started",
        Fact::DigestNoted { entry } if entry.kind == News::Silent => {
            "it was overdue or the host took it back"
        }
        _ => return None,
    })
}
