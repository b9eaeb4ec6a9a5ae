//! The server's side of a live `lastword run`'s control socket. It answers one line for each
//! connection, admits only a person's stop or close, and leaves it to the run to carry them out.

use std::io::{self, BufReader, Read, Write};

use lastword::{Answer, By, Command, Reason};
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::commands;
use crate::failure::Failure;
use crate::lines::{Line, Lines};
use crate::methods::{self, define::Kind};
use crate::pending::Pending;
use crate::results::Answered;
use crate::server::replies::write_line;
use crate::server::requests;

const MAX_LINE_BYTES: usize = 64 << 10;

/// Who is at the other end of the socket.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Peer {
    /// Any process but the run's own.
    Person,
    /// One of the run's agents, or a process that it started.
    Agent,
}

/// Reads one line from a client, passes what is admitted to `carry_out`, and replies.
pub fn answer(
    mut client: impl Read + Write,
    peer: Peer,
    carry_out: impl Fn(Command) -> Result<Answer, Failure>,
) -> io::Result<()> {
    // Nothing past the limit is read, since the next Stop waits behind this client.
    let input = BufReader::new((&mut client).take(MAX_LINE_BYTES as u64));
    let mut lines = Lines::new(input, MAX_LINE_BYTES);
    let Some(line) = lines.read()? else { return Ok(()) };
    let take = |command| admit(peer, &command).and_then(|()| carry_out(command));

    let output = Mutex::new(Vec::new());
    if let Some(command) = first_release_command(&line) {
        write_line(&output, &take(command).map_err(|failure| failure.to_string()))?;
    } else {
        let messages = requests::begin_line(line, |method, params| {
            let Kind::Command = methods::find(method)?.kind else { return Err(not_admitted()) };
            let request = commands::parse(method, params)?;
            if request.at.is_some() || request.key.is_some() {
                return Err(Failure::invalid_params(method, "this socket takes no `at` or `key`"));
            }
            Ok(Pending::ready(Answered { answer: take(request.command)? }).untyped())
        });
        let mut messages = messages.into_iter();
        if let Some(first) = messages.next() {
            first.write(messages, &output)?;
        }
    }
    client.write_all(&output.into_inner())?;
    client.flush()
}

/// What an agent is told when it asks for a Stop.
pub const AGENT_REFUSAL: &str = "an agent of this run cannot make a person's Stop";

fn admit(peer: Peer, command: &Command) -> Result<(), Failure> {
    match command {
        _ if peer == Peer::Agent => Err(Failure::refused(Reason::Invalid, AGENT_REFUSAL)),
        Command::Stop(stop) if stop.by == By::Person => Ok(()),
        Command::Close(_) => Ok(()),
        _ => Err(not_admitted()),
    }
}

fn not_admitted() -> Failure {
    Failure::refused(Reason::Invalid, "this socket takes only a person's Stop or close")
}

/// The first release's `lastword stop` sends a bare command, and reads `{"Ok": …}` or `{"Err": …}`.
fn first_release_command(line: &Line) -> Option<Command> {
    #[derive(Deserialize)]
    struct Versioned {
        jsonrpc: Option<IgnoredAny>,
    }
    let Line::Whole(bytes) = line else { return None };
    match serde_json::from_slice(bytes) {
        Ok(Versioned { jsonrpc: None }) => serde_json::from_slice(bytes).ok(),
        _ => None,
    }
}
