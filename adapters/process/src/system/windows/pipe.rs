//! One end of a named pipe, with the methods of a Unix socket.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, OwnedHandle, RawHandle};
use std::process::Stdio;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use windows_sys::Win32::Foundation::{
    ERROR_BROKEN_PIPE, ERROR_NO_DATA, ERROR_OPERATION_ABORTED, ERROR_PIPE_NOT_CONNECTED,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, PIPE_ACCESS_DUPLEX,
    SECURITY_IDENTIFICATION,
};
use windows_sys::Win32::System::Pipes::{
    CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES, PeekNamedPipe,
};

use super::handles::{check, is_any, own, wide};
use super::operation::Operation;
use super::security::OwnerOnly;
use super::wait::{Flag, poll};
use crate::random::random;

/// How much a pipe holds in each direction, and the most that one read or write takes.
const BUFFER_BYTES: usize = 64 << 10;
const PEER_HAS_CLOSED: [u32; 3] = [ERROR_BROKEN_PIPE, ERROR_NO_DATA, ERROR_PIPE_NOT_CONNECTED];

/// One end of a connection.
#[derive(Debug)]
pub struct Pipe(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    handle: Arc<OwnedHandle>,
    mode: Mutex<Mode>,
    writing: Mutex<Writing>,
    input_is_shut: Flag,
}

#[derive(Clone, Copy, Debug, Default)]
struct Mode {
    is_nonblocking: bool,
    read_timeout: Option<Duration>,
    write_timeout: Option<Duration>,
}

/// A write that would block goes on, but its bytes count as written only once they are in the pipe. So
/// the caller offers them again, and what it has written survives its death.
#[derive(Debug, Default)]
struct Writing {
    under_way: Option<Operation>,
    unreported: usize,
}

/// Our end, and the one that the child reads.
pub fn input_pipe() -> io::Result<(Pipe, Stdio)> {
    output_pipe()
}

/// Our end, and the one that the child writes.
pub fn output_pipe() -> io::Result<(Pipe, Stdio)> {
    let (ours, theirs) = pair(0)?;
    ours.set_nonblocking(true)?;
    Ok((ours, theirs.into()))
}

pub fn waiting_bytes(pipe: &Pipe) -> u64 {
    peek(pipe).unwrap_or(0) as u64
}

/// How many bytes a pipe has for its reader.
pub(super) fn peek(pipe: &impl AsRawHandle) -> io::Result<usize> {
    let (pipe, mut count) = (pipe.as_raw_handle(), 0);
    // SAFETY: it writes only the count.
    check(unsafe { PeekNamedPipe(pipe, null_mut(), 0, null_mut(), &mut count, null_mut()) })?;
    Ok(count as usize)
}

/// The second end is opened with these flags.
pub(super) fn pair(flags: u32) -> io::Result<(Pipe, OwnedHandle)> {
    let name = format!("{:x}", random());
    Ok((Pipe::new(create_instance(&name, true)?.into())?, open(&name, flags)?))
}

/// The server's end for one client. The first fails if anyone has that name already.
pub(super) fn create_instance(name: &str, is_first: bool) -> io::Result<OwnedHandle> {
    let (name, security, bytes) = (wide(&full_name(name)), OwnerOnly::new()?, BUFFER_BYTES as u32);
    let first = if is_first { FILE_FLAG_FIRST_PIPE_INSTANCE } else { 0 };
    // SAFETY: the name ends with a zero, both outlive the call, and the handle is new.
    unsafe {
        own(CreateNamedPipeW(
            name.as_ptr(),
            PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | first,
            PIPE_REJECT_REMOTE_CLIENTS,
            PIPE_UNLIMITED_INSTANCES,
            bytes,
            bytes,
            0,
            security.attributes(),
        ))
    }
}

/// A client's end. The server cannot act in this user's name.
pub(super) fn open(name: &str, flags: u32) -> io::Result<OwnedHandle> {
    let mut options = File::options();
    options.read(true).write(true).custom_flags(flags).security_qos_flags(SECURITY_IDENTIFICATION);
    Ok(options.open(full_name(name))?.into())
}

fn full_name(name: &str) -> String {
    format!(r"\\.\pipe\lastword-{name}")
}

