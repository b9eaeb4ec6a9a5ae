//! Why a session reads as it does, from what was stored.

mod carry_on;
mod claims;
mod end;
mod queue;
mod reach;
mod wrap_up;

use std::collections::VecDeque;

use serde::Serialize;

use super::{HistoryEntry, Topic};
use crate::event::Fact;
use crate::reply::refuse;
use crate::session::Verdict;
use crate::*;

/// Why a turn reads as it does, why it did or did not earn a wrap-up, and why the queue stands still.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Explanation {
    /// The session.
    pub session: SessionId,
    /// The turn that was asked about, or else the latest. None before the first.
    pub turn: Option<TurnId>,
    /// How the turn reads.
    pub label: Option<String>,
    /// What became of it.
    pub outcome: Option<Outcome>,
    /// Whose stop decided its end.
    pub by: Option<By>,
    /// Why it ended.
    pub cause: Option<Cause>,
    /// Why it has that outcome.
    pub end: Finding,
    /// Why a wrap-up did or did not follow it. None unless it is a worker's turn.
    pub wrap_up: Option<Finding>,
    /// Why the session did or did not carry on after it. None unless it failed or met a limit.
    pub carry_on: Option<Finding>,
    /// What keeps the session's messages back now. None if nothing does.
    pub queue: Option<Finding>,
    /// False if some of the session's history has been dropped, so that events may be missing.
    pub whole_history: bool,
}

/// The answer to one question.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    /// The reasons, in reading order.
    pub statements: Vec<Statement>,
    /// The events that they rest on, oldest first.
    pub events: Vec<HistoryEntry>,
}

/// One reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Statement {
    /// The rule that applied, such as `T1`.
    pub rule: String,
    /// In plain words, which may change.
    pub text: String,
}

/// Gathers a session's history, and explains it. A `Host` and a `Reader` do this for you.
///
/// ```
/// use lastword_core::command::{AgentStarted, Open, TurnEnd, TurnStart};
/// use lastword_core::history::Explainer;
/// use lastword_core::{End, Request, Settings, State, decide};
///
/// let (mut state, settings) = (State::default(), Settings::default());
/// let story: [Request; 4] = [
///     Open::new("chat").into(),
///     AgentStarted::new("chat", 1).into(),
///     TurnStart::new("chat", 1, "t1").into(),
///     TurnEnd::new("chat", 1, "t1", End::NoVerdict).into(),
/// ];
/// let decision = decide(&state, &settings, 0.into(), &story)?;
/// let stored = decision.events.clone();
/// decision.apply(&mut state);
///
/// let mut explainer = Explainer::new(state.session("chat").unwrap());
/// stored.into_iter().for_each(|event| explainer.take(1, event));
/// let why = explainer.explain(None, &settings.labels)?;
/// assert_eq!(why.label.as_deref(), Some("Failed after 0s"));
/// assert_eq!(why.end.statements[0].rule, "T1");
/// # Ok::<(), lastword_core::Refusal>(())
/// ```
#[derive(Debug)]
pub struct Explainer<'s> {
    session: &'s Session,
    history: VecDeque<Stored>,
    /// The length at which a history that grows backwards is next asked whether it is enough.
    next_look: usize,
}

#[derive(Debug)]
struct Stored {
    position: u64,
    event: Event,
}

impl Stored {
    fn fact(&self) -> &Fact {
        &self.event.change.0
    }
}

/// What was stored of one turn.
struct Subject<'h> {
    id: &'h TurnId,
    kind: TurnKind,
    started_at: Timestamp,
    verdict: Option<&'h Verdict>,
    /// Where its start is in the history, unless that was dropped.
    start: Option<usize>,
}

/// A finding whose events are still places in the history.
#[derive(Default)]
struct Notes {
    statements: Vec<Statement>,
    cited: Vec<usize>,
}

impl Notes {
    fn say(&mut self, rule: &str, text: impl Into<String>) {
        self.statements.push(Statement { rule: rule.into(), text: text.into() });
    }
}

impl<'s> Explainer<'s> {
    /// For a session as it is after the last of the events that will be taken.
    pub fn new(session: &'s Session) -> Self {
        Self { session, history: VecDeque::new(), next_look: 0 }
    }

    /// The sessions whose events matter: this one, and its orchestrator.
    pub fn sessions(&self) -> impl Iterator<Item = &'s SessionId> + use<'s> {
        [&self.session.id].into_iter().chain(&self.session.parent)
    }

    /// Takes the next stored event, of any session. Those of one decision share a position.
    pub fn take(&mut self, position: u64, event: Event) {
        if !self.matters(&event) {
            return;
        }
        // What came before was a forgotten session's, of the same name.
        if matches!(event.change.0, Fact::Opened { .. }) {
            self.history.clear();
        }
        self.history.push_back(Stored { position, event });
    }

