//! Events that outlast their host.
//!
//! An event of a held agent is staged until its holder has it, and only then given to its readers.
//! So a number that a reader has seen never comes to mean another event.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lastword_process::Waker;
use lastword_process::holder::{Appendix, Note};
use serde::{Deserialize, Serialize};

use super::{Narrator, Story};
use crate::supervisor::event::{Event, EventKind};
use crate::supervisor::events::Queue;
use crate::{SendId, SessionId, Text};

/// How long a host has, after it has attached, to open a feed for the events that it missed.
const TIME_TO_SUBSCRIBE: Duration = Duration::from_secs(60);
/// Past this the oldest of them are dropped. It is well over what a holder's spool takes.
const MAX_MISSED_BYTES: usize = 96 << 20;

/// An event, and the messages that it is for.
pub(super) struct Told {
    pub event: Arc<Event>,
    pub audience: Vec<SendId>,
}

#[derive(Serialize, Deserialize)]
struct SavedEvent<E, A>(E, A);

impl Told {
    pub fn is_for(&self, queue: &Queue) -> bool {
        queue.filter.admits(&self.event.kind, &self.audience)
    }

    fn to_note(&self) -> Option<Note> {
        let text = serde_json::to_string(&SavedEvent(&*self.event, &self.audience)).ok()?;
        Some(Note { number: self.event.sequence, text })
    }

    fn of_note(note: &Note) -> Option<Self> {
        let SavedEvent::<Event, _>(event, audience) = serde_json::from_str(&note.text).ok()?;
        Some(Self { event: event.into(), audience })
    }
}

pub(super) struct Stage {
    pub events: Vec<Told>,
    pump: Waker,
}

impl Stage {
    /// Another thread may have staged an event, which only the pump can give to the holder.
    pub fn call_pump(&self) {
        if !self.events.is_empty() {
            self.pump.wake();
        }
    }
}

/// The events from before an attachment and since, until a feed takes them.
pub(super) struct Missed {
    events: VecDeque<(Told, usize)>,
    bytes: usize,
    until: Instant,
    /// The holder keeps them meanwhile.
    is_awaited: bool,
}

/// What a commit carries of a story.
pub(in crate::supervisor) struct Installment {
    /// None if nothing has happened, and it was not asked for.
    pub story: Option<Vec<u8>>,
    /// The words of that story.
    pub words: Option<Appendix>,
    pub notes: Vec<Note>,
    /// The readers have dealt with the events up to this number.
    pub read_through: u64,
    /// What to give to [`Narrator::publish`] once the holder has this.
    pub staged: usize,
}

impl Narrator {
    /// The session's events are staged from now on.
    pub fn begin_staging(&self, session: &SessionId, pump: &Waker) {
        let stage = Stage { events: Vec::new(), pump: pump.clone() };
        let state = &mut *self.state.lock();
        let story = state.story(session);
        story.stage.get_or_insert(stage);
        story.words_held = 0;
    }

    pub fn end_staging(&self, session: &SessionId) {
        let state = &mut *self.state.lock();
        let Some(story) = state.stories.get_mut(session) else { return };
        for told in story.stage.take().into_iter().flat_map(|stage| stage.events) {
            story.publish(told, &state.readers);
        }
        story.waiters.drain(..).for_each(std::task::Waker::wake);
        self.follow_books(state, session);
    }

    /// Goes on with an earlier host's story. Returns the events that it had not passed on. With
    /// `is_awaited`, they count as unread until a feed has given them.
    pub fn resume(
        &self,
        session: &SessionId,
        (saved, words): (&[u8], String),
        notes: &[Note],
        is_awaited: bool,
    ) -> Vec<Arc<Event>> {
        let state = &mut *self.state.lock();
        let story = state.story(session);
        if let Ok((saved, _)) =
            bincode::serde::decode_from_slice(saved, bincode::config::standard())
        {
            let (readers, waiters) =
                (std::mem::take(&mut story.readers), std::mem::take(&mut story.waiters));
            *story = Story { readers, waiters, words, ..saved };
        }
        let until = Instant::now() + TIME_TO_SUBSCRIBE;
        story.missed = Some(Missed { events: VecDeque::new(), bytes: 0, until, is_awaited });
        let missed = Vec::from_iter(notes.iter().filter_map(Told::of_note));
        for told in &missed {
            if let EventKind::TurnEnded { end, answer } = &told.event.kind {
                story.keep_answer(&end.turn, answer.clone());
            }
        }
        let events = missed.iter().map(|told| told.event.clone()).collect();
        missed.into_iter().for_each(|told| story.keep_if_missed(told));
        events
    }

