//! A result that another thread gives, and that is waited for only so long.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::fault::Fault;

/// A channel would spin and yield first, on cores that the server needs.
pub(crate) struct Reply<T>(Mutex<Option<Result<T, Fault>>>, Condvar);

impl<T> Reply<T> {
    pub fn new() -> Arc<Self> {
        Arc::new(Self(Mutex::new(None), Condvar::new()))
    }

    pub fn give(&self, result: Result<T, Fault>) {
        *self.0.lock() = Some(result);
        self.1.notify_one();
    }

    pub fn take(&self, timeout: Duration) -> Result<T, Fault> {
        let mut slot = self.0.lock();
        self.1.wait_while_for(&mut slot, |slot| slot.is_none(), timeout);
        slot.take().unwrap_or_else(|| Err(Fault::retryable(format!("no answer in {timeout:.1?}"))))
    }
}

pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) -> Result<(), Fault> {
    let spawned = thread::Builder::new().name("lastword-postgres".into()).spawn(work);
    spawned.map(drop).map_err(|cause| Fault::retryable(format!("cannot start a thread: {cause}")))
}
