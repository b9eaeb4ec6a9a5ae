//! A feed for a binding. It is only ever polled, so a wait that is given up loses no item.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::task::{Context, Poll, Wake, Waker, ready};

use parking_lot::Mutex;
use serde_json::Value;

use super::bridge::Step;
use super::outcome;
use crate::{Error, Feed};

type Source = Box<dyn FnMut(&mut Context) -> Poll<Result<Option<Value>, Error>> + Send>;

/// Changes or effects.
pub struct Stream {
    source: Mutex<Option<Source>>,
    bell: Arc<Bell>,
}

struct Bell {
    /// None once it has rung, until the next poll.
    waiting: Mutex<Option<Vec<Wakeup>>>,
    thread: Sender<Step>,
}

/// It calls back when it is dropped, so even a thread that has ended cannot lose it.
pub(super) struct Wakeup(Option<Box<dyn FnOnce() + Send>>);

impl Drop for Wakeup {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|call_back| call_back());
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        let waiting = self.waiting.lock().take();
        waiting.into_iter().flatten().for_each(|it| drop(self.thread.send(Step::Wake(it))));
    }
}

impl Stream {
    pub(super) fn new<T: 'static>(
        mut feed: Result<Feed<T>, Error>,
        json: fn(&T) -> Value,
        thread: Sender<Step>,
    ) -> Self {
        let source = move |context: &mut Context| {
            let feed = feed.as_mut().map_err(|error| error.clone())?;
            let item = ready!(feed.poll_next(context));
            Poll::Ready(feed.failure().map_or(Ok(item.as_ref().map(json)), Err))
        };
        let bell = Arc::new(Bell { waiting: Mutex::new(None), thread });
        Self { source: Mutex::new(Some(Box::new(source))), bell }
    }

    /// The next outcome, whose result is null at the end, or None if there is none yet.
    pub fn poll(&self) -> Option<String> {
        self.bell.waiting.lock().get_or_insert_default();
        let waker = Waker::from(self.bell.clone());
        let next = match &mut *self.source.lock() {
            Some(source) => source(&mut Context::from_waker(&waker)),
            None => Poll::Ready(Ok(None)),
        };
        let Poll::Ready(next) = next else { return None };
        // The feed keeps no waker now, so any other waiter has to poll again.
        waker.wake();
        Some(outcome(next.map(Option::unwrap_or_default).map_err(Into::into)))
    }

    /// Calls back once another poll may give something.
    pub fn when_ready(&self, call_back: Box<dyn FnOnce() + Send>) {
        let wakeup = Wakeup(Some(call_back));
        let mut waiting = self.bell.waiting.lock();
        if let Some(waiting) = &mut *waiting {
            waiting.push(wakeup);
        }
    }

    /// Ends it, so that the effects can have another consumer.
    pub fn close(&self) {
        drop(self.source.lock().take());
        self.bell.clone().wake();
    }
}
