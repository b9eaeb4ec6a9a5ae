//! What the reply to a prompt says of its turn, given what came before it.

use lastword_core::limits::MAX_DETAIL_BYTES;
use lastword_core::{Detail, End};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::vendor::Vendor;
use crate::out::{Out, text};
use crate::rpc::{Reply, explain, is_transient_status};
use crate::{KnownValues, claude, codex};

/// ACP's stop reasons, each with its detail.
const STOP_REASONS: [(&str, End, &str); 5] = [
    ("end_turn", End::Completed, ""),
    ("cancelled", End::Cancelled, ""),
    ("max_tokens", End::MaxTurns, "the agent reached its limit on tokens"),
    ("max_turn_requests", End::MaxTurns, "the agent reached its limit on requests to the model"),
    ("refusal", End::Failed, "the agent refused to go on"),
];

/// ACP's error codes, and those that agents add. Any other is a failure.
const ERROR_CODES: [(i64, End); 11] = [
    (-32700, End::Failed),
    (-32600, End::Failed),
    (-32601, End::Failed),
    (-32602, End::Failed),
    (-32603, End::Failed),
    (-32800, End::Cancelled),
    (-32000, End::Failed),
    (-32002, End::Failed),
    // Gemini and Qwen pass on HTTP's.
    (402, End::UsageLimit),
    (429, End::UsageLimit),
    // Codex's adapter lives on, but the process that ran the turn has died.
    (1001, End::NoVerdict),
];

/// The codes that an agent gives to any error that it does not know.
const GENERAL_ERRORS: [i64; 2] = [-32603, 500];

/// What an error's `data` names as its kind. This counts for more than the code. The adapters for
/// Claude Code and Codex pass on those agents' kinds, whose own tables have the rest.
const ERROR_KINDS: [(&str, End); 8] = [
    // claude-agent-acp does not tell a limit from a passing throttle.
    ("rate_limit", End::UsageLimit),
    ("unknown", End::NoVerdict),
    ("incomplete_tool_call", End::NoVerdict),
    ("no_result", End::NoVerdict),
    ("transport_lost", End::NoVerdict),
    ("worker_shutdown", End::NoVerdict),
    // Codex's.
    ("other", End::NoVerdict),
    // Qwen's.
    ("loop_detected", End::CutShort),
];

/// The values that each table has, by the name of its list in ACP's schema.
pub(super) fn known_values() -> KnownValues {
    vec![
        ("StopReason", STOP_REASONS.iter().map(|row| row.0.into()).collect()),
        ("ErrorCode", ERROR_CODES.iter().map(|row| row.0.to_string()).collect()),
    ]
}

fn end_of_error(kind: &str) -> Option<End> {
    let own = ERROR_KINDS.iter().find(|(name, _)| *name == kind).map(|row| row.1);
    own.or_else(|| claude::end_of_error(kind)).or_else(|| codex::end_of_error(kind))
}

/// What a turn has shown so far. Several agents answer `end_turn` whatever happened.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Signs {
    vendor: Vendor,
    /// Its prompt may be a command, which needs no model.
    may_be_command: bool,
    /// A cancel was written after its prompt.
    pub is_cancelled: bool,
    has_worked: bool,
    /// Once the agent has shown a failure: its words since, which are the error's.
    failure: Option<String>,
    /// Words that tell of a failure if they prove to be the last. They are held back until then.
    possible_failure: Option<String>,
    /// The last warning, unless work has followed it.
    warning: Option<String>,
    /// Why the agent first retried since it last worked, and whether it has worked since.
    retry: Option<(String, bool)>,
}

impl Signs {
    pub fn new(vendor: Vendor, may_be_command: bool) -> Self {
        Self { vendor, may_be_command, ..Self::default() }
    }

    pub fn said(&mut self, out: &mut Out, words: &str) {
        match &mut self.failure {
            Some(failure) if failure.len() < MAX_DETAIL_BYTES => failure.push_str(words),
            Some(_) => {}
            None if words.is_empty() => {}
            None if words.trim().is_empty() && self.possible_failure.is_some() => {}
            None => {
                self.worked(out);
                match self.vendor {
                    Vendor::Copilot if words.starts_with("Error: ") => {
                        self.possible_failure = Some(words.into());
                    }
                    Vendor::Qwen if words.starts_with("✗ **UserPromptSubmit blocked**") => {
                        self.possible_failure = Some(words.into());
                    }
                    _ => out.say(words),
                }
            }
        }
    }

