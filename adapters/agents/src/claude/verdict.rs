//! How a turn ended. The subtype of its `result` frame misleads when read alone: an API failure
//! and a blocked prompt are each a `success`, and a Stop is an error.

use lastword_core::End::{
    self, Cancelled, Completed, CutShort, Failed, MaxTurns, NoVerdict, UsageLimit,
};
use lastword_core::{Detail, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{list, text};
use crate::{KnownValues, rpc};

/// A value in one of Claude Code's lists, the end that it means, and the reason to give if Claude
/// Code gives none.
type Row = (&'static str, End, &'static str);

/// The Agent SDK's `TerminalReason`.
const TERMINAL_REASONS: &[Row] = &[
    ("completed", Completed, ""),
    ("aborted_streaming", Cancelled, ""),
    ("aborted_tools", Cancelled, ""),
    ("max_turns", MaxTurns, "It reached its cap on turns"),
    ("budget_exhausted", MaxTurns, "It used up its budget"),
    ("hook_stopped", CutShort, "A hook stopped the turn"),
    ("stop_hook_prevented", CutShort, "A Stop hook kept it from going on"),
    ("tool_deferred", CutShort, "A hook deferred a tool"),
    ("background_requested", CutShort, "The turn was moved to the background"),
    ("conversation_ended", CutShort, "Claude ended the conversation"),
    ("five_hour_line_reached", UsageLimit, "It reached the line set for its five-hour usage"),
    ("blocking_limit", Failed, "The context window is full"),
    ("prompt_too_long", Failed, "The prompt is too long for the context window"),
    ("rapid_refill_breaker", Failed, "The context window filled up again after each compaction"),
    ("image_error", Failed, "An image could not be used"),
    ("model_error", Failed, "The call to the model failed"),
    ("api_error", Failed, "The API gave an error"),
    ("malformed_tool_use_exhausted", Failed, "The model's tool calls could not be read"),
    ("structured_output_retry_exhausted", Failed, "The model's output never fitted the schema"),
    ("tool_deferred_unavailable", Failed, "A deferred tool is no longer available"),
    ("turn_setup_failed", Failed, "The turn could not be set up"),
];

/// The subtypes of `SDKResultMessage`. They decide where there is no terminal reason.
const RESULT_SUBTYPES: &[Row] = &[
    ("success", Completed, ""),
    // In old versions a Stop and an empty reply both look like this.
    ("error_during_execution", NoVerdict, ""),
    ("error_max_turns", MaxTurns, "It reached its cap on turns"),
    ("error_max_budget_usd", MaxTurns, "It used up its budget"),
    ("error_max_structured_output_retries", Failed, "The model's output never fitted the schema"),
];

/// `SDKAssistantMessageError`. It tells the kinds of failure apart.
const ERROR_KINDS: &[Row] = &[
    ("billing_error", UsageLimit, "The account has no credit left"),
    ("max_output_tokens", MaxTurns, "The reply reached its cap on tokens"),
    // This is also a passing throttle. `Limit` tells a usage limit from that.
    ("rate_limit", Failed, "The API limits the rate of requests"),
    ("authentication_failed", Failed, "The login was refused"),
    ("oauth_org_not_allowed", Failed, "The organization does not allow this login"),
    ("account_on_hold", Failed, "The account is on hold"),
    ("verification_required", Failed, "The account must be verified"),
    ("cloud_credential_error", Failed, "The cloud provider's credentials failed"),
    ("overloaded", Failed, "The API is overloaded"),
    ("invalid_request", Failed, "The API refused the request"),
    ("model_not_found", Failed, "The model does not exist"),
    ("server_error", Failed, "The API had an error of its own"),
    ("unknown", Failed, "The request to the API failed"),
];

/// Those of [`ERROR_KINDS`] that pass by themselves.
const TRANSIENT_ERRORS: [&str; 3] = ["overloaded", "rate_limit", "server_error"];

/// The API's reasons for which the model's last message is not a whole answer.
const STOP_REASONS: &[Row] = &[
    ("max_tokens", MaxTurns, "The reply reached its cap on tokens"),
    ("model_context_window_exceeded", CutShort, "The reply filled the context window"),
    ("refusal", Failed, "The model refused to go on"),
];

/// The Agent SDK's `USAGE_LIMIT_ERROR_PREFIXES`: how the words for a usage or spend limit begin.
const LIMIT_PREFIXES: &[&str] = &[
    "You've hit your",
    "You've reached your",
    "You're out of usage credits",
    "You're out of extra usage",
    "Your org is out of usage · add funds to continue",
    "Your org is out of usage · contact your admin",
    "Your seat type doesn't include usage credits",
    "Your seat type doesn't include usage",
    "Your seat type doesn't include extra usage",
    "Your usage allocation has been disabled by your admin",
    "Your group's usage limit is set to $0",
    "Fable 5 requires usage credits",
];

/// The values that each table has, by the name of its list in the Agent SDK's types.
pub(super) fn known_values() -> KnownValues {
    let names = |table: &[Row]| table.iter().map(|row| row.0.into()).collect();
    vec![
        ("TerminalReason", names(TERMINAL_REASONS)),
        ("SDKResultMessage", names(RESULT_SUBTYPES)),
        ("SDKAssistantMessageError", names(ERROR_KINDS)),
        ("USAGE_LIMIT_ERROR_PREFIXES", LIMIT_PREFIXES.iter().map(|&words| words.into()).collect()),
    ]
}

pub(crate) fn end_of_error(kind: &str) -> Option<End> {
    ERROR_KINDS.iter().find(|row| row.0 == kind).map(|row| row.1)
}

pub(crate) fn is_transient_error(kind: &str) -> bool {
    TRANSIENT_ERRORS.contains(&kind)
}

/// Whether a failed turn could go better later. With no status, the API was not reached.
pub(super) fn is_transient(result: &Value, clues: &Clues) -> bool {
    match (result["api_error_status"].as_i64(), &clues.error) {
        (Some(status), _) => rpc::is_transient_status(status),
        (None, Some((kind, _))) => kind == "unknown" || is_transient_error(kind),
        (None, None) => false,
    }
}

/// What a turn's earlier frames say of its end, and its `result` leaves out.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Clues {
    pub compaction_failed: bool,
    /// The kind of error in the latest assistant message, and that message's words.
    error: Option<(String, String)>,
    /// Why a hook has said to go no further, since the latest assistant message.
    hook_reason: Option<String>,
}

