//! Nothing reads as a person's doing without their recorded stop of that very work (S2, S3, T2).

use std::collections::BTreeSet;
use std::iter::successors;

use lastword_core::{Answer, By, Cause, Command, SendId, StopReason, TurnId};

use super::step::{Step, is_with_agent, open_turn, send, turn};

/// The work that a person has stopped.
#[derive(Default)]
pub(super) struct Blame {
    turns: BTreeSet<TurnId>,
    sends: BTreeSet<SendId>,
    ever: bool,
}

impl Blame {
    pub fn check(&mut self, step: &Step) {
        let Step { before, after, .. } = step;
        let latest = before.stops.last().map(|it| it.number);
        let mut new_stops = after.stops.iter().filter(|it| Some(it.number) > latest);
        if new_stops.any(|it| matches!(it.reason, StopReason::UserStop | StopReason::UserClose)) {
            let asked = is_a_persons_stop(step) && step.answer == Answer::Recorded;
            step.require(asked, "only a person's stop is recorded as one");
            self.ever = true;
            self.turns.extend(open_turn(before).map(|it| it.turn.clone()));
            if !matches!(step.own_command(), Some(Command::Stop(it)) if it.turn.is_some()) {
                self.sends.extend(before.sends.iter().map(|it| it.send.clone()));
            }
        }
        if step.sends_entering_turn().any(|it| self.sends.contains(&it.send)) {
            self.turns.extend(open_turn(after).map(|it| it.turn.clone()));
        }
        self.turns.retain(|id| turn(after, id).is_some());
        self.sends.retain(|id| send(after, id).is_some_and(is_with_agent));

        for it in after.turns.iter().filter(|it| reads_as_persons(it.by, it.cause)) {
            step.require(self.turns.contains(&it.turn), "a person ends only a turn they stopped");
        }
        let is_blamed = step.news().iter().any(|it| reads_as_persons(it.by, it.cause));
        step.require(self.ever || !is_blamed, "a digest names a person only after their stop");
    }
}

fn reads_as_persons(by: Option<By>, cause: Option<Cause>) -> bool {
    by == Some(By::Person) || matches!(cause, Some(Cause::UserStop | Cause::UserClose))
}

fn is_a_persons_stop(step: &Step) -> bool {
    let mut lineage =
        successors(Some(step.before), |it| Some(&**step.all.0.get(it.parent.as_ref()?)?));
    match step.command {
        Command::Stop(stop) if stop.by != By::Person => false,
        Command::Stop(stop) if stop.all => lineage.any(|it| it.session == stop.session),
        Command::Stop(_) | Command::Close(_) => step.own_command().is_some(),
        _ => false,
    }
}
