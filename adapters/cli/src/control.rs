//! The socket over which `lastword stop` reaches a live `lastword run`: one line each way. It is
//! in a folder that only this user can enter.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use lastword::supervisor::is_from_an_agent;
use lastword::{Answer, Command};
use serde::de::DeserializeOwned;
use serde_json::json;

const FOLDER: &str = "control";
const MAX_LINE_BYTES: u64 = 64 << 10;
/// Short, since the next Stop waits behind a client that says nothing.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(1);
const REPLY_TIMEOUT: Duration = Duration::from_secs(10);

struct Address {
    path: PathBuf,
    _folder: File,
}

impl Address {
    /// A socket's path holds about 100 bytes. On Linux, an open folder has a short name.
    fn of(store: &Path) -> io::Result<Self> {
        let folder = File::open(store.join(FOLDER))?;
        let path = match cfg!(target_os = "linux") {
            true => format!("/proc/self/fd/{}/socket", folder.as_raw_fd()).into(),
            false => store.join(FOLDER).join("socket"),
        };
        Ok(Self { path, _folder: folder })
    }
}

pub struct Listener {
    socket: UnixListener,
    address: Address,
    closed: AtomicBool,
}

impl Listener {
    /// The caller holds the store's lock, so a socket that is there already is a dead host's.
    pub fn bind(store: &Path) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(store.join(FOLDER))?;
        fs::set_permissions(store.join(FOLDER), Permissions::from_mode(0o700))?;
        let address = Address::of(store)?;
        let _ = fs::remove_file(&address.path);
        let socket = UnixListener::bind(&address.path)?;
        fs::set_permissions(&address.path, Permissions::from_mode(0o600))?;
        Ok(Self { socket, address, closed: AtomicBool::new(false) })
    }

    /// Answers requests until [`Listener::close`].
    pub fn serve(&self, carry_out: impl Fn(Command) -> Result<Answer>) {
        let clients = self.socket.incoming().take_while(|_| !self.closed.load(Ordering::Acquire));
        for mut client in clients.flatten() {
            let reply = read(&client, REQUEST_TIMEOUT).and_then(|command| {
                ensure!(
                    !is_from_an_agent(&client),
                    "an agent of this run cannot make a person's Stop"
                );
                carry_out(command)
            });
            // A client that has left loses only its answer.
            let _ = writeln!(client, "{}", json!(reply.map_err(|error| error.to_string())));
        }
    }

    pub fn close(&self) {
        self.closed.store(true, Ordering::Release);
        // The connection wakes `serve`. On Linux the shutdown does, even if the file was removed.
        let _ = UnixStream::connect(&self.address.path);
        let _ = rustix::net::shutdown(&self.socket, rustix::net::Shutdown::Both);
        let _ = fs::remove_file(&self.address.path);
    }
}

/// Whether a run on this machine died with the store open, and so left its socket.
pub fn has_crashed(store: &Path) -> bool {
    let connected = Address::of(store).and_then(|it| UnixStream::connect(&it.path));
    connected.is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused)
}

/// The caller holds the store's lock.
pub fn forget_crash(store: &Path) {
    let _ = Address::of(store).and_then(|it| fs::remove_file(&it.path));
}

/// The live host's answer, or `None` if nobody listens.
pub fn ask(store: &Path, command: &Command) -> Result<Option<Answer>> {
    let nobody = |error: &io::Error| {
        matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused)
    };
    let mut host = match Address::of(store).and_then(|it| UnixStream::connect(&it.path)) {
        Err(error) if nobody(&error) => return Ok(None),
        host => host.with_context(|| format!("cannot reach the host of {store:?}"))?,
    };
    let sent = writeln!(host, "{}", json!(command)).map_err(anyhow::Error::from);
    let reply: Result<Answer, String> = sent
        .and_then(|()| read(&host, REPLY_TIMEOUT))
        .map_err(|_| anyhow!("the host did not answer, so this may not be recorded; try again"))?;
    reply.map(Some).map_err(|problem| anyhow!(problem))
}

fn read<T: DeserializeOwned>(peer: &UnixStream, timeout: Duration) -> Result<T> {
    peer.set_read_timeout(Some(timeout))?;
    let mut line = String::new();
    BufReader::new(peer.take(MAX_LINE_BYTES)).read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}
