//! A store's socket, with a thread for each client, so that a Stop waits behind none of them.

use std::io::{self, Write};
use std::net::Shutdown;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use lastword::supervisor::Events;
use lastword::{Answer, Command, Host};
use lastword_process::local_socket::{self, Stream};
use serde_json::json;

use super::{Peer, answer};
use crate::failure::Failure;
use crate::results::event_json;
use crate::served::Served;

/// A client that is silent for this long is dropped. So is one that reads no events, since it holds
/// the agents back.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a listener that closes waits for its clients to get their last events.
const LAST_EVENTS: Duration = Duration::from_secs(1);
const AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(50);

type CarryOut = dyn Fn(Command) -> Result<Answer, Failure> + Send + Sync;

/// Where the host of a store listens, given its socket folder.
pub fn socket_path(folder: &Path) -> PathBuf {
    folder.join("control").join("socket")
}

/// Dropping it removes the socket, and waits for the calls that are under way.
pub struct Listener {
    socket: Arc<local_socket::Listener>,
    acceptor: Option<JoinHandle<()>>,
    /// Nothing is sent. Each thread that passes on events has a sender.
    forwarders: Option<Receiver<()>>,
}

impl Listener {
    /// Clients can connect from now on, and wait until [`Listener::start`]. The store's lock is held,
    /// so a socket that is there already is a dead host's.
    pub fn bind(host: &Host) -> io::Result<Self> {
        let socket = local_socket::Listener::bind(socket_path(host.socket_folder()))?;
        Ok(Self { socket: socket.into(), acceptor: None, forwarders: None })
    }

    /// Answers for a store that has a supervisor. `carry_out` gets the commands.
    pub fn start(
        mut self,
        served: Served,
        carry_out: impl Fn(Command) -> Result<Answer, Failure> + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let (socket, (forwarding, forwarders)) =
            (self.socket.clone(), crossbeam_channel::bounded(0));
        let acceptor = thread::Builder::new()
            .name("lastword-socket".into())
            .spawn(move || accept(&socket, &served, &carry_out, &forwarding))?;
        (self.acceptor, self.forwarders) = (Some(acceptor), Some(forwarders));
        Ok(self)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.socket.close();
        let _ = self.acceptor.take().map(JoinHandle::join);
        let _ = self.forwarders.as_ref().map(|all| all.recv_timeout(LAST_EVENTS));
    }
}

fn accept(
    socket: &local_socket::Listener,
    served: &Served,
    carry_out: &CarryOut,
    forwarding: &Sender<()>,
) {
    thread::scope(|scope| {
        let mut clients: Vec<Weak<Stream>> = Vec::new();
        while let Some(accepted) = socket.accept().transpose() {
            let Ok(client) = accepted.map(Arc::new) else {
                thread::sleep(AFTER_FAILED_ACCEPT);
                continue;
            };
            clients.retain(|client| client.strong_count() > 0);
            clients.push(Arc::downgrade(&client));
            // A client that is silent, or has left, loses only its answer.
            let serve = move || drop(serve(client, served, carry_out, forwarding.clone()));
            let _ = thread::Builder::new().spawn_scoped(scope, serve);
        }
        for client in clients.iter().filter_map(Weak::upgrade) {
            let _ = client.shutdown(Shutdown::Read);
        }
    });
}

fn serve(
    client: Arc<Stream>,
    served: &Served,
    carry_out: &CarryOut,
    forwarding: Sender<()>,
) -> io::Result<()> {
    client.set_read_timeout(Some(CLIENT_TIMEOUT))?;
    client.set_write_timeout(Some(CLIENT_TIMEOUT))?;
    let is_person = served.supervisor().is_ok_and(|it| !it.is_from_an_agent(&client));
    let peer = if is_person { Peer::Person } else { Peer::Agent };
    if let Some(events) = answer(served, &*client, peer, carry_out)? {
        // It has no handle on the store, so nothing has to wait for it.
        thread::Builder::new().spawn(move || drop((forward(events, &client), forwarding)))?;
    }
    Ok(())
}

fn forward(mut events: Events, mut client: &Stream) -> io::Result<()> {
    events.try_for_each(|event| {
        let line = json!({"jsonrpc": "2.0", "method": "event", "params": event_json(&event)});
        client.write_all(format!("{line}\n").as_bytes())
    })
}
