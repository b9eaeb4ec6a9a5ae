//! Why a session did or did not carry on after a turn that was cut short.

use super::{Explainer, Notes, Subject};
use crate::event::Fact;
use crate::history::sentences::obstacle;
use crate::{Labels, Outcome, Setback};

impl Explainer<'_> {
    /// None unless the turn failed or met a limit.
    pub(super) fn carry_on(&self, turn: &Subject, labels: &Labels) -> Option<Notes> {
        turn.verdict.filter(|end| matches!(end.outcome, Outcome::Failed | Outcome::Limited))?;
        let (mut notes, mut is_planned) = (Notes::default(), false);
        for (place, fact) in self.facts(turn.start.unwrap_or_default()) {
            match fact {
                Fact::CarryOnPlanned { next } if next.turn == *turn.id => {
                    let pause = labels.duration(next.due.since(self.history[place].event.at));
                    let (what, number) = (in_words(next.setback), next.number);
                    let text = format!(
                        "Nobody stopped it, and {what}, so try {number} was planned for {pause} later."
                    );
                    notes.say("C2", text);
                    is_planned = true;
                }
                Fact::CarryOnSent { .. } if is_planned => {
                    notes.say("C3", "After the pause, the agent was sent a message to carry on.");
                    is_planned = false;
                }
                Fact::CarryOnDeclined { turn: id, why } if id == turn.id => {
                    notes.say("C4", format!("It was not carried on, because {}.", obstacle(*why)));
                    is_planned = false;
                }
                _ => continue,
            }
            notes.cited.push(place);
        }
        if is_planned {
            notes.say(
                "C3",
                "That try is still to come. It needs a running host, and a stop cancels it.",
            );
        } else if notes.statements.is_empty() {
            notes.say("C1", "The session was not set to carry on by itself.");
        }
        Some(notes)
    }
}

fn in_words(setback: Setback) -> &'static str {
    match setback {
        Setback::Crash => "its agent or its host died",
        Setback::Quit => "its host quit",
        Setback::ApiFailure => "the API failed in a way that passes",
        Setback::Limit => "it met a usage limit",
    }
}
