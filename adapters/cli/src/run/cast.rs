//! The options that say which agents a run starts. What they leave out comes from the session.

use std::ffi::{OsStr, OsString};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use lastword::View;
use lastword::limits::MAX_DEPTH;
use lastword::supervisor::Remote;

use crate::amounts::duration;
use crate::exits::Misuse;
use crate::memory::Memory;
use crate::setup::{Choice, Kind, Setup, TeamSetup, Via};
use crate::terminal;
use crate::transport::Transport;
use crate::word::Word;

#[derive(clap::Args)]
pub struct Cast {
    /// The agent to run. `acp` is any other, whose command follows -- [default: claude]
    #[arg(long, help_heading = "Agent")]
    agent: Option<Kind>,
    /// The model, by the agent's own name for it
    #[arg(long, short, value_name = "NAME", help_heading = "Agent")]
    model: Option<String>,
    /// The folder that the agent works in, if not this one
    #[arg(long, short = 'C', alias = "cd", value_name = "DIR", help_heading = "Agent")]
    folder: Option<PathBuf>,
    /// The agent's program, if it is not on the PATH under its usual name
    #[arg(long, value_name = "PATH", help_heading = "Agent")]
    program: Option<OsString>,
    /// The method to log in with, if an ACP agent asks for a login
    #[arg(long, value_name = "ID", help_heading = "Agent")]
    auth_method: Option<String>,
    /// Run the agent on another machine, through a command such as 'ssh build-box'
    #[arg(long, value_name = "COMMAND", help_heading = "Agent")]
    via: Option<Transport>,
    /// Carry on after a crash or a passing API failure, up to N times in a row
    #[arg(long, value_name = "N", help_heading = "Long work")]
    retry: Option<u64>,
    /// After a usage limit, wait until it is over and carry on
    #[arg(long, help_heading = "Long work")]
    wait_for_limit: bool,
    /// Let the agents work on for this long if this program is killed
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "Long work")]
    keep_alive: Option<Duration>,
    /// Have the agent end with a report, and print it
    #[arg(long, help_heading = "Workers and teams")]
    worker: bool,
    /// Let the agent start and steer workers, and wait for them all
    #[arg(long, help_heading = "Workers and teams")]
    team: bool,
    /// An agent for workers, such as 'codex'. May be repeated [default: the orchestrator's own]
    #[arg(long, value_name = "[NAME=]AGENT [PROGRAM] [ARGS]", help_heading = "Workers and teams")]
    worker_agent: Vec<String>,
    /// The most workers that the team may have at once [default: 8]
    #[arg(long, value_name = "N", help_heading = "Workers and teams")]
    max_workers: Option<NonZeroUsize>,
    /// How many levels of workers there may be [default: 1]
    #[arg(long, value_name = "N", help_heading = "Workers and teams")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..MAX_DEPTH as i64))]
    max_depth: Option<u8>,
}

impl Cast {
    /// The folder that is given, or else this one.
    pub fn folder(&self) -> Result<PathBuf> {
        self.folder_on(self.via.is_some())
    }

    fn folder_on(&self, is_remote: bool) -> Result<PathBuf> {
        let folder = self.folder.as_deref().unwrap_or(Path::new("."));
        let real = lastword_process::real_path(folder).ok().filter(|_| !is_remote);
        real.map_or_else(|| std::path::absolute(folder), Ok).context("cannot find this folder")
    }

    /// `arguments` are the agent's. With `reuses_all`, nothing that the session remembers is left out.
    pub fn setup(
        &self,
        arguments: &[OsString],
        session: Option<&View>,
        reuses_all: bool,
    ) -> Result<Setup> {
        let remembered = session.and_then(Memory::of).map(|memory| memory.setup);
        let mut setup = match remembered {
            Some(setup) if reuses_all => setup,
            Some(setup) => self.without_what_must_be_asked_for(setup, arguments)?,
            None => self.setup_from_the_books(session)?,
        };
        if let Some(via) = &self.via {
            let from = Word::new(std::env::current_dir().context("cannot find this folder")?);
            setup.via = Some(Via { command: via.name(), from });
        }
        let is_remote = setup.via.is_some();
        if self.folder.is_some() {
            setup.folder = Word::new(self.folder_on(is_remote)?);
        }

        let before = setup.agent.kind;
        let kind = match self.agent {
            None if before == Kind::Scripted && self.program.is_some() => Kind::Claude,
            given => given.unwrap_or(before),
        };
        if let Some(view) = session.filter(|view| view.conversation.is_some()) {
            ensure!(
                kind.is_like(before),
                "session {:?} has a conversation with {before}, which {kind} cannot continue; \
                 leave out --agent, or use another name",
                view.session
            );
        }
        if kind != before {
            (setup.agent, setup.auth_method) = (Choice { kind, ..Choice::default() }, None);
        }
        choose(&mut setup.agent, self.program.as_deref(), arguments, is_remote)?;
        setup.agent.model = self.model.clone().or(setup.agent.model);
        setup.auth_method = self.auth_method.clone().or(setup.auth_method);
        setup.keep_alive = self.keep_alive.or(setup.keep_alive);
        setup.retry = self.retry.unwrap_or(setup.retry);
        setup.wait_for_limit |= self.wait_for_limit;
        setup.worker |= self.worker;
        setup.team = self.team(setup.team, is_remote)?;
        Ok(setup)
    }

