//! Effects and updates, made from the published state at the moment when they are taken.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use lastword_store::{Published, Watch};

use crate::{Effect, EffectId, Error, Labels, SessionId, View};

/// A stream of [`Effect`]s or [`Update`]s. As an iterator it blocks.
///
/// It never stalls the writer and does not keep the store open: it ends once the last
/// [`Host`](crate::Host) is dropped, or with a [`Feed::failure`].
///
/// ```
/// use lastword::{Action, By, Host};
///
/// # let folder = tempfile::tempdir()?;
/// let host = Host::open(&folder)?;
/// host.session("chat")?.send("m1", By::Person, "Hello.")?;
/// let effect = host.effects()?.next().unwrap();
/// assert!(matches!(effect.action, Action::Deliver { send, .. } if *send == *"m1"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Feed<T> {
    pub(crate) watch: Arc<Watch>,
    published: Arc<Published>,
    item_for: Box<dyn FnMut(SessionId) -> Option<T> + Send + Sync>,
}

/// A session has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Update {
    /// The session.
    pub session: SessionId,
    /// How it looks now. None if it has been forgotten.
    pub view: Option<View>,
}

impl<T> Feed<T> {
    /// The next item, `Ready(None)` at the end, or `Pending` if none comes in time.
    pub fn next_within(&mut self, timeout: Duration) -> Poll<Option<T>> {
        let deadline = Instant::now().checked_add(timeout);
        self.next_from(|watch| watch.wait(deadline))
    }

    /// The next item, or `None` at the end. Dropping the future loses nothing.
    pub async fn next_async(&mut self) -> Option<T> {
        std::future::poll_fn(|context| self.poll_next(context)).await
    }

    /// For wrapping this in an executor's `Stream`.
    pub fn poll_next(&mut self, context: &mut Context) -> Poll<Option<T>> {
        self.next_from(|watch| watch.poll(context.waker()))
    }

    /// Why it ended, if this host has lost its store in a database, as to a standby. The host
    /// should then end its agents, since nothing that they do can be recorded.
    pub fn failure(&self) -> Option<Error> {
        self.published.failure().cloned()
    }

    fn next_from(
        &mut self,
        changed: impl Fn(&Watch) -> Poll<Option<SessionId>>,
    ) -> Poll<Option<T>> {
        while let Some(session) = ready!(changed(&self.watch))
            && self.published.failure().is_none()
        {
            if let Some(item) = (self.item_for)(session) {
                return Poll::Ready(Some(item));
            }
        }
        Poll::Ready(None)
    }
}

impl<T> Iterator for Feed<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        match self.next_from(|watch| watch.wait(None)) {
            Poll::Ready(item) => item,
            Poll::Pending => None,
        }
    }
}

impl<T> fmt::Debug for Feed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Feed").finish_non_exhaustive()
    }
}

impl Feed<Update> {
    pub(crate) fn updates(published: &Arc<Published>, labels: Arc<Labels>) -> Self {
        let (watch, sessions) = (published.watch(), published.clone());
        let item_for = move |session: SessionId| {
            let view = sessions.session(&session).map(|state| state.view(&labels));
            Some(Update { session, view })
        };
        Self { watch, published: published.clone(), item_for: Box::new(item_for) }
    }

    /// It keeps each session as it was last given, which mostly shares its memory with the store.
    pub(crate) fn changed_views(published: &Arc<Published>, labels: Arc<Labels>) -> Self {
        let (watch, sessions, mut given) = (published.watch(), published.clone(), HashMap::new());
        let item_for = move |session: SessionId| {
            let state = sessions.session(&session);
            let before = match &state {
                Some(state) => given.insert(session.clone(), state.clone()),
                None => given.remove(&session),
            };
            let [before, view] = [before, state].map(|state| Some(state?.view(&labels)));
            (view != before).then_some(Update { session, view })
        };
        Self { watch, published: published.clone(), item_for: Box::new(item_for) }
    }
}

impl Feed<Effect> {
    pub(crate) fn effects(
        published: &Arc<Published>,
        taken: &Arc<AtomicBool>,
    ) -> Result<Self, Error> {
        if taken.swap(true, Ordering::AcqRel) {
            return Err(Error::EffectsTaken);
        }
        let watch = published.watch();
        let mut consumer = Consumer {
            published: published.clone(),
            watch: watch.clone(),
            given: HashMap::new(),
            taken: taken.clone(),
        };
        let item_for = Box::new(move |session| consumer.next_effect(session));
        Ok(Self { watch, published: published.clone(), item_for })
    }
}

struct Consumer {
    published: Arc<Published>,
    watch: Arc<Watch>,
    /// Of the effects that are still listed, those that the consumer has had.
    given: HashMap<SessionId, HashSet<EffectId>>,
    taken: Arc<AtomicBool>,
}

impl Consumer {
    fn next_effect(&mut self, session: SessionId) -> Option<Effect> {
        let had = self.given.remove(&session).unwrap_or_default();
        let listed = self.published.session(&session)?.effects();
        let (old, new): (Vec<_>, Vec<_>) = listed.into_iter().partition(|it| had.contains(&it.id));
        // One at a time: by the next call, the others may no longer be listed.
        if new.len() > 1 {
            self.watch.mark(std::slice::from_ref(&session));
        }
        let next = new.into_iter().next();
        let given: HashSet<_> = old.iter().chain(&next).map(|effect| effect.id).collect();
        if !given.is_empty() {
            self.given.insert(session, given);
        }
        next
    }
}

impl Drop for Consumer {
    fn drop(&mut self) {
        self.taken.store(false, Ordering::Release);
    }
}
