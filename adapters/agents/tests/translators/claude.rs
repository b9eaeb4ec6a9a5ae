//! The traps in Claude Code's protocol, each as a few frames.

mod ends;
mod host;
mod prompts;
mod turns;
mod updates;
mod verdicts;

use lastword_agents::Claude;

use crate::*;

fn claude() -> Claude {
    Claude::new(launch())
}

fn request(request: Value) -> Value {
    agent(json!({"type": "control_request", "request_id": "r", "request": request}))
}

fn play(lines: impl IntoIterator<Item = Value>) -> View {
    trace(Trace::claude(), lines)
}

fn books(lines: impl IntoIterator<Item = Value>) -> String {
    summary(&play(lines))
}

fn message(uuid: &str) -> Value {
    host(json!({"type": "user", "uuid": uuid, "message": {"content": uuid}}))
}

fn bare_message(content: &str) -> Value {
    host(json!({"type": "user", "message": {"content": content}}))
}

fn lifecycle(uuid: &str, state: &str) -> Value {
    agent(json!({"type": "command_lifecycle", "command_uuid": uuid, "state": state}))
}

fn system(subtype: &str, fields: Value) -> Value {
    agent(with(json!({"type": "system", "subtype": subtype}), fields))
}

fn init() -> Value {
    system("init", json!({}))
}

/// A message that has opened a turn, and then these lines.
fn in_turn(lines: impl IntoIterator<Item = Value>) -> impl Iterator<Item = Value> {
    [message("a"), lifecycle("a", "queued"), lifecycle("a", "started"), init()]
        .into_iter()
        .chain(lines)
}

fn result(fields: Value) -> Value {
    agent(with(json!({"type": "result", "subtype": "success", "num_turns": 1}), fields))
}

fn success() -> Value {
    result(json!({}))
}

fn aborted() -> Value {
    let reason = "aborted_tools";
    result(
        json!({"subtype": "error_during_execution", "is_error": true, "terminal_reason": reason}),
    )
}

fn interrupt() -> Value {
    host(json!({"type": "control_request", "request_id": "i", "request": {"subtype": "interrupt"}}))
}

fn receipt() -> Value {
    agent(
        json!({"type": "control_response", "response": {"subtype": "success", "request_id": "i"}}),
    )
}

fn tasks(live: &[(&str, &str)]) -> Value {
    let tasks = live.iter().map(|(id, kind)| json!({"task_id": id, "task_type": kind}));
    system("background_tasks_changed", json!({"tasks": Vec::from_iter(tasks)}))
}

fn asks(tool: &str) -> Value {
    let request = json!({"subtype": "can_use_tool", "tool_name": tool, "input": {"n": 1}});
    agent(json!({"type": "control_request", "request_id": "p", "request": request}))
}
