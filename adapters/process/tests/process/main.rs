//! Real processes and sockets.

#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic)]

#[cfg(target_os = "linux")]
mod identity;
mod link;
mod local_socket;
mod remote;
mod support;
#[cfg(target_os = "linux")]
mod tools;
