//! How each real agent is started, and pointed at a mock model.

use std::{env, fs};

use serde_json::json;

use crate::support::User;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
}

impl Agent {
    /// The value of `--agent`.
    pub fn protocol(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "acp",
        }
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn program(self) -> String {
        let folder = env::var("LASTWORD_TEST_AGENTS").expect("set LASTWORD_TEST_AGENTS");
        format!("{folder}/{}", self.name())
    }

    /// With `trusted`, it runs commands without asking.
    pub fn arguments(self, trusted: bool) -> Vec<&'static str> {
        let arguments = match (self, trusted) {
            (Self::Claude, true) => "--allowedTools Bash",
            (Self::Claude, false) => "",
            (Self::Codex, true) => "-c approval_policy=never -c sandbox_mode=danger-full-access",
            (Self::Codex, false) => "-c approval_policy=on-request -c sandbox_mode=read-only",
            (Self::Gemini, true) => {
                "--acp --model gemini-2.5-flash --allowed-tools run_shell_command"
            }
            (Self::Gemini, false) => "--acp --model gemini-2.5-flash",
        };
        arguments.split_whitespace().collect()
    }

    /// As `--worker-agent` takes it.
    pub fn as_worker(self) -> String {
        let arguments = self.arguments(true).join(" ");
        format!("{}={} '{}' {arguments}", self.name(), self.protocol(), self.program())
    }

    /// Where it keeps its conversations, in the home folder.
    pub fn conversations(self) -> &'static str {
        match self {
            Self::Claude => ".claude/projects",
            Self::Codex => ".codex/sessions",
            Self::Gemini => ".gemini/tmp",
        }
    }

    pub fn set_up(self, user: &mut User, url: &str, logged_in: bool) {
        let (key, variables) = match self {
            Self::Claude => (
                "ANTHROPIC_API_KEY",
                vec![
                    ("ANTHROPIC_BASE_URL", url),
                    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                    ("CLAUDE_CODE_MAX_RETRIES", "2"),
                ],
            ),
            Self::Codex => {
                write(user, ".codex/config.toml", &codex_config(url, logged_in));
                ("MOCK_API_KEY", vec![])
            }
            Self::Gemini => {
                write(user, ".gemini/settings.json", &gemini_settings());
                // Its launcher only doubles the time that it takes to start.
                (
                    "GEMINI_API_KEY",
                    vec![("GOOGLE_GEMINI_BASE_URL", url), ("GEMINI_CLI_NO_RELAUNCH", "true")],
                )
            }
        };
        let variables = variables.into_iter().chain(logged_in.then_some((key, "dummy")));
        user.environment.extend(variables.map(|(name, value)| (name, value.into())));
    }
}

fn write(user: &User, name: &str, text: &str) {
    let path = user.path(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn codex_config(url: &str, logged_in: bool) -> String {
    let login = if logged_in { "env_key = 'MOCK_API_KEY'" } else { "requires_openai_auth = true" };
    format!(
        "model = 'mock-model'
        model_provider = 'mock'
        check_for_update_on_startup = false
        analytics.enabled = false
        features = {{ plugins = false, apps = false, shell_snapshot = false }}

        [model_providers.mock]
        name = 'mock'
        base_url = '{url}/v1'
        wire_api = 'responses'
        request_max_retries = 0
        stream_max_retries = 0
        {login}"
    )
}

fn gemini_settings() -> String {
    json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}},
        "privacy": {"usageStatisticsEnabled": false},
        "telemetry": {"enabled": false},
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 2},
    })
    .to_string()
}
