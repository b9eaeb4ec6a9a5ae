//! The state as it would be after the events decided so far.
//!
//! One rule's event is often the next rule's premise: a turn ends, so its worker is judged, so its
//! orchestrator is woken. A draft folds each event into private copies of the sessions that it
//! touches, so that later rules see it, and a refusal leaves no trace.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, VecDeque};
use std::ops::Deref;
use std::sync::Arc;

use crate::event::Fact;
use crate::limits::MAX_DEPTH;
use crate::state::Shared;
use crate::{Change, Event, Group, Refusal, Session, SessionId, Settings, State, Timestamp};

pub(crate) struct Draft<'a> {
    base: &'a State,
    pub settings: &'a Settings,
    /// The time of the command that is being decided.
    pub now: Timestamp,
    /// What the clock says, which is later if the command carries a time of its own.
    pub clock: Timestamp,
    changed_shared: Option<Arc<Shared>>,
    pub events: Vec<Event>,
    /// The sessions whose open task a change may have ended.
    pub tasks_to_review: BTreeSet<SessionId>,
    copies: Vec<Copy>,
    /// Of all copies but the first, which is mostly the only one.
    places: BTreeMap<SessionId, usize>,
    unsettled: BinaryHeap<Reverse<usize>>,
}

/// What a draft's events add up to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Drafted {
    /// If they changed it.
    shared: Option<Arc<Shared>>,
    copies: Vec<Copy>,
    /// Kept only for its allocation.
    unsettled: Vec<Reverse<usize>>,
}

