//! From a store's events to what is drawn of each session. It shows what was stored, and judges nothing.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use lastword::history::HistoryEntry;
use lastword::limits::MAX_DEPTH;
use lastword::{Cause, Labels, Outcome, ReportState, SCRIPT_SUFFIX, SessionId, Timestamp, TurnId};
use serde::Deserialize;
use serde_json::{Value, json};

pub type Parents = HashMap<SessionId, Option<SessionId>>;

pub struct Lane {
    pub session: SessionId,
    /// How many orchestrators are above it.
    pub depth: usize,
    pub turns: Vec<Turn>,
    pub marks: Vec<Mark>,
    /// The host has ordered its agent's end, so that end is no crash.
    is_ending: bool,
    is_in_turn: bool,
}

pub struct Turn {
    pub id: TurnId,
    pub started_at: Timestamp,
    /// None while it is running or unconfirmed.
    pub ended_at: Option<Timestamp>,
    pub outcome: Outcome,
    pub is_wrap_up: bool,
    is_cut_short: bool,
    pub events: Vec<(Timestamp, String)>,
}

pub struct Mark {
    pub kind: MarkKind,
    pub at: Timestamp,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MarkKind {
    Stop,
    Crash,
    Lost,
    WrapUp,
    Report(ReportState),
    News,
}

/// The stored events that show as more than a line of text.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    TurnStarted { turn: TurnId },
    TurnDecided { turn: TurnId, verdict: Verdict },
    TurnConfirmed,
    StopRecorded {},
    AgentStarted {},
    AgentEndOrdered {},
    Forgotten {},
    AgentLost,
    AgentOrphaned,
    WrapUpIssued {},
    WrapUpEnded { in_turn: bool },
    Reported { state: ReportState },
    DigestNoted {},
}

#[derive(Deserialize)]
struct Verdict {
    outcome: Outcome,
    ended_at: Timestamp,
    cause: Option<Cause>,
    ending: Value,
}

type Moment = (SessionId, Timestamp, String, Option<Shape>);

/// The latest events, without their long texts.
pub struct Moments {
    kept: VecDeque<Moment>,
    /// The start of each turn that was running when the kept ones begin.
    earlier_starts: HashMap<SessionId, Moment>,
    limit: usize,
    since: Option<Timestamp>,
    pub is_whole: bool,
}

impl Moments {
    pub fn keeping(limit: usize, since: Option<Timestamp>) -> Self {
        let (kept, earlier_starts) = Default::default();
        Self { kept, earlier_starts, limit, since, is_whole: since.is_none() }
    }

    pub fn add(&mut self, HistoryEntry { session, at, text, event, .. }: HistoryEntry) {
        let Some(session) = session else { return };
        let shape = serde_json::from_value(json!(event)).ok();
        // Its events stay in the log until that is compacted, but are not to be shown.
        if matches!(shape, Some(Shape::Forgotten {})) {
            self.earlier_starts.remove(&session);
            return self.kept.retain(|it| it.0 != session);
        }
        if Some(at) < self.since {
            return self.pass_over((session, at, text, shape));
        }
        self.kept.push_back((session, at, text, shape));
        if self.kept.len() > self.limit {
            self.is_whole = false;
            self.kept.pop_front().into_iter().for_each(|oldest| self.pass_over(oldest));
        }
    }

    fn pass_over(&mut self, moment: Moment) {
        match &moment.3 {
            Some(Shape::TurnStarted { .. }) => self.earlier_starts.insert(moment.0.clone(), moment),
            Some(Shape::TurnDecided { .. }) => self.earlier_starts.remove(&moment.0),
            _ => None,
        };
    }

