//! `lastword stop`.

use std::io::{self, Write};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use lastword::command::{Close, Stop};
use lastword::{AgentState, Answer, By, Command, Error, Location, Reader, View, supervisor};
use lastword_process::Identity;
use lastword_protocol::control::AGENT_REFUSAL;

use crate::stores::{Chosen, unknown};
use crate::{control, hosting};

/// A run holds its store's lock a little before and after it listens.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct Arguments {
    /// The session, as `lastword status` lists it
    session: String,
    /// Close the session: end its agent at once, without asking it to stop first
    #[arg(long)]
    close: bool,
    #[command(flatten)]
    store: Chosen,
}

pub fn main(Arguments { session, close, store }: Arguments) -> Result<()> {
    let store = store.holding(&session)?;
    let command = match close {
        true => Close::new(&*session).into(),
        false => Stop::new(&*session, By::Person).into(),
    };
    let said = match stop(&store, &session, command)? {
        Answer::Recorded if close => "The close is recorded.",
        Answer::Recorded => "The Stop is recorded.",
        Answer::Already => "It has been stopped already.",
        _ if close => "Nothing was running. The session is closed.",
        _ => "Nothing is running.",
    };
    Ok(writeln!(io::stdout(), "{said}")?)
}

pub fn stop(store: &Location, session: &str, command: Command) -> Result<Answer> {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if let Some(answer) = control::ask(&hosting::socket_folder(store)?, &command)? {
            return Ok(answer);
        }
        // Read first, so that a wrong name creates and settles nothing.
        let reader = match Reader::open(store) {
            Err(Error::NoStore { .. }) => return Err(unknown(session)),
            reader => reader?,
        };
        reader.view(session).map_err(|_| unknown(session))?;
        ensure!(!reader.views().any(has_started_this_program), "{AGENT_REFUSAL}");
        // The host is dead. If its agent outlived it, the Stop still has something to end.
        if let Some(host) = hosting::take_over(store)? {
            return Ok(supervisor::settle(&host, None, || host.call(command))??);
        }
        thread::sleep(Duration::from_millis(50));
    }
    bail!(
        "the host that has {store:?} open is not a `lastword run` on this machine; stop the session there"
    )
}

/// Whether that session's agent has started this program, however indirectly.
fn has_started_this_program(view: View) -> bool {
    view.agent.iter().chain(&view.replaced).any(|agent| {
        let Some(identity) = agent.process.as_ref().and_then(Identity::from_data) else {
            return false;
        };
        // The search through all processes is slow, and an agent that is gone has no descendants.
        match agent.state {
            AgentState::Gone => identity.has_marked_this_process(),
            _ => identity.includes_this_process(),
        }
    })
}
