//! Frames of `codex app-server`.

use arbitrary::{Result, Unstructured};
use serde_json::{Value, json};

use super::pick::{number, recent, roughen, word};

const REQUESTS: &str = "item/commandExecution/requestApproval item/fileChange/requestApproval \
    item/permissions/requestApproval mcpServer/elicitation/request item/tool/requestUserInput";
const OTHER_NOTIFICATIONS: &str = "account/rateLimits/updated serverRequest/resolved \
    item/agentMessage/delta thread/goal/updated thread/goal/cleared error";

pub(super) fn from_agent(u: &mut Unstructured, ids: &[String]) -> Result<Value> {
    let (id, thread, turn) = (recent(u, ids)?, thread(u)?, turn(u, ids)?);
    let mut frame = match u.int_in_range(0..=11)? {
        0..=1 => json!({"method": "turn/started", "params": {"turn": {"id": turn}}}),
        2..=4 => json!({"method": "turn/completed", "params": {"turn": {
            "id": turn, "status": word(u, "completed interrupted failed")?,
            "error": {"message": "broke", "codexErrorInfo": word(u, "usageLimitExceeded other")?},
        }}}),
        5..=6 => json!({"method": word(u, "item/started item/completed")?, "params": {"item": {
            "type": word(u, "userMessage agentMessage commandExecution fileChange")?,
            "id": word(u, "a b")?, "clientId": id, "text": "words",
        }}}),
        7 => json!({"id": id, "result": {
            "thread": {"id": thread}, "turn": {"id": turn}, "requiresOpenaiAuth": u.ratio(1, 8)?,
        }}),
        8 => json!({"id": id, "error": {
            "code": u.choose(&[-32600, -32603])?, "message": u.choose(&["no rollout", ""])?,
        }}),
        9 => json!({"id": number(u)?, "method": word(u, REQUESTS)?, "params": {
            "itemId": word(u, "a b")?, "questions": [{"id": "q", "question": "Which?"}],
        }}),
        _ => json!({"method": word(u, OTHER_NOTIFICATIONS)?, "params": {
            "requestId": number(u)?, "itemId": word(u, "a b")?, "delta": "words",
            "goal": {"status": word(u, "active")?},
            "rateLimits": {"primary": {"usedPercent": number(u)?, "resetsAt": number(u)?}},
        }}),
    };
    frame["params"]["threadId"] = json!(thread);
    roughen(u, frame)
}

pub(super) fn from_host(u: &mut Unstructured, ids: &[String]) -> Result<Value> {
    let id = format!("host-{}", ids.len());
    let methods =
        "turn/start turn/start turn/steer turn/interrupt thread/compact/start thread/resume";
    let frame = match word(u, methods)? {
        Some(method) => json!({"id": id, "method": method, "params": {
            "threadId": thread(u)?, "turnId": turn(u, ids)?,
            "clientUserMessageId": u.ratio(3, 4)?.then_some(&id),
        }}),
        None => json!({"id": number(u)?, "result": {"decision": word(u, "accept cancel")?}}),
    };
    roughen(u, frame)
}

fn thread(u: &mut Unstructured) -> Result<&'static str> {
    Ok(if u.ratio(7, 8)? { "a" } else { "subagent" })
}

/// It moves on as the host writes, so that there are always new turns, and some old ones.
fn turn(u: &mut Unstructured, ids: &[String]) -> Result<String> {
    Ok((ids.len() / 4 + u.int_in_range(0..=1)?).to_string())
}
