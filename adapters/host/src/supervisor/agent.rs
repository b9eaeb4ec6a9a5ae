//! What to run for a session.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use lastword_process::{Identity, remote_end_line, remote_line};
use serde_json::json;

use super::holder::Holder;
use super::recording::Recording;
use super::remote::Remote;
use crate::agents::{Acp, Claude, Codex, Launch, Translator, mcp};
use crate::command::ConfigureAgent;
use crate::{Json, SessionId, Text};

type MakeTranslator = dyn Fn(Launch) -> Box<dyn Translator> + Send + Sync;

/// How to start a session's agent. It inherits the host's environment.
///
/// Its program, arguments and folder are stored with the session. The values of its variables never
/// are, so give it keys through [`Agent::env`].
#[derive(Clone)]
pub struct Agent {
    protocol: String,
    translator: Arc<MakeTranslator>,
    program: OsString,
    leading: Vec<OsString>,
    arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    folder: Option<PathBuf>,
    auth_method: Option<String>,
    model: Option<String>,
    /// None if its tools travel over its own pipes.
    pub(super) tool_relay: Option<(String, Vec<String>)>,
    pub(super) start_timeout: Duration,
    /// Set if it leads a team.
    pub(super) roster: Option<Arc<Roster>>,
    pub(super) remote: Option<Arc<dyn Remote>>,
    pub(super) recording: Option<Arc<Recording>>,
    /// Set if it was made from a description.
    pub(super) described: Option<Arc<Described>>,
    holder: Option<Holder>,
    /// Its translator is lastword's own, and so can be handed on to the next host.
    can_be_held: bool,
}

impl Agent {
    /// Claude Code, as `claude` on the `PATH`.
    pub fn claude() -> Self {
        Self { tool_relay: None, can_be_held: true, ..Self::new("claude", "claude", Claude::new) }
    }

    /// Codex, as `codex` on the `PATH`. For its tools, see [`Agent::tool_relay`].
    pub fn codex() -> Self {
        Self { can_be_held: true, ..Self::new("codex", "codex", Codex::new) }
    }

    /// A program that speaks the Agent Client Protocol. For its tools, see [`Agent::tool_relay`].
    pub fn acp(program: impl Into<OsString>) -> Self {
        Self { can_be_held: true, ..Self::new("acp", program, Acp::new) }
    }