    /// Each worker's lane comes under its orchestrator's. One with nothing to draw is left out.
    pub fn into_lanes(self, parents: &Parents) -> Vec<Lane> {
        let mut lanes = BTreeMap::new();
        let moments = self.earlier_starts.into_values().chain(self.kept);
        for (session, at, text, shape) in moments.filter(|it| parents.contains_key(&it.0)) {
            let lineage = lineage(parents, &session);
            let (turns, marks) = Default::default();
            let new = Lane { session, depth: 0, turns, marks, is_ending: false, is_in_turn: false };
            lanes.entry(lineage).or_insert(new).add(at, text, shape);
        }
        // A script's only marks repeat those of its worker.
        let is_script =
            |lane: &Lane| lane.turns.is_empty() && lane.session.ends_with(SCRIPT_SUFFIX);
        lanes.retain(|_, lane| !is_script(lane) && lane.turns.len() + lane.marks.len() > 0);
        let drawn =
            HashSet::<SessionId>::from_iter(lanes.values().map(|lane| lane.session.clone()));
        let indented = |(lineage, lane): (Vec<_>, Lane)| Lane {
            depth: lineage.iter().filter(|it| drawn.contains(*it)).count() - 1,
            ..lane
        };
        lanes.into_iter().map(indented).collect()
    }
}

/// Its orchestrators from the top down, and then itself.
pub fn lineage(parents: &Parents, session: &SessionId) -> Vec<SessionId> {
    let upward = std::iter::successors(Some(session.clone()), |it| parents.get(it)?.clone());
    let mut all = Vec::from_iter(upward.take(MAX_DEPTH + 1));
    all.reverse();
    all
}

impl Lane {
    fn add(&mut self, at: Timestamp, text: String, shape: Option<Shape>) {
        if let Some(Shape::TurnStarted { turn }) = &shape {
            let (id, outcome, events) = (turn.clone(), Outcome::Running, Vec::new());
            self.turns.push(Turn {
                id,
                started_at: at,
                ended_at: None,
                outcome,
                is_wrap_up: false,
                is_cut_short: false,
                events,
            });
            self.is_in_turn = true;
        }
        let latest = self.turns.len().checked_sub(1).filter(|_| self.is_in_turn);
        let place = match &shape {
            Some(Shape::TurnDecided { turn, .. }) => {
                self.turns.iter().rposition(|it| it.id == *turn)
            }
            _ => latest,
        };
        if let Some(turn) = place.map(|place| &mut self.turns[place]) {
            turn.add(at, &text, shape.as_ref());
            self.is_in_turn &= place != latest || turn.ended_at.is_none();
        }
        let kind = match shape {
            Some(Shape::StopRecorded {}) => MarkKind::Stop,
            Some(Shape::TurnDecided { verdict, .. }) if self.shows_crash(&verdict) => {
                MarkKind::Crash
            }
            Some(Shape::AgentLost | Shape::AgentOrphaned) => MarkKind::Lost,
            Some(Shape::WrapUpIssued {}) => MarkKind::WrapUp,
            Some(Shape::Reported { state }) => MarkKind::Report(state),
            Some(Shape::DigestNoted {}) => MarkKind::News,
            Some(Shape::AgentEndOrdered {}) => return self.is_ending = true,
            Some(Shape::AgentStarted {}) => {
                return (self.is_ending, self.is_in_turn) = (false, false);
            }
            _ => return,
        };
        self.marks.push(Mark { kind, at, text });
    }

    /// A stop's claim takes the crash's place as the cause, but the agent died unasked all the same.
    fn shows_crash(&self, Verdict { cause, ending, .. }: &Verdict) -> bool {
        let only_interrupts = matches!(cause, Some(Cause::UserStop | Cause::OrchestratorStop));
        *cause == Some(Cause::Crash)
            || only_interrupts && ending.get("gone").is_some() && !self.is_ending
    }
}

impl Turn {
    fn add(&mut self, at: Timestamp, text: &str, shape: Option<&Shape>) {
        self.events.push((at, text.into()));
        match shape {
            Some(Shape::TurnDecided {
                verdict: Verdict { outcome, ended_at, ending, .. }, ..
            }) => {
                (self.outcome, self.is_cut_short) = (*outcome, ending["said"] == "cut_short");
                self.ended_at = (*outcome != Outcome::Unconfirmed).then_some(*ended_at);
            }
            Some(Shape::TurnConfirmed) => self.outcome = Outcome::Running,
            Some(Shape::WrapUpEnded { in_turn }) => self.is_wrap_up |= in_turn,
            _ => {}
        }
    }

    pub fn label(&self) -> String {
        let mut labels = Labels::default();
        if self.is_cut_short {
            labels.completed = labels.cut_short.clone();
        }
        labels.turn(self.outcome, self.ended_at.unwrap_or_default().since(self.started_at))
    }
}
