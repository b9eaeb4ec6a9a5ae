//! Starts, watches and ends agents' processes.
//!
//! A [`Link`] is one running agent. An [`Identity`] is what a host stores to find that agent again
//! after a crash. A [`holder`] keeps a link open while there is no host. None of them shows descriptors or
//! signals to its caller, or decides an outcome.

mod family;
mod folders;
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
mod survey;
mod system;
mod tool_socket;
#[cfg(feature = "transport")]
mod transport;
mod waker;

pub use folders::{real_path, state_folder};
pub use identity::{Identity, RemoteMark, end_regardless, end_together};
pub use link::Link;
pub use mark::{is_from_an_agent, is_inside_an_agent};
pub use random::random;
pub use received::{EndCause, Exit, Output, Received};
pub use relay::{END_OF_INPUT, relay};
pub use remote::{remote_end_line, remote_line};
pub use survey::Survey;
#[cfg(windows)]
pub use system::console;
pub use system::{
    close_inherited_pipes, command_for, create_private_folder, private_file, spawn_detached,
};
pub use tool_socket::ToolSocket;
#[cfg(feature = "transport")]
pub use transport::Transport;
pub use waker::Waker;
