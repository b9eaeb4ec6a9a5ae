//! Which stops claimed a turn, and why each did or did not count.

use std::ops::Range;

use super::{Explainer, Notes, Subject};
use crate::event::Fact;
use crate::history::sentences::deed;
use crate::session::{Claim, Ending, Verdict};
use crate::*;

impl Explainer<'_> {
    /// `life` is the stretch of history in which the turn was the current one.
    pub(super) fn claims(
        &self,
        notes: &mut Notes,
        turn: &Subject,
        life: Range<usize>,
        labels: &Labels,
    ) {
        // A claim that was dropped can be inherited again, from a message that joins the turn.
        let mut latest: Vec<(usize, &Claim)> = Vec::new();
        for (place, fact) in self.facts(life.start).take(life.len()) {
            if let Fact::TurnClaimed { claim } = fact {
                latest.retain(|(_, earlier)| *earlier != claim);
                latest.push((place, claim));
            }
        }
        if latest.is_empty() {
            self.missed(notes, life.clone());
        }
        for (place, claim) in latest {
            self.origin(notes, turn, claim, labels);
            let is_dropped = (place..life.end).any(
                |it| matches!(self.fact(it), Fact::TurnDisowned { kept } if *kept != Some(*claim)),
            );
            let (rule, why) = match turn.verdict.filter(|it| it.ending != Ending::Lost) {
                Some(verdict) if verdict.claimed_by == Some(claim.stop) => continue,
                _ if is_dropped => ("S6", "the agent said that it was not running this turn"),
                Some(verdict) => self.overruled(turn, verdict, claim),
                None => {
                    notes.say("T3", "A stop never proves that a turn has ended.");
                    continue;
                }
            };
            notes.say(rule, format!("Stop {} does not count: {why}.", claim.stop));
        }
    }

    fn origin(&self, notes: &mut Notes, turn: &Subject, claim: &Claim, labels: &Labels) {
        let on_send =
            |it: &Fact| matches!(it, Fact::SendClaimed { claim: own, .. } if own == claim);
        let when = match self.last_before(turn.start.unwrap_or_default(), on_send) {
            Some(place) => {
                notes.cited.extend(self.with_its_stop(place));
                "before it began, which applies to its message and so to the turn".into()
            }
            None => {
                let after = labels.duration(claim.at.since(turn.started_at));
                format!("{after} into it")
            }
        };
        notes.say("S2", format!("{} {when} (stop {}).", deed(claim.reason), claim.stop));
    }

    /// A stop since the turn before that claimed a message, and not this turn.
    fn missed(&self, notes: &mut Notes, life: Range<usize>) {
        let since = self.last_before(life.start, |it| {
            matches!(it, Fact::TurnStarted { .. } | Fact::TurnDecided { .. })
        });
        let claimed = self.last_before(life.end, |it| matches!(it, Fact::SendClaimed { .. }));
        if let Some(place) = claimed.filter(|_| claimed > since)
            && let Fact::SendClaimed { send, claim } = self.fact(place)
        {
            let (deed, stop) = (deed(claim.reason), claim.stop);
            let what =
                format!("applies only to message {send:?}, which did not open or join this turn");
            notes.say("S2", format!("{deed} (stop {stop}), but that {what}."));
            notes.cited.extend(self.with_its_stop(place));
        }
    }

    /// Why a claim that was never dropped is not the one in the verdict.
    fn overruled(
        &self,
        turn: &Subject,
        verdict: &Verdict,
        claim: &Claim,
    ) -> (&'static str, &'static str) {
        let exited_first = self.death(turn).is_some_and(|it| {
            matches!(self.fact(it), Fact::AgentGone { exited_at: Some(exit), .. } if *exit < claim.at)
        });
        let outranks =
            |holder: &Claim| Some(holder.stop) == verdict.claimed_by && holder.rank >= claim.rank;
        if exited_first {
            ("T4", "the agent had exited before it")
        } else if self
            .facts(0)
            .any(|(_, it)| matches!(it, Fact::TurnClaimed { claim } if outranks(claim)))
        {
            ("S4", "another stop applies to the turn")
        } else {
            ("T4", "it was made while the agent was lost, and the agent was not heard from again")
        }
    }

    /// This place, and that of the stop which caused it.
    pub(super) fn with_its_stop(&self, place: usize) -> impl Iterator<Item = usize> {
        self.last_before(place, |it| matches!(it, Fact::StopRecorded { .. }))
            .into_iter()
            .chain([place])
    }
}
