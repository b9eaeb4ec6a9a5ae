//! Why a session's messages stand still.

use super::{Explainer, Notes};
use crate::event::Fact;
use crate::*;

impl Explainer<'_> {
    pub(super) fn queue(&self) -> Notes {
        let (mut notes, session) = (Notes::default(), self.session);
        for hold in session.holds() {
            let (rule, text) = meaning(hold);
            notes.say(rule, text);
            let set = self.setting_of(hold);
            notes.cited.extend(set);
            notes.cited.extend(set.into_iter().flat_map(|set| {
                self.together_with(set, |fact| match fact {
                    Fact::StopRecorded { .. } | Fact::TurnDecided { .. } => true,
                    Fact::SendEnded { state, .. } => *state != SendState::Delivered,
                    _ => false,
                })
            }));
        }

        let waiting =
            session.sends.len() - session.open_sends().filter(|it| it.is_with_agent()).count();
        if waiting == session.due_sends().count() {
            return notes;
        }
        if session.quit {
            notes.say(
                "S8",
                "The host has quit. Nothing is delivered until a relaunch or a new message.",
            );
            return notes;
        }
        let obstacle = if session.present_agent().is_some() && session.serving_agent().is_none() {
            "Nothing is delivered until the agent, which is lost or being ended, is heard from or gone."
        } else if session.paused_try().is_some() {
            "Queued messages wait until the work that was cut short has been carried on."
        } else if session.has_claimed_work() {
            "Nothing is delivered until the work that was stopped has ended."
        } else if notes.statements.is_empty() || session.has_work() {
            "Queued messages go one at a time, each once the session is at rest."
        } else {
            return notes;
        };
        notes.say("Q1", obstacle);
        notes
    }

    /// The place of the event that set a hold which is in force.
    pub(super) fn setting_of(&self, hold: Hold) -> Option<usize> {
        self.last_before(self.history.len(), |fact| match (hold, fact) {
            (Hold::Closed, Fact::Closed) | (Hold::Paused, Fact::PauseSet { .. }) => true,
            (Hold::Asking, Fact::WaitBegan { wait }) => {
                wait.kind.is_prompt() && self.session.waits.iter().any(|open| open.id == wait.id)
            }
            (_, fact) => matches!(fact, Fact::HoldSet { hold: set, .. } if *set == hold),
        })
    }
}

fn meaning(hold: Hold) -> (&'static str, &'static str) {
    match hold {
        Hold::Closed => ("S7", "A person closed the session. It takes messages once it is opened."),
        Hold::Stopped => (
            "Q3",
            "After a person's Stop, queued messages wait until someone resumes the session or the \
             agent takes a person's new message. Someone else's stop also ends the wait.",
        ),
        Hold::Paused => ("Q4", "One of its groups is paused. Queued messages wait for `unpause`."),
        Hold::Limit => (
            "Q4",
            "A turn met a usage limit. Queued messages wait until that is over, someone resumes the \
             session, or the agent takes a new message.",
        ),
        Hold::Failed => (
            "Q4",
            "A turn or a message failed. Queued messages wait until someone resumes the session, or \
             the agent takes a new message.",
        ),
        Hold::Asking => {
            ("Q4", "The agent waits for an answer or an approval. Queued messages wait too.")
        }
    }
}
