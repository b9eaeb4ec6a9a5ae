//! What a host's own programs need for the local sockets that agents can reach.

use std::io::{self, Read, Write};
use std::path::Path;

use lastword_process::local_socket::Stream;

/// The whole of a [tool relay](super::Agent::tool_relay). Give it the program's last argument, and
/// its standard input and output. It returns when either side has ended.
pub fn relay_tools(
    socket: impl AsRef<Path>,
    input: impl Read + Send + 'static,
    output: impl Write,
) -> io::Result<()> {
    lastword_process::relay(socket, input, output)
}

/// Whether the other end of this socket descends from this process, or was started by one of its
/// supervised agents and has gone to the background. If so, what it asks is an agent's doing and not
/// a person's. Only Linux, macOS and Windows tell: elsewhere, false. On Unix it takes a `UnixStream`.
pub fn is_from_an_agent(stream: &Stream) -> bool {
    lastword_process::is_from_an_agent(stream)
}
