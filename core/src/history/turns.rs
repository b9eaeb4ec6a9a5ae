//! A session's turns beyond its window, read again from its events.

use std::collections::{HashSet, VecDeque};

use serde::Serialize;

use crate::event::Fact;
use crate::ids::Ordinal;
use crate::view::{SendResult, SendView, TurnView};
use crate::{Event, Labels, SendId, SendState, Session, SessionId, TurnId};

/// Some of a session's turns, oldest first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TurnPage {
    /// The turns.
    pub turns: Vec<PastTurn>,
    /// What to give as `before` for the turns before these. None if there are no more.
    pub next: Option<TurnId>,
}

/// A turn with the messages that opened or joined it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PastTurn {
    /// The turn.
    pub turn: TurnView,
    /// Its messages. Unlike those of a view, they have their text and attachments.
    pub messages: Vec<SendView>,
}

/// Takes one session's events in order, and keeps the page of turns or the result that is wanted.
#[doc(hidden)]
#[derive(Debug)]
pub struct TurnReader<'l> {
    labels: &'l Labels,
    session: Session,
    page: VecDeque<PastTurn>,
    limit: usize,
    has_more: bool,
    before: Option<TurnId>,
    is_past_page: bool,
    send: Option<SendId>,
    result: Option<SendResult>,
}

impl<'l> TurnReader<'l> {
    /// For the last `limit` turns that began before the given one, or before the end.
    pub fn for_page(
        session: &SessionId,
        before: Option<TurnId>,
        limit: usize,
        labels: &'l Labels,
    ) -> Self {
        Self {
            labels,
            session: Session::new(session.clone(), None, Ordinal::default()),
            page: VecDeque::new(),
            limit: limit.max(1),
            has_more: false,
            before,
            is_past_page: false,
            send: None,
            result: None,
        }
    }

    /// For what became of one message.
    pub fn for_send(session: &SessionId, send: SendId, labels: &'l Labels) -> Self {
        Self { send: Some(send), ..Self::for_page(session, None, 1, labels) }
    }

    pub fn take(&mut self, event: &Event) {
        let fact = &event.change.0;
        match fact {
            // What came before was a forgotten session's, of the same name.
            Fact::Opened { .. } => {
                let blank =
                    Self::for_page(&self.session.id, self.before.take(), self.limit, self.labels);
                *self = Self { send: self.send.take(), ..blank };
            }
            Fact::SendEnded { send, state: SendState::Delivered, .. } => self.note_message(send),
            // The reading may have begun after its agent's start.
            Fact::TurnStarted { .. } if self.session.agent.is_none() => {
                self.session
                    .evolve(event.at, &Fact::AgentStarted { agent: 0.into(), process: None });
            }
            _ => {}
        }
        self.session.evolve(event.at, fact);
        if let Fact::TurnStarted { turn, .. } = fact {
            self.note_start(turn);
        }
        let changed = match fact {
            Fact::TurnDecided { turn, .. } => Some(turn.clone()),
            Fact::SendEnded { .. } | Fact::TurnConfirmed | Fact::WrapUpEnded { .. } => {
                self.session.turn_id()
            }
            _ => return,
        };
        if let Some(turn) = changed.and_then(|id| self.session.find_turn(&id))
            && let Some(kept) = self.page.iter_mut().rfind(|kept| kept.turn.turn == turn.id)
        {
            kept.turn = turn.view(self.labels);
        }
        let result = self.send.as_ref().and_then(|send| self.session.result_of(send, self.labels));
        self.result = result.or(self.result.take());
    }

    /// Whether no later event can change the page.
    pub fn is_done(&self) -> bool {
        let is_settled = |it: &PastTurn| it.turn.ended_at.is_some();
        self.is_past_page && self.page.iter().all(is_settled)
    }

    /// None if the turn that was given as `before` is not in the history.
    pub fn into_page(self) -> Option<TurnPage> {
        let next = self.page.front().filter(|_| self.has_more).map(|first| first.turn.turn.clone());
        let page = TurnPage { turns: self.page.into(), next };
        (self.before.is_none() || self.is_past_page).then_some(page)
    }

    pub fn into_result(self) -> Option<SendResult> {
        self.result
    }

    fn note_start(&mut self, id: &TurnId) {
        self.is_past_page |= self.before.as_ref() == Some(id);
        let Some(turn) = self.session.turn.as_ref().filter(|_| !self.is_past_page) else { return };
        if self.page.len() == self.limit {
            self.has_more = self.page.pop_front().is_some();
        }
        self.page.push_back(PastTurn { turn: turn.view(self.labels), messages: Vec::new() });
    }

    /// It is about to lose its text.
    fn note_message(&mut self, id: &SendId) {
        if let Some(send) = self.session.find_send(id).filter(|_| !self.is_past_page)
            && let Some(PastTurn { turn, messages }) = self.page.back_mut()
        {
            let turn = Some(turn.turn.clone());
            messages.push(SendView { state: SendState::Delivered, turn, ..send.view() });
        }
    }
}

/// Goes through a session's records from the latest back, until a [`TurnReader`] can begin there.
#[doc(hidden)]
#[derive(Debug)]
pub struct PageStart {
    /// The turn that follows the page, until its start has been passed.
    before: Option<TurnId>,
    /// One more than the page holds, to know whether there are more.
    turns_wanted: usize,
    /// The page's messages that were sent earlier still.
    sends_wanted: HashSet<SendId>,
    wants_wrap_up: bool,
    passed: HashSet<TurnId>,
    is_first_name_reused: bool,
}

impl PageStart {
    pub fn new(before: Option<TurnId>, limit: usize) -> Self {
        let turns_wanted = limit.max(1).saturating_add(1);
        let (sends_wanted, passed) = Default::default();
        Self {
            before,
            turns_wanted,
            sends_wanted,
            wants_wrap_up: false,
            passed,
            is_first_name_reused: false,
        }
    }

    /// Whether the reading can begin with the record of these events.
    pub fn is_at(&mut self, events: &[Event]) -> bool {
        for event in events.iter().rev() {
            let is_in_page = self.before.is_none() && self.turns_wanted > 1;
            match &event.change.0 {
                Fact::Opened { .. } => return true,
                Fact::TurnStarted { turn, .. } => self.pass(turn),
                Fact::SendEnded { send, state: SendState::Delivered, .. } if is_in_page => {
                    self.sends_wanted.insert(send.clone());
                }
                Fact::Sent { send, .. } => _ = self.sends_wanted.remove(send),
                Fact::WrapUpEnded { .. } if is_in_page => self.wants_wrap_up = true,
                Fact::WrapUpIssued { .. } => self.wants_wrap_up = false,
                _ => {}
            }
        }
        self.turns_wanted == 0 && self.sends_wanted.is_empty() && !self.wants_wrap_up
    }

    /// Whether a later turn has the name of the page's first. Going on from that name would go in circles.
    pub fn is_first_name_reused(&self) -> bool {
        self.is_first_name_reused
    }

    fn pass(&mut self, turn: &TurnId) {
        let is_reused = !self.passed.insert(turn.clone());
        if self.before.is_some() {
            self.before.take_if(|before| before == turn);
        } else {
            self.turns_wanted = self.turns_wanted.saturating_sub(1);
            self.is_first_name_reused |= is_reused && self.turns_wanted == 1;
        }
    }
}
