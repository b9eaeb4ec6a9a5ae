//! All that an oracle may see.

use std::collections::BTreeMap;
use std::rc::Rc;

use lastword_core::view::{EntryView, SendView, StopView, TurnView};
use lastword_core::*;

pub(super) type Views = BTreeMap<SessionId, Rc<View>>;

/// A command that was taken, and one session around it. The command may be another session's.
///
/// No id can leave its window and come back within one command, so here an id names one thing.
pub(super) struct Step<'a> {
    pub command: &'a Command,
    pub answer: Answer,
    pub before: &'a View,
    /// The same as `before` if the command forgot the session.
    pub after: &'a View,
    /// Every session, before and after.
    pub all: (&'a Views, &'a Views),
}

impl Step<'_> {
    /// The command, if it names this session.
    pub fn own_command(&self) -> Option<&Command> {
        Some(self.command).filter(|it| it.session() == Some(&self.before.session))
    }

    /// The open sends that the agent now says have opened or joined its turn.
    pub fn sends_entering_turn(&self) -> impl Iterator<Item = &SendView> {
        let named = match self.own_command() {
            Some(Command::TurnStart(it)) => &it.sends[..],
            Some(Command::SendAnswer(it)) if it.answer == Receipt::Joined => {
                std::slice::from_ref(&it.send)
            }
            _ => &[],
        };
        self.before.sends.iter().filter(|it| named.contains(&it.send) && !is_over(it))
    }

    /// The stops that the command has recorded.
    pub fn new_stops(&self) -> impl Iterator<Item = &StopView> {
        let latest = self.before.stops.last().map(|stop| stop.number);
        self.after.stops.iter().filter(move |stop| Some(stop.number) > latest)
    }

    /// The turns that now have another outcome than before, and do not run.
    pub fn ended_turns(&self) -> impl Iterator<Item = &TurnView> {
        let was = |it: &TurnView| turn(self.before, &it.turn).map(|it| it.outcome);
        let ended = self.after.turns.iter().filter(|it| it.outcome != Outcome::Running);
        ended.filter(move |it| was(it) != Some(it.outcome))
    }

    /// The new entries about this session in its orchestrator's digest.
    pub fn news(&self) -> Vec<&EntryView> {
        let Some(parent) = &self.before.parent else { return Vec::new() };
        let latest = self.all.0[parent].digest.last().map(|entry| entry.cursor);
        let entries = self.all.1[parent].digest.iter();
        entries.filter(|it| Some(it.cursor) > latest && it.worker == self.before.session).collect()
    }

    /// Fails the run, and shows the step, unless the promise is kept.
    #[track_caller]
    pub fn require(&self, is_kept: bool, promise: &str) {
        let Self { command, answer, before, after, .. } = self;
        assert!(is_kept, "broken: {promise}\n{command:?} -> {answer}\n{before:?}\n{after:?}");
    }
}

pub(super) fn turn<'v>(view: &'v View, id: &TurnId) -> Option<&'v TurnView> {
    view.turns.iter().find(|it| it.turn == *id)
}

pub(super) fn send<'v>(view: &'v View, id: &SendId) -> Option<&'v SendView> {
    view.sends.iter().find(|it| it.send == *id)
}

/// The latest turn, unless it is settled.
pub(super) fn open_turn(view: &View) -> Option<&TurnView> {
    view.turns.last().filter(|it| !is_settled(it))
}

pub(super) fn is_settled(turn: &TurnView) -> bool {
    !matches!(turn.outcome, Outcome::Running | Outcome::Unconfirmed)
}

pub(super) fn is_with_agent(send: &SendView) -> bool {
    matches!(send.state, SendState::HandedOver | SendState::Accepted)
}

pub(super) fn is_over(send: &SendView) -> bool {
    !is_with_agent(send) && !matches!(send.state, SendState::Queued | SendState::Pending)
}

pub(super) fn live_agent(view: &View) -> Option<AgentNumber> {
    view.agent.as_ref().filter(|agent| agent.state == AgentState::Live).map(|agent| agent.number)
}

pub(super) fn is_ending_agent(view: &View) -> bool {
    view.effects.iter().any(|effect| matches!(effect.action, Action::EndAgent { .. }))
}

/// The waits for what runs in the agent's process.
pub(super) fn background_work(view: &View) -> impl Iterator<Item = &WaitId> {
    let is_prompt = |kind| matches!(kind, WaitKind::Question | WaitKind::Approval);
    let waits = view.waits.iter().filter(move |wait| wait.ends_with_agent && !is_prompt(wait.kind));
    waits.map(|wait| &wait.wait)
}
