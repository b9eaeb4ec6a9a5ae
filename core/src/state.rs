//! All sessions, and the indexes that keep a command's cost independent of their number.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::event::{Fact, UsedKey};
use crate::ids::Ordinal;
use crate::limits::KEY_WINDOW;
use crate::session::push_within;
use crate::{Event, Group, Session, SessionId, Timestamp};

/// Everything that the events so far add up to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    pub(crate) sessions: BTreeMap<SessionId, Arc<Session>>,
    pub(crate) shared: Arc<Shared>,
    pub(crate) deadlines: BTreeSet<(Timestamp, SessionId)>,
    pub(crate) members: Index<Group>,
    pub(crate) workers: Index<SessionId>,
}

/// What belongs to no one session.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shared {
    pub paused: BTreeSet<Group>,
    pub keys: VecDeque<UsedKey>,
    /// New sessions count from here, so that a name used again repeats no effect id or cursor.
    pub first_ordinal: Ordinal,
}

impl Shared {
    pub fn evolve(&mut self, fact: &Fact) {
        match fact {
            Fact::GroupPauseSet { group, paused: true } => drop(self.paused.insert(group.clone())),
            Fact::GroupPauseSet { group, paused: false } => drop(self.paused.remove(group)),
            Fact::KeyUsed { used } => push_within(KEY_WINDOW, &mut self.keys, used.clone()),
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
        self.sessions.values()
    }

    /// When [`Tick`](crate::command::Tick) will next have something to do.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.deadlines.first().map(|(due, _)| *due)
    }

    /// The state in a form that can be stored. This copies one pointer for each session.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot { shared: self.shared.clone(), sessions: self.sessions().cloned().collect() }
    }

    /// A salvaged log can open a session twice, and the later one wins.
    fn insert(&mut self, session: Arc<Session>) {
        let id = session.id.clone();
        self.remove(&id);
        self.workers.add(&session.parent, &id);
        self.members.add(session.groups.iter(), &id);
        self.move_deadline(&id, None, session.next_deadline());
        self.sessions.insert(id, session);
    }

    fn remove(&mut self, id: &SessionId) {
        let Some(session) = self.sessions.remove(id) else { return };
        self.workers.remove(&session.parent, id);
        self.members.remove(session.groups.iter(), id);
        self.move_deadline(id, session.next_deadline(), None);
    }

    fn change(&mut self, id: &SessionId, at: Timestamp, fact: &Fact) {
        let Some(session) = self.sessions.get_mut(id).map(Arc::make_mut) else { return };
        if let Fact::Regrouped { groups } = fact {
            self.members.remove(session.groups.iter(), id);
            self.members.add(groups, id);
        }
        let before = session.next_deadline();
        session.evolve(at, fact);
        let after = session.next_deadline();
        self.move_deadline(id, before, after);
    }

    fn move_deadline(&mut self, id: &SessionId, from: Option<Timestamp>, to: Option<Timestamp>) {
        if from == to {
            return;
        }
        if let Some(from) = from {
            self.deadlines.remove(&(from, id.clone()));
        }
        self.deadlines.extend(to.map(|to| (to, id.clone())));
    }
}

/// A [`State`] without its indexes: serialize it, and turn it back with `into`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    shared: Arc<Shared>,
    sessions: Vec<Arc<Session>>,
}

impl From<Snapshot> for State {
    fn from(snapshot: Snapshot) -> Self {
        let mut state = Self { shared: snapshot.shared, ..Self::default() };
        snapshot.sessions.into_iter().for_each(|session| state.insert(session));
        state
    }
}

/// Folds one event into the state. Live and replay both run this, and it cannot fail.
pub fn evolve(state: &mut State, event: &Event) {
    match (&event.session, &event.change.0) {
        (None, fact) => Arc::make_mut(&mut state.shared).evolve(fact),
        (Some(id), Fact::Opened { parent }) => {
            let ordinal = state.shared.first_ordinal;
            state.insert(Arc::new(Session::new(id.clone(), parent.clone(), ordinal)));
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
