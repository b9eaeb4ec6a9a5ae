//! Threads that cannot be started are an error, and no panic.

use std::{io, thread};

pub fn spawn<T>(work: impl FnOnce() -> T + Send + 'static) -> io::Result<()> {
    thread::Builder::new().spawn(|| drop(work())).map(drop).map_err(explain)
}

pub fn explain(cause: io::Error) -> io::Error {
    io::Error::other(format!(
        "cannot start a thread: {cause}; raise the limit on processes or memory"
    ))
}
