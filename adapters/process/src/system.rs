//! What differs among operating systems. Linux has all of it in one file. Elsewhere `portable` has
//! most of it, and can be tested on Linux.

mod entry;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", allow(dead_code, reason = "Linux only runs its tests"))]
mod portable;

use std::os::unix::net::UnixStream;

pub(crate) use entry::Entry;
#[cfg(target_os = "linux")]
pub(crate) use linux::*;
#[cfg(target_os = "macos")]
pub(crate) use macos::*;
#[cfg(not(target_os = "linux"))]
pub(crate) use portable::*;

/// Whether the system tells who is at the other end of a socket.
pub(crate) const NAMES_PEERS: bool = cfg!(any(target_os = "linux", target_os = "macos"));

/// The process at the other end, and then its ancestors. It is empty if the system does not tell.
pub(crate) fn peer_ancestry(stream: &UnixStream) -> Vec<u32> {
    let parent = |&pid: &u32| Some(entry(pid).ok()??.parent).filter(|&parent| parent != pid);
    std::iter::successors(peer(stream), parent).collect()
}

/// With no id for a boot, the machine's name has to tell it from others.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub(crate) fn boot() -> String {
    String::new()
}

/// The socket's permissions alone decide who connects.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn peer(_stream: &UnixStream) -> Option<u32> {
    None
}
