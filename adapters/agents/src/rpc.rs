//! JSON-RPC, as Codex and ACP use it. Both sides number their own requests, so an id means nothing
//! without its direction.

mod prompts;

use std::collections::VecDeque;

use lastword_core::limits::MAX_WAITING_SENDS;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::out::{Out, text};
pub(crate) use prompts::Prompts;

pub(crate) enum Frame<'f> {
    Request { id: &'f Value, method: &'f str, params: &'f Value },
    Notification { method: &'f str, params: &'f Value },
    Reply { id: &'f Value, reply: Reply<'f> },
    Other,
}

/// The `result` or the `error`.
pub(crate) type Reply<'f> = Result<&'f Value, &'f Value>;

impl<'f> Frame<'f> {
    pub fn read(frame: &'f Value) -> Self {
        let (id, params, error) = (&frame["id"], &frame["params"], &frame["error"]);
        match (frame["method"].as_str(), frame.get("result")) {
            (Some(method), _) if id.is_null() => Self::Notification { method, params },
            (Some(method), _) => Self::Request { id, method, params },
            (None, _) if !error.is_null() => Self::Reply { id, reply: Err(error) },
            (None, Some(result)) => Self::Reply { id, reply: Ok(result) },
            (None, None) => Self::Other,
        }
    }
}

/// The host's unanswered requests, each with what it was for.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Calls<Purpose>(VecDeque<(Value, Purpose)>);

impl<Purpose> Calls<Purpose> {
    pub fn new() -> Self {
        Self(VecDeque::new())
    }

    pub fn expect(&mut self, id: Value, purpose: Purpose) {
        // An agent that answers nothing must not fill the memory.
        if self.0.len() >= 2 * MAX_WAITING_SENDS {
            self.0.pop_front();
        }
        self.0.push_back((id, purpose));
    }

    pub fn answered(&mut self, id: &Value) -> Option<Purpose> {
        let place = self.0.iter().position(|(asked, _)| asked == id)?;
        self.0.remove(place).map(|(_, purpose)| purpose)
    }
}

/// Returns the request's id, which is a string so as not to collide with a host's own numbers.
pub(crate) fn request(out: &mut Out, method: &str, params: Value) -> Value {
    let id = json!(format!("lastword-{}", out.next_request()));
    out.write(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
    id
}

pub(crate) fn notify(out: &mut Out, method: &str, params: Value) {
    out.write(&json!({"jsonrpc": "2.0", "method": method, "params": params}));
}

pub(crate) fn reply(out: &mut Out, id: &Value, result: Value) {
    out.write(&json!({"jsonrpc": "2.0", "id": id, "result": result}));
}

/// Without an answer the agent would wait for ever.
pub(crate) fn refuse(out: &mut Out, id: &Value) {
    let error = json!({"code": -32601, "message": "this host does not support that request"});
    out.write(&json!({"jsonrpc": "2.0", "id": id, "error": error}));
}

/// How lastword introduces itself.
pub(crate) fn client() -> Value {
    json!({"name": "lastword", "version": env!("CARGO_PKG_VERSION")})
}

/// Whether an HTTP request that got this status could succeed later.
pub(crate) fn is_transient_status(status: i64) -> bool {
    matches!(status, 408 | 429 | 500..=599)
}

/// An error's message is often just "Internal error", with the news in its data, in any shape.
pub(crate) fn explain(error: &Value) -> String {
    let (message, data) = (error.as_str().unwrap_or(text(&error["message"])), &error["data"]);
    let news = message.strip_prefix("Internal error").unwrap_or(message);
    match (news.trim_start_matches([':', '.', ' ']), words_in(data)) {
        ("", Some(words)) => words.into(),
        (news, Some(words)) if words.contains(news) => words.into(),
        (news, Some(words)) if !news.contains(words) => format!("{news}: {words}"),
        ("", None) if !data.is_null() && *data != json!({}) => data.to_string(),
        ("", None) if !message.is_empty() => message.into(),
        ("", None) => format!("error {error}"),
        (news, _) => news.into(),
    }
}

fn words_in(data: &Value) -> Option<&str> {
    match data {
        Value::String(words) => Some(words.as_str()).filter(|words| !words.is_empty()),
        Value::Object(fields) => ["message", "details", "detail", "error", "reason"]
            .iter()
            .find_map(|name| words_in(fields.get(*name)?)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_errors_reason_is_kept_in_any_shape() {
        for (message, data, expected) in [
            ("Internal error", json!({"details": "Full."}), "Full."),
            ("Internal error", json!("Full."), "Full."),
            ("Internal error", json!({"error": {"message": "Full."}}), "Full."),
            ("Internal error", json!({"disk": "full"}), r#"{"disk":"full"}"#),
            ("Internal error", json!({}), "Internal error"),
            ("Internal error: Full.", json!({"errorKind": "unknown"}), "Full."),
            ("Cannot save", json!({"details": "Full."}), "Cannot save: Full."),
            ("Full.", json!({"message": "Full."}), "Full."),
        ] {
            assert_eq!(explain(&json!({"code": 1, "message": message, "data": data})), expected);
        }
        assert_eq!(explain(&json!("Full.")), "Full.");
        assert_eq!(explain(&json!({"code": 1})), r#"error {"code":1}"#);
    }
}
