//! Claude Code's side of `stream-json`.

use serde_json::{Value, json};

use super::{CONVERSATION, Envelope, Incoming, Outgoing, Verdict};
use crate::out::text;

pub fn read(frame: &Value) -> Incoming {
    let (request, response) = (&frame["request_id"], &frame["response"]["response"]);
    match (text(&frame["type"]), text(&frame["request"]["subtype"])) {
        ("user", _) => Incoming::Message {
            envelope: Envelope { tag: frame["uuid"].clone(), ..Envelope::default() },
            text: text(&frame["message"]["content"]).into(),
        },
        (_, "initialize") => Incoming::Handshake(receipt(request, "success", json!({}))),
        (_, "interrupt") => Incoming::Interrupt { request: request.clone(), turn: None },
        (_, "stop_task") => Incoming::EndShell,
        ("control_response", _) if response["behavior"].is_string() => Incoming::Response {
            prompt: text(&frame["response"]["request_id"]).parse().unwrap(),
            allowed: response["behavior"] == "allow",
        },
        ("control_response", _) => Incoming::ToolReply(response["mcp_response"].clone()),
        _ => Incoming::Other,
    }
}

pub fn frames(outgoing: Outgoing) -> Vec<Value> {
    match outgoing {
        Outgoing::Accepted { message, .. } => vec![lifecycle(message, "queued")],
        Outgoing::TurnStarted { opening, .. } => {
            let init = json!({
                "type": "system",
                "subtype": "init",
                "session_id": CONVERSATION,
                "capabilities": ["msg_lifecycle_v1"],
            });
            let started = opening.iter().map(|message| lifecycle(message, "started"));
            started.chain([session_state("running"), init]).collect()
        }
        Outgoing::Joined(message) => vec![lifecycle(message, "started")],
        Outgoing::Text => {
            let content = json!([{"type": "text", "text": "Working."}]);
            vec![json!({"type": "assistant", "message": {"content": content}})]
        }
        Outgoing::Prompt(prompt) => {
            let input = json!({"command": prompt});
            let request = json!({"subtype": "can_use_tool", "tool_name": "Bash", "input": input});
            vec![control_request(&prompt.to_string(), request)]
        }
        Outgoing::PromptWithdrawn(prompt) => {
            vec![json!({"type": "control_cancel_request", "request_id": prompt.to_string()})]
        }
        Outgoing::Shell { is_running } => {
            let shell = is_running.then(|| json!({"task_id": "shell", "task_type": "local_bash"}));
            let tasks = Vec::from_iter(shell);
            vec![json!({"type": "system", "subtype": "background_tasks_changed", "tasks": tasks})]
        }
        Outgoing::InterruptTaken { request, dropped } => {
            let cancelled = Vec::from_iter(dropped.iter().map(|message| &message.tag));
            vec![receipt(request, "success", json!({"cancelled": cancelled}))]
        }
        Outgoing::NothingToInterrupt(request) => vec![receipt(request, "success", json!({}))],
        Outgoing::InterruptFailed(request) => vec![receipt(request, "error", json!({}))],
        Outgoing::TurnEnded { verdict, .. } => vec![result(verdict), session_state("idle")],
    }
}

pub fn tool_frame(message: &Value) -> Value {
    control_request("tool", json!({"subtype": "mcp_message", "message": message}))
}

fn result(verdict: Verdict) -> Value {
    let mut result = json!({"type": "result", "subtype": "success"});
    result["is_error"] = json!(verdict != Verdict::Completed);
    match verdict {
        Verdict::Completed => {}
        Verdict::Failed => result["result"] = json!("API Error"),
        Verdict::UsageLimit => result["api_error"] = json!("usage_limit_reached"),
        Verdict::Cancelled => result["terminal_reason"] = json!("aborted_streaming"),
    }
    result
}

fn lifecycle(message: &Envelope, state: &str) -> Value {
    json!({"type": "command_lifecycle", "command_uuid": message.tag, "state": state})
}

fn session_state(state: &str) -> Value {
    json!({"type": "system", "subtype": "session_state_changed", "state": state})
}

fn control_request(id: &str, request: Value) -> Value {
    json!({"type": "control_request", "request_id": id, "request": request})
}

fn receipt(request: &Value, subtype: &str, response: Value) -> Value {
    let response = json!({"subtype": subtype, "request_id": request, "response": response});
    json!({"type": "control_response", "response": response})
}
