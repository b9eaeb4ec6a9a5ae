//! The socket over which `lastword stop` reaches a live `lastword run`. What is said on it is
//! [`lastword_protocol::control`].

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use lastword::supervisor::Supervisor;
use lastword::{Answer, Command, Error};
use lastword_process::local_socket;
use lastword_protocol::control::{self, Peer};
use lastword_protocol::{Failure, client};

/// Short, since the next Stop waits behind a client that says nothing.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(1);
const REPLY_TIMEOUT: Duration = Duration::from_secs(10);

fn socket_path(store: &Path) -> PathBuf {
    store.join("control").join("socket")
}

pub struct Listener(local_socket::Listener);

impl Listener {
    /// The caller holds the store's lock, so a socket that is there already is a dead host's.
    pub fn bind(store: &Path) -> io::Result<Self> {
        local_socket::Listener::bind(socket_path(store)).map(Self)
    }

    /// Answers requests until [`Listener::close`].
    pub fn serve(&self, supervisor: &Supervisor, carry_out: impl Fn(Command) -> Result<Answer>) {
        for client in std::iter::from_fn(|| self.0.accept().transpose()).flatten() {
            let peer =
                if supervisor.is_from_an_agent(&client) { Peer::Agent } else { Peer::Person };
            let carry_out = |command| carry_out(command).map_err(failure);
            // A client that is silent, or has left, loses only its answer.
            let _ = client
                .set_read_timeout(Some(REQUEST_TIMEOUT))
                .and_then(|()| client.set_write_timeout(Some(REQUEST_TIMEOUT)))
                .and_then(|()| control::answer(&client, peer, carry_out));
        }
    }

    pub fn close(&self) {
        self.0.close();
    }
}

/// The run's own words, with the reason of the library's error if there is one beneath them.
fn failure(error: anyhow::Error) -> Failure {
    match error.downcast_ref::<Error>() {
        Some(cause) => Failure::from(cause.clone()).with_message(error),
        None => Failure::not_stored(error),
    }
}

/// Whether a run on this machine died with the store open, and so left its socket.
pub fn has_crashed(store: &Path) -> bool {
    let connected = local_socket::connect(socket_path(store));
    connected.is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused)
}

/// The caller holds the store's lock.
pub fn forget_crash(store: &Path) {
    let _ = std::fs::remove_file(socket_path(store));
}

/// The live host's answer, or `None` if nobody listens.
pub fn ask(store: &Path, command: &Command) -> Result<Option<Answer>> {
    let host = match local_socket::connect(socket_path(store)) {
        Err(error)
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) =>
        {
            return Ok(None);
        }
        host => host.with_context(|| format!("cannot reach the host of {store:?}"))?,
    };
    let reply = host
        .set_read_timeout(Some(REPLY_TIMEOUT))
        .and_then(|()| client::call(&host, command))
        .map_err(|_| anyhow!("the host did not answer, so this may not be recorded; try again"))?;
    Ok(Some(reply?))
}
