//! The notifications `changed` and `effect`, each from a thread of its own, and `lost`.

use std::collections::HashSet;
use std::sync::Arc;
use std::thread::Scope;

use lastword::{Error, Feed, Host, SessionId, Update};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::replies::{Output, write_line};
use crate::failure::Failure;
use crate::methods::define::Subscriptions;
use crate::results::update_json;

/// The sessions whose changes are wanted. `None` is all of them.
type Wanted = Option<HashSet<SessionId>>;

pub struct Notifier<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    output: &'scope Output<'env>,
    /// Set once the thread for changes runs.
    wanted: Option<Arc<Mutex<Wanted>>>,
}

impl<'scope, 'env> Notifier<'scope, 'env> {
    pub fn new(scope: &'scope Scope<'scope, 'env>, output: &'scope Output<'env>) -> Self {
        Self { scope, output, wanted: None }
    }

    /// If the output fails, the thread that answers reports it.
    fn forward<T: 'scope>(
        &self,
        method: &'static str,
        mut feed: Feed<T>,
        params: impl Fn(T) -> Option<Value> + Send + 'scope,
    ) {
        let output = self.output;
        let notify = move |method, params| {
            write_line(output, &json!({"jsonrpc": "2.0", "method": method, "params": params}))?;
            output.lock().flush()
        };
        self.scope.spawn(move || {
            feed.by_ref().filter_map(params).try_for_each(|params| notify(method, params))?;
            feed.failure().map_or(Ok(()), |why| notify("lost", json!(Failure::from(why))))
        });
    }
}

impl Subscriptions for Notifier<'_, '_> {
    fn subscribe(&mut self, host: &Host, sessions: Option<Vec<SessionId>>) {
        let sessions = sessions.map(HashSet::from_iter);
        match &self.wanted {
            Some(wanted) => *wanted.lock() = sessions,
            None => {
                let wanted = self.wanted.insert(Arc::new(Mutex::new(sessions))).clone();
                self.forward("changed", host.subscribe(), move |update: Update| {
                    let is_wanted =
                        wanted.lock().as_ref().is_none_or(|ids| ids.contains(&update.session));
                    is_wanted.then(|| update_json(&update))
                });
            }
        }
    }

    fn unsubscribe(&mut self) {
        if let Some(wanted) = &self.wanted {
            *wanted.lock() = Some(HashSet::new());
        }
    }

    fn subscribe_effects(&mut self, host: &Host) -> Result<(), Error> {
        self.forward("effect", host.effects()?, |effect| Some(json!(effect)));
        Ok(())
    }
}
