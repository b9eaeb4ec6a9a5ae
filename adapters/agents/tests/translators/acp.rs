//! The Agent Client Protocol's frames. The conversation is "s".

mod handshake;
mod host;
mod tools;
mod turns;
mod updates;
mod verdicts;

use lastword_agents::Acp;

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

fn greeting(capabilities: Value) -> Value {
    ok((), json!({"protocolVersion": 1, "agentCapabilities": capabilities}))
}

fn loads() -> Value {
    greeting(json!({"loadSession": true}))
}

/// In its first turn. Also returns the id of the prompt.
fn working_with(launch: Launch, greeting: Value) -> (Acp, Value) {
    let mut acp = Acp::new(launch);
    assert_eq!(
        shake_hands(&mut acp, &[greeting, ok((), json!({"sessionId": "s"}))]),
        [Step::Ready]
    );
    let id = written(acp.deliver("a".into(), "Paint."))[0]["id"].clone();
    (acp, id)
}

fn working() -> Acp {
    working_with(with_tools(launch()), loads()).0
}

/// What the first frame says to a request for permission.
fn choice(steps: Vec<Step>) -> Value {
    let outcome = written(steps).remove(0)["result"]["outcome"].take();
    outcome.get("optionId").unwrap_or(&outcome["outcome"]).clone()
}

/// The greeting of the agent that has this name.
fn named(name: &str) -> Value {
    let mut greeting = loads();
    greeting["frame"]["result"]["agentInfo"] = json!({"name": name});
    greeting
}

fn worker(name: &str) -> Acp {
    working_with(with_tools(launch()), named(name)).0
}

fn notice(title: &str, description: &str) -> Value {
    update("notice", json!({"severity": "warning", "title": title, "description": description}))
}

fn thinks(words: &str) -> Value {
    update("agent_thought_chunk", json!({"content": {"type": "text", "text": words}}))
}

fn failure(id: impl Into<Value>, code: i64, data: Value) -> Value {
    let error = json!({"code": code, "message": "Internal error", "data": data});
    agent(json!({"id": id.into(), "error": error}))
}

fn message(id: u64) -> Value {
    host(json!({"id": id, "method": "session/prompt", "params": {"sessionId": "s"}}))
}

fn cancel(conversation: &str) -> Value {
    host(json!({"method": "session/cancel", "params": {"sessionId": conversation}}))
}
