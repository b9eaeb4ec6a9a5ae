//! What a `result` frame says of its turn. Its subtype alone misleads: an API failure is a
//! `success`, and a Stop is an error.

use lastword_core::{Detail, End};
use serde_json::Value;

use super::{list, text};

pub(super) fn read(result: &Value, compaction_failed: bool) -> (End, Option<Detail>) {
    let is_error = result["is_error"] == true;
    let end = match (text(&result["terminal_reason"]), text(&result["subtype"])) {
        ("aborted_streaming" | "aborted_tools", _) => End::Cancelled,
        (_, "error_max_turns") => End::MaxTurns,
        _ if result["api_error"] == "usage_limit_reached" => End::UsageLimit,
        ("", _) if is_error && is_old_limit_text(text(&result["result"])) => End::UsageLimit,
        // In old versions a Stop and an empty reply look the same.
        ("", "error_during_execution") => End::NoVerdict,
        _ if compaction_failed => End::NoVerdict,
        _ if is_error => End::Failed,
        _ => End::Completed,
    };
    // A cancelled turn's errors are the agent's diagnostics, not news for a person.
    (end, detail(result).filter(|_| is_error && end != End::Cancelled))
}

pub(super) fn detail(result: &Value) -> Option<Detail> {
    let parts = std::iter::once(&result["result"]).chain(list(&result["errors"])).map(text);
    let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
    (!parts.is_empty()).then(|| parts.join("; ").into())
}

/// Old versions give a usage limit only in words, such as "Session limit reached".
fn is_old_limit_text(words: &str) -> bool {
    words.contains(" limit reached")
        && !words.starts_with("API Error")
        && !words.starts_with("Context")
}
