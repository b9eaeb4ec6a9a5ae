//! All that only a Mac can run.

use std::os::unix::net::UnixStream;

use nix::sys::socket::{getsockopt, sockopt::LocalPeerPid};
use sysctl::{Ctl, Sysctl};

/// Changes when the machine restarts, and not when a laptop takes a new name from its network.
pub fn boot() -> String {
    Ctl::new("kern.bootsessionuuid").and_then(|id| id.value_string()).unwrap_or_default()
}

/// The process at the other end.
pub fn peer(stream: &UnixStream) -> Option<u32> {
    getsockopt(stream, LocalPeerPid).ok()?.try_into().ok()
}
