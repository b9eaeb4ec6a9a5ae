//! The short way for a plain command: the caller's thread submits it, and takes its answer.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Sender;
use std::task::{Wake, Waker};
use std::time::{Duration, Instant};

use lastword::{Answer, Ticket};
use parking_lot::Mutex;

use super::Bridge;
use super::callbacks::{Callback, Outcome, WakeGuard, reply_json};
use crate::commands;
use crate::failure::Failure;
use crate::results::Answered;

/// Longer parameters would keep the caller's thread from its other work.
const MAX_PARAMS_BYTES: usize = 64 << 10;

impl Bridge {
    /// Submits a command without waiting. With None nothing was done, and [`Bridge::call`] is the way:
    /// it takes other methods, words the errors, and can wait for room or for earlier calls.
    pub fn try_submit(&self, method: &str, params: &str) -> Option<Submitted> {
        if params.len() > MAX_PARAMS_BYTES || self.unsubmitted.load(Ordering::Acquire) > 0 {
            return None;
        }
        let request = commands::parse_text(method, Some(params)).ok()?;
        let served = self.served.lock();
        let served = served.as_ref().filter(|it| it.supervisor_for(&request.command).is_none())?;
        let ticket = served.host.try_submit(request)?;
        *self.last_direct.lock() = Some(ticket.twin());
        Some(Submitted(ticket))
    }

    /// A queue for the answers that one event loop waits for.
    pub fn answers(&self) -> Answers {
        Answers {
            waiting: VecDeque::new(),
            since: Instant::now(),
            callbacks: self.callbacks.clone(),
        }
    }
}

/// A command whose answer has yet to be taken.
pub struct Submitted(Ticket<Answer>);

impl Submitted {
    /// Waits for the answer for about this long.
    pub fn is_ready_within(&self, time: Duration) -> bool {
        self.0.is_ready_within(time)
    }

    /// Waits, and gives `{"result": …}` or `{"error": …}`.
    pub fn reply(self) -> String {
        reply_json(self.wait())
    }

    fn wait(self) -> Result<Answered, Failure> {
        Ok(Answered { answer: self.0.wait()? })
    }
}

/// Commands in the order of their submission. A loop takes a whole batch's answers at once.
pub struct Answers {
    waiting: VecDeque<Submitted>,
    /// When the wait for the oldest began.
    since: Instant,
    callbacks: Sender<Callback>,
}

impl Answers {
    /// Adds the latest.
    pub fn push(&mut self, submitted: Submitted) {
        if self.waiting.is_empty() {
            self.since = Instant::now();
        }
        self.waiting.push_back(submitted);
    }

    /// The replies that are there, if any, as a JSON array, and how many they are.
    pub fn take(&mut self) -> Option<(String, usize)> {
        let ready = self.waiting.iter().take_while(|it| it.0.is_ready()).count();
        let replies =
            Vec::from_iter(self.waiting.drain(..ready).map(|it| Outcome::from(it.wait())));
        replies.first()?;
        self.since = Instant::now();
        Some((serde_json::to_string(&replies).ok()?, ready))
    }

    /// Whether the loop should take again on its next round, rather than ask to be woken.
    pub fn is_worth_polling(&self) -> bool {
        self.waiting.front().is_some_and(|oldest| oldest.0.is_worth_polling(self.since))
    }

    /// Calls back once there is a reply to take. If `may_wait`, as for an interpreter's lock, that is
    /// done on a thread of the bridge's and not on the writer's.
    pub fn when_ready(&self, call_back: Box<dyn FnOnce() + Send>, may_wait: bool) {
        let guard = Mutex::new(Some(WakeGuard::new(call_back)));
        let waiter = Waiter { guard, callbacks: may_wait.then(|| self.callbacks.clone()) };
        let waker = Waker::from(Arc::new(waiter));
        if !self.waiting.front().is_some_and(|oldest| oldest.0.wake_when_ready(&waker)) {
            waker.wake();
        }
    }
}

struct Waiter {
    guard: Mutex<Option<WakeGuard>>,
    callbacks: Option<Sender<Callback>>,
}

impl Wake for Waiter {
    fn wake(self: Arc<Self>) {
        let guard = self.guard.lock().take();
        if let Some((callbacks, guard)) = self.callbacks.as_ref().zip(guard) {
            let _ = callbacks.send(Callback::Wake(guard));
        }
    }
}
