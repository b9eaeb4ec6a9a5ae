//! The frames in which Claude Code retries or warns. None of them is progress.

use serde_json::Value;

use super::text;
use super::verdict::words_of;

/// `None` for a frame that shows progress. The words are empty for one that is not worth showing,
/// such as those that come with every attempt at a request.
pub(super) fn read(frame: &Value) -> Option<String> {
    let field = |name: &str| text(&frame[name]).to_owned();
    let only_if = |is_shown: bool, words: String| if is_shown { words } else { String::new() };
    Some(match (text(&frame["type"]), text(&frame["subtype"])) {
        (_, "api_retry") => retry(frame, &frame["error"]),
        ("tool_progress", _) if frame["subagent_retry"].is_object() => {
            let attempt = &frame["subagent_retry"];
            format!("in a subagent, {}", retry(attempt, &attempt["error_category"]))
        }
        ("rate_limit_event", _) => usage(&frame["rate_limit_info"]),
        ("system", "model_fallback" | "model_refusal_fallback" | "model_refusal_no_fallback") => {
            field("content")
        }
        ("system", "informational") => only_if(frame["level"] != "info", field("content")),
        ("system", "notification") => only_if(frame["priority"] != "low", field("text")),
        ("system", "permission_denied") => {
            let reason = frame["decision_reason"].as_str().unwrap_or("its settings forbid it");
            format!("Claude Code refused a use of {}: {reason}", field("tool_name"))
        }
        ("system", "session_writes_lost") => {
            format!("Claude Code could not save all of its files ({})", field("error_code"))
        }
        ("system", "status") if frame["compact_error"].is_string() => {
            format!("compaction failed: {}", field("compact_error"))
        }
        ("system", "mirror_error") | ("auth_status", _) => field("error"),
        ("system", "status") if frame["status"] == "requesting" => String::new(),
        ("stream_event", _)
            if matches!(text(&frame["event"]["type"]), "message_start" | "ping") =>
        {
            String::new()
        }
        ("keep_alive", _) => String::new(),
        _ => return None,
    })
}

fn retry(attempt: &Value, error: &Value) -> String {
    let mut words = match attempt["error_status"].as_u64() {
        _ if attempt["usage_limit"].is_object() => "a usage limit is reached".into(),
        Some(status) => format!("the API answered {status}"),
        None => "the API did not answer".into(),
    };
    if let Some(kind) = words_of(error).filter(|kind| kind != "unknown") {
        words += &format!(" ({kind})");
    }
    words += "; retrying";
    if let Some(delay_ms) = attempt["retry_delay_ms"].as_f64() {
        words += &format!(" in {}s", (delay_ms / 1000.0).ceil());
    }
    if let (Some(count), Some(most)) =
        (attempt["attempt"].as_u64(), attempt["max_retries"].as_u64())
    {
        words += &format!(", {count} of {most}");
    }
    words
}

/// A limit that refuses a request comes back as the turn's end, so it needs no notice.
fn usage(info: &Value) -> String {
    let limit = match info["rateLimitType"].as_str() {
        Some(name) => format!("the {} usage limit", name.replace('_', "-")),
        None => "a usage limit".into(),
    };
    match text(&info["status"]) {
        "allowed_warning" => format!("the account is close to {limit}"),
        "rejected" if info["isUsingOverage"] == true => {
            format!("the account is past {limit}, and now pays for extra usage")
        }
        _ => String::new(),
    }
}
