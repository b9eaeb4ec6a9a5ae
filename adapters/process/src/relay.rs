//! Passes a program's standard input and output to and from a socket of lines. An agent's MCP server
//! is such a program.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::path::Path;
use std::thread;

use crate::lines::READ_BYTES;
use crate::local_socket;

/// A relay's last line. A pipe on Windows cannot be closed in one direction, and no JSON is like this.
pub const END_OF_INPUT: &str = "\u{4}";

/// Joins `input` and `output` to a socket, such as a [`ToolSocket`](crate::ToolSocket), until the other
/// side has closed it.
pub fn relay(
    socket: impl AsRef<Path>,
    mut input: impl Read + Send + 'static,
    mut output: impl Write,
) -> io::Result<()> {
    let mut replies = local_socket::connect(socket)?;
    let mut requests = replies.try_clone()?;
    thread::Builder::new().name("lastword-relay".into()).spawn(move || {
        let _ = copy_unbuffered(&mut input, &mut requests);
        let _ = requests.write_all(format!("\n{END_OF_INPUT}\n").as_bytes());
        // A host of the first release knows only this.
        let _ = requests.shutdown(Shutdown::Write);
    })?;
    copy_unbuffered(&mut replies, &mut output)
}

/// `io::copy` may use `splice`, which can hold a pipe's lock while it waits for the socket.
fn copy_unbuffered(from: &mut impl Read, to: &mut impl Write) -> io::Result<()> {
    let mut buffer = [0; READ_BYTES];
    loop {
        match from.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(count) => to.write_all(&buffer[..count]).and_then(|()| to.flush())?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            // The other side has closed it with some of the input unread.
            Err(error) if error.kind() == io::ErrorKind::ConnectionReset => return Ok(()),
            Err(error) => return Err(error),
        }
    }
}
