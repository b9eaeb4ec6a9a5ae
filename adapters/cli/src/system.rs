//! What the command does in another way on each system. `unix` and `windows` define the same names.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

pub const SIGINT: i32 = 2;

/// A console's event on Windows counts as the signal that means the same.
pub struct Signal {
    pub number: i32,
    pub is_from_terminal: bool,
}
