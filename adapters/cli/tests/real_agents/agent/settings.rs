//! Each agent's settings. They name a real model, point the agent at the mock, and turn off updates
//! and telemetry. All else is left at its default, since a setting can hide a fault.

use std::{env, fs};

use serde_json::{Value, json};

use super::{Agent, programs_folder};
use crate::support::User;

impl Agent {
    pub fn set_up(self, user: &mut User, url: &str, logged_in: bool) {
        let v1 = format!("{url}/v1");
        let (key, variables) = match self {
            // Claude Code chooses a real model by itself.
            Self::Claude | Self::ClaudeAcp => (
                "ANTHROPIC_API_KEY",
                vec![
                    ("ANTHROPIC_BASE_URL", url),
                    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                ],
            ),
            Self::Codex | Self::CodexAcp => {
                write(user, ".codex/config.toml", codex_config(&v1, logged_in));
                ("MOCK_API_KEY", vec![])
            }
            Self::Gemini => {
                write(user, ".gemini/settings.json", gemini_settings("gemini-api-key"));
                let model = ("GEMINI_MODEL", "gemini-2.5-flash");
                ("GEMINI_API_KEY", vec![("GOOGLE_GEMINI_BASE_URL", url), model])
            }
            Self::OpenCode => {
                write(user, ".config/opencode/opencode.json", opencode_config(&v1));
                ("MOCK_API_KEY", vec![("OPENCODE_DISABLE_MODELS_FETCH", "1")])
            }
            Self::Qwen => {
                write(user, ".qwen/settings.json", gemini_settings("openai"));
                let model = ("OPENAI_MODEL", "qwen3-coder-plus");
                ("OPENAI_API_KEY", vec![("OPENAI_BASE_URL", &*v1), model])
            }
            Self::Copilot => (
                "COPILOT_PROVIDER_API_KEY",
                vec![
                    ("COPILOT_PROVIDER_BASE_URL", &*v1),
                    ("COPILOT_MODEL", "gpt-4.1"),
                    ("COPILOT_OFFLINE", "true"),
                    ("COPILOT_AUTO_UPDATE", "false"),
                ],
            ),
        };
        let path = format!("{}:{}", programs_folder(), env::var("PATH").unwrap());
        let variables = variables.into_iter().chain([("PATH", &*path)]);
        let variables = variables.chain(logged_in.then_some((key, "dummy")));
        user.environment.extend(variables.map(|(name, value)| (name, value.into())));
    }

    /// The part of allowing commands and MCP servers that the agent has no argument for.
    pub fn trust(self, user: &mut User) {
        match self {
            Self::Gemini => {
                let home = user.path("").display().to_string();
                write(user, ".gemini/trustedFolders.json", json!({home: "TRUST_FOLDER"}));
            }
            Self::ClaudeAcp => {
                let permissions = json!({"defaultMode": "default", "allow": ["Bash"]});
                write(user, ".claude/settings.json", json!({"permissions": permissions}));
            }
            Self::CodexAcp => {
                user.environment.push(("INITIAL_AGENT_MODE", "agent-full-access".into()));
            }
            _ => {}
        }
    }
}

fn write(user: &User, name: &str, content: impl ToString) {
    let path = user.path(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content.to_string()).unwrap();
}

fn codex_config(url: &str, logged_in: bool) -> String {
    let login = if logged_in { "env_key = 'MOCK_API_KEY'" } else { "requires_openai_auth = true" };
    format!(
        "model = 'gpt-5.5'
        model_provider = 'mock'
        check_for_update_on_startup = false
        analytics.enabled = false

        [model_providers.mock]
        name = 'mock'
        base_url = '{url}'
        wire_api = 'responses'
        {login}"
    )
}

/// Qwen Code reads the same format.
fn gemini_settings(login: &str) -> Value {
    json!({
        "security": {"auth": {"selectedType": login}},
        "privacy": {"usageStatisticsEnabled": false},
        "telemetry": {"enabled": false},
        "general": {"enableAutoUpdate": false},
    })
}

fn opencode_config(url: &str) -> Value {
    let provider = json!({
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": url, "apiKey": "{env:MOCK_API_KEY}"},
        "models": {"gpt-4.1": {}, "gpt-5.4": {}},
    });
    json!({"model": "mock/gpt-4.1", "autoupdate": false, "provider": {"mock": provider}})
}
