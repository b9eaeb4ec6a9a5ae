//! Frames of Claude Code's protocol: mostly plausible, and now and then with a field spoiled.

use arbitrary::{Result, Unstructured};
use serde_json::{Value, json};

use super::pick::{number, recent, spoil, word};

/// `ids`: those that the host has written so far.
pub(super) fn from_agent(u: &mut Unstructured, ids: &[String]) -> Result<Value> {
    let id = recent(u, ids)?;
    let mut frame = match u.int_in_range(0..=19)? {
        0..=2 => json!({
            "type": "system", "subtype": "init", "session_id": word(u, "a b")?,
            "capabilities": [word(u, "msg_lifecycle_v1 other")?], "user_message_uuids": [id],
        }),
        3..=5 => json!({
            "type": "result",
            "subtype": word(u, "success error_max_turns error_during_execution")?,
            "terminal_reason": word(u, "completed aborted_streaming aborted_tools")?,
            "api_error": word(u, "usage_limit_reached overloaded other")?,
            "startup_failure_reason": word(u, "resume_target_not_found other")?,
            "result": u.choose(&["", "Session limit reached", "API Error: limit reached"])?,
            "is_error": u.arbitrary::<bool>()?, "errors": ["broke"],
            "num_turns": u.int_in_range(0..=1)?, "user_message_uuids": [id],
        }),
        6..=8 => json!({
            "type": "command_lifecycle", "command_uuid": id,
            "state": word(u, "queued started cancelled completed")?,
            "wakeup_source": word(u, "timer")?,
        }),
        9..=10 => json!({
            "type": "system", "subtype": word(u, "status task_notification api_retry")?,
            "status": word(u, "compacting")?, "compact_result": word(u, "failed success")?,
        }),
        11 => json!({"type": "system", "subtype": "background_tasks_changed", "tasks": [
            task(u)?, task(u)?,
        ]}),
        12 => json!({"type": "assistant", "error": word(u, "unknown")?, "message": {
            "id": word(u, "a b")?, "content": [{"type": "text", "text": "words"}],
        }}),
        13 => json!({
            "type": "user", "isReplay": u.arbitrary::<bool>()?, "uuid": id,
            "message": {"content": word(u, "go on")?},
            "tool_use_result": {"scheduledFor": number(u)?},
        }),
        14 => json!({"type": "stream_event", "event": {
            "type": word(u, "message_start content_block_delta")?,
            "message": {"id": word(u, "a b")?}, "delta": {"text": "words"},
        }}),
        15 => json!({"type": "rate_limit_event", "rate_limit_info": {
            "status": word(u, "rejected allowed")?, "resetsAt": number(u)?,
        }}),
        16..=17 => {
            json!({"type": "control_request", "request_id": word(u, "a b")?, "request": request(u)?})
        }
        18 => json!({"type": "control_response", "response": {
            "subtype": word(u, "success error")?, "request_id": id,
            "response": {"cancelled": [recent(u, ids)?]},
        }}),
        _ => json!({"type": "control_cancel_request", "request_id": word(u, "a b")?}),
    };
    match u.int_in_range(0..=15)? {
        13 => frame["type"] = json!(super::UNKNOWN),
        14 => frame["parent_tool_use_id"] = json!("subagent"),
        15 => spoil(u, &mut frame)?,
        _ => {}
    }
    Ok(frame)
}

pub(super) fn from_host(u: &mut Unstructured, ids: &[String]) -> Result<Value> {
    let id = format!("host-{}", ids.len());
    let mut frame = match u.int_in_range(0..=3)? {
        0..=1 => json!({
            "type": "user", "uuid": u.ratio(3, 4)?.then_some(id),
            "message": {"content": word(u, "go on")?},
        }),
        2 => {
            json!({"type": "control_request", "request_id": id, "request": {"subtype": "interrupt"}})
        }
        _ => json!({"type": "control_response", "response": {
            "request_id": word(u, "a b")?, "response": {"interrupt": u.arbitrary::<bool>()?},
        }}),
    };
    if u.int_in_range(0..=7)? == 7 {
        spoil(u, &mut frame)?;
    }
    Ok(frame)
}

fn request(u: &mut Unstructured) -> Result<Value> {
    Ok(json!({
        "subtype": word(u, "can_use_tool mcp_message")?,
        "tool_name": word(u, "Bash AskUserQuestion")?,
        "input": {"questions": [{"question": "Which?", "options": [{"label": "This"}]}]},
        "message": {
            "id": number(u)?, "method": word(u, "tools/call tools/list initialize ping")?,
            "params": {
                "name": "report",
                "arguments": {"state": word(u, "done progress other")?, "text": "words"},
            },
        },
    }))
}

fn task(u: &mut Unstructured) -> Result<Value> {
    Ok(json!({
        "task_id": word(u, "a b c")?, "ambient": u.ratio(1, 4)?,
        "task_type": word(u, "local_agent local_workflow local_bash")?,
    }))
}
