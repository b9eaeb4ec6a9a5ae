//! The table of processes. Linux has all of it in one file. Elsewhere `portable` has most of it, and
//! can be tested on Linux.

#[cfg(target_os = "linux")]
pub use super::linux::*;
#[cfg(target_os = "macos")]
pub use super::macos::*;
#[cfg(not(target_os = "linux"))]
pub use super::portable::*;

/// Whether the system tells who is at the other end of a socket.
pub const NAMES_PEERS: bool = cfg!(any(target_os = "linux", target_os = "macos"));

/// The process, and then its ancestors.
pub fn ancestry(pid: u32) -> Vec<u32> {
    let parent = |&pid: &u32| Some(entry(pid).ok()??.parent).filter(|&parent| parent != pid);
    std::iter::successors(Some(pid), parent).collect()
}

pub fn machine_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

/// With no id for a boot, the machine's name has to tell it from others.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn boot() -> String {
    String::new()
}

/// The socket's permissions alone decide who connects.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn peer(_stream: &super::socket::Stream) -> Option<u32> {
    None
}