impl Pipe {
    /// The handle was opened for overlapped operations.
    pub(super) fn new(handle: Arc<OwnedHandle>) -> io::Result<Self> {
        let (mode, writing) = Default::default();
        Ok(Self(Shared { handle, mode, writing, input_is_shut: Flag::new()? }.into()))
    }

    /// Another handle on the same end.
    pub fn try_clone(&self) -> io::Result<Self> {
        Ok(Self(self.0.clone()))
    }

    /// `None` waits for ever.
    pub fn set_read_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        self.0.mode.lock().read_timeout = timeout;
        Ok(())
    }

    /// `None` waits for ever.
    pub fn set_write_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        self.0.mode.lock().write_timeout = timeout;
        Ok(())
    }

    /// Ends a read that waits, and those to come. A pipe cannot be shut for writing.
    pub fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        (how == Shutdown::Read)
            .then(|| self.0.input_is_shut.raise())
            .ok_or(ErrorKind::Unsupported.into())
    }

    /// After a write has given `WouldBlock`, the next must begin with the same bytes.
    pub(crate) fn set_nonblocking(&self, is_nonblocking: bool) -> io::Result<()> {
        self.0.mode.lock().is_nonblocking = is_nonblocking;
        Ok(())
    }

    pub(super) fn await_input(&self) -> io::Result<Operation> {
        Operation::read(&self.0.handle, 0)
    }

    /// None if no write is under way.
    pub(super) fn end_of_write(&self) -> Option<Flag> {
        Some(self.0.writing.lock().under_way.as_ref()?.done.clone())
    }

    fn read_some(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let Mode { is_nonblocking, read_timeout, .. } = *self.0.mode.lock();
        loop {
            let most = if is_nonblocking { peek(self)? } else { BUFFER_BYTES };
            if most == 0 {
                return Err(ErrorKind::WouldBlock.into());
            }
            let mut read = Operation::read(&self.0.handle, buffer.len().min(most))?;
            if !read.has_ended() {
                poll(&mut [read.done.interest(), self.0.input_is_shut.interest()], read_timeout);
            }
            match read.finish().map_err(as_timeout) {
                // The peer wrote nothing, which is not the end.
                Ok([]) if !buffer.is_empty() => {}
                Ok(mut bytes) => return bytes.read(buffer),
                Err(_) if self.0.input_is_shut.is_up() => return Ok(0),
                Err(error) => return Err(error),
            }
        }
    }

    fn write_some(&self, bytes: &[u8]) -> io::Result<usize> {
        let Mode { is_nonblocking, write_timeout, .. } = *self.0.mode.lock();
        let mut writing = self.0.writing.lock();
        if writing.unreported == 0 {
            let start =
                || Operation::write(&self.0.handle, &bytes[..bytes.len().min(BUFFER_BYTES)]);
            let mut write = writing.under_way.take().map_or_else(start, Ok)?;
            match (write.has_ended(), is_nonblocking) {
                (true, _) => {}
                (false, true) => {
                    writing.under_way = Some(write);
                    return Err(ErrorKind::WouldBlock.into());
                }
                (false, false) => poll(&mut [write.done.interest()], write_timeout),
            }
            writing.unreported = write.finish().map_err(as_timeout)?.len();
        }
        let count = writing.unreported.min(bytes.len());
        writing.unreported -= count;
        Ok(count)
    }
}

/// An operation is cancelled when its time is over.
fn as_timeout(error: io::Error) -> io::Error {
    if is_any(&error, &[ERROR_OPERATION_ABORTED]) { ErrorKind::TimedOut.into() } else { error }
}

impl Read for &Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.read_some(buffer) {
            Err(error) if is_any(&error, &PEER_HAS_CLOSED) => Ok(0),
            result => result,
        }
    }
}

impl Write for &Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.write_some(bytes) {
            Err(error) if is_any(&error, &PEER_HAS_CLOSED) => Err(ErrorKind::BrokenPipe.into()),
            result => result,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self).read(buffer)
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl AsRawHandle for Pipe {
    fn as_raw_handle(&self) -> RawHandle {
        self.0.handle.as_raw_handle()
    }
}
