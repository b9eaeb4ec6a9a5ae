//! A result that is on its way: something to block on, or to await on any executor.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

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
    filled: Condvar,
}

struct Contents<T> {
    result: Option<Result<T, Error>>,
    waker: Option<Waker>,
}

pub(super) fn pair<T>(polling: &Arc<Polling>) -> (Promise<T>, Ticket<T>) {
    let inner = Mutex::new(Contents { result: None, waker: None });
    let slot = Arc::new(Slot { inner, filled: Condvar::new() });
    (
        Promise(Some(slot.clone())),
        Ticket { slot, polling: polling.is_on().then(|| polling.clone()) },
    )
}

impl<T> Ticket<T> {
    /// Blocks until the result is there.
    pub fn wait(self) -> Result<T, Error> {
        if let Some(polling) = &self.polling {
            polling.wait_for_result(|| self.is_ready());
        }
        let mut inner = self.slot.inner.lock();
        loop {
            if let Some(result) = inner.result.take() {
                return result;
            }
            self.slot.filled.wait(&mut inner);
        }
    }

    /// Waits for the result for at most this long, and leaves it there.
    #[doc(hidden)]
    pub fn is_ready_within(&self, time: std::time::Duration) -> bool {
        let mut inner = self.slot.inner.lock();
        self.slot.filled.wait_while_for(&mut inner, |inner| inner.result.is_none(), time);
        inner.result.is_some()
    }

    /// Whether [`Ticket::wait`] would return at once.
    pub fn is_ready(&self) -> bool {
        self.slot.inner.lock().result.is_some()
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
        let filled = Contents { result: Some(result), waker: None };
        let Contents { waker, .. } = std::mem::replace(&mut *slot.inner.lock(), filled);
        slot.filled.notify_one();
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
