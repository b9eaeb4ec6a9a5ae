//! The server's side of a store's socket, over which a person's commands reach a live host. It
//! answers one line for each connection, and admits only what a person does in a chat.

mod listener;

use std::io::{self, BufReader, Read, Write};

use lastword::supervisor::Events;
use lastword::{Answer, By, Command, Error, Host, Reason, SessionId};
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::commands;
use crate::failure::Failure;
use crate::lines::{Line, Lines};
use crate::methods;
use crate::methods::define::{Context, Kind, Subscriptions};
use crate::pending::Pending;
use crate::results::Answered;
use crate::served::Served;
use crate::server::replies::write_line;
use crate::server::{MAX_LINE_BYTES, requests};
pub use listener::{Listener, socket_path};

/// Those that are not commands of the rules.
const ADMITTED_METHODS: [&str; 4] = ["answer", "hello", "subscribe_events", "view"];

/// What an agent is told, whatever it asks.
pub const AGENT_REFUSAL: &str =
    "an agent of this store cannot make a person's Stop, or answer or send in a person's name";

/// Who is at the other end of the socket.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Peer {
    /// Any process but the host's own.
    Person,
    /// One of the store's agents, or a process that it started.
    Agent,
}

/// Reads one line from a client, and replies. The commands that are admitted go to `carry_out`.
/// Returns the events that the client has asked for.
pub fn answer(
    served: &Served,
    mut client: impl Read + Write,
    peer: Peer,
    carry_out: impl Fn(Command) -> Result<Answer, Failure>,
) -> io::Result<Option<Events>> {
    let input = BufReader::new((&mut client).take(2 * MAX_LINE_BYTES as u64));
    let mut lines = Lines::new(input, MAX_LINE_BYTES);
    let Some(line) = lines.read()? else { return Ok(None) };
    let admit_peer = || match peer {
        Peer::Person => Ok(()),
        Peer::Agent => Err(Failure::refused(Reason::Invalid, AGENT_REFUSAL)),
    };
    let take = |command| admit(&command).and_then(|()| carry_out(command));

    let (output, mut wanted) = (Mutex::new(Vec::new()), WantedEvents(None));
    if let Some(command) = first_release_command(&line) {
        let result = admit_peer().and_then(|()| take(command));
        write_line(&output, &result.map_err(|failure| failure.to_string()))?;
    } else {
        let messages = requests::begin_line(line, |name, params| {
            admit_peer()?;
            let method = methods::find(name)?;
            if ADMITTED_METHODS.contains(&name) {
                return method.begin(Context { served, subscriptions: Some(&mut wanted) }, params);
            }
            let Kind::Command = method.kind else { return Err(not_admitted()) };
            let request = commands::parse(name, params)?;
            if request.at.is_some() || request.key.is_some() {
                return Err(Failure::invalid_params(name, "this socket takes no `at` or `key`"));
            }
            Ok(Pending::ready(Answered { answer: take(request.command)? }).untyped())
        });
        let mut messages = messages.into_iter();
        if let Some(first) = messages.next() {
            first.write(messages, &output)?;
        }
    }
    client.write_all(&output.into_inner())?;
    client.flush().map(|()| wanted.0)
}

fn admit(command: &Command) -> Result<(), Failure> {
    match command {
        Command::Stop(stop) if stop.by == By::Person => Ok(()),
        Command::SendMessage(send) if send.by == By::Person && !send.written => Ok(()),
        Command::Close(_) | Command::Resume(_) => Ok(()),
        _ => Err(not_admitted()),
    }
}

fn not_admitted() -> Failure {
    let problem = "this socket takes only a person's `stop`, `close`, `send`, `resume` and `answer`, \
        and `view`, `subscribe_events` and `hello`";
    Failure::refused(Reason::Invalid, problem)
}

/// No method that asks for another kind of notification is admitted.
struct WantedEvents(Option<Events>);

impl Subscriptions for WantedEvents {
    fn subscribe_events(&mut self, events: Events) -> Result<(), Error> {
        self.0 = Some(events);
        Ok(())
    }

    fn subscribe(&mut self, _: &Host, _: Option<Vec<SessionId>>) -> Result<(), Error> {
        Ok(())
    }

    fn watch(&mut self, _: &Host) -> Result<(), Error> {
        Ok(())
    }

    fn unsubscribe(&mut self) {}

    fn subscribe_effects(&mut self, _: &Host) -> Result<(), Error> {
        Err(Error::EffectsTaken)
    }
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
