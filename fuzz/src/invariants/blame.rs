//! Nothing reads as a person's doing without their recorded stop of that very work (S2, S3, T2).

use std::collections::BTreeSet;
use std::iter::successors;

use lastword_core::{Answer, By, Cause, Command, Hold, SendId, TurnId, View};

use super::step::{Step, is_ending_agent, is_with_agent, open_turn, send, turn};
use super::tasks::open_task;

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
        if step.new_stops().any(|stop| stop.reason.by() == By::Person) {
            let asked = is_a_persons_stop(step) && step.answer == Answer::Recorded;
            step.require(asked, "only a person's stop is recorded as one");
            self.ever = true;
            self.turns.extend(open_turn(before).map(|it| it.turn.clone()));
            if !matches!(step.own_command(), Some(Command::Stop(it)) if it.turn.is_some()) {
                self.sends.extend(before.sends.iter().map(|it| it.send.clone()));
            }
        }
        // S10: the agent opened this turn itself, while it was being ended after a person's Stop.
        let is_late_turn = matches!(step.own_command(), Some(Command::TurnStart(start)) if start.sends.is_empty())
            && matches!(before.hold, Some(Hold::Stopped | Hold::Closed))
            && is_ending_agent(after);
        if is_late_turn || step.sends_entering_turn().any(|send| self.sends.contains(&send.send)) {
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
    // K3: a person's stop of a team's leader reaches the whole team.
    let is_stopped_leader = |view: &View| {
        step.command.session() == Some(&view.session)
            && open_task(view).is_some_and(|task| task.team)
    };
    match step.command {
        Command::Stop(stop) if stop.by != By::Person => false,
        Command::Stop(stop) if stop.all => lineage.any(|it| it.session == stop.session),
        Command::Stop(_) | Command::Close(_) => {
            step.own_command().is_some() || lineage.any(is_stopped_leader)
        }
        _ => false,
    }
}
