//! The agent's verdict stands (T1), what is settled never changes (G3), and no duration is
//! negative (T5).

use lastword_core::limits::{SEND_WINDOW, TURN_WINDOW};
use lastword_core::{Command, End, Outcome};

use super::step::{Step, is_ending_agent, is_over, is_settled, send, turn};

pub(super) fn check(step: &Step) {
    let Step { before, after, .. } = step;
    if let Some(Command::TurnEnd(said)) = step.own_command() {
        let shown = turn(after, &said.turn).map(|it| (it.outcome, it.by));
        let stands = match said.end {
            End::Completed | End::MaxTurns | End::CutShort => {
                shown == Some((Outcome::Completed, None))
            }
            End::Failed => shown == Some((Outcome::Failed, None)),
            End::UsageLimit => shown == Some((Outcome::Limited, None)),
            // T9: it may only answer the host's clean-up.
            End::Cancelled => match shown {
                Some((Outcome::Running | Outcome::Unconfirmed, _)) => said.signalled,
                Some((Outcome::Failed, None)) => is_ending_agent(after),
                _ => matches!(shown, Some((Outcome::Interrupted, _))),
            },
            _ => matches!(shown, Some((Outcome::Interrupted, Some(_)) | (Outcome::Failed, _))),
        };
        step.require(stands, "the agent's verdict stands");
    }

    for old in before.turns.iter().filter(|it| is_settled(it)) {
        let is_kept =
            turn(after, &old.turn).map_or(after.turns.len() >= TURN_WINDOW, |it| it == old);
        step.require(is_kept, "a settled turn never changes");
    }
    for old in before.sends.iter().filter(|it| is_over(it)) {
        // A send names its turn only while that is in the window.
        let mut old = old.clone();
        old.turn.take_if(|id| turn(after, id).is_none());
        let is_kept =
            send(after, &old.send).map_or(after.sends.len() >= SEND_WINDOW, |it| *it == old);
        step.require(is_kept, "a send that is over never changes");
    }
    for it in &after.turns {
        step.require(it.ended_at.is_some() == is_settled(it), "only a settled turn has an end");
        step.require(it.ended_at.is_none_or(|end| end >= it.started_at), "no duration is negative");
    }
}
