//! The store, on the simulated disk and the real one.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers")]

mod simulated;
