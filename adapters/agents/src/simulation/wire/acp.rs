//! The agent's side of the Agent Client Protocol.

use serde_json::{Value, json};

use super::{CONVERSATION, Envelope, Incoming, Outgoing, Verdict};
use crate::out::text;

const TOO_MANY_REQUESTS: i64 = 429;
const NOT_FOUND: i64 = -32002;
const INTERNAL_ERROR: i64 = -32603;

pub fn read(frame: &Value) -> Incoming {
    let id = &frame["id"];
    match text(&frame["method"]) {
        "initialize" => {
            let greeting =
                json!({"protocolVersion": 1, "agentCapabilities": {"loadSession": true}});
            Incoming::Handshake(result(id, greeting))
        }
        "session/new" => Incoming::Handshake(result(id, json!({"sessionId": CONVERSATION}))),
        "session/load" => {
            Incoming::Resume { found: result(id, json!({})), missing: error(id, NOT_FOUND) }
        }
        "session/prompt" => Incoming::Message {
            envelope: Envelope { request: id.clone(), ..Envelope::default() },
            text: text(&frame["params"]["prompt"][0]["text"]).into(),
        },
        "session/cancel" => Incoming::Interrupt { request: Value::Null, turn: None },
        "" => Incoming::Response {
            prompt: id.as_u64().unwrap(),
            allowed: frame["result"]["outcome"]["optionId"] == "yes",
        },
        _ => Incoming::Other,
    }
}

pub fn frames(outgoing: Outgoing) -> Vec<Value> {
    let frame = match outgoing {
        Outgoing::Text => {
            let update =
                json!({"sessionUpdate": "agent_message_chunk", "content": {"text": "Working."}});
            let params = json!({"sessionId": CONVERSATION, "update": update});
            json!({"method": "session/update", "params": params})
        }
        Outgoing::Prompt(prompt) => {
            let params = json!({
                "toolCall": {"title": "Run", "rawInput": {"command": prompt}},
                "options": [
                    {"optionId": "yes", "kind": "allow_once"},
                    {"optionId": "no", "kind": "reject_once"},
                ],
            });
            json!({"id": prompt, "method": "session/request_permission", "params": params})
        }
        Outgoing::TurnEnded { opening: [prompt], verdict, .. } => match verdict {
            Verdict::Completed => result(&prompt.request, json!({"stopReason": "end_turn"})),
            Verdict::Cancelled => result(&prompt.request, json!({"stopReason": "cancelled"})),
            Verdict::Failed => error(&prompt.request, INTERNAL_ERROR),
            Verdict::UsageLimit => error(&prompt.request, TOO_MANY_REQUESTS),
        },
        _ => return Vec::new(),
    };
    vec![frame]
}

fn result(id: &Value, result: Value) -> Value {
    json!({"id": id, "result": result})
}

fn error(id: &Value, code: i64) -> Value {
    json!({"id": id, "error": {"code": code, "message": "an error"}})
}
