//! How an agent that only starts MCP servers as programs reaches its tools.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use crate::lines::{Incoming, Outgoing, READ_BYTES, read};
use crate::random::random;
use crate::relay::END_OF_INPUT;
use crate::system::{self, Acceptor, Interest, Stream, Wanted, interest};

const FOLDER: &str = "tools";
/// An agent may start a server for each of its subagents.
const MAX_CONNECTIONS: usize = 64;

/// The socket to which a [`relay`](crate::relay) connects. It belongs to one agent, and
/// admits only that agent's descendants. Dropping it removes its file.
pub struct ToolSocket {
    path: PathBuf,
    listener: Acceptor,
    connections: BTreeMap<u64, Connection>,
    last_number: u64,
}

#[derive(Default)]
struct Connection {
    stream: Option<Stream>,
    requests: Incoming,
    replies: Outgoing,
    /// Its client has sent its last message, and may still wait for replies.
    has_ended: bool,
    unanswered: usize,
}

impl Connection {
    fn read(&mut self, buffer: &mut [u8]) -> Vec<String> {
        self.replies.flush(&mut self.stream);
        // A client that reads no replies is not read either, so they cannot pile up.
        if !self.replies.is_empty() || self.has_ended {
            return Vec::new();
        }
        let mut open = self.stream.as_ref();
        let mut lines = self.requests.add(read(&mut open, buffer));
        self.has_ended = open.is_none() || lines.iter().any(|line| line == END_OF_INPUT);
        lines.retain(|line| !line.trim().is_empty() && line != END_OF_INPUT);
        self.unanswered += lines.len();
        lines
    }

    fn is_over(&self) -> bool {
        self.stream.is_none() || self.has_ended && self.unanswered == 0 && self.replies.is_empty()
    }

    fn interest(&self) -> Option<Interest<'_>> {
        let wanted = match (self.replies.is_empty(), self.has_ended) {
            (false, _) => Wanted::Room,
            (true, false) => Wanted::Input,
            (true, true) => return None,
        };
        Some(interest(self.stream.as_ref()?, wanted))
    }
}

impl ToolSocket {
    /// Listens under a new name, in a private folder inside the store's.
    pub fn bind(store_folder: &Path) -> io::Result<Self> {
        let name = format!("{:016x}", random() as u64);
        Self::bind_at(std::path::absolute(store_folder.join(FOLDER).join(name))?)
    }

    pub(crate) fn bind_at(path: PathBuf) -> io::Result<Self> {
        let listener = Acceptor::bind(&path)?;
        Ok(Self { path, listener, connections: BTreeMap::new(), last_number: 0 })
    }

    /// Removes the sockets that a dead host left. The caller holds the store's lock.
    pub fn remove_stale(store_folder: &Path) {
        let _ = fs::remove_dir_all(store_folder.join(FOLDER));
    }

    /// The absolute path to give to the relay.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What to poll for.
    pub(crate) fn interests(&self) -> impl Iterator<Item = Interest<'_>> {
        let connections = self.connections.values().filter_map(Connection::interest);
        connections.chain(self.listener.interests())
    }

    /// The lines that have come from the agent with this pid, each with its connection's number.
    pub(crate) fn read_messages(&mut self, agent: u32) -> Vec<(u64, String)> {
        self.accept(agent);
        let mut buffer = [0; READ_BYTES];
        let mut messages = Vec::new();
        for (&number, connection) in &mut self.connections {
            messages.extend(connection.read(&mut buffer).into_iter().map(|line| (number, line)));
        }
        self.connections.retain(|_, connection| !connection.is_over());
        messages
    }

    pub(crate) fn reply(&mut self, number: u64, line: Option<&str>) {
        let Some(connection) = self.connections.get_mut(&number) else { return };
        connection.unanswered = connection.unanswered.saturating_sub(1);
        if let Some(line) = line {
            connection.replies.add(line);
            connection.replies.flush(&mut connection.stream);
        }
        self.connections.retain(|_, connection| !connection.is_over());
    }

    fn accept(&mut self, agent: u32) {
        // Descent, unlike a mark, cannot be copied by another agent of this user.
        if let Ok(stream) = self.listener.accept()
            && self.connections.len() < MAX_CONNECTIONS
            && (!system::NAMES_PEERS || system::peer_ancestry(&stream).contains(&agent))
            && stream.set_nonblocking(true).is_ok()
        {
            self.last_number += 1;
            let connection = Connection { stream: Some(stream), ..Connection::default() };
            self.connections.insert(self.last_number, connection);
        }
    }
}

impl Drop for ToolSocket {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl fmt::Debug for ToolSocket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ToolSocket").field(&self.path).finish()
    }
}
