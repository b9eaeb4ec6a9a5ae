//! The notifications `changed` and `effect`, each from a thread of its own, and `lost`.

use std::collections::HashSet;
use std::sync::Arc;
use std::thread::Scope;

use lastword::protocol::{Failure, update_json};
use lastword::{Error, Feed, Host, SessionId, Update};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::respond::{Output, write_line};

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

    pub fn subscribe(&mut self, host: &Host, sessions: Option<Vec<SessionId>>) {
        let sessions = sessions.map(HashSet::from_iter);
        match &self.wanted {
            Some(wanted) => *wanted.lock() = sessions,
            None => {
                let wanted = self.wanted.insert(Arc::new(Mutex::new(sessions))).clone();
                self.forward("changed", host.subscribe(), move |it: Update| {
                    let is_wanted =
                        wanted.lock().as_ref().is_none_or(|ids| ids.contains(&it.session));
                    is_wanted.then(|| update_json(&it))
                });
            }
        }
    }

    pub fn unsubscribe(&mut self) {
        if let Some(wanted) = &self.wanted {
            *wanted.lock() = Some(HashSet::new());
        }
    }

    pub fn subscribe_effects(&mut self, host: &Host) -> Result<(), Error> {
        self.forward("effect", host.effects()?, |effect| Some(json!(effect)));
        Ok(())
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
            feed.by_ref().filter_map(params).try_for_each(|it| notify(method, it))?;
            feed.failure().map_or(Ok(()), |why| notify("lost", json!(Failure::from(why))))
        });
    }
}