impl Clues {
    pub fn heard(&mut self, frame: &Value) {
        match (text(&frame["type"]), text(&frame["subtype"])) {
            ("assistant", _) => {
                let words = || text(&frame["message"]["content"][0]["text"]).into();
                self.error = words_of(&frame["error"]).map(|kind| (kind, words()));
                self.hook_reason = None;
            }
            ("system", "informational") if frame["prevent_continuation"] == true => {
                self.hook_reason = Some(text(&frame["content"]).into());
            }
            // These frames come only with `--include-hook-events`, which old versions refuse.
            ("system", "hook_response") => {
                let output: Value = text(&frame["stdout"]).parse().unwrap_or_default();
                if output["continue"] == false {
                    self.hook_reason = Some(text(&output["stopReason"]).into());
                }
            }
            _ => {}
        }
    }
}

/// The account's usage limit. Claude Code tells of it only when it changes, so it outlasts a turn.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Limit {
    is_reached: bool,
    pub resets_at: Option<Timestamp>,
}

impl Limit {
    /// Reads a `rate_limit_info`. A passing throttle is `rejected` too, but names no limit.
    pub fn read(info: &Value) -> Self {
        let marks = ["rateLimitType", "resetsAt", "errorCode", "limitScope"];
        let names_a_limit = marks.iter().any(|mark| !info[mark].is_null())
            || info["overageStatus"] == "rejected"
            || info["overageDisabledReason"] == "out_of_credits";
        let is_reached =
            info["status"] == "rejected" && info["isUsingOverage"] != true && names_a_limit;
        let seconds = info["resetsAt"].as_u64().or(info["overageResetsAt"].as_u64());
        let resets_at = seconds.map(|seconds| seconds.saturating_mul(1000).into());
        Self { is_reached, resets_at: resets_at.filter(|_| is_reached) }
    }
}

pub(super) fn read(result: &Value, clues: &Clues, limit: &Limit) -> (End, Option<Detail>) {
    let (end, reason) = match stated_end(result) {
        // A cancelled turn's errors are the agent's diagnostics, not news for a person.
        (Cancelled, _) => return (Cancelled, None),
        (Completed | Failed | NoVerdict, reason) if is_limited(result, clues, limit) => {
            (UsageLimit, reason)
        }
        (Completed | Failed, _) if clues.compaction_failed => (NoVerdict, String::new()),
        (Completed, _) => return read_success(result, clues),
        (Failed, reason) => clues.error.as_ref().map_or((Failed, reason), read_error),
        (CutShort, reason) => {
            let cause =
                clues.hook_reason.as_deref().or(result["deferred_tool_use"]["name"].as_str());
            match cause.filter(|cause| !cause.is_empty()) {
                Some(cause) => (CutShort, format!("{reason}: {cause}")),
                None => (CutShort, reason),
            }
        }
        stated => stated,
    };
    (end, detail(result).or((!reason.is_empty()).then(|| reason.into())))
}

