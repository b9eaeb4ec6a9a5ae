//! `lastword run`: a host for one session, on top of the supervisor.

mod cast;
mod follow;
mod prompts;
mod stops;
mod summary;

use std::ffi::OsString;
use std::io::{self, Read};
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use lastword::command::{CarryOn, DigestRead, Open, Resume, StartTask};
use lastword::limits::MAX_TEXT_BYTES;
use lastword::supervisor::{self, Activity, Agent, Remote, Supervisor, Team};
use lastword::{
    AgentState, By, Filing, Hold, Host, Request, SCRIPT_SUFFIX, SendId, SessionId, TaskOutcome,
    View,
};
use lastword_process::Identity;

use crate::amounts::duration;
use crate::stores::Chosen;
use crate::{hosting, terminal};
use cast::Cast;
use follow::Transcript;
use stops::Stops;
use summary::Summary;

const EXAMPLES: &str = r#"Examples:
  lastword run --session fix "Fix the build."                    Ctrl-C is a Stop
  lastword run --agent acp "Fix the build." -- gemini --acp
  lastword run --worker --timeout 10m --json - < task.txt        Always says what became of the task
  lastword run --retry 3 --wait-for-limit "Port the tests."      Carries on unless you stop it
  lastword run --team --worker-agent codex "Port the tests."     Claude leads, Codex works"#;

#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{}", summary::EXIT_CODES))]
pub struct Arguments {
    #[command(flatten)]
    cast: Cast,
    /// Continue this conversation, or begin it under this name
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    #[command(flatten)]
    store: Chosen,
    /// Give the agent a report tool, ask it to report if it does not, and print what it reported
    #[arg(long)]
    worker: bool,
    /// Stop the agent after this long, such as 90s or 10m. A worker is then asked to report
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,
    /// How long after the timeout the agent is ended, and how long a lost one is looked for
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "60s")]
    grace: Duration,
    /// Stop the agent if it shows no progress for this long, unless it waits for an answer
    #[arg(long, value_name = "TIME", value_parser = duration)]
    stall: Option<Duration>,
    /// After a crash of the agent or a passing API failure, tell it to carry on, up to N times in a row
    #[arg(long, value_name = "N", default_value = "0", hide_default_value = true)]
    retry: u64,
    /// After a usage limit, wait until it is over and tell the agent to carry on
    #[arg(long)]
    wait_for_limit: bool,
    /// A model wrote the worker's task: the agent runs no /command and reads no @file for it
    #[arg(long, requires = "worker")]
    verbatim: bool,
    /// Let workers that a person stopped work again
    #[arg(long)]
    resume: bool,
    /// Go on although the session's last agent cannot be proven gone
    #[arg(long)]
    replace: bool,
    /// Print one JSON object at the end, in place of the text
    #[arg(long)]
    json: bool,
    /// The message, or - to read it from standard input
    prompt: String,
    /// Arguments for the agent
    #[arg(last = true, value_name = "AGENT_ARGS")]
    agent_arguments: Vec<OsString>,
}

/// What the run's main thread waits for.
enum Event {
    Agent(SessionId, Activity),
    Changed(SessionId),
    StoreLost(lastword::Error),
    Typed(Option<String>),
}

/// One message, and all that follows from it.
struct Run {
    host: Host,
    supervisor: Supervisor,
    /// The task's message.
    send: SendId,
    /// The session as it was before the message.
    before: View,
    /// The session that stands for the script, if this is a worker.
    script: Option<View>,
    is_team: bool,
    /// When the timeout and the grace are both over.
    time_limit: Option<Instant>,
}

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    // Whatever can be wrong with the input is found before anything is stored.
    let agent = arguments.cast.agent(&arguments.agent_arguments)?;
    let prompt = prompt(&arguments.prompt)?;
    let name =
        arguments.session.clone().unwrap_or_else(|| format!("run-{:08x}", fastrand::u32(..)));
    let store = arguments.store.of_session(&name)?;
    let agent = arguments.cast.recorded(agent)?;
    let session = SessionId::from(name);
    let opened = hosting::open(&store).and_then(|host| {
        Ok((Stops::listen(host.socket_folder())?, prepare(&host, &session, &arguments)?, host))
    });
    let (stops, prepared, host) =
        opened.inspect_err(|_: &anyhow::Error| arguments.cast.discard_recording())?;
    carry_out(&arguments, (host, stops), prepared, agent, prompt)
}

