//! What really happened, as the simulated world saw it. No rule has a say in this.

mod history;
mod messages;
mod observing;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use lastword_core::{AgentNumber, Key, SessionId, Timestamp, TurnId};

use super::books::parent_of;
use super::tally::{Situation, Tally};
use super::wire::Verdict;
pub use history::{History, MessageKind, Stop, Stopper, Task};

/// A span, or a moment of the run. Each step has a moment of its own.
pub type Millis = u64;

pub const MINUTE: Millis = 60_000;
/// What the host's clock reads when a run begins.
const EPOCH: Millis = 1_800_000_000_000;

#[derive(Default)]
pub struct Truth {
    pub now: Millis,
    clock_offset: i64,
    clock_stepped_at: Option<Millis>,
    pub relaunched_at: Vec<Millis>,
    pub has_quit: bool,
    /// When the disk was full, or the network down.
    pub outages: Vec<Range<Millis>>,
    pub sessions: BTreeMap<SessionId, History>,
    pub turns: Vec<RealTurn>,
    /// ACP's turns are stored just before their prompts are written, and so before they begin.
    booked_early: BTreeMap<(SessionId, AgentNumber), (TurnId, Millis)>,
    /// The prompts that a person has allowed.
    pub allowed: BTreeSet<u64>,
    /// Those of the commands that were acknowledged, each with its session and method.
    keys: BTreeSet<((Option<SessionId>, &'static str), Key)>,
    numbers_used: u64,
    pub tally: Tally,
}

/// A turn as its agent lived it.
#[derive(Debug)]
pub struct RealTurn {
    pub session: SessionId,
    pub agent: AgentNumber,
    pub agent_spawned_at: Millis,
    pub started_at: Millis,
    /// When its first message was handed over, unless the agent opened it itself.
    pub asked_at: Option<Millis>,
    pub is_wrap_up: bool,
    pub ending: Option<Ending>,
    pub ended_at: Millis,
    /// A host read the proof of its end, and lived to store that.
    pub end_is_known: bool,
    /// An ACP cancel reached its agent before its end was stored.
    pub got_acp_cancel: bool,
    /// Its id, and when its start was stored.
    pub booked: Option<(TurnId, Millis)>,
}

/// What really ended a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Said(Verdict),
    /// The agent said `cancelled`, only because it had been signalled.
    AnsweredSignal,
    /// A host ended the process.
    Killed,
    /// The process ended unasked.
    Died,
}

impl Truth {
    /// What the host's clock reads.
    pub fn clock(&self) -> Timestamp {
        (EPOCH + self.now).saturating_add_signed(self.clock_offset).into()
    }

    pub fn step_clock(&mut self, by: i64) {
        self.clock_offset += by;
        self.clock_stepped_at = Some(self.now);
        self.allow_for_long_waits();
        self.tally.reach(match by < 0 {
            true => Situation::ClockSteppedBack,
            false => Situation::ClockSteppedForward,
        });
    }

    pub fn clock_stepped_since(&self, moment: Millis) -> bool {
        self.clock_stepped_at.is_some_and(|step| step > moment)
    }

    /// The whole length of the outages that ended after this moment.
    pub fn outage_since(&self, moment: Millis) -> Millis {
        let outages = self.outages.iter().filter(|outage| outage.end > moment);
        outages.map(|outage| outage.end - outage.start).sum()
    }

    /// A number that the run has not used, to tell texts and requests apart.
    pub fn new_number(&mut self) -> u64 {
        self.numbers_used += 1;
        self.numbers_used
    }

    pub fn of(&mut self, session: &str) -> &mut History {
        self.sessions.get_mut(session).unwrap()
    }

    /// The names of the orchestrator's own workers, unless it has dismissed them.
    pub fn workers_of(&self, orchestrator: &str) -> Vec<String> {
        let own = self
            .sessions
            .iter()
            .filter(|(id, history)| parent_of(id) == Some(orchestrator) && !history.is_dismissed);
        own.map(|(id, _)| id[orchestrator.len() + 1..].into()).collect()
    }

    /// Returns the turn's place in `turns`.
    pub fn start_turn(
        &mut self,
        session: &SessionId,
        agent: AgentNumber,
        agent_spawned_at: Millis,
        opening: &[usize],
    ) -> usize {
        let index = self.turns.len();
        let first = opening.first().map(|&message| &self.sessions[session].messages[message]);
        self.turns.push(RealTurn {
            session: session.clone(),
            agent,
            agent_spawned_at,
            started_at: self.now,
            asked_at: first.map(|message| message.handed_over_at),
            is_wrap_up: false,
            ending: None,
            ended_at: Millis::MAX,
            end_is_known: false,
            got_acp_cancel: false,
            booked: self.booked_early.remove(&(session.clone(), agent)),
        });
        if opening.is_empty() {
            self.tally.reach(Situation::SelfOpenedTurn);
        }
        for &message in opening {
            self.take_message(index, message);
        }
        index
    }

    pub fn end_turn(&mut self, turn: usize, ending: Ending) {
        let turn = &mut self.turns[turn];
        (turn.ending, turn.ended_at) = (Some(ending), self.now);
    }
}

impl RealTurn {
    /// From this moment on, a stop of the session was a stop of this turn.
    pub fn begun_at(&self) -> Millis {
        self.asked_at.unwrap_or(self.started_at)
    }

    /// Whether the stop was acknowledged while the host knew of this work, and before its end.
    pub fn was_surely_hit_by(&self, stop: &Stop) -> bool {
        let known_at = self.asked_at.or(self.booked.as_ref().map(|(_, at)| *at));
        stop.is_certain && known_at.is_some_and(|known| known < stop.at) && stop.at < self.ended_at
    }
}
