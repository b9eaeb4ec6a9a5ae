//! An agent, described by data.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::agent::{Agent, Described};
use crate::View;
use crate::agents::mcp::{SERVER, Server};

/// How to start a session's agent. It is stored with the session, without the values of
/// `environment` or of any header, so give keys in those.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AgentSpec {
    /// What it speaks.
    pub kind: AgentKind,
    /// Its program. An ACP agent needs one. By default it is `claude` or `codex`, on the `PATH`.
    pub program: Option<String>,
    /// Arguments for that program, after those that the protocol needs.
    #[serde(default)]
    pub arguments: Vec<String>,
    /// The folder that it works in. By default it is the host's, and for a worker its leader's.
    pub folder: Option<String>,
    /// Variables that it gets besides the host's own.
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    /// The model, by the agent's own name for it.
    pub model: Option<String>,
    /// Claude Code's permission mode, Codex's approval policy, or an ACP agent's mode.
    pub permission_mode: Option<String>,
    /// Codex's sandbox, such as `read-only` or `workspace-write`.
    pub sandbox: Option<String>,
    /// The host's own MCP servers, by name.
    #[serde(default)]
    pub mcp_servers: BTreeMap<String, Server>,
    /// The id of the method to log in with, if an ACP agent asks for a login.
    pub auth_method: Option<String>,
    /// Denies each of its prompts, and its workers', at once. By default only a task does so.
    pub deny_prompts: Option<bool>,
    /// Makes it a leader, with tools to start and steer workers.
    pub team: Option<TeamSpec>,
    /// The host's own client of the Claude Agent SDK starts it. The packages' adapters set this.
    #[serde(default)]
    pub sdk: bool,
}

/// What an agent speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AgentKind {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// The Agent Client Protocol.
    Acp,
    /// lastword's own stand-in for tests, which takes each message as a script.
    Scripted,
}

/// The workers that a leader may start.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TeamSpec {
    /// The agents that the leader chooses from. The first is the default.
    pub agents: Vec<TeamAgent>,
    /// How many workers there may be at once. The default is 8.
    pub max_workers: Option<u64>,
    /// How many levels of workers there may be. With the default of 1, workers start none.
    pub max_depth: Option<usize>,
    /// Each new worker waits until the host has described its agent, as with a folder of its own.
    #[serde(default)]
    pub placed_by_host: bool,
}

/// One of the agents that a leader can choose for a worker.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TeamAgent {
    /// What the leader calls it.
    pub name: String,
    /// How it is started.
    pub agent: AgentSpec,
}

impl TeamSpec {
    /// Adds an agent to choose from.
    #[must_use]
    pub fn agent(mut self, name: impl Into<String>, agent: AgentSpec) -> Self {
        self.agents.push(TeamAgent { name: name.into(), agent });
        self
    }
}

impl AgentSpec {
    /// An agent of this kind, with its own settings. Assign to the fields for more.
    pub fn new(kind: AgentKind) -> Self {
        Self {
            kind,
            program: None,
            arguments: Vec::new(),
            folder: None,
            environment: BTreeMap::new(),
            model: None,
            permission_mode: None,
            sandbox: None,
            mcp_servers: BTreeMap::new(),
            auth_method: None,
            deny_prompts: None,
            team: None,
            sdk: false,
        }
    }

    /// The description that is stored with this session, whose secrets are empty.
    pub(super) fn stored(view: &View) -> Option<Self> {
        serde_json::from_str(view.agent_config.as_ref()?.description.as_ref()?).ok()
    }

    /// Checks it, and makes its paths absolute, so that it means the same to a later host.
    pub(super) fn prepare(mut self, default_folder: &str) -> Result<Self, String> {
        if let Some(problem) = self.problem() {
            return Err(problem);
        }
        let folder = Path::new(self.folder.as_deref().unwrap_or(default_folder));
        let found = folder.canonicalize().ok().filter(|found| found.is_dir());
        let folder = found.ok_or_else(|| format!("{folder:?} is not a folder; check `folder`"))?;
        let folder = folder.to_string_lossy();
        if let Some(program) = self.program.as_mut().filter(|program| program.contains('/')) {
            let absolute = std::path::absolute(&program).map_err(|cause| cause.to_string())?;
            *program = absolute.to_string_lossy().into();
        }
        for TeamAgent { name, agent } in self.team.iter_mut().flat_map(|team| &mut team.agents) {
            let prepared = agent.clone().prepare(&folder);
            *agent = prepared.map_err(|problem| format!("the team's agent {name:?}: {problem}"))?;
        }
        Ok(Self { folder: Some(folder.into()), ..self })
    }

