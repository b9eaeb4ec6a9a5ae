//! Linux, macOS and the other Unixes.

pub mod child;
pub mod files;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
pub mod pipe;
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", allow(dead_code, reason = "Linux only runs its tests"))]
mod portable;
pub mod socket;
pub mod table;
pub mod wait;