/// The end by the tables, with a reason. A value that they lack is never a success.
fn stated_end(result: &Value) -> (End, String) {
    let fields = [("terminal_reason", TERMINAL_REASONS), ("subtype", RESULT_SUBTYPES)];
    let mut ends = fields.into_iter().filter_map(|(field, table)| {
        let value = words_of(&result[field])?;
        Some(match table.iter().find(|row| row.0 == value) {
            Some(&(_, end, reason)) => (end, reason.into()),
            None => (NoVerdict, format!("Claude Code ended the turn with `{value}`")),
        })
    });
    ends.find(|(end, _)| *end != Completed).unwrap_or((Completed, String::new()))
}

/// Reads a result that the tables take for a success.
fn read_success(result: &Value, clues: &Clues) -> (End, Option<Detail>) {
    let is_unchecked = |denial: &&Value| !denial["auto_mode_unchecked"].is_null();
    let unchecked = list(&result["permission_denials"]).iter().find(is_unchecked);
    let skipped_the_model = result["num_turns"] == 0 && result["terminal_reason"].is_null();
    let ending = &result["prompt_ending"];

    if let Some(error) = &clues.error {
        let (end, reason) = read_error(error);
        (end, detail(result).or(Some(reason.into())))
    } else if let (true, Some(denial)) = (result["is_error"] == true, unchecked) {
        // Here `result` holds the model's answer, and not the error.
        let tool = text(&denial["tool_name"]);
        (Failed, Some(format!("Auto mode could not check a use of {tool}, and refused it").into()))
    } else if result["is_error"] == true {
        (Failed, detail(result))
    } else if skipped_the_model && (clues.hook_reason.is_some() || !ending.is_null()) {
        let by_hook = clues.hook_reason.is_some() || text(&ending["kind"]).ends_with("_by_hook");
        let reason = words_of(&result["result"]).or(clues.hook_reason.clone());
        let reason = reason.unwrap_or_else(|| format!("The prompt reached no model: {ending}"));
        (if by_hook { Failed } else { NoVerdict }, Some(reason.into()))
    } else {
        let row = STOP_REASONS.iter().find(|row| result["stop_reason"] == row.0);
        row.map_or((Completed, None), |&(_, end, reason)| (end, Some(reason.into())))
    }
}

fn read_error((kind, words): &(String, String)) -> (End, String) {
    let row = ERROR_KINDS.iter().find(|row| row.0 == kind);
    let (end, reason) = row.map_or((Failed, kind.as_str()), |&(_, end, reason)| (end, reason));
    (end, if words.is_empty() { reason.into() } else { words.clone() })
}

fn is_limited(result: &Value, clues: &Clues, limit: &Limit) -> bool {
    let was_rejected = clues.error.as_ref().is_some_and(|(kind, _)| kind == "rate_limit")
        || result["api_error_status"] == 429;
    let words = if result["is_error"] == true { text(&result["result"]) } else { "" };
    was_rejected && limit.is_reached
        || LIMIT_PREFIXES.iter().any(|prefix| words.starts_with(prefix))
        || result["api_error"] == "usage_limit_reached"
        || result["terminal_reason"].is_null() && is_old_limit_text(words)
}

/// Old versions give a usage limit only in words, such as "Session limit reached".
fn is_old_limit_text(words: &str) -> bool {
    words.contains(" limit reached")
        && !words.starts_with("API Error")
        && !words.starts_with("Context")
}

/// The errors in a result, in Claude Code's own words.
pub(super) fn detail(result: &Value) -> Option<Detail> {
    // Otherwise `result` holds the model's answer.
    let summary = Some(&result["result"]).filter(|_| result["is_error"] == true);
    let errors = &result["errors"];
    let errors = if errors.is_array() { list(errors) } else { std::slice::from_ref(errors) };
    let parts: Vec<_> = summary.into_iter().chain(errors).filter_map(words_of).collect();
    (!parts.is_empty()).then(|| parts.join("; ").into())
}

/// A reason as text, whatever its shape.
pub(super) fn words_of(reason: &Value) -> Option<String> {
    match reason.get("message").unwrap_or(reason) {
        Value::Null => None,
        Value::String(words) => (!words.is_empty()).then(|| words.clone()),
        other => Some(other.to_string()),
    }
}
