//! Lets any thread end another's wait.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::system;

/// Some systems refuse a timeout of more than 24 days.
const LONGEST_POLL: Duration = Duration::from_secs(24 * 60 * 60);

/// Ends one thread's [`Waker::wait`], or its wait in [`Link::next`](crate::Link::next). A wake that
/// comes before the wait is kept for it, and several count as one.
#[derive(Clone, Debug)]
pub struct Waker {
    sender: Arc<OwnedFd>,
    receiver: Arc<OwnedFd>,
}

impl Waker {
    /// This fails if the process may open no more files.
    pub fn new() -> io::Result<Self> {
        let (sender, receiver) = system::wake_channel()?;
        Ok(Self { sender, receiver })
    }

    /// Never blocks.
    pub fn wake(&self) {
        // If the channel is full, a wake is pending already.
        let _ = rustix::io::write(&self.sender, &1_u64.to_ne_bytes());
    }

    /// Blocks until a wake or the deadline.
    pub fn wait(&self, deadline: Option<Instant>) {
        while !self.wait_or_poll(Vec::new(), deadline) && !has_passed(deadline) {}
    }

    /// Also returns when one of `interests` is ready, or for no reason. Says whether it took a wake.
    pub(crate) fn wait_or_poll<'fd>(
        &'fd self,
        mut interests: Vec<PollFd<'fd>>,
        deadline: Option<Instant>,
    ) -> bool {
        interests.push(PollFd::new(&self.receiver, PollFlags::IN));
        poll_until(&mut interests, deadline);
        let mut was_woken = false;
        while matches!(rustix::io::read(&self.receiver, &mut [0; 64]), Ok(1..)) {
            was_woken = true;
        }
        was_woken
    }
}

/// It can return for no reason, so the caller looks at everything again.
pub(crate) fn poll_until(interests: &mut [PollFd], deadline: Option<Instant>) {
    let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    let timeout = left.and_then(|left| Timespec::try_from(left.min(LONGEST_POLL)).ok());
    let _ = poll(interests, timeout.as_ref());
}

pub(crate) fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}
