//! Named pipes that are found by a path, as Unix sockets are.
//!
//! The file at that path holds `PID-STARTED-RANDOM`, which names the listener's process. The pipe's name
//! is that and the file's own id, so a copy of the file leads nowhere.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::windows::io::{AsHandle, AsRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use windows_sys::Win32::Foundation::{
    ERROR_NO_DATA, ERROR_OPERATION_ABORTED, ERROR_PIPE_BUSY, ERROR_PIPE_CONNECTED,
};
use windows_sys::Win32::Storage::FileSystem::FILE_FLAG_OVERLAPPED;
use windows_sys::Win32::System::Pipes::GetNamedPipeServerProcessId;

use super::files::{create_private_folder, id_of};
use super::handles::{check, is_any};
use super::operation::Operation;
use super::pipe::{self, Pipe};
use super::table;
use super::wait::Interest;
use crate::random::random;

/// How many clients can wait to be accepted.
const BACKLOG: usize = 16;
/// How long one more waits for its place.
const PATIENCE: Duration = Duration::from_secs(10);
const LONGEST_TOKEN: u64 = 128;

/// One end of a connection.
pub type Stream = Pipe;

/// The error is `NotFound` if there is no socket, and `ConnectionRefused` if its listener went away
/// and left it.
pub fn connect(path: impl AsRef<Path>) -> io::Result<Stream> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match try_to_connect(path.as_ref()) {
            Err(error) if is_any(&error, &[ERROR_PIPE_BUSY]) && Instant::now() < deadline => {}
            result => return result,
        }
        thread::sleep(Duration::from_millis(5));
    }
}

/// As [`connect`], but it fails at once if the listener is too far behind. The stream never blocks.
pub fn connect_without_waiting(path: &Path) -> io::Result<Stream> {
    let stream = try_to_connect(path)?;
    stream.set_nonblocking(true).map(|()| stream)
}

fn try_to_connect(path: &Path) -> io::Result<Stream> {
    let (file, mut token) = (File::open(path)?, String::new());
    let _ = (&file).take(LONGEST_TOKEN).read_to_string(&mut token);
    if !token.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        return Err(ErrorKind::ConnectionRefused.into());
    }
    let handle = match pipe::open(&pipe_name(&file, &token)?, FILE_FLAG_OVERLAPPED) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(ErrorKind::ConnectionRefused.into())
        }
        opened => opened,
    }?;
    // Anyone can make a pipe with the name of a dead listener's.
    let mut server = 0;
    // SAFETY: it writes only the pid.
    check(unsafe { GetNamedPipeServerProcessId(handle.as_raw_handle(), &mut server) })?;
    match start_of_token(server)? {
        Some(start) if token.starts_with(&start) => Pipe::new(handle.into()),
        _ => Err(ErrorKind::ConnectionRefused.into()),
    }
}

fn start_of_token(pid: u32) -> io::Result<Option<String>> {
    Ok(table::entry(pid)?.map(|entry| format!("{pid}-{}-", entry.started)))
}

fn pipe_name(file: &File, token: &str) -> io::Result<String> {
    id_of(file).map(|(disk, file)| format!("{token}-{disk:x}-{file:x}"))
}

/// Our end of a connection, and the other as a child's standard input.
pub fn stream_to_child() -> io::Result<(Stream, Stdio)> {
    pipe::pair(FILE_FLAG_OVERLAPPED).map(|(ours, theirs)| (ours, theirs.into()))
}

/// The child's side of [`stream_to_child`].
pub fn stream_on_standard_input() -> io::Result<Stream> {
    let handle = io::stdin().as_handle().try_clone_to_owned()?;
    pipe::peek(&handle).and_then(|_| Pipe::new(handle.into()))
}

/// A listening socket that never blocks. Dropping it leaves its file.
#[derive(Debug)]
pub struct Acceptor {
    path: PathBuf,
    name: String,
    /// Oldest first, which is how the system gives them to clients.
    instances: Mutex<Vec<Instance>>,
}

#[derive(Debug)]
struct Instance {
    handle: Arc<OwnedHandle>,
    /// None once it has a client.
    awaiting: Option<Operation>,
}

impl Acceptor {
    /// Replaces a socket that is there. The folder around it is created.
    pub fn bind(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        create_private_folder(path.parent().ok_or(ErrorKind::InvalidInput)?)?;
        let start = start_of_token(std::process::id())?.ok_or(ErrorKind::Unsupported)?;
        let token = format!("{start}{:x}", random());
        let _ = fs::remove_file(&path);
        let mut file = File::create(&path)?;
        let name = pipe_name(&file, &token)?;
        let instances = (0..BACKLOG)
            .map(|place| Instance::new(pipe::create_instance(&name, place == 0)?.into()));
        let instances = Mutex::new(instances.collect::<io::Result<_>>()?);
        file.write_all(token.as_bytes())?;
        Ok(Self { path, name, instances })
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The error is `WouldBlock` if no client waits.
    pub fn accept(&self) -> io::Result<Stream> {
        let mut instances = self.instances.lock();
        let place =
            instances.iter_mut().position(Instance::has_client).ok_or(ErrorKind::WouldBlock)?;
        instances.push(Instance::new(pipe::create_instance(&self.name, false)?.into())?);
        Pipe::new(instances.remove(place).handle)
    }

    pub fn interests(&self) -> Vec<Interest<'_>> {
        let interest =
            |it: &Instance| it.awaiting.as_ref().map_or(Interest::Ready, |it| it.done.interest());
        self.instances.lock().iter().map(interest).collect()
    }
}

impl Instance {
    fn new(handle: Arc<OwnedHandle>) -> io::Result<Self> {
        match Operation::await_client(&handle) {
            // A client was quicker, and may even have left its message and gone.
            Err(error) if is_any(&error, &[ERROR_PIPE_CONNECTED, ERROR_NO_DATA]) => {
                Ok(Self { handle, awaiting: None })
            }
            awaiting => Ok(Self { awaiting: Some(awaiting?), handle }),
        }
    }

    fn has_client(&mut self) -> bool {
        if let Some(mut ended) = self.awaiting.take_if(|awaiting| awaiting.has_ended())
            // The system cancels it when the thread that began it exits.
            && ended.finish().is_err_and(|error| is_any(&error, &[ERROR_OPERATION_ABORTED]))
            && let Ok(again) = Self::new(self.handle.clone())
        {
            *self = again;
        }
        self.awaiting.is_none()
    }
}