fn carry_out(
    arguments: &Arguments,
    (host, mut stops): (Host, Stops),
    (before, script): (View, Option<View>),
    agent: Agent,
    prompt: String,
) -> Result<ExitCode> {
    let session = before.session.clone();
    let (events, inbox) = crossbeam_channel::unbounded();
    let (mut changes, changed, observed) = (host.subscribe(), events.clone(), events.clone());
    thread::spawn(move || {
        changes.try_for_each(|update| changed.send(Event::Changed(update.session)).ok())?;
        changed.send(Event::StoreLost(changes.failure()?)).ok()
    });
    let send = SendId::from(format!("run-{:016x}", fastrand::u64(..)));
    let by = if arguments.worker { By::Orchestrator } else { By::Person };
    let (is_team, timeout, grace) = (arguments.cast.team, arguments.timeout, arguments.grace);
    let mut task = StartTask::new(&session, &send, by).text(prompt).team(is_team);
    task.typed = !arguments.verbatim;
    (task.timeout_ms, task.grace_ms) = (timeout.map(millis), Some(millis(grace)));
    task.stall_ms = arguments.stall.map(millis);
    host.call(task)?;
    // Another session's waiting message must not run with this one's folder and permissions.
    let supervisor = Supervisor::start_for(&host, &session, agent, move |session, activity| {
        drop(observed.send(Event::Agent(session.clone(), activity)));
    })?;
    if arguments.replace {
        supervisor.replace(&session);
        members(&host, &session).for_each(|worker| supervisor.replace(worker.session));
    }
    if arguments.session.is_none() && !arguments.json {
        terminal::warn(format_args!("this is session {session}"));
    }

    let time_limit = timeout.and_then(|time| Instant::now().checked_add(time.checked_add(grace)?));
    let run = Run { host, supervisor, send, before, script, is_team, time_limit };
    let mut transcript = Transcript::new(arguments.json);
    let (followed, stopped) = stops.during(&run, &events, |stopper| {
        follow::to_the_end(&run, stopper, (&events, &inbox), &mut transcript)
    });
    let quit = run.supervisor.quit();
    let failure = followed?.or(stopped.failure).or(quit.err());
    follow::last_words(&run, &inbox, &mut transcript)?;
    let is_stored = failure.is_none();
    let summary = Summary::of(&run, stopped.signal, transcript, failure)?;
    summary.print(arguments.json)?;
    // Only now: if the digest could not be printed, `status` still has it.
    if let (Some(script), Some(last)) = (&run.script, summary.digest.last())
        && is_stored
    {
        run.host.call(DigestRead::new(&script.session, last.cursor))?;
    }
    Ok(summary.exit_code.into())
}

