//! What the reply to a prompt says of its turn.

use lastword_core::{Detail, End};
use serde_json::Value;

use crate::out::text;
use crate::rpc::{Reply, explain};

const REQUEST_CANCELLED: i64 = -32800;
/// Gemini's error codes are HTTP's.
const TOO_MANY_REQUESTS: i64 = 429;
/// Codex's adapter lives on, but the process that ran the turn has died.
const BACKEND_DIED: i64 = 1001;

/// Codex ends a failed turn with `end_turn`. This update beforehand is the only sign.
pub(super) fn shows_failure(update: &Value) -> bool {
    update["_meta"]["codex"]["threadStatus"]["type"] == "systemError"
}

/// `failure`: the agent's words since it showed a failure, if it did.
pub(super) fn read(reply: Reply, failure: Option<&str>) -> (End, Option<Detail>) {
    let (end, detail) = match reply {
        Ok(result) => match (text(&result["stopReason"]), failure) {
            ("end_turn", None) => (End::Completed, String::new()),
            ("end_turn", Some(words)) => (End::Failed, words.trim().into()),
            ("cancelled", _) => (End::Cancelled, String::new()),
            ("max_turn_requests" | "max_tokens", _) => (End::MaxTurns, String::new()),
            ("refusal", _) => (End::Failed, "the agent refused to go on".into()),
            (other, _) => (End::NoVerdict, format!("the agent gave the stop reason {other:?}")),
        },
        Err(error) => match error["code"].as_i64() {
            Some(REQUEST_CANCELLED) => (End::Cancelled, String::new()),
            Some(TOO_MANY_REQUESTS) => (End::UsageLimit, explain(error)),
            Some(BACKEND_DIED) => (End::NoVerdict, explain(error)),
            _ if error["data"]["codexErrorInfo"] == "usageLimitExceeded" => {
                (End::UsageLimit, explain(error))
            }
            _ => (End::Failed, explain(error)),
        },
    };
    (end, (!detail.is_empty()).then(|| detail.into()))
}
