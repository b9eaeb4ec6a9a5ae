//! What differs among operating systems. Each file offers the same functions.

mod entry;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", allow(dead_code, reason = "Linux only runs its tests"))]
mod other_unix;

pub(crate) use entry::Entry;
#[cfg(target_os = "linux")]
pub(crate) use linux::*;
#[cfg(not(target_os = "linux"))]
pub(crate) use other_unix::*;
