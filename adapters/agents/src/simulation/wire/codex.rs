//! The side of `codex app-server`.

use serde_json::{Value, json};

use super::{CONVERSATION, Envelope, Incoming, Outgoing, Verdict};
use crate::out::text;

const INVALID_REQUEST: i64 = -32600;
const INTERNAL_ERROR: i64 = -32603;

pub fn read(frame: &Value) -> Incoming {
    let (id, params) = (&frame["id"], &frame["params"]);
    let thread = || json!({"id": id, "result": {"thread": {"id": CONVERSATION}}});
    match text(&frame["method"]) {
        "initialize" | "account/read" | "skills/list" | "config/read" => {
            Incoming::Handshake(json!({"id": id, "result": {}}))
        }
        "thread/start" => Incoming::Handshake(thread()),
        "thread/resume" => {
            Incoming::Resume { found: thread(), missing: error(id, INVALID_REQUEST, "no rollout") }
        }
        "turn/start" => Incoming::Message {
            envelope: Envelope { request: id.clone(), tag: params["clientUserMessageId"].clone() },
            text: text(&params["input"][0]["text"]).into(),
        },
        "turn/interrupt" => {
            Incoming::Interrupt { request: id.clone(), turn: text(&params["turnId"]).parse().ok() }
        }
        "thread/backgroundTerminals/clean" => Incoming::EndShell,
        "" => Incoming::Response {
            prompt: id.as_u64().unwrap(),
            allowed: frame["result"]["decision"] == "accept",
        },
        _ => Incoming::Other,
    }
}

pub fn frames(outgoing: Outgoing) -> Vec<Value> {
    match outgoing {
        Outgoing::Accepted { message, turn } => {
            vec![json!({"id": message.request, "result": {"turn": {"id": turn.to_string()}}})]
        }
        Outgoing::TurnStarted { turn, opening } => {
            let started = event("turn/started", json!({"turn": {"id": turn.to_string()}}));
            [started].into_iter().chain(opening.iter().flat_map(echo)).collect()
        }
        Outgoing::Joined(message) => echo(message).into(),
        Outgoing::Text => vec![event("item/agentMessage/delta", json!({"delta": "Working."}))],
        Outgoing::Prompt(prompt) => {
            let method = "item/commandExecution/requestApproval";
            let mut request = event(method, json!({"command": prompt}));
            request["id"] = json!(prompt);
            vec![request]
        }
        Outgoing::PromptWithdrawn(prompt) => {
            vec![event("serverRequest/resolved", json!({"requestId": prompt}))]
        }
        Outgoing::Shell { is_running } => {
            let method = if is_running { "item/started" } else { "item/completed" };
            vec![event(method, json!({"item": {"type": "commandExecution", "id": "shell"}}))]
        }
        Outgoing::InterruptTaken { request, .. } => vec![json!({"id": request, "result": {}})],
        Outgoing::NothingToInterrupt(request) => {
            vec![error(request, INVALID_REQUEST, "no active turn")]
        }
        Outgoing::InterruptFailed(request) => vec![error(request, INTERNAL_ERROR, "broken")],
        Outgoing::TurnEnded { turn, verdict, .. } => {
            let (status, error) = match verdict {
                Verdict::Completed => ("completed", Value::Null),
                Verdict::Failed => ("failed", json!({"message": "API error"})),
                Verdict::UsageLimit => ("failed", json!({"codexErrorInfo": "usageLimitExceeded"})),
                Verdict::Cancelled => ("interrupted", Value::Null),
            };
            let turn = json!({"id": turn.to_string(), "status": status, "error": error});
            vec![event("turn/completed", json!({"turn": turn}))]
        }
    }
}

fn echo(message: &Envelope) -> [Value; 2] {
    let item = json!({"item": {"type": "userMessage", "clientId": message.tag}});
    [event("item/started", item.clone()), event("item/completed", item)]
}

fn event(method: &str, mut params: Value) -> Value {
    params["threadId"] = json!(CONVERSATION);
    json!({"method": method, "params": params})
}

fn error(id: &Value, code: i64, message: &str) -> Value {
    json!({"id": id, "error": {"code": code, "message": message}})
}
