//! What is remembered of one session: all that is open, and a window of what is over.

mod carry_on;
mod digest;
mod evolve;
mod parts;
mod sends;
mod task;
mod window;

use std::sync::Arc;

use rpds::RedBlackTreeSetSync;

use crate::event::UsedKey;
use crate::ids::{Ordinal, StopNumber};
use crate::*;
pub(crate) use carry_on::{CarryOn, NextTry, Obstacle};
pub(crate) use digest::Digest;
pub(crate) use parts::*;
pub(crate) use sends::Sends;
pub(crate) use task::{Cut, Task, TaskTerms};
pub(crate) use window::Window;

/// One conversation's state. Read it through [`Session::view`] and [`Session::effects`].
///
/// A command works on a copy, so the parts that it seldom touches are shared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Session {
    pub(crate) id: SessionId,
    pub(crate) parent: Option<SessionId>,
    pub(crate) groups: Arc<[Group]>,
    /// That of its latest event.
    pub(crate) ordinal: Ordinal,
    /// That of its latest event that did more than a heartbeat does, or of its snapshot.
    pub(crate) revision: ForViews<Ordinal>,
    pub(crate) opened_at: ForViews<Option<Timestamp>>,
    pub(crate) closed: bool,
    pub(crate) paused: bool,
    pub(crate) resumable: bool,
    pub(crate) filing: Filing,
    pub(crate) data: Option<Data>,
    pub(crate) keys: Window<UsedKey>,
    pub(crate) timers: [Option<Timestamp>; Timer::ALL.len()],
    /// The host has quit, so nothing is delivered until a relaunch or a new send (S8).
    pub(crate) quit: bool,
    pub(crate) is_script: bool,
    pub(crate) team_agent: Option<Text>,
    pub(crate) agent_config: Option<Arc<AgentConfig>>,
    pub(crate) conversation: Option<Arc<Conversation>>,
    /// The latest, open or ended.
    pub(crate) task: Option<Arc<Task>>,
    pub(crate) carry_on: Option<Arc<CarryOn>>,

    pub(crate) agent: Option<Agent>,
    /// Earlier agents that are not proven gone.
    pub(crate) replaced: Window<Agent>,
    /// Agents in a row that died unasked before any hand-over (Q6).
    pub(crate) false_starts: u8,

    /// The running or unconfirmed turn of the current agent.
    pub(crate) turn: Option<Turn>,
    /// In the order of their starts. Those of replaced agents may be unconfirmed.
    pub(crate) past_turns: Window<Turn>,
    /// Since the latest turn, a stop has ended a send that never opened one (T8).
    pub(crate) stopped_before_turn: bool,
    /// The answer of the latest turn that ended while there was no host to show it (T12).
    pub(crate) last_words: Option<Arc<(TurnId, Text)>>,

    pub(crate) sends: Sends,
    /// In the order of their ends.
    pub(crate) past_sends: Window<PastSend>,
    pub(crate) holds: Holds,

    pub(crate) stops: Window<Stop>,
    pub(crate) waits: Vec<Wait>,
    pub(crate) duty: Duty,

    pub(crate) busy_workers: RedBlackTreeSetSync<SessionId>,
    pub(crate) digest: Digest,
    pub(crate) wake_listed_at: Ordinal,
    pub(crate) briefing: Option<Arc<Briefing>>,
}

impl Session {
    pub(crate) fn new(id: SessionId, parent: Option<SessionId>, ordinal: Ordinal) -> Self {
        Self {
            id,
            parent,
            groups: Arc::default(),
            ordinal,
            revision: ForViews(ordinal),
            opened_at: ForViews::default(),
            closed: false,
            paused: false,
            resumable: false,
            filing: Filing::Active,
            data: None,
            keys: Window::default(),
            timers: Default::default(),
            quit: false,
            is_script: false,
            team_agent: None,
            agent_config: None,
            conversation: None,
            task: None,
            carry_on: None,
            agent: None,
            replaced: Window::default(),
            false_starts: 0,
            turn: None,
            past_turns: Window::default(),
            stopped_before_turn: false,
            last_words: None,
            sends: Sends::default(),
            past_sends: Window::default(),
            holds: Holds::default(),
            stops: Window::default(),
            waits: Vec::new(),
            duty: Duty::default(),
            busy_workers: RedBlackTreeSetSync::default(),
            digest: Digest::default(),
            wake_listed_at: ordinal,
            briefing: None,
        }
    }

    pub(crate) fn opened(self, at: Timestamp) -> Self {
        Self { opened_at: ForViews(Some(at)), ..self }
    }

    /// The session's name.
    pub fn id(&self) -> &SessionId {
        &self.id
    }

