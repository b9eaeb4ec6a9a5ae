//! What an agent shows of its work, in the same words for every agent. They are ACP's where ACP has one.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Something to draw. It decides nothing, and is not stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Update {
    /// The model thinks aloud. Pieces join up without separators.
    Thought(String),
    /// A tool call has begun or changed. This replaces all that was said of it before.
    ToolCall(Box<ToolCall>),
    /// The agent's whole plan, as it stands now.
    Plan(Vec<PlanEntry>),
    /// It has used its model.
    Usage(Usage),
    /// lastword's bridge to the Claude Agent SDK waits for the host's client on this socket.
    #[doc(hidden)]
    ClientNeeded(String),
}

/// One use of a tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ToolCall {
    /// The agent's own id for it.
    pub id: String,
    /// What to call it, such as the tool's name or its command. A model may have written this.
    pub title: String,
    /// What sort of tool it is.
    pub kind: ToolKind,
    /// Where it stands.
    pub status: ToolStatus,
    /// What the tool is given, in the agent's own form.
    pub input: Value,
    /// What the tool gave back, as text.
    pub output: Option<String>,
    /// The changes that it makes to files.
    pub diffs: Vec<Diff>,
}

impl ToolCall {
    /// Whether it has completed or failed.
    pub fn is_over(&self) -> bool {
        matches!(self.status, ToolStatus::Completed | ToolStatus::Failed)
    }
}

/// What sort of tool is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each word says what the tool does")]
pub enum ToolKind {
    Read,
    Edit,
    Delete,
    Move,
    Search,
    Execute,
    Think,
    Fetch,
    #[default]
    Other,
}

/// Where a tool call or a step of a plan stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ToolStatus {
    /// It has not begun.
    #[default]
    Pending,
    /// It is under way.
    InProgress,
    /// It is done.
    Completed,
    /// It failed, or was not allowed.
    Failed,
}

impl ToolStatus {
    /// In any agent's spelling. An unknown word reads as pending.
    pub(crate) fn read(word: &Value) -> Self {
        match word.as_str() {
            Some("inProgress") => Self::InProgress,
            Some("declined") => Self::Failed,
            _ => Self::deserialize(word).unwrap_or_default(),
        }
    }
}

/// A change to one file. It has either `new_text` or `patch`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Diff {
    /// The file.
    pub path: String,
    /// The text that is replaced, which may be only a part of the file.
    pub old_text: Option<String>,
    /// What takes its place.
    pub new_text: Option<String>,
    /// The change as a unified diff, from an agent that gives only that.
    pub patch: Option<String>,
}

/// One step of a plan.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PlanEntry {
    /// What is to be done.
    pub content: String,
    /// Where it stands.
    pub status: ToolStatus,
}

/// What an agent has used. A figure that it does not give is left empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Usage {
    /// Tokens that the model read since the last such count, cached ones included.
    pub input_tokens: Option<u64>,
    /// Tokens that it wrote since then.
    pub output_tokens: Option<u64>,
    /// How many tokens its context holds now.
    pub context_tokens: Option<u64>,
    /// How many it can hold.
    pub context_window: Option<u64>,
    /// The agent's own running total, in US dollars. A new process may count from zero.
    pub total_cost_usd: Option<f64>,
}

/// The text of a tool's result: a string, or the text in a list of content blocks.
pub(crate) fn text_of(content: &Value) -> Option<String> {
    match content {
        Value::String(words) => Some(words.clone()),
        Value::Array(blocks) => {
            blocks.iter().filter_map(text_of).reduce(|above, block| above + "\n" + &block)
        }
        _ => text_of(content.get("text").or(content.get("content"))?),
    }
}
