//! Which agents a run starts, and where. A session remembers this.

mod kind;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use lastword::supervisor::{Agent, Holder, Team};
use serde::{Deserialize, Serialize};

use crate::transport::Transport;
use crate::word::Word;
use crate::{TOOL_RELAY, scripted};
pub use kind::Kind;

/// Stores keep this as JSON, so a new field needs a default. Its paths are absolute.
#[derive(Clone, Serialize, Deserialize)]
pub struct Setup {
    pub agent: Choice,
    pub auth_method: Option<String>,
    pub folder: Word,
    pub via: Option<Via>,
    pub worker: bool,
    pub team: Option<TeamSetup>,
    pub keep_alive: Option<Duration>,
    pub retry: u64,
    pub wait_for_limit: bool,
}

/// One agent.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Choice {
    pub kind: Kind,
    pub program: Option<Word>,
    pub arguments: Vec<Word>,
    pub model: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Via {
    pub command: String,
    /// Where it was given, since it may have relative paths.
    pub from: Word,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TeamSetup {
    /// By name. With none, the workers are the leader's own agent.
    pub agents: Vec<(String, Choice)>,
    pub max_workers: usize,
    pub max_depth: usize,
}

impl Setup {
    /// Checks that the agents can be started, and creates nothing.
    pub fn agent(&self) -> Result<Agent> {
        let (transport, folder) = (self.transport()?, self.folder.as_path());
        ensure!(
            transport.is_some() || folder.is_dir(),
            "{folder:?} is not a folder; name the one to work in with --folder"
        );
        let mut agent = self.make(&self.agent, transport.as_ref())?;
        if let Some(method) = &self.auth_method {
            ensure!(self.agent.kind.protocol() == "acp", "--auth-method is only for an ACP agent");
            agent = agent.auth_method(method);
        }
        let Some(wanted) = &self.team else { return Ok(agent) };
        let mut members = wanted.agents.iter().map(|(name, choice)| {
            let member = self.make(choice, transport.as_ref());
            anyhow::Ok((name, member.with_context(|| format!("cannot use worker agent {name:?}"))?))
        });
        let own_name = self.agent.kind.to_string();
        let (name, first) = members.next().unwrap_or(Ok((&own_name, agent.clone())))?;
        let mut team = Team::new(name, first);
        for member in members {
            let (name, member) = member?;
            team = team.agent(name, member);
        }
        crate::system::allow_many_pipes();
        Ok(agent.leading(team.max_workers(wanted.max_workers).max_depth(wanted.max_depth)))
    }

    pub fn transport(&self) -> Result<Option<Transport>> {
        let parse = |Via { command, from }: &Via| {
            Transport::run_from(from.as_path(), command)
                .map_err(|problem| anyhow!("cannot use the transport {command:?}: {problem}"))
        };
        self.via.as_ref().map(parse).transpose()
    }

    /// Whether it is work of this folder's. A remote agent's is that of the folder it was started from.
    pub fn belongs_to(&self, folder: &Path) -> bool {
        self.folder.as_path() == folder
            || self.via.as_ref().is_some_and(|via| via.from.as_path() == folder)
    }

    fn make(&self, choice: &Choice, transport: Option<&Transport>) -> Result<Agent> {
        let Choice { kind, program, arguments, model } = choice;
        // The others reach lastword's tools through a socket on this machine.
        ensure!(
            transport.is_none()
                || kind.protocol() == "claude"
                || !self.worker && self.team.is_none(),
            "with --via, only Claude Code can be a worker or in a team; use it in place of {kind}, \
             or run lastword on that machine"
        );
        let (program, usual) = (program.as_ref().map(Word::as_path), kind.usual());
        let find = || match (program, &usual) {
            (_, Some(usual)) => self.find(
                program.unwrap_or(usual.program.as_ref()),
                &format!(
                    "install it with `npm install -g {}`, or give its path",
                    usual.npm_package
                ),
            ),
            (Some(program), None) => self.find(program, "install it, or give its path"),
            (None, None) => {
                bail!("name the agent's program, as in `--agent acp PROMPT -- gemini --acp`")
            }
        };
        let mut agent = match kind {
            Kind::Claude => Agent::claude().program(find()?, &[]),
            Kind::Codex => Agent::codex().program(find()?, &[]),
            Kind::Scripted => scripted::agent()?,
            _ => Agent::acp(find()?).args(usual.iter().flat_map(|usual| usual.arguments)),
        };
        let this = std::env::current_exe().context("cannot find this program's own file")?;
        agent = agent.args(arguments).tool_relay(this.to_string_lossy(), &[TOOL_RELAY]);
        agent = agent.held_by(Holder::new(this).keep_alive(self.keep_alive));
        agent = agent.current_dir(self.folder.as_path());
        agent = match model {
            // Over ACP it takes only a model that its settings list.
            Some(model) if *kind == Kind::Qwen => agent.args([format!("--model={model}")]),
            model => model.iter().fold(agent, Agent::model),
        };
        Ok(transport.into_iter().fold(agent, |agent, via| agent.on(Arc::new(via.clone()))))
    }

    fn find(&self, program: &Path, advice: &str) -> Result<PathBuf> {
        if self.via.is_some() {
            return Ok(program.into());
        }
        let found = which::which(program).ok().and_then(|it| std::path::absolute(it).ok());
        found.with_context(|| format!("cannot find the program {program:?}; {advice}"))
    }
}
