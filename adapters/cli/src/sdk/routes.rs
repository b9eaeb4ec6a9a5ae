//! Who gets each frame.

use lastword::agents::mcp::SERVER;
use serde_json::Value;

#[derive(Debug, PartialEq, Eq)]
pub enum Route {
    Supervisor,
    Sdk,
    Both,
}

/// For a frame of Claude Code's. `sdk_answers_prompts`: the host's client has its own `canUseTool`.
pub fn from_agent(frame: &Value, sdk_answers_prompts: bool) -> Route {
    let request = &frame["request"];
    let is_supervisors = match (frame["type"].as_str(), request["subtype"].as_str()) {
        (Some("control_request"), Some("mcp_message")) => request["server_name"] == SERVER,
        (Some("control_request"), Some("can_use_tool" | "elicitation")) => !sdk_answers_prompts,
        (Some("control_request"), _) => false,
        (Some("control_response"), _) => {
            frame["response"]["request_id"].as_str().is_some_and(|id| id.starts_with("lastword-"))
        }
        // The supervisor reports a line that is no frame, where the SDK would fail.
        (None, _) => true,
        _ => return Route::Both,
    };
    if is_supervisors { Route::Supervisor } else { Route::Sdk }
}

/// Whether a frame of the SDK's would start or stop work behind the books' back.
pub fn bypasses_supervisor(frame: &Value) -> bool {
    frame["type"] == "user" || frame["request"]["subtype"] == "interrupt"
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_request_has_one_answerer() {
        let route = |request: Value, sdk_answers| {
            from_agent(&json!({"type": "control_request", "request": request}), sdk_answers)
        };
        let tools = |server| json!({"subtype": "mcp_message", "server_name": server});
        assert_eq!(
            [route(tools("lastword"), true), route(tools("own"), false)],
            [Route::Supervisor, Route::Sdk]
        );
        let prompt = json!({"subtype": "can_use_tool"});
        assert_eq!(
            [route(prompt.clone(), false), route(prompt, true)],
            [Route::Supervisor, Route::Sdk]
        );
        assert_eq!(route(json!({"subtype": "hook_callback"}), false), Route::Sdk);
        assert_eq!(from_agent(&json!({"type": "result"}), false), Route::Both);
    }

    #[test]
    fn the_sdk_neither_sends_nor_stops() {
        assert!(bypasses_supervisor(&json!({"type": "user"})));
        assert!(bypasses_supervisor(&json!({"request": {"subtype": "interrupt"}})));
        assert!(!bypasses_supervisor(&json!({"request": {"subtype": "mcp_status"}})));
    }
}
