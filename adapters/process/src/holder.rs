//! A small process that owns one agent's pipes, so that they outlive the host.
//!
//! The holder numbers and times the agent's output, and keeps it until a host's [`Commit`] says that
//! it is dealt with. A commit also carries the host's checkpoint and the lines to write, and counts
//! whole or not at all. So the next host knows exactly what the agent has been given.
//!
//! The holder reads neither lines nor checkpoints, and decides no outcome. With no host, all that it
//! does is to end the agent. It then leaves its spool in a file, and exits.

mod channel;
mod home;
mod link;
mod messages;
mod server;
mod spool;
mod watchdog;

use std::io;

use channel::Channel;
pub use home::Home;
pub use link::{Attachment, HeldLink, Spawn};
use messages::Start;
pub use messages::{Action, Appendix, Commit, Note, Role, StopStatus};

/// The whole of a holder's program. A host gives it a socket as its standard input.
pub fn hold() -> io::Result<()> {
    crate::system::close_inherited_pipes();
    let stream = crate::system::stream_on_standard_input()
        .map_err(|_| io::Error::other("only a lastword host can start a holder"))?;
    let mut host = Channel::open(stream)?;
    match host.wait_for(None)? {
        Start::Hold(terms) => server::serve(*terms, host),
        Start::Watch => watchdog::watch(host),
    }
}
