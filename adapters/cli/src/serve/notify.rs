//! The notifications `changed` and `effect`, each from a thread of its own.

use std::collections::HashSet;
use std::sync::Arc;
use std::thread::Scope;

use lastword::{Error, Host, SessionId, Update};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::respond::{Output, Pending, view_json, write_line};

/// The sessions whose changes are wanted. `None` is all of them.
type Wanted = Option<HashSet<SessionId>>;

pub struct Notifier<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    output: &'scope Output,
    /// Set once the thread for changes runs.
    wanted: Option<Arc<Mutex<Wanted>>>,
}

impl<'scope, 'env> Notifier<'scope, 'env> {
    pub fn new(scope: &'scope Scope<'scope, 'env>, output: &'scope Output) -> Self {
        Self { scope, output, wanted: None }
    }

    pub fn subscribe(&mut self, host: &Host, sessions: Option<Vec<SessionId>>) -> Pending {
        let sessions = sessions.map(HashSet::from_iter);
        match &self.wanted {
            Some(wanted) => *wanted.lock() = sessions,
            None => {
                let wanted = self.wanted.insert(Arc::new(Mutex::new(sessions))).clone();
                let changes = host.subscribe().filter(move |update| {
                    wanted.lock().as_ref().is_none_or(|some| some.contains(&update.session))
                });
                let params = |it: Update| json!({"session": it.session, "view": it.view.as_ref().map(view_json)});
                self.forward("changed", changes.map(params));
            }
        }
        Pending::Done
    }

    pub fn unsubscribe(&mut self) -> Pending {
        if let Some(wanted) = &self.wanted {
            *wanted.lock() = Some(HashSet::new());
        }
        Pending::Done
    }

    pub fn subscribe_effects(&mut self, host: &Host) -> Result<Pending, Error> {
        self.forward("effect", host.effects()?.map(|effect| json!(effect)));
        Ok(Pending::Done)
    }

    /// If the output fails, the thread that answers reports it.
    fn forward(&self, method: &'static str, mut all: impl Iterator<Item = Value> + Send + 'scope) {
        let output = self.output;
        self.scope.spawn(move || {
            all.try_for_each(|params| {
                write_line(output, &json!({"jsonrpc": "2.0", "method": method, "params": params}))?;
                output.lock().flush()
            })
        });
    }
}
