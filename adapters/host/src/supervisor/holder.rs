//! The process that keeps an agent's pipes while there is no host.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use lastword_core::Session;
use lastword_process::Identity;
use lastword_process::holder::{Home, StopStatus};

use super::probing::identity_of;
use crate::{AgentState, Error, Host, Location, Reader};

/// How long an agent that is not kept alive may go on after its host has died.
const WITNESS_TIME: Duration = Duration::from_secs(10 * 60);

/// A small process for each agent, which outlives the host.
///
/// By default it is a witness: when the host dies it closes the agent's input, and keeps what the
/// agent still says for the next host. With [`Holder::keep_alive`] the agent works on, and the next
/// host re-attaches to it.
///
/// ```no_run
/// use std::time::Duration;
/// use lastword::Host;
/// use lastword::supervisor::{Holder, Supervisor};
///
/// let holder = Holder::new("lastword").keep_alive(Duration::from_secs(600));
/// let supervisor = Supervisor::with_holder(&Host::open("state")?, "lastword", holder)?;
/// supervisor.detach()?; // The agents work on while this program is updated.
/// # Ok::<(), lastword::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Holder {
    program: OsString,
    arguments: Vec<OsString>,
    pub(super) keep_alive: Option<Duration>,
}

impl Holder {
    /// Takes the path of the `lastword` command.
    pub fn new(lastword: impl Into<OsString>) -> Self {
        Self::program(lastword, &["hold"])
    }

    /// A program of your own, which calls [`hold`] when it is given these arguments.
    pub fn program(program: impl Into<OsString>, arguments: &[&str]) -> Self {
        let arguments = arguments.iter().map(Into::into).collect();
        Self { program: program.into(), arguments, keep_alive: None }
    }

    /// Lets the agent work on for this long with no host.
    #[must_use]
    pub fn keep_alive(self, time: impl Into<Option<Duration>>) -> Self {
        Self { keep_alive: time.into(), ..self }
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }
}

/// How long a holder lets its agent run with no host.
pub(super) fn patience(keep_alive: Option<Duration>) -> Duration {
    keep_alive.unwrap_or(WITNESS_TIME)
}

/// The whole of a [holder's program](Holder::program). It takes over the process, with its standard
/// input and SIGTERM, so call it first in `main` and exit when it returns.
pub fn hold() -> io::Result<()> {
    lastword_process::holder::hold()
}

pub(super) fn home(host: &Host) -> Home {
    home_of(host.location(), host.socket_folder())
}

pub(super) fn home_of(store: &Location, socket_folder: &Path) -> Home {
    match store.folder() {
        Some(folder) => Home::of_folder(folder, socket_folder),
        None => Home::named(store.to_string(), socket_folder),
    }
}

/// Removes the spools of agents that are settled. They hold what those agents said.
pub fn remove_spent_spools(store: &Location, socket_folder: &Path) -> Result<(), Error> {
    // Listed first, so that none is of an agent which a new host starts after the reading.
    let spools = home_of(store, socket_folder).spools();
    let views = Vec::from_iter(Reader::open(store)?.views());
    let agents = views.iter().flat_map(|view| view.agent.iter().chain(&view.replaced));
    let unsettled = agents.filter(|agent| agent.state != AgentState::Gone);
    let unsettled = Vec::from_iter(unsettled.filter_map(|it| identity_of(it.process.as_ref())));
    for spool in
        spools.iter().filter(|spool| !unsettled.iter().any(|it| Home::is_spool_of(spool, it)))
    {
        std::fs::remove_file(spool).map_err(|cause| Error::io("remove", spool, cause))?;
    }
    Ok(())
}

pub(super) fn stop_status(session: &Session) -> StopStatus {
    let (as_of, is_outstanding) = session.outstanding_stop();
    StopStatus { as_of, is_outstanding }
}

/// A holder learns of a stop before its maker gets the answer, whoever that is. So the work ends
/// even if the host dies straight afterwards, and none ever returns.
pub(crate) fn tell_of_stops(host: &Host) {
    let home = home(host);
    host.0.writer.published().show_first_to(move |session| {
        if let Some(process) = session.agent_process()
            && let status @ StopStatus { is_outstanding: true, .. } = stop_status(session)
            && let Some(identity) = Identity::from_data(process)
        {
            home.tell_of_stop(&identity, status);
        }
    });
}
