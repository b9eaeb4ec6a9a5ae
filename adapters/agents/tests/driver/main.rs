//! The driver, a few inputs at a time, with the real rules and Claude Code's translator.

#![allow(clippy::panic, clippy::unwrap_used)]

mod delivering;
mod ending;
mod full_disk;
mod heartbeats;
mod probing;
mod prompts;
mod rig;
mod tools;
