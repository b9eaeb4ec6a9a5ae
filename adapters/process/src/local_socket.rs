//! Sockets that only this user's processes on this machine can reach. Their paths may be of any
//! length. On Windows a socket is a named pipe, and a small file at its path leads to it.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io};

use crate::lines::is_transient;
use crate::system::Acceptor;
pub use crate::system::{Stream, connect};
use crate::waker::Waker;

/// A listening socket. Only [`Listener::close`] removes its file, so one that is left shows a crash.
#[derive(Debug)]
pub struct Listener {
    acceptor: Acceptor,
    waker: Waker,
    closed: AtomicBool,
}

impl Listener {
    /// Listens at `path`, and replaces a socket that is there: the caller must hold a lock that
    /// keeps other listeners away. The folder around it is created and made private, so it should
    /// hold nothing but sockets.
    pub fn bind(path: impl AsRef<Path>) -> io::Result<Self> {
        let waker = Waker::new()?;
        Ok(Self { acceptor: Acceptor::bind(path.as_ref())?, waker, closed: AtomicBool::new(false) })
    }

    /// Waits for the next client, on one thread at a time. `None` once the listener is closed.
    pub fn accept(&self) -> io::Result<Option<Stream>> {
        while !self.closed.load(Ordering::Acquire) {
            match self.acceptor.accept() {
                Err(error) if is_transient(&error) => {}
                accepted => return accepted.map(Some),
            }
            self.waker.wait_or_poll(self.acceptor.interests(), None);
        }
        Ok(None)
    }

    /// Removes the socket, and wakes a thread that waits in [`Listener::accept`].
    pub fn close(&self) {
        // A second call could remove the socket of the next listener.
        if !self.closed.swap(true, Ordering::AcqRel) {
            self.waker.wake();
            let _ = fs::remove_file(self.acceptor.path());
        }
    }
}
