//! Real processes and sockets. On Unix the agents are shell scripts.

#![allow(clippy::unwrap_used, clippy::panic)]

#[cfg(target_os = "linux")]
mod identity;
#[cfg(unix)]
mod link;
mod local_socket;
#[cfg(unix)]
mod remote;
#[cfg(unix)]
mod shell;
mod support;
#[cfg(target_os = "linux")]
mod tools;
mod without_shell;
