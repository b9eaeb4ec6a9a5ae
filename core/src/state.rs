//! All sessions, and the indexes that keep a command's cost independent of their number.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::event::{Fact, UsedKey};
use crate::ids::Ordinal;
use crate::limits::KEY_WINDOW;
use crate::session::Window;
use crate::{Event, Group, Session, SessionId, Timestamp};

type Deadlines = BTreeSet<(Timestamp, SessionId)>;

/// Everything that the events so far add up to.
///
/// ```
/// use lastword_core::command::Open;
/// use lastword_core::{Settings, State, decide, evolve};
///
/// let mut state = State::default();
/// let decision = decide(&state, &Settings::default(), 0.into(), &[Open::new("chat").into()])?;
/// decision.events.iter().for_each(|event| evolve(&mut state, event));
/// assert_eq!(State::from(state.snapshot()), state);
/// # Ok::<(), lastword_core::Refusal>(())
/// ```
#[derive(Clone, Debug, Default, Eq)]
pub struct State {
    pub(crate) sessions: HashMap<SessionId, Arc<Session>>,
    pub(crate) shared: Arc<Shared>,
    deadlines: OnceLock<Deadlines>,
    pub(crate) members: Index<Group>,
    pub(crate) workers: Index<SessionId>,
}

/// What belongs to no one session.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shared {
    pub paused: BTreeSet<Group>,
    pub keys: Window<UsedKey>,
    /// New sessions count from here, so that a name used again repeats no effect id or cursor.
    pub first_ordinal: Ordinal,
}

impl Shared {
    pub fn evolve(&mut self, fact: &Fact) {
        match fact {
            Fact::GroupPauseSet { group, paused: true } => drop(self.paused.insert(group.clone())),
            Fact::GroupPauseSet { group, paused: false } => drop(self.paused.remove(group)),
            Fact::KeyUsed { used } => self.keys.push(KEY_WINDOW, used.clone()),
            _ => {}
        }
    }

    pub fn outlive(&mut self, forgotten_at: Ordinal) {
        self.first_ordinal = self.first_ordinal.max(forgotten_at);
    }
}

impl State {
    /// One session. It is shared, so a reader can keep it while the state moves on.
    pub fn session(&self, id: &str) -> Option<&Arc<Session>> {
        self.sessions.get(id)
    }

    /// All sessions, in the order of their ids.
    pub fn sessions(&self) -> impl Iterator<Item = &Arc<Session>> {
        in_order(self.sessions.values())
    }

    /// When [`Tick`](crate::command::Tick) will next have something to do.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.deadlines().first().map(|(due, _)| *due)
    }

    /// Built when it is first asked for, so that replay does not pay to keep it in order.
    pub(crate) fn deadlines(&self) -> &Deadlines {
        let entry = |it: &Arc<Session>| Some((it.next_deadline()?, it.id.clone()));
        self.deadlines.get_or_init(|| self.sessions.values().filter_map(entry).collect())
    }

    /// Adds a session, or replaces the one of its name. A salvaged log can open one twice.
    pub(crate) fn put(&mut self, session: Arc<Session>) {
        let Self { sessions, deadlines, members, workers, .. } = self;
        let (old, new) = match sessions.get_mut(&session.id) {
            Some(slot) => (Some(std::mem::replace(slot, session)), &*slot),
            None => (None, &*sessions.entry(session.id.clone()).or_insert(session)),
        };
        let (id, old) = (&new.id, old.as_deref());
        if old.is_none_or(|old| old.parent != new.parent || old.groups != new.groups) {
            if let Some(old) = old {
                workers.remove(&old.parent, id);
                members.remove(old.groups.iter(), id);
            }
            workers.add(&new.parent, id);
            members.add(new.groups.iter(), id);
        }
        if let Some(deadlines) = deadlines.get_mut() {
            move_deadline(deadlines, id, old.and_then(Session::next_deadline), new.next_deadline());
        }
    }

    pub(crate) fn remove(&mut self, id: &SessionId) {
        let Some(session) = self.sessions.remove(id) else { return };
        self.workers.remove(&session.parent, id);
        self.members.remove(session.groups.iter(), id);
        if let Some(deadlines) = self.deadlines.get_mut() {
            move_deadline(deadlines, id, session.next_deadline(), None);
        }
    }

    fn change(&mut self, id: &SessionId, at: Timestamp, fact: &Fact) {
        let Some(session) = self.sessions.get_mut(id).map(Arc::make_mut) else { return };
        if let Fact::Regrouped { groups } = fact {
            self.members.remove(session.groups.iter(), id);
            self.members.add(groups, id);
        }
        let indexed = self.deadlines.get_mut().map(|index| (index, session.next_deadline()));
        session.evolve(at, fact);
        if let Some((deadlines, before)) = indexed {
            move_deadline(deadlines, id, before, session.next_deadline());
        }
    }
}

fn move_deadline(
    index: &mut Deadlines,
    id: &SessionId,
    from: Option<Timestamp>,
    to: Option<Timestamp>,
) {
    if from == to {
        return;
    }
    if let Some(from) = from {
        index.remove(&(from, id.clone()));
    }
    index.extend(to.map(|to| (to, id.clone())));
}

impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        let Self { sessions, shared, deadlines: _, members, workers } = self;
        (sessions, shared, members, workers)
            == (&other.sessions, &other.shared, &other.members, &other.workers)
            && self.deadlines() == other.deadlines()
    }
}

pub(crate) fn in_order<'s>(
    all: impl Iterator<Item = &'s Arc<Session>>,
) -> impl Iterator<Item = &'s Arc<Session>> {
    let mut all = Vec::from_iter(all);
    all.sort_unstable_by(|a, b| a.id.cmp(&b.id));
    all.into_iter()
}

/// Folds one event into the state. Live and replay both run this, and it cannot fail.
pub fn evolve(state: &mut State, event: &Event) {
    match (&event.session, &event.change.0) {
        (None, fact) => Arc::make_mut(&mut state.shared).evolve(fact),
        (Some(id), Fact::Opened { parent }) => {
            let ordinal = state.shared.first_ordinal;
            state.put(Arc::new(Session::new(id.clone(), parent.clone(), ordinal).opened(event.at)));
        }
        (Some(id), Fact::Forgotten { ordinal }) => {
            state.remove(id);
            Arc::make_mut(&mut state.shared).outlive(*ordinal);
        }
        (Some(id), fact) => state.change(id, event.at, fact),
    }
}

/// The sessions that are filed under each name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Index<K>(BTreeMap<K, BTreeSet<SessionId>>);

impl<K> Default for Index<K> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Clone + Ord + 'static> Index<K> {
    pub fn under(&self, name: &K) -> impl Iterator<Item = &SessionId> + use<'_, K> {
        self.0.get(name).into_iter().flatten()
    }

    fn add<'a>(&mut self, names: impl IntoIterator<Item = &'a K>, id: &SessionId) {
        for name in names {
            self.0.entry(name.clone()).or_default().insert(id.clone());
        }
    }

    fn remove<'a>(&mut self, names: impl IntoIterator<Item = &'a K>, id: &SessionId) {
        for name in names {
            let Some(sessions) = self.0.get_mut(name) else { continue };
            sessions.remove(id);
            if sessions.is_empty() {
                self.0.remove(name);
            }
        }
    }
}
