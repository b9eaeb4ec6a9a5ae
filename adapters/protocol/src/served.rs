//! What the methods act on.

use std::path::Path;
#[cfg(unix)]
use std::sync::Arc;
use std::time::Duration;

#[cfg(unix)]
use lastword::supervisor::{Holder, Supervisor};
use lastword::{Error, Host, Request};

use crate::failure::Failure;
use crate::pending::Pending;
use crate::results::Answered;

/// An open store, and the supervisor that runs its agents if it has one.
#[derive(Clone)]
pub struct Served {
    pub(crate) host: Host,
    #[cfg(unix)]
    supervisor: Option<Arc<Supervisor>>,
}

impl From<Host> for Served {
    fn from(host: Host) -> Self {
        Self {
            host,
            #[cfg(unix)]
            supervisor: None,
        }
    }
}

#[cfg(unix)]
impl Served {
    /// `lastword` is the path of the command, which also holds the agents.
    pub fn supervised(
        host: Host,
        lastword: &Path,
        keep_alive: Option<Duration>,
    ) -> Result<Self, Error> {
        let holder = Holder::new(lastword).keep_alive(keep_alive);
        Ok(Self {
            supervisor: Some(Supervisor::with_holder(&host, lastword, holder)?.into()),
            host,
        })
    }

    pub(crate) fn supervisor(&self) -> Result<&Supervisor, Failure> {
        let way_out = "this needs a supervisor; open one, or start `serve` with --supervise";
        self.supervisor.as_deref().ok_or_else(|| Failure::invalid_request(way_out))
    }

    pub(crate) fn submit(&self, request: Request) -> Result<Pending<Answered>, Failure> {
        use lastword::Command::{Close, Evict, Respond, Stop, TimeOut};
        match (&self.supervisor, &request.command) {
            (Some(_), Respond(_)) => {
                Err(Failure::invalid_request("the agent would never get this; call `answer`"))
            }
            (Some(supervisor), Stop(_) | Close(_) | Evict(_) | TimeOut(_)) => {
                let wait = supervisor.submit(request);
                Ok(Pending::blocking(move || Ok(Answered { answer: wait()? })))
            }
            _ => Ok(Pending::answer(self.host.submit(request))),
        }
    }

    /// Ends the agents, and with them every feed of events and every wait for a result.
    pub(crate) fn quit(&self) -> Result<(), Error> {
        self.supervisor.as_deref().map_or(Ok(()), Supervisor::quit)
    }

    /// The host has gone without a word, and may have crashed. Agents that are kept alive work on.
    pub(crate) fn lose_host(&self) -> Result<(), Error> {
        match self.supervisor.as_deref() {
            Some(supervisor) if supervisor.keeps_alive() => supervisor.detach(),
            _ => self.quit(),
        }
    }
}

#[cfg(not(unix))]
impl Served {
    /// `lastword` is the path of the command.
    pub fn supervised(_host: Host, _lastword: &Path, _: Option<Duration>) -> Result<Self, Error> {
        let problem = "the supervisor needs Unix; use a host, and carry out its effects";
        Err(lastword::Refusal::new(lastword::Reason::Invalid, problem).into())
    }

    pub(crate) fn submit(&self, request: Request) -> Result<Pending<Answered>, Failure> {
        Ok(Pending::answer(self.host.submit(request)))
    }

    pub(crate) fn quit(&self) -> Result<(), Error> {
        Ok(())
    }

    pub(crate) fn lose_host(&self) -> Result<(), Error> {
        Ok(())
    }
}