    fn problem(&self) -> Option<String> {
        use AgentKind::*;
        let workers = || self.team_agents().map(|it| &it.agent);
        let problem = match self.kind {
            Acp if self.program.is_none() => "an ACP agent needs a `program`",
            Scripted if self.program.is_some() => "the scripted agent takes no `program`",
            kind if kind != Codex && self.sandbox.is_some() => "only Codex has a `sandbox`",
            kind if kind != Acp && self.auth_method.is_some() => "only ACP has an `auth_method`",
            kind if kind != Claude && self.sdk => "the Claude Agent SDK runs only Claude Code",
            _ if self.sdk && (self.program.is_some() || !self.environment.is_empty()) => {
                "give the program and the environment in the SDK's own options"
            }
            _ if self.team.is_some() && workers().next().is_none() => "a team needs some `agents`",
            _ if workers().any(|agent| agent.team.is_some()) => {
                "a worker shares its leader's team; raise `max_depth` instead"
            }
            _ if workers().any(|agent| agent.sdk) => {
                "a worker on the SDK must be described by itself; set `placed_by_host`"
            }
            _ => return self.mcp_servers.iter().find_map(problem_with_server),
        };
        Some(problem.into())
    }

    /// Whether the stored form leaves out something without which it cannot be started.
    pub(super) fn has_unstored_parts(&self) -> bool {
        let mut servers = self.mcp_servers.values();
        self.sdk
            || !self.environment.is_empty()
            || servers.any(|server| !server.environment.is_empty() || !server.headers.is_empty())
    }

    /// The same, for it or for any agent of its team.
    pub(super) fn team_has_unstored_parts(&self) -> bool {
        self.has_unstored_parts() || self.team_agents().any(|it| it.agent.has_unstored_parts())
    }

    /// Whether it leaves out a mode or a sandbox that the former description named.
    pub(super) fn drops_permissions_of(&self, former: &Self) -> bool {
        let mut workers = self.team_agents().flat_map(|new| {
            former.team_agents().filter(|old| old.name == new.name).map(move |old| (new, old))
        });
        self.permission_mode.is_none() && former.permission_mode.is_some()
            || self.sandbox.is_none() && former.sandbox.is_some()
            || workers.any(|(new, old)| new.agent.drops_permissions_of(&old.agent))
    }

    fn team_agents(&self) -> impl Iterator<Item = &TeamAgent> {
        self.team.iter().flat_map(|team| &team.agents)
    }

    fn erase_secrets(&mut self) {
        let servers = self.mcp_servers.values_mut();
        let maps = servers.flat_map(|server| [&mut server.environment, &mut server.headers]);
        maps.chain([&mut self.environment]).flat_map(BTreeMap::values_mut).for_each(String::clear);
        for worker in self.team.iter_mut().flat_map(|team| &mut team.agents) {
            worker.agent.erase_secrets();
        }
    }

    fn to_stored(&self) -> String {
        let mut stored = self.clone();
        stored.erase_secrets();
        serde_json::json!(stored).to_string()
    }

    /// `lastword` is this library's command, which also serves as the tool relay.
    pub(super) fn to_agent(&self, lastword: &Path) -> Agent {
        let mut agent = match self.kind {
            AgentKind::Claude if self.sdk => Agent::claude().program(lastword, &["sdk-bridge"]),
            AgentKind::Claude => Agent::claude(),
            AgentKind::Codex => Agent::codex(),
            AgentKind::Acp => Agent::acp(""),
            AgentKind::Scripted => Agent::claude().program(lastword, &["scripted-agent"]),
        };
        if let Some(program) = &self.program {
            agent = agent.program(program, &[]);
        }
        if let Some(folder) = &self.folder {
            agent = agent.current_dir(folder);
        }
        if let Some(method) = &self.auth_method {
            agent = agent.auth_method(method);
        }
        for (name, value) in &self.environment {
            agent = agent.env(name, value);
        }
        agent = agent.args(&self.arguments).tool_relay(lastword.to_string_lossy(), &["tool-relay"]);
        let Self { model, permission_mode, sandbox, mcp_servers, .. } = self.clone();
        let stored = self.to_stored().into();
        agent.described =
            Some(Described { model, permission_mode, sandbox, mcp_servers, stored }.into());
        agent
    }
}

fn problem_with_server((name, server): (&String, &Server)) -> Option<String> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    let has_local_parts = !server.arguments.is_empty() || !server.environment.is_empty();
    let problem = match (&server.program, &server.url) {
        // Its tools would be approved as lastword's own.
        _ if name.starts_with(SERVER) => "has a name that is kept for lastword's tools",
        _ if name.is_empty() || !name.chars().all(is_plain) => {
            "needs a name of letters, digits, - and _"
        }
        (Some(_), None) if server.headers.is_empty() => return None,
        (None, Some(_)) if !has_local_parts => return None,
        _ => "needs either `program`, `arguments` and `environment`, or `url` and `headers`",
    };
    Some(format!("the MCP server {name:?} {problem}"))
}

impl fmt::Debug for AgentSpec {
    /// Arguments and variables are left out, since they can hold keys.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("AgentSpec");
        fields.field("kind", &self.kind).field("program", &self.program);
        fields.finish_non_exhaustive()
    }
}
