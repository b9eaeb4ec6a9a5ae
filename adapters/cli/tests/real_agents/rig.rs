//! A user, a real agent and its mock model. The one session is "chat".

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::agent::{Agent, Permissions};
use crate::model::{Model, Reply};
use crate::support::{Running, User, wait_for};

/// It runs until it is ended. It is in a script, since Gemini asks about any redirection.
pub const LONG_COMMAND: &str = "sh long.sh";

pub struct Rig {
    pub user: User,
    pub model: Model,
    pub agent: Agent,
    pub permissions: Permissions,
}

impl Rig {
    /// The agent trusts the folder, and runs commands without asking.
    pub fn new(agent: Agent, replies: impl Into<Vec<Reply>>) -> Self {
        let mut rig = Self::with_defaults(agent, replies);
        agent.trust(&mut rig.user);
        Self { permissions: Permissions::Allow, ..rig }
    }

    /// The agent is as it was installed, but for its login.
    pub fn with_defaults(agent: Agent, replies: impl Into<Vec<Reply>>) -> Self {
        let rig = Self::with_login(agent, true);
        rig.model.will(replies);
        rig
    }

    pub fn with_login(agent: Agent, logged_in: bool) -> Self {
        assert_only_loopback_is_up();
        let (mut user, model) = (User::new(), Model::start(agent));
        agent.set_up(&mut user, &model.url(), logged_in);
        fs::write(user.path("long.sh"), "echo $$ > pid; exec sleep 300").unwrap();
        Self { user, model, agent, permissions: Permissions::Default }
    }

    /// Makes Claude Code, Codex or Gemini CLI ask before it runs a command.
    pub fn untrusted(self) -> Self {
        Self { permissions: Permissions::Ask, ..self }
    }

    /// Sets up another agent for the same user.
    pub fn add(&mut self, agent: Agent, replies: impl Into<Vec<Reply>>) -> Model {
        let model = Model::start(agent);
        model.will(replies);
        agent.set_up(&mut self.user, &model.url(), true);
        agent.trust(&mut self.user);
        model
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let (protocol, program) = (self.agent.protocol(), self.agent.program());
        let always = ["run", "--session", "chat", "--agent", protocol, "--program", &program];
        let mut command = self.user.command(&[&always, arguments].concat());
        command.args((!arguments.contains(&"--")).then_some("--"));
        command.args(self.agent.arguments(self.permissions));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Running {
        self.user.spawn(self.command(arguments))
    }

    /// Its agent, as a supervisor takes it.
    pub fn description(&self) -> Value {
        let (kind, program) = (self.agent.protocol(), self.agent.program());
        json!({"kind": kind, "program": program, "arguments": self.agent.arguments(self.permissions)})
    }

    pub fn outcomes(&self) -> Vec<Value> {
        crate::support::column(&self.user.view("chat")["turns"], "outcome")
    }

    /// How many of the host's frames in a recording hold these words.
    pub fn writes(&self, recording: &str, words: &str) -> usize {
        let lines = fs::read_to_string(self.user.path(recording)).unwrap_or_default();
        let is_hosts =
            |line: &&str| serde_json::from_str(line).is_ok_and(|it: Value| it["dir"] == "in");
        lines.lines().filter(|line| line.contains(words)).filter(is_hosts).count()
    }

    /// Sees a frame sooner than `lastword status` could.
    #[track_caller]
    pub fn is_written(&self, recording: &str, words: &str) {
        wait_for(words, || (self.writes(recording, words) > 0).then_some(()));
    }

    /// Waits until Claude Code, Codex or Gemini CLI has these words in its own files. One that is killed
    /// sooner can have no conversation to resume.
    pub fn has_saved(&self, words: &str) {
        let mut search = self.user.program("grep");
        search.args(["-rqsF", words, ".claude/projects", ".codex/sessions", ".gemini/tmp"]);
        wait_for("the agent's own record", || search.status().unwrap().success().then_some(()));
    }

    /// Waits for [`LONG_COMMAND`] to run, and returns its pid.
    pub fn command_runs(&self) -> u32 {
        let pid = || fs::read_to_string(self.user.path("pid")).ok()?.trim().parse().ok();
        wait_for("the agent's command", pid)
    }
}

/// A command for which the agent asks, if its settings say so.
pub fn needs_permission(agent: Agent) -> Reply {
    let outside_the_sandbox = json!({
        "cmd": "touch painted", "sandbox_permissions": "require_escalated", "justification": "Paint.",
    });
    match agent {
        Agent::Codex => Reply::Use("exec_command", outside_the_sandbox),
        _ => Reply::Run("touch painted"),
    }
}

pub fn report(state: &str, text: &str) -> Reply {
    Reply::Call("report", json!({"state": state, "text": text}))
}

fn assert_only_loopback_is_up() {
    let ip = Command::new("ip").args(["-json", "link", "show", "up"]).output().expect("needs `ip`");
    let links: Vec<Value> = serde_json::from_slice(&ip.stdout).unwrap();
    let names: Vec<_> = links.iter().filter_map(|link| link["ifname"].as_str()).collect();
    assert_eq!(
        names,
        ["lo"],
        "a real agent runs only where loopback alone is up; use .ci/isolated"
    );
}
