//! The host behind `run`, `send` and `resume`: one session and its team, on top of the supervisor.

mod detached;
mod follow;
mod prepare;
mod stops;
mod summary;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use lastword::command::DigestRead;
use lastword::supervisor::{Agent, Supervisor, Team};
use lastword::{Host, Location, SessionId, View};
use lastword_protocol::control::Listener;
use serde::{Deserialize, Serialize};

use crate::keyboard::Keyboard;
use crate::memory::Memory;
use crate::screen::{self, Format, Screen};
use crate::setup::Setup;
use crate::stores::Chosen;
use crate::system::Signals;
use crate::tally::Tally;
use crate::word::Word;
use crate::{hosting, terminal};
pub use detached::{SUBCOMMAND, detach, main as main_detached};
use follow::Follower;
use prepare::Prepared;
pub use prepare::{carry_on_notice, is_own_message, is_undelivered, message_id};
use stops::Stopper;
use summary::Summary;

/// All that a run needs to know. A detached one gets it as JSON.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub store: Chosen,
    pub session: SessionId,
    pub setup: Setup,
    pub work: Work,
    pub record: Option<Word>,
    pub must_be_new: bool,
    /// It goes on although an earlier agent is not proven gone.
    pub replaces: bool,
    /// Workers that a person stopped may work again.
    pub lifts_stops: bool,
    /// If another command has just started a run, this one leaves the store to that.
    pub gives_way: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    Task(Task),
    /// Carries on what was cut short. Work that was stopped goes on only if a person named it.
    Resume {
        is_named: bool,
    },
    /// Follows the task that a dead host left open, if there is one.
    TakeUp,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Task {
    pub text: String,
    pub timeout: Option<Duration>,
    pub grace: Option<Duration>,
    pub stall: Option<Duration>,
    pub verbatim: bool,
}

/// Who is there for a run.
pub enum Audience {
    /// Without a keyboard, requests are denied.
    Present {
        output: screen::Options,
        format: Format,
        keyboard: Option<Keyboard>,
        tells_name: bool,
    },
    /// Requests wait for an answer over the socket.
    Detached,
}

/// One message, and all that follows from it.
struct Run {
    host: Host,
    supervisor: Arc<Supervisor>,
    session: SessionId,
    is_team: bool,
    prepared: Prepared,
    /// When the timeout and the grace are both over.
    time_limit: Option<Instant>,
}

impl Plan {
    pub fn new(store: &Chosen, session: SessionId, setup: Setup) -> Self {
        let (store, work, record) = (store.clone(), Work::TakeUp, None);
        let (must_be_new, replaces, lifts_stops, gives_way) = Default::default();
        Self { store, session, setup, work, record, must_be_new, replaces, lifts_stops, gives_way }
    }

    pub fn store(&self) -> Result<Location> {
        self.store.of_session(&self.session)
    }

    /// Creates the recording, if one is asked for.
    fn recorded(&self, agent: Agent) -> Result<Agent> {
        let Some(path) = self.record.as_ref().map(Word::as_path) else { return Ok(agent) };
        let file = lastword_process::private_file().create_new(true).open(path);
        let problem = || format!("cannot record to {path:?}; name a new file in a folder of yours");
        Ok(agent.record(file.with_context(problem)?))
    }

    fn time_limit(&self) -> Option<Instant> {
        let Work::Task(task) = &self.work else { return None };
        Instant::now().checked_add(task.timeout?.checked_add(task.grace?)?)
    }
}

pub fn carry_out(plan: &Plan, audience: Audience) -> Result<ExitCode> {
    let (store, agent) = (plan.store()?, plan.recorded(plan.setup.agent()?)?);
    let opened = hosting::open(&store, plan.gives_way).and_then(|host| {
        // From now on, signals and requests are kept until the run can act on them.
        let signals = Signals::catch()?;
        let listener = Listener::bind(&host).inspect_err(|error| {
            terminal::warn(format_args!("`lastword stop` cannot reach this run: {error}"));
        });
        Ok((prepare::prepare(&host, plan)?, signals, listener.ok(), host))
    });
    // So that a run which never began can be tried again as it is.
    let discard =
        |_: &_| plan.record.iter().for_each(|it| drop(std::fs::remove_file(it.as_path())));
    let (prepared, signals, listener, host) = opened.inspect_err(discard)?;
    let Some(prepared) = prepared else { return Ok(ExitCode::SUCCESS) };

    let changes = host.subscribe();
    // Another session's waiting message must not run with this one's folder and permissions.
    let (supervisor, events) = Supervisor::start_with_events(&host, &plan.session, agent)?;
    if plan.replaces {
        supervisor.replace(&plan.session);
        prepare::members(&host, &plan.session).for_each(|it| supervisor.replace(it.session));
    }
    let run = Arc::new(Run {
        host,
        supervisor: supervisor.into(),
        session: plan.session.clone(),
        is_team: plan.setup.team.is_some(),
        prepared,
        time_limit: plan.time_limit(),
    });
    let (stopper, nudges) = Stopper::new(run.clone());
    stopper.act_on(signals)?;
    let listener = listener.map(|listener| stopper.answer_on(listener)).transpose()?;

    let (format, mut follower) = Follower::new(&run, &stopper, audience)?;
    let failure = follower.follow(events, changes, nudges)?;
    drop(listener);
    let Follower { screen, tally, .. } = follower;
    let code = finish(plan, &run, &stopper, (format, screen, tally), failure)?;
    stopper.pass_on_ctrl_c();
    Ok(code)
}

fn finish(
    plan: &Plan,
    run: &Run,
    stopper: &Stopper,
    (format, screen, tally): (Format, Screen, Tally),
    failure: Option<lastword::Error>,
) -> Result<ExitCode> {
    let is_stored = failure.is_none();
    let summary = Summary::of(run, stopper.quit_signal(), screen.notices.into(), tally, failure)?;
    let memory = Memory { setup: plan.setup.clone(), ending: Some(summary.ending(run)) };
    if is_stored
        && let Some(annotate) = memory.to_command(&run.session, Some(&run.view()?))
        && let Err(error) = run.host.call(annotate)
    {
        terminal::warn(format_args!("`lastword show` will lack this run's usage: {error}"));
    }
    summary.print(format, screen.prints_events)?;
    // Only now: if the digest could not be printed, `status` still has it.
    if let (Some(script), Some(last)) = (&run.prepared.script, summary.digest.last())
        && is_stored
    {
        run.host.call(DigestRead::new(script, last.cursor))?;
    }
    Ok(summary.exit_code.into())
}

impl Run {
    fn view(&self) -> Result<View, lastword::Error> {
        self.host.view(&self.session)
    }

    fn workers(&self) -> Vec<View> {
        if self.is_team { Team::workers(&self.host, &self.session) } else { Vec::new() }
    }

    /// Whether it is the run's own session, or a worker below it.
    fn includes(&self, session: &SessionId) -> bool {
        let is_below = |rest: &str| self.is_team && rest.starts_with('/');
        session.strip_prefix(&*self.session).is_some_and(|rest| rest.is_empty() || is_below(rest))
    }

    fn has_outcome(&self) -> Result<bool, lastword::Error> {
        Ok(self.view()?.task.is_some_and(|task| task.outcome.is_some()))
    }
}
