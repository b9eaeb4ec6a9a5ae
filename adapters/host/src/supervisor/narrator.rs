//! Makes each session's events, and gives them to their readers.
//!
//! What an agent says comes from its pump. Turns and prompts are read from the books, so an event
//! never tells of one that is not durable, or of another outcome than the stored one.

mod handing_on;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use lastword_core::Session;
use lastword_store::Published;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::event::{Event, EventFilter, EventKind};
use super::events::{Events, Queue};
use crate::limits::MAX_TEXT_BYTES;
use crate::{
    Error, Host, Labels, Outcome, Refusal, SendId, SendState, SessionId, TurnId, View, WaitId,
};
use handing_on::{Missed, Stage, Told};

/// A supervisor that does not know where a session's count stood begins at this times the number of
/// the session's last agent, which is past all that earlier ones have used.
const EVENTS_FOR_EACH_AGENT: u64 = 1_000_000_000;
const KEPT_ANSWERS: usize = 4;

/// It does not keep the store open.
pub(super) struct Narrator {
    published: Arc<Published>,
    labels: Labels,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    stories: HashMap<SessionId, Story>,
    /// Those that read every session.
    readers: Vec<Arc<Queue>>,
    is_closed: bool,
}

/// What has been told of one session.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Story {
    has_begun: bool,
    sequence: u64,
    turn: Option<TurnId>,
    /// The messages that its events are for: the running turn's, or else the open ones.
    audience: Vec<SendId>,
    prompts: Vec<WaitId>,
    hides_prompts: bool,
    /// What the agent has said since the turn's start or its last tool call.
    #[serde(skip)]
    words: String,
    /// How many of their bytes the holder has.
    #[serde(skip)]
    words_held: usize,
    /// The revision of the session that has been told.
    #[serde(skip)]
    followed: Option<(u64, bool)>,
    /// The words of the turns that ended last. The next can end before a result's reader wakes.
    #[serde(skip)]
    answers: VecDeque<(TurnId, String)>,
    /// Why no agent can be started for a message that waits.
    #[serde(skip)]
    lack: Option<&'static str>,
    #[serde(skip)]
    readers: Vec<Arc<Queue>>,
    #[serde(skip)]
    waiters: Vec<Waker>,
    /// Set while its agent has a holder.
    #[serde(skip)]
    stage: Option<Stage>,
    #[serde(skip)]
    missed: Option<Missed>,
}

impl Narrator {
    pub fn new(host: &Host) -> Self {
        let (published, labels) = (host.0.writer.published().clone(), host.labels().clone());
        Self { published, labels, state: Mutex::default() }
    }

    /// A need that is still open comes first, so that a reader misses none by starting late.
    pub fn subscribe(&self, filter: EventFilter) -> Events {
        let (queue, events) = Queue::new(filter);
        let (state, only) = (&mut *self.state.lock(), queue.filter.session.as_ref());
        let stories = state
            .stories
            .iter_mut()
            .filter(|(session, _)| only.is_none_or(|only| only == *session));
        for (session, story) in stories {
            story.give_missed_to(&queue);
            let need = story.lack.map(|reason| EventKind::AgentNeeded { reason: reason.into() });
            if let Some(need) = need.filter(|need| queue.filter.admits(need, &story.audience)) {
                queue.push(&story.event(session, need), size_of::<Event>());
            }
        }
        match only.cloned() {
            _ if state.is_closed => queue.end(),
            Some(session) => {
                // First, or it would be told of a turn that began before it.
                let books = self.follow_books(state, &session);
                if books.is_some_and(|books| state.story(&session).is_over_for(&queue, &books)) {
                    queue.end();
                }
                state.story(&session).readers.push(queue);
            }
            None => state.readers.push(queue),
        }
        events
    }

    pub fn tell(&self, session: &SessionId, kind: EventKind) {
        self.state.lock().tell(session, kind);
    }

    pub fn note_lack(&self, session: &SessionId, lack: Option<&'static str>) {
        let state = &mut *self.state.lock();
        self.follow_books(state, session);
        let before = std::mem::replace(&mut state.story(session).lack, lack);
        if let Some(reason) = lack.filter(|_| before != lack) {
            state.tell(session, EventKind::AgentNeeded { reason: reason.into() });
        }
    }

    /// A prompt that is denied at once is not told, since any response to it would be refused.
    pub fn hide_prompts(&self, session: &SessionId, hides: bool) {
        let state = &mut *self.state.lock();
        let story = state.story(session);
        (story.hides_prompts, story.followed) = (hides, None);
    }

