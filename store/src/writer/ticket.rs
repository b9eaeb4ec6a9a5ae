//! A result that is on its way: something to block on, or to await on any executor.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::Polling;
use crate::Error;

/// The result of something that was submitted, once it is durable. Call [`Ticket::wait`], or await
/// it: it needs no runtime. Dropping it cancels nothing.
#[must_use = "the command may still be refused, or fail"]
pub struct Ticket<T> {
    slot: Arc<Slot<T>>,
    /// None unless polling was on at the submission.
    polling: Option<Arc<Polling>>,
}

/// The writer's end. Dropped without a result, it answers [`Error::Closed`].
pub(super) struct Promise<T>(Option<Arc<Slot<T>>>);

struct Slot<T> {
    inner: Mutex<Contents<T>>,
    /// So that polling takes no lock that the writer needs.
    is_filled: AtomicBool,
    filled: Condvar,
}

struct Contents<T> {
    result: Option<Result<T, Error>>,
    waker: Option<Waker>,
}

pub(super) fn pair<T>(polling: &Arc<Polling>) -> (Promise<T>, Ticket<T>) {
    let inner = Mutex::new(Contents { result: None, waker: None });
    let slot = Arc::new(Slot { inner, is_filled: AtomicBool::new(false), filled: Condvar::new() });
    (
        Promise(Some(slot.clone())),
        Ticket { slot, polling: polling.is_on().then(|| polling.clone()) },
    )
}

impl<T> Ticket<T> {
    /// Blocks until the result is there.
    pub fn wait(self) -> Result<T, Error> {
        self.poll_briefly();
        let mut inner = self.slot.inner.lock();
        loop {
            if let Some(result) = inner.result.take() {
                return result;
            }
            self.slot.filled.wait(&mut inner);
        }
    }

    /// Waits for the result for at most about this long, and leaves it there.
    #[doc(hidden)]
    pub fn is_ready_within(&self, time: Duration) -> bool {
        self.poll_briefly();
        self.slot.filled.wait_while_for(&mut self.slot.inner.lock(), |_| !self.is_ready(), time);
        self.is_ready()
    }

    /// Whether [`Ticket::wait`] would return at once.
    pub fn is_ready(&self) -> bool {
        self.slot.is_filled.load(Ordering::Acquire)
    }

    /// For an event loop that has waited since then: whether to look again rather than sleep.
    #[doc(hidden)]
    pub fn is_worth_polling(&self, since: Instant) -> bool {
        self.polling.as_ref().is_some_and(|polling| polling.yield_for_result(since))
    }

    /// Has the waker woken when the result comes. False if it has come already.
    #[doc(hidden)]
    pub fn wake_when_ready(&self, waker: &Waker) -> bool {
        let mut inner = self.slot.inner.lock();
        inner.waker = (!self.is_ready()).then(|| waker.clone());
        inner.waker.is_some()
    }

    /// Another ticket for the same result, only to learn when that is there.
    #[doc(hidden)]
    pub fn twin(&self) -> Self {
        Self { slot: self.slot.clone(), polling: None }
    }

    fn poll_briefly(&self) {
        if let Some(polling) = self.polling.as_ref().filter(|_| !self.is_ready()) {
            polling.wait_for_result(|| self.is_ready());
        }
    }
}

impl<T> Future for Ticket<T> {
    type Output = Result<T, Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        let Contents { result, waker } = &mut *self.slot.inner.lock();
        match result.take() {
            Some(result) => Poll::Ready(result),
            None => {
                *waker = Some(context.waker().clone());
                Poll::Pending
            }
        }
    }
}

impl<T> fmt::Debug for Ticket<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket").field("is_ready", &self.is_ready()).finish()
    }
}

impl<T> Promise<T> {
    pub fn resolve(mut self, result: Result<T, Error>) {
        self.fill(result);
    }

    fn fill(&mut self, result: Result<T, Error>) {
        let Some(slot) = self.0.take() else { return };
        let mut inner = slot.inner.lock();
        inner.result = Some(result);
        let waker = inner.waker.take();
        slot.is_filled.store(true, Ordering::Release);
        drop(inner);
        slot.filled.notify_all();
        if let Some(waker) = waker {
            waker.wake();
        }
    }
}

impl<T> Drop for Promise<T> {
    fn drop(&mut self) {
        self.fill(Err(Error::Closed));
    }
}
