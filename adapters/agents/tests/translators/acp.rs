//! The Agent Client Protocol's frames. The conversation is "s".

mod host;
mod turns;

use crate::*;

fn stop_reason(id: impl Into<Value>, reason: &str) -> Value {
    ok(id, json!({"stopReason": reason}))
}

fn update(kind: &str, fields: Value) -> Value {
    let update = with(fields, json!({"sessionUpdate": kind}));
    agent(json!({"method": "session/update", "params": {"sessionId": "s", "update": update}}))
}

fn says(words: &str) -> Value {
    update("agent_message_chunk", json!({"content": {"type": "text", "text": words}}))
}

/// Its id is 1, as is that of the host's first prompt.
fn asks(call: Value) -> Value {
    let kinds = ["allow_always", "allow_once", "reject_once"];
    let options = kinds.map(|kind| json!({"kind": kind, "optionId": kind.replace('_', " ")}));
    let params = json!({"sessionId": "s", "toolCall": call, "options": options});
    agent(json!({"id": 1, "method": "session/request_permission", "params": params}))
}

fn withdrawal() -> Value {
    agent(json!({"method": "$/cancel_request", "params": {"requestId": 1}}))
}
