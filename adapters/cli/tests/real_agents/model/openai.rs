//! The Responses API, for Codex.

use serde_json::{Value, json};

use super::{Answer, OBJECTION, RESET_S, Reply};

pub fn answer(reply: &Reply, number: usize) -> Answer {
    let id = format!("item_{number}");
    let call = |namespace: Option<&str>, name: &str, arguments: &Value| {
        json!({
            "type": "function_call", "call_id": id,
            "namespace": namespace, "name": name, "arguments": arguments.to_string(),
        })
    };
    let message =
        |content| json!({"type": "message", "id": id, "role": "assistant", "content": content});
    let mut events = vec![json!({"type": "response.created", "response": {"id": id}})];
    let item = match reply {
        Reply::Say(text) | Reply::Stream(text) => {
            events.push(json!({"type": "response.output_item.added", "item": message(json!([]))}));
            events.push(json!({"type": "response.output_text.delta", "delta": text}));
            message(json!([{"type": "output_text", "text": text}]))
        }
        Reply::Run(command) => {
            call(None, "exec_command", &json!({"cmd": command, "yield_time_ms": 30_000}))
        }
        Reply::Call(name, arguments) => call(Some("mcp__lastword"), name, arguments),
        Reply::Use(name, arguments) => {
            let (namespace, bare) = name.split_once('.').unzip();
            call(namespace, bare.unwrap_or(name), arguments)
        }
        Reply::UsageLimit => {
            let headers = vec![
                ("x-codex-primary-used-percent", "100".into()),
                ("x-codex-primary-window-minutes", "300".into()),
                ("x-codex-primary-reset-at", RESET_S.to_string()),
            ];
            return Answer::Json { status: 429, headers, body: error("usage_limit_reached") };
        }
        Reply::Overloaded => {
            return Answer::Json { status: 503, headers: vec![], body: error("server_error") };
        }
        _ => {
            return Answer::Json {
                status: 400,
                headers: vec![],
                body: error("invalid_request_error"),
            };
        }
    };
    if !matches!(reply, Reply::Stream(_)) {
        events.push(json!({"type": "response.output_item.done", "item": item}));
        events.push(json!({"type": "response.completed", "response": {"id": id}}));
    }
    Answer::Events(events)
}

fn error(kind: &str) -> Value {
    json!({"error": {"type": kind, "message": OBJECTION}})
}