/// Format 1 has no mark for a script's session, so there its name tells.
pub fn stands_for_script(view: &View) -> bool {
    view.script
        || view.session.ends_with(SCRIPT_SUFFIX) && view.sends.is_empty() && view.agent.is_none()
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

fn prompt(argument: &str) -> Result<String> {
    let mut bytes = Vec::from(argument);
    if argument == "-" {
        bytes.clear();
        io::stdin().take(MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    }
    ensure!(bytes.len() <= MAX_TEXT_BYTES, "the prompt is over {MAX_TEXT_BYTES} bytes; shorten it");
    let prompt = String::from_utf8(bytes).context("the prompt must be UTF-8 text")?;
    let prompt = prompt.trim_start_matches('\u{feff}');
    ensure!(!prompt.trim().is_empty(), "the prompt is empty; say what the agent should do");
    Ok(prompt.into())
}

/// Settles what the last run left, and opens the session. Returns it, and a worker's script.
fn prepare(
    host: &Host,
    session: &SessionId,
    arguments: &Arguments,
) -> Result<(View, Option<View>)> {
    supervisor::settle(host, arguments.cast.via.as_ref().map(|via| via as &dyn Remote), || ())?;
    let script = arguments.worker.then(|| SessionId::from(format!("{session}{SCRIPT_SUFFIX}")));
    if let Ok(view) = host.view(session) {
        match (&view.parent, &script) {
            (own, wanted) if own == wanted => {}
            (None, _) => bail!("session {session:?} is not a worker; leave out --worker"),
            (_, None) => bail!("session {session:?} is a worker; add --worker"),
            (Some(own), _) => bail!("session {session:?} is a worker of {own:?}; use another name"),
        }
        require_agent_gone(&view, arguments)?;
        members(host, session).try_for_each(|worker| require_agent_gone(&worker, arguments))?;
        if arguments.worker
            && !arguments.resume
            && matches!(view.hold, Some(Hold::Stopped | Hold::Closed))
        {
            bail!("a person stopped worker {session:?}; add --resume to let it work again");
        }
    }

    let mut open = Open::new(session);
    open.parent = script.clone();
    let mut unit: Vec<Request> =
        script.iter().map(|script| Open::new(script).script(true).into()).collect();
    unit.push(open.into());
    unit.push(
        CarryOn::new(session).retries(arguments.retry).after_limit(arguments.wait_for_limit).into(),
    );
    if arguments.resume {
        let workers = members(host, session).map(|worker| worker.session);
        let resumed = script.iter().cloned().chain(workers).chain([session.clone()]);
        unit.extend(resumed.map(|session| Resume::new(session).into()));
    }
    host.submit_all(unit).wait()?;
    Ok((host.view(session)?, script.map(|script| host.view(&script)).transpose()?))
}

/// The workers of its team that are not dismissed.
fn members(host: &Host, session: &SessionId) -> impl Iterator<Item = View> {
    Team::workers(host, session).into_iter().filter(|worker| worker.filing != Filing::Archived)
}

fn require_agent_gone(view: &View, arguments: &Arguments) -> Result<()> {
    let whose = format!("the last agent of session {:?}", view.session);
    match view.agent.as_ref().map(|agent| agent.state) {
        Some(AgentState::Lost) if arguments.replace => Ok(()),
        Some(AgentState::Lost) if has_another_host(view) => bail!(
            "{whose} belongs to another program that still runs, so this store is probably a copy; \
             use the original, or add --replace"
        ),
        Some(AgentState::Lost) if arguments.cast.via.is_some() => bail!(
            "{whose} may still be running: this --via gets no answer, or is not the one that it \
             ran through; check the command, or add --replace"
        ),
        Some(AgentState::Lost) => bail!(
            "{whose} ran on another machine or in another container, and may still be running; \
             reach it with the same --via, or add --replace"
        ),
        Some(AgentState::Orphaned) => bail!("{whose} still runs, and cannot be ended"),
        _ => Ok(()),
    }
}

fn has_another_host(view: &View) -> bool {
    let process = view.agent.as_ref().and_then(|agent| agent.process.as_ref());
    process.and_then(Identity::from_data).is_some_and(|identity| identity.has_another_host())
}

impl Run {
    fn session(&self) -> &SessionId {
        &self.before.session
    }

    fn workers(&self) -> Vec<View> {
        if self.is_team { Team::workers(&self.host, self.session()) } else { Vec::new() }
    }

    /// What the rules have made of the task, once it is over.
    fn outcome(&self) -> Result<Option<TaskOutcome>> {
        Ok(self.host.view(self.session())?.task.and_then(|task| task.outcome))
    }

    /// The worker's unread news, and how many of the entries are from before this run.
    fn digest(&self) -> Result<(Vec<lastword::view::EntryView>, usize)> {
        let Some(script) = &self.script else { return Ok((Vec::new(), 0)) };
        Ok((self.host.view(&script.session)?.digest, script.digest.len()))
    }
}