    /// What the agent has said since its turn's start or its last tool call, if anything.
    pub fn words_so_far(&self, session: &SessionId) -> Option<Text> {
        let state = &mut *self.state.lock();
        Some(state.story(session).words.trim()).filter(|words| !words.is_empty()).map(Text::from)
    }

    pub fn installment(&self, session: &SessionId, wants_story: bool) -> Option<Installment> {
        let state = &mut *self.state.lock();
        let story = state.stories.get_mut(session)?;
        story.forget_missed_if_late();
        let Stage { events, pump } = story.stage.as_ref()?;
        let readers = || story.readers.iter().chain(&state.readers);
        let missed = story.missed.as_ref().filter(|missed| missed.is_awaited);

        let counted = || events.iter().filter(|told| told.event.kind.is_counted());
        let wanted =
            counted().filter(|told| missed.is_some() || readers().any(|queue| told.is_for(queue)));
        let oldest = missed.and_then(|missed| missed.events.front()).map(|(told, _)| told);
        let unpublished =
            oldest.into_iter().chain(counted().next()).map(|told| told.event.sequence);
        let unread = readers().filter_map(|queue| queue.first_unread(session, pump));
        let first_unread = unread.chain(unpublished).min();
        let save = || bincode::serde::encode_to_vec(&*story, bincode::config::standard()).ok();
        let saved = (wants_story || !events.is_empty()).then(save).flatten();
        let added = || story.words[story.words_held..].into();
        let installment = Installment {
            words: saved.as_ref().map(|_| Appendix { kept: story.words_held, added: added() }),
            story: saved,
            notes: wanted.filter_map(Told::to_note).collect(),
            read_through: first_unread.map_or(story.sequence, |first| first.saturating_sub(1)),
            staged: events.len(),
        };
        if installment.words.is_some() {
            story.words_held = story.words.len();
        }
        Some(installment)
    }

    /// Gives this many of the staged events to their readers.
    pub fn publish(&self, session: &SessionId, count: usize) {
        let state = &mut *self.state.lock();
        let Some(story) = state.stories.get_mut(session) else { return };
        let Some(Stage { events, .. }) = &mut story.stage else { return };
        let published = Vec::from_iter(events.drain(..count.min(events.len())));
        if published.is_empty() {
            return;
        }
        published.into_iter().for_each(|told| story.publish(told, &state.readers));
        story.waiters.drain(..).for_each(std::task::Waker::wake);
        // A feed or a result may have waited only for these.
        if let Some(books) = self.published.session(session) {
            let finished = story.readers.iter().filter(|queue| story.is_over_for(queue, &books));
            finished.for_each(|queue| queue.end());
        }
    }
}

impl Story {
    pub(super) fn has_staged_end(&self) -> bool {
        let mut staged = self.stage.iter().flat_map(|stage| &stage.events);
        staged.any(|told| matches!(told.event.kind, EventKind::TurnEnded { .. }))
    }

    pub(super) fn keep_if_missed(&mut self, told: Told) {
        self.forget_missed_if_late();
        let Some(missed) = self.missed.as_mut().filter(|_| told.event.kind.is_counted()) else {
            return;
        };
        let bytes = told.event.kind.bytes();
        missed.events.push_back((told, bytes));
        missed.bytes += bytes;
        while missed.bytes > MAX_MISSED_BYTES
            && let Some((_, bytes)) = missed.events.pop_front()
        {
            missed.bytes -= bytes;
        }
    }

    /// The first feed that wants all of the session's events takes them. Others get their share.
    pub(super) fn give_missed_to(&mut self, queue: &Queue) {
        self.forget_missed_if_late();
        let events = self.missed.iter().flat_map(|missed| &missed.events);
        for (told, bytes) in events.filter(|(told, _)| told.is_for(queue)) {
            queue.push_missed(&told.event, *bytes);
        }
        self.missed.take_if(|_| queue.filter.send.is_none() && !queue.filter.needs_only);
    }

    fn forget_missed_if_late(&mut self) {
        self.missed.take_if(|missed| missed.until < Instant::now());
    }
}
