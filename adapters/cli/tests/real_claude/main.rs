//! The `lastword` binary with the real Claude Code, against a mock model.
//!
//! `LASTWORD_TEST_CLAUDE` names the program. The tests refuse to run where any interface but
//! loopback is up; `.ci/run` shows how to give them a network namespace.

#![cfg(target_os = "linux")]
#![allow(clippy::expect_used, clippy::print_stderr, clippy::unwrap_used)]

mod crashes;
mod model;
#[path = "../support/mod.rs"]
mod support;
mod turns;
mod workers;

use std::process::Command;
use std::{env, fs};

use model::{Model, Reply};
use serde_json::{Value, json};
use support::{Running, User, wait_for};

/// Its one session is "chat".
struct Rig {
    user: User,
    model: Model,
    claude: String,
}

impl Rig {
    fn new(replies: impl Into<Vec<Reply>>) -> Self {
        Self::signed_in_with("ANTHROPIC_API_KEY", replies)
    }

    fn signed_in_with(credential: &'static str, replies: impl Into<Vec<Reply>>) -> Self {
        assert_only_loopback_is_up();
        let claude = env::var("LASTWORD_TEST_CLAUDE").expect("set LASTWORD_TEST_CLAUDE");
        let (mut user, model) = (User::new(), Model::start(replies.into()));
        user.environment = vec![
            ("ANTHROPIC_BASE_URL", model.url()),
            (credential, "dummy".into()),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".into()),
            ("CLAUDE_CODE_MAX_RETRIES", "2".into()),
        ];
        Self { user, model, claude }
    }

    /// The same user, with a new model.
    fn with_replies(mut self, replies: impl Into<Vec<Reply>>) -> Self {
        self.model = Model::start(replies.into());
        self.user.environment.push(("ANTHROPIC_BASE_URL", self.model.url()));
        self
    }

    fn run(&self, arguments: &[&str]) -> Running {
        let always = ["run", "--program", &self.claude, "--session", "chat"];
        self.user.start(&[&always, arguments].concat())
    }

    /// Waits for the command of [`long_command`] to run, and returns its pid.
    fn command_runs(&self) -> u32 {
        let pid = || fs::read_to_string(self.user.path("pid")).ok()?.trim().parse().ok();
        wait_for("the agent's command", pid)
    }
}

fn assert_only_loopback_is_up() {
    let ip = Command::new("ip").args(["-json", "link", "show", "up"]).output().expect("needs `ip`");
    let links: Vec<Value> = serde_json::from_slice(&ip.stdout).unwrap();
    let names: Vec<_> = links.iter().filter_map(|link| link["ifname"].as_str()).collect();
    assert_eq!(names, ["lo"], "a real agent runs only where loopback alone is up; see .ci/run");
}

/// It ends in the background while the model is slow to reply.
fn brief_command() -> Reply {
    Reply::Use("Bash", json!({"command": "sleep 1", "run_in_background": true}))
}

fn long_command(in_background: bool) -> Reply {
    let command = "echo $$ > pid; exec sleep 300";
    Reply::Use("Bash", json!({"command": command, "run_in_background": in_background}))
}
