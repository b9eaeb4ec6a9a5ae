//! One reader's unread events. A reader that has begun loses none: past a bound, it holds back the
//! agent that makes them.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;

use super::blocking::block_on;
use super::event::{Event, EventFilter, EventKind};
use crate::SessionId;

/// What is kept for a reader that has not begun, since it may never do so.
const MAX_BYTES_BEFORE_FIRST_READ: usize = 4 << 20;

/// A feed of [`Event`]s. As an iterator it blocks. It ends when the supervisor quits.
///
/// Once you have begun to read it, go on or drop it. An agent is held back while 1 MiB of its events
/// are unread.
pub struct Events(Arc<Queue>);

pub(super) struct Queue {
    pub filter: EventFilter,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    events: VecDeque<(Arc<Event>, usize)>,
    bytes: usize,
    backlogs: HashMap<SessionId, Backlog>,
    /// Stands for the events that were dropped before the first read.
    missed: Option<Event>,
    /// What may be kept before the first read, besides the usual.
    allowance: usize,
    /// The events that were read and may not be dealt with yet: their sessions, numbers and sizes.
    in_hand: VecDeque<(SessionId, u64, usize)>,
    in_hand_bytes: usize,
    /// Set if the reader only passes the events on. This many bytes of them may still be on their way.
    in_transit: Option<usize>,
    /// The pumps that wait to hear that all of their sessions' events have been dealt with.
    pumps: HashMap<SessionId, lastword_process::Waker>,
    reader: Option<Waker>,
    has_begun: bool,
    has_ended: bool,
}

/// One session's share of the unread events.
#[derive(Default)]
struct Backlog {
    bytes: usize,
    /// The pump that waits, and the size at which it goes on.
    held_back: Option<(lastword_process::Waker, usize)>,
}

impl Queue {
    pub fn new(filter: EventFilter) -> (Arc<Self>, Events) {
        let queue = Arc::new(Self { filter, state: Mutex::default() });
        (queue.clone(), Events(queue))
    }

    pub fn push(&self, event: &Arc<Event>, bytes: usize) {
        let mut state = self.state.lock();
        if state.has_ended {
            return;
        }
        state.events.push_back((event.clone(), bytes));
        state.bytes += bytes;
        state.backlogs.entry(event.session.clone()).or_default().bytes += bytes;
        while !state.has_begun
            && state.bytes > MAX_BYTES_BEFORE_FIRST_READ + state.allowance
            && let Some(dropped) = state.pop()
        {
            let before = match state.missed.take().map(|missed| missed.kind) {
                Some(EventKind::Missed { count }) => count,
                _ => 0,
            };
            state.missed = Some(Event { kind: EventKind::Missed { count: before + 1 }, ..dropped });
        }
        state.wake_reader();
    }

    /// As [`Queue::push`], for an event that came before the reader could. It makes no others give way.
    pub fn push_missed(&self, event: &Arc<Event>, bytes: usize) {
        self.state.lock().allowance += bytes;
        self.push(event, bytes);
    }

    /// The number of the session's first event that the reader has yet to deal with. If there is one,
    /// the pump is woken once there is none.
    pub fn first_unread(&self, session: &SessionId, pump: &lastword_process::Waker) -> Option<u64> {
        let mut state = self.state.lock();
        let in_hand = state.in_hand.iter().find(|(own, ..)| own == session);
        let first = in_hand.map(|(_, sequence, _)| *sequence).or_else(|| {
            let mut events = state.events.iter().take_while(|_| state.may_have(session));
            events.find(|(event, _)| event.session == *session).map(|(event, _)| event.sequence)
        })?;
        state.pumps.insert(session.clone(), pump.clone());
        Some(first)
    }

