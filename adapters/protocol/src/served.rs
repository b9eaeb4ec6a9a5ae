//! What the methods act on.

#[cfg(unix)]
use std::sync::Arc;

#[cfg(unix)]
use lastword::supervisor::Supervisor;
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
    /// `lastword` is the path of the command.
    pub fn supervised(host: Host, lastword: &std::path::Path) -> Result<Self, Error> {
        Ok(Self { supervisor: Some(Supervisor::new(&host, lastword)?.into()), host })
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
}

#[cfg(not(unix))]
impl Served {
    /// `lastword` is the path of the command.
    pub fn supervised(_host: Host, _lastword: &std::path::Path) -> Result<Self, Error> {
        let problem = "the supervisor needs Unix; use a host, and carry out its effects";
        Err(lastword::Refusal::new(lastword::Reason::Invalid, problem).into())
    }

    pub(crate) fn submit(&self, request: Request) -> Result<Pending<Answered>, Failure> {
        Ok(Pending::answer(self.host.submit(request)))
    }

    pub(crate) fn quit(&self) -> Result<(), Error> {
        Ok(())
    }
}
