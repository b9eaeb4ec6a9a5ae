//! Frames of the Agent Client Protocol.

use arbitrary::{Result, Unstructured};
use serde_json::{Value, json};

use super::pick::{number, recent, roughen, word};

pub(super) fn from_agent(u: &mut Unstructured, ids: &[String]) -> Result<Value> {
    let id = recent(u, ids)?;
    let frame = match u.int_in_range(0..=10)? {
        0..=3 => json!({"id": id, "result": {
            "stopReason": word(u, "end_turn cancelled max_tokens refusal other")?,
            "protocolVersion": u.choose(&[1, 1, 1, 2])?, "sessionId": "a",
            "agentInfo": {"name": word(u, "Copilot OpenCode gemini-cli qwen-code codex-acp")?},
            "authMethods": [{"id": "saved"}], "usage": {"totalTokens": number(u)?}, "sessions": [],
            "agentCapabilities": {"loadSession": u.arbitrary::<bool>()?},
        }}),
        4 => json!({"id": id, "error": {
            "code": u.choose(&[-32800, -32000, -32002, -32603, 429, 1001])?, "message": "broke",
            "data": {"codexErrorInfo": word(u, "usageLimitExceeded")?, "errorKind": word(u, "no_result")?},
        }}),
        5..=7 => json!({"method": "session/update", "params": {"sessionId": "a", "update": {
            "sessionUpdate": word(u, "agent_message_chunk agent_thought_chunk tool_call tool_call_update session_info_update notice")?,
            "toolCallId": word(u, "a b")?, "content": {"text": u.choose(&["words", "Error: no", "[Retry 1/2]"])?},
            "status": word(u, "pending completed")?, "title": "a title",
            "_meta": {"codex": {"threadStatus": {"type": word(u, "systemError idle")?}}},
        }}}),
        8 => json!({"id": number(u)?, "method": "session/request_permission", "params": {
            "options": [{"optionId": "o", "kind": word(u, "allow_once reject_once")?}],
            "toolCall": {"toolCallId": word(u, "a b")?, "_meta": {
                "gemini-cli": {"mcp": {"server_name": word(u, "lastword other")?}},
            }},
        }}),
        9 => json!({"id": number(u)?, "method": "elicitation/create", "params": {
            "mode": word(u, "form url")?, "toolCallId": word(u, "a b")?,
            "requestedSchema": {"properties": {"a": {"type": word(u, "boolean string integer")?}}},
        }}),
        _ => json!({"method": "$/cancel_request", "params": {"requestId": number(u)?}}),
    };
    roughen(u, frame)
}

pub(super) fn from_host(u: &mut Unstructured, ids: &[String]) -> Result<Value> {
    let (id, params) = (format!("host-{}", ids.len()), json!({"sessionId": word(u, "a a a b")?}));
    let frame = match u.int_in_range(0..=7)? {
        0..=3 => json!({"id": id, "method": "session/prompt", "params": params}),
        4..=5 => json!({"method": "session/cancel", "params": params}),
        6 => json!({"id": id, "method": "initialize"}),
        _ => json!({"id": number(u)?, "result": {}}),
    };
    roughen(u, frame)
}