    /// A program that speaks another protocol. The name `protocol` is stored with each conversation,
    /// so that no other kind of agent is asked to resume it.
    pub fn new<T: Translator + 'static>(
        protocol: impl Into<String>,
        program: impl Into<OsString>,
        translator: impl Fn(Launch) -> T + Send + Sync + 'static,
    ) -> Self {
        Self {
            protocol: protocol.into(),
            translator: Arc::new(move |launch| Box::new(translator(launch))),
            program: program.into(),
            leading: Vec::new(),
            arguments: Vec::new(),
            environment: Vec::new(),
            folder: None,
            auth_method: None,
            model: None,
            tool_relay: Some(("lastword".into(), vec!["tool-relay".into()])),
            start_timeout: Duration::from_secs(120),
            roster: None,
            remote: None,
            recording: None,
            described: None,
            holder: None,
            can_be_held: false,
        }
    }

    /// Runs another program that speaks the same protocol. `leading` comes before all other
    /// arguments, as a wrapper or a subcommand needs.
    #[must_use]
    pub fn program(self, program: impl Into<OsString>, leading: &[&str]) -> Self {
        Self { program: program.into(), leading: leading.iter().map(Into::into).collect(), ..self }
    }

    /// Adds arguments after those that the protocol needs.
    #[must_use]
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Sets an environment variable.
    #[must_use]
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Sets the folder that it works in. The default is the host's.
    #[must_use]
    pub fn current_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Names the method to log in with, if an ACP agent asks for a login. Without this, a method is
    /// used only if it is the agent's only one and needs no person. Other protocols ignore it.
    #[must_use]
    pub fn auth_method(self, id: impl Into<String>) -> Self {
        Self { auth_method: Some(id.into()), ..self }
    }

    /// Chooses the model, by the agent's own name for it.
    #[must_use]
    pub fn model(self, name: impl Into<String>) -> Self {
        Self { model: Some(name.into()), ..self }
    }

    /// Sets how long it may take to start up before its messages are refused. The default is 2 min.
    #[must_use]
    pub fn start_timeout(self, start_timeout: Duration) -> Self {
        Self { start_timeout, ..self }
    }

    /// Names the MCP server that the agent starts to reach a worker's or an orchestrator's tools: a
    /// program that gives its last argument to [`relay_tools`](super::relay_tools). The default is
    /// `lastword tool-relay`, on the `PATH`. Claude Code needs none, and ignores this.
    #[must_use]
    pub fn tool_relay(self, program: impl Into<String>, leading: &[&str]) -> Self {
        let relay = (program.into(), leading.iter().map(|word| word.to_string()).collect());
        Self { tool_relay: self.tool_relay.and(Some(relay)), ..self }
    }

    /// Runs it on another machine. The program and the folder are then that machine's, and so is
    /// the environment that it inherits.
    #[must_use]
    pub fn on(self, remote: Arc<dyn Remote>) -> Self {
        Self { remote: Some(remote), ..self }
    }

    /// Gives it a holder, so that its work can outlive this host. An agent that was made with
    /// [`Agent::new`] ignores this, since the next host could not take over its translator.
    #[must_use]
    pub fn held_by(self, holder: Holder) -> Self {
        Self { holder: self.can_be_held.then_some(holder), ..self }
    }

    /// Writes its traffic, and so the whole conversation, in the form that
    /// [`Trace`](crate::agents::Trace) reads. Give each session a recording of its own.
    #[must_use]
    pub fn record(self, to: impl Write + Send + 'static) -> Self {
        Self { recording: Some(Arc::new(Recording::new(to))), ..self }
    }

    pub(super) fn holder(&self) -> Option<&Holder> {
        self.holder.as_ref()
    }

    /// Changes with anything that bears on what it may do, so that a later host can tell whether a
    /// running agent is the one that it would start.
    pub(super) fn fingerprint(&self) -> u32 {
        let Self { protocol, program, leading, arguments, environment, auth_method, .. } = self;
        let settings = match self.described.as_deref() {
            Some(described) => json!([described.stored, described.mcp_servers]),
            None => {
                let remote = self.remote.as_ref().map(|remote| remote.name());
                let team =
                    self.roster.as_ref().map(|roster| (roster.max_workers, roster.max_depth));
                json!([
                    protocol,
                    program,
                    leading,
                    arguments,
                    self.folder(),
                    auth_method,
                    self.model,
                    remote,
                    team
                ])
            }
        };
        crc32fast::hash(json!([settings, environment]).to_string().as_bytes())
    }

    /// Ends it on its machine, if that is another.
    pub(super) fn remote_end(&self, identity: &Identity) -> Option<Command> {
        Some(self.remote.as_ref()?.command(&remote_end_line(&identity.remote()?.mark)))
    }

    pub(super) fn translator(&self, mut launch: Launch) -> Box<dyn Translator> {
        launch.program =
            Path::new(&self.program).file_stem().map(|name| name.to_string_lossy().into());
        (launch.auth_method, launch.model) = (self.auth_method.clone(), self.model.clone());
        if let Some(chosen) = self.described.as_deref().cloned() {
            (launch.model, launch.permission_mode) = (chosen.model, chosen.permission_mode);
            (launch.sandbox, launch.mcp_servers) = (chosen.sandbox, chosen.mcp_servers);
        }
        (self.translator)(launch)
    }

    /// What is stored of it.
    pub(super) fn config(&self, session: &SessionId) -> ConfigureAgent {
        let text = |word: &OsStr| Text::from(&*word.to_string_lossy());
        let arguments = self.leading.iter().chain(&self.arguments);
        let mut config = ConfigureAgent::new(session, self.protocol.as_str(), text(&self.program));
        config.description = self.described.as_ref().map(|described| described.stored.clone());
        config
            .folder(self.folder())
            .arguments(Vec::from_iter(arguments.map(|argument| text(argument))))
            .variables(Vec::from_iter(self.environment.iter().map(|(name, _)| text(name))))
    }

    /// Whether both come from one description, whose secrets count too.
    pub(super) fn is_described_like(&self, other: &Self) -> bool {
        self.described == other.described && self.environment == other.environment
    }

    /// What is started on this machine, for a message.
    pub(super) fn describe(&self) -> String {
        match &self.remote {
            Some(remote) => format!("the transport to {:?}", remote.name()),
            None => format!("{:?} in {:?}", self.program, self.folder()),
        }
    }

    fn folder(&self) -> String {
        let folder = self.folder.as_deref().unwrap_or(Path::new("."));
        let absolute = match self.remote {
            Some(_) => std::path::absolute(folder),
            None => lastword_process::real_path(folder),
        };
        absolute.as_deref().unwrap_or(folder).to_string_lossy().into()
    }

    pub(super) fn command(&self, translator: &dyn Translator, identity: &Identity) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(&self.leading)
            .args(translator.arguments())
            .args(&self.arguments)
            .envs(translator.environment())
            .envs(self.environment.iter().cloned());
        if let (Some(remote), Some(place)) = (&self.remote, identity.remote()) {
            return remote.command(&remote_line(command.env(&place.mark, "1"), &self.folder()));
        }
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }
}

/// What only a description gives an agent.
#[derive(Clone, PartialEq)]
pub(super) struct Described {
    pub model: Option<String>,
    pub permission_mode: Option<String>,
    pub sandbox: Option<String>,
    pub mcp_servers: BTreeMap<String, mcp::Server>,
    /// The whole description, without its secrets.
    pub stored: Json,
}

/// The agents that an orchestrator may start as workers, and how many.
#[derive(Clone, Debug)]
pub(super) struct Roster {
    pub agents: Vec<(String, Agent)>,
    pub max_workers: usize,
    pub max_depth: usize,
}

impl Roster {
    pub fn agent_named(&self, wanted: &str) -> Option<&Agent> {
        self.agents.iter().find(|(name, _)| name == wanted).map(|(_, agent)| agent)
    }
}

impl fmt::Debug for Agent {
    /// Arguments and variables are left out, since they can hold keys.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Agent");
        fields.field("protocol", &self.protocol).field("program", &self.program);
        fields.finish_non_exhaustive()
    }
}
