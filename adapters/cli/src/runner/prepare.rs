//! Settles what a session's last run left, and stores the new one's task.

use std::time::{Duration, SystemTime};

use anyhow::{Result, bail, ensure};
use lastword::command::{CarryOn, Open, Resume, StartTask, Withdraw};
use lastword::supervisor::{self, Remote, Team};
use lastword::view::SendView;
use lastword::{
    AgentState, By, Filing, Hold, Host, Request, SCRIPT_SUFFIX, SendId, SendState, SessionId,
    Settings, TaskOutcome, Timestamp, TurnId, View,
};
use lastword_process::Identity;

use super::{Plan, Task, Work};
use crate::memory::Memory;
use crate::standing::{has_open_task, is_unfinished_run, was_stopped};
use crate::terminal;

/// How the ids of this command's messages begin.
const MESSAGE_PREFIX: &str = "run-";

pub struct Prepared {
    /// The task's message.
    pub send: SendId,
    /// The session that stands for the script, if this is a worker.
    pub script: Option<SessionId>,
    pub began_at: Timestamp,
    pub earlier_turns: Vec<TurnId>,
    /// How many entries of the script's digest are from before this run.
    pub earlier_news: usize,
}

pub fn message_id() -> SendId {
    format!("{MESSAGE_PREFIX}{:016x}", fastrand::u64(..)).into()
}

pub fn is_own_message(id: &SendId) -> bool {
    id.starts_with(MESSAGE_PREFIX)
}

/// Whether it is a message of this command's that no agent has had.
pub fn is_undelivered(send: &&SendView) -> bool {
    is_own_message(&send.send) && matches!(send.state, SendState::Queued | SendState::Pending)
}

/// None if there is nothing to do. All is stored as one unit, so a refusal leaves nothing behind.
pub fn prepare(host: &Host, plan: &Plan) -> Result<Option<Prepared>> {
    let (session, setup, transport) = (&plan.session, &plan.setup, plan.setup.transport()?);
    let is_new = host.view(session).is_err();
    ensure!(
        is_new || !plan.must_be_new,
        "session {session:?} exists; leave out --new, or use another name"
    );
    ensure!(!is_new || matches!(plan.work, Work::Task(_)), crate::stores::unknown(session));
    // A supervisor settles too, and then the run gets the events that came while there was none.
    if !matches!(plan.work, Work::TakeUp) {
        supervisor::settle(host, transport.as_ref().map(|via| via as &dyn Remote), || ())?;
    }

    let before = host.view(session).ok();
    let script = setup.worker.then(|| SessionId::from(format!("{session}{SCRIPT_SUFFIX}")));
    let (send, mut unit) = match (&plan.work, &before) {
        (Work::Task(task), _) => {
            let stale =
                Vec::from_iter(before.iter().flat_map(|it| &it.sends).filter(is_undelivered));
            begin(host, plan, script.as_ref(), task, &stale)?
        }
        (Work::Resume { is_named: false }, Some(view)) if was_stopped(view) => return Ok(None),
        (Work::Resume { .. }, Some(view)) if !has_open_task(view) => {
            let (task, resent) = carrying_on(view)?;
            begin(host, plan, script.as_ref(), &task, resent.as_slice())?
        }
        (_, Some(view @ View { task: Some(task), .. })) if is_unfinished_run(view) => {
            (task.send.clone(), resumptions(host, plan, script.as_ref()))
        }
        _ => return Ok(None),
    };
    let memory = Memory { setup: setup.clone(), ending: None };
    unit.extend(memory.to_command(session, before.as_ref()).map(Into::into));

    let script_before = script.as_ref().and_then(|script| host.view(script).ok());
    let began_at = SystemTime::now().into();
    if !unit.is_empty() {
        host.submit_all(unit).wait()?;
    }
    if let (Work::Task(_), Some(view)) = (&plan.work, &before) {
        for stale in view.sends.iter().filter(is_undelivered) {
            let start = terminal::start_of(stale.text.as_deref().unwrap_or_default(), 60);
            terminal::warn(format_args!(
                "dropped a message that an earlier run never sent: {start}"
            ));
        }
    }
    Ok(Some(Prepared {
        send,
        script,
        began_at,
        earlier_turns: before.into_iter().flat_map(|view| view.turns).map(|it| it.turn).collect(),
        earlier_news: script_before.map_or(0, |script| script.digest.len()),
    }))
}

/// The commands that open the session and start a task in it, in place of the `stale` messages.
fn begin(
    host: &Host,
    plan: &Plan,
    script: Option<&SessionId>,
    task: &Task,
    stale: &[&SendView],
) -> Result<(SendId, Vec<Request>)> {
    let (session, setup) = (&plan.session, &plan.setup);
    if let Ok(view) = host.view(session) {
        require_ready(host, plan, script, &view)?;
    }
    let mut open = Open::new(session);
    open.parent = script.cloned();
    let mut unit = Vec::from_iter(script.map(|script| Open::new(script).script(true).into()));
    unit.push(open.into());
    unit.extend(stale.iter().map(|stale| Withdraw::new(session, &stale.send).into()));
    unit.push(CarryOn::new(session).retries(setup.retry).after_limit(setup.wait_for_limit).into());
    unit.extend(resumptions(host, plan, script));

    let millis = |time: Duration| time.as_millis().try_into().unwrap_or(u64::MAX);
    let (send, by) = (message_id(), if setup.worker { By::Orchestrator } else { By::Person });
    let mut start = StartTask::new(session, &send, by).text(&*task.text).team(setup.team.is_some());
    (start.timeout_ms, start.grace_ms) = (task.timeout.map(millis), task.grace.map(millis));
    (start.stall_ms, start.typed) = (task.stall.map(millis), !task.verbatim);
    unit.push(start.into());
    Ok((send, unit))
}