    /// Tells what the books now say of a session whose agent is ours.
    pub fn catch_up(&self, session: &SessionId) {
        self.follow_books(&mut self.state.lock(), session);
    }

    /// The same for any session that has changed, if something has been told or asked of it.
    pub fn note_change(&self, session: &SessionId) {
        let state = &mut *self.state.lock();
        if state.stories.contains_key(session) {
            self.follow_books(state, session);
        }
        if let Some(story) = state.stories.get_mut(session) {
            story.stage.iter().for_each(Stage::call_pump);
            story.waiters.drain(..).for_each(Waker::wake);
        }
    }

    pub fn wants_frames(&self, session: &SessionId) -> bool {
        self.state.lock().readers_of(session).any(|queue| queue.filter.frames)
    }

    /// Whether a reader has this many bytes of the session's events unread. If so, the pump is
    /// woken once it has caught up.
    pub fn is_behind(
        &self,
        session: &SessionId,
        limit: usize,
        pump: &lastword_process::Waker,
    ) -> bool {
        self.state.lock().readers_of(session).any(|queue| queue.holds_back(session, limit, pump))
    }

    /// Ready once `check` finds something in the session. All events up to then have been told.
    pub fn poll<T>(
        &self,
        session: &SessionId,
        context: &Context,
        check: impl Fn(&Session, &Story) -> Option<T>,
    ) -> Poll<Result<T, Error>> {
        let state = &mut *self.state.lock();
        let Some(books) = self.follow_books(state, session) else {
            return Poll::Ready(Err(Refusal::unknown_session(session).into()));
        };
        let story = state.story(session);
        if let Some(found) = check(&books, story).filter(|_| !story.has_staged_end()) {
            return Poll::Ready(Ok(found));
        }
        if state.is_closed {
            return Poll::Ready(Err(self.published.failure().cloned().unwrap_or(Error::Closed)));
        }
        let waiters = &mut state.story(session).waiters;
        if !waiters.iter().any(|waiter| waiter.will_wake(context.waker())) {
            waiters.push(context.waker().clone());
        }
        Poll::Pending
    }

    /// Ends every feed and every wait.
    pub fn close(&self) {
        let state = &mut *self.state.lock();
        for session in Vec::from_iter(state.stories.keys().cloned()) {
            self.follow_books(state, &session);
        }
        state.is_closed = true;
        state.readers.drain(..).for_each(|queue| queue.end());
        state.stories.values_mut().for_each(Story::release);
    }

    /// The books are read under the lock, so that no thread tells of an older state than another has.
    fn follow_books(&self, state: &mut State, session: &SessionId) -> Option<Arc<Session>> {
        let Some(books) = self.published.session(session) else {
            state.stories.remove(session)?.release();
            return None;
        };
        // A view takes long to make if thousands of messages are queued.
        if state.story(session).followed.replace(books.revision()) != Some(books.revision()) {
            state.follow_view(&books.view(&self.labels));
        }

        let story = state.story(session);
        let finished = story.readers.iter().filter(|queue| story.is_over_for(queue, &books));
        finished.for_each(|queue| queue.end());
        story.readers.retain(|queue| !queue.is_spent());
        story.lack.take_if(|_| books.effects().is_empty());
        state.readers.retain(|queue| !queue.is_spent());
        Some(books)
    }
}

impl State {
    fn story(&mut self, session: &SessionId) -> &mut Story {
        self.stories.entry(session.clone()).or_default()
    }

    fn readers_of(&self, session: &SessionId) -> impl Iterator<Item = &Arc<Queue>> {
        self.stories.get(session).into_iter().flat_map(|story| &story.readers).chain(&self.readers)
    }

    fn tell(&mut self, session: &SessionId, kind: EventKind) {
        let story = self.stories.entry(session.clone()).or_default();
        match &kind {
            EventKind::Text { text } if story.words.len() < MAX_TEXT_BYTES => story.words += text,
            EventKind::ToolCall { call } if !call.is_over() => _ = story.take_words(),
            _ => {}
        }
        story.sequence += u64::from(kind.is_counted());
        let told = Told { event: story.event(session, kind), audience: story.audience.clone() };
        match &mut story.stage {
            Some(stage) => stage.events.push(told),
            None => story.publish(told, &self.readers),
        }
    }

