//! The notifications `changed`, `event` and `effect`, each from a thread of its own, and `lost`.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;
use std::thread::Scope;

use lastword::{Error, Feed, Host, SessionId, Update};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;

use super::replies::{Output, write_line};
use crate::failure::Failure;
use crate::methods::define::Subscriptions;
use crate::results::{Payload, event_json};

/// The sessions whose changes are wanted. `None` is all of them.
type Wanted = Option<HashSet<SessionId>>;

pub struct Notifier<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    output: &'scope Output<'env>,
    /// That of the thread for changes, once one runs.
    wanted: Option<Arc<Mutex<Wanted>>>,
    /// That thread leaves out the changes that no view shows.
    is_watching: bool,
}

impl<'scope, 'env> Notifier<'scope, 'env> {
    pub fn new(scope: &'scope Scope<'scope, 'env>, output: &'scope Output<'env>) -> Self {
        Self { scope, output, wanted: None, is_watching: false }
    }

    /// If the output fails, the thread that answers reports it.
    fn forward<T: 'scope>(
        &self,
        method: &'static str,
        mut feed: Feed<T>,
        params: impl Fn(T) -> Option<Payload> + Send + 'scope,
    ) -> Result<(), Error> {
        let output = self.output;
        let notify = move |method, params| notify(output, method, params);
        self.spawn(move || {
            feed.by_ref().filter_map(params).try_for_each(|params| notify(method, params))?;
            feed.failure().map_or(Ok(()), |why| notify("lost", json!(Failure::from(why)).into()))
        })
    }

    fn spawn(&self, work: impl FnOnce() -> io::Result<()> + Send + 'scope) -> Result<(), Error> {
        let thread = std::thread::Builder::new().spawn_scoped(self.scope, work);
        thread.map(drop).map_err(super::no_thread)
    }

    /// The thread before it, if any, then wants nothing.
    fn forward_changes(&mut self, feed: Feed<Update>, sessions: Wanted) -> Result<(), Error> {
        self.unsubscribe();
        self.wanted = None;
        let wanted = Arc::new(Mutex::new(sessions));
        let own = wanted.clone();
        self.forward("changed", feed, move |update: Update| {
            let is_wanted = wanted.lock().as_ref().is_none_or(|ids| ids.contains(&update.session));
            is_wanted.then(|| update.into())
        })?;
        self.wanted = Some(own);
        Ok(())
    }
}

fn notify(output: &Output, method: &str, params: Payload) -> io::Result<()> {
    #[derive(Serialize)]
    struct Notification<'m> {
        jsonrpc: &'m str,
        method: &'m str,
        params: Payload,
    }
    write_line(output, &Notification { jsonrpc: "2.0", method, params })?;
    output.lock().flush()
}

impl Subscriptions for Notifier<'_, '_> {
    fn subscribe(&mut self, host: &Host, sessions: Option<Vec<SessionId>>) -> Result<(), Error> {
        let sessions = sessions.map(HashSet::from_iter);
        match self.wanted.as_ref().filter(|_| !self.is_watching) {
            Some(wanted) => *wanted.lock() = sessions,
            None => self.forward_changes(host.subscribe(), sessions)?,
        }
        self.is_watching = false;
        Ok(())
    }

    fn watch(&mut self, host: &Host) -> Result<(), Error> {
        self.forward_changes(host.watch(), None)?;
        self.is_watching = true;
        Ok(())
    }

    fn subscribe_events(&mut self, events: lastword::supervisor::Events) -> Result<(), Error> {
        /// More than a pipe holds, with the buffer of the client that reads it.
        const BYTES_IN_TRANSIT: usize = 256 << 10;
        let (output, mut events) = (self.output, events.passed_on_with(BYTES_IN_TRANSIT));
        self.spawn(move || {
            events.try_for_each(|event| notify(output, "event", event_json(&event).into()))
        })
    }

    fn unsubscribe(&mut self) {
        if let Some(wanted) = &self.wanted {
            *wanted.lock() = Some(HashSet::new());
        }
    }

    fn subscribe_effects(&mut self, host: &Host) -> Result<(), Error> {
        self.forward("effect", host.effects()?, |effect| Some(json!(effect).into()))
    }
}
