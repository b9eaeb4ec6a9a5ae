//! Windows.
//!
//! Its pipes cannot be polled. But a read of no bytes ends when there is input, and takes none of it,
//! so `wait` can give the rest of the crate what `poll` gives it on Unix.

#![allow(
    unsafe_code,
    reason = "no crate has private pipes that one thread can wait for, or jobs that others can open"
)]

pub mod child;
pub mod console;
pub mod files;
mod handles;
mod job;
mod operation;
pub mod pipe;
mod security;
pub mod socket;
pub mod table;
pub mod wait;