    fn follow_view(&mut self, view: &View) {
        let story = self.story(&view.session);
        if !std::mem::replace(&mut story.has_begun, true) {
            let last_agent = view.agent.as_ref().map_or(0, |agent| agent.number.get());
            story.sequence = last_agent.saturating_mul(EVENTS_FOR_EACH_AGENT).min(u64::MAX / 2);
        }
        self.close_prompts(view);
        self.follow_turns(view);
        self.open_prompts(view);
    }

    fn follow_turns(&mut self, View { session, turns, sends, .. }: &View) {
        let told = self.story(session).turn.clone();
        let told = turns.iter().find(|turn| Some(&turn.turn) == told.as_ref());
        if let Some(end) = told.filter(|turn| turn.outcome != Outcome::Running) {
            let story = self.story(session);
            let answer = story.take_words().trim().to_owned();
            story.keep_answer(&end.turn, answer.clone());
            story.audience = end.sends.clone();
            self.tell(session, EventKind::TurnEnded { end: end.clone().into(), answer });
        }

        let story = self.story(session);
        let running = turns.last().filter(|turn| turn.outcome == Outcome::Running);
        let before = std::mem::replace(&mut story.turn, running.map(|turn| turn.turn.clone()));
        let is_open = |state| {
            matches!(state, SendState::Pending | SendState::HandedOver | SendState::Accepted)
        };
        // With no turn, the first in the queue may be the one for which an agent starts.
        let next = sends.iter().find(|send| send.state == SendState::Queued);
        let open = sends.iter().filter(|send| is_open(send.state)).chain(next);
        story.audience = running.map_or_else(
            || open.map(|send| send.send.clone()).collect(),
            |turn| turn.sends.clone(),
        );
        if let Some(turn) = running.filter(|_| story.turn != before) {
            story.take_words();
            self.tell(session, EventKind::TurnStarted { sends: turn.sends.clone() });
        }
    }

    fn close_prompts(&mut self, View { session, prompts, .. }: &View) {
        let is_closed = |id: &mut WaitId| prompts.iter().all(|open| open.id != *id);
        for id in Vec::from_iter(self.story(session).prompts.extract_if(.., is_closed)) {
            self.tell(session, EventKind::PromptWithdrawn { id });
        }
    }

    fn open_prompts(&mut self, View { session, prompts, .. }: &View) {
        for prompt in prompts {
            let Story { prompts: told, hides_prompts, .. } = self.story(session);
            if !*hides_prompts && !told.contains(&prompt.id) {
                told.push(prompt.id.clone());
                self.tell(session, EventKind::Prompt { prompt: prompt.clone() });
            }
        }
    }
}

impl Story {
    /// The agent's last words in this turn, if it is among the latest to have ended.
    pub fn answer_in(&self, turn: Option<&TurnId>) -> Option<String> {
        self.answers.iter().find(|(own, _)| Some(own) == turn).map(|(_, words)| words.clone())
    }

    fn take_words(&mut self) -> String {
        self.words_held = 0;
        std::mem::take(&mut self.words)
    }

    fn keep_answer(&mut self, turn: &TurnId, words: String) {
        self.answers.push_back((turn.clone(), words));
        self.answers.drain(..self.answers.len().saturating_sub(KEPT_ANSWERS));
    }

    /// Whether the feed is for a message that has its result, and has had all its events. That message
    /// may not be sent yet.
    fn is_over_for(&self, queue: &Queue, books: &Session) -> bool {
        let mut staged = self.stage.iter().flat_map(|stage| &stage.events);
        queue.filter.send.as_ref().is_some_and(|send| books.awaits_result_of(send) == Some(false))
            && !staged.any(|told| told.is_for(queue))
    }

    fn publish(&mut self, told: Told, general_readers: &[Arc<Queue>]) {
        let mut bytes = None;
        for queue in self.readers.iter().chain(general_readers).filter(|queue| told.is_for(queue)) {
            queue.push(&told.event, *bytes.get_or_insert_with(|| told.event.kind.bytes()));
        }
        self.keep_if_missed(told);
    }

    fn event(&self, session: &SessionId, kind: EventKind) -> Arc<Event> {
        Event { session: session.clone(), turn: self.turn.clone(), sequence: self.sequence, kind }
            .into()
    }

    fn release(&mut self) {
        self.readers.drain(..).for_each(|queue| queue.end());
        self.waiters.drain(..).for_each(Waker::wake);
    }
}
