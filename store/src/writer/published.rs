//! What readers see: each session as of the last sync, and word of which ones changed.

use std::collections::{BTreeSet, VecDeque};
use std::fmt;
use std::ops::Bound;
use std::sync::{Arc, OnceLock, Weak};
use std::task::{Poll, Waker};
use std::time::Instant;

use foldhash::{HashMap, HashSet};
use lastword_core::{Session, SessionId, State};
use parking_lot::{Condvar, Mutex, RwLock};

use crate::{Error, Position};

/// The durable sessions. A reader holds the lock only to copy pointers.
#[derive(Debug)]
pub struct Published {
    sessions: RwLock<Sessions>,
    /// `None` once the writer has ended.
    watches: Mutex<Option<Vec<Weak<Watch>>>>,
    failure: OnceLock<Error>,
    witness: OnceLock<Witness>,
}

struct Witness(Box<dyn Fn(&Session) + Send + Sync>);

impl fmt::Debug for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Witness")
    }
}

#[derive(Debug)]
struct Sessions {
    by_id: HashMap<SessionId, Arc<Session>>,
    ids: BTreeSet<SessionId>,
    /// The last record that they include.
    position: Position,
}

impl Sessions {
    /// Says whether a watcher could see a difference.
    fn set(&mut self, id: &SessionId, session: Option<&Arc<Session>>) -> bool {
        let Some(session) = session else {
            self.by_id.remove(id);
            self.ids.remove(id);
            return true;
        };
        if let Some(known) = self.by_id.get_mut(id) {
            return std::mem::replace(known, session.clone()).revision() != session.revision();
        }
        self.by_id.insert(id.clone(), session.clone());
        self.ids.insert(id.clone())
    }
}

impl Published {
    pub(super) fn new(state: &State, position: Position) -> Self {
        let entries = state.sessions().map(|session| (session.id().clone(), session.clone()));
        let by_id = entries.collect();
        let ids = state.sessions().map(|session| session.id().clone()).collect();
        let sessions = RwLock::new(Sessions { by_id, ids, position });
        let watches = Mutex::new(Some(Vec::new()));
        Self { sessions, watches, failure: OnceLock::new(), witness: OnceLock::new() }
    }

    /// Has this called with each session that changes, once that is durable and before anyone else
    /// can know of it. It runs on the writer's thread, so it must not wait. Only the first one counts.
    pub fn show_first_to(&self, witness: impl Fn(&Session) + Send + Sync + 'static) {
        let _ = self.witness.set(Witness(Box::new(witness)));
    }

    /// The position of the last record that is durable.
    pub fn position(&self) -> Position {
        self.sessions.read().position
    }

    /// One session, and the position at which it is so.
    pub fn session_and_position(&self, id: &str) -> (Option<Arc<Session>>, Position) {
        let sessions = self.sessions.read();
        (sessions.by_id.get(id).cloned(), sessions.position)
    }

    /// Ends the watches, because another writer has the store and these sessions are stale.
    pub fn disown(&self, why: Error) {
        let _ = self.failure.set(why);
        self.close();
    }

    /// What was given to [`Published::disown`].
    pub fn failure(&self) -> Option<&Error> {
        self.failure.get()
    }

    /// One session.
    pub fn session(&self, id: &str) -> Option<Arc<Session>> {
        self.sessions.read().by_id.get(id).cloned()
    }

    /// Up to `limit` sessions whose ids come after this one.
    pub fn page(&self, after: Option<&str>, limit: usize) -> Vec<Arc<Session>> {
        let range = (after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded);
        let Sessions { by_id, ids, .. } = &*self.sessions.read();
        ids.range::<str, _>(range).take(limit).filter_map(|id| by_id.get(id).cloned()).collect()
    }

    /// Begins to note which sessions change, by more than a heartbeat.
    pub fn watch(&self) -> Arc<Watch> {
        let watch = Arc::new(Watch::default());
        match &mut *self.watches.lock() {
            Some(watches) => {
                watches.retain(|watch| watch.strong_count() > 0);
                watches.push(Arc::downgrade(&watch));
            }
            None => watch.close(),
        }
        watch
    }

    pub(super) fn update(&self, state: &State, position: Position, mut changed: Vec<SessionId>) {
        if changed.is_empty() && position == self.position() {
            return;
        }
        if let Some(Witness(witness)) = self.witness.get() {
            changed.iter().filter_map(|id| state.session(id)).for_each(|session| witness(session));
        }
        let mut sessions = self.sessions.write();
        sessions.position = position;
        changed.retain(|id| sessions.set(id, state.session(id)));
        drop(sessions);
        if changed.is_empty() {
            return;
        }
        // Collected first, so that no waker runs under the lock.
        let watches: Vec<_> =
            self.watches.lock().iter().flatten().filter_map(Weak::upgrade).collect();
        watches.iter().for_each(|watch| watch.mark(&changed));
    }

    pub(super) fn close(&self) {
        let watches = self.watches.lock().take().unwrap_or_default();
        watches.iter().filter_map(Weak::upgrade).for_each(|watch| watch.close());
    }
}

/// The sessions that changed since their watcher last took them. A session is in it at most once,
/// so a slow watcher costs bounded memory and never stalls the writer.
#[derive(Debug, Default)]
pub struct Watch {
    inner: Mutex<Marked>,
    marked: Condvar,
}

#[derive(Debug, Default)]
struct Marked {
    order: VecDeque<SessionId>,
    members: HashSet<SessionId>,
    closed: bool,
    waker: Option<Waker>,
}

impl Watch {
    /// Notes these sessions as changed.
    pub fn mark(&self, ids: &[SessionId]) {
        self.change(|marked| {
            marked.order.extend(ids.iter().filter(|&id| marked.members.insert(id.clone())).cloned())
        });
    }

    /// Ends the watch, once what it holds has been taken.
    pub fn close(&self) {
        self.change(|marked| marked.closed = true);
    }

    /// The next changed session, `None` at the end, or `Pending` if the deadline passes first.
    pub fn wait(&self, deadline: Option<Instant>) -> Poll<Option<SessionId>> {
        let mut inner = self.inner.lock();
        let is_empty = |marked: &mut Marked| marked.order.is_empty() && !marked.closed;
        match deadline {
            Some(deadline) => drop(self.marked.wait_while_until(&mut inner, is_empty, deadline)),
            None => self.marked.wait_while(&mut inner, is_empty),
        }
        inner.take()
    }

    /// As [`Watch::wait`], for a task.
    pub fn poll(&self, waker: &Waker) -> Poll<Option<SessionId>> {
        let mut inner = self.inner.lock();
        let next = inner.take();
        if next.is_pending() {
            inner.waker = Some(waker.clone());
        }
        next
    }

    fn change(&self, change: impl FnOnce(&mut Marked)) {
        let mut inner = self.inner.lock();
        change(&mut inner);
        let waker = inner.waker.take();
        drop(inner);
        self.marked.notify_all();
        if let Some(waker) = waker {
            waker.wake();
        }
    }
}

impl Marked {
    fn take(&mut self) -> Poll<Option<SessionId>> {
        match self.order.pop_front() {
            Some(id) => Poll::Ready(self.members.take(&id)),
            None if self.closed => Poll::Ready(None),
            None => Poll::Pending,
        }
    }
}
