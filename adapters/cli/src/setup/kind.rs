//! The agents that the command knows by name.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    #[default]
    Claude,
    Codex,
    Gemini,
    Opencode,
    Qwen,
    Copilot,
    ClaudeAcp,
    CodexAcp,
    // Any program that speaks the Agent Client Protocol.
    Acp,
    #[value(hide = true)]
    Scripted,
}

/// How an agent is usually installed and started.
pub struct Usual {
    pub program: &'static str,
    /// What makes it speak its protocol.
    pub arguments: &'static [&'static str],
    pub npm_package: &'static str,
}

impl Kind {
    pub fn usual(self) -> Option<Usual> {
        let (program, arguments, npm_package): (_, &[_], _) = match self {
            Self::Claude => ("claude", &[], "@anthropic-ai/claude-code"),
            Self::Codex => ("codex", &[], "@openai/codex"),
            Self::Gemini => ("gemini", &["--acp"], "@google/gemini-cli"),
            Self::Opencode => ("opencode", &["acp"], "opencode-ai"),
            Self::Qwen => ("qwen", &["--acp"], "@qwen-code/qwen-code"),
            Self::Copilot => ("copilot", &["--acp"], "@github/copilot"),
            Self::ClaudeAcp => ("claude-agent-acp", &[], "@agentclientprotocol/claude-agent-acp"),
            Self::CodexAcp => ("codex-acp", &[], "@agentclientprotocol/codex-acp"),
            Self::Acp | Self::Scripted => return None,
        };
        Some(Usual { program, arguments, npm_package })
    }

    /// As it is stored with a conversation.
    pub fn protocol(self) -> &'static str {
        match self {
            Self::Claude | Self::Scripted => "claude",
            Self::Codex => "codex",
            _ => "acp",
        }
    }

    /// Whether one could go on with a conversation that the other began.
    pub fn is_like(self, other: Self) -> bool {
        let are_both_named = self.usual().is_some() && other.usual().is_some();
        self == other || self.protocol() == other.protocol() && !are_both_named
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.to_possible_value().iter().try_for_each(|value| f.write_str(value.get_name()))
    }
}
