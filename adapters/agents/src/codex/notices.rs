//! Codex's retries and warnings. They are shown to the person, and are no progress.

use serde_json::Value;

use super::verdict::{explain, hooks_words, joined};
use crate::out::text;

/// `None` if the notification shows progress. Otherwise the words to show, which may be empty.
pub(super) fn read(method: &str, params: &Value) -> Option<String> {
    let field = |name: &str| text(&params[name]);
    Some(match method {
        "error" if params["willRetry"] == true => explain(&params["error"]),
        "warning" | "guardianWarning" | "modelProvider/authRecoveryStarted" => {
            field("message").into()
        }
        "configWarning" | "deprecationNotice" => joined([field("summary"), field("details")]),
        "model/rerouted" => {
            format!("Codex uses {} in place of {}", field("toModel"), field("fromModel"))
        }
        "windows/worldWritableWarning" => {
            format!(
                "the sandbox cannot protect folders that anyone may write to: {}",
                params["samplePaths"]
            )
        }
        "mcpServer/startupStatus/updated" => field("error").into(),
        "hook/completed" => hook(&params["run"]),
        // These can come with every attempt of a request that keeps failing.
        "hook/started"
        | "account/rateLimits/updated"
        | "modelProvider/authRecoveryCompleted"
        | "thread/status/changed"
        | "thread/tokenUsage/updated" => String::new(),
        _ => return None,
    })
}

fn hook(run: &Value) -> String {
    match hooks_words(run) {
        words if words.is_empty() => words,
        words => format!("a {} hook says: {words}", text(&run["eventName"])),
    }
}
