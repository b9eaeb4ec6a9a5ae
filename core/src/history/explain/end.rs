//! Why a turn has its outcome.

use std::ops::Range;
use std::time::Duration;

use super::{Explainer, Notes, Subject};
use crate::event::Fact;
use crate::history::Topic;
use crate::history::sentences::{circumstance, deed, ending_with};
use crate::session::{Claim, Ending, Verdict};
use crate::*;

impl Explainer<'_> {
    pub(super) fn end(&self, turn: &Subject, labels: &Labels) -> Notes {
        let mut notes = Notes::default();
        let while_current = self.while_current(turn);
        for place in while_current.clone() {
            let event = &self.history[place].event;
            if matches!(event.topic(), Topic::Turn | Topic::Stop | Topic::Agent) {
                notes.cited.push(place);
            }
        }
        let decided = self.facts(while_current.start).rev().find_map(|(place, fact)| {
            matches!(fact, Fact::TurnDecided { turn: id, .. } if id == turn.id).then_some(place)
        });
        // A replaced agent's death can come long after its turn was the current one.
        let death = decided
            .and_then(|decided| {
                self.last_before(decided, |it| matches!(it, Fact::AgentGone { .. }))
            })
            .filter(|_| turn.verdict.is_some_and(|it| matches!(it.ending, Ending::Gone { .. })));
        notes.cited.extend(decided.into_iter().chain(death));

        match turn.verdict {
            Some(verdict) => outcome(&mut notes, verdict),
            None => notes.say("T8", "It is still running: the agent has not ended it."),
        }
        for (place, fact) in self.facts(while_current.start).take(while_current.len()) {
            if let Fact::TurnClaimed { claim } = fact {
                self.claim(&mut notes, turn, (place..while_current.end, claim), death, labels);
            }
        }
        turn.verdict.into_iter().for_each(|verdict| attribution(&mut notes, verdict));
        if let Some(death) = death {
            self.date(&mut notes, death);
        }
        let was_lost = |it: &usize| matches!(self.history[*it].fact(), Fact::TurnDecided { verdict, .. } if verdict.ending == Ending::Lost);
        if notes.cited.iter().any(was_lost)
            && turn.verdict.is_none_or(|it| it.ending != Ending::Lost)
        {
            notes.say("T3", "It was unconfirmed for a while, until evidence revised that.");
        }
        notes
    }

    /// What gives the session a label that is not its latest turn's.
    pub(super) fn since_latest_turn(&self, notes: &mut Notes, labels: &Labels) {
        if self.session.stopped_before_turn {
            let label = labels.turn(Outcome::Interrupted, Duration::ZERO);
            let what = "a stop ended its latest message before that opened a turn";
            notes.say("T8", format!("The session reads {label:?}, because {what}."));
            let all = self.history.len();
            let stop = self.last_before(all, |it| matches!(it, Fact::StoppedBeforeTurn));
            let recorded = stop.and_then(|end| {
                self.last_before(end, |it| matches!(it, Fact::StopRecorded { .. }))
            });
            notes.cited.extend(stop.into_iter().chain(recorded));
        } else if notes.statements.is_empty() {
            notes.say("T8", "The session has had no turn, so it has no label.");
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

    /// Says who made a claim, and what came of it. `since` begins at the claim.
    fn claim(
        &self,
        notes: &mut Notes,
        turn: &Subject,
        (since, claim): (Range<usize>, &Claim),
        death: Option<usize>,
        labels: &Labels,
    ) {
        let (deed, number) = (deed(claim.reason), claim.stop);
        let on_send =
            |it: &Fact| matches!(it, Fact::SendClaimed { claim: own, .. } if own == claim);
        let inherited = self.last_before(turn.start.unwrap_or_default(), on_send);
        let made = match inherited {
            Some(place) => {
                notes.cited.push(place);
                notes
                    .cited
                    .extend(self.last_before(place, |it| matches!(it, Fact::StopRecorded { .. })));
                format!("{deed} before it began, and it inherited that claim from its message")
            }
            None => {
                let after = labels.duration(claim.at.since(turn.started_at));
                format!("{deed} {after} into it, and that stop claimed it")
            }
        };
        notes.say("S2", format!("{made} (stop {number})."));

        let is_dropped = |it: usize| matches!(self.history[it].fact(), Fact::TurnDisowned { kept } if *kept != Some(*claim));
        let exited_at = death.map(|place| match self.history[place].fact() {
            Fact::AgentGone { exited_at, .. } => *exited_at,
            _ => None,
        });
        let Some(verdict) = turn.verdict.filter(|it| it.ending != Ending::Lost) else {
            return match since.clone().any(is_dropped) {
                true => notes.say("S6", disowned(claim)),
                false => notes.say("T3", "A stop never proves that a turn has ended."),
            };
        };
        match exited_at {
            _ if verdict.claimed_by == Some(number) => {}
            _ if since.clone().any(is_dropped) => notes.say("S6", disowned(claim)),
            Some(Some(exit)) if exit < claim.at => notes.say(
                "T4",
                format!("Stop {number} does not count: the agent had exited before it."),
            ),
            _ if self.was_outranked(verdict, claim) => notes
                .say("S4", format!("Stop {number} does not count: another stop holds the turn.")),
            _ => notes.say(
                "T4",
                format!(
                    "Stop {number} does not count: it was made while the agent was lost, and the \
                     agent was not heard from again."
                ),
            ),
        }
    }

    fn was_outranked(&self, verdict: &Verdict, claim: &Claim) -> bool {
        self.facts(0).any(|(_, fact)| {
            matches!(fact, Fact::TurnClaimed { claim: holder }
                if Some(holder.stop) == verdict.claimed_by && holder.rank >= claim.rank)
        })
    }

    fn date(&self, notes: &mut Notes, death: usize) {
        if let Fact::AgentGone { found: Found::Absent, exited_at: None, .. } =
            self.history[death].fact()
        {
            notes
                .say("T5", "Nobody saw the agent exit, so the turn ends at its last sign of life.");
        }
    }
}

fn disowned(claim: &Claim) -> String {
    format!("Stop {} does not count: the agent said that it was not running this turn.", claim.stop)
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
        (Some(By::Host), Some(stop)) if *outcome == Outcome::Failed => (
            "T2",
            format!("Stop {stop} held it, but was the host's: nobody asked for the work to end."),
        ),
        (Some(_), Some(stop)) => {
            ("T2", format!("Stop {stop} held it when it ended, so the end is that stop's doing."))
        }
        (None, Some(stop)) => {
            ("T1", format!("Stop {stop} held it, but the agent's own verdict always stands."))
        }
        (_, None) => ("T2", "No stop held it when it ended, so the end is nobody's doing.".into()),
    };
    notes.say(rule, text);
}
