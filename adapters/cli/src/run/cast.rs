//! The options that say which agents a run starts, and where.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use lastword::limits::MAX_DEPTH;
use lastword::supervisor::{Agent, Holder, Team};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::amounts::duration;
use crate::transport::Transport;
use crate::{TOOL_RELAY, scripted};

#[derive(clap::Args)]
pub struct Cast {
    /// The agent to run
    #[arg(long, default_value = "claude")]
    agent: Kind,
    /// The agent's program, if it is not on the PATH under its usual name
    #[arg(long, value_name = "PATH")]
    program: Option<OsString>,
    /// The method to log in with, if an ACP agent asks for a login
    #[arg(long, value_name = "ID")]
    auth_method: Option<String>,
    /// The folder that the agent works in, if not this one
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Run the agent on another machine, through a command such as 'ssh build-box'
    #[arg(long, value_name = "COMMAND", conflicts_with = "team")]
    pub via: Option<Transport>,
    /// Write the agent's traffic, and so the whole conversation, to a new file for `lastword trace`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Let the agents work on for this long if this program is killed. The next run takes them up
    #[arg(long, value_name = "TIME", value_parser = duration)]
    keep_alive: Option<Duration>,
    /// Give the agent tools with which to start and steer workers, and wait for them all
    #[arg(long)]
    pub team: bool,
    /// An agent for workers, such as 'codex' or 'gemini=acp gemini --acp'. May be repeated
    /// [default: the orchestrator's own]
    #[arg(long, value_name = "[NAME=]AGENT [PROGRAM] [ARGS]", requires = "team")]
    worker_agent: Vec<String>,
    /// The most workers that the team may have at once
    #[arg(long, value_name = "N", default_value = "8", requires = "team")]
    max_workers: std::num::NonZeroUsize,
    /// How many levels of workers there may be
    #[arg(long, value_name = "N", default_value = "1", requires = "team")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..MAX_DEPTH as i64))]
    max_depth: u8,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// Claude Code
    Claude,
    /// Codex
    Codex,
    /// Any agent that speaks the Agent Client Protocol. Its program and arguments follow --
    Acp,
    #[value(hide = true)]
    Scripted,
}

impl Cast {
    /// Checks the options, and creates nothing.
    pub fn agent(&self, arguments: &[OsString]) -> Result<Agent> {
        if let Some(folder) = self.folder.as_ref().filter(|_| self.via.is_none()) {
            ensure!(folder.is_dir(), "{folder:?} is not a folder; check --folder");
        }
        let mut agent = self.make(self.agent, self.program.as_deref(), arguments)?;
        if let Some(method) = &self.auth_method {
            ensure!(matches!(self.agent, Kind::Acp), "--auth-method is only for --agent acp");
            agent = agent.auth_method(method);
        }
        if !self.team {
            return Ok(agent);
        }
        let mut members = self.worker_agent.iter().map(|text| {
            self.member(text).with_context(|| format!("--worker-agent {text:?} cannot be used"))
        });
        let (name, first) = members.next().unwrap_or(Ok((self.agent.name(), agent.clone())))?;
        let (mut names, mut team) = (vec![name.clone()], Team::new(name, first));
        for member in members {
            let (name, member) = member?;
            ensure!(!names.contains(&name), "two worker agents are named {name}; add NAME= to one");
            names.push(name.clone());
            team = team.agent(name, member);
        }
        allow_many_pipes();
        Ok(agent.leading(team.max_workers(self.max_workers.get()).max_depth(self.max_depth.into())))
    }

    /// Creates the recording, if one is asked for.
    pub fn recorded(&self, agent: Agent) -> Result<Agent> {
        let Some(path) = &self.record else { return Ok(agent) };
        let file = File::options().write(true).create_new(true).mode(0o600).open(path);
        let problem = || format!("cannot record to {path:?}; name a new file in a folder of yours");
        Ok(agent.record(file.with_context(problem)?))
    }

    /// So that a run which never began can be tried again as it is.
    pub fn discard_recording(&self) {
        self.record.iter().for_each(|path| drop(std::fs::remove_file(path)));
    }

    fn member(&self, text: &str) -> Result<(String, Agent)> {
        let words = shell_words::split(text)?;
        let (first, rest) = words.split_first().context("it is empty")?;
        let (name, kind) = first.split_once('=').unwrap_or((first, first));
        ensure!(!name.is_empty(), "its name is empty");
        let kind = Kind::from_str(kind, false)
            .map_err(|_| anyhow!("{kind:?} is none of claude, codex and acp"))?;
        let rest: Vec<OsString> = rest.iter().map(Into::into).collect();
        let agent = match rest.split_first() {
            Some((program, rest)) if !program.as_encoded_bytes().starts_with(b"-") => {
                self.make(kind, Some(program), rest)
            }
            _ => self.make(kind, None, &rest),
        };
        Ok((name.into(), agent?))
    }

    fn make(&self, kind: Kind, program: Option<&OsStr>, arguments: &[OsString]) -> Result<Agent> {
        let (program, arguments) = match (kind, program, arguments) {
            (Kind::Acp, None, [program, rest @ ..]) => (Some(&**program), rest),
            _ => (program, arguments),
        };
        let usual = |name: &str, package: &str| {
            let advice = format!("install it with `npm install -g {package}`, or give its path");
            self.find(program.unwrap_or(name.as_ref()), &advice)
        };
        let agent = match (kind, program) {
            (Kind::Claude, _) => {
                Agent::claude().program(usual("claude", "@anthropic-ai/claude-code")?, &[])
            }
            (Kind::Codex, _) => Agent::codex().program(usual("codex", "@openai/codex")?, &[]),
            (Kind::Acp, Some(it)) => Agent::acp(self.find(it, "install it, or give its path")?),
            (Kind::Acp, None) => {
                bail!("name the agent's program, as in `--agent acp PROMPT -- gemini --acp`")
            }
            (Kind::Scripted, _) => scripted::agent()?,
        };
        let this = std::env::current_exe().context("cannot find this program's own file")?;
        let mut agent = agent.args(arguments).tool_relay(this.to_string_lossy(), &[TOOL_RELAY]);
        agent = agent.held_by(Holder::new(this).keep_alive(self.keep_alive));
        if let Some(folder) = &self.folder {
            agent = agent.current_dir(folder);
        }
        Ok(self.via.iter().fold(agent, |agent, via| agent.on(Arc::new(via.clone()))))
    }

    fn find(&self, program: &OsStr, advice: &str) -> Result<PathBuf> {
        if self.via.is_some() {
            return Ok(Path::new(program).into());
        }
        let found = which::which(program).ok().and_then(|it| std::path::absolute(it).ok());
        found.with_context(|| format!("cannot find the program {program:?}; {advice}"))
    }
}

impl Kind {
    fn name(self) -> String {
        self.to_possible_value().map(|it| it.get_name().into()).unwrap_or_default()
    }
}

/// Each worker takes up to seven descriptors, and the usual limit is 1,024 or 256.
fn allow_many_pipes() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(10_240);
    if current.is_some_and(|current| current < wanted) {
        // Without it, a worker past the limit fails to start, and says why.
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}
