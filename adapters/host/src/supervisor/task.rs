//! A worker's task, from its message to its report or the reason why there is none.

use std::future::poll_fn;
use std::time::Duration;

use serde::Serialize;

use super::blocking::block_on;
use super::descriptions::INCOMPLETE;
use super::pumps::Pumps;
use super::session::AgentSession;
use super::spec::AgentSpec;
use super::team::Team;
use crate::command::{Clear, DigestRead, Open, StartTask};
use crate::{
    By, CarryOnPolicy, Error, Reason, Refusal, SCRIPT_SUFFIX, SendId, SessionId, TaskOutcome,
    TaskReport, View,
};

/// How a task is run. Start from [`TaskOptions::default`] and assign.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TaskOptions {
    /// Its agent. Only a task that is taken up again can do without.
    pub agent: Option<AgentSpec>,
    /// How long it may take before it is stopped and asked how far it got.
    pub timeout: Option<Duration>,
    /// How long after that its agent is ended. The default is a minute.
    pub grace: Option<Duration>,
    /// How long it may show no progress before it is stopped.
    pub stall: Option<Duration>,
    /// A person wrote the text, so a `/command` or an `@file` in it works. By default it does not.
    pub typed: bool,
    /// When it carries on after a crash, a failure or a limit. It waits for that, within its timeout.
    pub carry_on: Option<CarryOnPolicy>,
}

/// What became of a task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TaskResult {
    /// The worker's session.
    pub session: SessionId,
    /// How it went.
    pub outcome: TaskOutcome,
    /// The report that decided the outcome, or else the worker's latest.
    pub report: Option<TaskReport>,
    /// Why no report decided it. None if one did.
    pub reason: Option<String>,
    /// How its last turn reads.
    pub label: Option<String>,
    /// The agent's last words. Only the supervisor that ran it has them, unless it ended with no host.
    pub answer: Option<String>,
}

/// A task that is stored.
#[derive(Debug)]
pub struct Task {
    worker: AgentSession,
    send: SendId,
}

impl Task {
    pub(super) fn start(
        pumps: &Pumps,
        name: SessionId,
        text: &str,
        options: TaskOptions,
    ) -> Result<Self, Error> {
        let (worker, host) =
            (AgentSession { pumps: pumps.clone(), id: name.clone() }, &pumps.context.host);
        // The same text has the same id, which is how a later host takes the task up.
        let send =
            SendId::from(format!("task-{:08x}-{}", crc32fast::hash(text.as_bytes()), text.len()));
        let mut agent =
            options.agent.map(|agent| agent.prepare(".")).transpose().map_err(invalid)?;
        let known = host.view(&name).ok();
        let stored = known.as_ref().and_then(|view| pumps.context.descriptions.own(view));
        let Some(leads_team) = agent.as_ref().or(stored.as_ref()).map(|agent| agent.team.is_some())
        else {
            return Err(invalid(format!("task {name:?} is new, and needs an `agent`")));
        };
        let script = SessionId::from(format!("{name}{SCRIPT_SUFFIX}"));
        match known {
            Some(view) => {
                require_room(&view, &script, &send)?;
                let task = view.task.as_ref().filter(|task| task.send == send);
                let is_described =
                    agent.is_some() || pumps.context.descriptions.given(&view).is_some();
                // It would wait for ever, since its caller could no longer describe it.
                if !is_described
                    && task.is_none_or(|task| task.outcome.is_none())
                    && stored.is_some_and(|stored| stored.team_has_unstored_parts())
                {
                    return Err(invalid(INCOMPLETE.into()));
                }
            }
            None => {
                let unit = [Open::new(&script).script(true), Open::new(&name).parent(&script)];
                host.submit_all(unit.map(Into::into)).wait()?;
            }
        }
        if let Some(mut agent) = agent.take() {
            agent.deny_prompts.get_or_insert(true);
            worker.describe(agent)?;
        }
        options.carry_on.map_or(Ok(()), |policy| worker.carry_on(policy))?;
        let millis = |span: Duration| span.as_millis().try_into().unwrap_or(u64::MAX);
        let mut task = StartTask::new(&name, &send, By::Orchestrator).text(text).team(leads_team);
        (task.timeout_ms, task.grace_ms) = (options.timeout.map(millis), options.grace.map(millis));
        (task.stall_ms, task.typed) = (options.stall.map(millis), options.typed);
        host.call(task)?;
        Ok(Self { worker, send })
    }