impl Drafted {
    pub fn apply(&mut self, state: &mut State) {
        if let Some(shared) = self.shared.take() {
            state.shared = shared;
        }
        for Copy { session, forgotten, .. } in self.copies.drain(..) {
            if forgotten { state.remove(&session.id) } else { state.put(session) }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Copy {
    session: Arc<Session>,
    /// As it was when it last settled.
    settled: Arc<Session>,
    is_unsettled: bool,
    forgotten: bool,
}

impl<'a> Draft<'a> {
    /// It takes over the allocations of what an earlier draft finished with.
    pub fn new(
        base: &'a State,
        settings: &'a Settings,
        now: Timestamp,
        earlier: (Vec<Event>, Drafted),
    ) -> Self {
        let (mut events, Drafted { mut copies, mut unsettled, .. }) = earlier;
        events.clear();
        copies.clear();
        unsettled.clear();
        Self {
            base,
            settings,
            now,
            clock: now,
            changed_shared: None,
            events,
            tasks_to_review: BTreeSet::new(),
            copies,
            places: BTreeMap::new(),
            unsettled: unsettled.into(),
        }
    }

    pub fn finish(self) -> (Vec<Event>, Drafted) {
        let Self { events, changed_shared: shared, copies, unsettled, .. } = self;
        (events, Drafted { shared, copies, unsettled: unsettled.into_vec() })
    }

    pub fn shared(&self) -> &Shared {
        self.changed_shared.as_ref().unwrap_or(&self.base.shared)
    }

    fn shared_mut(&mut self) -> &mut Shared {
        Arc::make_mut(self.changed_shared.get_or_insert_with(|| self.base.shared.clone()))
    }

    fn place(&self, id: &SessionId) -> Option<usize> {
        let first = || self.copies.first().filter(|it| it.session.id == *id).map(|_| 0);
        self.places.get(id).copied().or_else(first)
    }

    pub fn peek(&self, id: &SessionId) -> Option<&Session> {
        match self.place(id).map(|place| &self.copies[place]) {
            Some(copy) => Some(&*copy.session).filter(|_| !copy.forgotten),
            None => self.base.session(id).map(|session| &**session),
        }
    }

    pub fn session(&mut self, id: &SessionId) -> Result<Scope<'_, 'a>, Refusal> {
        let place = match self.place(id) {
            Some(place) => Some(place).filter(|&place| !self.copies[place].forgotten),
            None => self.base.session(id).map(|session| self.adopt(session.clone())),
        };
        let place = place.ok_or_else(|| Refusal::unknown_session(id))?;
        Ok(Scope { draft: self, place })
    }

    pub fn create(&mut self, id: &SessionId, parent: Option<SessionId>) {
        let session = Session::new(id.clone(), parent.clone(), self.shared().first_ordinal);
        self.adopt(Arc::new(session.opened(self.now)));
        self.record(Some(id.clone()), Fact::Opened { parent });
    }

    /// Decides a fact about the whole store.
    pub fn emit(&mut self, fact: Fact) {
        self.shared_mut().evolve(&fact);
        self.record(None, fact);
    }

    /// Runs `rule` on each of these sessions.
    pub fn each(&mut self, ids: Vec<SessionId>, mut rule: impl FnMut(&mut Scope)) {
        for id in ids {
            if let Ok(mut s) = self.session(&id) {
                rule(&mut s);
            }
        }
    }

    /// Runs `rule` on each session that changed, until it changes no more of them.
    pub fn settle(&mut self, rule: impl Fn(&mut Scope, &Session)) {
        while let Some(Reverse(place)) = self.unsettled.pop() {
            if !self.copies[place].forgotten {
                let before = self.copies[place].settled.clone();
                rule(&mut Scope { draft: self, place }, &before);
            }
            self.copies[place].settled = self.copies[place].session.clone();
            self.copies[place].is_unsettled = false;
        }
    }

    pub fn all(&self, wanted: impl Fn(&Session) -> bool) -> Vec<SessionId> {
        let mut ids = self.select(self.base.sessions.keys(), wanted);
        ids.sort_unstable();
        ids
    }

    pub fn workers_of(&self, id: &SessionId) -> Vec<SessionId> {
        self.select(self.base.workers.under(id), |session| session.parent.as_ref() == Some(id))
    }

    /// The session's workers, and theirs, each after its own orchestrator.
    pub fn descendants_of(&self, id: &SessionId) -> Vec<SessionId> {
        let (mut descendants, mut next) = (Vec::new(), VecDeque::from(self.workers_of(id)));
        while let Some(worker) = next.pop_front() {
            // In a salvaged store, a session can be among its own descendants.
            if worker != *id {
                next.extend(self.workers_of(&worker));
                descendants.push(worker);
            }
        }
        descendants
    }

    /// The session's orchestrator, and so on upwards. In a salvaged store they can form a ring.
    pub fn ancestors_of<'s>(&'s self, session: &'s Session) -> impl Iterator<Item = &'s Session> {
        let parent = |session: &&'s Session| self.peek(session.parent.as_ref()?);
        std::iter::successors(parent(&session), parent).take(MAX_DEPTH)
    }

    pub fn members_of(&self, group: &Group) -> Vec<SessionId> {
        self.select(self.base.members.under(group), |session| session.groups.contains(group))
    }

    pub fn overdue(&self) -> Vec<SessionId> {
        let indexed = self.base.deadlines().iter().take_while(|(due, _)| *due <= self.now);
        self.select(indexed.map(|(_, id)| id), |session| session.next_deadline().is_some())
    }

    /// The base's indexes know nothing of the copies, so each copy is a candidate too.
    fn select<'i>(
        &'i self,
        indexed: impl Iterator<Item = &'i SessionId>,
        wanted: impl Fn(&Session) -> bool,
    ) -> Vec<SessionId> {
        let untouched = indexed.filter(|id| self.place(id).is_none());
        let copied = self.copies.iter().enumerate().map(|(place, it)| (place, &it.session.id));
        // A name that was forgotten and opened again has two copies.
        let copied = copied.filter(|(place, id)| self.place(id) == Some(*place)).map(|(_, id)| id);
        let candidates = untouched.chain(copied);
        candidates.filter(|id| self.peek(id).is_some_and(&wanted)).cloned().collect()
    }

    fn adopt(&mut self, session: Arc<Session>) -> usize {
        let place = self.copies.len();
        if place > 0 {
            self.places.insert(session.id.clone(), place);
        }
        self.copies.push(Copy {
            settled: session.clone(),
            session,
            is_unsettled: false,
            forgotten: false,
        });
        place
    }

    fn record(&mut self, session: Option<SessionId>, fact: Fact) {
        self.events.push(Event::new(session, self.now, Change(fact)));
    }
}

/// One session within a draft. Rules read it as a [`Session`], and change it only by [`Scope::emit`].
pub(crate) struct Scope<'d, 'a> {
    pub draft: &'d mut Draft<'a>,
    place: usize,
}

impl<'a> Scope<'_, 'a> {
    pub fn emit(&mut self, fact: Fact) {
        let draft = &mut *self.draft;
        if let Fact::Forgotten { ordinal } = fact {
            draft.copies[self.place].forgotten = true;
            draft.shared_mut().outlive(ordinal);
        } else {
            Arc::make_mut(&mut draft.copies[self.place].session).evolve(draft.now, &fact);
        }
        let copy = &mut draft.copies[self.place];
        if !std::mem::replace(&mut copy.is_unsettled, true) {
            draft.unsettled.push(Reverse(self.place));
        }
        let id = copy.session.id.clone();
        draft.record(Some(id), fact);
    }

    pub fn now(&self) -> Timestamp {
        self.draft.now
    }

    pub fn orchestrator(&mut self) -> Option<Scope<'_, 'a>> {
        let parent = self.parent.clone()?;
        self.draft.session(&parent).ok()
    }
}

impl Deref for Scope<'_, '_> {
    type Target = Session;
    fn deref(&self) -> &Session {
        &self.draft.copies[self.place].session
    }
}
