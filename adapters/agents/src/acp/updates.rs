//! What a `session/update` says.

use serde_json::Value;

use super::vendor::Vendor;
use crate::out::{list, text};
use crate::update::{PlanEntry, ToolStatus, Usage};

pub(super) enum SessionUpdate<'u> {
    Words(&'u str),
    /// A call has begun or changed.
    ToolCall,
    Thought(&'u str),
    Plan(Vec<PlanEntry>),
    Usage(Usage),
    Retry(String),
    Warning(String),
    /// Codex ends a failed turn with `end_turn`. This update beforehand is the only sign.
    Failure,
    /// Agents send these with each retry too, so they show no progress.
    Bookkeeping,
    Unknown,
}

impl<'u> SessionUpdate<'u> {
    pub fn read(update: &'u Value, vendor: Vendor) -> Self {
        let (words, marks) = (text(&update["content"]["text"]), &update["_meta"]);
        let (status, error) = (&marks["codex"]["threadStatus"], &marks["codex"]["error"]);
        let cost = &update["cost"];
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
            "agent_thought_chunk" => Self::Thought(words),
            "plan" => Self::Plan(list(&update["entries"]).iter().map(plan_entry).collect()),
            "usage_update" => Self::Usage(Usage {
                context_tokens: update["used"].as_u64(),
                context_window: update["size"].as_u64(),
                total_cost_usd: cost["amount"].as_f64().filter(|_| cost["currency"] == "USD"),
                ..Usage::default()
            }),
            "notice" => Self::Warning(joined(&update["title"], &update["description"])),
            "session_info_update" if status["type"] == "systemError" => Self::Failure,
            "session_info_update" if error.is_object() => {
                Self::Retry(joined(&error["message"], &error["additionalDetails"]))
            }
            "session_info_update"
            | "available_commands_update"
            | "config_option_update"
            | "current_mode_update" => Self::Bookkeeping,
            _ => Self::Unknown,
        }
    }

    pub fn is_progress(&self) -> bool {
        !matches!(
            self,
            Self::Retry(_) | Self::Warning(_) | Self::Failure | Self::Usage(_) | Self::Bookkeeping
        )
    }
}

/// The count of tokens in the result of a prompt.
pub(super) fn tokens(result: &Value) -> Option<Usage> {
    let usage = result.get("usage")?;
    let (total, output_tokens) = (usage["totalTokens"].as_u64(), usage["outputTokens"].as_u64());
    // Agents differ in whether `inputTokens` has the cached ones.
    let thoughts = usage["thoughtTokens"].as_u64().unwrap_or_default();
    let rest = total
        .zip(output_tokens)
        .map(|(total, output)| total.saturating_sub(output).saturating_sub(thoughts));
    let input_tokens = rest.max(usage["inputTokens"].as_u64());
    Some(Usage { input_tokens, output_tokens, ..Usage::default() })
}

fn plan_entry(entry: &Value) -> PlanEntry {
    PlanEntry {
        content: text(&entry["content"]).into(),
        status: ToolStatus::read(&entry["status"]),
    }
}

fn joined(title: &Value, details: &Value) -> String {
    match text(details).trim() {
        "" => text(title).into(),
        details => format!("{}: {details}", text(title).trim_end_matches(':')),
    }
}
