//! Starts, watches and ends agents' processes. On Windows this crate is empty.

#![cfg(unix)]

pub mod local_socket;
