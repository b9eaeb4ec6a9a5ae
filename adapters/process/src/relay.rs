//! The program that an agent starts as its MCP server. It only passes bytes to and from the host.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::path::Path;
use std::thread;

use crate::lines::READ_BYTES;
use crate::local_socket;

/// Joins `input` and `output` to a [`ToolSocket`](crate::ToolSocket), until either side has ended.
pub fn relay_tools(
    socket: impl AsRef<Path>,
    mut input: impl Read + Send + 'static,
    mut output: impl Write,
) -> io::Result<()> {
    let mut replies = local_socket::connect(socket)?;
    let mut requests = replies.try_clone()?;
    thread::Builder::new().name("lastword-relay".into()).spawn(move || {
        let _ = copy_unbuffered(&mut input, &mut requests);
        let _ = requests.shutdown(Shutdown::Write);
    })?;
    copy_unbuffered(&mut replies, &mut output)
}

fn copy_unbuffered(from: &mut impl Read, to: &mut impl Write) -> io::Result<()> {
    let mut buffer = [0; READ_BYTES];
    loop {
        match from.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(count) => to.write_all(&buffer[..count]).and_then(|()| to.flush())?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}
