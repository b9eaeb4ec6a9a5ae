//! OpenAI's chat completions, for OpenCode, Qwen Code and Copilot.

use serde_json::{Value, json};

use super::{Answer, OBJECTION, Reply, SPENT_QUOTA};
use crate::agent::Agent;

pub fn answer(agent: Agent, reply: &Reply, request: &Value, number: usize) -> Answer {
    let call = |name: &str, arguments: &Value| {
        let call = json!({
            "index": 0, "id": format!("call_{number}"), "type": "function",
            "function": {"name": name, "arguments": arguments.to_string()},
        });
        (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
    };
    let (message, finish_reason) = match reply {
        Reply::Say(text) | Reply::Stream(text) => {
            (json!({"role": "assistant", "content": text}), "stop")
        }
        Reply::Run(command) => {
            let shell = if agent == Agent::Qwen { "run_shell_command" } else { "bash" };
            call(shell, &json!({"command": command, "description": "Paint"}))
        }
        Reply::Call(name, arguments) => match agent {
            Agent::OpenCode => call(&format!("lastword_{name}"), arguments),
            Agent::Copilot => call(&format!("lastword-{name}"), arguments),
            // Qwen Code hides MCP tools, and has a tool through which to call them.
            _ => {
                let name = format!("mcp__lastword__{name}");
                call("tool_call", &json!({"name": name, "arguments": arguments}))
            }
        },
        Reply::Use(name, arguments) => call(name, arguments),
        Reply::UsageLimit => return error(429, "insufficient_quota", SPENT_QUOTA),
        Reply::Overloaded => return error(503, "server_error", OBJECTION),
        _ => return error(400, "invalid_request_error", OBJECTION),
    };

    let completion = |object: &str, choice: Value| {
        json!({
            "id": format!("chat_{number}"), "object": object, "created": 1,
            "model": request["model"], "choices": [choice],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        })
    };
    if request["stream"] != true {
        let choice = json!({"index": 0, "message": message, "finish_reason": finish_reason});
        let body = completion("chat.completion", choice);
        return Answer::Json { status: 200, headers: vec![], body };
    }
    let chunk = |delta: Value, finish_reason: Option<&str>| {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
        completion("chat.completion.chunk", choice)
    };
    let mut events = vec![chunk(message, None)];
    if !matches!(reply, Reply::Stream(_)) {
        events.push(chunk(json!({}), Some(finish_reason)));
    }
    Answer::Events(events)
}

fn error(status: u16, kind: &str, message: &str) -> Answer {
    let body = json!({"error": {"type": kind, "code": kind, "message": message}});
    // Otherwise some retry for minutes.
    let headers = Vec::from_iter((status == 429).then(|| ("retry-after", "1".into())));
    Answer::Json { status, headers, body }
}
