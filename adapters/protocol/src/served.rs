//! What the methods act on.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use lastword::supervisor::{Holder, Supervisor};
use lastword::{Command, Error, Host, Request};
use parking_lot::Mutex;
use serde_json::json;

use crate::control::Listener;
use crate::failure::Failure;
use crate::pending::Pending;
use crate::results::Answered;

/// An open store, and the supervisor that runs its agents if it has one.
#[derive(Clone)]
pub struct Served {
    pub(crate) host: Host,
    supervisor: Option<Arc<Supervisor>>,
    listener: Arc<Mutex<Option<Listener>>>,
}

impl From<Host> for Served {
    fn from(host: Host) -> Self {
        Self { host, supervisor: None, listener: Arc::default() }
    }
}

impl From<Arc<Supervisor>> for Served {
    fn from(supervisor: Arc<Supervisor>) -> Self {
        let host = supervisor.host().clone();
        Self { supervisor: Some(supervisor), ..host.into() }
    }
}

impl Served {
    /// `lastword` is the path of the command, which also holds the agents.
    pub fn supervised(
        host: Host,
        lastword: &Path,
        keep_alive: Option<Duration>,
    ) -> Result<Self, Error> {
        let holder = Holder::new(lastword).keep_alive(keep_alive);
        Ok(Arc::new(Supervisor::with_holder(&host, lastword, holder)?).into())
    }

    /// Lets the `lastword` command reach this host, until its supervisor ends.
    pub fn listen(&self) -> std::io::Result<()> {
        // With a handle on its own listener, it would never be dropped.
        let own = Self { listener: Arc::default(), ..self.clone() };
        let listener = Listener::bind(&self.host)?.start(own.clone(), move |command| {
            let answered =
                serde_json::from_value(json!(own.submit(command.into())?.untyped().wait()?));
            answered.map(|Answered { answer }| answer).map_err(Failure::not_stored)
        })?;
        *self.listener.lock() = Some(listener);
        Ok(())
    }

    pub(crate) fn supervisor(&self) -> Result<&Supervisor, Failure> {
        let way_out = "this needs a supervisor; open one, or start `serve` with --supervise";
        self.supervisor.as_deref().ok_or_else(|| Failure::invalid_request(way_out))
    }

    pub(crate) fn submit(&self, request: Request) -> Result<Pending<Answered>, Failure> {
        match (self.supervisor_for(&request.command), &request.command) {
            (None, _) => Ok(Pending::answer(self.host.submit(request))),
            (Some(_), Command::Respond(_)) => {
                Err(Failure::invalid_request("the agent would never get this; call `answer`"))
            }
            (Some(supervisor), _) => {
                let wait = supervisor.submit(request);
                Ok(Pending::blocking(move || Ok(Answered { answer: wait()? })))
            }
        }
    }

    /// The supervisor, if this command must not go past it to the store.
    pub(crate) fn supervisor_for(&self, command: &Command) -> Option<&Supervisor> {
        use Command::{Close, Evict, Respond, Stop, TimeOut};
        let is_its_own = matches!(command, Stop(_) | Close(_) | Evict(_) | TimeOut(_) | Respond(_));
        self.supervisor.as_deref().filter(|_| is_its_own)
    }

    /// Ends the agents, and with them every feed of events and every wait for a result.
    pub(crate) fn quit(&self) -> Result<(), Error> {
        let result = self.supervisor.as_deref().map_or(Ok(()), Supervisor::quit);
        drop(self.listener.lock().take());
        result
    }

    /// The host has gone without a word, and may have crashed. Agents that are kept alive work on.
    pub(crate) fn lose_host(&self) -> Result<(), Error> {
        let kept = self.supervisor.as_deref().filter(|supervisor| supervisor.keeps_alive());
        // After a detach, a quit only closes the socket.
        kept.map_or(Ok(()), Supervisor::detach).and(self.quit())
    }
}
