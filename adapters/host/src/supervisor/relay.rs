//! How an agent that only starts MCP servers as programs reaches its tools: that program relays to
//! a socket, which belongs to this one agent and admits only its descendants.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags};
use serde_json::Value;

use super::family::random;
use super::lines::{Incoming, Outgoing, READ_BYTES, read};
use super::table;
use crate::agents::parse_line;

const FOLDER: &str = "tools";
/// An agent may start a server for each of its subagents.
const MAX_CONNECTIONS: usize = 64;

/// Removes the sockets that a dead host left.
pub(super) fn clear(store: &Path) {
    let _ = fs::remove_dir_all(store.join(FOLDER));
}

pub(super) struct ToolSocket {
    pub path: PathBuf,
    listener: UnixListener,
    connections: Vec<Connection>,
}

struct Connection {
    stream: Option<UnixStream>,
    requests: Incoming,
    replies: Outgoing,
}

impl ToolSocket {
    pub fn bind(store: &Path) -> io::Result<Self> {
        let folder = std::path::absolute(store.join(FOLDER))?;
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let path = folder.join(format!("{:016x}", random() as u64));
        let listener = by_short_name(&path, |it| UnixListener::bind(it))?;
        let socket = Self { path, listener, connections: Vec::new() };
        fs::set_permissions(&socket.path, Permissions::from_mode(0o600))?;
        socket.listener.set_nonblocking(true)?;
        Ok(socket)
    }

    /// What to poll for.
    pub fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        let connections = self.connections.iter().filter_map(|it| {
            let wanted = if it.replies.is_empty() { PollFlags::IN } else { PollFlags::OUT };
            Some(PollFd::new(it.stream.as_ref()?, wanted))
        });
        connections.chain([PollFd::new(&self.listener, PollFlags::IN)])
    }

    /// The messages that have come from the agent with this pid, each with its connection's place.
    pub fn messages(&mut self, agent: u32) -> Vec<(usize, Value)> {
        self.connections.retain(|it| it.stream.is_some());
        if let Ok((stream, _)) = self.listener.accept()
            && self.connections.len() < MAX_CONNECTIONS
            && table::peer_descends_from(&stream, agent).unwrap_or(true)
            && stream.set_nonblocking(true).is_ok()
        {
            let (requests, replies) = Default::default();
            self.connections.push(Connection { stream: Some(stream), requests, replies });
        }
        let mut messages = Vec::new();
        for (place, it) in self.connections.iter_mut().enumerate() {
            it.replies.flush(&mut it.stream);
            // One that reads no replies is not read either, so they cannot pile up.
            if it.replies.is_empty() {
                let lines = it.requests.add(read(&mut it.stream, &mut [0; READ_BYTES]));
                let parse = |line: &String| (place, parse_line(line).unwrap_or_default());
                messages.extend(lines.iter().filter(|line| !line.trim().is_empty()).map(parse));
            }
        }
        messages
    }

    /// A place holds until the next call of [`ToolSocket::messages`].
    pub fn reply(&mut self, place: usize, reply: &Value) {
        if let Some(it) = self.connections.get_mut(place) {
            it.replies.add(&reply.to_string());
            it.replies.flush(&mut it.stream);
        }
    }
}

impl Drop for ToolSocket {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// A socket's path holds about 100 bytes. On Linux, an open folder has a short name.
fn by_short_name<T>(path: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if cfg!(target_os = "linux") && path.is_absolute() => {
            let folder = File::open(folder)?;
            open(&Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name))
        }
        _ => open(path),
    }
}