    /// The annotation, unless format 2 has said how the session's agent is run. In format 1 the
    /// supervisor kept that in the annotation, and the host's migration looks for it there.
    #[doc(hidden)]
    pub fn annotation_to_migrate(&self) -> Option<&Data> {
        let is_typed =
            self.agent_config.is_some() || self.conversation.is_some() || self.team_agent.is_some();
        self.data.as_ref().filter(|_| !is_typed)
    }

    /// What the host gave to identify its current agent, unless that is gone.
    #[doc(hidden)]
    pub fn agent_process(&self) -> Option<&Data> {
        self.present_agent()?.process.as_ref()
    }

    /// About how much memory a reader's copy can keep to itself, apart from texts.
    #[doc(hidden)]
    pub fn bytes_of_a_copy(&self) -> usize {
        size_of::<Self>() + size_of_val(self.sends.open()) + size_of_val(&*self.waits)
    }

    /// While this stays the same, so do its view and its effects. A heartbeat leaves it as it is.
    #[doc(hidden)]
    pub fn revision(&self) -> (u64, bool) {
        // A new session can begin at the ordinal at which a forgotten one of its name was closed.
        (self.revision.0.get(), self.closed)
    }

    /// When it was created, unless a snapshot of format 1 has lost that.
    #[doc(hidden)]
    pub fn opened_at(&self) -> Option<Timestamp> {
        self.opened_at.0
    }

    pub(crate) fn is_worker(&self) -> bool {
        self.parent.is_some()
    }

    /// The current agent, unless it is gone.
    pub(crate) fn present_agent(&self) -> Option<&Agent> {
        self.agent.as_ref().filter(|agent| agent.contact != Contact::Gone)
    }

    pub(crate) fn live_agent(&self) -> Option<&Agent> {
        self.agent.as_ref().filter(|agent| agent.contact == Contact::Live)
    }

    /// The current agent, if it is live and not being ended.
    pub(crate) fn serving_agent(&self) -> Option<&Agent> {
        self.live_agent().filter(|agent| !agent.ending)
    }

    pub(crate) fn turn_id(&self) -> Option<TurnId> {
        self.turn.as_ref().map(|turn| turn.id.clone())
    }

    pub(crate) fn latest_turn(&self) -> Option<&Turn> {
        self.turn.as_ref().or(self.past_turns.latest())
    }

    pub(crate) fn find_turn(&self, id: &TurnId) -> Option<&Turn> {
        self.turn.iter().chain(self.past_turns.iter()).find(|turn| turn.id == *id)
    }

    /// Whether a command with this key may be a repeat (G6).
    #[doc(hidden)]
    pub fn remembers_key(&self, key: &crate::Key) -> bool {
        self.keys.iter().any(|used| used.key == *key)
    }

    pub(crate) fn last_words_in(&self, turn: &TurnId) -> Option<&Text> {
        self.last_words.as_deref().filter(|(own, _)| own == turn).map(|(_, words)| words)
    }

    pub(crate) fn find_send(&self, id: &SendId) -> Option<Send> {
        let past = || self.past_sends.iter().find(|send| send.id == *id).map(Send::from);
        self.sends.get(id).cloned().or_else(past)
    }

    pub(crate) fn open_sends(&self) -> impl Iterator<Item = &Send> {
        self.sends.open().iter()
    }

    pub(crate) fn has_open_send(&self) -> bool {
        self.open_sends().next().is_some()
    }

    pub(crate) fn has_work(&self) -> bool {
        self.turn.is_some() || self.has_open_send()
    }

    /// Whether there is a turn, or a send that has been handed over.
    pub(crate) fn agent_has_work(&self) -> bool {
        self.turn.is_some() || self.open_sends().any(Send::is_with_agent)
    }

    pub(crate) fn open_task(&self) -> Option<&Task> {
        self.task.as_deref().filter(|task| task.outcome.is_none())
    }

    /// The claims on each piece of work.
    pub(crate) fn work(&self) -> impl Iterator<Item = &Claims> {
        let turn = self.turn.iter().map(|turn| &turn.claims);
        turn.chain(self.open_sends().map(|send| &send.claims))
    }

    pub(crate) fn has_claimed_work(&self) -> bool {
        self.work().any(|claims| claims.strongest().is_some())
    }

    /// The number of the latest recorded stop; zero before the first.
    pub(crate) fn latest_stop(&self) -> StopNumber {
        self.stops.latest().map(|stop| stop.number).unwrap_or_default()
    }

    pub(crate) fn timer(&self, timer: Timer) -> Option<Timestamp> {
        self.timers[timer as usize]
    }
}
