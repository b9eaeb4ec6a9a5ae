//! The Messages API, for Claude Code.

use serde_json::{Value, json};

use super::{Answer, OBJECTION, RESET_S, Reply};

pub fn answer(reply: &Reply, request: &Value, number: usize) -> Answer {
    let tool = |name: &str, input: &Value| json!({"type": "tool_use", "id": format!("toolu_{number}"), "name": name, "input": input});
    let block = match reply {
        Reply::Say(text) | Reply::Stream(text) => json!({"type": "text", "text": text}),
        Reply::Run(command) => tool("Bash", &json!({"command": command})),
        Reply::Call(name, input) => tool(&format!("mcp__lastword__{name}"), input),
        Reply::Use(name, input) => tool(name, input),
        Reply::UsageLimit => {
            let headers = vec![
                ("anthropic-ratelimit-unified-status", "rejected".into()),
                ("anthropic-ratelimit-unified-reset", RESET_S.to_string()),
                ("anthropic-ratelimit-unified-representative-claim", "five_hour".into()),
            ];
            return Answer::Json { status: 429, headers, body: error("rate_limit_error") };
        }
        Reply::Overloaded => {
            return Answer::Json { status: 503, headers: vec![], body: error("overloaded_error") };
        }
        _ => {
            return Answer::Json {
                status: 400,
                headers: vec![],
                body: error("invalid_request_error"),
            };
        }
    };

    let mut empty = block.clone();
    let (stop_reason, delta) = if block["type"] == "text" {
        empty["text"] = json!("");
        ("end_turn", json!({"type": "text_delta", "text": block["text"]}))
    } else {
        empty["input"] = json!({});
        let input = block["input"].to_string();
        ("tool_use", json!({"type": "input_json_delta", "partial_json": input}))
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let mut message = json!({
        "id": format!("msg_{number}"), "type": "message", "role": "assistant",
        "model": request["model"], "content": [], "stop_reason": null, "usage": usage,
    });
    if request["stream"] != true {
        (message["content"], message["stop_reason"]) = (json!([block]), json!(stop_reason));
        return Answer::Json { status: 200, headers: vec![], body: message };
    }
    let mut events = vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": empty}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
    ];
    if !matches!(reply, Reply::Stream(_)) {
        events.extend([
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
            json!({"type": "message_stop"}),
        ]);
    }
    Answer::Events(events)
}

fn error(kind: &str) -> Value {
    json!({"type": "error", "error": {"type": kind, "message": OBJECTION}})
}
