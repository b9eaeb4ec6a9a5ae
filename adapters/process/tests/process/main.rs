//! Real processes and sockets.

#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic)]

mod local_socket;
