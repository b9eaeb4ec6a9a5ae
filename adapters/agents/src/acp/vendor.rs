//! Which agent is at the other end. ACP leaves much open, and each has habits of its own.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::out::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Vendor {
    Claude,
    Codex,
    Copilot,
    Gemini,
    OpenCode,
    Qwen,
    #[default]
    Other,
}

impl Vendor {
    /// By the result of `initialize`.
    pub fn read(greeting: &Value) -> Self {
        // Some give the name of their package, whose scope has changed before.
        match text(&greeting["agentInfo"]["name"]).rsplit('/').next().unwrap_or_default() {
            "claude-agent-acp" | "claude-code-acp" => Self::Claude,
            "codex-acp" => Self::Codex,
            "Copilot" => Self::Copilot,
            "gemini-cli" => Self::Gemini,
            "OpenCode" => Self::OpenCode,
            "qwen-code" => Self::Qwen,
            _ => Self::Other,
        }
    }

    /// Whether `@path` in a prompt's text may make it read that file.
    pub fn may_expand_mentions(self) -> bool {
        matches!(self, Self::Claude | Self::Qwen | Self::Other)
    }

    /// Whether its model sees an MCP tool only after searching for it.
    pub fn hides_tools(self) -> bool {
        matches!(self, Self::Codex | Self::Qwen)
    }
}