    pub fn worked(&mut self, out: &mut Out) {
        (self.has_worked, self.warning) = (true, None);
        if let Some((_, has_recovered)) = &mut self.retry {
            *has_recovered = true;
        }
        out.say(&self.possible_failure.take().unwrap_or_default());
    }

    pub fn failed(&mut self) {
        self.failure.get_or_insert_default();
    }

    pub fn warned(&mut self, words: String) {
        self.warning = Some(words);
    }

    pub fn retried(&mut self, words: String) {
        if !matches!(self.retry, Some((_, false))) {
            self.retry = Some((words, false));
        }
    }

    pub fn verdict(&self, reply: Reply) -> (End, Option<Detail>) {
        let (end, detail) = match reply {
            Ok(result) => self.read_result(result),
            Err(error) => (self.read_error(error), explain(error)),
        };
        let has_detail = end != End::Cancelled && !detail.trim().is_empty();
        (end, has_detail.then(|| detail.trim().into()))
    }

    /// Whether a failed turn could go better later. ACP has no word for that, so most never do.
    pub fn is_transient(&self, reply: Reply) -> bool {
        match reply {
            Ok(result) => {
                self.vendor == Vendor::Gemini
                    && self.retry.is_some()
                    && result["stopReason"] == "end_turn"
            }
            Err(error) => {
                error["code"].as_i64().is_some_and(is_transient_status)
                    || claude::is_transient_error(text(&error["data"]["errorKind"]))
                    || codex::is_transient_error(&error["data"]["codexErrorInfo"])
            }
        }
    }

    fn read_result(&self, result: &Value) -> (End, String) {
        let (reason, tokens) = (text(&result["stopReason"]), &result["usage"]["totalTokens"]);
        match STOP_REASONS.iter().find(|(name, ..)| *name == reason) {
            Some((_, End::Completed, _)) => self.read_end_turn(tokens.as_u64()),
            Some(("max_tokens", ..)) if !self.has_worked && *tokens == 0 => {
                (End::Failed, "the message does not fit into the model's context".into())
            }
            Some(&(_, end, detail)) => (end, detail.into()),
            None => {
                (End::NoVerdict, format!("the agent gave the stop reason {}", result["stopReason"]))
            }
        }
    }

    fn read_end_turn(&self, tokens: Option<u64>) -> (End, String) {
        if let Some(words) = &self.failure {
            return (End::Failed, words.clone());
        }
        // OpenCode answers a cancel so. A turn that really finished first cannot be told from that.
        if self.is_cancelled {
            return (End::NoVerdict, self.possible_failure.clone().unwrap_or_default());
        }
        if let Some(words) = &self.possible_failure {
            return (End::Failed, words.trim_start_matches("Error: ").into());
        }
        let is_unanswered = !self.has_worked && !self.may_be_command;
        match (&self.warning, &self.retry, tokens) {
            // Gemini counts no tokens for a stream that broke off.
            (_, Some((reason, has_recovered)), _)
                if self.vendor == Vendor::Gemini && (!has_recovered || tokens == Some(0)) =>
            {
                (End::Failed, format!("the agent gave up after this: {reason}"))
            }
            (Some(warning), _, None | Some(0)) if is_unanswered => (End::Failed, warning.clone()),
            (None, _, Some(0)) if is_unanswered => {
                (End::Failed, "the agent ended the turn without an answer from its model".into())
            }
            (Some(warning), ..) if is_stop_by_hook(warning) => (End::CutShort, warning.clone()),
            _ => (End::Completed, String::new()),
        }
    }

    fn read_error(&self, error: &Value) -> End {
        let (code, data) = (error["code"].as_i64(), &error["data"]);
        let kind = data["errorKind"].as_str().or(data["codexErrorInfo"].as_str());
        let by_kind = kind.and_then(end_of_error);
        let by_code = ERROR_CODES.iter().find(|(known, _)| Some(*known) == code).map(|row| row.1);
        // An agent that does not catch the abort of its request reports it as a general error.
        let is_abort = self.is_cancelled && code.is_some_and(|code| GENERAL_ERRORS.contains(&code));
        if self.vendor == Vendor::Qwen && explain(error).starts_with("Quota exhausted: ") {
            return End::UsageLimit;
        }
        by_kind.or(is_abort.then_some(End::NoVerdict)).or(by_code).unwrap_or(End::Failed)
    }
}

/// In the words of codex-acp and of Claude Code. A `Stop` hook runs once the work is done.
fn is_stop_by_hook(warning: &str) -> bool {
    let title = warning.split(": ").next().unwrap_or_default();
    let marks = ["hook stopped the turn", "hook stopped continuation"];
    !title.starts_with("Stop ") && marks.iter().any(|mark| title.ends_with(mark))
}