    /// Whether this reader is too far behind the session. If so, the pump is woken once it is not.
    pub fn holds_back(
        &self,
        session: &SessionId,
        limit: usize,
        pump: &lastword_process::Waker,
    ) -> bool {
        let mut state = self.state.lock();
        let has_begun = state.has_begun;
        let backlog = state.backlogs.get_mut(session);
        let Some(full) = backlog.filter(|backlog| has_begun && backlog.bytes >= limit) else {
            return false;
        };
        full.held_back = Some((pump.clone(), limit / 2));
        true
    }

    /// What is unread can still be read.
    pub fn end(&self) {
        let mut state = self.state.lock();
        state.has_ended = true;
        for (pump, _) in state.backlogs.drain().filter_map(|(_, backlog)| backlog.held_back) {
            pump.wake();
        }
        state.wake_reader();
    }

    /// Whether it has ended, and nobody is still reading it.
    pub fn is_spent(&self) -> bool {
        let state = self.state.lock();
        state.has_ended && (!state.has_begun || state.events.is_empty() && state.in_hand.is_empty())
    }
}

impl State {
    fn may_have(&self, session: &SessionId) -> bool {
        self.has_ended || self.backlogs.contains_key(session)
    }

    /// Only a further read shows that the reader has dealt with an event.
    fn note_dealt_with(&mut self) {
        while self.in_transit.is_none_or(|bytes| self.in_hand_bytes > bytes)
            && let Some((session, _, bytes)) = self.in_hand.pop_front()
        {
            self.in_hand_bytes -= bytes;
            if (self.events.is_empty() || !self.may_have(&session))
                && let Some(pump) = self.pumps.remove(&session)
            {
                pump.wake();
            }
        }
    }

    fn pop(&mut self) -> Option<Event> {
        let (event, bytes) = self.events.pop_front()?;
        self.bytes -= bytes;
        if let Some(backlog) = self.backlogs.get_mut(&event.session) {
            backlog.bytes -= bytes;
            let left = backlog.bytes;
            if let Some((pump, _)) = backlog.held_back.take_if(|(_, goal)| left <= *goal) {
                pump.wake();
            }
            if left == 0 {
                self.backlogs.remove(&event.session);
            }
        }
        Some(Arc::unwrap_or_clone(event))
    }

    fn wake_reader(&mut self) {
        if let Some(reader) = self.reader.take() {
            reader.wake();
        }
    }
}

impl Events {
    /// For a reader that writes the events to a pipe. Holders then keep this many bytes of those
    /// that it has read, and all that it leaves unread.
    #[doc(hidden)]
    pub fn passed_on_with(self, bytes_in_transit: usize) -> Self {
        self.0.state.lock().in_transit = Some(bytes_in_transit);
        self
    }

    /// The next event, or `None` at the end. Dropping the future loses nothing.
    pub async fn next_async(&mut self) -> Option<Event> {
        std::future::poll_fn(|context| self.poll_next(context)).await
    }

    /// For wrapping this in an executor's `Stream`. The waker must not block.
    pub fn poll_next(&mut self, context: &mut Context) -> Poll<Option<Event>> {
        let mut state = self.0.state.lock();
        state.has_begun = true;
        state.note_dealt_with();
        let before = state.bytes;
        let next = state.missed.take().or_else(|| state.pop());
        if let Some(event) = &next {
            let bytes = before - state.bytes;
            state.in_hand.push_back((event.session.clone(), event.sequence, bytes));
            state.in_hand_bytes += bytes;
        }
        if next.is_none() && !state.has_ended {
            state.reader = Some(context.waker().clone());
            return Poll::Pending;
        }
        Poll::Ready(next)
    }
}

impl Iterator for Events {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        block_on(self.next_async())
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        self.0.end();
        let state = &mut *self.0.state.lock();
        // Whoever was to get these has died, so they are left for the next host.
        if state.in_transit.is_none() {
            (state.events, state.in_hand) = Default::default();
            state.pumps.drain().for_each(|(_, pump)| pump.wake());
        }
    }
}

impl fmt::Debug for Events {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Events").field(&self.0.filter).finish()
    }
}
