//! `lastword stop`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use lastword::command::{Close, Stop};
use lastword::{Answer, By, Command, Error, Reader, supervisor};

use crate::{control, stores};

/// A run holds its store's lock a little before and after it listens.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct Arguments {
    /// The session, as `lastword status` lists it
    session: String,
    /// Close the session: end its agent at once, without asking it to stop first
    #[arg(long)]
    close: bool,
    /// The store that the session is in, if not its own
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

pub fn main(Arguments { session, close, data }: Arguments) -> Result<()> {
    let folder = stores::holding(data, &session)?;
    let command = match close {
        true => Close::new(&*session).into(),
        false => Stop::new(&*session, By::Person).into(),
    };
    let said = match stop(&folder, &session, command)? {
        Answer::Recorded if close => "The close is recorded.",
        Answer::Recorded => "The Stop is recorded.",
        Answer::Already => "It has been stopped already.",
        _ if close => "Nothing was running. The session is closed.",
        _ => "Nothing is running.",
    };
    Ok(writeln!(io::stdout(), "{said}")?)
}

pub fn unknown(session: &str) -> anyhow::Error {
    anyhow!("there is no session {session:?}; `lastword status` lists them")
}

pub fn stop(folder: &Path, session: &str, command: Command) -> Result<Answer> {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if let Some(answer) = control::ask(folder, &command)? {
            return Ok(answer);
        }
        // Read first, so that a wrong name creates and settles nothing.
        match Reader::open(folder).and_then(|store| store.view(session)) {
            Err(Error::NoStore { .. } | Error::Refused(_)) => return Err(unknown(session)),
            other => other?,
        };
        // The host is dead. If its agent outlived it, the Stop still has something to end.
        if let Some(host) = stores::take_over(folder)? {
            supervisor::relaunch(&host)?;
            let answer = host.call(command);
            supervisor::end_orphans(&host)?;
            return Ok(answer?);
        }
        thread::sleep(Duration::from_millis(50));
    }
    bail!("the host that has {folder:?} open is not a `lastword run`; stop the session there")
}
