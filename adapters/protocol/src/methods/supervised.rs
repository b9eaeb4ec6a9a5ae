//! The methods that need a supervisor.

use std::time::Duration;

use lastword::supervisor::{AgentSpec, EventFilter, TaskOptions, TaskResult};
use lastword::view::SendResult;
use lastword::{CarryOnPolicy, SendId, SessionId, Text, View, WaitId};

use super::define::{Method, methods};
use crate::pending::Pending;
use crate::responses::PromptResponse;
use crate::results::Answered;

pub const TABLE: &[Method] = methods! {
    /// Opens a session if it is new, and says how its agent is started from now on.
    session(
        /// The session.
        session: SessionId,
    ) [
        /// Without it, the session keeps the agent that it has.
        agent: AgentSpec,
        /// When it carries on by itself. Without this, it keeps the policy that it has.
        carry_on: CarryOnPolicy,
    ] -> View = |context| {
        let opened = context.served.supervisor()?.session(&session, agent)?;
        carry_on.map_or(Ok(()), |policy| opened.carry_on(policy))?;
        Pending::view(context.host().submit_view(session))
    };

    /// Stores a person's response to a prompt, and passes it on to the agent.
    answer(
        /// The session.
        session: SessionId,
        /// The prompt.
        prompt: WaitId,
        /// What the person says.
        response: PromptResponse,
    ) -> Answered = |context| {
        let session = context.served.supervisor()?.handle(session);
        let wait = session.begin_response(prompt, response.into());
        Pending::blocking(move || Ok(wait().map(|()| Answered::OK)?))
    };

    /// What became of a message, once that is known. Later calls are answered meanwhile.
    result(
        /// The session.
        session: SessionId,
        /// The message.
        send: SendId,
    ) -> SendResult = |context| {
        let session = context.served.supervisor()?.handle(session);
        let earlier_calls = context.host().submit_view(session.id());
        Pending::slow(move || earlier_calls.wait().and_then(|_| session.result(send)))
    };

    /// Gives a worker a task, and answers with its report or the reason why there is none. Later calls
    /// are answered meanwhile. With the same session and text it takes up the same task.
    run_task(
        /// The worker's name.
        session: SessionId,
        /// What it is to do.
        text: Text,
    ) [
        /// Its agent. Only a task that is taken up again can do without.
        agent: AgentSpec,
        /// How long it may take before it is stopped and asked how far it got.
        timeout_ms: u64,
        /// How long after that its agent is ended. The default is a minute.
        grace_ms: u64,
        /// How long it may show no progress before it is stopped.
        stall_ms: u64,
        /// A person wrote the text, so a `/command` or an `@file` in it works.
        typed: bool,
        /// When it carries on by itself. It waits for that, within its timeout.
        carry_on: CarryOnPolicy,
    ] -> TaskResult = |context| {
        let mut options = TaskOptions::default();
        [options.timeout, options.grace, options.stall] =
            [timeout_ms, grace_ms, stall_ms].map(|millis| millis.map(Duration::from_millis));
        (options.agent, options.typed, options.carry_on) = (agent, typed == Some(true), carry_on);
        let task = context.served.supervisor()?.start_task(session, &text, options)?;
        Pending::slow(move || task.result())
    };

    /// Leaves the agents running for the next host, and ends the supervisor. It needs a time for which
    /// they are kept alive.
    detach() -> Answered = |context| {
        context.served.supervisor()?.detach()?;
        Pending::ready(Answered::OK)
    };

    /// Starts `event` notifications. Each call adds a feed.
    subscribe_events() [
        /// Only this session's. By default, all.
        session: SessionId,
        /// Also the lines to and from the agents.
        frames: bool,
    ] -> Answered = |context| {
        let mut filter = EventFilter::default();
        (filter.session, filter.frames) = (session, frames == Some(true));
        let events = context.served.supervisor()?.events(filter)?;
        context.subscriptions()?.subscribe_events(events)?;
        Pending::ready(Answered::OK)
    };
};