    /// The worker's session, for its events and prompts, or to stop it.
    pub fn session(&self) -> &AgentSession {
        &self.worker
    }

    /// Blocks until it has its outcome.
    pub fn result(self) -> Result<TaskResult, Error> {
        block_on(self.result_async())
    }

    /// As [`Task::result`]. Dropping the future does not stop the task.
    pub async fn result_async(self) -> Result<TaskResult, Error> {
        let (AgentSession { pumps, id }, host) = (&self.worker, self.worker.host());
        let found = poll_fn(|context| {
            pumps.context.narrator.poll(id, context, |books, story| {
                let view = books.view(host.labels());
                let Some(task) = view.task.clone().filter(|task| task.send == self.send) else {
                    return Some(Err(invalid(format!("another task has taken the name {id:?}"))));
                };
                let (outcome, last) = (task.outcome?, view.turns.last());
                let mut details = view
                    .turns
                    .iter()
                    .rev()
                    .take(1 + usize::from(last.is_some_and(|turn| turn.wrap_up)));
                let detail = task.detail.or_else(|| details.find_map(|turn| turn.detail.clone()));
                let reason = why_unreported(outcome).map(|reason| match detail {
                    Some(detail) => format!("{reason}: {detail}"),
                    None => reason.into(),
                });
                let (session, answer) = (id.clone(), story.answer_in(last.map(|turn| &turn.turn)));
                let answer = answer.or(view.last_words.as_deref().map(String::from));
                Some(Ok(TaskResult {
                    session,
                    outcome,
                    report: task.report,
                    reason,
                    label: view.label,
                    answer,
                }))
            })
        });
        let result = found.await??;
        self.release();
        Ok(result)
    }

    /// Ends its agents, which would otherwise rest for half an hour, and marks its news as read.
    /// Neither matters to the result, so nothing waits for them.
    fn release(&self) {
        let (host, worker) = (self.worker.host(), self.worker.id());
        for member in Team::workers(host, worker).iter().map(|view| &view.session).chain([worker]) {
            drop(host.submit(Clear::new(member)));
        }
        if let Ok(script) = host.view(&format!("{worker}{SCRIPT_SUFFIX}"))
            && let Some(last) = script.digest.last()
        {
            drop(host.submit(DigestRead::new(&script.session, last.cursor)));
        }
    }
}

fn require_room(
    View { session, parent, task, sends, .. }: &View,
    script: &SessionId,
    send: &SendId,
) -> Result<(), Error> {
    let other = task.as_ref().filter(|task| task.send != *send);
    let (reason, problem) = match other {
        _ if parent.as_ref() != Some(script) => (Reason::Invalid, "is not a task's"),
        Some(other) if other.outcome.is_none() => (Reason::Busy, "is at work on another text"),
        Some(_) if sends.iter().any(|earlier| earlier.send == *send) => {
            (Reason::Invalid, "had this text before its latest task")
        }
        _ => return Ok(()),
    };
    Err(Refusal::new(reason, format!("session {session:?} {problem}; use another name")).into())
}

fn why_unreported(outcome: TaskOutcome) -> Option<&'static str> {
    Some(match outcome {
        TaskOutcome::Done | TaskOutcome::Blocked | TaskOutcome::Question => return None,
        TaskOutcome::NoReport => "the worker gave no final report",
        TaskOutcome::CutShort => "the agent cut its turn short",
        TaskOutcome::TimedOut => "the time ran out",
        TaskOutcome::Stopped => "a person stopped it",
        TaskOutcome::Quit => "the host quit",
        TaskOutcome::Failed => "its turn failed",
        TaskOutcome::Limited => "it met a usage limit",
        TaskOutcome::Interrupted => "its turn was interrupted",
        TaskOutcome::NotRun => "its message never ran",
        _ => "its end could not be confirmed",
    })
}

fn invalid(problem: String) -> Error {
    Refusal::new(Reason::Invalid, problem).into()
}
