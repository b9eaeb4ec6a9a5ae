//! Waits for several descriptors at once.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};

use crate::system::Wanted;

pub type Interest<'a> = PollFd<'a>;

pub fn interest(source: &impl AsFd, wanted: Wanted) -> Interest<'_> {
    let flags = match wanted {
        Wanted::Input => PollFlags::IN,
        Wanted::Room => PollFlags::OUT,
        Wanted::Either => PollFlags::IN | PollFlags::OUT,
    };
    PollFd::new(source, flags)
}

/// It can return for no reason.
pub fn poll(interests: &mut [Interest], timeout: Option<Duration>) {
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    let _ = rustix::event::poll(interests, timeout.as_ref());
}

/// One thread raises it, and another can wait for that.
#[derive(Clone, Debug)]
pub struct Flag {
    sender: Arc<OwnedFd>,
    receiver: Arc<OwnedFd>,
}

impl Flag {
    pub fn new() -> io::Result<Self> {
        let (sender, receiver) = super::table::wake_channel()?;
        Ok(Self { sender, receiver })
    }

    pub fn raise(&self) {
        // If the channel is full, the flag is up already.
        let _ = rustix::io::write(&self.sender, &1_u64.to_ne_bytes());
    }

    /// Says whether it was up.
    pub fn lower(&self) -> bool {
        let mut was_up = false;
        while matches!(rustix::io::read(&self.receiver, &mut [0; 64]), Ok(1..)) {
            was_up = true;
        }
        was_up
    }

    pub fn interest(&self) -> Interest<'_> {
        interest(&self.receiver, Wanted::Input)
    }
}
