//! How each real agent is started.

mod settings;

use std::env;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    ClaudeAcp,
    CodexAcp,
    OpenCode,
    Qwen,
    Copilot,
}

/// What the user has told the agent about running commands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Permissions {
    /// Nothing.
    Default,
    Ask,
    Allow,
}

impl Agent {
    /// The value of `--agent`.
    pub fn protocol(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            _ => "acp",
        }
    }

    /// Its program's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::ClaudeAcp => "claude-agent-acp",
            Self::CodexAcp => "codex-acp",
            Self::OpenCode => "opencode",
            Self::Qwen => "qwen",
            Self::Copilot => "copilot",
        }
    }

    pub fn program(self) -> String {
        format!("{}/{}", programs_folder(), self.name())
    }

    pub fn arguments(self, permissions: Permissions) -> Vec<&'static str> {
        let always = match self {
            Self::Gemini | Self::Qwen | Self::Copilot => "--acp",
            Self::OpenCode => "acp",
            _ => "",
        };
        let chosen = match (self, permissions) {
            (Self::Claude, Permissions::Allow) => "--permission-mode default --allowedTools Bash",
            (Self::Claude, Permissions::Ask) => "--permission-mode default",
            (Self::Codex, Permissions::Allow) => {
                "-c approval_policy=never -c sandbox_mode=danger-full-access"
            }
            (Self::Codex, Permissions::Ask) => {
                "-c approval_policy=on-request -c sandbox_mode=read-only"
            }
            (Self::Gemini, Permissions::Allow) => "--allowed-tools run_shell_command",
            (Self::Qwen, Permissions::Allow) => "--approval-mode yolo",
            (Self::Copilot, Permissions::Allow) => "--allow-all-tools",
            _ => "",
        };
        always.split_whitespace().chain(chosen.split_whitespace()).collect()
    }

    /// As `--worker-agent` takes it.
    pub fn as_worker(self) -> String {
        let arguments = self.arguments(Permissions::Allow).join(" ");
        format!("{}={} '{}' {arguments}", self.name(), self.protocol(), self.program())
    }

    /// Where it keeps its conversations, in the home folder.
    pub fn conversations(self) -> &'static str {
        match self {
            Self::Claude | Self::ClaudeAcp => ".claude/projects",
            Self::Codex | Self::CodexAcp => ".codex/sessions",
            Self::Gemini => ".gemini/tmp",
            Self::OpenCode => ".local/share/opencode",
            Self::Qwen => ".qwen/projects",
            Self::Copilot => ".copilot/session-state",
        }
    }
}

/// It also has the version of Node that the agents need.
pub fn programs_folder() -> String {
    env::var("LASTWORD_TEST_AGENTS").expect("set LASTWORD_TEST_AGENTS")
}
