//! The socket over which the commands reach a store's live host. What is said on it is
//! [`lastword_protocol::control`].

use std::io::{self, ErrorKind};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use lastword::agents::Response;
use lastword::supervisor::{self, Event};
use lastword::{Answer, Command, Location, SessionId, WaitId};
use lastword_process::local_socket::{self, Stream};
use lastword_protocol::control::socket_path;
use lastword_protocol::{Failure, client};
use serde_json::json;

use crate::hosting;

const REPLY_TIMEOUT: Duration = Duration::from_secs(10);
/// `status` can take two graces of 2 s to end what a dead host left.
const LONGEST_VISIT: Duration = Duration::from_secs(5);

pub enum Reply {
    Answered(Answer),
    Refused(Failure),
    /// Nobody listens, or the host went away without an answer.
    NoHost,
}

pub fn ask(store: &Location, command: &Command) -> Result<Reply> {
    exchange(connect(store)?.as_ref(), |host| client::call(host, command))
}

pub fn answer(
    store: &Location,
    session: &SessionId,
    prompt: &WaitId,
    response: &Response,
) -> Result<Reply> {
    let response = match response {
        Response::Allow => json!({"kind": "allow"}),
        Response::AllowAlways => json!({"kind": "allow_always"}),
        Response::Answers(answers) => json!({"kind": "answers", "answers": answers}),
        Response::Choices(choices) => json!({"kind": "choices", "choices": choices}),
        Response::Deny(reason) => json!({"kind": "deny", "reason": reason}),
        _ => json!({"kind": "deny"}),
    };
    let params = json!({"session": session, "prompt": prompt, "response": response});
    exchange(connect(store)?.as_ref(), |host| client::call_method(host, "answer", params))
}

/// The host's events from now on, until it ends. None if nobody listens.
pub fn events(store: &Location) -> Result<Option<impl Iterator<Item = Event> + use<>>> {
    let host = connect(store)?;
    match exchange(host.as_ref(), |host| client::call_method(host, "subscribe_events", json!({})))?
    {
        Reply::Refused(failure) => Err(failure.into()),
        Reply::NoHost => Ok(None),
        Reply::Answered(_) => {
            // macOS refuses this if the host has gone already, and the events then simply end.
            host.iter().for_each(|host| drop(host.set_read_timeout(None)));
            Ok(host.map(client::events))
        }
    }
}

/// Whether any program has the store open. Of a folder that cannot be written, only the socket tells.
pub fn has_host(store: &Location) -> bool {
    is_listening(store) || store.is_in_use().unwrap_or(store.folder().is_none())
}

/// As [`has_host`], where a run is expected. A run listens, so a lock alone is probably that of another
/// command, such as `status`, and is given time to go.
pub fn has_lasting_host(store: &Location) -> bool {
    let deadline = Instant::now() + LONGEST_VISIT;
    while !is_listening(store) && Instant::now() < deadline {
        if !has_host(store) {
            return false;
        }
        thread::sleep(Duration::from_millis(fastrand::u64(5..25)));
    }
    true
}

pub fn is_listening(store: &Location) -> bool {
    connect(store).is_ok_and(|host| host.is_some())
}

/// Whether a host that does not answer has died. A folder's lock proves that. In a database it may
/// only be out of reach for a while, unless it ran on this machine and has left its socket,
/// a holder or a Stop behind.
pub fn is_proven_dead(store: &Location) -> bool {
    store.folder().is_some()
        || hosting::socket_folder(store).is_ok_and(|folder| {
            let connected = local_socket::connect(socket_path(&folder));
            connected.is_err_and(|error| {
                error.kind() == ErrorKind::ConnectionRefused
                    || supervisor::has_leftovers(store, &folder)
            })
        })
}

/// The caller holds the store's lock.
pub fn forget_crash(store: &Location) {
    let _ = hosting::socket_folder(store).map(|folder| std::fs::remove_file(socket_path(&folder)));
}

fn connect(store: &Location) -> Result<Option<Stream>> {
    match local_socket::connect(socket_path(&hosting::socket_folder(store)?)) {
        Err(error)
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) =>
        {
            Ok(None)
        }
        host => host.map(Some).with_context(|| format!("cannot reach the host of {store:?}")),
    }
}

fn exchange(
    host: Option<&Stream>,
    call: impl FnOnce(&Stream) -> io::Result<Result<Answer, Failure>>,
) -> Result<Reply> {
    let Some(host) = host else { return Ok(Reply::NoHost) };
    let has_gone = [ErrorKind::UnexpectedEof, ErrorKind::ConnectionReset, ErrorKind::BrokenPipe];
    match host.set_read_timeout(Some(REPLY_TIMEOUT)).and_then(|()| call(host)) {
        Ok(reply) => Ok(reply.map_or_else(Reply::Refused, Reply::Answered)),
        Err(error) if has_gone.contains(&error.kind()) => Ok(Reply::NoHost),
        Err(_) => Err(anyhow!("the host did not answer, so this may not be recorded; try again")),
    }
}
