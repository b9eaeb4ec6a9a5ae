//! How the bridge carries out a translator's steps.

#![allow(clippy::unwrap_used, reason = "a test's helpers")]

use std::sync::mpsc::channel;

use lastword_protocol::bridge::{Bridge, Reply};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Makes a call, and waits for its reply.
fn wait(call: impl FnOnce(Reply)) -> Value {
    let (sender, receiver) = channel();
    call(Box::new(move |json| sender.send(json).unwrap()));
    serde_json::from_str(&receiver.recv().unwrap()).unwrap()
}

struct Store {
    bridge: Bridge,
    _folder: TempDir,
}

impl Store {
    /// With the session `chat`.
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let opening = json!({"data": folder.path(), "options": {}}).to_string();
        let store = Self { bridge: Bridge::open(opening, Box::new(drop)), _folder: folder };
        store.call_on_chat("open");
        store
    }

    fn call_on_chat(&self, method: &str) -> Value {
        wait(|reply| self.bridge.call(method.into(), r#"{"session":"chat"}"#.into(), reply))
    }

    fn record(&self, steps: Value) -> Value {
        wait(|reply| self.bridge.record(&steps.to_string(), reply))
    }
}

fn submit(method: &str, params: Value) -> Value {
    json!({"kind": "submit", "command": {"method": method, "params": params}})
}

fn annotate(data: &str) -> Value {
    submit("annotate", json!({"session": "chat", "data": data}))
}

#[test]
fn commands_are_stored_in_order_and_a_refusal_is_passed_over() {
    let (store, text) = (Store::new(), json!({"kind": "text", "text": "Hello."}));
    let refused = submit("withdraw", json!({"session": "chat", "send": "m1"}));
    let steps = json!([text, annotate("first"), refused, text, annotate("last")]);
    assert_eq!(store.record(steps), json!({"result": [0, 3]}));
    assert_eq!(store.call_on_chat("view")["result"]["data"], "last");
}

#[test]
fn a_hosts_mistake_surfaces_and_the_other_commands_are_still_stored() {
    let store = Store::new();
    for (step, reason) in [
        (submit("resume", json!({"session": "caht"})), "unknown_session"),
        (submit("heartbeat", json!({"session": "chat", "agent": 2})), "unknown_agent"),
        (submit("resume", json!({})), "invalid_params"),
        (json!({"kind": "submit"}), "invalid_params"),
    ] {
        assert_eq!(
            store.record(json!([step, annotate(reason)]))["error"]["data"]["reason"],
            reason
        );
        assert_eq!(store.call_on_chat("view")["result"]["data"], reason);
    }
}

#[test]
fn only_commands_need_the_store() {
    let store = Store::new();
    wait(|reply| store.bridge.close(reply));
    assert_eq!(store.record(json!([{"kind": "ready"}])), json!({"result": [0]}));
    assert_eq!(store.record(json!([annotate("late")]))["error"]["data"]["reason"], "store_closed");
}