/// `resume` undoes only the Stop of the session that it names, which a team's workers shared.
fn resumptions(host: &Host, plan: &Plan, script: Option<&SessionId>) -> Vec<Request> {
    if !plan.lifts_stops && !matches!(plan.work, Work::Resume { .. }) {
        return Vec::new();
    }
    let last_stop = |view: &View| view.stops.last().map(|stop| stop.at);
    let leaders_stop =
        host.view(&plan.session).ok().filter(was_stopped).as_ref().and_then(last_stop);
    let shared_it = |worker: &View| leaders_stop.is_some() && last_stop(worker) == leaders_stop;
    let workers = members(host, &plan.session).filter(|it| plan.lifts_stops || shared_it(it));
    let all = script.cloned().into_iter().chain(workers.map(|worker| worker.session));
    all.chain([plan.session.clone()]).map(|session| Resume::new(session).into()).collect()
}

/// What tells an agent to go on. The rules' own notice says that nobody had stopped it.
pub fn carry_on_notice(view: &View) -> String {
    let was_interrupted = view.turns.last().is_some_and(|turn| turn.by.is_some());
    match was_stopped(view) || was_interrupted {
        true => "You were stopped earlier, and may now go on. Check where your work stands, and finish it.".into(),
        false => Settings::default().carry_on_notice.to_string(),
    }
}

/// The task that carries on a session's last one, and the waiting message whose place it takes.
fn carrying_on(view: &View) -> Result<(Task, Option<&SendView>)> {
    let session = &view.session;
    let last =
        view.task.as_ref().and_then(|task| view.sends.iter().find(|it| it.send == task.send));
    let unrun = last.filter(|send| send.state != SendState::Delivered);
    ensure!(
        unrun.is_none_or(|send| send.state != SendState::InDoubt),
        "nobody knows whether the last message of {session:?} ran; check, and then use `lastword send`"
    );
    let outcome = view.task.as_ref().and_then(|task| task.outcome);
    let is_finished = matches!(outcome, Some(TaskOutcome::Completed | TaskOutcome::Done));
    let unrun = unrun.or(view.sends.iter().find(is_undelivered).filter(|_| is_finished));
    let text = match unrun.and_then(|send| send.text.as_ref()) {
        Some(text) => text.to_string(),
        None => carry_on_notice(view),
    };
    // A message is sent again as plain words, since a model may have written a worker's.
    let verbatim = view.parent.is_some();
    Ok((Task { text, verbatim, ..Task::default() }, unrun.filter(is_undelivered)))
}

/// The workers of its team that are not dismissed.
pub fn members(host: &Host, session: &SessionId) -> impl Iterator<Item = View> + use<> {
    Team::workers(host, session).into_iter().filter(|worker| worker.filing != Filing::Archived)
}

fn require_ready(host: &Host, plan: &Plan, script: Option<&SessionId>, view: &View) -> Result<()> {
    let session = &view.session;
    match (view.parent.as_ref(), script) {
        (own, wanted) if own == wanted => {}
        (None, _) => bail!("session {session:?} is not a worker; leave out --worker"),
        (Some(own), _) => bail!("session {session:?} is a worker of {own:?}; use another name"),
    }
    require_agent_gone(view, plan)?;
    members(host, session).try_for_each(|worker| require_agent_gone(&worker, plan))?;
    let is_stopped = matches!(view.hold, Some(Hold::Stopped | Hold::Closed));
    ensure!(
        !is_stopped
            || !plan.setup.worker
            || plan.lifts_stops
            || matches!(plan.work, Work::Resume { .. }),
        "a person stopped worker {session:?}; add --resume to `lastword run` to let it work again"
    );
    Ok(())
}

fn require_agent_gone(view: &View, plan: &Plan) -> Result<()> {
    let whose = format!("the last agent of session {:?}", view.session);
    match view.agent.as_ref().map(|agent| agent.state) {
        Some(AgentState::Lost) if plan.replaces => Ok(()),
        Some(AgentState::Lost) if has_another_host(view) => bail!(
            "{whose} belongs to another program that still runs, so this store is probably a copy; \
             use the original, or add --replace to `lastword run`"
        ),
        Some(AgentState::Lost) if plan.setup.via.is_some() => bail!(
            "{whose} may still be running: this --via gets no answer, or is not the one that it \
             ran through; check the command, or add --replace to `lastword run`"
        ),
        Some(AgentState::Lost) => bail!(
            "{whose} ran on another machine or in another container, and may still be running; \
             reach it with the same --via, or add --replace to `lastword run`"
        ),
        Some(AgentState::Orphaned) => bail!("{whose} still runs, and cannot be ended"),
        _ => Ok(()),
    }
}

fn has_another_host(view: &View) -> bool {
    let agent = view.agent.as_ref();
    let process = agent.and_then(|agent| agent.process.as_ref());
    process.and_then(Identity::from_data).is_some_and(|identity| identity.has_another_host())
}
