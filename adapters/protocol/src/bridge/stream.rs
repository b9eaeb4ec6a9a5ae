//! A feed for a binding. It is only ever polled, so a wait that is given up loses no item.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::task::{Context, Poll, Wake, Waker, ready};

use lastword::{Error, Feed};
use parking_lot::Mutex;

use super::callbacks::{Callback, WakeGuard, reply_json};
use crate::failure::Failure;
use crate::results::Payload;

type Source = Box<dyn FnMut(&mut Context) -> Poll<Result<Option<Payload>, Failure>> + Send>;

/// Changes, events or effects.
pub struct Stream {
    source: Mutex<Option<Source>>,
    waiters: Arc<Waiters>,
}

struct Waiters {
    /// None once they are woken, until the next poll.
    waiting: Mutex<Option<Vec<WakeGuard>>>,
    callbacks: Sender<Callback>,
}

impl Wake for Waiters {
    fn wake(self: Arc<Self>) {
        let waiting = self.waiting.lock().take();
        for guard in waiting.into_iter().flatten() {
            let _ = self.callbacks.send(Callback::Wake(guard));
        }
    }
}

impl Stream {
    pub(super) fn of_feed<T: 'static>(
        mut feed: Result<Feed<T>, Error>,
        json: fn(T) -> Payload,
        callbacks: Sender<Callback>,
    ) -> Self {
        Self::new(callbacks, move |context| {
            let feed = feed.as_mut().map_err(|error| error.clone())?;
            let item = ready!(feed.poll_next(context));
            Poll::Ready(feed.failure().map_or(Ok(item.map(json)), |why| Err(why.into())))
        })
    }

    pub(super) fn new(
        callbacks: Sender<Callback>,
        source: impl FnMut(&mut Context) -> Poll<Result<Option<Payload>, Failure>> + Send + 'static,
    ) -> Self {
        let waiters = Arc::new(Waiters { waiting: Mutex::new(None), callbacks });
        Self { source: Mutex::new(Some(Box::new(source))), waiters }
    }

    /// The next reply, whose result is null at the end, or None if there is none yet.
    pub fn poll(&self) -> Option<String> {
        self.waiters.waiting.lock().get_or_insert_default();
        let waker = Waker::from(self.waiters.clone());
        let next = match &mut *self.source.lock() {
            Some(source) => source(&mut Context::from_waker(&waker)),
            None => Poll::Ready(Ok(None)),
        };
        let Poll::Ready(next) = next else { return None };
        // The feed keeps no waker now, so any other waiter has to poll again.
        waker.wake();
        Some(reply_json(next))
    }

    /// Calls back once another poll may give something.
    pub fn when_ready(&self, call_back: Box<dyn FnOnce() + Send>) {
        let guard = WakeGuard::new(call_back);
        let mut waiting = self.waiters.waiting.lock();
        if let Some(waiting) = &mut *waiting {
            waiting.push(guard);
        }
    }

    /// Ends it, so that the effects can have another consumer.
    pub fn close(&self) {
        drop(self.source.lock().take());
        self.waiters.clone().wake();
    }
}
