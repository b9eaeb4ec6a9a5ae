//! What differs among operating systems. `unix` and `windows` each define the names that this file
//! passes on, and the rest of the crate is the same everywhere.

mod entry;
#[cfg(any(test, windows))]
#[cfg_attr(unix, allow(dead_code, reason = "Unix only runs its tests"))]
mod launcher;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub(crate) use entry::Entry;
#[cfg(unix)]
use unix as own;
#[cfg(windows)]
use windows as own;

pub(crate) use own::child::{
    Child, EndRequest, FAMILY_DIES_WITH_OWNER, HAS_SIGNALS, ask_to_exit, kill, signal_of,
};
pub use own::child::{close_inherited_pipes, command_for, spawn_detached};
#[cfg(windows)]
pub use own::console;
pub(crate) use own::files::file_id;
pub use own::files::{create_private_folder, private_file};
pub(crate) use own::pipe::{Pipe, input_pipe, output_pipe, waiting_bytes};
pub(crate) use own::socket::{
    Acceptor, connect_without_waiting, stream_on_standard_input, stream_to_child,
};
pub use own::socket::{Stream, connect};
pub(crate) use own::table::{
    NAMES_PEERS, boot, entries, entry, has_variable, holds_input_of, machine_name, pid_space,
};
pub(crate) use own::wait::{Flag, Interest, interest, poll};

/// What a pipe or a socket is waited for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    Input,
    Room,
    Either,
}

/// The process at the other end, and then its ancestors. It is empty if the system does not tell.
pub(crate) fn peer_ancestry(stream: &Stream) -> Vec<u32> {
    own::table::peer(stream).map(own::table::ancestry).unwrap_or_default()
}
