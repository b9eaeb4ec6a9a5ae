//! Starts, watches and ends agents' processes. On Windows this crate is empty.
//!
//! A [`Link`] is one running agent. An [`Identity`] is what a host stores to find that agent again
//! after a crash. A [`holder`] keeps a link open while there is no host. None of them shows descriptors or
//! signals to its caller, or decides an outcome.

#![cfg(unix)]

mod family;
pub mod holder;
mod identity;
mod lines;
mod link;
pub mod local_socket;
mod mark;
mod pipes;
mod process;
mod random;
mod received;
mod relay;
mod remote;
mod system;
mod tool_socket;
#[cfg(feature = "transport")]
mod transport;
mod waker;

pub use identity::{Identity, RemoteMark, end_regardless, end_together};
pub use link::Link;
pub use mark::{is_from_an_agent, is_inside_an_agent};
pub use random::random;
pub use received::{EndCause, Exit, Output, Received};
pub use relay::relay_tools;
pub use remote::{remote_end_line, remote_line};
pub use tool_socket::ToolSocket;
#[cfg(feature = "transport")]
pub use transport::Transport;
pub use waker::Waker;
