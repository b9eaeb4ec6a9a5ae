//! Lets any thread end another's wait.

use std::io;
use std::time::{Duration, Instant};

use crate::system::{self, Flag, Interest};

/// Some systems refuse a timeout of more than 24 days.
const LONGEST_POLL: Duration = Duration::from_secs(24 * 60 * 60);

/// Ends one thread's [`Waker::wait`], or its wait in [`Link::next`](crate::Link::next). A wake that
/// comes before the wait is kept for it, and several count as one.
#[derive(Clone, Debug)]
pub struct Waker(Flag);

impl Waker {
    /// This fails if the process may open no more files.
    pub fn new() -> io::Result<Self> {
        Flag::new().map(Self)
    }

    /// Never blocks.
    pub fn wake(&self) {
        self.0.raise();
    }

    /// Blocks until a wake or the deadline.
    pub fn wait(&self, deadline: Option<Instant>) {
        while !self.wait_or_poll(Vec::new(), deadline) && !has_passed(deadline) {}
    }

    /// Also returns when one of `interests` is ready, or for no reason. Says whether it took a wake.
    pub(crate) fn wait_or_poll<'a>(
        &'a self,
        mut interests: Vec<Interest<'a>>,
        deadline: Option<Instant>,
    ) -> bool {
        interests.push(self.0.interest());
        poll_until(&mut interests, deadline);
        self.0.lower()
    }
}

/// It can return for no reason, so the caller looks at everything again.
pub(crate) fn poll_until(interests: &mut [Interest], deadline: Option<Instant>) {
    let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    system::poll(interests, left.map(|left| left.min(LONGEST_POLL)));
}

pub(crate) fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}