    /// An agent's own arguments can grant permissions, and a script that leaves them out, or the
    /// options for carrying on, does not expect them. For `acp` they are its command, and so stay.
    fn without_what_must_be_asked_for(
        &self,
        mut setup: Setup,
        arguments: &[OsString],
    ) -> Result<Setup> {
        let has_own_arguments = |it: &Choice| it.kind != Kind::Acp && !it.arguments.is_empty();
        if let Some(team) = &mut setup.team {
            // With `--team` alone, the workers are the leader's own agent, with its restrictions.
            team.agents.retain(|_| !self.team && self.worker_agent.is_empty());
            if let Some((name, _)) = team.agents.iter().find(|(_, it)| has_own_arguments(it)) {
                bail!(
                    "worker agent {name:?} had arguments; add -c to reuse them, or give --worker-agent"
                );
            }
        }
        if has_own_arguments(&setup.agent) {
            setup.agent.arguments.clear();
            if arguments.is_empty() {
                terminal::warn("the agent does not get its last run's arguments; -c reuses them");
            }
        }
        Ok(Setup { keep_alive: None, retry: 0, wait_for_limit: false, ..setup })
    }

    /// For a new session, or one that another host or an earlier release began.
    fn setup_from_the_books(&self, session: Option<&View>) -> Result<Setup> {
        let conversation = session.and_then(|view| view.conversation.as_ref());
        let kind = conversation.and_then(|it| Kind::from_str(&it.protocol, false).ok());
        let folder = match conversation.and_then(|it| it.folder.as_deref()) {
            Some(folder) => folder.into(),
            None => self.folder()?,
        };
        Ok(Setup {
            agent: Choice { kind: kind.unwrap_or_default(), ..Choice::default() },
            auth_method: None,
            folder: Word::new(folder),
            via: None,
            worker: session.is_some_and(|view| view.parent.is_some()),
            team: None,
            keep_alive: None,
            retry: 0,
            wait_for_limit: false,
        })
    }

    fn team(&self, before: Option<TeamSetup>, is_remote: bool) -> Result<Option<TeamSetup>> {
        let new = || TeamSetup { agents: Vec::new(), max_workers: 8, max_depth: 1 };
        let Some(mut team) = before.or_else(|| self.team.then(new)) else {
            ensure!(
                self.worker_agent.is_empty()
                    && self.max_workers.is_none()
                    && self.max_depth.is_none(),
                Misuse(
                    "--worker-agent, --max-workers and --max-depth are for a team; add --team"
                        .into()
                )
            );
            return Ok(None);
        };
        team.max_workers = self.max_workers.map_or(team.max_workers, NonZeroUsize::get);
        team.max_depth = self.max_depth.map_or(team.max_depth, usize::from);
        if !self.worker_agent.is_empty() {
            team.agents.clear();
        }
        for text in &self.worker_agent {
            let (name, choice) = member(text, is_remote)
                .with_context(|| format!("--worker-agent {text:?} cannot be used"))?;
            let is_taken = team.agents.iter().any(|(other, _)| *other == name);
            ensure!(!is_taken, "two worker agents are named {name}; add NAME= to one");
            team.agents.push((name, choice));
        }
        Ok(Some(team))
    }
}

fn member(text: &str, is_remote: bool) -> Result<(String, Choice)> {
    let words = shell_words::split(text)?;
    let (first, rest) = words.split_first().context("it is empty")?;
    let (name, kind) = first.split_once('=').unwrap_or((first, first));
    ensure!(!name.is_empty(), "its name is empty");
    let kind = Kind::from_str(kind, false)
        .map_err(|_| anyhow!("{kind:?} is no agent's name; `lastword run --help` lists them"))?;
    let rest = Vec::from_iter(rest.iter().map(OsString::from));
    let (program, arguments) = match rest.split_first() {
        Some((program, rest)) if !program.as_encoded_bytes().starts_with(b"-") => {
            (Some(&**program), rest)
        }
        _ => (None, &*rest),
    };
    let mut choice = Choice { kind, ..Choice::default() };
    choose(&mut choice, program, arguments, is_remote)?;
    Ok((name.into(), choice))
}

/// Overrides what is given.
fn choose(
    choice: &mut Choice,
    program: Option<&OsStr>,
    arguments: &[OsString],
    is_remote: bool,
) -> Result<()> {
    let (program, arguments) = match (choice.kind, program, arguments) {
        (Kind::Acp, None, [program, rest @ ..]) => (Some(&**program), rest),
        _ => (program, arguments),
    };
    if let Some(program) = program {
        // A bare name is looked up on the PATH each time.
        let is_path = program.as_encoded_bytes().contains(&b'/') && !is_remote;
        let program = if is_path { std::path::absolute(program)? } else { program.into() };
        choice.program = Some(Word::new(program));
    }
    if !arguments.is_empty() || choice.kind == Kind::Acp && program.is_some() {
        choice.arguments = arguments.iter().map(Word::new).collect();
    }
    // A program of the user's own may take other flags.
    if choice.kind == Kind::Codex && choice.program.is_none() {
        super::codex_flags::check(arguments)?;
    }
    Ok(())
}
