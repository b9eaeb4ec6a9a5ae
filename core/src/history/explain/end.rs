//! Why a turn has its outcome.

use std::ops::Range;
use std::time::Duration;

use super::{Explainer, Notes, Subject};
use crate::event::Fact;
use crate::history::Topic;
use crate::history::sentences::{circumstance, ending_with, task_end};
use crate::session::{Cut, Ending, Verdict};
use crate::*;

impl Explainer<'_> {
    pub(super) fn end(&self, notes: &mut Notes, turn: &Subject, labels: &Labels) {
        let (life, death) = (self.while_current(turn), self.death(turn));
        let bears_on_it = |it: &usize| {
            matches!(self.history[*it].event.topic(), Topic::Turn | Topic::Stop | Topic::Agent)
        };
        notes
            .cited
            .extend(life.clone().filter(bears_on_it).chain(self.decision(turn)).chain(death));

        match turn.verdict {
            Some(verdict) => outcome(notes, verdict),
            None => notes.say("T8", "Nothing says yet that it has ended."),
        }
        self.claims(notes, turn, life.clone(), labels);
        turn.verdict.into_iter().for_each(|verdict| attribution(notes, verdict));
        if let Some(Fact::AgentGone { found: Found::Absent, exited_at: None, .. }) =
            death.map(|it| self.fact(it))
        {
            notes
                .say("T5", "Nobody saw the agent exit, so the turn ends at its last sign of life.");
        }
        let is_lost = |verdict: &Verdict| verdict.ending == Ending::Lost;
        let mut facts = life.map(|it| self.fact(it));
        if facts.any(|it| matches!(it, Fact::TurnDecided { turn: id, verdict } if id == turn.id && is_lost(verdict)))
            && !turn.verdict.is_some_and(is_lost)
        {
            notes.say("T3", "It was unconfirmed for a while, until evidence revised that.");
        }
    }

    /// What gives the session a label that is not its latest turn's.
    pub(super) fn own_label(&self, notes: &mut Notes, has_turn: bool, labels: &Labels) {
        if self.session.stopped_before_turn {
            let label = labels.turn(Outcome::Interrupted, Duration::ZERO);
            let what = "a stop ended its latest message before that opened a turn";
            notes.say("T8", format!("The session itself reads {label:?}, because {what}."));
            let stop =
                self.last_before(self.history.len(), |it| matches!(it, Fact::StoppedBeforeTurn));
            notes.cited.extend(stop.into_iter().flat_map(|it| self.with_its_stop(it)));
        } else if !has_turn {
            notes.say("T8", "The session has had no turn, so it has no label.");
        }
    }

    /// What became of the session's latest task. Its turns alone may not show a timeout.
    pub(super) fn task(&self, notes: &mut Notes) {
        let Some(task) = &self.session.task else { return };
        let started = |fact: &Fact| matches!(fact, Fact::TaskStarted { .. });
        let start = self.last_before(self.history.len(), started).unwrap_or_default();
        let is_of_task = |place: &usize| self.history[*place].event.topic() == Topic::Task;
        notes.cited.extend((start..self.history.len()).filter(is_of_task));
        if task.was_cut_by(Cut::Timeout) {
            notes.say("K3", "The task's time ran out.");
        }
        match task.outcome {
            Some(outcome) => notes.say("K4", format!("{}.", task_end(outcome))),
            None => notes.say("K2", "The task has not ended yet."),
        }
    }

    /// From the turn's start until it is settled, or another agent takes over.
    fn while_current(&self, turn: &Subject) -> Range<usize> {
        let Some(start) = turn.start else { return 0..0 };
        let end = self.facts(start + 1).find_map(|(place, fact)| match fact {
            Fact::TurnDecided { turn: id, verdict } if id == turn.id => {
                (verdict.outcome != Outcome::Unconfirmed).then_some(place + 1)
            }
            Fact::AgentStarted { .. } => Some(place + 1),
            _ => None,
        });
        start..end.unwrap_or(self.history.len())
    }

    /// The place of its latest outcome. For a replaced agent's turn, that can come much later.
    fn decision(&self, turn: &Subject) -> Option<usize> {
        let is_own = |it: &Fact| matches!(it, Fact::TurnDecided { turn: id, .. } if id == turn.id);
        self.last_before(self.history.len(), is_own).filter(|&it| Some(it) > turn.start)
    }

    /// The place of the agent's death, if that ended the turn.
    pub(super) fn death(&self, turn: &Subject) -> Option<usize> {
        turn.verdict.filter(|it| matches!(it.ending, Ending::Gone { .. }))?;
        // T9 ends a turn in the same way before the agent is gone.
        let decision = self.decision(turn)?;
        let deaths = self.together_with(decision, |fact| matches!(fact, Fact::AgentGone { .. }));
        deaths.into_iter().rfind(|&death| death < decision)
    }
}

fn outcome(notes: &mut Notes, verdict: &Verdict) {
    let Verdict { outcome, ending, detail, .. } = verdict;
    let rule = match ending {
        Ending::Lost => "T3",
        Ending::Superseded => "T7",
        Ending::Said(_) | Ending::Gone { .. } => "T1",
    };
    let (how, end) = (circumstance(*ending), ending_with(detail.as_deref()));
    notes.say(rule, format!("It is recorded as {outcome}: {how}{end}"));
}

fn attribution(notes: &mut Notes, verdict: &Verdict) {
    let Verdict { outcome, by, ending, claimed_by, .. } = verdict;
    let (rule, text) = match (by, claimed_by) {
        _ if *ending == Ending::Lost => {
            ("T3", "There is no proof either way. Evidence about the agent will settle it.".into())
        }
        (Some(By::Host), Some(stop)) if *outcome == Outcome::Failed => {
            let who = "no person or orchestrator asked for the work to end";
            ("T2", format!("Stop {stop} was in force, but was the host's: {who}."))
        }
        (Some(_), Some(stop)) => (
            "T2",
            format!("Stop {stop} was in force when it ended, so the end is that stop's doing."),
        ),
        (None, Some(stop)) => {
            ("T1", format!("Stop {stop} was in force, but the agent's own account comes first."))
        }
        (_, None) if *outcome == Outcome::Completed => return,
        (_, None) if *ending == Ending::Gone { host_quit: true } => {
            ("S8", "Quitting is no stop, so nobody interrupted it.".into())
        }
        (_, None) => {
            ("T2", "No stop was in force when it ended, so the end is put down to nobody.".into())
        }
    };
    notes.say(rule, text);
}