    fn matters(&self, event: &Event) -> bool {
        match &event.change.0 {
            Fact::DigestNoted { entry } => entry.worker == self.session.id,
            Fact::Sent { .. } | Fact::Attached { .. } | Fact::Annotated { .. } => false,
            Fact::SendAnnotated { .. } => false,
            _ => {
                event.session.as_ref() == Some(&self.session.id) && event.topic() != Topic::Routine
            }
        }
    }

    fn is_whole(&self) -> bool {
        matches!(self.facts(0).next(), Some((_, Fact::Opened { .. })))
    }

    /// Explains this turn, or the latest.
    pub fn explain(&self, turn: Option<&str>, labels: &Labels) -> Result<Explanation, Refusal> {
        let session = self.session;
        let latest = session.latest_turn();
        let subject = turn.or(latest.map(|it| &*it.id)).map(|it| self.subject(it)).transpose()?;
        let verdict = subject.as_ref().and_then(|it| it.verdict);
        let outcome = verdict.map_or(Outcome::Running, |it| it.outcome);

        let mut end = Notes::default();
        if turn.is_none() {
            self.own_label(&mut end, subject.is_some(), labels);
        }
        if let Some(subject) = &subject {
            self.end(&mut end, subject, labels);
        }
        if turn.is_none() {
            self.task(&mut end);
        }
        let wrap_up = subject.as_ref().filter(|_| session.is_worker()).map(|it| self.wrap_up(it));
        let carry_on = subject.as_ref().and_then(|turn| self.carry_on(turn, labels));
        let queue = Some(self.queue()).filter(|it| !it.statements.is_empty());
        Ok(Explanation {
            session: session.id.clone(),
            turn: subject.as_ref().map(|it| it.id.clone()),
            label: subject.as_ref().map(|it| labels.verdict(verdict, it.started_at)),
            outcome: subject.as_ref().map(|_| outcome),
            by: verdict.and_then(|it| it.by),
            cause: verdict.and_then(|it| it.cause),
            end: self.finding(end),
            wrap_up: wrap_up.map(|it| self.finding(it)),
            carry_on: carry_on.map(|notes| self.finding(notes)),
            queue: queue.map(|it| self.finding(it)),
            whole_history: self.is_whole(),
        })
    }

    /// A turn in the session's window is known even if its history was dropped, and the reverse.
    fn subject(&self, name: &str) -> Result<Subject<'_>, Refusal> {
        let started = self.facts(0).rev().find_map(|(place, fact)| match fact {
            Fact::TurnStarted { turn, kind } if **turn == *name => Some((place, turn, *kind)),
            _ => None,
        });
        if let Some(turn) = self.session.find_turn(&name.into()) {
            let (id, kind, verdict) = (&turn.id, turn.kind, turn.verdict.as_ref());
            let start = started.map(|(place, ..)| place);
            return Ok(Subject { id, kind, started_at: turn.started_at, verdict, start });
        }
        let Some((start, id, kind)) = started else {
            let session = &self.session.id;
            refuse!(UnknownTurn, "session {session:?} has no turn {name:?}; its log names them");
        };
        let verdict = self.facts(start).rev().find_map(|(_, fact)| match fact {
            Fact::TurnDecided { turn, verdict } if turn == id => Some(verdict),
            _ => None,
        });
        let started_at = self.history[start].event.at;
        Ok(Subject { id, kind, started_at, verdict, start: Some(start) })
    }

    fn fact(&self, place: usize) -> &Fact {
        self.history[place].fact()
    }

    /// The facts from this place on, each with its place.
    fn facts(&self, from: usize) -> impl DoubleEndedIterator<Item = (usize, &Fact)> {
        self.history.iter().map(Stored::fact).enumerate().skip(from)
    }

    /// The place of the last fact of some sort that comes before this place.
    fn last_before(&self, end: usize, wanted: impl Fn(&Fact) -> bool) -> Option<usize> {
        self.history.range(..end).map(Stored::fact).rposition(wanted)
    }

    /// The places of the facts of some sort that were stored together with this one.
    fn together_with(&self, place: usize, wanted: impl Fn(&Fact) -> bool) -> Vec<usize> {
        let position = self.history[place].position;
        let first = self.history.partition_point(|it| it.position < position);
        let unit = self.facts(first).take_while(|(at, _)| self.history[*at].position == position);
        unit.filter(|(_, fact)| wanted(fact)).map(|(at, _)| at).collect()
    }

    fn finding(&self, Notes { statements, mut cited }: Notes) -> Finding {
        cited.sort_unstable();
        cited.dedup();
        let entry = |it: &Stored| HistoryEntry::new(it.position, it.event.clone());
        Finding { statements, events: cited.iter().map(|&it| entry(&self.history[it])).collect() }
    }
}
