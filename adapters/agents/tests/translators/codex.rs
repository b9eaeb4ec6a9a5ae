//! Codex's frames. The conversation is the thread "main", and a message's id is its tag too.

mod handshake;
mod host;
mod turns;
mod updates;
mod verdicts;

use lastword_agents::Codex;

use crate::*;

/// The replies to `initialize`, `account/read`, `skills/list` and `config/read`.
fn greeting(settings: Value) -> Vec<Value> {
    let account = json!({"account": null, "requiresOpenaiAuth": false});
    let skills = json!({"data": [{"skills": [{"name": "deploy"}]}]});
    [json!({}), account, skills, settings].map(|result| ok((), result)).into()
}

/// The whole handshake, which ends with this reply.
fn opening(reply: Value) -> Vec<Value> {
    [greeting(json!({})), vec![reply]].concat()
}

/// In turn "A".
fn working() -> Codex {
    let mut codex = Codex::new(launch());
    let opened = ok((), json!({"thread": {"id": "main"}, "cwd": "/"}));
    assert_eq!(shake_hands(&mut codex, &opening(opened)), [Step::Ready]);
    hear(&mut codex, started("A"));
    codex
}

fn play(lines: impl IntoIterator<Item = Value>) -> View {
    trace(Trace::codex(), lines)
}

fn books(lines: impl IntoIterator<Item = Value>) -> String {
    summary(&play(lines))
}

fn call(id: &str, method: &str, params: Value) -> Value {
    host(json!({"id": id, "method": method, "params": with(params, json!({"threadId": "main"}))}))
}

fn event(method: &str, params: Value) -> Value {
    agent(json!({"method": method, "params": with(params, json!({"threadId": "main"}))}))
}

fn of_subagent(mut line: Value) -> Value {
    line["frame"]["params"]["threadId"] = json!("sub");
    line
}

fn message(id: &str) -> Value {
    call(id, "turn/start", json!({"clientUserMessageId": id}))
}

fn accepted(id: &str, turn: &str) -> Value {
    ok(id, json!({"turn": {"id": turn, "status": "inProgress"}}))
}

fn started(turn: &str) -> Value {
    event("turn/started", json!({"turn": {"id": turn}}))
}

fn echo(tag: impl Into<Value>) -> Value {
    event("item/started", json!({"item": {"type": "userMessage", "clientId": tag.into()}}))
}

fn ended(turn: &str, status: &str) -> Value {
    event("turn/completed", json!({"turn": {"id": turn, "status": status}}))
}

/// Message "a" has opened turn "A", and then these lines.
fn in_turn(lines: impl IntoIterator<Item = Value>) -> impl Iterator<Item = Value> {
    [message("a"), accepted("a", "A"), started("A"), echo("a")].into_iter().chain(lines)
}

fn command(stage: &str) -> Value {
    event(&format!("item/{stage}"), json!({"item": {"type": "commandExecution", "id": "c"}}))
}

fn asks(method: &str, params: Value) -> Value {
    let mut line = event(method, params);
    line["frame"]["id"] = json!(0);
    line
}

fn approval() -> Value {
    asks("item/commandExecution/requestApproval", json!({"command": "make"}))
}

fn question() -> Value {
    let question = json!({"id": "q", "question": "Which?", "options": [{"label": "Blue"}]});
    asks("item/tool/requestUserInput", json!({"questions": [question]}))
}
