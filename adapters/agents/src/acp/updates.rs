//! What a `session/update` says.

use serde_json::Value;

use super::vendor::Vendor;
use crate::out::text;

pub(super) enum Update<'u> {
    Words(&'u str),
    /// A call has begun or changed.
    ToolCall,
    /// The model thinks or plans.
    Thought,
    Retry(String),
    Warning(String),
    /// Codex ends a failed turn with `end_turn`. This update beforehand is the only sign.
    Failure,
    /// Agents send these with each retry too, so they show no progress.
    Bookkeeping,
    Unknown,
}

impl<'u> Update<'u> {
    pub fn read(update: &'u Value, vendor: Vendor) -> Self {
        let (words, marks) = (text(&update["content"]["text"]), &update["_meta"]);
        let (status, error) = (&marks["codex"]["threadStatus"], &marks["codex"]["error"]);
        match text(&update["sessionUpdate"]) {
            "agent_message_chunk" => Self::Words(words),
            "tool_call" | "tool_call_update" => Self::ToolCall,
            "agent_thought_chunk" if marks["retry"] == true => {
                Self::Retry(words.trim_matches(['_', '[', ']']).into())
            }
            // Gemini puts a heading in bold before each thought of the model's own.
            "agent_thought_chunk" if vendor == Vendor::Gemini && words.starts_with("[Retry ") => {
                Self::Retry(words.into())
            }
            "agent_thought_chunk" | "plan" => Self::Thought,
            "notice" => Self::Warning(joined(&update["title"], &update["description"])),
            "session_info_update" if status["type"] == "systemError" => Self::Failure,
            "session_info_update" if error.is_object() => {
                Self::Retry(joined(&error["message"], &error["additionalDetails"]))
            }
            "session_info_update"
            | "usage_update"
            | "available_commands_update"
            | "config_option_update"
            | "current_mode_update" => Self::Bookkeeping,
            _ => Self::Unknown,
        }
    }

    pub fn is_progress(&self) -> bool {
        !matches!(self, Self::Retry(_) | Self::Warning(_) | Self::Failure | Self::Bookkeeping)
    }
}

fn joined(title: &Value, details: &Value) -> String {
    match text(details).trim() {
        "" => text(title).into(),
        details => format!("{}: {details}", text(title).trim_end_matches(':')),
    }
}
