//! A trace has the books of one session, which cannot hold two conversations at once.

use std::collections::HashSet;

use serde_json::Value;

use crate::out::text;

/// Follows which conversation the host of one JSON-RPC connection is talking to.
#[derive(Debug, Default)]
pub(super) struct Conversations {
    /// The threads that Codex has opened for the host. Any other is a subagent's.
    threads: HashSet<String>,
    current: Option<String>,
}

impl Conversations {
    pub fn heard(&mut self, agents_frame: &Value) {
        self.threads.extend(agents_frame["result"]["thread"]["id"].as_str().map(String::from));
    }

    /// Whether this is a message for another conversation than the last one was.
    pub fn switches(&mut self, hosts_frame: &Value) -> bool {
        let params = &hosts_frame["params"];
        let addressed = match text(&hosts_frame["method"]) {
            "session/prompt" => params["sessionId"].as_str(),
            "turn/start" | "turn/steer" => {
                let is_hosts = |id: &&str| self.current.is_none() || self.threads.contains(*id);
                params["threadId"].as_str().filter(is_hosts)
            }
            _ => None,
        };
        addressed.is_some_and(|id| self.current.replace(id.into()).is_some_and(|last| last != id))
    }
}
